//! What the shell is asked to run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Cancel, Launcher};

/// The environment variables of a command.
pub type Environment = BTreeMap<OsString, OsString>;

/// compute-sanitizer, with one of its tools.
#[derive(Clone, Copy)]
pub struct Sanitizer<'a> {
    /// Its path.
    pub program: &'a Path,
    /// Such as `memcheck`.
    pub tool: &'a str,
}

/// Which shell's syntax the RUN lines are in.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ShellKind {
    /// lit's internal shell.
    #[default]
    Internal,
    /// bash.
    Bash,
}

/// How much syntax the internal shell knows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// Only what lit's does, so that a lit suite keeps its verdicts.
    Lit,
    /// Also subshells and command substitution.
    Warplit,
}

/// The settings for one run of one test.
pub struct Job<'a> {
    /// The test file.
    pub source: &'a Path,
    /// The folder in which the first line starts.
    pub cwd: &'a Path,
    /// The folder of `%t`.
    pub scratch: &'a Path,
    /// The syntax of the lines.
    pub shell: ShellKind,
    /// The syntax of the internal shell.
    pub dialect: Dialect,
    /// Whether any command of a pipeline can fail it, or only the last.
    pub pipefail: bool,
    /// The limit for all the lines together.
    pub timeout: Option<Duration>,
    /// Ends the test early when it is set.
    pub cancel: &'a Cancel,
    /// Recognises the interpreter, and starts it.
    pub launcher: &'a dyn Launcher,
    /// Whether the interpreter may run in a process that has an earlier test's CUDA context.
    pub reuse_context: bool,
    /// compute-sanitizer, if the test is to run under it.
    pub sanitizer: Option<Sanitizer<'a>>,
    /// Whether to keep all of the interpreter's output, which `--update` needs.
    pub keep_output: bool,
}

impl Job<'_> {
    /// A file for the shell's own use, beside `%t`.
    pub(crate) fn scratch_file(&self, extension: &str) -> PathBuf {
        self.scratch
            .join(self.source.file_name().unwrap_or_default())
            .with_added_extension(extension)
    }
}
