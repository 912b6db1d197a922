//! The processes that a run shares: a fork server, which forks every checkpoint and executor.

mod client;
mod executor;
mod server;
mod workers;

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use nix::sys::wait::waitpid;
use nix::unistd::Pid;

pub(crate) use client::ForkServer;
use client::{Event, Job, Message};
pub(crate) use executor::{Handover, RunnerLink, allow_reuse};
use warplit_base::channel::Channel;
use warplit_base::process;
use warplit_base::records::Severity;
use warplit_base::settings::{DeviceChoice, Settings};
use warplit_base::target::Hardware;
use warplit_base::toolkit::Toolkit;
use warplit_gpu::probe;

/// Set in the process that is to be a pool's fork server.
const SERVER_VARIABLE: &str = "WARPLIT_INTERNAL_ORIGIN";

/// A fork server that was forked ahead of need, and waits to be told its settings.
static FORKED: Mutex<Option<ServerProcess>> = Mutex::new(None);

/// Whether this program calls [`dispatch_internal`], and so can be started as a fork server.
static DISPATCHES: AtomicBool = AtomicBool::new(false);

/// The whole of `warplit repl`: from its arguments to its exit status.
pub type Repl = fn(Vec<OsString>) -> u8;

/// Call this first in `main`, before any thread starts. In a process that the interpreter started
/// for its own ends, it never returns.
pub fn dispatch_internal(repl: Repl) {
    DISPATCHES.store(true, Ordering::Relaxed);
    probe::answer_if_asked();
    if std::env::var_os(SERVER_VARIABLE).is_some() {
        let Ok(owner) = io::stdin().as_fd().try_clone_to_owned() else {
            process::exit(1)
        };
        server::run_pool(owner.into(), repl);
    }
}

/// What holds for every test of a run.
#[derive(Clone, Debug)]
pub struct PoolOptions {
    /// What runs kernels.
    pub device: DeviceChoice,
    /// The toolkit of tests that name none.
    pub cuda_path: Option<PathBuf>,
    /// Whether to share checkpoints and use the disk cache.
    pub cache: bool,
    /// Where each process writes its Chrome trace events, one a line.
    pub trace_dir: Option<PathBuf>,
}

/// What a run watches its tests for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Monitoring {
    /// What the CPU device looks for.
    pub checks: crate::Checks,
    /// How many devices it has, if that was said.
    pub cpu_devices: Option<usize>,
    /// What builds their code.
    pub compiler: crate::Compiler,
    /// Where each interpreter leaves its [`Coverage`](crate::Coverage).
    pub coverage_dir: Option<PathBuf>,
}

/// Warm compilers, shared by the tests of a run. Dropping it ends them.
#[derive(Debug)]
pub struct Pool {
    settings: Settings,
    server: Mutex<ServerProcess>,
}

/// It lives as long as its channel is open.
#[derive(Debug)]
struct ServerProcess {
    pid: Pid,
    channel: Channel,
}

/// One `warplit repl` to start.
#[derive(Debug)]
pub struct Launch {
    /// The arguments after `repl`.
    pub args: Vec<OsString>,
    /// Its working folder.
    pub cwd: PathBuf,
    /// Its whole environment.
    pub env: Vec<(OsString, OsString)>,
    /// Its standard input, output and error.
    pub stdio: [OwnedFd; 3],
    /// Whether it may run in a process that has a CUDA context from an earlier test.
    pub reuse_context: bool,
}

/// A running `warplit repl`. It leads a process group of its own.
#[derive(Debug)]
pub struct Executor {
    pid: u32,
    channel: Channel,
}

/// What an [`Executor`] tells as it goes.
#[derive(Debug)]
#[non_exhaustive]
pub enum ExecutorEvent {
    /// It has flushed its output, and runs these lines of its script after [`Executor::resume`].
    Input {
        /// The input's first line.
        first_line: u32,
        /// Its last.
        last_line: u32,
    },
    /// It read a header, source file or library of the user's.
    FileRead(PathBuf),
    /// It gave a diagnostic, shown or not.
    Diagnostic {
        /// How grave it is.
        severity: Severity,
        /// The line of the script, if it points into that.
        script_line: Option<u32>,
        /// The message alone.
        message: String,
    },
    /// The script checks less than it seems to.
    Slip {
        /// The line of the script, if it is about one.
        script_line: Option<u32>,
        /// What to tell the author.
        message: String,
    },
    /// Always the last.
    Exited(ExitStatus),
}

impl Pool {
    /// Makes a later [`Pool::start`] quicker, by a fork that spares it loading LLVM again. Call it
    /// before any thread starts, or not at all.
    pub fn prepare(repl: Repl) {
        let Ok((channel, far)) = Channel::pair() else {
            return;
        };
        match process::fork() {
            Ok(None) => server::run_pool(far, repl),
            Ok(Some(pid)) => {
                *FORKED.lock().unwrap_or_else(PoisonError::into_inner) =
                    Some(ServerProcess { pid, channel })
            }
            Err(_) => {}
        }
    }

    /// Starts the fork server, and waits for nothing.
    pub fn start(options: &PoolOptions) -> io::Result<Self> {
        Self::start_with(options, &Monitoring::default())
    }

    /// As [`Pool::start`], with other checks or with coverage.
    pub fn start_with(options: &PoolOptions, monitoring: &Monitoring) -> io::Result<Self> {
        let absolute =
            |folder: &Option<PathBuf>| folder.as_ref().map(std::path::absolute).transpose();
        let found = || Some(Toolkit::find(None).ok()?.root().to_owned());
        let inherited = Settings::with_device(options.device);
        let settings = Settings {
            checks: monitoring.checks,
            cpu_devices: monitoring.cpu_devices,
            compiler: monitoring.compiler,
            cuda_path: absolute(&options.cuda_path)?.or_else(found),
            coverage_folder: absolute(&monitoring.coverage_dir)?,
            trace_folder: absolute(&options.trace_dir)?,
            fork_server: Some(client::fresh_address()),
            cache: inherited.cache.filter(|_| options.cache),
            ..inherited
        };
        let server = Mutex::new(start_server(&settings)?);
        Ok(Self { settings, server })
    }

    /// The variables by which any `warplit repl` of a test finds this pool and its options.
    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        self.environment_on(None)
    }

    /// The same for a test that has been given some GPUs, the oldest of architecture `sm`.
    pub fn environment_on(&self, sm: Option<u32>) -> Vec<(OsString, OsString)> {
        let own = |all: Hardware| Hardware {
            sm: sm.unwrap_or(all.sm),
            ..all
        };
        let settings = Settings {
            hardware: probe::finding().map(own),
            ..self.settings.clone()
        };
        settings.variables()
    }

    /// Forks a `warplit repl`, which spares it loading LLVM. A pool that was killed starts again.
    pub fn spawn(&self, launch: Launch) -> io::Result<Executor> {
        let mut variables = self.environment();
        variables.extend(launch.env);
        let job = Job {
            arguments: launch.args,
            folder: launch.cwd.into(),
            variables,
            reuse_context: launch.reuse_context,
        };
        let message = Message::Launch(job);
        let attempt = || {
            let (channel, far) = Channel::pair()?;
            let mut server = self.server.lock().unwrap_or_else(PoisonError::into_inner);
            if server.channel.has_hung_up() {
                let _ = waitpid(server.pid, None);
                *server = start_server(&self.settings)?;
            }
            let [input, output, error] = launch.stdio.each_ref().map(AsFd::as_fd);
            server
                .channel
                .send_with(&message, &[far.as_fd(), input, output, error])?;
            drop((server, far));
            match channel.receive()? {
                Event::Started(pid) => Ok(Executor { pid, channel }),
                _ => Err(io::Error::other("the interpreter ended as it started")),
            }
        };
        attempt().or_else(|_| attempt())
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let ServerProcess { pid, channel } = self
            .server
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner);
        let _ = channel.send(&Message::Finish);
        let _ = waitpid(*pid, None);
    }
}

fn start_server(settings: &Settings) -> io::Result<ServerProcess> {
    let forked = FORKED.lock().unwrap_or_else(PoisonError::into_inner).take();
    let server = forked
        .filter(|server| !server.channel.has_hung_up())
        .map_or_else(spawn_server, Ok)?;
    server.channel.send(settings)?;
    Ok(server)
}

fn spawn_server() -> io::Result<ServerProcess> {
    // Any other program, such as a unit test's, would run its own `main` again, without end.
    if !DISPATCHES.load(Ordering::Relaxed) {
        return Err(io::Error::other("`main` did not call dispatch_internal"));
    }
    let (channel, far) = Channel::pair()?;
    let mut command = Command::new(std::env::current_exe()?);
    command
        .env(SERVER_VARIABLE, "1")
        .stdin(far.as_fd().try_clone_to_owned()?);
    let pid = Pid::from_raw(command.spawn()?.id() as i32);
    Ok(ServerProcess { pid, channel })
}

impl Executor {
    /// Also the number of its process group.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Waits for the next event.
    pub fn next_event(&mut self) -> io::Result<ExecutorEvent> {
        Ok(match self.channel.receive()? {
            Event::Started(_) => return self.next_event(),
            Event::Input {
                first_line,
                last_line,
            } => ExecutorEvent::Input {
                first_line,
                last_line,
            },
            Event::Slip {
                script_line,
                message,
            } => ExecutorEvent::Slip {
                script_line,
                message,
            },
            Event::FileRead(path) => ExecutorEvent::FileRead(path.into()),
            Event::Diagnostic {
                severity,
                script_line,
                message,
            } => ExecutorEvent::Diagnostic {
                severity,
                script_line,
                message,
            },
            Event::Exited(status) => ExecutorEvent::Exited(ExitStatus::from_raw(status)),
        })
    }

    /// Lets it run the input that it announced.
    pub fn resume(&mut self) -> io::Result<()> {
        self.channel.send(&())
    }
}

impl AsFd for Executor {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.channel.as_fd()
    }
}

/// Points the standard streams at nothing, so that this process keeps no pipe of a test open.
fn detach_streams() {
    if let Ok(null) = std::fs::File::options()
        .read(true)
        .write(true)
        .open("/dev/null")
    {
        attach_streams([&null; 3].map(AsFd::as_fd));
    }
}

fn attach_streams([input, output, error]: [BorrowedFd; 3]) {
    use nix::unistd::{dup2_stderr, dup2_stdin, dup2_stdout};
    if dup2_stdin(input)
        .and(dup2_stdout(output))
        .and(dup2_stderr(error))
        .is_err()
    {
        process::exit(127);
    }
}
