//! PTX's instructions on packed bytes and halves, which are behind `__vadd4` and its kin.

type Operation = fn(i64, i64) -> i64;

const OPERATIONS: [(&str, Operation); 12] = [
    ("vadd", |a, b| a + b),
    ("vsub", |a, b| a - b),
    ("vabsdiff", |a, b| (a - b).abs()),
    ("vavrg", |a, b| (a + b + i64::from(a + b >= 0)) >> 1),
    ("vmin", i64::min),
    ("vmax", i64::max),
    ("eq", |a, b| i64::from(a == b)),
    ("ne", |a, b| i64::from(a != b)),
    ("lt", |a, b| i64::from(a < b)),
    ("le", |a, b| i64::from(a <= b)),
    ("gt", |a, b| i64::from(a > b)),
    ("ge", |a, b| i64::from(a >= b)),
];
const BYTES: u32 = 1 << 4;
const SIGNED: u32 = 1 << 5;
const SATURATES: u32 = 1 << 6;
const SUMS: u32 = 1 << 7;

/// The index of the operation, with the flags above it. Operands of mixed signs have none.
pub(crate) fn number_of(opcode: &str) -> Option<u32> {
    let first = opcode.split('.').next()?;
    let name = first.strip_suffix(['2', '4'])?;
    let has = |wanted: &str| opcode.split('.').any(|word| word == wanted);
    let is_it = |&(own, _): &(&str, Operation)| own == name || (name == "vset" && has(own));
    let index = OPERATIONS.iter().position(is_it)? as u32;
    let flags = [
        (first.ends_with('4'), BYTES),
        (has("s32"), SIGNED),
        (has("sat"), SATURATES),
        (has("add"), SUMS),
    ];
    let flags: u32 = flags
        .into_iter()
        .map(|(set, flag)| u32::from(set) * flag)
        .sum();
    (has("s32") != has("u32")).then_some(index | flags)
}

/// It is called as [`super::bits::compute`] is, with one operand to spare.
pub(super) extern "C" fn compute(number: u32, a: u64, b: u64, c: u64, _: u64) -> u64 {
    let has = |flag| number & flag != 0;
    let bits = if has(BYTES) { 8 } else { 16 };
    let (mask, least) = ((1i64 << bits) - 1, -i64::from(has(SIGNED)) << (bits - 1));
    let part = |value: u64, shift: u32| (((value >> shift) as i64 - least) & mask) + least;
    let lane = |shift: u32| {
        let result = OPERATIONS[(number % BYTES) as usize].1(part(a, shift), part(b, shift));
        match (has(SUMS), has(SATURATES)) {
            (true, _) => result,
            (false, true) => (result.clamp(least, least + mask) & mask) << shift,
            (false, false) => (result & mask) << shift,
        }
    };
    let all = (0..32).step_by(bits).map(lane).sum();
    if has(SUMS) {
        c.wrapping_add_signed(all)
    } else {
        all as u64
    }
}
