//! The fork server's list of executors that keep their CUDA context from one test to the next.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use nix::unistd::Pid;

use super::client::Job;
use warplit_base::channel::Channel;

/// The driver creates contexts one after another, so more workers than this pay off only for slow
/// tests. Those get one more for each file that is compiled, and whenever no test has ended for
/// [`PATIENCE`].
const AT_ONCE: usize = 4;
pub(super) const PATIENCE: Duration = Duration::from_millis(250);
/// About how long a new worker's context holds up the others.
const CONTEXT_TIME: Duration = Duration::from_millis(400);

/// What a process cannot change once it has started CUDA.
type Traits = Vec<(OsString, OsString)>;

pub(super) struct Worker {
    pub(super) pid: Pid,
    /// Jobs go down it, and their exit statuses come back.
    pub(super) control: Channel,
    traits: Traits,
    idle: bool,
}

pub(super) struct Workers {
    pub(super) all: Vec<Worker>,
    waiting: VecDeque<(Job, Vec<OwnedFd>)>,
    /// When to add a worker, if no test has ended by then.
    deadline: Instant,
    /// How many more workers the files that are being compiled call for.
    compiling: usize,
}

pub(super) enum Step {
    /// That worker has taken the job whose events go to this socket.
    Assigned(Pid, OwnedFd),
    /// The job needs a new worker.
    Fork(Job, Vec<OwnedFd>),
}

fn traits_of(job: &Job) -> Traits {
    let matters = |name: &OsString| {
        ["CUDA_", "LD_", "NVIDIA_"]
            .iter()
            .any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
    };
    let last_values: std::collections::BTreeMap<_, _> = job
        .variables
        .iter()
        .filter(|(name, _)| matters(name))
        .cloned()
        .collect();
    last_values.into_iter().collect()
}

impl Workers {
    pub(super) fn new() -> Self {
        Self {
            all: Vec::new(),
            waiting: VecDeque::new(),
            deadline: Instant::now(),
            compiling: 0,
        }
    }

    pub(super) fn enqueue(&mut self, job: Job, fds: Vec<OwnedFd>) {
        self.waiting.push_back((job, fds));
    }

    pub(super) fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub(super) fn add(&mut self, pid: Pid, control: Channel, job: &Job) {
        self.all.push(Worker {
            pid,
            control,
            traits: traits_of(job),
            idle: false,
        });
        self.deadline = self.deadline.max(Instant::now() + PATIENCE) + CONTEXT_TIME;
        self.compiling = self.compiling.saturating_sub(1);
    }

    pub(super) fn note_compiling(&mut self) {
        self.compiling += 1;
    }

    /// Reads what the worker at `position` has to say: its job's status, or nothing if it is gone.
    pub(super) fn hear(&mut self, position: usize) -> Option<(Pid, u8)> {
        let worker = &mut self.all[position];
        let Ok(status) = worker.control.receive() else {
            self.all.swap_remove(position);
            return None;
        };
        (worker.idle, self.deadline, self.compiling) = (true, Instant::now() + PATIENCE, 0);
        Some((worker.pid, status))
    }

    /// What can be done now for the job that has waited longest.
    pub(super) fn step(&mut self) -> Option<Step> {
        let (job, fds) = self.waiting.front()?;
        let traits = traits_of(job);
        let streams: Vec<_> = fds.iter().map(AsFd::as_fd).collect();
        for worker in self.all.iter_mut().filter(|worker| worker.traits == traits) {
            if std::mem::take(&mut worker.idle) && worker.control.send_with(job, &streams).is_ok() {
                return Some(Step::Assigned(
                    worker.pid,
                    self.waiting.pop_front()?.1.swap_remove(0),
                ));
            }
        }
        let alike = self
            .all
            .iter()
            .filter(|worker| worker.traits == traits)
            .count();
        if alike >= AT_ONCE && self.compiling == 0 && Instant::now() < self.deadline {
            return None;
        }
        // Tests that each have settings of their own must not pile up idle contexts.
        let idle: Vec<_> = self
            .all
            .iter()
            .filter(|worker| worker.idle)
            .map(|worker| worker.pid)
            .collect();
        self.all
            .retain(|worker| !idle.iter().skip(4 * AT_ONCE).any(|&pid| pid == worker.pid));
        self.waiting
            .pop_front()
            .map(|(job, fds)| Step::Fork(job, fds))
    }
}
