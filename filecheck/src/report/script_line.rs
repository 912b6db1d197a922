//! Where a piece of the input came from.

/// The line of a script that printed some of the input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptLine {
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) text: String,
}

impl ScriptLine {
    /// Line number `line`, counting from 1, of the script that reports call `file`.
    pub fn new(file: impl Into<String>, line: usize, text: impl Into<String>) -> Self {
        Self {
            file: file.into(),
            line,
            text: text.into(),
        }
    }
}
