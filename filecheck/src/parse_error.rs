//! Why a check file or a pattern on the command line is refused.

use crate::exit;

/// A mistake at the start of the text `at`.
#[derive(Debug)]
pub(crate) struct ParseError<'a> {
    pub(crate) at: &'a [u8],
    pub(crate) message: String,
    pub(crate) cause: ErrorClass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorClass {
    /// LLVM refuses it too, except in `--implicit-check-not`, where it goes on.
    Invalid,
    /// LLVM exits on the spot, with 1.
    Fatal,
    /// It is past one of our limits. LLVM would check it, so it must never be ignored.
    Limit,
}

impl<'a> ParseError<'a> {
    pub(crate) fn new(at: &'a [u8], message: impl Into<String>) -> Self {
        Self {
            at,
            message: message.into(),
            cause: ErrorClass::Invalid,
        }
    }

    pub(crate) fn with_cause(self, cause: ErrorClass) -> Self {
        Self { cause, ..self }
    }

    pub(crate) fn exit_code(&self) -> u8 {
        match self.cause {
            ErrorClass::Fatal => exit::MISMATCH,
            ErrorClass::Invalid | ErrorClass::Limit => exit::ERROR,
        }
    }
}

pub(crate) type Parsed<'a, T> = Result<T, ParseError<'a>>;
