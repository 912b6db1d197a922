//! A temporary file that holds the tests' output until the reports are written.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use anyhow::Result;

pub(super) struct Spool {
    file: File,
    length: u64,
}

impl Spool {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self {
            file: tempfile::tempfile()?,
            length: 0,
        })
    }

    pub(super) fn add(&mut self, text: &str) -> Range<u64> {
        let start = self.length;
        match self.file.write_all_at(text.as_bytes(), start) {
            Ok(()) => self.length += text.len() as u64,
            Err(error) => {
                eprintln!("warplit: warning: the report files will lack a test's output: {error}")
            }
        }
        start..self.length
    }

    pub(super) fn get(&self, range: &Range<u64>) -> Result<String> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file.read_exact_at(&mut bytes, range.start)?;
        Ok(String::from_utf8(bytes)?)
    }
}
