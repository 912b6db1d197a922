//! Makes LLVM's own arithmetic round as a GPU's does: products are fused with their sums, and
//! subnormal numbers are flushed under `--ftz`.

use std::collections::HashSet;

use inkwell::attributes::AttributeLoc;
use inkwell::builder::Builder;
use inkwell::module::Module;
use inkwell::values::FastMathFlags;
use llvm_sys::LLVMOpcode::*;
use warplit_llvm::value::Value;

use crate::lower::Lowering;
use crate::lower::ptx::approximate_quotient;
use crate::lower::ptx::ir::{Ir, Real};

/// The metadata of an instruction that flushes, which goes with it when it is inlined.
const FLUSHES: &str = "wl.ftz";

/// LLVM's intrinsics that compute a new float.
#[rustfmt::skip]
const COMPUTING: [&str; 23] = [
    "fma", "fmuladd", "sqrt", "floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven",
    "minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum",
    "exp2", "log2", "sin", "cos", "tanh", "exp", "log",
];

/// Its name, less `llvm.` and its types.
pub(super) fn intrinsic_of(call: Value) -> Option<String> {
    let name = call.callee()?.name();
    Some(name.strip_prefix("llvm.")?.split('.').next()?.to_owned())
}

fn computes(value: Value) -> bool {
    matches!(
        value.opcode(),
        Some(LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFRem)
    ) || intrinsic_of(value).is_some_and(|name| COMPUTING.contains(&name.as_str()))
}

/// Whether an instruction takes floats for their values, so that all NaNs are alike to it.
pub(super) fn reads_values(user: Value) -> bool {
    computes(user)
        || matches!(user.opcode(), Some(LLVMFCmp | LLVMFPToSI | LLVMFPToUI))
        || intrinsic_of(user).is_some_and(|name| name.starts_with("fpto"))
}

pub(super) fn is_float(value: Value) -> bool {
    value.kind().is_float_type() && value.kind().into_float_type().get_bit_width() == 32
}

fn allows(value: Value, flag: FastMathFlags) -> bool {
    let flags = value
        .is_instruction()
        .then(|| value.instruction().get_fast_math_flags());
    flags.is_some_and(|flags| flags.is_ok_and(|flags| flags.contains(flag)))
}

fn is_sum(step: Value) -> bool {
    matches!(step.opcode(), Some(LLVMFAdd | LLVMFSub)) && allows(step, FastMathFlags::AllowContract)
}

fn only_sums(user: Value) -> bool {
    is_sum(user) || (user.opcode() == Some(LLVMFNeg) && user.users().into_iter().all(is_sum))
}

impl Lowering<'_, '_> {
    /// Before functions of different modes are inlined into one.
    pub(super) fn mark_flushing(&self) {
        let (mark, kind) = (
            self.context.metadata_node(&[]),
            self.context.get_kind_id(FLUSHES),
        );
        for function in self.module.get_functions() {
            let (whole, mode) = (AttributeLoc::Function, "denormal-fp-math-f32");
            if function.get_string_attribute(whole, mode).is_none() {
                continue;
            }
            function.remove_string_attribute(whole, mode);
            for step in Value::of(function).instructions() {
                if reads_values(step)
                    || matches!(step.opcode(), Some(LLVMFPExt | LLVMFPTrunc | LLVMFNeg))
                {
                    _ = step.instruction().set_metadata(mark, kind);
                }
            }
        }
    }
}

pub(super) struct Rewriter<'m, 'c> {
    module: &'m Module<'c>,
    builder: Builder<'c>,
    flushes: u32,
}

pub(super) fn round_as_a_gpu<'c>(module: &Module<'c>, function: Value<'c>) {
    let context = module.get_context();
    let rewriter = Rewriter {
        module,
        builder: context.create_builder(),
        flushes: context.get_kind_id(FLUSHES),
    };
    function
        .instructions()
        .into_iter()
        .for_each(|step| rewriter.fuse(step));
    function
        .instructions()
        .into_iter()
        .for_each(|step| rewriter.approximate(step));
    let instructions = function.instructions();
    let mut results: HashSet<_> = instructions
        .iter()
        .copied()
        .filter(|&step| is_float(step) && computes(step))
        .collect();
    rewriter.flush(&instructions, &mut results);
    rewriter.settle_nans(&function.instructions(), results);
}

impl<'c> Rewriter<'_, 'c> {
    /// What `make` builds before `place`, from the values of `operands`.
    pub(super) fn build<'a, const N: usize>(
        &'a self,
        place: Value<'c>,
        operands: [Value<'c>; N],
        make: impl FnOnce([Real<'a>; N]) -> Real<'a>,
    ) -> Value<'a> {
        self.builder.position_before(&place.instruction());
        let ir = Ir::new(self.module, &self.builder);
        Value::of(inkwell::values::BasicValueEnum::from(make(
            operands.map(|value| ir.wrap(value.basic())),
        )))
    }

    fn replace(&self, old: Value<'c>, new: Value) {
        if let Some(mark) = old
            .instruction()
            .get_metadata(self.flushes)
            .filter(|_| new.is_instruction())
        {
            _ = new.instruction().set_metadata(mark, self.flushes);
        }
        old.replace_uses(new);
        old.remove();
    }

    /// As with nvcc, a product is fused only if nothing needs it rounded: libdevice relies on that.
    /// Left to this processor's back end, fusion would depend on the effort.
    fn fuse(&self, sum: Value<'c>) {
        if !is_sum(sum) || !sum.kind().is_float_type() {
            return;
        }
        let terms = sum.operands();
        // Each term with no negation, and whether it is taken away.
        let [first, second] = [0, 1].map(|side| {
            let subtracts = side == 1 && sum.opcode() == Some(LLVMFSub);
            match terms[side].opcode() {
                Some(LLVMFNeg) => (terms[side].operands()[0], !subtracts),
                _ => (terms[side], subtracts),
            }
        });
        let is_fusible = |term: Value| {
            term.opcode() == Some(LLVMFMul)
                && allows(term, FastMathFlags::AllowContract)
                && term.users().into_iter().all(only_sums)
                && term.instruction().get_parent() == sum.instruction().get_parent()
        };
        let choices = [[first, second], [second, first]].into_iter();
        let choices = choices.filter(|[(term, _), _]| is_fusible(*term));
        let Some([(product, is_negative), (other, subtracts)]) =
            choices.min_by_key(|[(term, _), _]| term.users().len())
        else {
            return;
        };
        let factors = product.operands();
        let fused = self.build(sum, [factors[0], factors[1], other], |[a, b, c]| {
            let [a, c] = [(a, is_negative), (c, subtracts)]
                .map(|(value, flips)| if flips { -value } else { value });
            a.apply("fma", &[b, c])
        });
        self.replace(sum, fused);
        for step in terms.into_iter().chain([product]) {
            if matches!(step.opcode(), Some(LLVMFNeg | LLVMFMul)) && !step.is_used() {
                step.remove();
            }
        }
    }

    /// The division of `--use_fast_math`. A reciprocal is an instruction of its own.
    fn approximate(&self, step: Value<'c>) {
        if step.opcode() == Some(LLVMFDiv)
            && is_float(step)
            && allows(step, FastMathFlags::ApproxFunc)
        {
            let operands = step.operands();
            if !operands[0].is_constant() {
                self.replace(
                    step,
                    self.build(step, [operands[0], operands[1]], |[a, b]| {
                        approximate_quotient(a, b)
                    }),
                );
            }
        }
    }

    /// Each flushed result takes the place of its source among `results`.
    fn flush<'a>(&'a self, instructions: &[Value<'c>], results: &mut HashSet<Value<'a>>) {
        let mut flushed = HashSet::new();
        for &step in instructions
            .iter()
            .filter(|step| step.instruction().get_metadata(self.flushes).is_some())
        {
            for (index, operand) in step.operands().into_iter().enumerate() {
                if is_float(operand) && !flushed.contains(&operand) {
                    let new = self.build(step, [operand], |[value]| match step.opcode() {
                        Some(LLVMFPExt) => value.flush().with_canonical_nan(),
                        _ => value.flush(),
                    });
                    step.set_operand(index, new);
                }
            }
            let Some(next) = step
                .instruction()
                .get_next_instruction()
                .filter(|_| is_float(step))
            else {
                continue;
            };
            let users = step.users();
            let new = self.flushed_result(step, Value::of(next));
            redirect(&users, step, new);
            flushed.insert(new);
            if results.remove(&step) {
                results.insert(new);
            }
        }
    }

    /// One that was rounded up to the least normal number may be too small as well. Twice it tells.
    fn flushed_result(&self, step: Value<'c>, next: Value<'c>) -> Value<'_> {
        let operands = step.operands();
        let operand = |index: usize| {
            *operands
                .get(index)
                .filter(|value| value.kind().is_float_type())
                .unwrap_or(&step)
        };
        self.build(
            next,
            [step, operand(0), operand(1), operand(2)],
            |[result, a, b, c]| {
                let twice = match (step.opcode(), intrinsic_of(step).as_deref()) {
                    (Some(LLVMFMul), _) => (a + a) * b,
                    (Some(LLVMFDiv), _) if !allows(step, FastMathFlags::ApproxFunc) => (a + a) / b,
                    (Some(LLVMFPTrunc), _) => (a + a).resize(32),
                    (_, Some("fma" | "fmuladd")) => (a + a).apply("fma", &[b, c + c]),
                    _ => return result.flush(),
                };
                result.flush_if(
                    twice
                        .abs()
                        .below(twice.like(2.0 * f64::from(f32::MIN_POSITIVE))),
                )
            },
        )
    }
}

pub(super) fn redirect<'a>(users: &[Value<'a>], old: Value<'a>, new: Value<'a>) {
    for user in users {
        for (index, _) in user
            .operands()
            .iter()
            .enumerate()
            .filter(|(_, operand)| **operand == old)
        {
            user.set_operand(index, new);
        }
    }
}
