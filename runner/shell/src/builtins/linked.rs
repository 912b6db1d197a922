//! Built-in commands as programs of their own, for bash and whatever else searches PATH.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::{Builtin, Call, files, text};
use crate::Environment;
use crate::negation::{Negation, passes};

/// The tools that a test's PATH offers to bash and to other programs, as links to this executable.
pub const LINKED_TOOLS: [&str; 4] = ["FileCheck", "count", "not", "split-file"];

/// Acts as `count`, `not` or `split-file` for a whole process, and returns its exit status.
pub fn run_linked_tool(name: &str, args: &[OsString]) -> Result<u8> {
    match name {
        "not" => run_negated(args),
        "count" => run_builtin(text::count, name, args),
        _ => run_builtin(files::split_file, name, args),
    }
}

fn run_negated(args: &[OsString]) -> Result<u8> {
    let (negation, command) = match args {
        [first, rest @ ..] if first == "--crash" => (Negation::NotCrash, rest),
        _ => (Negation::Not, args),
    };
    let [program, rest @ ..] = command else {
        bail!("`not` needs a command after it")
    };
    let status = Command::new(program)
        .args(rest)
        .status()
        .with_context(|| format!("not: cannot start {}", program.display()))?;
    Ok(u8::from(!passes(&[negation], status.into())))
}

fn run_builtin(builtin: Builtin, name: &str, args: &[OsString]) -> Result<u8> {
    let args: Vec<String> = std::iter::once(name.to_owned())
        .chain(args.iter().map(|arg| arg.display().to_string()))
        .collect();
    let environment = Environment::new();
    let mut call = Call::new(&args, Path::new("."), &environment);
    if name == "count" || args.iter().any(|arg| arg == "-") {
        io::stdin().read_to_end(&mut call.stdin)?;
    }
    let status = call.invoke(builtin)?;
    io::stderr().write_all(&call.stderr)?;
    Ok(status)
}
