//! The calls that change a whole process, and so are sound only while it has one thread.
#![allow(unsafe_code)]

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::sync::atomic::{AtomicI32, Ordering};

use nix::libc;
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use nix::unistd::{ForkResult, Pid};

/// The child's pid in the parent, and `None` in the child.
///
/// Callers are the fork server and the compilers, which never start a thread, and an executor that has
/// not yet run any code.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the process has one thread, so no lock can be left held in the child.
    match unsafe { nix::unistd::fork() }? {
        ForkResult::Parent { child } => Ok(Some(child)),
        ForkResult::Child => Ok(None),
    }
}

/// Ends the process without the exit handlers of LLVM and CUDA, which would only free memory.
pub fn exit(status: u8) -> ! {
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(status.into()) }
}

/// Makes `variables` the whole environment.
pub fn replace_environment(variables: &[(OsString, OsString)]) {
    // SAFETY: no thread of ours reads the environment, and no user code is running.
    unsafe {
        libc::clearenv();
        for (name, value) in variables.iter().filter(|(name, _)| !name.is_empty()) {
            std::env::set_var(name, value);
        }
    }
}

/// Sets one variable of the environment.
pub fn set_variable(name: &str, value: &str) {
    // SAFETY: as for `replace_environment`.
    unsafe { std::env::set_var(name, value) }
}

/// Takes a descriptor that the parent left open, and whose number it put in `variable`.
pub fn inherited_descriptor(variable: &str) -> Option<OwnedFd> {
    let number: RawFd = std::env::var(variable).ok()?.parse().ok()?;
    // SAFETY: this runs before any thread starts. The descriptor is open, as `fcntl` shows, and
    // with the variable gone nothing else can claim it.
    unsafe {
        std::env::remove_var(variable);
        (libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) == 0)
            .then(|| OwnedFd::from_raw_fd(number))
    }
}

/// Takes a descriptor that `recvmsg` has just created.
pub(crate) fn received_descriptor(number: RawFd) -> OwnedFd {
    // SAFETY: the kernel made it for this call, so it has no other owner.
    unsafe { OwnedFd::from_raw_fd(number) }
}

/// Ignores a signal, or gives it its default action.
pub fn ignore_signal(signal: Signal, ignore: bool) {
    let handler = if ignore {
        SigHandler::SigIgn
    } else {
        SigHandler::SigDfl
    };
    // SAFETY: neither disposition runs any code of ours.
    let _ = unsafe { nix::sys::signal::signal(signal, handler) };
}

/// While set, the peer closing `socket` ends this process, however busy it is.
pub fn die_with_peer(socket: BorrowedFd, set: bool) {
    static WATCHED: AtomicI32 = AtomicI32::new(-1);
    // SIGIO also comes, late, for a message that has been read already.
    extern "C" fn end_if_hung_up(_: i32) {
        let mut watched = libc::pollfd {
            fd: WATCHED.load(Ordering::Relaxed),
            events: 0,
            revents: 0,
        };
        // SAFETY: it looks at one descriptor, and may be called in a signal handler.
        if unsafe { libc::poll(&raw mut watched, 1, 0) } == 1 {
            exit(0);
        }
    }
    WATCHED.store(if set { socket.as_raw_fd() } else { -1 }, Ordering::Relaxed);
    let action = SigAction::new(
        SigHandler::Handler(end_if_hung_up),
        SaFlags::SA_RESTART,
        SigSet::empty(),
    );
    // SAFETY: the handler makes only calls that a handler may, and `fcntl` takes plain integers.
    unsafe {
        let _ = sigaction(Signal::SIGIO, &action);
        libc::fcntl(socket.as_raw_fd(), libc::F_SETOWN, libc::getpid());
        libc::fcntl(
            socket.as_raw_fd(),
            libc::F_SETFL,
            if set { libc::O_ASYNC } else { 0 },
        );
    }
    end_if_hung_up(0);
}

/// Closes every descriptor above standard error but `keep`, in a child that will never return to
/// their owners.
pub fn close_others(keep: BorrowedFd) {
    let keep = keep.as_raw_fd() as u32;
    // SAFETY: the owners of the others are never used or dropped again.
    unsafe {
        libc::syscall(libc::SYS_close_range, 3, keep - 1, 0);
        libc::syscall(libc::SYS_close_range, keep + 1, u32::MAX, 0);
    }
}

/// Ends the process as that signal would have, with no handler.
pub fn die_of(signal: Signal) -> ! {
    ignore_signal(signal, false);
    let _ = nix::sys::signal::raise(signal);
    exit(128 + signal as u8)
}

/// Whether a debugger has this process.
pub fn is_traced() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let tracer = status
        .lines()
        .find_map(|line| line.strip_prefix("TracerPid:"));
    tracer.is_some_and(|pid| pid.trim() != "0")
}
