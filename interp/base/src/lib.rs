//! What every layer of the interpreter uses: records, settings, the toolkit, the disk cache, and
//! the plumbing between processes. It knows nothing of LLVM or of CUDA's libraries.

pub mod cache;
pub mod channel;
pub mod checks;
pub mod clang_release;
pub mod compiler;
pub mod coverage;
pub mod facts;
pub mod platform;
pub mod process;
pub mod records;
pub mod rendering;
pub mod resources;
pub mod settings;
pub mod sites;
pub mod target;
pub mod toolkit;
pub mod trace;
