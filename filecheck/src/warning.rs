//! What the lints find.

/// A line that looks like a directive but checks nothing, or less than it seems to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// Counting from 1.
    pub line: usize,
    /// One line of text: what is wrong, and what was probably meant.
    pub message: String,
}
