//! What the GPU and the emulator have in common: a script's device [`Code`], the linking of its
//! kernels, and one [`Loader`] that decides when a kernel or a variable is put on a device.
//!
//! Host code reaches a [`Device`] through the functions of the CUDA runtime. Nothing is loaded
//! before its first use, so a device function may be defined after its caller.
#![forbid(unsafe_code)]

mod builtins;
mod code;
mod error;
mod libdevice;
mod link;
mod loader;
mod math;
mod nested;
mod registers;
mod variables;

pub use code::{Code, SharedCode};
pub use error::{Error, Result};
pub use link::{Plan, bind_variables};
pub use loader::{Kernels, Layout, Loader, Variables};
pub use variables::{Imports, Ptx};

/// What runs kernels. What goes wrong on it is reported through [`Code::report`].
pub trait Device: Send + Sync {
    /// The address of a function of the CUDA runtime, such as `cudaMalloc`.
    fn runtime_function(&self, name: &str) -> Option<usize>;

    /// That shared library is about to be loaded.
    fn prepare_for_library(&self, _path: &std::path::Path) {}

    /// The address that the host and the device share for a `__managed__` variable.
    fn managed_variable(&self, name: &str) -> Result<usize>;

    /// Where the variable `name` lives on the current device.
    fn variable_address(&self, name: &str) -> Option<usize>;

    /// Whether `address` is in a live allocation of device memory.
    fn holds(&self, address: usize) -> bool;

    /// Waits for the device, and copies from its memory. `None` unless all of it is there.
    fn read(&self, address: usize, size: usize) -> Option<Vec<u8>>;

    /// Why host code crashed on `address`, if the device knows.
    fn explain_crash(&self, _address: usize) -> Option<String> {
        None
    }

    /// After `finish`: frees what the script left. Returns whether the device is then as new.
    fn recycle(&self) -> bool {
        false
    }

    /// The script is about to use the device, which may start ahead of its first call.
    fn warm_up(self: std::sync::Arc<Self>) {}

    /// The script's code has returned from an input.
    fn end_input(&self) {}

    /// The script and its destructors are done: waits for the kernels still running.
    fn finish(&self);
}
