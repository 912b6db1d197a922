//! What a test's commands did, as data for the reports.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use super::Clip;
use crate::script::{Problem, RunLine};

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
    pub(crate) blame: Option<Problem>,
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
    pub(crate) severity: warplit_interp::Severity,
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

impl Transcript {
    pub(crate) fn commands(&self) -> impl Iterator<Item = &CommandRecord> {
        self.steps.iter().flat_map(|step| &step.commands)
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
