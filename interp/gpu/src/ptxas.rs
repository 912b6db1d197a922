//! The toolkit's assembler.
//!
//! The driver's linker, the only part of it that gives a cubin back, assembles code before it lays
//! out shared and constant memory. A kernel that uses those can then take twice as long.

use std::process::{Command, Stdio};

use warplit_base::target::Target;
use warplit_base::trace;

/// A cubin for a GPU of architecture `sm`. With `None`, the driver assembles it or says why not.
pub(crate) fn assemble(target: &Target, sm: u32, ptx: &str) -> Option<Vec<u8>> {
    let program = target.toolkit.root().join("bin/ptxas");
    let is_worth_a_process = ptx.contains(".shared") || ptx.contains("warplit_constant_");
    (is_worth_a_process && program.is_file()).then_some(())?;
    let _span = trace::span("assemble PTX");
    let folder = tempfile::tempdir().ok()?;
    let [source, cubin] = ["kernel.ptx", "kernel.cubin"].map(|name| folder.path().join(name));
    std::fs::write(&source, ptx).ok()?;
    let arch = match target.sm == sm {
        true => target.arch.clone(),
        false => format!("sm_{sm}"),
    };
    let mut command = Command::new(program);
    command.args(["-arch", &arch, "-o"]).args([&cubin, &source]);
    command.args(crate::driver::has_lines(ptx).then_some("-lineinfo"));
    let output = command.stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| std::fs::read(cubin).ok())?
}
