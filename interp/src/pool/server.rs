//! The fork server: a process with LLVM loaded, one thread and no state of Clang's or CUDA's.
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

use super::client::{Event, Job, Message};
use super::workers::{self, Step, Workers};
use super::{Repl, executor};
use warplit_base::channel::Channel;
use warplit_base::settings::Settings;
use warplit_base::{process, trace};
use warplit_clang::{Registry, Startup};

/// What a child of the fork server goes on to be, once it has dropped the fork server's descriptors.
enum Child {
    Compiler(Box<Startup>),
    Executor(Job, Vec<OwnedFd>, Option<Channel>),
}

#[derive(Clone, Copy)]
enum Source {
    Client(usize),
    Worker(usize),
    EndedChildren,
    Listener,
}

struct Server {
    /// The first is the owner.
    clients: Vec<Channel>,
    listener: Option<UnixListener>,
    ended_children: SignalFd,
    registry: Registry,
    workers: Workers,
    /// Where to tell how each executor ended.
    executors: HashMap<Pid, Channel>,
}

pub(super) fn is_same_user(socket: &UnixStream) -> bool {
    getsockopt(socket, PeerCredentials)
        .is_ok_and(|peer| peer.uid() == nix::unistd::geteuid().as_raw())
}

pub(super) fn run_pool(owner: Channel, repl: Repl) -> ! {
    leave_parent(&owner);
    let Ok(settings) = owner.receive::<Settings>() else {
        process::exit(0)
    };
    trace::start(&settings);
    let address = settings
        .fork_server
        .as_ref()
        .map(SocketAddr::from_abstract_name);
    let listener = address.and_then(|address| UnixListener::bind_addr(&address.ok()?).ok());
    executor::prepare();
    match run(owner, listener, &settings) {
        Child::Compiler(startup) => startup.run(),
        Child::Executor(job, fds, control) => executor::serve(job, fds, control, repl),
    }
}

pub(super) fn run_private(owner: Channel, settings: &Settings) -> ! {
    leave_parent(&owner);
    match run(owner, None, settings) {
        Child::Compiler(startup) => startup.run(),
        Child::Executor(..) => process::exit(1),
    }
}

/// Keeps none of the parent's descriptors, and is out of reach of its terminal's Ctrl-C.
fn leave_parent(owner: &Channel) {
    process::close_others(owner.as_fd());
    super::detach_streams();
    let _ = nix::unistd::setpgid(Pid::from_raw(0), Pid::from_raw(0));
}

/// Returns in each child.
fn run(owner: Channel, listener: Option<UnixListener>, settings: &Settings) -> Child {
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
        registry: Registry::new(settings.checkpoint_bytes),
        workers: Workers::new(),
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
        while let Some(step) = self.workers.step() {
            match step {
                Step::Assigned(pid, events) => drop(self.executors.insert(pid, events.into())),
                Step::Fork(job, fds) => return self.launch(job, fds),
            }
        }
        match self.wait()? {
            Source::Client(position) => return self.answer(position),
            Source::Worker(position) => {
                let (pid, status) = self.workers.hear(position)?;
                self.tell_exit(pid, i32::from(status) << 8);
            }
            Source::EndedChildren => self.reap(),
            Source::Listener => {
                let (socket, _) = self.listener.as_ref()?.accept().ok()?;
                self.clients
                    .extend(is_same_user(&socket).then(|| socket.into()));
            }
        }
        None
    }

    fn wait(&self) -> Option<Source> {
        let clients = self
            .clients
            .iter()
            .enumerate()
            .map(|(at, client)| (Source::Client(at), client.as_fd()));
        let workers = self
            .workers
            .all
            .iter()
            .enumerate()
            .map(|(at, worker)| (Source::Worker(at), worker.control.as_fd()));
        let listener = self
            .listener
            .iter()
            .map(|listener| (Source::Listener, listener.as_fd()));
        let all = clients
            .chain(workers)
            .chain([(Source::EndedChildren, self.ended_children.as_fd())])
            .chain(listener);
        let (sources, mut watched): (Vec<_>, Vec<_>) = all
            .map(|(source, fd)| (source, PollFd::new(fd, PollFlags::POLLIN)))
            .unzip();
        let patience = self
            .workers
            .has_waiting()
            .then_some(workers::PATIENCE.as_millis() as u16 / 4);
        poll(&mut watched, PollTimeout::from(patience)).ok()?;
        // From the back, so that a stream of launches starves no executor.
        watched
            .iter()
            .rposition(|fd| fd.any() == Some(true))
            .map(|ready| sources[ready])
    }

    fn answer(&mut self, client: usize) -> Option<Child> {
        match self.clients[client].receive_with() {
            Ok((Message::Acquire(request), mut fds)) => {
                if request.starts_a_unit() {
                    self.workers.note_compiling();
                }
                let startup = self.registry.acquire(*request, fds.pop()?.into())?;
                return Some(Child::Compiler(Box::new(startup)));
            }
            Ok((Message::Launch(job), fds)) if job.reuse_context => self.workers.enqueue(job, fds),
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
        let (near, far) = job
            .reuse_context
            .then(Channel::pair)
            .transpose()
            .ok()?
            .unzip();
        let Some(pid) = process::fork().ok()? else {
            return Some(Child::Executor(job, fds, far));
        };
        near.into_iter()
            .for_each(|control| self.workers.add(pid, control, &job));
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
            self.tell_exit(pid, status);
        }
    }

    fn tell_exit(&mut self, pid: Pid, status: i32) {
        if let Some(events) = self.executors.remove(&pid) {
            let _ = events.send(&Event::Exited(status));
        }
    }

    fn end(&self) -> ! {
        let workers = self.workers.all.iter().map(|worker| &worker.pid);
        for &group in self
            .executors
            .keys()
            .chain(workers)
            .chain(&[nix::unistd::getpid()])
        {
            let _ = killpg(group, Signal::SIGKILL);
        }
        process::exit(0)
    }
}
