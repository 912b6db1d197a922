//! The compilers, each in a process of its own, and the checkpoints that they fork from.
//!
//! Clang cannot undo a parse. So a compiler that has seen an error is dropped, and another is
//! forked from a checkpoint and brought up to date by replaying the inputs since.

mod checkpoint;
mod convert;
mod cuda;
mod debug;
mod ffi;
mod flags;
mod frontend;
mod hoisting;
mod late_include;
mod leading;
mod manifest;
mod math;
mod options;
mod pair;
mod protocol;
mod registry;
mod side;
mod unit;
mod worker;

pub use checkpoint::Startup;
pub use cuda::CudaOptions;
pub use debug::DebugOptions;
pub use flags::Flags;
pub use frontend::{own_header, run_whole};
pub use math::MathMode;
pub use options::{CompilerOptions, Language, Macro};
pub use pair::{CompileError, CompilerSource, Compilers, Opening, Outputs, has_failed};
pub use protocol::{
    Acquire, Environment, IncludePath, Input, Item, Junction, Mode, Output, Pragma, Report, Setup,
    SourceFile, Verb,
};
pub use registry::Registry;
pub use unit::{Unit, file_id};
