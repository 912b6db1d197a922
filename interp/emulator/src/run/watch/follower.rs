//! Takes a block's accesses to the lines that they touch.

use super::cell::{Excuses, Record};
use super::cluster::Member;
use super::line::{Entry, LINE, Line, WORDS};
use super::order::Clock;
use super::shadow::Held;
use super::{Action, Watch};
use crate::pages::PAGE;
use crate::run::shared;

const LOG_SIZE: usize = 512;

/// Accesses that the shadow has yet to see.
#[derive(Default)]
pub(super) struct Log {
    /// Each with how many of the next threads took the next elements of its line.
    pub(super) runs: Vec<(Entry, u8)>,
    /// What those stored, run after run.
    pub(super) values: Vec<u32>,
}

impl Log {
    /// `values` are those of `first`, and then at least those of the `others`.
    #[inline(always)]
    pub(super) fn add_run(&mut self, mut first: Entry, values: &[u32], others: usize) {
        if first.action.has(Action::WRITES) {
            first.value = values[0];
            // The usual length, which then takes no call.
            match values[1..].first_chunk::<{ WORDS - 1 }>() {
                Some(all) if others == WORDS - 1 => self.values.extend_from_slice(all),
                _ => self.values.extend(values[1..].iter().take(others)),
            }
        }
        self.runs.push((first, others as u8));
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    #[inline(always)]
    pub(super) fn is_full(&self) -> bool {
        self.runs.len() >= LOG_SIZE
    }

    pub(super) fn clear(&mut self) {
        self.runs.clear();
        self.values.clear();
    }
}

pub(super) struct BlockState {
    pub(super) clock: Clock,
    pub(super) excuses: Excuses,
    /// The lines of each slot of shared memory.
    shared: Vec<Vec<Line>>,
    /// How many accesses have been followed.
    pub(super) cost: u64,
    /// The first race of volatile accesses, which may be on purpose.
    pub(super) doubt: Option<Race>,
}

impl BlockState {
    pub(super) fn new(block: u32) -> Self {
        Self {
            clock: Clock::new(block),
            excuses: Excuses::default(),
            shared: Vec::new(),
            cost: 0,
            doubt: None,
        }
    }

    pub(super) fn begin(&mut self, block: u32) {
        self.clock.begin(block);
        self.excuses = Excuses::default();
        self.shared.iter_mut().flatten().for_each(Line::forget);
    }
}

pub(super) struct Race {
    /// In the order in which they were seen. The bytes are those of the second.
    pub(super) both: [Record; 2],
    pub(super) address: usize,
    pub(super) size: usize,
}

impl Race {
    /// Whether neither access is plain, though they are not both atomic.
    pub(super) fn is_volatile(&self) -> bool {
        let either = self.both[0].action() | self.both[1].action();
        let is_marked =
            |it: &Record| it.action().has(Action::VOLATILE) || it.action().has(Action::STRONG);
        either.has(Action::VOLATILE) && self.both.iter().all(is_marked)
    }
}

/// It keeps pages of the shadow locked, so it must not outlive the call that made it.
pub(super) struct Follower<'w> {
    state: &'w mut BlockState,
    watch: &'w Watch,
    held: Held<'w>,
    cluster: Option<(&'w Member, Box<Held<'w>>)>,
}

#[inline(always)]
fn shared_line<'s>(
    slots: &'s mut Vec<Vec<Line>>,
    slot: usize,
    address: usize,
    clock: &Clock,
) -> Option<&'s mut Line> {
    let index = address.checked_sub(shared::address_of(slot))? / LINE;
    if slots.len() <= slot {
        slots.resize(slot + 1, Vec::new());
    }
    let lines = &mut slots[slot];
    if lines.len() <= index {
        lines.resize(index + 1, Line::EMPTY);
    }
    lines[index].forget_up_to(clock.barrier);
    Some(&mut lines[index])
}

impl<'w> Follower<'w> {
    #[inline(always)]
    pub(super) fn new(
        state: &'w mut BlockState,
        watch: &'w Watch,
        member: Option<&'w Member>,
    ) -> Self {
        let held = Held::new(&watch.shadow);
        let cluster = member.map(|member| (member, Box::new(Held::new(&member.shadow))));
        Self {
            state,
            watch,
            held,
            cluster,
        }
    }

    pub(super) fn note_all(&mut self, log: &Log) -> Result<(), Race> {
        let mut stored = &log.values[..];
        for &(entry, others) in &log.runs {
            let mut values = &[0; LINE][..others.into()];
            if entry.action.has(Action::WRITES) {
                (values, stored) = stored.split_at(others.into());
            }
            self.note_run(entry, values)?;
        }
        Ok(())
    }

    /// `first`, and for each of `values` an access by the next thread to the next element.
    /// If there are any, they all lie within one line.
    #[inline(always)]
    fn note_run(&mut self, first: Entry, values: &[u32]) -> Result<(), Race> {
        let (address, size) = (first.address, usize::from(first.size));
        if address % LINE + size > LINE {
            return self.note_across_lines(first);
        }
        let Self {
            state,
            watch,
            held,
            cluster,
        } = self;
        let BlockState { clock, excuses, .. } = state;
        let line = match (shared::slot_of(address), cluster) {
            (Some(_), Some((member, held))) => (held.page(member.public(address), |_| true))
                .map(|lines| &mut lines[address % PAGE / LINE]),
            (Some(slot), None) => shared_line(&mut state.shared, slot, address, clock),
            (None, _) => (held.page(address, |page| watch.is_allocated(page)))
                .map(|lines| &mut lines[address % PAGE / LINE]),
        };
        let Some(line) = line else {
            return Ok(());
        };
        state.cost += 1 + values.len() as u64;
        if line.note_whole(first, values, clock) {
            return Ok(());
        }
        let (mut entry, mut rest) = (first, values);
        loop {
            if let Some(old) = line.note(entry, clock, excuses)
                && !entry.action.has(Action::ALONE)
            {
                let new = Record::new(clock.moment(), entry.thread, entry.action, entry.site);
                let (both, address) = ([old, new], entry.address);
                let race = Race {
                    both,
                    address,
                    size,
                };
                if !race.is_volatile() {
                    return Err(race);
                }
                state.doubt.get_or_insert(race);
            }
            if rest.is_empty() || line.extend(entry, rest) {
                return Ok(());
            }
            (entry.address, entry.thread) = (entry.address + size, entry.thread + 1);
            (entry.value, rest) = (rest[0], &rest[1..]);
        }
    }

    #[cold]
    fn note_across_lines(&mut self, entry: Entry) -> Result<(), Race> {
        let size = LINE - entry.address % LINE;
        let mut parts = [entry; 2];
        parts[0].size = size as u8;
        (parts[1].address, parts[1].size) = (entry.address + size, entry.size - size as u8);
        parts
            .into_iter()
            .try_for_each(|part| self.note_run(part, &[]))
    }
}
