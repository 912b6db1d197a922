//! PTX's conversions to and from pairs of 8-bit floats.

use super::Body;
use super::parse::{Class, Instruction, Type};
use crate::run::small::{self, Rounding};

const BYTE: Type = Type::unsigned(8);
const PAIR: Type = Type::unsigned(16);

/// The format that an instruction names, and whether that is its result's.
pub(super) fn format_of(instruction: &Instruction) -> Option<(usize, bool)> {
    let word = instruction.one_of(&["e4m3x2", "e5m2x2"])?;
    let last = instruction
        .modifiers()
        .filter(|&word| word != "relu")
        .last();
    Some((
        small::number_of(word.strip_suffix("x2")?)?,
        last != Some(word),
    ))
}

impl Body<'_> {
    pub(super) fn pack_eight_bits(
        &mut self,
        instruction: &Instruction,
        format: usize,
    ) -> Option<()> {
        let from = instruction
            .kind()
            .filter(|kind| kind.is_float() && kind.bits <= 32)?;
        // The first source fills the upper lane.
        let sources = match (&instruction.operands[..], from.lanes) {
            (&[_, upper, lower], 1) => [(lower, 0), (upper, 0)],
            (&[_, both], 2) => [(both, 0), (both, 1)],
            _ => return None,
        };
        let (mut lanes, nearest) = (Vec::new(), Rounding::Nearest as u32);
        for (source, lane) in sources {
            let value = self.read_float(source, from, lane)?;
            let value = self.clamp(instruction, &value, "float");
            lanes.push(self.value(&format!(
                "fpext float {value} to double; \
                 call i32 @wl.narrow(double #0, i32 {format}, i32 {nearest}, i32 1); \
                 trunc i32 #1 to i8"
            )));
        }
        let value = self.pack(&lanes, PAIR);
        self.write(instruction.operand(0)?, PAIR, &value)
    }

    pub(super) fn unpack_eight_bits(
        &mut self,
        instruction: &Instruction,
        format: usize,
    ) -> Option<()> {
        let to = instruction
            .kind()
            .filter(|kind| (kind.class, kind.bits, kind.lanes) == (Class::Float, 16, 2))?;
        let [both] = self.sources(instruction, PAIR)?;
        let lanes = [0, 1].map(|lane| {
            let bits = self.lane(&both, PAIR, BYTE, lane);
            let value = self.value(&format!(
                "zext i8 {bits} to i32; call float @wl.widen(i32 #0, i32 {format})"
            ));
            let value = self.clamp(instruction, &value, "float");
            self.narrow(&value, "float", to, None)
        });
        let value = self.pack(&lanes, to);
        self.write(instruction.operand(0)?, to, &value)
    }
}
