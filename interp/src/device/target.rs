//! The architecture and the PTX version that device code is compiled for.

use super::DeviceChoice;
use super::gpu::probe::{self, Hardware};
use crate::options::Options;
use crate::toolkit::Toolkit;

/// Each architecture that Clang 22 knows, with the first PTX version that has it.
const ARCHITECTURES: [(u32, u32); 21] = [
    (50, 40),
    (52, 41),
    (53, 42),
    (60, 50),
    (61, 50),
    (62, 50),
    (70, 60),
    (72, 61),
    (75, 63),
    (80, 70),
    (86, 71),
    (87, 74),
    (88, 90),
    (89, 78),
    (90, 78),
    (100, 86),
    (101, 86),
    (103, 88),
    (110, 90),
    (120, 87),
    (121, 88),
];
/// The oldest that CUDA 13 supports.
const WITHOUT_GPU: u32 = 75;
const NEWEST_SDK_OF_CLANG: (u32, u32) = (12, 9);

#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) toolkit: Toolkit,
    /// Such as `sm_90` or `sm_90a`.
    pub(crate) arch: String,
    /// The number in `arch`.
    pub(crate) sm: u32,
    /// 8.8 is 88.
    pub(crate) ptx: u32,
    /// The GPUs, or why there is none.
    pub(crate) hardware: Result<Hardware, String>,
}

impl Target {
    pub(crate) fn choose(options: &Options) -> Result<Self, String> {
        let toolkit =
            Toolkit::find(options.cuda_path.as_deref()).map_err(|error| error.to_string())?;
        let hardware = match options.device {
            DeviceChoice::Auto => probe::hardware(&toolkit),
            DeviceChoice::Gpu => {
                Ok(probe::hardware(&toolkit).map_err(|why| format!("--device gpu: {why}"))?)
            }
            choice => Err(format!("--device {choice} was given")),
        };
        let (arch, sm, ptx) = select(
            options.gpu_arch.as_deref(),
            toolkit.version(),
            hardware.as_ref().ok(),
        )?;
        Ok(Self {
            toolkit,
            arch,
            sm,
            ptx,
            hardware,
        })
    }

    /// The version that Clang is told, which decides how it launches kernels.
    pub(crate) fn sdk_version(&self) -> (u32, u32) {
        self.toolkit.version().min(NEWEST_SDK_OF_CLANG)
    }
}

fn select(
    asked: Option<&str>,
    toolkit: (u32, u32),
    hardware: Option<&Hardware>,
) -> Result<(String, u32, u32), String> {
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
    let number = arch
        .strip_prefix("sm_")
        .and_then(|rest| rest.trim_end_matches(['a', 'f']).parse().ok());
    match number.filter(|&sm| usable.clone().any(|known| known == sm)) {
        Some(sm) => Ok((arch.to_owned(), sm, ptx)),
        None => Err(format!(
            "--cuda-gpu-arch: '{arch}' is not an architecture of CUDA {major}.{minor}; leave the flag \
             out to build for the GPU present, or give one of {}",
            usable
                .map(|sm| format!("sm_{sm}"))
                .collect::<Vec<_>>()
                .join(", ")
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_is_the_newest_architecture_that_the_gpu_runs() {
        let gpu = |sm, driver| Hardware { sm, driver };
        assert_eq!(
            select(None, (13, 0), Some(&gpu(90, (13, 0)))),
            Ok(("sm_90".into(), 90, 90))
        );
        assert_eq!(
            select(None, (12, 9), Some(&gpu(90, (12, 2)))),
            Ok(("sm_90".into(), 90, 82))
        );
        assert_eq!(
            select(None, (12, 4), Some(&gpu(120, (13, 0)))),
            Ok(("sm_90".into(), 90, 84))
        );
        assert_eq!(select(None, (13, 0), None), Ok(("sm_75".into(), 75, 90)));
    }

    #[test]
    fn an_unknown_architecture_is_refused_with_the_known_ones() {
        assert_eq!(
            select(Some("sm_90a"), (12, 8), None),
            Ok(("sm_90a".into(), 90, 87))
        );
        for (arch, toolkit) in [
            ("sm_999", (13, 0)),
            ("gfx90a", (13, 0)),
            ("sm_120", (12, 4)),
        ] {
            assert!(
                select(Some(arch), toolkit, None)
                    .unwrap_err()
                    .contains("one of sm_50, ")
            );
        }
    }
}
