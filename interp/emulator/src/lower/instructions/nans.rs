//! Gives a `float` that is no number the one NaN of a GPU's arithmetic, 0x7fffffff.

use std::collections::HashSet;

use llvm_sys::LLVMOpcode::{LLVMFNeg, LLVMPHI, LLVMSelect};
use warplit_llvm::value::Value;

use super::floats::{Rewriter, intrinsic_of, is_float, reads_values, redirect};

impl<'c> Rewriter<'_, 'c> {
    /// A result's NaN is replaced only on the way to what can see its bits, so a chain of
    /// arithmetic, and a loop of it, pay once.
    pub(super) fn settle_nans<'a>(
        &'a self,
        instructions: &[Value<'c>],
        mut results: HashSet<Value<'a>>,
    ) {
        let is_number = |value: Value| {
            let real = value.basic().into_float_value();
            // inkwell takes any constant for a literal.
            let literal = || {
                real.get_constant()
                    .is_some_and(|(number, _)| !number.is_nan())
            };
            real.is_undef() || (value.is_constant() && value.opcode().is_none() && literal())
        };
        let is_choice =
            |step: &Value| is_float(*step) && matches!(step.opcode(), Some(LLVMPHI | LLVMSelect));
        // A choice among results and numbers is itself a result.
        let choices = instructions
            .iter()
            .copied()
            .filter(|step| is_choice(step) && !results.contains(step));
        let mut pending: Vec<_> = choices.collect();
        let mut chosen: HashSet<_> = pending.iter().copied().collect();
        while let Some(choice) = pending.pop() {
            let is_foreign = |value: &Value| {
                is_float(*value)
                    && !results.contains(value)
                    && !chosen.contains(value)
                    && !is_number(*value)
            };
            if chosen.contains(&choice) && choice.operands().iter().any(is_foreign) {
                chosen.remove(&choice);
                pending.extend(choice.users());
            }
        }
        results.extend(chosen);
        for &result in instructions.iter().filter(|step| results.contains(step)) {
            let observers: Vec<_> = result
                .users()
                .into_iter()
                .filter(|user| !results.contains(user) && sees_bits(*user))
                .collect();
            let mut after =
                std::iter::successors(result.instruction().get_next_instruction(), |step| {
                    step.get_next_instruction()
                });
            let place = after.find(|step| Value::of(*step).opcode() != Some(LLVMPHI));
            if let Some(place) = place.filter(|_| !observers.is_empty()) {
                // LLVM would drop a test of a root itself, as choosing one NaN for another.
                let is_root = |value: Value| intrinsic_of(value).is_some_and(|name| name == "sqrt");
                let is_root = is_root(result) || result.operands().into_iter().any(is_root);
                let settled = self.build(Value::of(place), [result], |[value]| match is_root {
                    true => (value + value)
                        .is_nan()
                        .select(value.canonical_nan(), value),
                    false => value.with_canonical_nan(),
                });
                redirect(&observers, result, settled);
            }
        }
    }
}

fn sees_bits(user: Value) -> bool {
    let changes_sign =
        user.opcode() == Some(LLVMFNeg) || intrinsic_of(user).is_some_and(|name| name == "fabs");
    match changes_sign {
        true => !user.users().into_iter().all(reads_values),
        false => !reads_values(user),
    }
}
