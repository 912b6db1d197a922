//! PTX's video instructions, on the bytes or halves of words. Some are behind `__vadd4` and its kin.

use super::compare::integer_test;
use super::ir::Int;
use super::parse::{Instruction, Type};
use super::{Body, WORD};

/// Enough for any intermediate result.
const WIDE: u32 = 64;

/// A register, and the parts that follow its name, as in `a.b3210`, from the lowest up.
struct Selected<'t> {
    name: &'t str,
    bits: u32,
    parts: Vec<u32>,
}

fn selected(operand: &str) -> Option<Selected<'_>> {
    let (name, selector) = operand.split_once('.').unwrap_or((operand, "w"));
    let (letter, digits) = selector.split_at_checked(1)?;
    let bits = [("b", 8), ("h", 16), ("w", 32)]
        .iter()
        .find(|(own, _)| *own == letter)?
        .1;
    let parts = digits.chars().rev().map(|digit| digit.to_digit(64 / bits));
    let parts = parts.collect::<Option<_>>()?;
    Some(Selected { name, bits, parts })
}

impl<'a> Body<'a> {
    pub(super) fn video(&self, instruction: &Instruction) -> Option<()> {
        let (types, name) = (instruction.types(), instruction.name());
        let ([target, a, b, rest @ ..], [.., left, right]) =
            (&instruction.operands[..], &types[..])
        else {
            return None;
        };
        let [target, a, b] = [selected(target)?, selected(a)?, selected(b)?];
        let other = self.read(rest.first().unwrap_or(&"0"), WORD)?;
        let (sources, result) = ([(&a, *left), (&b, *right)], types[0]);
        let value = match name.strip_suffix(['2', '4']) {
            Some(stem) => {
                let bits = if name.ends_with('2') { 16 } else { 8 };
                let both = self.read_all(&[a.name, b.name], WORD)?;
                let lanes = 0..32 / bits;
                let mut value = other;
                for lane in
                    lanes.filter(|lane| target.parts.is_empty() || target.parts.contains(lane))
                {
                    let [x, y] = [0, 1].map(|which| {
                        let (source, kind) = sources[which as usize];
                        let part = source.parts.get(lane as usize).copied();
                        let part = part.unwrap_or(which * 32 / bits + lane) % (64 / bits);
                        both.part(bits, part).resize(WIDE, kind.is_signed())
                    });
                    let own = operate(instruction, stem, [x, y], result, bits)?;
                    value = if instruction.has("add") {
                        value + own
                    } else {
                        merge(value, own, bits, lane)
                    };
                }
                value
            }
            None => {
                let [x, y] = sources.map(|(source, kind)| {
                    let part = source
                        .parts
                        .first()
                        .map_or(0, |part| part % (32 / source.bits));
                    let whole = self.read(source.name, WORD)?;
                    Some(whole.part(source.bits, part).resize(WIDE, kind.is_signed()))
                });
                let own = operate(instruction, name, [x?, y?], result, target.bits)?;
                let wide = other.resize(WIDE, result.is_signed());
                match (
                    instruction.one_of(&["add", "min", "max"]),
                    target.parts.first(),
                ) {
                    (Some("add"), _) => own + wide,
                    (Some("min"), _) => own.min(wide, true),
                    (Some(_), _) => own.max(wide, true),
                    (None, Some(part)) => merge(other, own, target.bits, part % (32 / target.bits)),
                    (None, None) => own,
                }
            }
        };
        self.write(target.name, value.unsigned(32))
    }
}

/// One lane, whose result has `bits` bits if it saturates.
fn operate<'a>(
    instruction: &Instruction,
    name: &str,
    [a, b]: [Int<'a>; 2],
    result: Type,
    bits: u32,
) -> Option<Int<'a>> {
    let count = || match instruction.one_of(&["clamp", "wrap"])? {
        "clamp" => Some(b.min(32, false)),
        _ => Some(b & 31),
    };
    let value = match name {
        "vadd" => a + b,
        "vsub" => a - b,
        "vabsdiff" => (a - b).abs(),
        "vavrg" => (a + b + !(a + b).is_negative()).shift_right(a.ir.word(1), true),
        "vmin" => a.min(b, true),
        "vmax" => a.max(b, true),
        "vshl" if !instruction.has("sat") => a << count()?,
        "vshr" => a.shift_right(count()?, true),
        "vset" => a
            .compare(integer_test(instruction, true)?, b)
            .unsigned(WIDE),
        _ => return None,
    };
    Some(if instruction.has("sat") {
        value.saturate(bits, result.is_signed())
    } else {
        value
    })
}

/// `word`, with `value` as its `index`th part of `bits` bits.
fn merge<'a>(word: Int<'a>, value: Int<'a>, bits: u32, index: u32) -> Int<'a> {
    let mask = u32::MAX >> (32 - bits) << (bits * index);
    word & !mask | value.unsigned(32) << (bits * index) & mask
}
