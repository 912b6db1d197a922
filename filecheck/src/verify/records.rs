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

    pub(super) fn name(self) -> &'static str {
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
#[non_exhaustive]
pub struct Location {
    /// Two places are in the same file if these are equal.
    pub file: String,
    /// For a diagnostic inside a macro, the line on which the macro is used.
    pub line: u32,
    /// Directives never look at it, but it tells two diagnostics on one line apart.
    pub column: u32,
    pub(super) physical_line: u32,
}

impl Location {
    /// The place `file:line:column`.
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
        }
    }
}

/// A set of sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Sides(u8);

impl Sides {
    pub(super) fn of(side: Side) -> Self {
        Self(1 << side as u8)
    }

    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(super) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The side, if there is just one.
    pub(super) fn single(self) -> Option<Side> {
        Side::BOTH.into_iter().find(|&side| self == Self::of(side))
    }
}

/// Joins the items that both sides have: one side's nth with some key is the other side's nth.
pub(super) fn merge_sides<T, K: std::hash::Hash + Eq>(
    items: impl IntoIterator<Item = (Side, K, T)>,
) -> Vec<(Sides, T)> {
    let mut merged: Vec<(Sides, T)> = Vec::new();
    let mut copies = rustc_hash::FxHashMap::<K, ([usize; 2], Vec<usize>)>::default();
    for (side, key, item) in items {
        let (counts, indices) = copies.entry(key).or_default();
        match indices.get(counts[side as usize]) {
            Some(&index) => merged[index].0.0 |= Sides::of(side).0,
            None => {
                indices.push(merged.len());
                merged.push((Sides::of(side), item));
            }
        }
        counts[side as usize] += 1;
    }
    merged
}
