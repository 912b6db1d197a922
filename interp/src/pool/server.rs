//! The origin: a process with LLVM loaded, one thread and no state of Clang's or CUDA's.
//!
//! It leads the process group of all the compilers, and kills that group when its owner hangs up.

use std::collections::HashMap;
use std::os::fd::{AsFd, OwnedFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SigSet, Signal, killpg};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::origin::{Event, Job, Message};
use super::{Repl, executor};
use crate::channel::Channel;
use crate::compile::{Birth, Registry};
use crate::process;

/// What a child of the origin goes on to be, once it has dropped the origin's descriptors.
enum Child {
    Compiler(Box<Birth>),
    Executor(Job, Vec<OwnedFd>),
}

struct Server {
    /// The first is the owner.
    clients: Vec<Channel>,
    listener: Option<UnixListener>,
    ended_children: SignalFd,
    registry: Registry,
    /// Where to tell how each executor ended.
    executors: HashMap<Pid, Channel>,
}

pub(super) fn is_same_user(socket: &UnixStream) -> bool {
    getsockopt(socket, PeerCredentials)
        .is_ok_and(|peer| peer.uid() == nix::unistd::geteuid().as_raw())
}

/// The owner is on standard input.
pub(super) fn run_pool(address: &str, repl: Repl) -> ! {
    let Ok(owner) = std::io::stdin().as_fd().try_clone_to_owned() else {
        process::exit(1)
    };
    let listener = SocketAddr::from_abstract_name(address)
        .and_then(|address| UnixListener::bind_addr(&address));
    executor::prepare();
    match run(owner.into(), listener.ok()) {
        Child::Compiler(birth) => birth.live(),
        Child::Executor(job, fds) => executor::live(job, fds, repl),
    }
}

pub(super) fn run_private(owner: Channel) -> ! {
    process::close_others(owner.as_fd());
    match run(owner, None) {
        Child::Compiler(birth) => birth.live(),
        Child::Executor(..) => process::exit(1),
    }
}

/// Returns in each child.
fn run(owner: Channel, listener: Option<UnixListener>) -> Child {
    super::detach_streams();
    let _ = nix::unistd::setpgid(Pid::from_raw(0), Pid::from_raw(0));
    // A compiler outlives the snapshot that forked it, and must not be left to init.
    let _ = nix::sys::prctl::set_child_subreaper(true);
    process::ignore_signal(Signal::SIGCHLD, false);
    let signals = SigSet::from(Signal::SIGCHLD);
    let flags = SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK;
    let Ok(ended_children) = signals
        .thread_block()
        .and_then(|()| SignalFd::with_flags(&signals, flags))
    else {
        process::exit(1)
    };
    let mut server = Server {
        clients: vec![owner],
        listener,
        ended_children,
        registry: Registry::new(),
        executors: HashMap::new(),
    };
    loop {
        if let Some(child) = server.turn() {
            let _ = SigSet::empty().thread_set_mask();
            return child;
        }
    }
}

impl Server {
    fn turn(&mut self) -> Option<Child> {
        let others = [
            Some(self.ended_children.as_fd()),
            self.listener.as_ref().map(AsFd::as_fd),
        ];
        let watched = self
            .clients
            .iter()
            .map(AsFd::as_fd)
            .chain(others.into_iter().flatten());
        let mut watched: Vec<_> = watched
            .map(|fd| PollFd::new(fd, PollFlags::POLLIN))
            .collect();
        poll(&mut watched, PollTimeout::NONE).ok()?;
        // From the back, so that a stream of launches starves no executor.
        let ready = watched.iter().rposition(|fd| fd.any() == Some(true))?;
        match ready.checked_sub(self.clients.len()) {
            None => return self.answer(ready),
            Some(0) => self.reap(),
            Some(_) => {
                let (socket, _) = self.listener.as_ref()?.accept().ok()?;
                self.clients
                    .extend(is_same_user(&socket).then(|| socket.into()));
            }
        }
        None
    }

    fn answer(&mut self, client: usize) -> Option<Child> {
        match self.clients[client].receive_with() {
            Ok((Message::Acquire(request), mut fds)) => {
                let birth = self.registry.acquire(*request, fds.pop()?.into())?;
                return Some(Child::Compiler(Box::new(birth)));
            }
            Ok((Message::Launch(job), fds)) => return self.launch(job, fds),
            Ok((Message::Finish, _)) if client == 0 => {
                self.registry.finish();
                self.end();
            }
            _ if client == 0 => self.end(),
            _ => drop(self.clients.swap_remove(client)),
        }
        None
    }

    fn launch(&mut self, job: Job, fds: Vec<OwnedFd>) -> Option<Child> {
        let Some(pid) = process::fork().ok()? else {
            return Some(Child::Executor(job, fds));
        };
        self.executors.insert(pid, fds.into_iter().next()?.into());
        None
    }

    fn reap(&mut self) {
        while let Ok(Some(_)) = self.ended_children.read_signal() {}
        loop {
            let (pid, status) = match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
                Ok(WaitStatus::Exited(pid, code)) => (pid, code << 8),
                Ok(WaitStatus::Signaled(pid, signal, _)) => (pid, signal as i32),
                _ => return,
            };
            if let Some(events) = self.executors.remove(&pid) {
                let _ = events.send(&Event::Exited(status));
            }
        }
    }

    fn end(&self) -> ! {
        for &group in self.executors.keys().chain(&[nix::unistd::getpid()]) {
            let _ = killpg(group, Signal::SIGKILL);
        }
        process::exit(0)
    }
}
