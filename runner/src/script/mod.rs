//! lit's test language: directives, feature expressions and substitutions.

mod conditional;
mod directives;
mod expression;
mod paths;
mod substitution;

pub(crate) use directives::{Condition, Script, read_source};
pub(crate) use expression::{Expression, Term};
pub(crate) use paths::{Builtins, quote};
pub(crate) use substitution::{Expander, RunLine, Substitution};

/// How deep parentheses, `!` and `%if` may nest.
const MAX_NESTING: usize = 64;

/// Something wrong with a test, and the line of its file that shows it.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Problem {
    pub(crate) line: Option<u32>,
    pub(crate) message: String,
}

impl Problem {
    pub(crate) fn at(line: u32, message: impl Into<String>) -> Self {
        Self {
            line: Some(line),
            message: message.into(),
        }
    }

    pub(crate) fn anywhere(message: impl Into<String>) -> Self {
        Self {
            line: None,
            message: message.into(),
        }
    }
}
