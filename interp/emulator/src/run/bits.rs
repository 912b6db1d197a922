//! PTX's bit instructions that are clearer in Rust than in IR.

/// `fns`: the position of the `offset`th set bit, counting up or down from `base`.
pub(super) extern "C" fn find_set(mask: u32, base: u32, offset: i32) -> u32 {
    let is_set = |bit: &u32| *bit < 32 && mask >> bit & 1 == 1;
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    let found = match offset {
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base.min(31)).rev().filter(is_set).nth(skipped),
    };
    found.unwrap_or(u32::MAX)
}
