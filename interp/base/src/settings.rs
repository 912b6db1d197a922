//! The settings that hold for a whole run.
//!
//! They are passed down as a value. The environment carries them across an `exec`, as to a
//! `warplit repl` that a test's shell script starts, and this module alone reads and writes it.

mod cpu_devices;

use std::ffi::OsString;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

pub use cpu_devices::{
    CPU_DEVICE_NAME, MAX_CPU_DEVICES, cpu_device_id, cpu_device_uuid, parse_cpu_devices,
    visible_cpu_devices,
};

use crate::cache::Cache;
use crate::checks::Checks;
use crate::compiler::Compiler;
use crate::target::Hardware;

const DEVICE: &str = "WARPLIT_DEVICE";
const CPU_DEVICES: &str = "WARPLIT_CPU_DEVICES";
const CHECKS: &str = "WARPLIT_CHECKS";
const COMPILER: &str = "WARPLIT_COMPILER";
const LOCKSTEP: &str = "WARPLIT_LOCKSTEP";
const CUDA_PATH: &str = "CUDA_PATH";
const NO_CACHE: &str = "WARPLIT_NO_CACHE";
const CACHE_FOLDER: &str = "WARPLIT_CACHE_DIR";
const CACHE_MEGABYTES: &str = "WARPLIT_CACHE_MB";
const CHECKPOINT_MEGABYTES: &str = "WARPLIT_CHECKPOINT_MB";
const TRACE_FOLDER: &str = "WARPLIT_TRACE_DIR";
const COVERAGE_FOLDER: &str = "WARPLIT_INTERNAL_COVERAGE";
const FORK_SERVER: &str = "WARPLIT_POOL";
const HARDWARE: &str = "WARPLIT_INTERNAL_GPU";
const SCRIPT: &str = "WARPLIT_SCRIPT";
/// The runner sets this for each test.
pub const NO_PROGRAM_FILE: &str = "WARPLIT_INTERNAL_NO_PROGRAM";
const DEFAULT_MEGABYTES: u64 = 2048;

/// The value of `--device`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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

/// What a run has decided for each of its interpreters. A flag of one interpreter overrides it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    /// What runs kernels.
    pub device: DeviceChoice,
    /// How many devices `--device cpu` has, if that was said.
    pub cpu_devices: Option<usize>,
    /// What the CPU device looks for.
    pub checks: Checks,
    /// What builds the code.
    pub compiler: Compiler,
    /// Where to tell the runner that a script has no form that nvcc takes.
    pub no_program_file: Option<PathBuf>,
    /// The toolkit, if one was named or has been found already.
    pub cuda_path: Option<PathBuf>,
    /// `None` if nothing is to be shared, on disk or in memory.
    pub cache: Option<Cache>,
    /// How much memory the checkpoints may hold together.
    pub checkpoint_bytes: u64,
    /// Where each process writes its trace events.
    pub trace_folder: Option<PathBuf>,
    /// Where each interpreter leaves its counts, under `--coverage`.
    pub coverage_folder: Option<PathBuf>,
    /// The address of the run's fork server.
    pub fork_server: Option<String>,
    /// The GPUs, if the runner has probed them.
    pub hardware: Option<Hardware>,
    /// The name of the test whose text is on standard input.
    pub script: Option<String>,
}

/// A variable of the environment has a value that means nothing.
#[derive(Debug, thiserror::Error)]
#[error("{variable}: {why}")]
pub struct SettingsError {
    variable: &'static str,
    why: String,
}

impl Settings {
    /// What the user, or a runner above this process, has set.
    pub fn from_environment() -> Result<Self, SettingsError> {
        let device = text(DEVICE).map(|choice| choice.parse()).transpose();
        let device = device.map_err(|why| SettingsError {
            variable: DEVICE,
            why,
        })?;
        let checks = text(CHECKS).map(|list| list.parse()).transpose();
        let checks = checks.map_err(|why| SettingsError {
            variable: CHECKS,
            why,
        })?;
        let compiler = text(COMPILER).map(|name| name.parse()).transpose();
        let compiler = compiler.map_err(|why| SettingsError {
            variable: COMPILER,
            why,
        })?;
        let count = text(CPU_DEVICES).map(|count| parse_cpu_devices(&count));
        let cpu_devices = count.transpose().map_err(|why| SettingsError {
            variable: CPU_DEVICES,
            why,
        })?;
        Ok(Self {
            cpu_devices,
            compiler: compiler.unwrap_or_default(),
            checks: checks.unwrap_or_default(),
            ..Self::with_device(device.unwrap_or_default())
        })
    }

    /// The same, for a caller that has chosen the device itself.
    pub fn with_device(device: DeviceChoice) -> Self {
        Self {
            device,
            cpu_devices: None,
            checks: Checks::default(),
            compiler: Compiler::default(),
            no_program_file: folder(NO_PROGRAM_FILE),
            cuda_path: cuda_path(),
            cache: cache(),
            checkpoint_bytes: bytes(CHECKPOINT_MEGABYTES),
            trace_folder: folder(TRACE_FOLDER),
            coverage_folder: folder(COVERAGE_FOLDER),
            fork_server: text(FORK_SERVER),
            hardware: text(HARDWARE).and_then(|text| serde_json::from_str(&text).ok()),
            script: text(SCRIPT),
        }
    }

    /// The variables that hand these settings to a test. It may have a `HOME` of its own, and
    /// should still find the run's cache and toolkit.
    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        let hardware = self
            .hardware
            .as_ref()
            .and_then(|gpus| serde_json::to_string(gpus).ok());
        let all: [(&str, Option<OsString>); _] = [
            (DEVICE, Some(self.device.to_string().into())),
            (
                CPU_DEVICES,
                self.cpu_devices.map(|count| count.to_string().into()),
            ),
            (CHECKS, Some(self.checks.to_string().into())),
            (COMPILER, Some(self.compiler.to_string().into())),
            (CUDA_PATH, self.cuda_path.clone().map(Into::into)),
            (NO_CACHE, self.cache.is_none().then(|| "1".into())),
            (
                CACHE_FOLDER,
                self.cache.as_ref().map(|cache| cache.root().into()),
            ),
            (TRACE_FOLDER, self.trace_folder.clone().map(Into::into)),
            (
                COVERAGE_FOLDER,
                self.coverage_folder.clone().map(Into::into),
            ),
            (FORK_SERVER, self.fork_server.clone().map(Into::into)),
            (HARDWARE, hardware.map(Into::into)),
        ];
        all.into_iter()
            .filter_map(|(name, value)| Some((name.into(), value?)))
            .collect()
    }
}

/// The toolkit that the environment names.
pub fn cuda_path() -> Option<PathBuf> {
    folder(CUDA_PATH)
}

/// Whether the CPU device is `always` to run warps in lockstep, or `never`. Else it chooses.
pub fn lockstep() -> Option<bool> {
    match text(LOCKSTEP)?.as_str() {
        "always" => Some(true),
        "never" => Some(false),
        _ => None,
    }
}

/// The disk cache that the environment asks for.
pub fn cache() -> Option<Cache> {
    if std::env::var_os(NO_CACHE).is_some() {
        return None;
    }
    let root = match std::env::var_os(CACHE_FOLDER) {
        Some(folder) => std::path::absolute(folder).ok()?,
        None => etcetera::choose_base_strategy()
            .ok()?
            .cache_dir()
            .join("warplit"),
    };
    Some(Cache::new(root, bytes(CACHE_MEGABYTES)))
}

fn text(variable: &str) -> Option<String> {
    std::env::var(variable).ok()
}

fn folder(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

fn bytes(variable: &str) -> u64 {
    let megabytes = text(variable).and_then(|text| text.parse().ok());
    megabytes
        .unwrap_or(DEFAULT_MEGABYTES)
        .saturating_mul(1 << 20)
}
