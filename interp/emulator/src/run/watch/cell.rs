//! The accesses to one word that could still race, and the rules for when two of them do.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Action;
use super::order::Clock;
use crate::run::warp::LANES;

const THREAD_BITS: u32 = 10;
/// Past this many, any thread may read a value that several have stored.
const MAX_EQUAL_STORES: usize = 2048;

/// An access, by the clock of its block. With no time there was none.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Record {
    pub(super) block: u32,
    pub(super) time: u32,
    pub(super) site: u16,
    /// The thread, and the action above it.
    who: u16,
}

impl Record {
    #[inline(always)]
    pub(super) fn new((block, time): (u32, u32), thread: u16, action: Action, site: u16) -> Self {
        Self {
            block,
            time,
            site,
            who: thread | u16::from(action.0) << THREAD_BITS,
        }
    }

    #[inline(always)]
    pub(super) fn thread(self) -> u16 {
        self.who & ((1 << THREAD_BITS) - 1)
    }

    #[inline(always)]
    pub(super) fn action(self) -> Action {
        Action((self.who >> THREAD_BITS) as u8)
    }

    #[inline(always)]
    fn is_beside(self, new: Self, clock: &Clock) -> bool {
        self.time != 0 && !clock.orders(self, new.thread())
    }

    #[inline(always)]
    fn shares_warp(self, other: Self) -> bool {
        self.block == other.block && usize::from(self.thread() ^ other.thread()) < LANES
    }

    #[inline(always)]
    fn races(self, new: Self, clock: &Clock) -> bool {
        let either = self.action() | new.action();
        let is_out_of_scope =
            either.has(Action(Action::BLOCK_SCOPE.0 | Action::WRITES.0)) && self.block != new.block;
        // Lanes that count on staying in step draw a warning, which only two volatile accesses can.
        let is_in_step = either.has(Action::VOLATILE)
            && self.shares_warp(new)
            && !(self.action().has(Action::VOLATILE) && new.action().has(Action::VOLATILE));
        (self.action().conflicts(new.action()) || is_out_of_scope)
            && self.is_beside(new, clock)
            && !is_in_step
    }

    /// How likely it is to race with a later access that `new` does not race with.
    #[inline(always)]
    fn worth_beside(self, new: Self, clock: &Clock) -> u8 {
        match self.is_beside(new, clock) {
            false => 0,
            true if self.block != new.block => 3,
            true => 2 - u8::from(self.shares_warp(new)),
        }
    }
}

/// What a block has done that makes some unordered accesses harmless.
#[derive(Default)]
pub(super) struct Excuses {
    /// By address: a plain write, and this block's unordered ones of the same value.
    equal_stores: FxHashMap<usize, (Record, Vec<Record>)>,
    /// The addresses whose strong accesses it has seen the result of, as the last to take a ticket has.
    pub(super) observed: FxHashSet<usize>,
    /// Whether a verdict has depended on a value.
    pub(super) used_values: bool,
}

impl Excuses {
    fn note_equal(&mut self, address: usize, first: Record, new: Record) {
        self.used_values = true;
        let (known, all) = self.equal_stores.entry(address).or_default();
        if std::mem::replace(known, first) != first {
            all.clear();
        }
        if all.len() < MAX_EQUAL_STORES && all.last().is_none_or(|last| last.who != new.who) {
            all.push(new);
        }
    }

    #[cold]
    fn cover(&self, address: usize, old: Record, new: Record, clock: &Clock) -> bool {
        if old.action().has(Action::STRONG) {
            return !new.action().has(Action::STRONG) && self.observed.contains(&address);
        }
        let stores = self.equal_stores.get(&address);
        let stores = stores.filter(|(first, _)| *first == old && !new.action().has(Action::WRITES));
        stores.is_some_and(|(_, all)| {
            let mut latest = all.iter().rev();
            all.len() == MAX_EQUAL_STORES || latest.any(|&store| !store.is_beside(new, clock))
        })
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    /// The last plain one.
    pub(super) write: Record,
    /// Of the reads since, and of the strong writes: the last, and the one that is furthest from it.
    pub(super) others: [[Record; 2]; 2],
}

impl Cell {
    /// Returns an access that races with `new`. `is_equal` says that it stores what `write` did.
    #[inline(always)]
    pub(super) fn note(
        &mut self,
        (address, mut new, is_equal): (usize, Record, bool),
        clock: &Clock,
        excuses: &mut Excuses,
    ) -> Option<Record> {
        let (write, writes) = (self.write, new.action().has(Action::WRITES));
        let mut is_plain_write = writes && !new.action().has(Action::STRONG);
        let is_past = write.block == clock.block && write.time <= clock.barrier;
        // Threads may all store one value, and each then read it.
        let repeats = is_plain_write && is_equal && write.time != 0 && !is_past;
        let mut races = |old: Record| {
            old.time != 0 && old.races(new, clock) && {
                let is_spared = repeats && !old.action().has(Action::WRITES | Action::STRONG);
                excuses.used_values |= is_spared;
                !is_spared && !excuses.cover(address, old, new, clock)
            }
        };
        if races(write) {
            return Some(write);
        }
        for pair in &self.others[usize::from(!writes)..] {
            if pair[0].time != 0
                && let Some(&old) = pair.iter().find(|&&old| races(old))
            {
                return Some(old);
            }
        }
        if repeats {
            if write.is_beside(new, clock) {
                excuses.note_equal(address, write, new);
            }
            // From now on it is like a read: only a store of another value races with it.
            (new.who, is_plain_write) = (new.who & !(1 << THREAD_BITS), false);
        }
        if is_plain_write {
            *self = Self::default();
            self.write = new;
        } else {
            let pair = &mut self.others[usize::from(new.action().has(Action::WRITES))];
            let [last, kept] = *pair;
            let keeps =
                last.time == 0 || kept.worth_beside(new, clock) > last.worth_beside(new, clock);
            *pair = [new, if keeps { kept } else { last }];
        }
        None
    }
}
