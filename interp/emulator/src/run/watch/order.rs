//! Which accesses of a launch come before which, whatever the schedule.
//!
//! Each block counts its own time. Barriers for the whole block and warp instructions are a few
//! numbers. All else is a vector clock: a fence takes a copy of the thread's, a strong write leaves
//! that copy at its address, and a strong read joins what it finds there.

use rustc_hash::FxHashMap;

use super::cell::Record;
use super::knowledge::Knowledge;
use crate::run::warp::{LANES, lanes};

/// A block has a key for each thread, then for each warp, and one for itself.
const FIRST_WARP: usize = 1024;
const WHOLE_BLOCK: usize = 2047;

fn key(block: u32, part: usize) -> u64 {
    u64::from(block) << 11 | part as u64
}

/// What the lanes of one warp know of each other.
#[derive(Clone, Default)]
struct Warp {
    /// When they last all met.
    met: u32,
    /// For each lane: up to when it knows of each other's accesses. Empty until only some meet.
    known: Vec<[u32; LANES]>,
}

#[derive(Clone, Default)]
struct Signals {
    /// The accesses that come before the thread's next.
    known: Knowledge,
    /// Those that a strong write of the thread passes on within its block, and to any block.
    for_block: Knowledge,
    for_grid: Knowledge,
}

impl Signals {
    fn join(&mut self, other: &Self) {
        self.known.join(&other.known);
        self.for_block.join(&other.for_block);
        self.for_grid.join(&other.for_grid);
    }
}

/// The clock of a block. Each time in it is the last that an event covers, and zero is never.
#[derive(Default)]
pub(super) struct Clock {
    pub(super) block: u32,
    pub(super) now: u32,
    pub(super) barrier: u32,
    warps: [Warp; FIRST_WARP / LANES],
    /// What all threads have, and what some have gained since the last barrier.
    common: Signals,
    own: FxHashMap<usize, Signals>,
    /// What this block's threads have left at each address, for each other.
    left: FxHashMap<usize, Knowledge>,
    /// From those that have arrived at each barrier with a count.
    arrived: FxHashMap<usize, Signals>,
}

impl Clock {
    pub(super) fn new(block: u32) -> Self {
        Self {
            block,
            now: 1,
            ..Self::default()
        }
    }

    /// Starts again, for another block.
    pub(super) fn begin(&mut self, block: u32) {
        if self.now > 1 || !self.own.is_empty() || !self.left.is_empty() {
            for warp in &mut self.warps {
                warp.met = 0;
                warp.known.clear();
            }
            self.common = Signals::default();
            self.own.clear();
            self.left.clear();
            self.arrived.clear();
        }
        (self.block, self.now, self.barrier) = (block, 1, 0);
    }

    #[inline(always)]
    pub(super) fn moment(&self) -> (u32, u32) {
        (self.block, self.now)
    }

    /// Once it runs out, every access counts as covered.
    fn tick(&mut self) -> u32 {
        let before = self.now;
        self.now = before.saturating_add(1);
        before
    }

    pub(super) fn pass_barrier(&mut self) {
        self.barrier = self.tick();
        if !self.own.is_empty() {
            self.own.drain().for_each(|(_, own)| self.common.join(&own));
        }
    }

    /// The lanes of `group` meet, which `everyone` says are all that are live.
    pub(super) fn meet(&mut self, number: usize, group: u32, everyone: bool) {
        let threads = || lanes(group).map(|lane| number * LANES + lane);
        if !self.own.is_empty() && threads().any(|thread| self.own.contains_key(&thread)) {
            let mut together = Signals::default();
            let each = threads().filter_map(|thread| self.own.get(&thread));
            each.for_each(|own| together.join(own));
            self.own
                .extend(threads().map(|thread| (thread, together.clone())));
        }
        let (time, warp) = (self.tick(), &mut self.warps[number]);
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

    /// Everything that comes before the thread's next access.
    fn past_of(&mut self, thread: usize) -> Knowledge {
        let (mut past, time) = (self.common.known.clone(), self.tick());
        self.own.get(&thread).inspect(|own| past.join(&own.known));
        let (number, warp) = (thread / LANES, &self.warps[thread / LANES]);
        let others = warp.known.get(thread % LANES).into_iter().flatten();
        let others = (number * LANES..).zip(others.copied());
        let newer = others.chain([(FIRST_WARP + number, warp.met)]);
        let newer = newer.filter(|&(_, time)| time > self.barrier.max(warp.met.saturating_sub(1)));
        for (part, time) in newer.chain([(WHOLE_BLOCK, self.barrier), (thread, time)]) {
            past.learn(key(self.block, part), time);
        }
        past
    }

    pub(super) fn fence(&mut self, thread: usize, is_for_block: bool) {
        let past = self.past_of(thread);
        let own = self.own.entry(thread).or_default();
        match is_for_block {
            true => own.for_block = past,
            false => own.for_grid = past,
        }
    }

    /// The thread is about to make a strong write. Returns what that tells other blocks, which is
    /// as much as its own if they count as near.
    pub(super) fn release(&mut self, thread: usize, address: usize, is_near: bool) -> Knowledge {
        let mut all = self.common.clone();
        self.own.get(&thread).inspect(|own| all.join(own));
        all.for_block.join(&all.for_grid);
        if !all.for_block.is_empty() {
            self.left.entry(address).or_default().join(&all.for_block);
        }
        if is_near { all.for_block } else { all.for_grid }
    }

    /// The thread has made a strong read, of an address at which other blocks left `from_grid`.
    pub(super) fn acquire(&mut self, thread: usize, address: usize, from_grid: &Knowledge) {
        let from_block = self.left.get(&address);
        if from_block.is_none() && from_grid.is_empty() {
            return;
        }
        // What has been through a fence needs no second one to be passed on.
        let own = self.own.entry(thread).or_default();
        own.known.join(from_grid);
        own.for_grid.join(from_grid);
        if let Some(from_block) = from_block {
            own.known.join(from_block);
            own.for_block.join(from_block);
        }
    }

    /// At a barrier that only some threads use.
    pub(super) fn arrive(&mut self, thread: usize, barrier: usize) {
        let (past, all) = (self.past_of(thread), self.arrived.entry(barrier));
        let all = all.or_default();
        all.known.join(&past);
        self.own.get(&thread).inspect(|own| all.join(own));
    }

    pub(super) fn leave(&mut self, threads: &[usize], barrier: usize) {
        let all = self.arrived.remove(&barrier).unwrap_or_default();
        self.own
            .extend(threads.iter().map(|&thread| (thread, all.clone())));
    }

    /// Whether `earlier` is sure to come before what `thread` of this block does now.
    #[inline(always)]
    pub(super) fn orders(&self, earlier: Record, thread: u16) -> bool {
        let is_near = earlier.block == self.block;
        if is_near && (earlier.time <= self.barrier || earlier.thread() == thread) {
            return true;
        }
        let (theirs, own) = (usize::from(earlier.thread()), usize::from(thread));
        if is_near && theirs / LANES == own / LANES {
            let warp = &self.warps[own / LANES];
            let known = warp.known.get(own % LANES);
            if earlier.time <= warp.met.max(known.map_or(0, |row| row[theirs % LANES])) {
                return true;
            }
        }
        !(self.own.is_empty() && self.common.known.is_empty()) && self.knows(earlier, own)
    }

    fn knows(&self, earlier: Record, thread: usize) -> bool {
        let theirs = usize::from(earlier.thread());
        let keys = [WHOLE_BLOCK, theirs, FIRST_WARP + theirs / LANES];
        let covers = |signals: &Signals| {
            let mut times = keys.iter().map(|&part| key(earlier.block, part));
            times.any(|key| signals.known.time_of(key) >= earlier.time)
        };
        covers(&self.common) || self.own.get(&thread).is_some_and(covers)
    }
}

#[cfg(test)]
mod tests {
    use super::super::Action;
    use super::*;

    fn write(clock: &Clock, thread: u16) -> Record {
        Record::new(clock.moment(), thread, Action::WRITES, 0)
    }

    #[test]
    fn meetings_of_some_lanes_pass_on_what_each_knows() {
        let mut clock = Clock::new(0);
        let write = write(&clock, 0);
        clock.meet(0, 0b011, false);
        clock.meet(0, 0b110, false);
        let known = [2, 3, 34].map(|thread| clock.orders(write, thread));
        assert_eq!(known, [true, false, false]);
        clock.pass_barrier();
        assert!(clock.orders(write, 34));
    }

    #[test]
    fn a_flag_tells_of_what_came_before_the_fence() {
        let (mut writer, mut reader) = (Clock::new(0), Clock::new(1));
        let before_barrier = write(&writer, 5);
        writer.pass_barrier();
        let (beside, own) = (write(&writer, 5), write(&writer, 0));
        writer.fence(0, false);
        let after_fence = write(&writer, 0);
        reader.acquire(7, 64, &writer.release(0, 64, false));
        let known = [before_barrier, beside, own, after_fence].map(|it| reader.orders(it, 7));
        assert_eq!(known, [true, false, true, false]);
        assert!(!reader.orders(own, 8));
    }
}
