//! Whether a value comes from unset memory, and how each operation passes that on.
//!
//! Where an operation could leave part of its result good, the result counts as good.

use inkwell::IntPredicate;
use inkwell::values::IntValue;
use llvm_sys::LLVMOpcode::*;
use rustc_hash::FxHashMap;
use warplit_llvm::value::Value;

use super::Hooks;
use crate::lower::Result;

/// A condition, or `None` if it is never true.
pub(super) type Flag<'c> = Option<IntValue<'c>>;

#[derive(Clone, Copy, Default)]
pub(super) struct Taint<'c> {
    pub(super) is_unset: Flag<'c>,
    /// Whether it is unset and has been through arithmetic, which a copy of padding has not.
    pub(super) is_computed: Flag<'c>,
}

impl<'c> Taint<'c> {
    pub(super) fn computed(flag: Flag<'c>) -> Self {
        Self {
            is_unset: flag,
            is_computed: flag,
        }
    }

    pub(super) fn copied(flag: Flag<'c>) -> Self {
        Self {
            is_unset: flag,
            is_computed: None,
        }
    }
}

pub(super) type Taints<'c> = FxHashMap<Value<'c>, Taint<'c>>;

pub(super) fn taint_of<'c>(taints: &Taints<'c>, value: Value<'c>) -> Taint<'c> {
    taints.get(&value).copied().unwrap_or_default()
}

/// Whether it makes room for other bits, as code that packs fields does.
fn leaves_room(value: Value) -> bool {
    match value.opcode() {
        Some(LLVMZExt) => true,
        Some(LLVMShl | LLVMAnd) => value.operands()[1].is_constant(),
        _ => false,
    }
}

/// Whether a call gives a function of its arguments alone.
pub(super) fn is_arithmetic(call: Value) -> bool {
    const PURE: [&str; 6] = [
        "llvm.",
        "wl.bits",
        "wl.video",
        "wl.narrow",
        "wl.widen",
        "wl.fused",
    ];
    let name = call.callee().map(Value::name).unwrap_or_default();
    !call.kind().is_void_type() && PURE.iter().any(|start| name.starts_with(start))
}

impl<'c> Hooks<'_, '_, 'c> {
    pub(super) fn either(&self, one: Flag<'c>, other: Flag<'c>) -> Result<Flag<'c>> {
        Ok(match one.zip(other) {
            Some((one, other)) if one != other => {
                Some(self.lowering.builder.build_or(one, other, "")?)
            }
            _ => one.or(other),
        })
    }

    /// It is false if `one` is, even where `other` is poison.
    pub(super) fn both(&self, one: Flag<'c>, other: Flag<'c>) -> Result<Flag<'c>> {
        one.map_or(Ok(None), |one| self.choose(one, other, None))
    }

    pub(super) fn truth(&self, flag: Flag<'c>) -> IntValue<'c> {
        flag.unwrap_or(self.lowering.context.bool_type().const_zero())
    }

    fn choose(&self, condition: IntValue<'c>, one: Flag<'c>, other: Flag<'c>) -> Result<Flag<'c>> {
        if one == other {
            return Ok(one);
        }
        let chosen = self.lowering.builder.build_select(
            condition,
            self.truth(one),
            self.truth(other),
            "",
        )?;
        Ok(Some(chosen.into_int_value()))
    }

    /// Of an instruction that only computes. The builder is before it.
    pub(super) fn pass_on(&self, instruction: Value<'c>, taints: &Taints<'c>) -> Result<Taint<'c>> {
        let operands = instruction.operands();
        let given: Vec<_> = operands.iter().map(|&it| taint_of(taints, it)).collect();
        let unset = |at: usize| given[at].is_unset;
        if given.iter().all(|taint| taint.is_unset.is_none()) {
            return Ok(Taint::default());
        }
        let is_scalar = instruction.kind().is_int_type();
        Ok(match instruction.opcode() {
            Some(
                LLVMBitCast | LLVMAddrSpaceCast | LLVMPtrToInt | LLVMIntToPtr | LLVMFreeze
                | LLVMTrunc,
            ) => given[0],
            Some(LLVMExtractElement | LLVMExtractValue) => given[0],
            Some(LLVMLShr) if operands[1].integer().is_some_and(|bits| bits % 8 == 0) => given[0],
            Some(LLVMInsertElement | LLVMInsertValue) if operands[0].is_constant() => given[1],
            Some(LLVMInsertElement | LLVMInsertValue | LLVMShuffleVector) => Taint {
                is_unset: self.both(unset(0), unset(1))?,
                is_computed: self.both(given[0].is_computed, given[1].is_computed)?,
            },
            Some(LLVMOr) if operands.iter().any(|&it| leaves_room(it)) => {
                Taint::copied(self.both(unset(0), unset(1))?)
            }
            Some(LLVMSelect) if operands[0].kind().is_int_type() => {
                let condition = operands[0].basic().into_int_value();
                let mut chosen = Taint {
                    is_unset: self.choose(condition, unset(1), unset(2))?,
                    is_computed: self.choose(
                        condition,
                        given[1].is_computed,
                        given[2].is_computed,
                    )?,
                };
                // `unset && false` is false.
                let mut matters = unset(0);
                if is_scalar && matters.is_some() {
                    let [one, other] = [1, 2].map(|at| operands[at].basic().into_int_value());
                    let differ = self.lowering.builder.build_int_compare(
                        IntPredicate::NE,
                        one,
                        other,
                        "",
                    )?;
                    matters = self.both(matters, Some(differ))?;
                }
                chosen.is_unset = self.either(chosen.is_unset, matters)?;
                chosen.is_computed = self.either(chosen.is_computed, matters)?;
                chosen
            }
            // Zero times anything is zero, and true or anything is true.
            Some(opcode @ (LLVMAnd | LLVMMul | LLVMOr)) if is_scalar => {
                let mut result = self.both(unset(0), unset(1))?;
                for (own, other) in [(0, 1), (1, 0)]
                    .into_iter()
                    .filter(|&(own, _)| unset(own).is_some())
                {
                    let other = operands[other].basic().into_int_value();
                    let decisive = match opcode {
                        LLVMOr => other.get_type().const_all_ones(),
                        _ => other.get_type().const_zero(),
                    };
                    let lets_through = self.lowering.builder.build_int_compare(
                        IntPredicate::NE,
                        other,
                        decisive,
                        "",
                    )?;
                    result = self.either(result, self.both(unset(own), Some(lets_through))?)?;
                }
                Taint::computed(result)
            }
            Some(LLVMCall) if !is_arithmetic(instruction) => Taint::default(),
            _ => Taint::computed(
                given
                    .iter()
                    .try_fold(None, |all, it| self.either(all, it.is_unset))?,
            ),
        })
    }
}
