//! What this machine offers: its toolkit and its GPUs, each looked for only when a test asks.

mod features;
mod unavailable;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(crate) use features::{Feature, known_features};
pub(crate) use unavailable::{Unavailable, UnmetDemand};
pub(crate) use warplit_interp::DeviceChoice;
use warplit_interp::Toolkit;

pub(crate) struct Machine {
    pub(crate) device: DeviceChoice,
    cuda_path: Option<PathBuf>,
    toolkit: OnceLock<Result<Toolkit, Unavailable>>,
    libraries: OnceLock<Vec<&'static str>>,
    hardware: OnceLock<Result<Hardware, Unavailable>>,
    /// The visible ones of those that `--cpu-devices` asked for.
    emulated: Option<Vec<Gpu>>,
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
    /// Whether only one process may use it at a time.
    pub(crate) is_exclusive: bool,
}

impl Machine {
    pub(crate) fn new(device: DeviceChoice, cuda_path: Option<&Path>) -> Self {
        Self {
            device,
            cuda_path: cuda_path.map(Into::into),
            toolkit: OnceLock::new(),
            libraries: OnceLock::new(),
            hardware: OnceLock::new(),
            emulated: None,
        }
    }

    pub(crate) fn with_cpu_devices(self, count: Option<usize>) -> Self {
        let gpu = |slot| Gpu {
            name: warplit_interp::CPU_DEVICE_NAME.into(),
            uuid: warplit_interp::cpu_device_id(slot),
            // It has the architecture that a test is compiled for, and takes as many tests as any GPU.
            sm: 0,
            memory: u64::MAX,
            is_exclusive: false,
        };
        let visible = count.map(warplit_interp::visible_cpu_devices);
        Self {
            emulated: visible.map(|slots| slots.into_iter().map(gpu).collect()),
            ..self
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
                is_exclusive: false,
            })
            .collect();
        Self {
            hardware: Ok(Hardware {
                driver_version: (13, 0),
                gpus,
            })
            .into(),
            ..Self::new(DeviceChoice::Auto, None)
        }
    }

    pub(crate) fn toolkit(&self) -> Result<&Toolkit, Unavailable> {
        let find = || {
            Toolkit::find(self.cuda_path.as_deref())
                .map_err(|error| Unavailable::Toolkit(error.into()))
        };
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
    pub(crate) fn hardware(&self) -> Result<&Hardware, Unavailable> {
        let probe = || match self.device {
            DeviceChoice::Cpu => Err(Unavailable::Emulated),
            DeviceChoice::None => Err(Unavailable::NoDevice),
            DeviceChoice::Auto | DeviceChoice::Gpu => {
                let found = warplit_interp::probe_gpus(self.toolkit()?)
                    .map_err(|error| Unavailable::Gpu(error.into()))?;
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
                            is_exclusive: gpu.is_exclusive,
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

    /// Those that tests are shared among.
    pub(crate) fn gpus(&self) -> &[Gpu] {
        let real = || self.hardware().map_or(&[][..], |hardware| &hardware.gpus);
        self.emulated.as_deref().unwrap_or_else(real)
    }

    /// Fails if the command line asked for something that is not there.
    pub(crate) fn check_demands(&self) -> Result<(), UnmetDemand> {
        let (option, found) = match self.device {
            DeviceChoice::Cpu if self.emulated.as_ref().is_some_and(Vec::is_empty) => {
                ("--cpu-devices", Err(Unavailable::NoneVisible))
            }
            choice if choice != DeviceChoice::Cpu && self.emulated.is_some() => {
                ("--cpu-devices", Err(Unavailable::NotEmulated))
            }
            DeviceChoice::Gpu => ("--device gpu", self.hardware().map(drop)),
            DeviceChoice::Cpu => ("--device cpu", self.toolkit().map(drop)),
            _ if self.cuda_path.is_some() => ("--cuda-path", self.toolkit().map(drop)),
            _ => return Ok(()),
        };
        found.map_err(|why| UnmetDemand { option, why })
    }
}
