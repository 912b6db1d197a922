//! Hands tests to workers. A test that must wait for a GPU or for its group waits here, so that
//! its worker is free for other tests.

use std::collections::{HashMap, VecDeque};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::config::Group;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Needs {
    pub(super) group: Option<Group>,
    /// The GPUs that suit the test: the index of each, and how many tests it takes.
    pub(super) gpus: Vec<(usize, usize)>,
    /// All of `gpus` rather than one.
    pub(super) every_gpu: bool,
    pub(super) exclusive: bool,
}

pub(super) enum Work<'a, Fresh, Planned> {
    /// A test whose needs are not known yet.
    Fresh(Fresh),
    Ready(Planned, Lease<'a, Fresh, Planned>),
}

/// Gives back what a test holds when it is dropped.
pub(super) struct Lease<'a, Fresh, Planned> {
    queue: &'a Queue<Fresh, Planned>,
    needs: Needs,
    pub(super) gpus: Vec<usize>,
}

pub(super) struct Queue<Fresh, Planned> {
    state: Mutex<QueueState<Fresh, Planned>>,
    changed: Condvar,
}

struct QueueState<Fresh, Planned> {
    fresh: VecDeque<Fresh>,
    /// Tests with equal needs share a line, so a search does not grow with their number.
    waiting: Vec<(Needs, VecDeque<Planned>)>,
    usage: Usage,
    sleepers: usize,
    /// Leases out. A worker with nothing to do stays while there are any, or others could not
    /// take over the tests that a returned lease lets go.
    leases: usize,
}

#[derive(Default)]
struct Usage {
    groups: HashMap<String, usize>,
    gpus: HashMap<usize, usize>,
}

impl<Fresh, Planned> Queue<Fresh, Planned> {
    pub(super) fn new(tests: Vec<Fresh>) -> Self {
        let state = QueueState {
            fresh: tests.into(),
            waiting: Vec::new(),
            usage: Usage::default(),
            sleepers: 0,
            leases: 0,
        };
        Self {
            state: Mutex::new(state),
            changed: Condvar::new(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, QueueState<Fresh, Planned>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The caller must ask for `next` again, so a planned test always has a worker left to run it.
    pub(super) fn add_planned(&self, needs: Needs, test: Planned) {
        let mut state = self.lock();
        match state.waiting.iter_mut().find(|line| line.0 == needs) {
            Some((_, line)) => line.push_back(test),
            None => state.waiting.push((needs, [test].into())),
        }
    }

    /// Blocks while tests are waiting and none can start.
    pub(super) fn next(&self) -> Option<Work<'_, Fresh, Planned>> {
        let mut guard = self.lock();
        loop {
            let state = &mut *guard;
            for (needs, line) in state.waiting.iter_mut().filter(|line| !line.1.is_empty()) {
                if let Some(gpus) = state.usage.find_room(needs) {
                    state.usage.change(needs, &gpus, usize::wrapping_add);
                    state.leases += 1;
                    return Some(Work::Ready(
                        line.pop_front()?,
                        Lease {
                            queue: self,
                            needs: needs.clone(),
                            gpus,
                        },
                    ));
                }
            }
            if let Some(test) = state.fresh.pop_front() {
                return Some(Work::Fresh(test));
            }
            if state.leases == 0 {
                return None;
            }
            state.sleepers += 1;
            guard = self
                .changed
                .wait(guard)
                .unwrap_or_else(PoisonError::into_inner);
            guard.sleepers -= 1;
        }
    }
}

impl<Fresh, Planned> Drop for Lease<'_, Fresh, Planned> {
    fn drop(&mut self) {
        let mut state = self.queue.lock();
        state
            .usage
            .change(&self.needs, &self.gpus, usize::wrapping_sub);
        state.leases -= 1;
        if state.sleepers > 0 {
            self.queue.changed.notify_all();
        }
    }
}

impl Usage {
    /// The GPUs for a test to take, if it can start now.
    fn find_room(&self, needs: &Needs) -> Option<Vec<usize>> {
        if needs.group.as_ref().is_some_and(|group| {
            self.groups
                .get(&group.name)
                .is_some_and(|&used| used >= group.limit)
        }) {
            return None;
        }
        let load = |gpu: &usize| self.gpus.get(gpu).copied().unwrap_or(0);
        let free = needs
            .gpus
            .iter()
            .filter(|(gpu, limit)| load(gpu) < if needs.exclusive { 1 } else { *limit })
            .map(|gpu| gpu.0);
        if needs.every_gpu || needs.gpus.is_empty() {
            Some(free.collect::<Vec<_>>()).filter(|free| free.len() == needs.gpus.len())
        } else {
            free.min_by_key(load).map(|gpu| vec![gpu])
        }
    }

    fn change(&mut self, needs: &Needs, gpus: &[usize], by: fn(usize, usize) -> usize) {
        if let Some(group) = &needs.group {
            let used = self.groups.entry(group.name.clone()).or_default();
            *used = by(*used, 1);
        }
        for &gpu in gpus {
            let used = self.gpus.entry(gpu).or_default();
            *used = by(*used, if needs.exclusive { usize::MAX } else { 1 });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Names = Queue<&'static str, &'static str>;

    fn on_gpus(gpus: &[usize]) -> Needs {
        Needs {
            gpus: gpus.iter().map(|&gpu| (gpu, 2)).collect(),
            ..Needs::default()
        }
    }

    fn start<'a>(
        queue: &'a Names,
        name: &str,
        gpus: &[usize],
    ) -> Lease<'a, &'static str, &'static str> {
        let Some(Work::Ready(test, lease)) = queue.next() else {
            panic!("{name} is not ready")
        };
        assert_eq!((test, &lease.gpus[..]), (name, gpus));
        lease
    }

    #[test]
    fn gpu_tests_spread_up_to_the_limit_while_others_go_on() {
        let queue = Names::new(vec!["host"]);
        ["a", "b", "c", "d", "e"]
            .into_iter()
            .for_each(|name| queue.add_planned(on_gpus(&[0, 1]), name));
        let [_a, b, _c, _d] =
            [("a", 0), ("b", 1), ("c", 0), ("d", 1)].map(|(name, gpu)| start(&queue, name, &[gpu]));
        assert!(matches!(queue.next(), Some(Work::Fresh("host"))));
        drop(b);
        start(&queue, "e", &[1]);
    }

    #[test]
    fn an_exclusive_test_is_alone_on_its_gpu() {
        let queue = Names::new(vec!["first", "second"]);
        queue.add_planned(on_gpus(&[0]), "before");
        let before = start(&queue, "before", &[0]);
        queue.add_planned(
            Needs {
                exclusive: true,
                ..on_gpus(&[0])
            },
            "alone",
        );
        assert!(matches!(queue.next(), Some(Work::Fresh("first"))));
        drop(before);
        let alone = start(&queue, "alone", &[0]);
        queue.add_planned(
            Needs {
                every_gpu: true,
                ..on_gpus(&[0, 1])
            },
            "both",
        );
        assert!(matches!(queue.next(), Some(Work::Fresh("second"))));
        drop(alone);
        start(&queue, "both", &[0, 1]);
        assert!(queue.next().is_none());
    }
}
