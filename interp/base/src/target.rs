//! The architecture and the PTX version that device code is compiled for.

use serde::{Deserialize, Serialize};

use crate::clang_release::{ARCHITECTURES, NEWEST_SDK};
use crate::settings::{DeviceChoice, Settings};
use crate::toolkit::{Toolkit, ToolkitError};

/// The oldest that CUDA 13 supports.
const WITHOUT_GPU: u32 = 75;

/// What code generation needs to know of the GPUs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hardware {
    /// The compute capability of the oldest among them: 90 for 9.0.
    pub sm: u32,
    /// The newest CUDA that the driver supports.
    pub driver: (u32, u32),
}

/// Why no GPU can be used, and what to do about it.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{0}")]
pub struct ProbeError(#[doc(hidden)] pub String);

/// Why there is nothing to compile device code for.
#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    /// There is no toolkit to use.
    #[error(transparent)]
    Toolkit(#[from] ToolkitError),
    /// A GPU was demanded, and there is none.
    #[error("--device gpu: {0}")]
    NoGpu(ProbeError),
    /// The toolkit or the driver lacks the architecture that was asked for.
    #[error(
        "--cuda-gpu-arch: '{asked}' is not an architecture of CUDA {}.{}; leave the flag out to \
         build for the GPU present, or give one of {}",
        cuda.0, cuda.1, known.join(", ")
    )]
    UnknownArchitecture {
        /// As the user wrote it.
        asked: String,
        /// The older of the toolkit's version and the driver's.
        cuda: (u32, u32),
        /// The architectures of that version.
        known: Vec<String>,
    },
}

/// What device code is compiled with, and for.
#[derive(Clone, Debug)]
pub struct Target {
    /// Its headers and libraries.
    pub toolkit: Toolkit,
    /// Such as `sm_90` or `sm_90a`.
    pub arch: String,
    /// The number in `arch`.
    pub sm: u32,
    /// 8.8 is 88.
    pub ptx: u32,
    /// The GPUs, or why there is none.
    pub hardware: Result<Hardware, ProbeError>,
}

impl Target {
    /// `archs` are the user's choices. `probe` is called if a GPU may be used and none is known yet.
    pub fn choose(
        settings: &Settings,
        archs: &[String],
        probe: impl FnOnce(&Toolkit) -> Result<Hardware, ProbeError>,
    ) -> Result<Self, TargetError> {
        let toolkit = Toolkit::in_or_anywhere(settings.cuda_path.as_deref())?;
        let find = || {
            settings
                .hardware
                .clone()
                .map_or_else(|| probe(&toolkit), Ok)
        };
        let hardware = match settings.device {
            DeviceChoice::Auto => find(),
            DeviceChoice::Gpu => Ok(find().map_err(TargetError::NoGpu)?),
            choice => Err(ProbeError(format!("--device {choice} was given"))),
        };
        let arch = best(archs, hardware.as_ref().ok());
        let (arch, sm, ptx) = select(arch, toolkit.version(), hardware.as_ref().ok())?;
        Ok(Self {
            toolkit,
            arch,
            sm,
            ptx,
            hardware,
        })
    }

    /// The version that Clang is told, which decides how it launches kernels.
    pub fn sdk_version(&self) -> (u32, u32) {
        self.toolkit.version().min(NEWEST_SDK)
    }
}

fn number(arch: &str) -> Option<u32> {
    arch.strip_prefix("sm_")?
        .trim_end_matches(['a', 'f'])
        .parse()
        .ok()
}

/// The one that the driver would pick from a program built for all of `archs`. If it could pick
/// none, the oldest.
fn best<'a>(archs: &'a [String], hardware: Option<&Hardware>) -> Option<&'a str> {
    let all = archs.iter().map(String::as_str);
    let runs = |arch: &&str| {
        let (built, present) = (number(arch), hardware.map(|gpus| gpus.sm));
        built
            .zip(present)
            .is_some_and(|(built, present)| match arch.chars().last() {
                Some('a') => built == present,
                Some('f') => built <= present && built / 10 == present / 10,
                _ => built <= present,
            })
    };
    let newest = all
        .clone()
        .filter(runs)
        .max_by_key(|arch| (number(arch), arch.len()));
    newest.or_else(|| all.min_by_key(|arch| number(arch)))
}

fn select(
    asked: Option<&str>,
    toolkit: (u32, u32),
    hardware: Option<&Hardware>,
) -> Result<(String, u32, u32), TargetError> {
    // The driver compiles the PTX, so it must know the version too.
    let (major, minor) = hardware.map_or(toolkit, |gpus| toolkit.min(gpus.driver));
    let ptx = match (major, minor) {
        (13.., _) => 90,
        (12, 9..) => 88,
        (12, 7 | 8) => 79 + minor,
        _ => 80 + minor.min(5),
    };
    let usable = ARCHITECTURES
        .into_iter()
        .filter(|&(_, needs)| needs <= ptx)
        .map(|(sm, _)| sm);
    let Some(arch) = asked.filter(|&arch| arch != "native") else {
        let present = hardware.map_or(WITHOUT_GPU, |gpus| gpus.sm);
        let sm = usable
            .filter(|&sm| sm <= present)
            .max()
            .unwrap_or(WITHOUT_GPU);
        return Ok((format!("sm_{sm}"), sm, ptx));
    };
    match number(arch).filter(|&sm| usable.clone().any(|known| known == sm)) {
        Some(sm) => Ok((arch.to_owned(), sm, ptx)),
        None => Err(TargetError::UnknownArchitecture {
            asked: arch.into(),
            cuda: (major, minor),
            known: usable.map(|sm| format!("sm_{sm}")).collect(),
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_is_the_newest_architecture_that_the_gpu_runs() {
        let gpu = |sm, driver| Hardware { sm, driver };
        assert_eq!(
            select(None, (13, 0), Some(&gpu(90, (13, 0)))).unwrap(),
            ("sm_90".into(), 90, 90)
        );
        assert_eq!(
            select(None, (12, 9), Some(&gpu(90, (12, 2)))).unwrap(),
            ("sm_90".into(), 90, 82)
        );
        assert_eq!(
            select(None, (12, 4), Some(&gpu(120, (13, 0)))).unwrap(),
            ("sm_90".into(), 90, 84)
        );
        assert_eq!(
            select(None, (13, 0), None).unwrap(),
            ("sm_75".into(), 75, 90)
        );
    }

    #[test]
    fn of_several_architectures_the_newest_that_runs_is_chosen() {
        let archs = ["sm_80", "sm_90", "sm_90a", "sm_100f", "sm_75"].map(String::from);
        let on = |sm| {
            best(
                &archs,
                Some(&Hardware {
                    sm,
                    driver: (13, 0),
                }),
            )
        };
        let chosen = [89, 90, 103, 120, 70].map(on).map(Option::unwrap);
        assert_eq!(chosen, ["sm_80", "sm_90a", "sm_100f", "sm_90", "sm_75"]);
        assert_eq!(best(&archs, None), Some("sm_75"));
    }

    #[test]
    fn an_unknown_architecture_is_refused_with_the_known_ones() {
        assert_eq!(
            select(Some("sm_90a"), (12, 8), None).unwrap(),
            ("sm_90a".into(), 90, 87)
        );
        for (arch, toolkit) in [
            ("sm_999", (13, 0)),
            ("gfx90a", (13, 0)),
            ("sm_120", (12, 4)),
        ] {
            assert!(
                select(Some(arch), toolkit, None)
                    .unwrap_err()
                    .to_string()
                    .contains("one of sm_50, ")
            );
        }
    }
}
