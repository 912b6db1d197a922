//! A test's processes: started in one process group, and all killed when the test ends.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::process::{
    Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, pidfd_open,
    waitid,
};

use crate::{InterpreterProcess, Status};

const BUSY_RETRIES: u32 = 100;
const BUSY_PAUSE: Duration = Duration::from_millis(2);

#[derive(Default)]
pub(crate) struct ProcessGroup {
    /// Not reaped until the test ends, so that the group's id cannot be given to another process.
    leader: Option<Pid>,
}

pub(crate) enum Process {
    Program {
        pid: Pid,
        is_leader: bool,
        /// Linux before 5.3 has no such descriptor.
        exit_notice: Option<OwnedFd>,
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
        command.process_group(Pid::as_raw(self.leader));
        let child = spawn_when_not_busy(command)?;
        let pid = Pid::from_child(&child);
        let is_leader = *self.leader.get_or_insert(pid) == pid;
        Ok(Process::Program {
            pid,
            is_leader,
            exit_notice: pidfd_open(pid, PidfdFlags::empty()).ok(),
        })
    }

    pub(crate) fn signal(&self, signal: Signal) {
        if let Some(leader) = self.leader {
            let _ = kill_process_group(leader, signal);
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        if let Some(leader) = self.leader {
            let _ =
                rustix::io::retry_on_intr(|| waitid(WaitId::Pid(leader), WaitIdOptions::EXITED));
        }
    }
}

impl Process {
    /// Becomes readable when the process has exited, or when the interpreter has an event.
    pub(crate) fn notice(&self) -> Option<BorrowedFd<'_>> {
        match self {
            Self::Program { exit_notice, .. } => exit_notice.as_ref().map(AsFd::as_fd),
            Self::Interpreter { executor, .. } => Some(executor.as_fd()),
        }
    }

    /// Signals the process, and the group it leads if it has one. Only for one not yet reaped.
    pub(crate) fn signal(&self, signal: Signal) {
        let pid = match self {
            Self::Program { pid, .. } => Some(*pid),
            Self::Interpreter { executor, .. } => Pid::from_raw(executor.pid().cast_signed()),
        };
        if let Some(pid) = pid {
            let _ = kill_process_group(pid, signal).or_else(|_| kill_process(pid, signal));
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

/// The status of a program that has exited.
pub(crate) fn try_wait(pid: Pid, is_leader: bool) -> io::Result<Option<Status>> {
    let keep = if is_leader {
        WaitIdOptions::NOWAIT
    } else {
        WaitIdOptions::empty()
    };
    let status = waitid(
        WaitId::Pid(pid),
        WaitIdOptions::EXITED | WaitIdOptions::NOHANG | keep,
    )?;
    Ok(status.map(|status| {
        status.terminating_signal().map_or(
            Status::Exited(status.exit_status().unwrap_or(1)),
            Status::Signaled,
        )
    }))
}
