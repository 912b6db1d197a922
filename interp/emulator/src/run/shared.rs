//! The addresses of shared memory. As on a GPU they are the same in every block, and fit 32 bits.
//! Each variable has a slot of its own, with room on both sides.

use std::ops::Range;

use super::Launch;

pub(crate) const MAX_VARIABLES: usize = SLOTS - 2;
const SLOTS: usize = 1024;
const SLOT: usize = 1 << 20;
const WINDOW: usize = 1 << 28;
const ALIGNMENT: usize = 128;
/// The driver's own shared memory, which cooperative groups use, has the first slot.
const RESERVED: usize = 1024;

pub(crate) fn reserved_address() -> usize {
    address_of(0)
}

/// The address of the static variable `index`. Dynamic shared memory comes after the last.
pub(crate) fn variable_address(index: usize) -> usize {
    address_of(index + 1)
}

pub(super) fn address_of(slot: usize) -> usize {
    WINDOW + slot * SLOT + SLOT / 4
}

pub(crate) fn slot_of(address: usize) -> Option<usize> {
    Some(address.checked_sub(WINDOW)? / SLOT).filter(|&slot| slot < SLOTS)
}

/// How many slots each block has.
pub(super) fn slots_of(launch: &Launch) -> usize {
    launch.kernel.shape.shared.len() + 2
}

/// Whether there are slots enough for a block to see each of `blocks` beside its own.
pub(crate) fn can_map(variables: usize, blocks: usize) -> bool {
    blocks == 1 || (variables + 2) * (blocks + 1) <= SLOTS
}

/// Where each slot is in a block's memory, and how much they take together.
pub(super) fn layout(launch: &Launch) -> (Vec<Range<usize>>, usize) {
    let variables = launch.kernel.shape.shared.iter();
    let sizes = [RESERVED]
        .into_iter()
        .chain(variables.map(|variable| variable.size))
        .chain([launch.geometry.dynamic_shared]);
    let (mut slots, mut total) = (Vec::new(), 0);
    for size in sizes {
        slots.push(total..total + size);
        total += size.next_multiple_of(ALIGNMENT);
    }
    (slots, total)
}
