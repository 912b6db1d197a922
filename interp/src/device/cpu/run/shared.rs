//! The addresses of shared memory. As on a GPU they are the same in every block, and fit 32 bits.
//! Each variable has a slot of its own, with room on both sides.

use super::Launch;

pub(in crate::device::cpu) const MOST_VARIABLES: usize = SLOTS - 2;
const SLOTS: usize = 1024;
const SLOT: usize = 1 << 20;
const WINDOW: usize = 1 << 28;
const ALIGNMENT: usize = 128;
/// The driver's own shared memory, which cooperative groups use, has the first slot.
const RESERVED: usize = 1024;

pub(in crate::device::cpu) fn reserved_address() -> usize {
    address_of(0)
}

/// The address of the static variable `index`. Dynamic shared memory comes after the last.
pub(in crate::device::cpu) fn variable_address(index: usize) -> usize {
    address_of(index + 1)
}

pub(super) fn address_of(slot: usize) -> usize {
    WINDOW + slot * SLOT + SLOT / 4
}

pub(super) fn slot_of(address: usize) -> Option<usize> {
    Some(address.checked_sub(WINDOW)? / SLOT).filter(|&slot| slot < SLOTS)
}

/// The offset and the size of each slot in a block's memory, and their total.
pub(super) fn layout(launch: &Launch) -> (Vec<(usize, usize)>, usize) {
    let sizes = launch
        .kernel
        .shape
        .shared
        .iter()
        .map(|variable| variable.size);
    let mut total = 0;
    let place = |size: usize| {
        let offset = total;
        total += size.next_multiple_of(ALIGNMENT);
        (offset, size)
    };
    (
        [RESERVED]
            .into_iter()
            .chain(sizes)
            .chain([launch.geometry.dynamic_shared])
            .map(place)
            .collect(),
        total,
    )
}
