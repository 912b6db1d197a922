//! What a launch has done to each word of memory.

use std::collections::HashMap;

use super::order::Moment;

pub(super) const WORD: usize = 4;
const WORDS_PER_PAGE: usize = 32;
const RECENT: usize = 64;

/// What an access does, as `lower/watching.rs` tells it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(u8)]
pub(crate) enum Action {
    #[default]
    Read,
    Write,
    /// An atomic sum whose result is not used, so that it tells its thread nothing.
    Count,
    /// Any other such atomic operation. Code often reads first, to see whether it is needed.
    Update,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    pub(super) moment: Moment,
    pub(super) action: Action,
    /// A position among the lines of the kernel's shape, if it has that many.
    pub(super) line: u16,
    /// A bit for each byte of the word; none if there was no access.
    pub(super) bytes: u8,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Word {
    pub(super) write: Record,
    /// Of the other accesses, the last, and one that need not come before it.
    pub(super) others: [Record; 2],
    /// As the last access left it, in the bytes that are `seen`.
    pub(super) value: u32,
    pub(super) seen: u8,
    /// The bytes that have had a plain write.
    pub(super) written: u8,
}

pub(super) struct Shadow {
    pages: Vec<[Word; WORDS_PER_PAGE]>,
    /// The position among `pages` of each page's number.
    positions: HashMap<usize, usize>,
    /// Some entries of `positions`, which spare a hash.
    recent: [(usize, usize); RECENT],
}

impl Default for Shadow {
    fn default() -> Self {
        Self {
            pages: Vec::new(),
            positions: HashMap::new(),
            recent: [(usize::MAX, 0); RECENT],
        }
    }
}

impl Shadow {
    /// How many words it has room for.
    pub(super) fn size(&self) -> usize {
        self.pages.len() * WORDS_PER_PAGE
    }

    pub(super) fn word(&mut self, address: usize) -> &mut Word {
        let number = address / WORD / WORDS_PER_PAGE;
        let recent = &mut self.recent[(number ^ number >> 8) % RECENT];
        if recent.0 != number {
            let position = self.positions.entry(number).or_insert_with(|| {
                self.pages.push([Word::default(); WORDS_PER_PAGE]);
                self.pages.len() - 1
            });
            *recent = (number, *position);
        }
        &mut self.pages[recent.1][address / WORD % WORDS_PER_PAGE]
    }

    /// Where each run of words starts, and how many of its bytes have had a plain write.
    pub(super) fn written(&self) -> impl Iterator<Item = (usize, usize)> {
        self.positions.iter().map(|(number, &position)| {
            let words = self.pages[position].iter();
            let count = words.map(|word| word.written.count_ones() as usize).sum();
            (number * WORDS_PER_PAGE * WORD, count)
        })
    }
}
