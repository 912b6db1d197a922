//! An executor's link to the fork server, and what travels on it.

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use super::server;
use warplit_base::channel::Channel;
use warplit_base::records::Severity;
use warplit_base::settings::Settings;
use warplit_base::{cache, process};
use warplit_clang::{Acquire, CompilerSource};

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Message {
    /// With the socket on which the compiler is to answer.
    Acquire(Box<Acquire>),
    /// With a socket for events, and the three standard streams.
    Launch(Job),
    /// From the owner: let the cache be written, and end.
    Finish,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Job {
    pub(super) arguments: Vec<OsString>,
    pub(super) folder: OsString,
    pub(super) variables: Vec<(OsString, OsString)>,
    pub(super) reuse_context: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Event {
    Started(u32),
    Input {
        first_line: u32,
        last_line: u32,
    },
    FileRead(OsString),
    Diagnostic {
        severity: Severity,
        script_line: Option<u32>,
        message: String,
    },
    Slip {
        script_line: Option<u32>,
        message: String,
    },
    /// A status as `wait` gives it.
    Exited(i32),
}

/// Addresses start with this, since another build may speak another protocol.
fn build_tag() -> String {
    format!("warplit-{:.16}-", cache::key("pool", &()).to_hex())
}

/// In the abstract namespace, so there is no file to clean up.
pub(super) fn fresh_address() -> String {
    use std::hash::BuildHasher;
    format!(
        "{}{:016x}",
        build_tag(),
        std::hash::RandomState::new().hash_one(std::process::id())
    )
}

pub(crate) struct ForkServer {
    /// Units ask for their compilers side by side.
    channel: Mutex<Channel>,
    /// The fork server's pid, if it serves this process alone.
    own: Option<Pid>,
}

impl ForkServer {
    /// The pool's fork server, or else a child forked here. No thread may be running.
    pub(crate) fn open(settings: &Settings) -> io::Result<Self> {
        let address = settings
            .fork_server
            .as_ref()
            .filter(|address| address.starts_with(&build_tag()));
        let connect =
            |address| UnixStream::connect_addr(&SocketAddr::from_abstract_name(address).ok()?).ok();
        if let Some(socket) = address.and_then(connect).filter(server::is_same_user) {
            return Ok(Self {
                channel: Mutex::new(socket.into()),
                own: None,
            });
        }
        let (channel, far) = Channel::pair()?;
        match process::fork()? {
            Some(pid) => Ok(Self {
                channel: Mutex::new(channel),
                own: Some(pid),
            }),
            None => server::run_private(far, settings),
        }
    }

    /// One that never answers.
    #[cfg(test)]
    pub(crate) fn unreachable() -> Self {
        Self {
            channel: Mutex::new(Channel::pair().unwrap().0),
            own: None,
        }
    }

    fn channel(&self) -> MutexGuard<'_, Channel> {
        self.channel.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn close(&self) {
        if let Some(pid) = self.own {
            let _ = self.channel().send(&Message::Finish);
            let _ = nix::sys::wait::waitpid(pid, None);
        }
    }
}

impl CompilerSource for ForkServer {
    fn acquire(&self, request: Acquire) -> io::Result<Channel> {
        let (channel, far) = Channel::pair()?;
        self.channel()
            .send_with(&Message::Acquire(Box::new(request)), &[far.as_fd()])?;
        Ok(channel)
    }

    fn is_shared(&self) -> bool {
        self.own.is_none()
    }
}
