//! FileCheck, in process.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::Result;
use warplit_filecheck::{FileCheck, ScriptLine};

use super::{Call, MAX_STREAM_BYTES};
use crate::{InputMark, Problem};

/// A FileCheck that reads a device, a FIFO or a huge file gets a process, which a timeout can end.
pub(crate) fn is_bounded(args: &[String], cwd: &Path) -> bool {
    let mut names = args[1..].iter().map(|arg| {
        arg.split_once("input-file=")
            .map_or(&**arg, |(_, name)| name)
    });
    names.all(|name| match cwd.join(name).metadata() {
        Ok(_) if name == "/dev/stdin" => false,
        Ok(metadata) if metadata.is_file() => metadata.len() <= MAX_STREAM_BYTES as u64,
        Ok(metadata) => metadata.is_dir() || name == "/dev/null",
        Err(_) => true,
    })
}

pub(crate) fn run(call: &mut Call) -> Result<u8> {
    let (test, marks) = (call.test, call.printed_by);
    let printed_by = |offset| script_line(test?, marks, offset);
    let outcome = FileCheck::new(&call.args[1..])
        .current_dir(call.cwd)
        .default_options(
            call.environment
                .get(OsStr::new("FILECHECK_OPTS"))
                .cloned()
                .unwrap_or_default(),
        )
        .printed_by(&printed_by)
        .run(&mut &call.stdin[..], &mut call.stdout, &mut call.stderr);
    call.blame = outcome.failures.first().map(|failure| Problem {
        line: failure
            .line
            .filter(|_| failure.file.as_deref() == test)
            .and_then(|line| line.try_into().ok()),
        message: format!("FileCheck: {}", failure.message),
    });
    if outcome.check_file.as_deref() == test {
        call.check_prefixes = outcome.prefixes;
        call.warnings = (outcome.warnings.into_iter())
            .map(|warning| Problem::at(warning.line as u32, warning.message))
            .collect();
    }
    Ok(outcome.exit_code)
}

/// The line of the test whose output includes the byte at `offset`.
fn script_line(test: &Path, marks: &[InputMark], offset: u64) -> Option<ScriptLine> {
    let line = marks[..marks.partition_point(|mark| mark.offset as u64 <= offset)]
        .last()?
        .first_line as usize;
    let source = super::read_file(test).ok()?;
    let text = source
        .split(|&byte| byte == b'\n')
        .nth(line.checked_sub(1)?)?;
    Some(ScriptLine::new(
        test.file_name()?.display().to_string(),
        line,
        String::from_utf8_lossy(text).trim_end(),
    ))
}
