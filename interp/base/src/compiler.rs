//! Which compiler builds a test's code.

use std::fmt;
use std::fs::File;
use std::path::Path;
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

/// Why no program of nvcc's ran. The interpreter leaves it in a file for the runner.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum NoProgram {
    /// No program can do what the script does, at this line of the test.
    Obstacle(Option<u32>, String),
    /// The interpreter reported errors, which the command may be meant to have.
    Errors,
    /// nvcc failed.
    Unbuilt(String),
}

impl NoProgram {
    /// Writes it to `path`, unless an earlier command has left a cause there.
    pub fn leave(&self, path: &Path) {
        if let Ok(file) = File::create_new(path) {
            let _ = serde_json::to_writer(file, self);
        }
    }

    /// What was left at `path`, which is then removed.
    pub fn take(path: &Path) -> Option<Self> {
        let text = std::fs::read(path).ok()?;
        let _ = std::fs::remove_file(path);
        serde_json::from_slice(&text).ok()
    }
}
