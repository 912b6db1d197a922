//! Joins what the host and device compilations both report.

use super::Side;
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// A set of sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Sides(u8);

impl Sides {
    pub(super) fn of(side: Side) -> Self {
        Self(1 << side as u8)
    }

    pub(super) fn insert(&mut self, side: Side) {
        self.0 |= Self::of(side).0;
    }

    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub(super) fn contains(self, side: Side) -> bool {
        self.intersects(Self::of(side))
    }

    pub(super) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The side, if there is just one.
    pub(super) fn single(self) -> Option<Side> {
        Side::BOTH.into_iter().find(|&side| self == Self::of(side))
    }
}

/// The items that have one key.
#[derive(Default)]
struct Copies {
    /// How many each side has had.
    counts: [usize; Side::BOTH.len()],
    /// Where they are in the merged list.
    indices: Vec<usize>,
}

/// Joins the items that both sides have: one side's nth with some key is the other side's nth.
pub(super) fn merge_sides<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = (Side, K, T)>,
) -> Vec<(Sides, T)> {
    let mut merged: Vec<(Sides, T)> = Vec::new();
    let mut copies = FxHashMap::<K, Copies>::default();
    for (side, key, item) in items {
        let Copies { counts, indices } = copies.entry(key).or_default();
        match indices.get(counts[side as usize]) {
            Some(&index) => merged[index].0.insert(side),
            None => {
                indices.push(merged.len());
                merged.push((Sides::of(side), item));
            }
        }
        counts[side as usize] += 1;
    }
    merged
}
