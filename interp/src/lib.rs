//! An incremental C, C++ and CUDA C++ interpreter on Clang 22.
//!
//! The process that runs a script never runs Clang. The host and device compilers are processes of
//! their own, forked from checkpoints, which makes rollback exact and lets scripts share the parse
//! of their headers. The price is a message and a module of bitcode for each input.
//!
//! [`run_repl`] is the whole of `warplit repl`; a [`Pool`] runs many of them side by side.

mod bridge;
mod cache;
mod channel;
mod compile;
mod device;
mod dialect;
mod feed;
mod host;
mod input;
mod installation;
mod ir;
mod options;
mod pool;
mod print;
mod process;
mod records;
mod repl;
mod session;
mod toolkit;
mod trace;
mod whole_file;

pub use device::DeviceChoice;
pub use device::gpu::probe::{Gpu, Gpus, ProbeError, probe_gpus};
pub use installation::{Installation, InstallationError};
pub use pool::{Executor, ExecutorEvent, Launch, Pool, PoolOptions, Repl, dispatch_internal};
pub use records::{Comment, Diagnostic, Judge, Place, Severity, Side, Transcript};
pub use repl::run_repl;
pub use toolkit::{Library, Toolkit, ToolkitError};
