//! What the interpreter has to say about a script, as data.

use serde::{Deserialize, Serialize};

/// Which of the two compilers saw something. Plain C++ has a host side alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Side {
    /// The compiler for the CPU.
    Host,
    /// The compiler for the GPU.
    Device,
}

/// A position in a script or a file. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Place {
    /// The path, or the name of an input that has none.
    pub file: String,
    /// The line.
    pub line: u32,
    /// The column, in bytes.
    pub column: u32,
    /// The line as counted in the file, whatever `#line` says. An input has none.
    pub physical_line: Option<u32>,
}

impl Place {
    pub(crate) fn line_of(file: impl Into<String>, line: u32) -> Self {
        Self {
            file: file.into(),
            line,
            column: 1,
            physical_line: None,
        }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

/// How grave a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The input was rejected, or failed as it ran.
    Error,
    /// The input is suspect.
    Warning,
    /// Information that a flag asked for.
    Remark,
    /// More about the diagnostic before it.
    Note,
}

impl Severity {
    /// As Clang writes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Remark => "remark",
            Self::Note => "note",
        }
    }
}

/// A message from Clang, or from the interpreter about an input that it ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagnostic {
    /// How grave it is.
    pub severity: Severity,
    /// Where it points, if anywhere.
    pub place: Option<Place>,
    /// The message alone.
    pub message: String,
    /// As shown to a person, with the source line.
    pub(crate) rendered: String,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, place: Option<Place>, message: String) -> Self {
        let lead = place
            .as_ref()
            .map(|place| format!("{place}: "))
            .unwrap_or_default();
        let rendered = format!("{lead}{}: {message}\n", severity.name());
        Self {
            severity,
            place,
            message,
            rendered,
        }
    }

    pub(crate) fn error(place: &Place, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, Some(place.clone()), message.into())
    }

    pub(crate) fn identity(&self) -> (Severity, Option<&Place>, &str) {
        (self.severity, self.place.as_ref(), &self.message)
    }
}

/// A comment outside any skipped `#if` block.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Comment {
    /// Where it starts.
    pub place: Place,
    /// Its text, with `//` or `/* */`.
    pub text: String,
}

/// The comments and diagnostics of a whole script, once for each side that saw them.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Transcript {
    /// In the order in which they were read.
    pub comments: Vec<(Side, Comment)>,
    /// In the order in which they were given.
    pub diagnostics: Vec<(Side, Diagnostic)>,
    /// Every file and input that was read, by the name that places in it carry.
    pub files: Vec<String>,
}

/// Decides whether a script's diagnostics were the expected ones: `-verify`.
pub trait Judge {
    /// Offers a flag that starts with `-verify`. The error says what is wrong with it.
    fn take_flag(&mut self, flag: &str) -> Result<(), String>;

    /// Gives the verdict at the end of a script that had such a flag, and reports a bad one.
    fn passes(&mut self, transcript: &Transcript) -> bool;
}
