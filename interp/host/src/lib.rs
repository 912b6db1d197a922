//! The script's running program: host code that is linked into this process when it is first
//! needed, the libraries that it loads, and the printing of its values.
//!
//! The user's code runs in our own process, so a call costs nothing, and a [`guard`] has to contain
//! its crashes.

mod backtrace;
pub mod destructors;
mod ffi;
pub mod guard;
mod libraries;
pub mod print;
mod program;
pub mod start;

pub use libraries::{Binary, Libraries, LoadError};
pub use program::{LinkError, Program, Resolver};
