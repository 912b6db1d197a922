//! Why a line's substitutions cannot be made.

use std::path::PathBuf;
use std::sync::Arc;

use super::expression::ExpressionError;
use super::{MAX_LINE_BYTES, MAX_NESTING};
use crate::machine::Unavailable;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SubstitutionError {
    #[error(transparent)]
    Condition(#[from] ExpressionError),
    #[error("%if nests more than {MAX_NESTING} deep")]
    TooDeep,
    #[error("`{token}` is missing after {after}")]
    MissingBrace {
        token: &'static str,
        after: &'static str,
    },
    #[error("the parameter `{0}` has no value: give --param {0}=VALUE")]
    MissingParameter(String),
    #[error("%cudapath: {0}")]
    NoToolkit(Unavailable),
    #[error("the path {0:?} is not valid UTF-8")]
    PathNotUtf8(PathBuf),
    #[error("cannot use the substitution pattern `{0}`: {1}")]
    BadPattern(String, Box<fancy_regex::Error>),
    #[error("substituting `{0}`: {1}")]
    Search(Arc<str>, Box<fancy_regex::Error>),
    #[error("the line grows past {} MiB under substitution", MAX_LINE_BYTES >> 20)]
    TooLong,
    #[error("substitution did not finish within the recursion limit ({0})")]
    RecursionLimit(u32),
    #[error("a definition needs `=`, as in `%{{name}} = value`")]
    MissingEquals,
    #[error(
        "`{0}` is not a substitution's name: write `%{{name}}`, with letters, digits, `_`, `-` and `:`"
    )]
    BadName(String),
    #[error("`{0}` is already defined: use REDEFINE")]
    AlreadyDefined(String),
    #[error("`{0}` is not defined yet: use DEFINE")]
    NotDefined(String),
    #[error("cannot redefine `{0}`: it is part of another substitution's pattern")]
    PartOfPattern(String),
}
