//! PTX's bit instructions that are clearer in Rust than in IR. Operands come widened to 64 bits.

type Operation = fn([u64; 4]) -> u64;

const OPERATIONS: [(&str, Operation); 25] = [
    ("bfe.u32", |operands| extract(operands, 32, false)),
    ("bfe.s32", |operands| extract(operands, 32, true)),
    ("bfe.u64", |operands| extract(operands, 64, false)),
    ("bfe.s64", |operands| extract(operands, 64, true)),
    ("bfi.b32", insert),
    ("bfi.b64", insert),
    ("bfind.u32", |[a, ..]| highest(a)),
    ("bfind.u64", |[a, ..]| highest(a)),
    ("bfind.s32", |[a, ..]| highest(a ^ (a as i64 >> 63) as u64)),
    ("bfind.s64", |[a, ..]| highest(a ^ (a as i64 >> 63) as u64)),
    ("bfind.shiftamt.u32", |[a, ..]| {
        if a == 0 { NOT_FOUND } else { 31 - highest(a) }
    }),
    ("bfind.shiftamt.u64", |[a, ..]| {
        if a == 0 { NOT_FOUND } else { 63 - highest(a) }
    }),
    ("bmsk.clamp.b32", |[from, count, ..]| {
        ones(count.min(32)) << from.min(32)
    }),
    ("bmsk.wrap.b32", |[from, count, ..]| {
        ones(count % 32) << (from % 32)
    }),
    ("prmt.b32", permute),
    ("lop3.b32", look_up),
    ("fns.b32", find_set),
    ("dp2a.lo.u32.u32", |operands| dot_halves(operands, 0, false)),
    ("dp2a.lo.s32.s32", |operands| dot_halves(operands, 0, true)),
    ("dp2a.hi.u32.u32", |operands| dot_halves(operands, 2, false)),
    ("dp2a.hi.s32.s32", |operands| dot_halves(operands, 2, true)),
    ("dp4a.u32.u32", |operands| dot(operands, false, false)),
    ("dp4a.u32.s32", |operands| dot(operands, false, true)),
    ("dp4a.s32.u32", |operands| dot(operands, true, false)),
    ("dp4a.s32.s32", |operands| dot(operands, true, true)),
];
const NOT_FOUND: u64 = u32::MAX as u64;

pub(crate) fn number_of(opcode: &str) -> Option<usize> {
    OPERATIONS.iter().position(|(name, _)| *name == opcode)
}

pub(super) extern "C" fn compute(number: u32, a: u64, b: u64, c: u64, d: u64) -> u64 {
    OPERATIONS[number as usize].1([a, b, c, d])
}

fn ones(count: u64) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

fn highest(value: u64) -> u64 {
    value.checked_ilog2().map_or(NOT_FOUND, u64::from)
}

fn extract([value, from, count, _]: [u64; 4], width: u64, signed: bool) -> u64 {
    let (from, count) = (from & 0xff, count & 0xff);
    let kept = ones(count.min(width.saturating_sub(from)));
    let negative = signed && count > 0 && value >> (from + count - 1).min(width - 1) & 1 == 1;
    value.unbounded_shr(from as u32) & kept | if negative { !kept } else { 0 }
}

fn insert([field, into, from, count]: [u64; 4]) -> u64 {
    let from = from as u32 & 0xff;
    let mask = ones(count & 0xff).unbounded_shl(from);
    into & !mask | field.unbounded_shl(from) & mask
}

fn permute([low, high, selectors, _]: [u64; 4]) -> u64 {
    let bytes = (low | high << 32).to_le_bytes();
    let pick = |index: u64| {
        let selector = selectors >> (4 * index);
        let byte = bytes[selector as usize & 7];
        let byte = if selector & 8 == 0 {
            byte
        } else {
            (byte as i8 >> 7) as u8
        };
        u64::from(byte) << (8 * index)
    };
    (0..4).map(pick).sum()
}

fn look_up([a, b, c, table]: [u64; 4]) -> u64 {
    let either = |value: u64, wanted| if wanted == 0 { !value } else { value };
    let rows = (0..8).filter(|row| table >> row & 1 == 1);
    rows.fold(0, |all, row| {
        all | either(a, row & 4) & either(b, row & 2) & either(c, row & 1)
    })
}

fn find_set([mask, base, offset, _]: [u64; 4]) -> u64 {
    let (is_set, offset) = (|bit: &u64| *bit < 32 && mask >> bit & 1 == 1, offset as i32);
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    let found = match offset {
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base.min(31)).rev().filter(is_set).nth(skipped),
    };
    found.unwrap_or(NOT_FOUND)
}

/// The `index`th field of `bits` bits.
fn field(value: u64, bits: u64, index: u64, signed: bool) -> i64 {
    extract([value, bits * index, bits, 0], 32, signed) as i64
}

fn dot([a, b, sum, _]: [u64; 4], a_signed: bool, b_signed: bool) -> u64 {
    let product = |index| field(a, 8, index, a_signed) * field(b, 8, index, b_signed);
    sum.wrapping_add_signed((0..4).map(product).sum())
}

/// Of the halves of `a`, and two bytes of `b` from the `first` on.
fn dot_halves([a, b, sum, _]: [u64; 4], first: u64, signed: bool) -> u64 {
    let product = |index| field(a, 16, index, signed) * field(b, 8, first + index, signed);
    sum.wrapping_add_signed((0..2).map(product).sum())
}
