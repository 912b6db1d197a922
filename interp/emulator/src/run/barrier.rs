//! The barriers of one block.

use super::bit_of_site;
use super::surroundings::Surroundings;
use super::warp::{LANES, Warp};
use warplit_base::checks::Check;

const BARRIERS: usize = 16;
/// In place of a barrier's number, the barrier of the cluster. One either arrives there, or waits.
pub(crate) const CLUSTER_BARRIER: u32 = 1 << 16;

/// Some lanes of one warp: its number, and their bits.
pub(super) type Party = (usize, u32);

fn first_thread((warp, lanes): Party) -> usize {
    warp * LANES + lanes.trailing_zeros() as usize
}

fn threads((warp, set): Party) -> impl Iterator<Item = usize> {
    super::warp::lanes(set).map(move |lane| warp * LANES + lane)
}

#[derive(Clone, Copy)]
pub(super) struct Arrival {
    /// Which instruction it is, if all threads must arrive at the same one; else 0.
    pub(super) site: u32,
    pub(super) barrier: u32,
    /// How many threads it waits for; 0 for all.
    pub(super) count: u32,
    /// How many of the threads that arrive have a predicate that holds.
    pub(super) votes: u32,
    pub(super) waits: bool,
}

impl Arrival {
    /// Whether the barrier may be for only some of the block.
    fn is_partial(self) -> bool {
        self.count != 0 || !self.waits
    }
}

/// A thread that waits at a barrier which others never reach, and one that waits elsewhere.
#[derive(Clone, Copy)]
pub(super) struct Misuse {
    pub(super) thread: usize,
    pub(super) other: Option<usize>,
}

#[derive(Default)]
struct Barrier {
    /// The first thread to arrive.
    first: Option<(usize, Arrival)>,
    arrived: u32,
    votes: u32,
    waiting: Vec<Party>,
}

#[derive(Default)]
pub(super) struct Barriers {
    all: [Barrier; BARRIERS],
    /// A bit for each at which a thread has arrived.
    in_use: u32,
    /// How many threads have not ended.
    pub(super) live: u32,
}

impl Barriers {
    /// For a new block. Threads of the last may have arrived somewhere, and not waited.
    pub(super) fn start(&mut self, threads: u32) {
        if self.in_use != 0 {
            *self = Self::default();
        }
        self.live = threads;
    }

    /// The first thread that waits at each barrier.
    pub(super) fn first_waiters(&self) -> impl Iterator<Item = usize> {
        let firsts = self.all.iter().filter_map(|one| one.waiting.first());
        firsts.copied().map(first_thread)
    }

    /// `lanes` of `warp` have ended, so no barrier waits for them.
    pub(super) fn leave(
        &mut self,
        block: &Surroundings,
        warps: &mut [Warp],
        warp: usize,
        lanes: u32,
    ) -> Result<(), Misuse> {
        warps[warp].live &= !lanes;
        self.live -= lanes.count_ones();
        let mut in_use = super::warp::lanes(self.in_use);
        match in_use.find(|&number| self.all[number].arrived >= self.live) {
            Some(number) => self.release(block, warps, number),
            None => Ok(()),
        }
    }

    pub(super) fn arrive(
        &mut self,
        block: &Surroundings,
        warps: &mut [Warp],
        party @ (warp, lanes): Party,
        arrival: Arrival,
    ) -> Result<(), Misuse> {
        if arrival.barrier == CLUSTER_BARRIER {
            warps[warp].reach_cluster_barrier(lanes, arrival.waits);
            return Ok(());
        }
        let (number, thread) = (arrival.barrier as usize % BARRIERS, first_thread(party));
        let barrier = &mut self.all[number];
        self.in_use |= 1 << number;
        let (first, expected) = *barrier.first.get_or_insert((thread, arrival));
        if arrival.site != expected.site
            && arrival.site != 0
            && expected.site != 0
            && block.launch.checks.has(Check::Barriers)
        {
            let (thread, other) = (first, Some(thread));
            return Err(Misuse { thread, other });
        }
        if let Some(watch) = block.watch.as_ref().filter(|_| expected.is_partial()) {
            threads(party).for_each(|thread| watch.arrive(number, thread));
        }
        barrier.arrived += lanes.count_ones();
        barrier.votes += arrival.votes;
        if arrival.waits {
            barrier.waiting.push(party);
        } else {
            warps[warp].ready |= lanes;
        }
        if barrier.arrived >= self.live || (1..=barrier.arrived).contains(&arrival.count) {
            return self.release(block, warps, number);
        }
        Ok(())
    }

    fn release(
        &mut self,
        block: &Surroundings,
        warps: &mut [Warp],
        number: usize,
    ) -> Result<(), Misuse> {
        let barrier = &mut self.all[number];
        self.in_use &= !(1 << number);
        let Some((thread, first)) = barrier.first.take() else {
            return Ok(());
        };
        if block.passed.get() & bit_of_site(first.site) != 0 {
            let other = None;
            return Err(Misuse { thread, other });
        }
        match &block.watch {
            Some(watch) if first.is_partial() => {
                let waiting = barrier.waiting.iter().copied().flat_map(threads);
                watch.leave(number, &waiting.collect::<Vec<_>>());
            }
            Some(watch) => watch.barrier(),
            None => {}
        }
        let answer = u64::from(barrier.votes) | u64::from(barrier.arrived - barrier.votes) << 32;
        let answers = &mut block.exchange.borrow_mut().answers;
        for party @ (warp, lanes) in barrier.waiting.drain(..) {
            answers[first_thread(party)] = answer;
            warps[warp].ready |= lanes;
        }
        (barrier.arrived, barrier.votes) = (0, 0);
        Ok(())
    }
}
