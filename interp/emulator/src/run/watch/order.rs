//! Which accesses of a launch come before which, whatever the schedule.
//!
//! Barriers and warp instructions are followed exactly. Flags, locks and fences are not matched to
//! their addresses: an access counts as earlier if its block has released anything since, and the
//! later block has acquired anything. That can hide a race, and never invents one.

use std::collections::HashMap;

use crate::run::warp::{LANES, lanes};

/// Who made an access, and when by the clock of that block. There are three for each word.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, packed(2))]
pub(super) struct Moment {
    pub(super) block: u32,
    pub(super) time: u32,
    pub(super) thread: u16,
}

/// When each block last released, for those that have.
pub(super) type Releases = HashMap<u32, u32>;

/// What the lanes of one warp know of each other.
#[derive(Clone, Default)]
struct Warp {
    /// When they last all met.
    met: u32,
    /// For each lane: up to when it knows of each other's accesses. Empty until only some meet.
    known: Vec<[u32; LANES]>,
}

/// The clock of a block. Each time in it is the last that an event covers, and zero is never.
pub(super) struct Clock {
    pub(super) now: u32,
    barrier: u32,
    released: u32,
    acquired: u32,
    warps: Vec<Warp>,
}

impl Clock {
    pub(super) fn new(threads: usize) -> Self {
        Self {
            now: 1,
            barrier: 0,
            released: 0,
            acquired: 0,
            warps: vec![Warp::default(); threads.div_ceil(LANES)],
        }
    }

    /// Once it runs out, every access counts as covered.
    fn tick(&mut self) -> u32 {
        let before = self.now;
        self.now = before.saturating_add(1);
        before
    }

    /// One for some of the threads counts as one for all.
    pub(super) fn barrier(&mut self) {
        self.barrier = self.tick();
    }

    pub(super) fn release(&mut self) -> u32 {
        self.released = self.tick();
        self.released
    }

    pub(super) fn acquire(&mut self) {
        self.acquired = self.tick();
    }

    /// The lanes of `group` meet, which `everyone` says are all that are live.
    pub(super) fn meet(&mut self, warp: usize, group: u32, everyone: bool) {
        let (time, warp) = (self.tick(), &mut self.warps[warp]);
        if everyone {
            warp.met = time;
            return;
        }
        warp.known.resize(LANES, [0; LANES]);
        let mut together = [0; LANES];
        for lane in lanes(group) {
            warp.known[lane][lane] = time;
            for (best, own) in together.iter_mut().zip(warp.known[lane]) {
                *best = own.max(*best);
            }
        }
        lanes(group).for_each(|lane| warp.known[lane] = together);
    }

    /// Whether `earlier` is sure to come before `later`, which is now and in this block.
    pub(super) fn orders(&self, earlier: Moment, later: Moment, releases: &Releases) -> bool {
        if earlier.block != later.block {
            let released = || releases.get(&{ earlier.block }).copied().unwrap_or(0);
            return self.acquired != 0 && earlier.time <= released();
        }
        if earlier.thread == later.thread
            || earlier.time <= self.barrier.max(self.released.min(self.acquired))
        {
            return true;
        }
        let [theirs, own] = [earlier.thread, later.thread].map(usize::from);
        let warp = &self.warps[own / LANES];
        let known = warp.known.get(own % LANES);
        theirs / LANES == own / LANES
            && earlier.time <= warp.met.max(known.map_or(0, |row| row[theirs % LANES]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moment(clock: &Clock, thread: u16) -> Moment {
        Moment {
            block: 0,
            time: clock.now,
            thread,
        }
    }

    #[test]
    fn meetings_of_some_lanes_pass_on_what_each_knows() {
        let mut clock = Clock::new(64);
        let write = moment(&clock, 0);
        clock.meet(0, 0b011, false);
        clock.meet(0, 0b110, false);
        let knows =
            |clock: &Clock, thread| clock.orders(write, moment(clock, thread), &Releases::new());
        assert_eq!(
            [2, 3, 34].map(|thread| knows(&clock, thread)),
            [true, false, false]
        );
        clock.barrier();
        assert!(knows(&clock, 34));
    }
}
