//! What a test's commands did, as data for the reports.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use crate::script::RunLine;

/// How much of each end of a stream a report keeps.
const CLIP_BYTES: usize = 16 << 10;
const CLIP_LINES: usize = 100;

#[derive(Debug, Default)]
pub(crate) struct Transcript {
    pub(crate) steps: Vec<StepRecord>,
    /// `None` if the test passed.
    pub(crate) failure: Option<Failure>,
}

#[derive(Debug)]
pub(crate) struct StepRecord {
    pub(crate) line: RunLine,
    pub(crate) commands: Vec<CommandRecord>,
}

#[derive(Debug, Default)]
pub(crate) struct CommandRecord {
    /// The program's name, with any `not` before it.
    pub(crate) label: String,
    /// `None` if the harness ended it.
    pub(crate) status: Option<Status>,
    /// The verdict once `not` is applied.
    pub(crate) failed: bool,
    /// Whether that verdict counts toward its RUN line's, and no later pipeline overrode it.
    pub(crate) decisive: bool,
    pub(crate) stdout: Clip,
    pub(crate) stderr: Clip,
    /// The files that a failed command's output went to.
    pub(crate) redirected: Vec<(PathBuf, Clip)>,
    pub(crate) interpreter: Option<InterpreterLog>,
    /// The prefixes of a FileCheck whose check file is the test.
    pub(crate) check_prefixes: Vec<String>,
    /// The line of the test that a failed FileCheck stopped at, and why.
    pub(crate) blame: Option<crate::script::Problem>,
}

/// What the interpreter said about its work.
#[derive(Clone, Debug, Default)]
pub(crate) struct InterpreterLog {
    /// Whether its script is the test file, so that its line numbers are the test's.
    pub(crate) runs_the_test: bool,
    pub(crate) inputs: Vec<InputMark>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) files: Vec<PathBuf>,
    /// All that it sent down the pipe, kept only for `--update`.
    pub(crate) output: Vec<u8>,
}

/// The output from `offset` on belongs to these lines of the script.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InputMark {
    pub(crate) offset: usize,
    pub(crate) first_line: u32,
    pub(crate) last_line: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Diagnostic {
    pub(crate) severity: String,
    pub(crate) line: Option<u32>,
    pub(crate) message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Status {
    Exited(i32),
    Signaled(i32),
}

#[derive(Debug, PartialEq)]
pub(crate) enum Failure {
    /// A command of the last step failed.
    Command,
    /// The shell could not do as the line says. Neither `not` nor `||` hides this.
    Shell(String),
    Timeout(Duration),
    Cancelled,
    Flood {
        program: String,
    },
    HeldPipe {
        program: String,
    },
    Sanitizer {
        report: String,
    },
}

/// The start and the end of a stream.
#[derive(Debug, Default)]
pub(crate) struct Clip {
    head: Vec<u8>,
    tail: Vec<u8>,
    total: usize,
}

impl Transcript {
    pub(crate) fn commands(&self) -> impl DoubleEndedIterator<Item = &CommandRecord> {
        self.steps.iter().flat_map(|step| &step.commands)
    }
}

impl Clip {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        let mut clip = Self::default();
        clip.push(bytes);
        clip
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len();
        let (head, rest) = bytes.split_at(bytes.len().min(CLIP_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail
            .extend(&rest[rest.len().saturating_sub(CLIP_BYTES)..]);
        self.tail
            .drain(..self.tail.len().saturating_sub(CLIP_BYTES));
    }

    pub(crate) fn total(&self) -> usize {
        self.total
    }

    /// Keeps only the count, to bound what a test with very many commands holds.
    pub(crate) fn forget(&mut self) {
        *self = Self {
            total: self.total,
            ..Self::default()
        };
    }

    pub(crate) fn kept(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    pub(crate) fn text(&self) -> String {
        let is_whole = self.total == self.kept();
        let kept = [&self.head[..], &self.tail].concat();
        let (head, tail) = if is_whole {
            (&kept, &kept)
        } else {
            (&self.head, &self.tail)
        };
        let head = &head[..memchr::memchr_iter(b'\n', head)
            .nth(CLIP_LINES - 1)
            .unwrap_or(head.len())];
        let tail = &tail[memchr::memrchr_iter(b'\n', tail)
            .nth(CLIP_LINES)
            .map_or(0, |end| end + 1)..];
        match self.total.saturating_sub(head.len() + tail.len()) {
            0 | 1 if is_whole => String::from_utf8_lossy(&kept).into_owned(),
            omitted => format!(
                "{}\n[{omitted} bytes left out]\n{}",
                String::from_utf8_lossy(head),
                String::from_utf8_lossy(tail)
            ),
        }
    }
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        status
            .signal()
            .map_or(Self::Exited(status.code().unwrap_or(1)), Self::Signaled)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Exited(code) => write!(f, "exited with status {code}"),
            Self::Signaled(signal_hook::consts::SIGXFSZ) => write!(
                f,
                "was killed by SIGXFSZ: it wrote a file past the size limit"
            ),
            Self::Signaled(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => write!(f, "was killed by {name}"),
                None => write!(f, "was killed by signal {signal}"),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clip_of_many_lines_is_short() {
        let shown = |count| {
            Clip::of("y\n".repeat(count).as_bytes())
                .text()
                .lines()
                .count()
        };
        assert_eq!(
            [0, 150, 200, 1000, 100_000].map(shown),
            [0, 150, 200, 201, 201]
        );
    }

    #[test]
    fn a_clip_keeps_both_ends() {
        let mut clip = Clip::of(b"first");
        (0..100).for_each(|_| clip.push(&[b'.'; 1000]));
        clip.push(b"last");
        let text = clip.text();
        assert!(text.starts_with("first.") && text.ends_with(".last"));
        assert!(text.contains(&format!("[{} bytes left out]", 100_009 - 2 * CLIP_BYTES)));
    }
}
