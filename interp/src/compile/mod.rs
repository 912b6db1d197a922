//! The compilers, each in a process of its own, and the checkpoints that they fork from.
//!
//! Clang cannot undo a parse. So a compiler that has seen an error is dropped, and another is
//! forked from a checkpoint and brought up to date by replaying the inputs since.

mod checkpoint;
pub(crate) mod flags;
mod manifest;
mod pair;
mod protocol;
mod registry;
mod side;
mod worker;

pub(crate) use checkpoint::Birth;
pub(crate) use pair::{CompileError, Compilers, Opening, Units};
pub(crate) use protocol::{
    Acquire, IncludePath, Input, Mode, Pragma, Report, Setup, SourceFile, Surroundings, Unit,
};
pub(crate) use registry::Registry;
