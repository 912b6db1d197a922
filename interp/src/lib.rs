//! An incremental C, C++ and CUDA C++ interpreter on Clang 22.
//!
//! The process that runs a script never runs Clang. The host and device compilers are processes of
//! their own, forked from checkpoints, which makes rollback exact and lets scripts share the parse
//! of their headers. The price is a message and a module of bitcode for each input.
//!
//! [`run_repl`] is the whole of `warplit repl`; a [`Pool`] runs many of them side by side.

mod dialect;
mod engine;
mod export;
mod feed;
mod input;
mod installation;
mod options;
mod pool;
mod program;
mod repl;
mod reporter;
mod sanitizers;
mod session;
mod whole_file;
mod with_nvcc;

pub use installation::{Installation, InstallationError};
pub use pool::{
    Executor, ExecutorEvent, Launch, Monitoring, Pool, PoolOptions, Repl, dispatch_internal,
};
pub use repl::run_repl;
pub use warplit_base::checks::Checks;
pub use warplit_base::compiler::Compiler;
#[doc(hidden)]
pub use warplit_base::compiler::NoProgram;
pub use warplit_base::coverage::Coverage;
pub use warplit_base::records::{Comment, Diagnostic, Judge, Place, Severity, Side, Transcript};
pub use warplit_base::settings::DeviceChoice;
#[doc(hidden)]
pub use warplit_base::settings::NO_PROGRAM_FILE;
#[doc(hidden)]
pub use warplit_base::settings::{
    CPU_DEVICE_NAME, cpu_device_id, parse_cpu_devices, visible_cpu_devices,
};
pub use warplit_base::target::ProbeError;
pub use warplit_base::toolkit::{Library, Toolkit, ToolkitError};
pub use warplit_gpu::probe::{Gpu, Gpus, probe_gpus};
