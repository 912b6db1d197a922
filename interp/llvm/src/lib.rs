//! LLVM IR between the compilers and the machines that run it.
//!
//! Both sides keep the modules of all inputs in a [`Library`], as bitcode, and link what they need
//! out of it by name. That costs a read of bitcode at each link, and makes undoing an input cheap.

mod annotations;
pub mod backtrace;
mod control;
pub mod coverage;
pub mod edit;
pub mod emit;
mod error;
mod fatal;
mod ffi;
mod instruction;
mod jit;
mod library;
mod memory_model;
mod native;
mod package;
pub mod target;
pub mod value;
mod write;

pub use error::{Error, Result};
pub use jit::Jit;
pub use library::{Closure, Library};
pub use native::{Binding, NativeError, archive_members};
pub use package::{DSO_HANDLE, Kind, Package, SHARED_SPACE, Symbol, private_name};

/// The name as written in the source, for messages.
pub fn demangle(symbol: &str) -> String {
    let symbol = symbol.split(package::PRIVATE).next().unwrap_or(symbol);
    let parsed = symbol
        .starts_with("_Z")
        .then(|| cpp_demangle::Symbol::new(symbol).ok())
        .flatten();
    let name = parsed
        .and_then(|name| name.demangle().ok())
        .unwrap_or_else(|| symbol.to_owned());
    // The tag of a redefinition is not part of its name.
    let mut parts = name.split("[abi:input");
    let first = parts.next().into_iter();
    first
        .chain(parts.map(|part| part.split_once(']').map_or(part, |(_, rest)| rest)))
        .collect()
}
