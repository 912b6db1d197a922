//! Host code: linked into this process by ORC, a function at a time, when it is first needed.

pub(crate) mod destructors;
mod jit;
mod libraries;
mod program;

pub(crate) use jit::Jit;
pub(crate) use libraries::{Libraries, is_library};
pub(crate) use program::{LinkError, Outside, Program};
