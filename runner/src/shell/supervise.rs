//! Feeds, drains and waits for the processes of a pipeline, on one thread and under a deadline.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Signal;

use super::process::{Process, try_wait};
use super::{Clip, CommandRecord, Diagnostic, Failure, InputMark, Shell};
use crate::interpreter::ExecutorEvent;
use crate::run::Cancel;

/// The most that one command may write to the report or to a built-in command.
pub(crate) const MAX_STREAM_BYTES: usize = 256 << 20;
/// How long a pipe may stay open once all the commands have exited.
pub(crate) const HELD_PIPE_GRACE: Duration = Duration::from_secs(5);
/// How long processes get to obey SIGTERM, and then SIGKILL.
const SIGNAL_GRACE: [(Signal, Duration); 2] = [
    (Signal::TERM, Duration::from_millis(250)),
    (Signal::KILL, Duration::from_secs(10)),
];
/// How often to look at a process that has no descriptor to wait on.
const TICK: Duration = Duration::from_millis(1);
const READ_BYTES: usize = 64 << 10;
/// Linux's default for `fs.pipe-max-size`.
const MAX_PIPE_BYTES: usize = 1 << 20;

/// Neighbouring processes of a pipeline.
#[derive(Default)]
pub(super) struct Segment<'a> {
    pub(super) members: Vec<Member>,
    /// The first process's stdin, and what is still to be written to it.
    pub(super) feed: Option<(PipeWriter, &'a [u8])>,
    /// All of the last process's output, if a built-in command is waiting for it.
    pub(super) collected: Option<Vec<u8>>,
}

pub(super) struct Member {
    /// `None` once it has exited.
    pub(super) process: Option<Process>,
    /// Only the last member's output comes here.
    pub(super) stdout: Option<PipeReader>,
    pub(super) stderr: Option<PipeReader>,
    pub(super) record: CommandRecord,
}

/// Which parts of a member need attention.
struct Ready {
    stdout: bool,
    stderr: bool,
    process: bool,
}

impl Shell<'_> {
    /// Waits until every process has exited and every pipe is closed.
    pub(super) fn supervise(&self, segment: &mut Segment) -> Result<(), Failure> {
        let mut grace_ends = None;
        loop {
            self.check_clock()?;
            if !segment.is_running() {
                let Some(holder) = segment.members.iter().find(|member| member.has_open_pipe())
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
            let until = self.deadline.into_iter().chain(grace_ends).min();
            segment
                .step(Some(self.job.cancel), until)
                .map_err(|error| Failure::Shell(format!("lost track of a process: {error}")))?;
            if let Some(member) = segment.members.iter().find(|member| member.is_flooding()) {
                return Err(Failure::Flood {
                    program: member.record.label.clone(),
                });
            }
        }
    }

    /// Asks the processes to stop, and then makes them.
    pub(super) fn terminate(&self, segment: &mut Segment) {
        let cut_short: Vec<usize> = (0..segment.members.len())
            .filter(|&index| segment.members[index].process.is_some())
            .collect();
        (segment.feed, segment.collected) = (None, None);
        for (signal, grace) in SIGNAL_GRACE {
            self.group.signal(signal);
            for process in segment.members.iter().flat_map(|member| &member.process) {
                process.signal(signal);
            }
            let until = Instant::now() + grace;
            while segment.is_running()
                && Instant::now() < until
                && segment.step(None, Some(until)).is_ok()
            {}
        }
        for index in cut_short {
            segment.members[index].record.status = None;
        }
    }
}

impl Segment<'_> {
    fn is_running(&self) -> bool {
        self.members.iter().any(|member| member.process.is_some())
    }

    /// Waits for something to happen, and deals with it.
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
                member.attend(collected)?;
            }
        }
        Ok(())
    }

    fn wait(&self, cancel: Option<&Cancel>, until: Option<Instant>) -> io::Result<Vec<Ready>> {
        let sources = self.members.iter().map(|member| {
            [
                member.stdout.as_ref().map(AsFd::as_fd),
                member.stderr.as_ref().map(AsFd::as_fd),
                member.process.as_ref().and_then(Process::notice),
            ]
        });
        let readable = sources
            .clone()
            .flatten()
            .chain([cancel.map(AsFd::as_fd)])
            .flatten();
        let mut descriptors: Vec<_> = readable
            .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN))
            .collect();
        descriptors.extend(
            self.feed
                .iter()
                .map(|(pipe, _)| PollFd::new(pipe, PollFlags::OUT)),
        );
        let tick = self.members.iter().any(Member::is_silent).then_some(TICK);
        let remaining = until.map(|until| until.saturating_duration_since(Instant::now()));
        let timeout = remaining.into_iter().chain(tick).min();
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        match poll(&mut descriptors, timeout.as_ref()) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let mut events = descriptors
            .iter()
            .map(|descriptor| !descriptor.revents().is_empty());
        let ready = sources.zip(&self.members).map(|(fds, member)| {
            let [stdout, stderr, process] =
                fds.map(|fd| fd.is_some() && events.next() == Some(true));
            Ready {
                stdout,
                stderr,
                process: process || member.is_silent(),
            }
        });
        Ok(ready.collect())
    }

    pub(super) fn write_feed(&mut self) {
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

    /// Whether it is running, with no descriptor to say when it has exited.
    fn is_silent(&self) -> bool {
        self.process
            .as_ref()
            .is_some_and(|process| process.notice().is_none())
    }

    /// Takes the process's exit status, or the interpreter's next event.
    fn attend(&mut self, collected: Option<&mut Vec<u8>>) -> io::Result<()> {
        match &mut self.process {
            Some(Process::Program { pid, is_leader, .. }) => {
                if let Some(status) = try_wait(*pid, *is_leader)? {
                    (self.record.status, self.process) = (Some(status), None);
                }
                Ok(())
            }
            Some(Process::Interpreter { executor, .. }) => match executor.next_event() {
                Ok(event) => self.record_event(event, collected),
                Err(error) => {
                    if let Some(process) = self.process.take() {
                        process.signal(Signal::KILL);
                    }
                    Err(error)
                }
            },
            None => Ok(()),
        }
    }

    fn record_event(
        &mut self,
        event: ExecutorEvent,
        collected: Option<&mut Vec<u8>>,
    ) -> io::Result<()> {
        let log = self.record.interpreter.get_or_insert_default();
        match event {
            ExecutorEvent::Input {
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
            ExecutorEvent::FileRead(path) => log.files.push(path),
            ExecutorEvent::Diagnostic {
                severity,
                script_line,
                message,
            } => log.diagnostics.push(Diagnostic {
                severity,
                line: script_line,
                message,
            }),
            ExecutorEvent::Exited(status) => {
                self.record.status = Some(status.into());
                if let Some(
                    process @ Process::Interpreter {
                        outlives_the_test: false,
                        ..
                    },
                ) = self.process.take()
                {
                    process.signal(Signal::KILL);
                }
            }
            _ => {}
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
    // A writer that never pauses must not keep us from the clock. This empties the largest pipe.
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
