//! Why the shell could not carry out a line.

use std::io;
use std::path::PathBuf;

/// A line that the shell cannot carry out, as opposed to a command that ran and failed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message describes it")]
pub enum ShellError {
    #[error("the internal shell has no `&`: use bash for this suite")]
    Background,
    #[error("the internal shell has no `{0}`")]
    UnsupportedRedirect(String),
    #[error("`{0}` matches more than one file to redirect")]
    AmbiguousRedirect(String),
    #[error("cannot open {}: {}", .0.display(), .1)]
    Open(PathBuf, io::Error),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, io::Error),
    #[error("%{{readfile:{0}}}: {1}")]
    ReadFile(String, io::Error),
    #[error("`{0}`: command not found")]
    NotFound(String),
    #[error("`{0}`: command not found: no substitution has that name")]
    UnknownSubstitution(String),
    #[error("`{0}` needs a command after it")]
    MissingCommand(String),
    #[error("the built-in `{name}` cannot run {place}")]
    MisplacedBuiltin { name: String, place: &'static str },
    #[error("`{command}` takes {expected}")]
    Arguments {
        command: String,
        expected: &'static str,
    },
    #[error("{command}: {error}")]
    Usage { command: String, error: UsageError },
    #[error("{0}: stdin: {1}")]
    BuiltinInput(String, io::Error),
    #[error("{0}: {1}")]
    BuiltinOutput(String, io::Error),
    #[error("popd: the folder stack is empty")]
    EmptyFolderStack,
    #[error("ulimit: `{0}` is not a number")]
    BadLimit(String),
    #[error("cannot enter {0}: {1}")]
    Enter(String, io::Error),
    #[error("the working folder {} does not exist", .0.display())]
    MissingFolder(PathBuf),
    #[error("cannot keep a subshell's input or output: {0}")]
    Capture(io::Error),
    #[error("the output of a command substitution is not UTF-8 text")]
    OutputNotText,
    #[error("a command substitution printed nothing, and left no command to run")]
    EmptyCommand,
    #[error("cannot make a pipe: {0}")]
    Pipe(io::Error),
    #[error("cannot start {0}: {1}")]
    Start(String, io::Error),
    #[error("lost track of a process: {0}")]
    Wait(io::Error),
}

/// Arguments that a built-in command does not take.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(String);

impl From<&clap::Error> for UsageError {
    /// Keeps clap's message, without its advice on `--help`.
    fn from(error: &clap::Error) -> Self {
        let text = error.to_string();
        let message = text.trim_start_matches("error: ").split("\n\n").next();
        Self(message.unwrap_or_default().replace("\n ", ""))
    }
}
