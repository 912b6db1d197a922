//! `warplit new`: a test that passes, to start from.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use warplit_shell::quote;

pub(super) const HOST_TEST: &str = include_str!("templates/host.C.in");
pub(super) const CUDA_TEST: &str = include_str!("templates/cuda.C.in");

pub(super) fn run(path: &Path, cuda: bool) -> Result<()> {
    let names_a_folder = path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
    ensure!(
        !names_a_folder,
        "{} is a folder: name the test's file, such as {}",
        path.display(),
        path.join("first.C").display()
    );
    let path = if path.extension().is_some() {
        path.to_owned()
    } else {
        path.with_extension("C")
    };
    let create = || {
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        File::create_new(&path)?.write_all(if cuda { CUDA_TEST } else { HOST_TEST }.as_bytes())
    };
    create().with_context(|| format!("cannot create {}", path.display()))?;
    let name = path.to_string_lossy();
    let name = quote(&name);
    let mut advice = format!("Wrote {name}. To run it:\n  warplit {name}");
    if cuda {
        advice += &format!("\nor, with no GPU:\n  warplit --device cpu {name}");
    }
    Ok(writeln!(std::io::stdout(), "{advice}")?)
}
