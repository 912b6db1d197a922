//! Gives atomic sums of floats a GPU's NaN, and its flushing in global memory.

use inkwell::AtomicRMWBinOp::FAdd;
use inkwell::module::Linkage;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValueEnum, FunctionValue};
use warplit_llvm::value::Value;

use crate::lower::ptx::ir::{Int, Ir, Pointer, Real, Scope, width_of};
use crate::lower::ptx::parse::{Class, Type};
use crate::lower::ptx::rounding::{narrow, widen};
use crate::lower::{Lowering, Result};
use crate::run::small::Rounding;

impl<'c> Lowering<'_, 'c> {
    /// It comes last, since the checks know an atomic sum by its instruction.
    pub(in crate::lower) fn expand_atomic_sums(&self) -> Result {
        for step in self.functions().into_iter().flat_map(Value::instructions) {
            if step.instruction().get_atomic_rmw_bin_op() != Some(FAdd) {
                continue;
            }
            let kind = step.basic().get_type();
            let Some(function) = self.atomic_sum(kind)? else {
                continue;
            };
            self.builder.position_before(&step.instruction());
            let ir = Ir::new(self.module, &self.builder);
            let [place, term] = [0, 1].map(|index| step.operands()[index].basic());
            let place: Pointer = ir.wrap(place);
            let term = ir.bits_of(term).expect("it has a width");
            let arguments = [BasicValueEnum::from(place), term.into()].map(Into::into);
            let call = self.builder.build_call(function, &arguments, "")?;
            let old: Int = ir.wrap(Value::of(call).basic());
            step.replace_uses(Value::of(old.as_type(kind)));
            step.remove();
        }
        Ok(())
    }

    /// The function that adds a `kind`. A double needs none.
    ///
    /// It takes and gives bits, since some processors flush a subnormal `bfloat` as they pass it.
    fn atomic_sum(&self, kind: BasicTypeEnum<'c>) -> Result<Option<FunctionValue<'c>>> {
        let (element, lanes) = match kind {
            BasicTypeEnum::VectorType(vector) => (vector.get_element_type(), vector.get_size()),
            scalar => (scalar, 1),
        };
        let Some(bits) = width_of(element).filter(|bits| bits * lanes <= 32) else {
            return Ok(None);
        };
        let class = if element == self.context.bf16_type().into() {
            Class::BrainFloat
        } else {
            Class::Float
        };
        let name = format!("wl.atomic_sum.{class:?}{bits}x{lanes}");
        if let Some(known) = self.module.get_function(&name) {
            return Ok(Some(known));
        }
        let pointer = self.context.ptr_type(Default::default());
        let word = match bits * lanes {
            16 => self.context.i16_type(),
            _ => self.context.i32_type(),
        };
        let signature = word.fn_type(&[pointer.into(), word.into()], false);
        let function = self
            .module
            .add_function(&name, signature, Some(Linkage::Internal));
        let builder = self.context.create_builder();
        builder.position_at_end(self.context.append_basic_block(function, ""));
        let (ir, parameters) = (Ir::new(self.module, &builder), function.get_params());
        let place: Pointer = ir.wrap(parameters[0]);
        let term: Int = ir.wrap(parameters[1]);
        let old = place.update(bits * lanes, Scope::Device, |old| match bits {
            32 => float_sum(place, old.as_real(), term.as_real()),
            _ => short_sums(old, term, Type { class, bits, lanes }),
        });
        builder.build_return(Some(&BasicValueEnum::from(old)))?;
        Ok(Some(function))
    }
}

fn short_sums<'a>(old: Int<'a>, term: Int<'a>, kind: Type) -> Int<'a> {
    let lane = |lane| {
        let [a, b] = [old, term].map(|all| widen(all.part(kind.bits, lane), kind.class));
        narrow(a + b, kind, Rounding::Nearest)
    };
    old.ir.pack(&(0..kind.lanes).map(lane).collect::<Vec<_>>())
}

/// The few sums that are not simply this processor's are left to a service.
fn float_sum<'a>(place: Pointer<'a>, old: Real<'a>, term: Real<'a>) -> Int<'a> {
    let (ir, sum) = (old.ir, old + term);
    let result = ir.slot(ir.real_type(32).into());
    result.set(sum.into());
    let is_odd = |value: Real<'a>| !value.flush().equals(value);
    ir.when(is_odd(old) | is_odd(term) | is_odd(sum), || {
        let careful: Real = ir.call("wl.atomic_sum", &[old.into(), term.into(), place.into()]);
        result.set(careful.into());
    });
    result.load(32, false)
}
