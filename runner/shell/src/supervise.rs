//! Feeds, drains and waits for the processes of a pipeline, on one thread and under a deadline.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::signal::Signal;

use crate::process::{Process, take_status};
use crate::{
    Cancel, Clip, CommandRecord, Failure, InputMark, InterpreterEvent, Problem, Shell, ShellError,
};

/// The most that one command may write to the report or to a built-in command.
pub const MAX_STREAM_BYTES: usize = 256 << 20;
/// How long a pipe may stay open once all the commands have exited.
pub const HELD_PIPE_GRACE: Duration = Duration::from_secs(5);
/// How long processes get to obey SIGTERM, and then SIGKILL. An interpreter prints a backtrace first.
const SIGNAL_GRACE: [(Signal, Duration); 2] = [
    (Signal::SIGTERM, Duration::from_secs(2)),
    (Signal::SIGKILL, Duration::from_secs(10)),
];
/// How often the files that take a subshell's output are measured.
const CAPTURE_CHECK_INTERVAL: Duration = Duration::from_millis(50);
const READ_BYTES: usize = 64 << 10;
/// Linux's default for `fs.pipe-max-size`.
const MAX_PIPE_BYTES: usize = 1 << 20;

/// Neighbouring processes of a pipeline.
#[derive(Default)]
pub(crate) struct RunningStages<'a> {
    pub(crate) members: Vec<Member>,
    /// The first process's stdin, and what is still to be written to it.
    pub(crate) feed: Option<(PipeWriter, &'a [u8])>,
    /// All of the last process's output, if a built-in command is waiting for it.
    pub(crate) collected: Option<Vec<u8>>,
}

pub(crate) struct Member {
    /// `None` once it has exited.
    pub(crate) process: Option<Process>,
    /// Only the last member's output comes here.
    pub(crate) stdout: Option<PipeReader>,
    pub(crate) stderr: Option<PipeReader>,
    pub(crate) record: CommandRecord,
}

/// Which parts of a member need attention.
struct Ready {
    stdout: bool,
    stderr: bool,
    process: bool,
}

impl Shell<'_> {
    /// Waits until every process has exited and every pipe is closed.
    pub(crate) fn supervise(&self, running: &mut RunningStages) -> Result<(), Failure> {
        let mut grace_ends = None;
        loop {
            self.check_clock()?;
            self.check_captures()?;
            if !running.is_running() {
                let Some(holder) = running.members.iter().find(|member| member.has_open_pipe())
                else {
                    return Ok(());
                };
                let now = Instant::now();
                if now >= *grace_ends.get_or_insert(now + HELD_PIPE_GRACE) {
                    return Err(Failure::HeldPipe {
                        program: holder.record.label.clone(),
                    });
                }
            }
            let next_check =
                (self.captures.first()).map(|_| Instant::now() + CAPTURE_CHECK_INTERVAL);
            let until = [self.deadline, grace_ends, next_check]
                .into_iter()
                .flatten()
                .min();
            running
                .step(Some(self.job.cancel), until)
                .map_err(ShellError::Wait)?;
            if let Some(member) = running.members.iter().find(|member| member.is_flooding()) {
                return Err(Failure::Flood {
                    program: member.record.label.clone(),
                });
            }
        }
    }

    /// Sends the processes SIGTERM, and then SIGKILL if they are still running.
    pub(crate) fn terminate(&self, running: &mut RunningStages) {
        let cut_short: Vec<usize> = (0..running.members.len())
            .filter(|&index| running.members[index].process.is_some())
            .collect();
        (running.feed, running.collected) = (None, None);
        for (signal, grace) in SIGNAL_GRACE {
            self.group.signal(signal);
            for process in running.members.iter().flat_map(|member| &member.process) {
                process.signal(signal);
            }
            let until = Instant::now() + grace;
            while running.is_running()
                && Instant::now() < until
                && running.step(None, Some(until)).is_ok()
            {}
        }
        for index in cut_short {
            running.members[index].record.status = None;
        }
    }
}

impl RunningStages<'_> {
    fn is_running(&self) -> bool {
        self.members.iter().any(|member| member.process.is_some())
    }

    /// Waits until a pipe or a process is ready, and then reads, writes or reaps it.
    fn step(&mut self, cancel: Option<&Cancel>, until: Option<Instant>) -> io::Result<()> {
        let ready = self.wait(cancel, until)?;
        self.write_feed();
        let count = self.members.len();
        for (index, (member, ready)) in self.members.iter_mut().zip(ready).enumerate() {
            let mut collected = self.collected.as_mut().filter(|_| index + 1 == count);
            if ready.stdout {
                drain(
                    &mut member.stdout,
                    &mut member.record.stdout,
                    collected.as_deref_mut(),
                )?;
            }
            if ready.stderr {
                drain(&mut member.stderr, &mut member.record.stderr, None)?;
            }
            if ready.process {
                member.handle_ready(collected)?;
            }
        }
        Ok(())
    }

    fn wait(&self, cancel: Option<&Cancel>, until: Option<Instant>) -> io::Result<Vec<Ready>> {
        let sources = self.members.iter().map(|member| {
            [
                member.stdout.as_ref().map(AsFd::as_fd),
                member.stderr.as_ref().map(AsFd::as_fd),
                member.process.as_ref().map(Process::notice),
            ]
        });
        let readable = sources
            .clone()
            .flatten()
            .chain([cancel.map(AsFd::as_fd)])
            .flatten();
        let mut descriptors: Vec<_> = readable
            .map(|fd| PollFd::new(fd, PollFlags::POLLIN))
            .collect();
        descriptors.extend(
            self.feed
                .iter()
                .map(|(pipe, _)| PollFd::new(pipe.as_fd(), PollFlags::POLLOUT)),
        );
        let remaining = until.map(|until| until.saturating_duration_since(Instant::now()));
        match ppoll(&mut descriptors, remaining.map(Into::into), None) {
            Ok(_) | Err(Errno::EINTR) => {}
            Err(error) => return Err(error.into()),
        }
        let mut events = descriptors
            .iter()
            .map(|descriptor| descriptor.any() != Some(false));
        let ready = sources.map(|fds| {
            let [stdout, stderr, process] =
                fds.map(|fd| fd.is_some() && events.next() == Some(true));
            Ready {
                stdout,
                stderr,
                process,
            }
        });
        Ok(ready.collect())
    }

    pub(crate) fn write_feed(&mut self) {
        let Some((pipe, rest)) = &mut self.feed else {
            return;
        };
        match pipe.write(rest) {
            Ok(written) if written < rest.len() => *rest = &rest[written..],
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            // A reader may stop early, as the interpreter does at `.q`.
            _ => self.feed = None,
        }
    }
}

impl Member {
    fn has_open_pipe(&self) -> bool {
        self.stdout.is_some() || self.stderr.is_some()
    }

    fn is_flooding(&self) -> bool {
        self.record.stdout.total().max(self.record.stderr.total()) > MAX_STREAM_BYTES
    }

    /// Takes the process's exit status, or the interpreter's next event.
    fn handle_ready(&mut self, collected: Option<&mut Vec<u8>>) -> io::Result<()> {
        match &mut self.process {
            Some(Process::Program { pid, is_leader, .. }) => {
                self.record.status = Some(take_status(*pid, *is_leader)?);
                self.process = None;
                Ok(())
            }
            Some(Process::Interpreter { executor, .. }) => match executor.next_event() {
                Ok(Some(event)) => self.record_event(event, collected),
                Ok(None) => Ok(()),
                Err(error) => {
                    if let Some(process) = self.process.take() {
                        process.signal(Signal::SIGKILL);
                    }
                    Err(error)
                }
            },
            None => Ok(()),
        }
    }

    fn record_event(
        &mut self,
        event: InterpreterEvent,
        collected: Option<&mut Vec<u8>>,
    ) -> io::Result<()> {
        let log = self.record.interpreter.get_or_insert_default();
        match event {
            InterpreterEvent::Input {
                first_line,
                last_line,
            } => {
                drain(&mut self.stdout, &mut self.record.stdout, collected)?;
                log.inputs.push(InputMark {
                    offset: self.record.stdout.total(),
                    first_line,
                    last_line,
                });
                if let Some(Process::Interpreter { executor, .. }) = &mut self.process {
                    // If it has died since, its next event says how.
                    let _ = executor.resume();
                }
            }
            InterpreterEvent::FileRead(path) => log.files.push(path),
            InterpreterEvent::Diagnostic(diagnostic) => log.diagnostics.push(diagnostic),
            InterpreterEvent::Slip(line, message) => self.record.warnings.push(Problem {
                line,
                ..Problem::anywhere(message)
            }),
            InterpreterEvent::Exited(status) => {
                self.record.status = Some(status);
                if let Some(
                    process @ Process::Interpreter {
                        is_reused: false, ..
                    },
                ) = self.process.take()
                {
                    process.signal(Signal::SIGKILL);
                }
            }
        }
        Ok(())
    }
}

/// Reads what the pipe holds now, and closes it at its end.
fn drain(
    pipe: &mut Option<PipeReader>,
    clip: &mut Clip,
    mut all: Option<&mut Vec<u8>>,
) -> io::Result<()> {
    let mut buffer = [0; READ_BYTES];
    // The reads are bounded, so that a writer that never pauses cannot postpone the timeout check.
    // They are enough to empty a pipe of the largest size.
    for _ in 0..=MAX_PIPE_BYTES / READ_BYTES {
        let Some(reader) = pipe else { break };
        match reader.read(&mut buffer) {
            Ok(0) => *pipe = None,
            Ok(count) => {
                clip.push(&buffer[..count]);
                all.iter_mut().for_each(|all| all.extend(&buffer[..count]));
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
