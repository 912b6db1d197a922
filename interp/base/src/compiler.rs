//! Which compiler builds a test's code.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The value of `--compiler`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Compiler {
    /// The interpreter.
    #[default]
    Clang,
    /// The script is exported as a program, which nvcc builds.
    Nvcc,
}

impl FromStr for Compiler {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "clang" => Ok(Self::Clang),
            "nvcc" => Ok(Self::Nvcc),
            _ => Err(format!("'{text}' is not a compiler; give clang or nvcc")),
        }
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Clang => "clang",
            Self::Nvcc => "nvcc",
        })
    }
}

/// Why nvcc cannot be given a script. The interpreter leaves it in a file for the runner.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NoProgram {
    /// The line of the test, if the cause is on one.
    pub line: Option<u32>,
    /// The cause.
    pub why: String,
    /// The script has an error, which fails the test unless its command is meant to fail.
    pub is_error: bool,
}

impl NoProgram {
    #[doc(hidden)]
    pub fn new(line: Option<u32>, why: String, is_error: bool) -> Self {
        Self {
            line,
            why,
            is_error,
        }
    }
}
