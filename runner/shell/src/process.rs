//! A test's processes: started in one process group, and all killed when the test ends.

use std::io::{self, PipeReader, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;

use nix::errno::Errno;
use nix::libc::SIGRTMIN;
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};
use nix::unistd::Pid;

use crate::{InterpreterProcess, Status};

const BUSY_RETRIES: u32 = 100;
const BUSY_PAUSE: Duration = Duration::from_millis(2);
const WAITER_STACK_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct ProcessGroup {
    /// Not reaped until the test ends, so that the group's id cannot be given to another process.
    leader: Option<Pid>,
}

pub(crate) enum Process {
    Program {
        pid: Pid,
        is_leader: bool,
        exit_notice: PipeReader,
    },
    /// Leads a group of its own.
    Interpreter {
        executor: Box<dyn InterpreterProcess>,
        /// Whether the process goes on to run other tests, and so must not be killed.
        is_reused: bool,
    },
}

impl ProcessGroup {
    pub(crate) fn spawn(&mut self, command: &mut Command) -> io::Result<Process> {
        command.process_group(self.leader.map_or(0, Pid::as_raw));
        let pid = Pid::from_raw(spawn_when_not_busy(command)?.id().cast_signed());
        let is_leader = *self.leader.get_or_insert(pid) == pid;
        Ok(Process::Program {
            pid,
            is_leader,
            exit_notice: exit_notice(pid)?,
        })
    }

    pub(crate) fn signal(&self, signal: Signal) {
        if let Some(leader) = self.leader {
            let _ = killpg(leader, signal);
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.signal(Signal::SIGKILL);
        if let Some(leader) = self.leader {
            let _ = wait(leader, WaitPidFlag::empty());
        }
    }
}

impl Process {
    /// Becomes readable when the process has exited, or when the interpreter has an event.
    pub(crate) fn notice(&self) -> BorrowedFd<'_> {
        match self {
            Self::Program { exit_notice, .. } => exit_notice.as_fd(),
            Self::Interpreter { executor, .. } => executor.as_fd(),
        }
    }

    /// Signals the process, and the group it leads if it has one. Only for one not yet reaped.
    pub(crate) fn signal(&self, signal: Signal) {
        let pid = match self {
            Self::Program { pid, .. } => *pid,
            Self::Interpreter { executor, .. } => Pid::from_raw(executor.pid().cast_signed()),
        };
        // To `kill`, zero would mean our own group.
        if pid.as_raw() > 0 {
            let _ = killpg(pid, signal).or_else(|_| kill(pid, signal));
        }
    }
}

/// A pipe that becomes readable when the process exits, so that `poll` can wait for that too.
fn exit_notice(pid: Pid) -> io::Result<PipeReader> {
    let (reader, mut writer) = io::pipe()?;
    std::thread::Builder::new()
        .stack_size(WAITER_STACK_BYTES)
        .spawn(move || {
            let _ = wait(pid, WaitPidFlag::WNOWAIT);
            // Closing is not enough: another thread's child may hold a copy until its `exec`.
            let _ = writer.write(&[0]);
        })?;
    Ok(reader)
}

fn wait(pid: Pid, flags: WaitPidFlag) -> nix::Result<WaitStatus> {
    loop {
        match waitid(Id::Pid(pid), WaitPidFlag::WEXITED | flags) {
            Err(Errno::EINTR) => {}
            result => return result,
        }
    }
}

/// A file that this test has just written may still be open in another thread's child, between
/// its fork and its exec.
fn spawn_when_not_busy(command: &mut Command) -> io::Result<Child> {
    for _ in 0..BUSY_RETRIES {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(BUSY_PAUSE)
            }
            result => return result,
        }
    }
    command.spawn()
}

/// The status of a program that has exited. It is reaped, unless it leads the group.
pub(crate) fn take_status(pid: Pid, is_leader: bool) -> io::Result<Status> {
    let status = match wait(pid, WaitPidFlag::WNOWAIT) {
        Ok(WaitStatus::Exited(_, code)) => Status::Exited(code),
        Ok(WaitStatus::Signaled(_, signal, _)) => Status::Signaled(signal as i32),
        // nix refuses a status whose signal it has no name for.
        Err(Errno::EINVAL) => Status::Signaled(fatal_signal(pid).unwrap_or(SIGRTMIN())),
        Err(error) => return Err(error.into()),
        Ok(other) => return Err(io::Error::other(format!("it has not exited: {other:?}"))),
    };
    if !is_leader {
        let _ = wait(pid, WaitPidFlag::empty());
    }
    Ok(status)
}

/// The signal that killed a process that is not yet reaped, from the last field of its `stat`.
fn fatal_signal(pid: Pid) -> Option<i32> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let status: i32 = stat.split_whitespace().last()?.parse().ok()?;
    Some(status & 0x7f).filter(|&signal| signal >= SIGRTMIN())
}
