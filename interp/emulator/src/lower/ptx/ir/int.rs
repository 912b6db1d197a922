//! Integers of any width. A second operand is brought to the width of the first.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Shl, Shr, Sub};

use inkwell::IntPredicate;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValueEnum, InstructionOpcode, IntValue};
use warplit_llvm::value::Value;

use super::{Ir, Real, Typed, built, width_of};

#[derive(Clone, Copy)]
pub(crate) struct Int<'a> {
    pub(crate) ir: Ir<'a>,
    pub(super) value: IntValue<'a>,
}

impl<'a> Typed<'a> for Int<'a> {
    fn wrap(ir: Ir<'a>, value: BasicValueEnum<'a>) -> Self {
        let value = value.into_int_value();
        Self { ir, value }
    }
}

impl<'a> From<Int<'a>> for BasicValueEnum<'a> {
    fn from(int: Int<'a>) -> Self {
        int.value.into()
    }
}

/// An [`Int`], or a constant.
pub(crate) trait Operand<'a> {
    fn like(self, other: Int<'a>) -> Int<'a>;
}

impl<'a> Operand<'a> for Int<'a> {
    fn like(self, other: Self) -> Self {
        self.unsigned(other.width())
    }
}

impl<'a, T: Into<i128>> Operand<'a> for T {
    fn like(self, other: Int<'a>) -> Int<'a> {
        other.ir.int(other.width(), self)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $opcode:ident),+) => {$(
        impl<'a, T: Operand<'a>> $name<T> for Int<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(InstructionOpcode::$opcode, other)
            }
        }
    )+};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or);
operators!(BitXor bitxor Xor, Shl shl Shl, Shr shr LShr);

impl Not for Int<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}

impl Neg for Int<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        0.like(self) - self
    }
}

impl<'a> Int<'a> {
    pub(crate) fn width(self) -> u32 {
        self.value.get_type().get_bit_width()
    }

    pub(crate) fn as_value(self) -> Value<'a> {
        Value::of(self.value)
    }

    pub(crate) fn constant(self) -> Option<u64> {
        self.value.get_zero_extended_constant()
    }

    pub(crate) fn binary(self, opcode: InstructionOpcode, other: impl Operand<'a>) -> Self {
        let (builder, other) = (self.ir.builder, other.like(self).value);
        self.ir
            .wrap(built(builder.build_binop(opcode, self.value, other, "")))
    }

    /// Cut or extended to `bits`.
    pub(crate) fn resize(self, bits: u32, signed: bool) -> Self {
        let (builder, kind) = (self.ir.builder, self.ir.int_type(bits));
        self.ir.wrap(built(
            builder.build_int_cast_sign_flag(self.value, kind, signed, ""),
        ))
    }

    pub(crate) fn unsigned(self, bits: u32) -> Self {
        self.resize(bits, false)
    }

    /// The `index`th part of `bits` bits.
    pub(crate) fn part(self, bits: u32, index: u32) -> Self {
        match index {
            0 => self.unsigned(bits),
            _ => (self >> (bits * index)).unsigned(bits),
        }
    }

    /// A count past the width shifts everything out.
    pub(crate) fn shift_left(self, count: Self) -> Self {
        let bits = self.width();
        (self << (count & (bits - 1))).unless(!count.below(bits, false), 0)
    }

    /// A count past the width shifts everything out.
    pub(crate) fn shift_right(self, count: Self, signed: bool) -> Self {
        let most = count.min(self.width() - 1, false);
        match signed {
            true => self.binary(InstructionOpcode::AShr, most),
            false => (self >> most).unless(count.differs(most), 0),
        }
    }

    pub(crate) fn compare(self, test: IntPredicate, other: impl Operand<'a>) -> Self {
        let (builder, other) = (self.ir.builder, other.like(self).value);
        self.ir.wrap(built(
            builder.build_int_compare(test, self.value, other, ""),
        ))
    }

    pub(crate) fn equals(self, other: impl Operand<'a>) -> Self {
        self.compare(IntPredicate::EQ, other)
    }

    pub(crate) fn differs(self, other: impl Operand<'a>) -> Self {
        self.compare(IntPredicate::NE, other)
    }

    pub(crate) fn below(self, other: impl Operand<'a>, signed: bool) -> Self {
        let test = if signed {
            IntPredicate::SLT
        } else {
            IntPredicate::ULT
        };
        self.compare(test, other)
    }

    pub(crate) fn is_negative(self) -> Self {
        self.below(0, true)
    }

    /// `yes` if this truth value holds, else `no`.
    pub(crate) fn select<T: Typed<'a>>(self, yes: T, no: T) -> T {
        let (yes, no): (BasicValueEnum, _) = (yes.into(), no.into());
        self.ir
            .wrap(built(self.ir.builder.build_select(self.value, yes, no, "")))
    }

    /// Itself, or `other` if `condition` holds.
    pub(crate) fn unless(self, condition: Self, other: impl Operand<'a>) -> Self {
        condition.select(other.like(self), self)
    }

    /// Calls an intrinsic that is overloaded on this type, with `others` after it.
    pub(crate) fn apply(self, intrinsic: &str, others: &[Self]) -> Self {
        let arguments: Vec<_> = [self].iter().chain(others).map(|&a| a.into()).collect();
        self.ir
            .intrinsic(intrinsic, &[self.value.get_type().into()], &arguments)
    }

    pub(crate) fn min(self, other: impl Operand<'a>, signed: bool) -> Self {
        self.apply(if signed { "smin" } else { "umin" }, &[other.like(self)])
    }

    pub(crate) fn max(self, other: impl Operand<'a>, signed: bool) -> Self {
        self.apply(if signed { "smax" } else { "umax" }, &[other.like(self)])
    }

    pub(crate) fn abs(self) -> Self {
        self.apply("abs", &[self.ir.int(1, 0)])
    }

    pub(crate) fn leading_zeros(self) -> Self {
        self.apply("ctlz", &[self.ir.int(1, 0)])
    }

    /// The nearest that a narrower type holds, of a number that is taken as signed.
    pub(crate) fn saturate(self, bits: u32, signed: bool) -> Self {
        let most = i128::MAX >> (127 - bits + u32::from(signed));
        self.min(most, true)
            .max(if signed { !most } else { 0 }, true)
    }

    /// The float with these bits.
    pub(crate) fn as_real(self) -> Real<'a> {
        self.ir
            .wrap(self.as_type(self.ir.real_type(self.width()).into()))
    }

    /// The nearest float of `bits` bits.
    pub(crate) fn to_real(self, bits: u32, signed: bool) -> Real<'a> {
        let opcode = if signed {
            InstructionOpcode::SIToFP
        } else {
            InstructionOpcode::UIToFP
        };
        let kind = self.ir.real_type(bits);
        self.ir.wrap(built(
            self.ir.builder.build_cast(opcode, self.value, kind, ""),
        ))
    }

    /// The number, vector or pointer with these bits.
    pub(crate) fn as_type(self, kind: BasicTypeEnum<'a>) -> BasicValueEnum<'a> {
        let value = self.unsigned(width_of(kind).unwrap_or(64)).value;
        match kind {
            BasicTypeEnum::PointerType(pointer) => {
                built(self.ir.builder.build_int_to_ptr(value, pointer, "")).into()
            }
            _ => built(self.ir.builder.build_bit_cast(value, kind, "")),
        }
    }
}
