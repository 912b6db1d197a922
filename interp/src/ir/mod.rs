//! LLVM IR between the compilers and the machines that run it. Both sides keep the modules of all
//! inputs in a [`Library`], and link what they need out of it by name.

pub(crate) mod edit;
mod library;
mod package;
pub(crate) mod target;
pub(crate) mod value;
mod write;

pub(crate) use library::{Closure, Library};
pub(crate) use package::{DSO_HANDLE, Kind, Package, SHARED_SPACE, Symbol};
pub(crate) use write::ObjectWriter;

/// The name as written in the source, for messages.
pub(crate) fn demangle(symbol: &str) -> String {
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
