//! The interpreter crate's interface, with no interpreter behind it. Goes when that crate lands.
#![allow(dead_code, clippy::all)]

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

const ABSENT: &str = "this build has no interpreter";

pub(crate) mod repl {
    pub(crate) fn main(_: Vec<std::ffi::OsString>) -> u8 {
        eprintln!("{}", super::ABSENT);
        2
    }
}

pub(crate) fn dispatch_internal(_: fn(Vec<OsString>) -> u8) {}

#[derive(Clone, Copy)]
pub(crate) enum DeviceChoice {
    Auto,
    Gpu,
    Cpu,
    None,
}

pub(crate) struct Toolkit;
impl Toolkit {
    pub(crate) fn find(_: Option<&Path>) -> Result<Self, &'static str> {
        Err(ABSENT)
    }
    pub(crate) fn root(&self) -> &Path {
        Path::new("")
    }
    pub(crate) fn version(&self) -> (u32, u32) {
        (0, 0)
    }
    pub(crate) fn libraries(&self) -> Vec<&'static str> {
        Vec::new()
    }
    pub(crate) fn program(&self, _: &str) -> Option<PathBuf> {
        None
    }
}
pub(crate) struct Gpu {
    pub(crate) name: String,
    pub(crate) uuid: String,
    pub(crate) sm: u32,
    pub(crate) memory: u64,
}
pub(crate) struct Gpus {
    pub(crate) driver_version: (u32, u32),
    pub(crate) devices: Vec<Gpu>,
}
pub(crate) fn probe_gpus(_: &Toolkit) -> Result<Gpus, &'static str> {
    Err(ABSENT)
}

pub(crate) struct PoolOptions {
    pub(crate) device: DeviceChoice,
    pub(crate) cuda_path: Option<PathBuf>,
    pub(crate) cache: bool,
    pub(crate) trace_dir: Option<PathBuf>,
}
pub(crate) struct Pool;
impl Pool {
    pub(crate) fn start(_: &PoolOptions) -> io::Result<Self> {
        Err(io::Error::other(ABSENT))
    }
    pub(crate) fn environment(&self) -> Vec<(OsString, OsString)> {
        Vec::new()
    }
    pub(crate) fn spawn(&self, _: Launch) -> io::Result<Executor> {
        Err(io::Error::other(ABSENT))
    }
}
pub(crate) struct Launch {
    pub(crate) args: Vec<OsString>,
    pub(crate) cwd: PathBuf,
    pub(crate) env: Vec<(OsString, OsString)>,
    pub(crate) stdio: [OwnedFd; 3],
    pub(crate) reuse_context: bool,
}
pub(crate) struct Executor(OwnedFd);
impl Executor {
    pub(crate) fn pid(&self) -> u32 {
        0
    }
    pub(crate) fn next_event(&mut self) -> io::Result<ExecutorEvent> {
        Err(io::Error::other(ABSENT))
    }
    pub(crate) fn resume(&mut self) -> io::Result<()> {
        Ok(())
    }
}
impl AsFd for Executor {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
pub(crate) enum ExecutorEvent {
    Input {
        first_line: u32,
        last_line: u32,
    },
    FileRead(PathBuf),
    Diagnostic {
        severity: String,
        script_line: Option<u32>,
        message: String,
    },
    Exited(std::process::ExitStatus),
}

pub(crate) struct Installation;
impl Installation {
    pub(crate) fn find() -> Result<Self, &'static str> {
        Err(ABSENT)
    }
    pub(crate) fn clang_version(&self) -> String {
        String::new()
    }
    pub(crate) fn resource_dir(&self) -> &Path {
        Path::new("")
    }
    pub(crate) fn cache_dir(&self) -> Option<&Path> {
        None
    }
    pub(crate) fn cache_bytes(&self) -> u64 {
        0
    }
}
