//! `warplit doctor`: what this machine has, and how to mend what it lacks.

use std::io::{self, Write};
use std::process::Command;

use anyhow::{Context, Result, anyhow};
use indicatif::HumanBytes;
use warplit_interp::Installation;

use super::new::{CUDA_TEST, HOST_TEST};
use crate::cli::DeviceArgs;
use crate::exit;
use crate::machine::{DeviceChoice, Feature, Machine};

const NO_KERNEL_ADVICE: &str = "not run. A kernel needs a toolkit, and one of these:
a GPU with NVIDIA's driver (`nvidia-smi` must work; in Docker, add `--gpus all`);
--device cpu, which emulates a GPU.";

/// A machine with no toolkit or no GPU is healthy unless `--device` asks for one.
pub(super) fn run(args: &DeviceArgs) -> Result<u8> {
    let machine = Machine::new(args.device, args.cuda_path.as_deref());
    let mut healthy = show_installation()?;
    show_machine(&machine)?;
    healthy &= machine.check_demands().is_ok();
    healthy &= show("Host test", try_test(HOST_TEST, args))?;
    if machine.offers(Feature::Runtime, 0).is_ok() {
        let place = if args.device == DeviceChoice::Cpu {
            ", emulated"
        } else {
            " on the GPU"
        };
        healthy &= show(
            "Kernel test",
            try_test(CUDA_TEST, args).map(|passed| passed + place),
        )?;
    } else {
        show("Kernel test", Err(anyhow!(NO_KERNEL_ADVICE)))?;
    }
    Ok(if healthy {
        exit::SUCCESS
    } else {
        exit::FAILURE
    })
}

fn show_installation() -> io::Result<bool> {
    let found = match Installation::find() {
        Ok(found) => found,
        Err(error) => return show("Clang", Err(anyhow!("{error}"))),
    };
    let (version, headers) = (found.clang_version(), found.resource_dir().display());
    show("Clang", Ok(format!("{version}, headers in {headers}")))?;
    let size = HumanBytes(found.cache_bytes());
    let kinds = found.cache_contents().into_iter();
    let kinds =
        String::from_iter(kinds.map(|(kind, size)| format!("\n{} of {kind}", HumanBytes(size))));
    let cache = found
        .cache_dir()
        .map(|folder| format!("{size} in {}{kinds}", folder.display()));
    show(
        "Cache",
        cache.context("none: set XDG_CACHE_HOME to a folder you can write to"),
    )?;
    Ok(true)
}

fn show_machine(machine: &Machine) -> io::Result<()> {
    let cuda = |(major, minor)| format!("CUDA {major}.{minor}");
    let toolkit = machine.toolkit();
    let described =
        toolkit.map(|found| format!("{} in {}", cuda(found.version()), found.root().display()));
    // With no toolkit the driver is not probed, and its line would only repeat this one.
    if show("Toolkit", described.map_err(Into::into))? {
        show(
            "Driver",
            machine
                .hardware()
                .map(|found| format!("supports {}", cuda(found.driver_version)))
                .map_err(Into::into),
        )?;
    }
    for gpu in machine.gpus() {
        show(
            "GPU",
            Ok(format!(
                "{}, sm_{}, {}",
                gpu.name,
                gpu.sm,
                HumanBytes(gpu.memory)
            )),
        )?;
    }
    let features = Some(machine.features().join(" ")).filter(|names| !names.is_empty());
    show("Features", features.context("none for CUDA")).map(drop)
}

/// Returns whether the finding is a good one.
fn show(topic: &str, finding: Result<String>) -> io::Result<bool> {
    let is_good = finding.is_ok();
    let text = finding.unwrap_or_else(|why| why.to_string());
    let indented = text.trim_end().replace('\n', &format!("\n{:16}", ""));
    writeln!(
        io::stdout(),
        "{:3} {topic:11} {indented}",
        if is_good { "ok" } else { "no" }
    )?;
    Ok(is_good)
}

/// Runs `source` as a user would.
fn try_test(source: &str, args: &DeviceArgs) -> Result<String> {
    let run = || -> Result<_> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("doctor.C"), source)?;
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(["--skip-test-time-recording", "--timeout=120", "doctor.C"])
            .current_dir(folder.path());
        command.arg(format!("--device={}", args.device));
        if let Some(path) = &args.cuda_path {
            command.arg("--cuda-path").arg(std::path::absolute(path)?);
        }
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"LIT_"))
        {
            command.env_remove(name);
        }
        Ok(command.output()?)
    };
    let output = run()?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() && text.contains("\nPASS: ") {
        Ok("passed".into())
    } else {
        Err(anyhow!(text))
    }
}
