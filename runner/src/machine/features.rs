//! The features that come from the machine, and why one does not hold.

use std::sync::LazyLock;

use warplit_interp::Library;

use super::{DeviceChoice, Machine, Unavailable};

const NAMED: [(&str, Feature); 6] = [
    ("cuda-toolkit", Feature::Toolkit),
    ("cuda-runtime", Feature::Runtime),
    ("cuda-hardware", Feature::Hardware),
    ("cuda-emulated", Feature::Emulated),
    ("exclusive-gpu", Feature::ExclusiveGpu),
    ("multi-gpu", Feature::MultiGpu),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Feature {
    Toolkit,
    Runtime,
    Hardware,
    Emulated,
    ExclusiveGpu,
    MultiGpu,
    Architecture {
        sm: u32,
        or_newer: bool,
    },
    Version {
        major: u32,
        minor: Option<u32>,
        or_newer: bool,
    },
    Library(Library),
}

/// The names that a `{{regex}}` is tried against, and that a misspelling is compared with.
pub(crate) fn known_features() -> &'static [String] {
    static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let architectures =
            (5..16).flat_map(|major| (0..10).map(move |minor| format!("sm_{major}{minor}")));
        let versions = (11..17).flat_map(|major| {
            (0..10)
                .map(move |minor| format!("cuda-{major}.{minor}"))
                .chain([format!("cuda-{major}")])
        });
        let plain = NAMED
            .iter()
            .map(|named| named.0)
            .chain(Library::ALL.iter().map(|library| library.name()))
            .map(String::from);
        plain.chain(architectures).chain(versions).collect()
    });
    &NAMES
}

impl Feature {
    pub(crate) fn parse(name: &str) -> Option<Self> {
        let (stem, or_newer) = name
            .strip_suffix("-or-newer")
            .map_or((name, false), |stem| (stem, true));
        let architecture = || {
            Some(Self::Architecture {
                sm: stem.strip_prefix("sm_")?.parse().ok()?,
                or_newer,
            })
        };
        let version = || {
            let number = stem.strip_prefix("cuda-")?;
            let (major, minor) = number
                .split_once('.')
                .map_or((number, None), |(major, minor)| (major, Some(minor)));
            Some(Self::Version {
                major: major.parse().ok()?,
                minor: minor.map(str::parse).transpose().ok()?,
                or_newer,
            })
        };
        let library = || {
            Library::ALL
                .iter()
                .copied()
                .find(|library| library.name() == name)
                .map(Self::Library)
        };
        NAMED
            .iter()
            .find(|named| named.0 == name)
            .map(|named| named.1)
            .or_else(architecture)
            .or_else(version)
            .or_else(library)
    }

    /// Whether a test that relies on this feature runs on a device.
    pub(crate) fn needs_device(self) -> bool {
        matches!(
            self,
            Self::Runtime
                | Self::Hardware
                | Self::ExclusiveGpu
                | Self::MultiGpu
                | Self::Architecture { .. }
        )
    }
}

impl Machine {
    /// Whether `feature` holds for a test on the GPU of index `gpu`, and if not, why not.
    pub(crate) fn offers(&self, feature: Feature, gpu: usize) -> Result<(), Unavailable> {
        let emulated = self.device == DeviceChoice::Cpu;
        let require = |holds: bool, why| if holds { Ok(()) } else { Err(why) };
        match feature {
            Feature::Emulated => require(emulated, Unavailable::NotEmulated),
            Feature::Toolkit => self.toolkit().map(drop),
            Feature::Runtime if emulated => self.toolkit().map(drop),
            Feature::ExclusiveGpu if self.emulated.is_some() => Ok(()),
            Feature::MultiGpu if self.emulated.is_some() => {
                require(self.gpus().len() > 1, Unavailable::OneGpu)
            }
            Feature::Runtime | Feature::Hardware | Feature::ExclusiveGpu => {
                self.hardware().map(drop)
            }
            Feature::MultiGpu => require(self.hardware()?.gpus.len() > 1, Unavailable::OneGpu),
            Feature::Architecture { sm, or_newer } => {
                let found = self.hardware()?.gpus.get(gpu).map_or(0, |gpu| gpu.sm);
                require(
                    found == sm || (or_newer && found > sm),
                    Unavailable::Architecture(found),
                )
            }
            Feature::Version {
                major,
                minor,
                or_newer,
            } => {
                let found = self.toolkit()?.version();
                let same = found.0 == major && minor.is_none_or(|minor| minor == found.1);
                require(
                    same || (or_newer && found > (major, minor.unwrap_or(0))),
                    Unavailable::Version(found.0, found.1),
                )
            }
            Feature::Library(library) if emulated && !library.is_header_only() => {
                self.hardware().map(drop)
            }
            Feature::Library(library) => {
                let root = self.toolkit()?.root();
                require(
                    self.libraries().contains(&library.name()),
                    Unavailable::Library(root.into()),
                )
            }
        }
    }

    /// The features that hold on the first GPU, without the `-or-newer` ones.
    pub(crate) fn features(&self) -> Vec<&'static str> {
        let holds = |name: &&str| {
            Feature::parse(name).is_some_and(|feature| self.offers(feature, 0).is_ok())
        };
        known_features()
            .iter()
            .map(String::as_str)
            .filter(holds)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn architectures_compare_as_numbers() {
        let machine = Machine::with_gpus(&[90, 120]);
        let offers = |name, gpu| {
            machine
                .offers(Feature::parse(name).unwrap(), gpu)
                .map_err(|why| why.to_string())
        };
        for (name, gpu) in [
            ("sm_90", 0),
            ("sm_80-or-newer", 0),
            ("sm_90-or-newer", 0),
            ("sm_90-or-newer", 1),
            ("multi-gpu", 0),
        ] {
            assert_eq!(offers(name, gpu), Ok(()), "{name}");
        }
        assert_eq!(offers("sm_100-or-newer", 0), Err("the GPU is sm_90".into()));
        assert_eq!(offers("sm_90", 1), Err("the GPU is sm_120".into()));
        assert!(offers("cuda-emulated", 0).is_err());
    }

    #[test]
    fn emulation_is_not_hardware() {
        let machine = Machine::new(DeviceChoice::Cpu, None);
        assert!(machine.offers(Feature::Emulated, 0).is_ok());
        for name in ["cuda-hardware", "cublas", "sm_50-or-newer", "exclusive-gpu"] {
            assert!(
                machine
                    .offers(Feature::parse(name).unwrap(), 0)
                    .unwrap_err()
                    .to_string()
                    .contains("emulated"),
                "{name}"
            );
        }
    }
}
