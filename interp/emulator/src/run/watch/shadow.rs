//! The lines of all the global memory that a launch touches, which its cores share.

use std::sync::{Mutex, MutexGuard, OnceLock};

use super::line::{LINE, Line};
use crate::pages::PAGE;
use crate::unpoisoned;

const FAN_BITS: usize = 7;
/// How many pages a core keeps locked while it goes through a log.
const HELD: usize = 8;

/// The lines of one page. They are used again, since fresh memory costs more than following does.
pub(super) struct Page(pub(super) Vec<Line>);

static SPARE: Mutex<Vec<Vec<Line>>> = Mutex::new(Vec::new());

impl Page {
    fn new() -> Self {
        let spare = unpoisoned(SPARE.lock()).pop();
        let mut lines = spare.unwrap_or_else(|| vec![Line::EMPTY; PAGE / LINE]);
        lines.iter_mut().for_each(Line::forget);
        Self(lines)
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        unpoisoned(SPARE.lock()).push(std::mem::take(&mut self.0));
    }
}

/// One level of a page table.
struct Level<T>(Box<[OnceLock<T>]>);

impl<T> Default for Level<T> {
    fn default() -> Self {
        Self(Box::new([const { OnceLock::new() }; 1 << FAN_BITS]))
    }
}

impl<T> Level<T> {
    fn at(&self, number: usize, height: usize, new: impl FnOnce() -> T) -> &T {
        let index = (number >> (height * FAN_BITS)) % (1 << FAN_BITS);
        self.0[index].get_or_init(new)
    }

    fn into_children(self) -> impl Iterator<Item = T> {
        self.0.into_iter().filter_map(OnceLock::into_inner)
    }
}

/// With its address. Memory that is in no allocation, such as a thread's stack, has no lines.
type Slot = (usize, Option<Page>);
type Leaf = Mutex<Slot>;

#[derive(Default)]
pub(super) struct Shadow(Level<Level<Level<Level<Level<Leaf>>>>>);

impl Shadow {
    fn leaf(&self, number: usize, is_allocated: impl FnOnce(usize) -> bool) -> &Leaf {
        let upper = self.0.at(number, 4, Level::default);
        let middle = upper.at(number, 3, Level::default);
        let lower = middle.at(number, 2, Level::default);
        lower.at(number, 1, Level::default).at(number, 0, || {
            let start = number * PAGE;
            Mutex::new((start, is_allocated(start).then(Page::new)))
        })
    }

    /// In the order of their addresses.
    pub(super) fn into_pages(self) -> Vec<(usize, Page)> {
        let lower = (self.0.into_children().flat_map(Level::into_children))
            .flat_map(Level::into_children)
            .flat_map(Level::into_children);
        let leaves = lower.flat_map(Level::into_children);
        let leaves = leaves.map(|leaf| unpoisoned(leaf.into_inner()));
        leaves
            .filter_map(|(start, page)| Some((start, page?)))
            .collect()
    }
}

/// The pages that one core has locked.
pub(super) struct Held<'s> {
    shadow: &'s Shadow,
    numbers: [usize; HELD],
    guards: [Option<MutexGuard<'s, Slot>>; HELD],
    oldest: usize,
}

impl<'s> Held<'s> {
    pub(super) fn new(shadow: &'s Shadow) -> Self {
        Self {
            shadow,
            numbers: [usize::MAX; HELD],
            guards: [const { None }; HELD],
            oldest: 0,
        }
    }

    /// The lines of the page that has `address`.
    #[inline(always)]
    pub(super) fn page(
        &mut self,
        address: usize,
        is_allocated: impl FnOnce(usize) -> bool,
    ) -> Option<&mut [Line]> {
        let number = address / PAGE;
        let position = match self.numbers.iter().position(|&held| held == number) {
            Some(position) => position,
            None => self.lock(number, is_allocated),
        };
        Some(&mut self.guards[position].as_mut()?.1.as_mut()?.0)
    }

    #[inline(never)]
    fn lock(&mut self, number: usize, is_allocated: impl FnOnce(usize) -> bool) -> usize {
        let leaf = self.shadow.leaf(number, is_allocated);
        let guard = leaf.try_lock().unwrap_or_else(|_| {
            // A core that waits holds nothing, so none can wait for ever.
            *self = Self::new(self.shadow);
            unpoisoned(leaf.lock())
        });
        let position = self.oldest;
        self.oldest = (position + 1) % HELD;
        (self.numbers[position], self.guards[position]) = (number, Some(guard));
        position
    }
}
