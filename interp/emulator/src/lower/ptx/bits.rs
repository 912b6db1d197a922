//! PTX's logic, shifts and bit fields.

use super::ir::Int;
use super::parse::{Instruction, Type};
use super::{Body, WORD};

/// For each mode of `prmt`, the selectors that it stands for when its own is 0, 1, 2 or 3.
const PERMUTATIONS: [(&str, u64); 6] = [
    ("f4e", 0x6543_5432_4321_3210),
    ("b4e", 0x0123_7012_6701_5670),
    ("rc8", 0x3333_2222_1111_0000),
    ("ecl", 0x3333_3222_3211_3210),
    ("ecr", 0x3210_2210_1110_0000),
    ("rc16", 0x3232_1010_3232_1010),
];

/// The lowest `count` bits of a number as wide as `like`.
fn ones<'a>(like: Int<'a>, count: Int<'a>) -> Int<'a> {
    !like.ir.int(like.width(), -1).shift_left(count)
}

impl<'a> Body<'a> {
    pub(super) fn bits(&self, instruction: &Instruction, kind: Type) -> Option<Int<'a>> {
        let (name, signed) = (instruction.name(), kind.is_signed());
        let (a, second) = (self.source(instruction, 1, kind)?, || {
            self.source(instruction, 2, kind)
        });
        let word = |index| self.source(instruction, index, WORD);
        // The manual says a byte for every width, but a GPU takes the whole word for 64 bits.
        let field = |index| Some(word(index)? & if kind.bits == 64 { -1 } else { 0xff });
        let bounded = |count: Int<'a>| match instruction.one_of(&["clamp", "wrap"])? {
            "clamp" => Some(count.min(32, false)),
            _ => Some(count & 31),
        };
        Some(match name {
            "and" => a & second()?,
            "or" => a | second()?,
            "xor" => a ^ second()?,
            "not" => !a,
            "cnot" => a.equals(0),
            "popc" => a.apply("ctpop", &[]),
            "clz" => a.leading_zeros(),
            "brev" => a.apply("bitreverse", &[]),
            "shl" => a.shift_left(word(2)?),
            "shr" => a.shift_right(word(2)?, signed),
            "shf" => {
                let (both, count) = (self.ir.pack(&[a, second()?]), bounded(word(3)?)?);
                match instruction.one_of(&["l", "r"])? {
                    "l" => (both << count).part(32, 1),
                    _ => (both >> count).part(32, 0),
                }
            }
            "bfind" => {
                let size = if signed {
                    a.unless(a.is_negative(), !a)
                } else {
                    a
                };
                let zeros = size.leading_zeros().unsigned(32);
                let found = if instruction.has("shiftamt") {
                    zeros
                } else {
                    zeros ^ (kind.bits - 1)
                };
                found.unless(size.equals(0), -1)
            }
            "bfe" => extend(a.shift_right(field(2)?, signed), field(3)?, signed),
            "szext" => extend(a, bounded(word(2)?)?, signed),
            "bfi" => {
                let from = field(3)?;
                let mask = ones(a, field(4)?).shift_left(from);
                second()? & !mask | a.shift_left(from) & mask
            }
            "bmsk" => ones(a, bounded(word(2)?)?).shift_left(bounded(a)?),
            "prmt" => self.permute(instruction)?,
            "lop3" => look_up([a, second()?, word(3)?], word(4)?),
            "fns" => self.ir.call(
                "wl.find_set",
                &[word(1)?, word(2)?, word(3)?].map(Into::into),
            ),
            _ => return None,
        })
    }

    fn permute(&self, instruction: &Instruction) -> Option<Int<'a>> {
        let [low, high, mut selectors] = self.sources(instruction, WORD)?;
        if let Some(table) = instruction.look_up(&PERMUTATIONS) {
            selectors = self.ir.int(64, table) >> ((selectors & 3) * 16);
        }
        let both = self.ir.pack(&[low, high]);
        let byte = |index| {
            let selector = selectors.part(4, index);
            let byte = (both >> ((selector.unsigned(32) & 7) * 8)).unsigned(8);
            // The top bit of a selector asks for the byte's sign.
            byte.unless(selector.is_negative(), byte.is_negative().resize(8, true))
        };
        Some(self.ir.pack(&[0, 1, 2, 3].map(byte)))
    }
}

/// The lowest `count` bits of `value`, extended to its width.
fn extend<'a>(value: Int<'a>, count: Int<'a>, signed: bool) -> Int<'a> {
    let kept = ones(value, count);
    let sign = kept ^ (kept >> 1);
    let field = value & kept;
    if signed { (field ^ sign) - sign } else { field }
}

/// The function of three bits whose truth table is `table`.
fn look_up<'a>(inputs: [Int<'a>; 3], table: Int<'a>) -> Int<'a> {
    let row = |row: u32| {
        let wanted = inputs.into_iter().zip([4, 2, 1]);
        let terms = wanted.map(|(input, bit)| if row & bit == 0 { !input } else { input });
        terms.fold(table.part(1, row).resize(32, true), |all, term| all & term)
    };
    (1..8).map(row).fold(row(0), |any, row| any | row)
}
