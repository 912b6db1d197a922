//! PTX's comparisons and selections.

use inkwell::{FloatPredicate, IntPredicate};

use super::ir::Int;
use super::parse::{Class, Instruction, Type};
use super::{Body, PREDICATE};

#[rustfmt::skip]
const FLOAT_TESTS: [(&str, FloatPredicate); 14] = {
    use FloatPredicate::*;
    [
        ("eq", OEQ), ("ne", ONE), ("lt", OLT), ("le", OLE), ("gt", OGT), ("ge", OGE), ("num", ORD),
        ("equ", UEQ), ("neu", UNE), ("ltu", ULT), ("leu", ULE), ("gtu", UGT), ("geu", UGE), ("nan", UNO),
    ]
};

pub(super) fn integer_test(instruction: &Instruction, signed: bool) -> Option<IntPredicate> {
    use IntPredicate::*;
    let [lt, le, gt, ge] = if signed {
        [SLT, SLE, SGT, SGE]
    } else {
        [ULT, ULE, UGT, UGE]
    };
    let ordinary = [
        ("eq", EQ),
        ("ne", NE),
        ("lt", lt),
        ("le", le),
        ("gt", gt),
        ("ge", ge),
    ];
    let unsigned = [("lo", ULT), ("ls", ULE), ("hi", UGT), ("hs", UGE)];
    instruction
        .look_up(&ordinary)
        .or_else(|| instruction.look_up(&unsigned))
}

impl<'a> Body<'a> {
    pub(super) fn compare(&self, instruction: &Instruction) -> Option<()> {
        let (kind, result) = (instruction.kind()?, *instruction.types().first()?);
        let lanes = (0..kind.lanes).map(|lane| self.test(instruction, kind, lane));
        let mut lanes: Vec<_> = lanes.collect::<Option<_>>()?;
        if let ("setp", &[only]) = (instruction.name(), &lanes[..]) {
            lanes.push(!only);
        }
        if let Some(operation) = instruction.one_of(&["and", "or", "xor"]) {
            let other = self.source(instruction, 3, PREDICATE)?;
            for lane in &mut lanes {
                *lane = match operation {
                    "and" => *lane & other,
                    "or" => *lane | other,
                    _ => *lane ^ other,
                };
            }
        }
        if instruction.name() == "setp" {
            return self.results(instruction, &lanes);
        }
        // The bits of 1.0, or all ones.
        let truth = match (result.class, result.bits) {
            (Class::Float, 16) => 0x3c00,
            (Class::Float, _) => 0x3f80_0000,
            (Class::BrainFloat, _) => 0x3f80,
            _ => -1,
        };
        let zero = self.ir.int(result.share(lanes.len())?.bits, 0);
        let lanes: Vec<_> = lanes
            .into_iter()
            .map(|holds| zero.unless(holds, truth))
            .collect();
        self.result(instruction, self.ir.pack(&lanes))
    }

    fn test(&self, instruction: &Instruction, kind: Type, lane: u32) -> Option<Int<'a>> {
        if kind.is_float() {
            let [a, b] = [1, 2].map(|index| self.read_float(instruction, index, kind, lane));
            return Some(a?.compare(instruction.look_up(&FLOAT_TESTS)?, b?));
        }
        let [a, b] = [1, 2].map(|index| self.source(instruction, index, kind));
        Some(a?.compare(integer_test(instruction, kind.is_signed())?, b?))
    }

    pub(super) fn select(&self, instruction: &Instruction) -> Option<()> {
        let (kind, condition) = match (instruction.name(), &instruction.types()[..]) {
            ("selp", &[kind]) => (kind, self.source(instruction, 3, PREDICATE)?),
            ("slct", &[kind, tested]) if tested.is_float() => {
                let value = self.read_float(instruction, 3, tested, 0)?;
                (kind, value.compare(FloatPredicate::OGE, value.like(0.0)))
            }
            ("slct", &[kind, tested]) => {
                (kind, !self.source(instruction, 3, tested)?.is_negative())
            }
            _ => return None,
        };
        let [a, b] = [1, 2].map(|index| self.source(instruction, index, kind));
        self.result(instruction, condition.select(a?, b?))
    }

    /// `testp`.
    pub(super) fn classify(&self, instruction: &Instruction) -> Option<()> {
        let kind = instruction.kind().filter(|kind| kind.is_float())?;
        let size = self.read_float(instruction, 1, kind, 0)?.abs();
        let is_finite = size.below(size.like(f64::INFINITY));
        let is_subnormal = size.like(0.0).below(size) & size.below(size.like(kind.least_normal()));
        let classes = [
            ("finite", is_finite),
            ("infinite", size.equals(size.like(f64::INFINITY))),
            ("number", !size.is_nan()),
            ("notanumber", size.is_nan()),
            ("normal", is_finite & !is_subnormal),
            ("subnormal", is_subnormal),
        ];
        self.result(instruction, instruction.look_up(&classes)?)
    }
}
