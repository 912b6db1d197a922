//! What the interpreter has to say about a script, as data.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::settings::DeviceChoice;

/// The number of an input. Each is greater than those before it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct InputId(pub u64);

impl InputId {
    /// All that the compilers read before the script's first input of its own.
    pub const PRELUDE: Self = Self(0);
}

impl std::fmt::Display for InputId {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

/// A part of the interpreter that keeps something for each input.
pub trait Store {
    /// Forgets all that `first` and later inputs added.
    fn roll_back(&mut self, first: InputId);
}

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
    /// A physical line of 0 is none.
    #[doc(hidden)]
    pub fn new(file: String, line: u32, column: u32, physical_line: u32) -> Self {
        let physical_line = Some(physical_line).filter(|&line| line != 0);
        Self {
            file,
            line,
            column,
            physical_line,
        }
    }

    #[doc(hidden)]
    pub fn line_of(file: impl Into<String>, line: u32) -> Self {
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
        match self.line {
            0 => out.write_str(&self.file),
            line => write!(out, "{}:{line}", self.file),
        }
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
#[non_exhaustive]
pub struct Diagnostic {
    /// How grave it is.
    pub severity: Severity,
    /// Where it points, if anywhere.
    pub place: Option<Place>,
    /// The message alone.
    pub message: String,
    /// What a person is shown. If there is nothing here, that is the place and the message.
    #[doc(hidden)]
    pub parts: Vec<Part>,
    /// Whether `-verify` passes with no directive for it, since the code may be correct.
    #[doc(hidden)]
    pub is_optional: bool,
}

#[doc(hidden)]
impl Diagnostic {
    pub fn new(severity: Severity, place: Option<Place>, message: String) -> Self {
        Self {
            severity,
            place,
            message,
            parts: Vec::new(),
            is_optional: false,
        }
    }

    pub fn error(place: &Place, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, Some(place.clone()), message.into())
    }

    pub fn identity(&self) -> (Severity, Option<&Place>, &str) {
        (self.severity, self.place.as_ref(), &self.message)
    }
}

/// Some lines of a diagnostic. A place whose column is 0 is drawn without it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Part {
    /// The `#include` that led to the next place.
    IncludedFrom(Place),
    /// The diagnostic's own severity and message.
    Headline {
        /// Inside a macro's argument, this differs from the diagnostic's own place.
        place: Option<Place>,
        /// The flag that controls a warning, without `-W`; or empty.
        flag: String,
    },
    /// A step of a macro's expansion.
    Note {
        /// Where the macro is defined.
        place: Option<Place>,
        /// Such as `expanded from macro 'CHECK'`.
        message: String,
    },
    /// Finished lines, such as the source with a caret under it.
    Text(String),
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

#[doc(hidden)]
impl Comment {
    pub fn new(place: Place, text: String) -> Self {
        Self { place, text }
    }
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

    /// Runs the test that `.save` has written on `device`, and adds what it prints as checks.
    fn record(&mut self, _test: &Path, _device: DeviceChoice) -> io::Result<()> {
        Err(io::Error::other(
            "its inputs are written, but this program cannot run tests",
        ))
    }
}
