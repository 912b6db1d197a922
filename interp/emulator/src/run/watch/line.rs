//! What a launch has done to 64 bytes of memory.
//!
//! Mostly each thread keeps to its own element, or one thread has them all. That takes a few
//! numbers. Any other use splits the line into cells, each with the accesses that could still race.

use super::Action;
use super::cell::{Cell, Excuses, Record};
use super::order::Clock;

pub(crate) const LINE: usize = 64;
const WORD: usize = 4;
pub(super) const WORDS: usize = LINE / WORD;

/// An access of at most a line's size, as a kernel tells of it.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) address: usize,
    /// What a write stored. The words of a wide one are added up, each rotated by its number.
    pub(super) value: u32,
    pub(super) site: u16,
    pub(super) thread: u16,
    pub(super) action: Action,
    pub(super) size: u8,
}

impl Entry {
    #[inline(always)]
    pub(super) fn new(
        address: usize,
        size: usize,
        value: u32,
        thread: u16,
        (site, action): (u16, Action),
    ) -> Self {
        Self {
            address,
            value,
            site,
            thread,
            action,
            size: size as u8,
        }
    }
}

/// Plain accesses by one block at one time, of one size, with one site to read and one to write.
#[derive(Clone, Copy, Default)]
struct Pattern {
    block: u32,
    time: u32,
    sites: [u16; 2],
    /// The thread of the first access, and the one that its neighbours make that of the first byte.
    first: u16,
    lowest: u16,
    size: u8,
    /// Whether `first` made them all, and whether each element has the next thread.
    is_single: bool,
    is_stepped: bool,
}

#[derive(Clone)]
pub(super) struct Line {
    /// A bit for each byte: read and written plainly, and then the same by strong accesses.
    pub(super) masks: [u64; 4],
    pattern: Pattern,
    /// None, or one for each word, half of a word or byte.
    cells: Vec<Cell>,
    /// What the writes left. A wide one leaves a digest in each word.
    pub(super) values: [u8; LINE],
}

impl Line {
    pub(super) const EMPTY: Self = Self {
        masks: [0; 4],
        pattern: Pattern {
            block: 0,
            time: 0,
            sites: [0; 2],
            first: 0,
            lowest: 0,
            size: 0,
            is_single: false,
            is_stepped: false,
        },
        cells: Vec::new(),
        values: [0; LINE],
    };

    /// Keeps the room that its cells took.
    #[inline(always)]
    pub(super) fn forget(&mut self) {
        (self.masks, self.pattern.time) = ([0; 4], 0);
        self.cells.clear();
    }

    /// For shared memory, where nothing from before a barrier can race.
    #[inline(always)]
    pub(super) fn forget_up_to(&mut self, time: u32) {
        if self.pattern.time <= time {
            self.forget();
        }
    }

    /// The commonest run: each thread takes the next word of the whole line, as in any earlier run.
    /// Returns whether it was that, and so has been taken in.
    #[inline(always)]
    pub(super) fn note_whole(&mut self, first: Entry, others: &[u32], clock: &Clock) -> bool {
        let (old, writes) = (
            &mut self.pattern,
            usize::from(first.action.has(Action::WRITES)),
        );
        let Ok(others) = <&[u32; WORDS - 1]>::try_from(others) else {
            return false;
        };
        let is_alike = old.time == 0
            || (old.is_stepped
                && (old.block, old.time) == clock.moment()
                && (old.lowest, usize::from(old.size)) == (first.thread, WORD));
        if !(is_alike && usize::from(first.size) == WORD && first.action.is_plain()) {
            return false;
        }
        (old.block, old.time) = clock.moment();
        (old.lowest, old.size, old.is_single, old.is_stepped) =
            (first.thread, first.size, false, true);
        (old.sites[writes], self.masks[writes]) = (first.site, u64::MAX);
        if writes == 1 {
            let (words, _) = self.values.as_chunks_mut();
            words[0] = first.value.to_le_bytes();
            words[1..].copy_from_slice(&others.map(u32::to_le_bytes));
        }
        true
    }

    /// Takes in an access that lies within the line. Returns one that races with it.
    #[inline(always)]
    pub(super) fn note(
        &mut self,
        entry: Entry,
        clock: &Clock,
        excuses: &mut Excuses,
    ) -> Option<Record> {
        let (offset, size, action) = (entry.address % LINE, usize::from(entry.size), entry.action);
        let writes = usize::from(action.has(Action::WRITES));
        let lowest = entry
            .thread
            .wrapping_sub((offset >> size.trailing_zeros()) as u16);
        let old = &mut self.pattern;
        if old.time == 0 {
            *old = Pattern {
                block: clock.block,
                time: clock.now,
                sites: [entry.site; 2],
                first: entry.thread,
                lowest,
                size: size as u8,
                is_single: true,
                is_stepped: true,
            };
        }
        let is_alike = (old.block, old.time) == (clock.block, clock.now)
            && usize::from(old.size) == size
            && (size | offset) & (size - 1) == 0
            && action.is_plain()
            && (self.masks[writes] == 0 || old.sites[writes] == entry.site);
        let is_single = is_alike && old.is_single && old.first == entry.thread;
        let is_stepped = is_alike && old.is_stepped && old.lowest == lowest;
        let mut found = None;
        if is_single || is_stepped || (action.has(Action::ALONE) && self.cells.is_empty()) {
            (old.is_single, old.is_stepped) = (is_single, is_stepped);
            old.sites[writes] = entry.site;
        } else {
            found = self.note_in_cells(entry, clock, excuses);
        }
        self.masks[action.mask()] |= u64::MAX >> (LINE - size) << offset;
        if writes == 1 {
            self.set_value(offset, size, entry.value);
        }
        found
    }

    #[inline(always)]
    fn set_value(&mut self, offset: usize, size: usize, value: u32) {
        let value = value.to_le_bytes();
        match size {
            WORD => self.values[offset..offset + WORD].copy_from_slice(&value),
            _ => (0..size).for_each(|at| self.values[offset + at] = value[at % WORD]),
        }
    }

    /// After `first`, the next threads access the next elements, with these `values`. Returns whether
    /// that fits the pattern, and so has been taken in.
    #[inline(always)]
    pub(super) fn extend(&mut self, first: Entry, values: &[u32]) -> bool {
        let (size, writes) = (usize::from(first.size), first.action.has(Action::WRITES));
        let is_alone = first.action.has(Action::ALONE);
        if !self.cells.is_empty() || !(self.pattern.is_stepped || is_alone) {
            return false;
        }
        let (offset, kind) = (first.address % LINE + size, first.action.mask());
        self.pattern.is_single = false;
        self.masks[kind] |= u64::MAX >> (LINE - size * values.len()) << offset;
        if writes && size == WORD {
            let (words, _) = self.values[offset..].as_chunks_mut();
            (words.iter_mut().zip(values)).for_each(|(word, value)| *word = value.to_le_bytes());
        } else if writes {
            let each = (offset..).step_by(size).zip(values);
            each.for_each(|(offset, &value)| self.set_value(offset, size, value));
        }
        true
    }

    #[inline(never)]
    fn note_in_cells(
        &mut self,
        entry: Entry,
        clock: &Clock,
        excuses: &mut Excuses,
    ) -> Option<Record> {
        let (offset, size, action) = (entry.address % LINE, usize::from(entry.size), entry.action);
        let mut shift = (offset | size | WORD).trailing_zeros();
        if self.cells.len() < LINE >> shift {
            self.split(shift);
        }
        shift = LINE.trailing_zeros() - self.cells.len().trailing_zeros();
        (self.pattern.time, self.pattern.size) = (clock.now, 0);
        let new = Record::new(clock.moment(), entry.thread, action, entry.site);
        if action.has(Action::OBSERVES) {
            excuses.observed.insert(entry.address);
        }
        let value = entry.value.to_le_bytes();
        let is_equal = action.has(Action::WRITES)
            && (0..size).all(|at| self.values[offset + at] == value[at % WORD]);
        let access = (entry.address, new, is_equal);
        let mut cells = self.cells[offset >> shift..(offset + size) >> shift].iter_mut();
        cells.find_map(|cell| cell.note(access, clock, excuses))
    }

    /// Into cells of at most `1 << shift` bytes.
    fn split(&mut self, shift: u32) {
        if !self.cells.is_empty() {
            let (count, old) = (LINE >> shift, std::mem::take(&mut self.cells));
            self.cells = (0..count).map(|at| old[at * old.len() / count]).collect();
            return;
        }
        let shift = shift.min(self.pattern.size.trailing_zeros());
        let mut cells = std::mem::take(&mut self.cells);
        cells.resize(LINE >> shift, Cell::default());
        if self.masks != [0; 4] {
            for (at, cell) in cells.iter_mut().enumerate() {
                let record = |writes| self.in_pattern(at << shift, writes).unwrap_or_default();
                (cell.others[0][0], cell.write) = (record(false), record(true));
            }
        }
        self.cells = cells;
    }

    fn in_pattern(&self, offset: usize, writes: bool) -> Option<Record> {
        let (pattern, kind) = (&self.pattern, usize::from(writes));
        let thread = match (pattern.is_single, pattern.is_stepped) {
            _ if self.masks[kind] >> offset & 1 == 0 => return None,
            (true, _) => pattern.first,
            (_, true) => (pattern.lowest).wrapping_add((offset >> pattern.size.ilog2()) as u16),
            _ => return None,
        };
        let (moment, action) = ((pattern.block, pattern.time), Action::WRITES.when(writes));
        Some(Record::new(moment, thread, action, pattern.sites[kind]))
    }

    /// The site of an access to a byte, and the access itself if that is still known.
    pub(super) fn witness(&self, offset: usize, writes: bool) -> (u16, Option<Record>) {
        let is_one = |it: &Record| it.time != 0 && it.action().has(Action::WRITES) == writes;
        let found = match self.cells.get(offset * self.cells.len() / LINE) {
            Some(cell) => [cell.write]
                .into_iter()
                .chain(cell.others.concat())
                .find(is_one),
            None => self.in_pattern(offset, writes),
        };
        let site = found.map_or(self.pattern.sites[usize::from(writes)], |found| found.site);
        (site, found)
    }
}
