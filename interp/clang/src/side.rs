//! An executor's hold on one compiler and on its snapshots.

use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use crate::protocol::{Input, Junction, Output, Request, Wake};
use warplit_base::channel::Channel;

/// A snapshot costs a few milliseconds, and saves replaying this much after an error.
const WORTH_A_SNAPSHOT: Duration = Duration::from_millis(100);
const MAX_SNAPSHOTS: usize = 5;

/// A process that has seen the first `position` inputs of the log.
struct Process {
    position: usize,
    channel: Channel,
}

pub(crate) struct Compiler {
    /// By position. The first is at the start of the log.
    snapshots: Vec<Process>,
    worker: Option<Process>,
    /// The time that replaying from the last snapshot would take.
    unsaved: Duration,
}

impl Compiler {
    /// A compiler that has no `checkpoint` to go back to is forked at once.
    pub(crate) fn new(channel: Channel, checkpoint: Option<Channel>) -> io::Result<Self> {
        let at_start = |channel| Process {
            position: 0,
            channel,
        };
        let worker = at_start(channel);
        let snapshots = vec![match checkpoint {
            Some(checkpoint) => at_start(checkpoint),
            None => snapshot(&worker)?,
        }];
        Ok(Self {
            snapshots,
            worker: Some(worker),
            unsaved: Duration::ZERO,
        })
    }

    /// Goes on from `other`, which has just started with what is the first `position` inputs here.
    pub(crate) fn adopt(&mut self, other: Self, position: usize) {
        let moved = |process: Process| Process {
            position,
            ..process
        };
        self.worker = other.worker.map(moved);
        for snapshot in other.snapshots {
            self.keep(moved(snapshot));
        }
    }

    /// Starts compiling `input` after the inputs of `log`.
    pub(crate) fn send(&mut self, log: &[Input], input: &Input) -> io::Result<()> {
        let worker = self.take_worker(log)?;
        if self.unsaved > WORTH_A_SNAPSHOT {
            self.keep(snapshot(&worker)?);
        }
        worker.channel.send(&Request::Compile(input))?;
        self.worker = Some(Process {
            position: log.len() + 1,
            ..worker
        });
        Ok(())
    }

    pub(crate) fn junction(
        &mut self,
        log: &[Input],
        question: &Input,
        offset: usize,
    ) -> io::Result<Junction> {
        let worker = self.take_worker(log)?;
        worker.channel.send(&Request::Junction(question, offset))?;
        let answer = worker.channel.receive()?;
        self.worker = Some(worker);
        Ok(answer)
    }

    fn take_worker(&mut self, log: &[Input]) -> io::Result<Process> {
        let alive = self
            .worker
            .take()
            .filter(|worker| !worker.channel.has_hung_up());
        alive.map_or_else(|| self.restore(log), Ok)
    }

    /// With `interruptible`, a signal ends the wait.
    pub(crate) fn receive(&mut self, interruptible: bool) -> io::Result<Output> {
        let worker = self.worker.as_ref().ok_or(io::ErrorKind::NotConnected)?;
        if interruptible && !worker.channel.wait() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let output: Output = worker.channel.receive()?;
        self.unsaved += output.cost;
        Ok(output)
    }

    /// Forgets every process that has seen more than the first `position` inputs.
    pub(crate) fn rewind(&mut self, position: usize) {
        self.snapshots
            .retain(|snapshot| snapshot.position <= position);
        self.worker.take_if(|worker| worker.position > position);
    }

    fn restore(&mut self, log: &[Input]) -> io::Result<Process> {
        self.snapshots
            .retain(|snapshot| !snapshot.channel.has_hung_up());
        let nearest = self.snapshots.last().ok_or(io::ErrorKind::NotConnected)?;
        let (channel, far) = Channel::pair()?;
        nearest
            .channel
            .send_with(&Wake::Resume(Input::default()), &[far.as_fd()])?;
        drop(far);
        let missed = &log[nearest.position..];
        missed
            .iter()
            .try_for_each(|input| channel.send(&Request::Replay(input)))?;
        // Errors come in bunches, so the replay is saved for the next.
        self.unsaved = if missed.len() > 2 {
            Duration::MAX
        } else {
            Duration::ZERO
        };
        Ok(Process {
            position: log.len(),
            channel,
        })
    }

    /// Keeps recent snapshots close together and old ones far apart.
    fn keep(&mut self, snapshot: Process) {
        self.unsaved = Duration::ZERO;
        let now = snapshot.position;
        self.snapshots.push(snapshot);
        if self.snapshots.len() > MAX_SNAPSHOTS {
            let gap_per_age = |index: &usize| {
                let [before, own, after] =
                    [index - 1, *index, index + 1].map(|at| self.snapshots[at].position);
                1000 * (after - before) / (now - own + 1)
            };
            let least_useful = (1..MAX_SNAPSHOTS).min_by_key(gap_per_age).unwrap_or(1);
            self.snapshots.remove(least_useful);
        }
    }
}

fn snapshot(worker: &Process) -> io::Result<Process> {
    let (channel, far) = Channel::pair()?;
    worker
        .channel
        .send_with(&Request::<()>::Snapshot, &[far.as_fd()])?;
    Ok(Process {
        position: worker.position,
        channel,
    })
}
