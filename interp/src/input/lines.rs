//! Where lines come from.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags, poll};

pub(super) const LARGEST_INPUT: usize = 64 << 20;
/// How long a pipe may take to show whether an expression goes on, before it is printed.
const PIPE_PATIENCE_MS: u16 = 100;

pub(crate) enum Line {
    Text(Vec<u8>),
    Cancelled,
    End,
}

pub(crate) trait Lines {
    fn read(&mut self, continuation: bool) -> io::Result<Line>;

    /// Whether another line can be had with no wait for a person or a program that waits for us.
    fn is_ready(&mut self) -> bool;

    /// Whether no read can ever wait, as in a file or a pipe whose writer is gone.
    fn is_all_there(&self) -> bool {
        false
    }

    /// Some or all of the text that is to come, if it can be had with no wait.
    fn preview(&mut self) -> &[u8] {
        &[]
    }

    fn is_terminal(&self) -> bool {
        false
    }
}

/// A file or a pipe.
pub(crate) struct Script(BufReader<File>);

impl Script {
    pub(crate) fn new(file: File) -> Self {
        Self(BufReader::with_capacity(1 << 16, file))
    }
}

fn read_line(source: &mut impl BufRead) -> io::Result<Line> {
    let mut line = Vec::new();
    source
        .take(LARGEST_INPUT as u64 + 1)
        .read_until(b'\n', &mut line)?;
    Ok(if line.is_empty() {
        Line::End
    } else {
        Line::Text(line)
    })
}

impl Lines for Script {
    fn read(&mut self, _: bool) -> io::Result<Line> {
        read_line(&mut self.0)
    }

    fn is_ready(&mut self) -> bool {
        !self.0.buffer().is_empty()
            || poll(
                &mut [PollFd::new(self.0.get_ref().as_fd(), PollFlags::POLLIN)],
                PIPE_PATIENCE_MS,
            ) == Ok(1)
    }

    fn preview(&mut self) -> &[u8] {
        match self.is_ready() {
            true => self.0.fill_buf().unwrap_or_default(),
            false => &[],
        }
    }

    fn is_all_there(&self) -> bool {
        let file = self.0.get_ref();
        let hang_up = PollFd::new(file.as_fd(), PollFlags::empty());
        file.metadata().is_ok_and(|about| about.is_file()) || poll(&mut [hang_up], 0u8) == Ok(1)
    }
}

impl Lines for &[u8] {
    fn read(&mut self, _: bool) -> io::Result<Line> {
        read_line(self)
    }

    fn is_ready(&mut self) -> bool {
        true
    }

    fn preview(&mut self) -> &[u8] {
        self
    }
}
