//! lit's test language: directives, feature expressions and substitutions.

mod conditional;
mod directives;
mod error;
mod expression;
mod paths;
mod substitution;
mod variants;

pub(crate) use directives::{Condition, Keyword, Script, read_source};
pub(crate) use expression::{Expression, Term};
pub(crate) use paths::Builtins;
pub(crate) use substitution::{Expander, Substitution};
pub(crate) use variants::Variant;

/// How deep parentheses, `!` and `%if` may nest.
const MAX_NESTING: usize = 64;
/// How long substitution may make a line.
const MAX_LINE_BYTES: usize = 4 << 20;
