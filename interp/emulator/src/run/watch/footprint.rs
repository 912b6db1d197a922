//! All that a launch did to global memory, to be compared with other work.

use std::ops::Range;

use super::line::{LINE, Line};
use super::shadow::Page;
use crate::pages::PAGE;

/// Who made an access, as far as that is known.
pub(crate) struct Witness {
    pub(crate) site: u16,
    /// The numbers of the thread and of its block.
    pub(crate) thread: Option<(u16, u32)>,
}

/// A byte that two pieces of work both use, and whether each writes it.
pub(crate) struct Overlap {
    pub(crate) address: usize,
    pub(crate) writes: [bool; 2],
}

impl Overlap {
    pub(crate) fn swapped(mut self) -> Self {
        self.writes.reverse();
        self
    }
}

/// Pages, in the order of their addresses.
#[derive(Default)]
pub(crate) struct Footprint(pub(super) Vec<(usize, Page)>);

fn lines_of((start, page): &(usize, Page)) -> impl Iterator<Item = (usize, &Line)> {
    (*start..).step_by(LINE).zip(&page.0)
}

fn first_of(start: usize, cases: [(u64, [bool; 2]); 3]) -> Option<Overlap> {
    let (bytes, writes) = cases.into_iter().find(|&(bytes, _)| bytes != 0)?;
    let address = start + bytes.trailing_zeros() as usize;
    Some(Overlap { address, writes })
}

impl Footprint {
    pub(crate) fn pages(&self) -> usize {
        self.0.len()
    }

    fn within(&self, range: Range<usize>) -> &[(usize, Page)] {
        let first = self.0.partition_point(|page| page.0 + PAGE <= range.start);
        let rest = &self.0[first..];
        &rest[..rest.partition_point(|page| page.0 < range.end)]
    }

    /// Where this and `other` race, if they are unordered.
    pub(crate) fn overlap(&self, other: &Self) -> Option<Overlap> {
        let bounds = other.0.first()?.0..other.0.last()?.0 + PAGE;
        let pairs = self.within(bounds).iter().filter_map(|own| {
            let theirs = other.within(own.0..own.0 + PAGE).first()?;
            Some(lines_of(own).zip(&theirs.1.0))
        });
        pairs.flatten().find_map(|((start, own), theirs)| {
            let ([read, plain, _, strong], [they_read, their_plain, _, their_strong]) =
                (own.masks, theirs.masks);
            let mut both = plain & their_plain;
            if both != 0 {
                let equal = (0..LINE).filter(|&at| own.values[at] == theirs.values[at]);
                both = equal.fold(both, |left, at| left & !(1 << at));
            }
            // A thread may read what it has stored itself, or is about to change atomically.
            let unseen = |read: u64, plain: u64, strong: u64| read & !(plain | strong);
            let (read, they_read) = (
                unseen(read, plain & !both, strong),
                unseen(they_read, their_plain & !both, their_strong),
            );
            let writes = both | plain & their_strong | strong & their_plain;
            let cases = [
                (writes, [true, true]),
                (read & (their_plain | their_strong), [false, true]),
                ((plain | strong) & they_read, [true, false]),
            ];
            first_of(start, cases)
        })
    }

    /// The same, for other work that reads or writes all of `range`.
    pub(crate) fn overlap_with(&self, range: Range<usize>, writes: bool) -> Option<Overlap> {
        let mut lines = self.within(range.clone()).iter().flat_map(lines_of);
        lines.find_map(|(start, line)| {
            let below = |end: usize| {
                let count = end.saturating_sub(start).min(LINE) as u32;
                !u64::MAX.checked_shl(count).unwrap_or(0)
            };
            let inside = below(range.end) & !below(range.start);
            let [read, plain, _, strong] = line.masks.map(|mask| mask & inside);
            let cases = [
                (plain, [true, writes]),
                (strong, [true, writes]),
                (if writes { read } else { 0 }, [false, true]),
            ];
            first_of(start, cases)
        })
    }

    /// Whether it has a strong read of bytes that it never writes.
    pub(crate) fn polls_others(&self) -> bool {
        let mut masks = self.0.iter().flat_map(lines_of).map(|(_, line)| line.masks);
        masks.any(|[_, plain, polled, strong]| polled & !(plain | strong) != 0)
    }

    pub(crate) fn witness(&self, address: usize, writes: bool) -> Option<Witness> {
        let (_, page) = self.within(address..address + 1).first()?;
        let (site, record) = page.0[address % PAGE / LINE].witness(address % LINE, writes);
        let thread = record.map(|record| (record.thread(), record.block));
        Some(Witness { site, thread })
    }

    /// The first `most` runs of bytes of `range` for each of a line's masks.
    pub(crate) fn runs(&self, range: Range<usize>, most: usize) -> [Vec<Range<usize>>; 4] {
        let mut all: [Vec<Range<usize>>; 4] = Default::default();
        for (start, line) in self.within(range).iter().flat_map(lines_of) {
            for (runs, mut mask) in all.iter_mut().zip(line.masks) {
                while mask != 0 {
                    let first = mask.trailing_zeros();
                    let end = first + (mask >> first).trailing_ones();
                    mask &= u64::MAX.checked_shl(end).unwrap_or(0);
                    let run = start + first as usize..start + end as usize;
                    let has_room = runs.len() < most;
                    match runs.last_mut() {
                        Some(last) if last.end == run.start => last.end = run.end,
                        _ if has_room => runs.push(run),
                        _ => break,
                    }
                }
            }
        }
        all
    }

    /// The address of the first page at or after `address`.
    pub(crate) fn next_page(&self, address: usize) -> Option<usize> {
        let first = self.0.partition_point(|page| page.0 < address);
        self.0.get(first).map(|page| page.0)
    }
}
