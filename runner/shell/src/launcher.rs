//! How the shell starts the interpreter without depending on it.

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};

use crate::transcript::{Diagnostic, Status};

/// Knows which programs have a quicker start than `exec`, and starts them.
pub trait Launcher {
    /// What the file at `path` does when it is run in `cwd` with `args`, which start with its name.
    fn identify(&self, path: &Path, args: &[String], cwd: &Path) -> ProgramKind;

    /// Starts a command that [`identify`](Self::identify) found to be the interpreter.
    fn launch(&self, request: LaunchRequest) -> io::Result<Box<dyn InterpreterProcess>>;
}

/// What a command turns out to be.
pub enum ProgramKind {
    /// The interpreter, which the [`Launcher`] starts.
    Interpreter(InterpreterCommand),
    /// Our FileCheck, which the shell can run in its own process.
    FileCheck,
    /// Any other program.
    Other,
}

/// A command that runs the interpreter.
pub struct InterpreterCommand {
    /// The arguments to launch it with.
    pub args: Vec<String>,
    /// Whether it runs a script one input at a time, rather than a program's `main`.
    pub runs_a_script: bool,
}

/// One interpreter to start.
pub struct LaunchRequest<'a> {
    /// From its [`InterpreterCommand`].
    pub args: &'a [String],
    /// Its working folder.
    pub cwd: &'a Path,
    /// Its whole environment.
    pub environment: Vec<(OsString, OsString)>,
    /// Its standard input, output and error.
    pub stdio: [OwnedFd; 3],
    /// Whether it may run in a process that has an earlier test's CUDA context.
    pub reuse_context: bool,
}

/// A running interpreter. Its descriptor becomes readable when it has an event.
pub trait InterpreterProcess: AsFd {
    /// Its process id, which is also that of its process group.
    fn pid(&self) -> u32;

    /// Waits for its next event. `None` is an event that the shell has no use for.
    fn next_event(&mut self) -> io::Result<Option<InterpreterEvent>>;

    /// Lets it go on after [`InterpreterEvent::Input`].
    fn resume(&mut self) -> io::Result<()>;
}

/// What a running interpreter reports.
pub enum InterpreterEvent {
    /// It has flushed its output, and waits to be resumed before it runs these lines of its script.
    Input {
        /// The input's first line.
        first_line: u32,
        /// The input's last line.
        last_line: u32,
    },
    /// It read a header, source file or library of the user's.
    FileRead(PathBuf),
    /// It gave a diagnostic.
    Diagnostic(Diagnostic),
    /// Its script checks less than it seems to, at this line and for this reason.
    Slip(Option<u32>, String),
    /// It ended. This is always the last event.
    Exited(Status),
}
