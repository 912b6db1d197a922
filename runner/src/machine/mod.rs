//! What this machine offers: its toolkit and its GPUs, each looked for only when a test asks.

mod features;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(crate) use features::{Feature, known_features};
pub(crate) use warplit_interp::DeviceChoice;
use warplit_interp::Toolkit;

/// `--device`.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Device {
    /// A GPU if there is one; otherwise GPU tests are UNSUPPORTED
    #[default]
    Auto,
    /// A GPU, or the run is an error
    Gpu,
    /// Emulate a GPU on the processor
    Cpu,
    /// No device: GPU tests are UNSUPPORTED
    None,
}

pub(crate) struct Machine {
    pub(crate) device: Device,
    cuda_path: Option<PathBuf>,
    toolkit: OnceLock<Result<Toolkit, String>>,
    libraries: OnceLock<Vec<&'static str>>,
    hardware: OnceLock<Result<Hardware, String>>,
}

pub(crate) struct Hardware {
    pub(crate) driver_version: (u32, u32),
    pub(crate) gpus: Vec<Gpu>,
}

pub(crate) struct Gpu {
    pub(crate) name: String,
    /// For CUDA_VISIBLE_DEVICES.
    pub(crate) uuid: String,
    pub(crate) sm: u32,
    pub(crate) memory: u64,
}

impl Machine {
    pub(crate) fn new(device: Device, cuda_path: Option<&Path>) -> Self {
        Self {
            device,
            cuda_path: cuda_path.map(Into::into),
            toolkit: OnceLock::new(),
            libraries: OnceLock::new(),
            hardware: OnceLock::new(),
        }
    }

    /// A machine with GPUs of these architectures.
    #[cfg(test)]
    pub(crate) fn with_gpus(architectures: &[u32]) -> Self {
        let gpus = architectures
            .iter()
            .map(|&sm| Gpu {
                name: "GPU".into(),
                uuid: format!("GPU-{sm}"),
                sm,
                memory: 80 << 30,
            })
            .collect();
        Self {
            hardware: Ok(Hardware {
                driver_version: (13, 0),
                gpus,
            })
            .into(),
            ..Self::new(Device::Auto, None)
        }
    }

    pub(crate) fn toolkit(&self) -> Result<&Toolkit, String> {
        let find = || Toolkit::find(self.cuda_path.as_deref()).map_err(|error| error.to_string());
        self.toolkit
            .get_or_init(find)
            .as_ref()
            .map_err(Clone::clone)
    }

    pub(crate) fn libraries(&self) -> &[&'static str] {
        self.libraries
            .get_or_init(|| self.toolkit().map(Toolkit::libraries).unwrap_or_default())
    }

    /// The real GPUs that the run may use, or why there are none.
    pub(crate) fn hardware(&self) -> Result<&Hardware, String> {
        let probe = || match self.device {
            Device::Cpu => Err("the run is emulated (--device cpu)".into()),
            Device::None => Err("the run has --device none".into()),
            Device::Auto | Device::Gpu => {
                let found = warplit_interp::probe_gpus(self.toolkit()?)
                    .map_err(|error| error.to_string())?;
                Ok(Hardware {
                    driver_version: found.driver_version,
                    gpus: found
                        .devices
                        .into_iter()
                        .map(|gpu| Gpu {
                            name: gpu.name,
                            uuid: gpu.uuid,
                            sm: gpu.sm,
                            memory: gpu.memory,
                        })
                        .collect(),
                })
            }
        };
        self.hardware
            .get_or_init(probe)
            .as_ref()
            .map_err(Clone::clone)
    }

    pub(crate) fn gpus(&self) -> &[Gpu] {
        self.hardware().map_or(&[], |hardware| &hardware.gpus)
    }

    /// Fails if the command line asked for something that is not there.
    pub(crate) fn check_demands(&self) -> Result<(), String> {
        match self.device {
            Device::Gpu => self
                .hardware()
                .map(drop)
                .map_err(|why| format!("--device gpu: {why}")),
            Device::Cpu => self
                .toolkit()
                .map(drop)
                .map_err(|why| format!("--device cpu: {why}")),
            _ if self.cuda_path.is_some() => self
                .toolkit()
                .map(drop)
                .map_err(|why| format!("--cuda-path: {why}")),
            _ => Ok(()),
        }
    }
}

impl From<Device> for DeviceChoice {
    fn from(device: Device) -> Self {
        match device {
            Device::Auto => Self::Auto,
            Device::Gpu => Self::Gpu,
            Device::Cpu => Self::Cpu,
            Device::None => Self::None,
        }
    }
}
