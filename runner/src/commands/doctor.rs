//! `warplit doctor`: what this machine has, and how to mend what it lacks.

use std::io::{self, Write};
use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;
use indicatif::HumanBytes;

use super::new::{CUDA_TEST, HOST_TEST};
use crate::cli::DeviceArgs;
use crate::exit;
use crate::interim as warplit_interp;
use crate::machine::{Device, Feature, Machine};
use warplit_interp::Installation;

/// A machine with no toolkit or no GPU is healthy unless `--device` asks for one.
pub(super) fn run(args: &DeviceArgs) -> Result<u8> {
    let machine = Machine::new(args.device, args.cuda_path.as_deref());
    let installation = Installation::find().map_err(|error| error.to_string());
    show(
        "Clang",
        installation.as_ref().map(|found| {
            format!(
                "{}, headers in {}",
                found.clang_version(),
                found.resource_dir().display()
            )
        }),
    )?;
    if let Ok(found) = &installation {
        show(
            "Cache",
            Ok::<_, String>(format!(
                "{} in {}",
                HumanBytes(found.cache_bytes()),
                found.cache_dir().display()
            )),
        )?;
    }
    show(
        "Toolkit",
        machine.toolkit().map(|toolkit| {
            format!(
                "CUDA {}.{} in {}",
                toolkit.version().0,
                toolkit.version().1,
                toolkit.root().display()
            )
        }),
    )?;
    show(
        "Driver",
        machine.hardware().map(|hardware| {
            format!(
                "supports CUDA {}.{}",
                hardware.driver_version.0, hardware.driver_version.1
            )
        }),
    )?;
    for gpu in machine.gpus() {
        show(
            "GPU",
            Ok::<_, String>(format!(
                "{}, sm_{}, {}",
                gpu.name,
                gpu.sm,
                HumanBytes(gpu.memory)
            )),
        )?;
    }
    let features = machine.features();
    show(
        "Features",
        Ok::<_, String>(if features.is_empty() {
            "none for CUDA".into()
        } else {
            features.join(" ")
        }),
    )?;
    let mut healthy = installation.is_ok() && machine.check_demands().is_ok();
    healthy &= show("Host test", try_test(HOST_TEST, args))?;
    if machine.offers(Feature::Runtime, 0).is_ok() {
        let place = if args.device == Device::Cpu {
            ", emulated on the processor"
        } else {
            " on the GPU"
        };
        healthy &= show(
            "Kernel test",
            try_test(CUDA_TEST, args).map(|passed| passed + place),
        )?;
    } else {
        show(
            "Kernel test",
            Err(
                "not run. With a toolkit and no GPU, --device cpu runs GPU tests on the processor.",
            ),
        )?;
    }
    Ok(if healthy {
        exit::SUCCESS
    } else {
        exit::FAILURE
    })
}

/// Returns whether the finding is a good one.
fn show(topic: &str, finding: Result<String, impl ToString>) -> io::Result<bool> {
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
fn try_test(source: &str, args: &DeviceArgs) -> Result<String, String> {
    let run = || -> Result<_> {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("doctor.C"), source)?;
        let mut command = Command::new(std::env::current_exe()?);
        command
            .args(["--skip-test-time-recording", "--timeout=120", "doctor.C"])
            .current_dir(folder.path());
        command.args(
            args.device
                .to_possible_value()
                .map(|device| format!("--device={}", device.get_name())),
        );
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
    let output = run().map_err(|error| format!("{error:#}"))?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() && text.contains("\nPASS: ") {
        Ok("passed".into())
    } else {
        Err(text)
    }
}
