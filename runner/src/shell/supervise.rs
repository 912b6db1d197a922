//! Feeds, drains and waits for the processes of a pipeline, on one thread and under a deadline.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Signal;

use super::process::{Process, try_wait};
use super::{Clip, CommandRecord, Diagnostic, Failure, InputMark, Shell, Status};
use crate::interpreter::ExecutorEvent;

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

impl Shell<'_> {
    /// Waits until every process has exited and every pipe is closed.
    pub(super) fn supervise(&self, segment: &mut Segment) -> Result<(), Failure> {
        let mut grace_ends = None;
        loop {
            self.check_clock()?;
            if !segment.is_running() {
                let Some(holder) = segment
                    .members
                    .iter()
                    .find(|member| member.stdout.is_some() || member.stderr.is_some())
                else {
                    return Ok(());
                };
                if Instant::now()
                    >= *grace_ends.get_or_insert_with(|| Instant::now() + HELD_PIPE_GRACE)
                {
                    return Err(Failure::HeldPipe {
                        program: holder.record.label.clone(),
                    });
                }
            }
            let until = self.deadline.into_iter().chain(grace_ends).min();
            segment
                .step(Some(self.job.cancel), until)
                .map_err(|error| Failure::Shell(format!("lost track of a process: {error}")))?;
            let is_flooding = |record: &&CommandRecord| {
                record.stdout.total().max(record.stderr.total()) > MAX_STREAM_BYTES
            };
            if let Some(record) = segment
                .members
                .iter()
                .map(|member| &member.record)
                .find(is_flooding)
            {
                return Err(Failure::Flood {
                    program: record.label.clone(),
                });
            }
        }
    }

    /// Asks the processes to stop, and then makes them.
    pub(super) fn terminate(&self, segment: &mut Segment) {
        let running: Vec<bool> = segment
            .members
            .iter()
            .map(|member| member.process.is_some())
            .collect();
        (segment.feed, segment.collected) = (None, None);
        for (signal, grace) in SIGNAL_GRACE {
            self.group.signal(signal);
            segment
                .members
                .iter()
                .flat_map(|member| &member.process)
                .for_each(|process| process.signal(signal));
            let until = Instant::now() + grace;
            while segment.is_running()
                && Instant::now() < until
                && segment.step(None, Some(until)).is_ok()
            {}
        }
        for (member, _) in segment
            .members
            .iter_mut()
            .zip(running)
            .filter(|(_, was_running)| *was_running)
        {
            member.record.status = None;
        }
    }
}

impl Segment<'_> {
    fn is_running(&self) -> bool {
        self.members.iter().any(|member| member.process.is_some())
    }

    /// Waits for something to happen, and deals with it.
    fn step(
        &mut self,
        cancel: Option<&crate::run::Cancel>,
        until: Option<Instant>,
    ) -> io::Result<()> {
        let ready = self.wait(cancel, until)?;
        self.write_feed();
        let count = self.members.len();
        for (index, (member, [stdout, stderr, process])) in
            self.members.iter_mut().zip(ready).enumerate()
        {
            let mut collected = self.collected.as_mut().filter(|_| index + 1 == count);
            if stdout {
                drain(
                    &mut member.stdout,
                    &mut member.record.stdout,
                    collected.as_deref_mut(),
                )?;
            }
            if stderr {
                drain(&mut member.stderr, &mut member.record.stderr, None)?;
            }
            if process {
                member.attend(collected)?;
            }
        }
        Ok(())
    }

    /// For each member, whether its stdout, its stderr and its process need attention.
    fn wait(
        &self,
        cancel: Option<&crate::run::Cancel>,
        until: Option<Instant>,
    ) -> io::Result<Vec<[bool; 3]>> {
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
        let is_silent = |member: &Member| {
            member
                .process
                .as_ref()
                .is_some_and(|process| process.notice().is_none())
        };
        let tick = self.members.iter().any(is_silent).then_some(TICK);
        let timeout = until
            .map(|until| until.saturating_duration_since(Instant::now()))
            .into_iter()
            .chain(tick)
            .min();
        match poll(
            &mut descriptors,
            timeout
                .and_then(|timeout| Timespec::try_from(timeout).ok())
                .as_ref(),
        ) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let mut events = descriptors
            .iter()
            .map(|descriptor| !descriptor.revents().is_empty());
        let ready = sources.zip(&self.members).map(|(fds, member)| {
            let [stdout, stderr, process] =
                fds.map(|fd| fd.is_some() && events.next() == Some(true));
            [stdout, stderr, process || is_silent(member)]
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
    fn attend(&mut self, collected: Option<&mut Vec<u8>>) -> io::Result<()> {
        let Some(process) = &mut self.process else {
            return Ok(());
        };
        let status = match process {
            Process::Program { pid, is_leader, .. } => try_wait(*pid, *is_leader)?,
            Process::Interpreter {
                executor,
                outlives_the_test,
            } => {
                let log = self.record.interpreter.get_or_insert_default();
                match executor.next_event() {
                    Ok(ExecutorEvent::Input {
                        first_line,
                        last_line,
                    }) => {
                        drain(&mut self.stdout, &mut self.record.stdout, collected)?;
                        log.inputs.push(InputMark {
                            offset: self.record.stdout.total(),
                            first_line,
                            last_line,
                        });
                        // If it has died since, its next event says how.
                        let _ = executor.resume();
                    }
                    Ok(ExecutorEvent::FileRead(path)) => log.files.push(path),
                    Ok(ExecutorEvent::Diagnostic {
                        severity,
                        script_line,
                        message,
                    }) => log.diagnostics.push(Diagnostic {
                        severity,
                        line: script_line,
                        message,
                    }),
                    Ok(ExecutorEvent::Exited(status)) => {
                        if !*outlives_the_test {
                            process.signal(Signal::KILL);
                        }
                        (self.record.status, self.process) = (Some(Status::from(status)), None);
                    }
                    Ok(_) => {}
                    Err(error) => {
                        process.signal(Signal::KILL);
                        self.process = None;
                        return Err(error);
                    }
                }
                None
            }
        };
        if status.is_some() {
            (self.record.status, self.process) = (status, None);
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
    let mut buffer = [0; 64 << 10];
    // A writer that never pauses must not keep us from the clock. This empties the largest pipe.
    for _ in 0..17 {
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
