//! What runs kernels. Host code reaches a [`Device`] through the functions of the CUDA runtime.

mod code;
mod cpu;
pub(crate) mod gpu;
mod link;
mod target;

use std::sync::Arc;

pub(crate) use code::{Code, SharedCode};
pub(crate) use link::Plan;
pub(crate) use target::Target;

use crate::cache::Cache;

pub(crate) const CHOICE_VARIABLE: &str = "WARPLIT_DEVICE";

/// The value of `--device`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceChoice {
    /// A GPU if there is one.
    #[default]
    Auto,
    /// A GPU, whose absence is an error.
    Gpu,
    /// Kernels are emulated on the CPU.
    Cpu,
    /// As if there were no GPU.
    None,
}

const CHOICES: [(&str, DeviceChoice); 4] = [
    ("auto", DeviceChoice::Auto),
    ("gpu", DeviceChoice::Gpu),
    ("cpu", DeviceChoice::Cpu),
    ("none", DeviceChoice::None),
];

impl std::str::FromStr for DeviceChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = CHOICES.into_iter().find(|(name, _)| *name == text);
        found
            .map(|(_, choice)| choice)
            .ok_or_else(|| format!("'{text}' is not a device; give auto, gpu, cpu or none"))
    }
}

impl std::fmt::Display for DeviceChoice {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        CHOICES
            .iter()
            .filter(|(_, choice)| choice == self)
            .try_for_each(|(name, _)| out.write_str(name))
    }
}

/// What goes wrong on a device is reported through [`Code::report`].
pub(crate) trait Device: Send + Sync {
    /// The address of a function of the CUDA runtime, such as `cudaMalloc`.
    fn runtime_function(&self, name: &str) -> Option<usize>;

    /// The address that the host and the device share for a `__managed__` variable.
    fn managed_variable(&self, name: &str) -> Result<usize, String>;

    /// Why host code crashed on `address`, if the device knows.
    fn explain_crash(&self, _address: usize) -> Option<String> {
        None
    }

    /// After `finish`: frees what the script left. Returns whether the device is then as new.
    fn recycle(&self) -> bool {
        false
    }

    /// The script and its destructors are done: waits for the kernels still running.
    fn finish(&self);
}

pub(crate) fn open(
    choice: DeviceChoice,
    code: SharedCode,
    cache: Option<Cache>,
) -> Result<Arc<dyn Device>, String> {
    match choice {
        DeviceChoice::Cpu => Ok(cpu::Cpu::open(code, cache)),
        _ => Ok(gpu::Gpu::open(code, cache, choice)),
    }
}
