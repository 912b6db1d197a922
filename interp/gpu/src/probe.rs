//! Finds out whether a GPU works, in a child: a process that has started CUDA must not fork.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use cust::device::{Device, DeviceAttribute};
use nix::poll::{PollFd, PollFlags, poll};
use serde::{Deserialize, Serialize};

use crate::driver;
use crate::runtime::Runtime;
use warplit_base::cache::{self, Cache, Stamp};
use warplit_base::settings;
use warplit_base::target::{Hardware, ProbeError};
use warplit_base::toolkit::{Toolkit, entries_in};

/// Holds the toolkit's folder in the child.
const CHILD_VARIABLE: &str = "WARPLIT_INTERNAL_PROBE";
const EXCLUSIVE_PROCESS: u32 = 3;
const PATIENCE_MS: u16 = 60_000;

static FOUND: OnceLock<Hardware> = OnceLock::new();

/// One GPU.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gpu {
    /// The product's name.
    pub name: String,
    /// As `CUDA_VISIBLE_DEVICES` takes it.
    pub uuid: String,
    /// The compute capability: 90 for 9.0.
    pub sm: u32,
    /// In bytes.
    pub memory: u64,
    /// Whether its compute mode lets only one process use it at a time.
    pub is_exclusive: bool,
}

/// The visible GPUs, of which there is at least one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gpus {
    /// The newest CUDA that the driver supports.
    pub driver_version: (u32, u32),
    /// In the order of their numbers.
    pub devices: Vec<Gpu>,
}

impl From<&Gpus> for Hardware {
    fn from(gpus: &Gpus) -> Self {
        Self {
            sm: gpus
                .devices
                .iter()
                .map(|gpu| gpu.sm)
                .min()
                .unwrap_or_default(),
            driver: gpus.driver_version,
        }
    }
}

/// The GPUs, if the toolkit's libcudart can create a context on the first.
///
/// Success is remembered until the machine restarts or its driver changes; failure never is.
pub fn probe_gpus(toolkit: &Toolkit) -> Result<Gpus, ProbeError> {
    probe(toolkit, settings::cache().as_ref())
}

/// The same, for code generation.
pub fn hardware(toolkit: &Toolkit, cache: Option<&Cache>) -> Result<Hardware, ProbeError> {
    probe(toolkit, cache).map(|gpus| Hardware::from(&gpus))
}

fn probe(toolkit: &Toolkit, cache: Option<&Cache>) -> Result<Gpus, ProbeError> {
    if !["/dev/nvidiactl", "/dev/dxg", "/dev/nvmap"]
        .iter()
        .any(|node| Path::new(node).exists())
    {
        return Err(ProbeError(
            "no NVIDIA driver is loaded (there is no /dev/nvidiactl)".into(),
        ));
    }
    let machine = (
        [
            "/proc/sys/kernel/random/boot_id",
            "/proc/driver/nvidia/version",
        ]
        .map(|file| std::fs::read(file).ok()),
        [
            "CUDA_VISIBLE_DEVICES",
            "CUDA_DEVICE_ORDER",
            "LD_LIBRARY_PATH",
            "SLURM_JOB_ID",
        ]
        .map(std::env::var_os),
        entries_in("/dev".as_ref(), "nvidia")
            .into_iter()
            .map(|node| node.into_os_string())
            .collect::<Vec<_>>(),
        toolkit.shared_object("cudart").and_then(Stamp::of),
    );
    let key = cache::key("gpus", &machine);
    let gpus = match cache.and_then(|cache| cache.get(key)) {
        Some(gpus) => gpus,
        None => {
            let gpus = ask_child(toolkit)
                .map_err(|error| ProbeError(format!("probing the GPU failed: {error}")))??;
            cache.inspect(|cache| cache.put(key, &gpus));
            gpus
        }
    };
    FOUND.get_or_init(|| Hardware::from(&gpus));
    Ok(gpus)
}

/// What an earlier probe in this process found.
pub fn finding() -> Option<Hardware> {
    FOUND.get().cloned()
}

fn ask_child(toolkit: &Toolkit) -> std::io::Result<Result<Gpus, ProbeError>> {
    let _span = warplit_base::trace::span("probe GPUs");
    let (answer, writer) = std::io::pipe()?;
    let mut child = Command::new(std::env::current_exe()?)
        .env(CHILD_VARIABLE, toolkit.root())
        .stdin(Stdio::null())
        .stdout(writer)
        .stderr(Stdio::null())
        .spawn()?;
    let mut text = String::new();
    if poll(
        &mut [PollFd::new(
            std::os::fd::AsFd::as_fd(&answer),
            PollFlags::POLLIN,
        )],
        PATIENCE_MS,
    )? == 0
    {
        child.kill()?;
        return Err(std::io::Error::other(
            "the driver did not answer within a minute",
        ));
    }
    BufReader::new(answer).read_line(&mut text)?;
    let Ok(found) = serde_json::from_str::<Result<Gpus, ProbeError>>(&text) else {
        let status = child.wait()?;
        return Err(std::io::Error::other(format!("it ended with {status}")));
    };
    // Giving up its context takes 0.1 s, which is waited for only if no other can be made till then.
    if found
        .iter()
        .any(|gpus| gpus.devices.iter().any(|gpu| gpu.is_exclusive))
    {
        child.wait()?;
    }
    Ok(found)
}

/// In a child that a probe started, answers that probe and ends the process.
pub fn answer_if_asked() {
    let Some(root) = std::env::var_os(CHILD_VARIABLE) else {
        return;
    };
    let toolkit = Toolkit::find(Some(root.as_ref())).map_err(|error| error.to_string());
    let answer = toolkit
        .and_then(|toolkit| inspect(&toolkit))
        .map_err(ProbeError);
    println!("{}", serde_json::to_string(&answer).unwrap_or_default());
    warplit_base::process::exit(0)
}

fn inspect(toolkit: &Toolkit) -> Result<Gpus, String> {
    driver::load().map_err(|why| format!("the NVIDIA driver's library is missing: {why}"))?;
    let gpus =
        list().map_err(|error| format!("the NVIDIA driver finds no usable GPU: {error:?}"))?;
    check_versions(toolkit.version(), gpus.driver_version)?;
    let runtime = Runtime::load(toolkit)
        .map_err(|why| format!("the toolkit's libcudart does not load: {why}"))?;
    match runtime.try_context() {
        0 => Ok(gpus),
        status => Err(format!(
            "libcudart cannot use the GPU: {}",
            runtime.describe(status)
        )),
    }
}

fn check_versions((major, minor): (u32, u32), driver: (u32, u32)) -> Result<(), String> {
    if major <= driver.0 {
        return Ok(());
    }
    Err(format!(
        "the toolkit is CUDA {major}.{minor}, and the driver supports CUDA {}.{} at most; update the \
         driver, or give --cuda-path a CUDA {0} toolkit",
        driver.0, driver.1
    ))
}

fn list() -> cust::error::CudaResult<Gpus> {
    cust::init(cust::CudaFlags::empty())?;
    let describe = |device: cust::error::CudaResult<Device>| {
        let device = device?;
        let attribute = |attribute| device.get_attribute(attribute).map(|value| value as u32);
        let hex = format!("{:032x}", u128::from_be_bytes(driver::uuid(device)));
        let name = device.name()?;
        Ok(Gpu {
            is_exclusive: attribute(DeviceAttribute::ComputeMode)? == EXCLUSIVE_PROCESS,
            uuid: format!(
                "{}-{}",
                // A slice is named as in "NVIDIA A100-SXM4-40GB MIG 1g.5gb".
                if name.contains(" MIG ") { "MIG" } else { "GPU" },
                [
                    &hex[..8],
                    &hex[8..12],
                    &hex[12..16],
                    &hex[16..20],
                    &hex[20..]
                ]
                .join("-")
            ),
            sm: attribute(DeviceAttribute::ComputeCapabilityMajor)? * 10
                + attribute(DeviceAttribute::ComputeCapabilityMinor)?,
            memory: device.total_memory()? as u64,
            name,
        })
    };
    let version = cust::CudaApiVersion::get()?;
    Ok(Gpus {
        driver_version: (version.major() as u32, version.minor() as u32),
        devices: Device::devices()?
            .map(describe)
            .collect::<Result<_, cust::error::CudaError>>()?,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_toolkit_newer_than_the_driver_is_told_what_to_do() {
        assert_eq!(super::check_versions((12, 9), (12, 2)), Ok(()));
        let message = super::check_versions((13, 0), (12, 4)).unwrap_err();
        assert!(message.ends_with(
            "CUDA 12.4 at most; update the driver, or give --cuda-path a CUDA 12 toolkit"
        ));
    }
}
