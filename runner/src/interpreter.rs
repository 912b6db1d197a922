//! Connects the shell to the interpreter's pool of warm compilers.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use warplit_interp::{Executor, ExecutorEvent, Launch, Monitoring, Pool, PoolOptions};
use warplit_shell::{
    Diagnostic, Environment, InterpreterCommand, InterpreterEvent, InterpreterProcess,
    LaunchRequest, Launcher, ProgramKind,
};

use crate::invocation::Invocation;
use crate::repl::severity;

pub(crate) struct Interpreter {
    pub(crate) executable: PathBuf,
    identity: (u64, u64),
    options: PoolOptions,
    monitoring: Monitoring,
    pool: OnceLock<io::Result<Pool>>,
}

impl Interpreter {
    pub(crate) fn new(options: PoolOptions, monitoring: Monitoring) -> io::Result<Self> {
        let executable = std::env::current_exe()?;
        Ok(Self {
            identity: identity(&executable)?,
            executable,
            options,
            monitoring,
            pool: OnceLock::new(),
        })
    }

    fn is_this_executable(&self, path: &Path) -> bool {
        identity(path).is_ok_and(|identity| identity == self.identity)
    }

    /// Adds the variables that give the run's settings to any interpreter that a test starts.
    /// Every test needs them, since a script or a Makefile may start one unseen. `sm` is the
    /// architecture of the test's GPU.
    pub(crate) fn add_settings(&self, environment: &mut Environment, sm: Option<u32>) {
        // If the pool cannot start, the command that needs it says so.
        let Ok(pool) = self.pool() else { return };
        // Other programs read CUDA_PATH too, so only `--cuda-path` replaces a suite's own value.
        let suites_toolkit = environment
            .get_key_value(OsStr::new("CUDA_PATH"))
            .map(|(name, value)| (name.clone(), value.clone()))
            .filter(|(name, value)| {
                self.options.cuda_path.is_none() && std::env::var_os(name).as_ref() != Some(value)
            });
        environment.extend(pool.environment_on(sm));
        environment.extend(suites_toolkit);
    }

    fn pool(&self) -> io::Result<&Pool> {
        let started = self
            .pool
            .get_or_init(|| Pool::start_with(&self.options, &self.monitoring));
        started
            .as_ref()
            .map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }
}

impl Launcher for Interpreter {
    fn identify(&self, path: &Path, args: &[String], cwd: &Path) -> ProgramKind {
        if !self.is_this_executable(path) {
            return ProgramKind::Other;
        }
        let rest: Vec<OsString> = args[1..].iter().map(Into::into).collect();
        let interpreter = |args: Vec<OsString>, runs_a_script| {
            let args = args.iter().map(|arg| arg.display().to_string()).collect();
            ProgramKind::Interpreter(InterpreterCommand {
                args,
                runs_a_script,
            })
        };
        match Invocation::of(args[0].as_ref(), &rest, cwd) {
            Invocation::Repl(args) => interpreter(args, true),
            Invocation::Run(args) => interpreter(args, false),
            // The shell would take the word `filecheck` of the subcommand for an argument.
            Invocation::FileCheck(args) if args == rest => ProgramKind::FileCheck,
            _ => ProgramKind::Other,
        }
    }

    fn launch(&self, request: LaunchRequest) -> io::Result<Box<dyn InterpreterProcess>> {
        let executor = self.pool()?.spawn(Launch {
            args: request.args.iter().map(Into::into).collect(),
            cwd: request.cwd.to_owned(),
            env: request.environment,
            stdio: request.stdio,
            reuse_context: request.reuse_context,
        })?;
        Ok(Box::new(PooledProcess(executor)))
    }
}

/// An interpreter that the pool's fork server started.
struct PooledProcess(Executor);

impl InterpreterProcess for PooledProcess {
    fn pid(&self) -> u32 {
        self.0.pid()
    }

    fn next_event(&mut self) -> io::Result<Option<InterpreterEvent>> {
        Ok(Some(match self.0.next_event()? {
            ExecutorEvent::Input {
                first_line,
                last_line,
            } => InterpreterEvent::Input {
                first_line,
                last_line,
            },
            ExecutorEvent::FileRead(path) => InterpreterEvent::FileRead(path),
            ExecutorEvent::Diagnostic {
                severity: level,
                script_line,
                message,
            } => InterpreterEvent::Diagnostic(Diagnostic {
                severity: severity(level),
                line: script_line,
                message,
            }),
            ExecutorEvent::Slip {
                script_line,
                message,
            } => InterpreterEvent::Slip(script_line, message),
            ExecutorEvent::Exited(status) => InterpreterEvent::Exited(status.into()),
            _ => return Ok(None),
        }))
    }

    fn resume(&mut self) -> io::Result<()> {
        self.0.resume()
    }
}

impl AsFd for PooledProcess {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// The device and inode of a file, which all the links to it share.
fn identity(path: &Path) -> io::Result<(u64, u64)> {
    path.metadata()
        .map(|metadata| (metadata.dev(), metadata.ino()))
}
