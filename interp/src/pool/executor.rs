//! A `warplit repl` that was forked from the fork server, and what it tells the runner.

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::unistd::Pid;

use super::Repl;
use super::client::{Event, Job};
use warplit_base::channel::Channel;
use warplit_base::process;
use warplit_base::records::Diagnostic;
use warplit_llvm::Jit;

/// Holds the descriptor for events in an executor that had to be started afresh.
const EVENTS_VARIABLE: &str = "WARPLIT_INTERNAL_EVENTS";
/// What the dynamic loader reads once, as a process starts.
const LOADER_VARIABLES: [&str; 3] = ["LD_LIBRARY_PATH", "LD_PRELOAD", "LD_AUDIT"];

/// The JIT frees nothing, so a worker makes way for another in the end.
const MAX_JOBS: usize = 200;

/// What the pool gives the `warplit repl` that it has forked. The signature of [`Repl`] has no room
/// for it, so it waits in a variable of the thread.
#[derive(Default)]
pub(crate) struct Handover {
    pub(crate) runner: RunnerLink,
    /// One that is warmed up already.
    pub(crate) jit: Option<Jit>,
    /// Whether another script may follow in this process.
    pub(crate) may_be_reused: bool,
}

thread_local! {
    static HANDOVER: RefCell<Handover> = RefCell::default();
    static REUSE_ALLOWED: Cell<bool> = const { Cell::new(false) };
}

impl Handover {
    /// Empty in a process that no pool started.
    pub(crate) fn take() -> Self {
        let mut handover = HANDOVER.take();
        if let Some(inherited) = process::inherited_descriptor(EVENTS_VARIABLE) {
            handover.runner = RunnerLink(Some(inherited.into()));
        }
        handover
    }
}

/// Does ahead of time what every script would wait for.
pub(super) fn prepare() {
    let jit = Jit::new().and_then(Jit::warmed_up).ok();
    HANDOVER.with_borrow_mut(|handover| handover.jit = jit);
}

/// The script has left this process fit for another.
pub(crate) fn allow_reuse() {
    REUSE_ALLOWED.set(true);
}

/// With `control`, more jobs may follow on it.
pub(super) fn serve(
    mut job: Job,
    mut fds: Vec<OwnedFd>,
    control: Option<Channel>,
    repl: Repl,
) -> ! {
    for count in 1.. {
        let may_be_reused = control.is_some() && count < MAX_JOBS;
        HANDOVER.with_borrow_mut(|handover| handover.may_be_reused = may_be_reused);
        let status = run(job, fds, repl);
        let Some(control) = control.as_ref().filter(|_| REUSE_ALLOWED.take()) else {
            process::exit(status)
        };
        super::detach_streams();
        warplit_host::guard::reset_library_state();
        let Ok(next) = control.send(&status).and_then(|()| {
            prepare();
            control.receive_with()
        }) else {
            break;
        };
        (job, fds) = next;
    }
    process::exit(0)
}

fn run(job: Job, fds: Vec<OwnedFd>, repl: Repl) -> u8 {
    let Ok([events, input, output, error]) = <[OwnedFd; 4]>::try_from(fds) else {
        process::exit(127)
    };
    let _ = nix::unistd::setpgid(Pid::from_raw(0), Pid::from_raw(0));
    super::attach_streams([&input, &output, &error].map(AsFd::as_fd));
    drop((input, output, error));
    let events = Channel::from(events);
    let _ = events.send(&Event::Started(std::process::id()));
    if let Err(error) = std::env::set_current_dir(&job.folder) {
        eprintln!("warplit: cannot enter {}: {error}", job.folder.display());
        process::exit(127);
    }
    let loader_settings = || LOADER_VARIABLES.map(std::env::var_os);
    let inherited = loader_settings();
    process::replace_environment(&job.variables);
    if loader_settings() != inherited {
        start_afresh(&job.arguments, Some(&events), Vec::new());
    }
    HANDOVER.with_borrow_mut(|handover| handover.runner = RunnerLink(Some(events)));
    repl(job.arguments)
}

fn start_afresh(
    arguments: &[OsString],
    events: Option<&Channel>,
    variables: Vec<(&str, OsString)>,
) -> ! {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap_or_default());
    if let Some(events) = events {
        let _ = fcntl(events, FcntlArg::F_SETFD(FdFlag::empty()));
        command.env(EVENTS_VARIABLE, events.as_fd().as_raw_fd().to_string());
    }
    let error = command.arg("repl").args(arguments).envs(variables).exec();
    eprintln!("warplit: cannot start the interpreter: {error}");
    process::exit(127)
}

/// Sends events to the runner that started this interpreter. With no runner, it drops them.
#[derive(Default)]
pub(crate) struct RunnerLink(Option<Channel>);

impl RunnerLink {
    /// Replaces this process with a new interpreter, which keeps the link.
    pub(crate) fn start_afresh(
        &self,
        arguments: &[OsString],
        variables: Vec<(&str, OsString)>,
    ) -> ! {
        start_afresh(arguments, self.0.as_ref(), variables)
    }

    /// Returns once the runner has noted how much was printed before this input.
    pub(crate) fn input(&self, first_line: u32, last_line: u32) {
        if let Some(channel) = &self.0 {
            let _ = channel
                .send(&Event::Input {
                    first_line,
                    last_line,
                })
                .and_then(|()| channel.receive::<()>());
        }
    }

    pub(crate) fn file_read(&self, path: impl AsRef<Path>) {
        self.send(|| Event::FileRead(path.as_ref().into()));
    }

    pub(crate) fn diagnostic(&self, diagnostic: &Diagnostic, script_line: Option<u32>) {
        self.send(|| Event::Diagnostic {
            severity: diagnostic.severity,
            script_line,
            message: diagnostic.message.clone(),
        });
    }

    /// Returns whether there is a runner to tell.
    pub(crate) fn slip(&self, message: &str, script_line: Option<u32>) -> bool {
        let message = message.into();
        self.send(|| Event::Slip {
            script_line,
            message,
        });
        self.0.is_some()
    }

    fn send(&self, event: impl FnOnce() -> Event) {
        let _ = self.0.as_ref().map(|channel| channel.send(&event()));
    }
}
