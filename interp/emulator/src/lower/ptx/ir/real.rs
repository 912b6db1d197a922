//! Floats of 16, 32 or 64 bits.

use std::ops::{Add, Div, Mul, Neg, Sub};

use inkwell::FloatPredicate;
use inkwell::values::{BasicValueEnum, FloatValue, InstructionOpcode};

use super::{Int, Ir, Typed, built};

#[derive(Clone, Copy)]
pub(crate) struct Real<'a> {
    pub(crate) ir: Ir<'a>,
    value: FloatValue<'a>,
}

impl<'a> Typed<'a> for Real<'a> {
    fn wrap(ir: Ir<'a>, value: BasicValueEnum<'a>) -> Self {
        let value = value.into_float_value();
        Self { ir, value }
    }
}

impl<'a> From<Real<'a>> for BasicValueEnum<'a> {
    fn from(real: Real<'a>) -> Self {
        real.value.into()
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $opcode:ident),+) => {$(
        impl $name for Real<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                let (builder, other) = (self.ir.builder, other.resize(self.width()).value);
                let opcode = InstructionOpcode::$opcode;
                self.ir.wrap(built(builder.build_binop(opcode, self.value, other, "")))
            }
        }
    )+};
}
operators!(Add add FAdd, Sub sub FSub, Mul mul FMul, Div div FDiv);

impl Neg for Real<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.ir
            .wrap(built(self.ir.builder.build_float_neg(self.value, "")))
    }
}

impl<'a> Real<'a> {
    pub(crate) fn width(self) -> u32 {
        self.value.get_type().get_bit_width()
    }

    /// A constant of the same type.
    pub(crate) fn like(self, value: f64) -> Self {
        self.ir.real(self.width(), value)
    }

    pub(crate) fn bits(self) -> Int<'a> {
        let kind = self.ir.int_type(self.width());
        self.ir
            .wrap(built(self.ir.builder.build_bit_cast(self.value, kind, "")))
    }

    /// The nearest of `bits` bits.
    pub(crate) fn resize(self, bits: u32) -> Self {
        let kind = self.ir.real_type(bits);
        self.ir.wrap(built(
            self.ir.builder.build_float_cast(self.value, kind, ""),
        ))
    }

    /// Rounds toward zero, and saturates. A NaN gives 0.
    pub(crate) fn to_int(self, bits: u32, signed: bool) -> Int<'a> {
        let kinds = [self.ir.int_type(bits).into(), self.value.get_type().into()];
        let name = if signed { "fptosi.sat" } else { "fptoui.sat" };
        self.ir.intrinsic(name, &kinds, &[self.into()])
    }

    pub(crate) fn compare(self, test: FloatPredicate, other: Self) -> Int<'a> {
        let builder = self.ir.builder;
        self.ir.wrap(built(builder.build_float_compare(
            test,
            self.value,
            other.value,
            "",
        )))
    }

    pub(crate) fn below(self, other: Self) -> Int<'a> {
        self.compare(FloatPredicate::OLT, other)
    }

    pub(crate) fn equals(self, other: Self) -> Int<'a> {
        self.compare(FloatPredicate::OEQ, other)
    }

    pub(crate) fn is_nan(self) -> Int<'a> {
        self.compare(FloatPredicate::UNO, self.like(0.0))
    }

    /// Calls an intrinsic that is overloaded on this type, with `others` after it.
    pub(crate) fn apply(self, intrinsic: &str, others: &[Self]) -> Self {
        let arguments: Vec<_> = [self].iter().chain(others).map(|&a| a.into()).collect();
        self.ir
            .intrinsic(intrinsic, &[self.value.get_type().into()], &arguments)
    }

    pub(crate) fn abs(self) -> Self {
        self.apply("fabs", &[])
    }

    /// A zero of its sign, if `condition` holds.
    pub(crate) fn flush_if(self, condition: Int<'a>) -> Self {
        condition.select(self.like(0.0).apply("copysign", &[self]), self)
    }

    pub(crate) fn flush_below(self, least: f64) -> Self {
        self.flush_if(self.abs().below(self.like(least)))
    }

    /// A zero of its sign, if it is a subnormal `float`.
    pub(crate) fn flush(self) -> Self {
        self.flush_below(f32::MIN_POSITIVE.into())
    }

    /// The one NaN that a GPU's arithmetic on `float` gives.
    pub(crate) fn canonical_nan(self) -> Self {
        self.ir.word(i32::MAX).as_real()
    }

    pub(crate) fn with_canonical_nan(self) -> Self {
        self.is_nan().select(self.canonical_nan(), self)
    }
}
