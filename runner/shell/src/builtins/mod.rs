//! Commands that run inside the runner, on bytes in memory.

mod diff;
pub(crate) mod filecheck;
mod files;
pub(crate) mod linked;
mod text;

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

use anyhow::Result;
use nix::fcntl::OFlag;

use crate::{Environment, InputMark, MAX_STREAM_BYTES, Problem, ShellKind, UsageError};

/// Returns the exit status. An error is printed and becomes status 1, but one in the arguments
/// ends the test, so that `not` cannot turn it into a pass.
pub(crate) type Builtin = fn(&mut Call) -> Result<u8>;

pub(crate) struct Call<'a> {
    args: &'a [String],
    cwd: &'a Path,
    environment: &'a Environment,
    pub(crate) test: Option<&'a Path>,
    pub(crate) stdin: Vec<u8>,
    /// Which lines of the test printed which parts of stdin.
    pub(crate) printed_by: &'a [InputMark],
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
    pub(crate) check_prefixes: Vec<String>,
    pub(crate) blame: Option<Problem>,
    pub(crate) warnings: Vec<Problem>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(args: &'a [String], cwd: &'a Path, environment: &'a Environment) -> Self {
        Self {
            args,
            cwd,
            environment,
            test: None,
            stdin: Vec::new(),
            printed_by: &[],
            stdout: Vec::new(),
            stderr: Vec::new(),
            check_prefixes: Vec::new(),
            blame: None,
            warnings: Vec::new(),
        }
    }

    pub(crate) fn invoke(&mut self, builtin: Builtin) -> Result<u8, UsageError> {
        builtin(self).or_else(|error| match error.downcast_ref::<clap::Error>() {
            Some(usage) => Err(usage.into()),
            None => {
                self.stderr
                    .extend(format!("{}: {error:#}\n", self.args[0]).bytes());
                Ok(1)
            }
        })
    }

    /// The contents of a file, or of stdin for `-`.
    fn read(&mut self, name: &Path) -> Result<Vec<u8>> {
        if name == Path::new("-") || name == Path::new("/dev/stdin") {
            return Ok(std::mem::take(&mut self.stdin));
        }
        read_file(&self.cwd.join(name))
            .map_err(|error| anyhow::anyhow!("{}: {error}", name.display()))
    }
}

/// The built-in command for `args`. A bash suite gets the system's file and text tools.
pub(crate) fn find(args: &[String], cwd: &Path, shell: ShellKind) -> Option<Builtin> {
    Some(match args[0].as_str() {
        ":" | "true" => |_| Ok(0),
        "false" => |_| Ok(1),
        "FileCheck" if filecheck::is_bounded(args, cwd) => filecheck::run,
        "count" => text::count,
        "split-file" => files::split_file,
        "cat" if text::cat_fits_in_memory(args, cwd) => text::cat,
        _ if shell == ShellKind::Bash => return None,
        "diff" => diff::run,
        "echo" => text::echo,
        "env" => text::env,
        "mkdir" => files::mkdir,
        "rm" => files::rm,
        _ => return None,
    })
}

pub(crate) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let flags = OFlag::O_NONBLOCK.bits();
    read_regular(&File::options().read(true).custom_flags(flags).open(path)?)
}

/// Refuses what could block or never end, since no timeout can stop a built-in command.
pub(crate) fn read_regular(file: &File) -> io::Result<Vec<u8>> {
    let metadata = file.metadata()?;
    let is_null = || {
        metadata.file_type().is_char_device()
            && Path::new("/dev/null")
                .metadata()
                .is_ok_and(|null| null.rdev() == metadata.rdev())
    };
    if !metadata.is_file() && !is_null() {
        return Err(io::Error::other("not a regular file"));
    }
    if metadata.len() > MAX_STREAM_BYTES as u64 {
        return Err(io::Error::other(format!(
            "larger than {} MiB, the limit of a built-in command",
            MAX_STREAM_BYTES >> 20
        )));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(MAX_STREAM_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
