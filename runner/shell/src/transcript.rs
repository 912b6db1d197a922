//! What a test's commands did, as data for the reports.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use warplit_filecheck::verify::Severity;

use crate::{Clip, Problem, ShellError};

/// A command line with its substitutions made.
#[derive(Clone, Debug)]
pub struct RunLine {
    /// Its line in the test; `None` for a command that the suite's config supplies.
    pub line: Option<u32>,
    /// The command line.
    pub text: String,
}

/// What one run of a test did.
#[derive(Debug, Default)]
pub struct Transcript {
    /// The lines that ran, up to and including one that failed.
    pub steps: Vec<StepRecord>,
    /// `None` if the test passed.
    pub failure: Option<Failure>,
    /// Parts of the lines that may not do what their author meant.
    pub warnings: Vec<Problem>,
}

/// What one RUN line did.
#[derive(Debug)]
pub struct StepRecord {
    /// The line, as the shell got it.
    pub line: RunLine,
    /// Its commands that started, in order.
    pub commands: Vec<CommandRecord>,
}

/// What one command did.
#[derive(Debug, Default)]
pub struct CommandRecord {
    /// The program's name, with any `not` before it.
    pub label: String,
    /// `None` if the harness ended it.
    pub status: Option<Status>,
    /// The verdict once `not` is applied.
    pub failed: bool,
    /// Whether that verdict counts toward its RUN line's, and no later pipeline overrode it.
    pub decisive: bool,
    /// Its standard output.
    pub stdout: Clip,
    /// Its standard error.
    pub stderr: Clip,
    /// The files that a failed command's output went to.
    pub redirected: Vec<(PathBuf, Clip)>,
    /// Present if the command is the interpreter.
    pub interpreter: Option<InterpreterLog>,
    /// The prefixes of a FileCheck whose check file is the test.
    pub check_prefixes: Vec<String>,
    /// The line of the test that a failed FileCheck stopped at, and why.
    pub blame: Option<Problem>,
    /// FileCheck's warnings about what the test's directives matched.
    pub warnings: Vec<Problem>,
}

/// The events that the interpreter reported while it ran.
#[derive(Clone, Debug, Default)]
pub struct InterpreterLog {
    /// Whether its script is the test file, so that its line numbers are the test's.
    pub runs_the_test: bool,
    /// The inputs that it ran, in order.
    pub inputs: Vec<InputMark>,
    /// Its diagnostics, whether or not it showed them.
    pub diagnostics: Vec<Diagnostic>,
    /// The user's files that it read.
    pub files: Vec<PathBuf>,
    /// All that it sent down the pipe, kept only for `--update`.
    pub output: Vec<u8>,
}

/// The output from `offset` on belongs to these lines of the script.
#[derive(Clone, Copy, Debug)]
pub struct InputMark {
    /// A byte offset in standard output.
    pub offset: usize,
    /// The input's first line.
    pub first_line: u32,
    /// The input's last line.
    pub last_line: u32,
}

/// An error, warning, remark or note from the interpreter.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    /// Which of those it is.
    pub severity: Severity,
    /// The line of the script, if it points into that.
    pub line: Option<u32>,
    /// The message, without its place or severity.
    pub message: String,
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    /// With this exit status.
    Exited(i32),
    /// Killed by this signal.
    Signaled(i32),
}

/// Why a test stopped before the end of its lines.
#[derive(Debug)]
pub enum Failure {
    /// A command of the last step failed.
    Command,
    /// The shell could not do as the line says. Neither `not` nor `||` hides this.
    Shell(ShellError),
    /// The test ran for longer than this.
    Timeout(Duration),
    /// The whole run was stopped.
    Cancelled,
    /// A command wrote more output than the shell takes.
    Flood {
        /// The command's label.
        program: String,
    },
    /// A command exited, but left a process that kept its output open.
    HeldPipe {
        /// The command's label.
        program: String,
    },
    /// compute-sanitizer found an error, or could not run a command.
    Sanitizer {
        /// compute-sanitizer's log.
        report: String,
    },
}

impl Transcript {
    /// The commands of all the steps, in order.
    pub fn commands(&self) -> impl Iterator<Item = &CommandRecord> {
        self.steps.iter().flat_map(|step| &step.commands)
    }
}

impl From<ShellError> for Failure {
    fn from(error: ShellError) -> Self {
        Self::Shell(error)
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
