//! FileCheck and Clang's `-verify`, with the verdicts of LLVM 22 and no LLVM.
//!
//! [`FileCheck`] is the `FileCheck` command as a value. It touches no process state, so any number
//! of threads can run their own. [`verify`] judges diagnostics against `expected-*` comments, and
//! [`lint`] finds directives that check nothing. [`check_prefixes`] and [`verify::expectations`]
//! lend the parsers to tools that read or rewrite tests.
//!
//! Where LLVM's behaviour is odd, the verdict is still LLVM's: only the reports are our own.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("test.C"), "// CHECK: sum = {{[0-9]+}}\n")?;
//! let outcome = warplit_filecheck::FileCheck::new(["test.C"])
//!     .current_dir(folder.path())
//!     .run(&mut "sum = 42\n".as_bytes(), &mut std::io::stdout(), &mut std::io::stderr());
//! assert_eq!(outcome.exit_code, 0);
//! # Ok::<(), std::io::Error>(())
//! ```

#![forbid(unsafe_code)]

mod check_file;
mod command;
mod directive;
mod engine;
mod lint;
mod number_format;
mod numeric;
mod options;
mod parse_error;
mod pattern;
mod posix;
mod report;
mod text;
mod tolerance;
mod variables;
pub mod verify;
mod warning;

pub use command::{Failure, FileCheck, Outcome, main};
pub use lint::lint;
pub use options::check_prefixes;
pub use report::ScriptLine;
pub use warning::Warning;

/// FileCheck's exit codes.
mod exit {
    pub(crate) const SUCCESS: u8 = 0;
    /// The input does not match, or the command line cannot be parsed.
    pub(crate) const MISMATCH: u8 = 1;
    /// No verdict: a bad check file, an empty input, a file that cannot be read.
    pub(crate) const ERROR: u8 = 2;
}
