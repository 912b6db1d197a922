//! A `warplit repl` that was forked from the origin, and what it tells the runner.

use std::cell::{Cell, RefCell};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::unistd::Pid;

use super::Repl;
use super::origin::{Event, Job};
use crate::channel::Channel;
use crate::host::Jit;
use crate::process;
use crate::records::Diagnostic;

/// Holds the descriptor for events in an executor that had to be started afresh.
const EVENTS_VARIABLE: &str = "WARPLIT_INTERNAL_EVENTS";
/// What the dynamic loader reads once, as a process starts.
const LOADER_VARIABLES: [&str; 3] = ["LD_LIBRARY_PATH", "LD_PRELOAD", "LD_AUDIT"];

/// The JIT frees nothing, so a worker makes way for another in the end.
const MOST_JOBS: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reuse {
    Never,
    Wanted,
    Allowed,
}

thread_local! {
    static REUSE: Cell<Reuse> = const { Cell::new(Reuse::Never) };
    static PREPARED_JIT: RefCell<Option<Jit>> = const { RefCell::new(None) };
    static EVENTS: RefCell<Option<Channel>> = const { RefCell::new(None) };
}

/// Does ahead of time what every script would wait for.
pub(super) fn prepare() {
    PREPARED_JIT.set(Jit::new().and_then(Jit::warmed_up).ok());
}

pub(crate) fn take_prepared_jit() -> Option<Jit> {
    PREPARED_JIT.take()
}

pub(crate) fn may_be_reused() -> bool {
    REUSE.get() == Reuse::Wanted
}

/// The script has left this process fit for another.
pub(crate) fn allow_reuse() {
    REUSE.set(Reuse::Allowed);
}

/// With `control`, more jobs may follow on it.
pub(super) fn live(mut job: Job, mut fds: Vec<OwnedFd>, control: Option<Channel>, repl: Repl) -> ! {
    for count in 1.. {
        REUSE.set(if control.is_some() && count < MOST_JOBS {
            Reuse::Wanted
        } else {
            Reuse::Never
        });
        let status = run(job, fds, repl);
        let Some(control) = control.as_ref().filter(|_| REUSE.get() == Reuse::Allowed) else {
            process::exit(status)
        };
        super::detach_streams();
        crate::bridge::guard::reset_library_state();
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
        start_afresh(&job, &events);
    }
    EVENTS.set(Some(events));
    repl(job.arguments)
}

fn start_afresh(job: &Job, events: &Channel) -> ! {
    let _ = fcntl(events, FcntlArg::F_SETFD(FdFlag::empty()));
    let mut command = std::process::Command::new(std::env::current_exe().unwrap_or_default());
    command.env(EVENTS_VARIABLE, events.as_fd().as_raw_fd().to_string());
    let error = command.arg("repl").args(&job.arguments).exec();
    eprintln!("warplit: cannot start the interpreter: {error}");
    process::exit(127)
}

/// The runner's ear. With no runner, nothing is said.
#[derive(Default)]
pub(crate) struct Events(Option<Channel>);

impl Events {
    pub(crate) fn open() -> Self {
        Self(
            EVENTS
                .take()
                .or_else(|| process::inherited_descriptor(EVENTS_VARIABLE).map(Channel::from)),
        )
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

    fn send(&self, event: impl FnOnce() -> Event) {
        let _ = self.0.as_ref().map(|channel| channel.send(&event()));
    }
}
