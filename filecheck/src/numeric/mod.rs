//! Numeric blocks, `[[#%fmt,NAME:expression]]`, on integers of any size.

mod parse;

pub(crate) use parse::{Context, parse_block, parse_legacy_line};

use crate::number_format::{Format, NoValue};
use crate::text::printable;
use crate::variables::{Id, Variables};
use num_bigint::BigInt;

/// Squaring doubles a size, so a few `-D` options could otherwise fill memory.
const MAX_PRODUCT_BITS: u64 = 1 << 20;

#[derive(Debug)]
pub(crate) struct Block {
    pub(crate) format: Format,
    pub(crate) defines: Option<Id>,
    /// `None` matches any number.
    pub(crate) expression: Option<Expression>,
}

/// An expression in postfix order.
#[derive(Debug)]
pub(crate) struct Expression(Box<[Operation]>);

#[derive(Debug)]
enum Operation {
    Literal(BigInt),
    Variable(Id),
    Line,
    Apply(Operator),
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
}

impl Operator {
    fn apply(self, left: BigInt, right: BigInt) -> Result<BigInt, NoValue> {
        Ok(match self {
            Self::Add => left + right,
            Self::Sub => left - right,
            Self::Mul if left.bits() + right.bits() > MAX_PRODUCT_BITS => {
                return Err(NoValue::TooLarge);
            }
            Self::Mul => left * right,
            Self::Div if right == BigInt::ZERO => return Err(NoValue::DivisionByZero),
            Self::Div => left / right,
            Self::Min => left.min(right),
            Self::Max => left.max(right),
        })
    }
}

impl Expression {
    pub(crate) fn evaluate(&self, variables: &Variables) -> Result<BigInt, NoValue> {
        const WELL_FORMED: &str = "the parser puts operands before their operator";
        let undefined = |name| NoValue::Undefined(printable(name));
        let mut stack = Vec::new();
        for term in &self.0 {
            let value = match term {
                Operation::Literal(value) => value.clone(),
                Operation::Line => variables
                    .line
                    .ok_or_else(|| undefined(crate::variables::LINE))?
                    .into(),
                Operation::Variable(id) => variables[*id]
                    .number
                    .clone()
                    .ok_or_else(|| undefined(variables[*id].name))?,
                Operation::Apply(operator) => {
                    let right = stack.pop().expect(WELL_FORMED);
                    operator.apply(stack.pop().expect(WELL_FORMED), right)?
                }
            };
            stack.push(value);
        }
        Ok(stack.pop().expect(WELL_FORMED))
    }
}
