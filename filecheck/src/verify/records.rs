//! What a compiler tells the engine.

use std::fmt;

/// Which of a CUDA file's two compilations a record is from. Plain C++ has only the host's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The compilation for the CPU.
    Host,
    /// The compilation for the GPU.
    Device,
}

impl Side {
    pub(super) const BOTH: [Self; 2] = [Self::Host, Self::Device];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Host => "host",
            Self::Device => "device",
        }
    }
}

/// How bad a diagnostic is. A fatal error is an [`Error`](Self::Error).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Matched by `expected-error`.
    Error,
    /// Matched by `expected-warning`.
    Warning,
    /// Matched by `expected-remark`.
    Remark,
    /// Matched by `expected-note`.
    Note,
}

impl Severity {
    pub(super) const ALL: [Self; 4] = [Self::Error, Self::Warning, Self::Remark, Self::Note];

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.name() == name)
    }

    /// As Clang and the directives write it, such as `error`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Remark => "remark",
            Self::Note => "note",
        }
    }
}

/// A place in a source file. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) column: u32,
    pub(super) physical_line: u32,
}

impl Location {
    /// The place `file:line:column`. For a diagnostic inside a macro, it is where the macro is used.
    ///
    /// Two places are in the same file if the names are equal. Directives never look at the column,
    /// but it tells two diagnostics on one line apart.
    pub fn new(file: impl Into<String>, line: u32, column: u32) -> Self {
        Self {
            file: file.into(),
            line,
            column,
            physical_line: line,
        }
    }

    /// Gives the line as counted in the file, where `#line` has renumbered it. `@12` goes by this.
    #[must_use]
    pub fn with_physical_line(self, physical_line: u32) -> Self {
        Self {
            physical_line,
            ..self
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A comment that one side has read.
#[derive(Clone, Debug)]
pub struct Comment {
    pub(super) side: Side,
    pub(super) location: Location,
    pub(super) text: String,
}

impl Comment {
    /// The comment that starts at `location`. `text` is as written, with its `//` or `/* */`.
    pub fn new(side: Side, location: Location, text: impl Into<String>) -> Self {
        Self {
            side,
            location,
            text: text.into(),
        }
    }
}

/// A diagnostic that one side has given. Each note is a record of its own.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub(super) side: Side,
    pub(super) severity: Severity,
    pub(super) location: Option<Location>,
    pub(super) message: String,
    pub(super) is_optional: bool,
}

impl Diagnostic {
    /// `message` is the bare text: no place, no `error:` and no `[-Wflag]`.
    pub fn new(
        side: Side,
        severity: Severity,
        location: Option<Location>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            side,
            severity,
            location,
            message: message.into(),
            is_optional: false,
        }
    }

    /// A directive can match an optional diagnostic, and none has to.
    #[doc(hidden)]
    #[must_use]
    pub fn optional(self, is_optional: bool) -> Self {
        Self {
            is_optional,
            ..self
        }
    }
}
