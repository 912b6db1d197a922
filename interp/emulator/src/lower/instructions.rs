//! Replaces intrinsics and inline PTX by functions that this processor can run.

mod atomics;
mod divisions;
mod floats;
mod nans;
mod waits;

use std::collections::HashMap;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::types::FunctionType;
use inkwell::values::FunctionValue;

use super::ptx::ir::Ir;
use super::ptx::{self, Assembly};
use super::{Lowering, Result, intrinsics};
use crate::run::Cause;
use warplit_llvm::demangle;
use warplit_llvm::value::Value;

/// What the driver supplies on a GPU. Ours have the prefix `wl.`.
const SUPPLIED: [&str; 6] = [
    "cudaGraphSetConditional",
    "__cuda_syscall_aligned_malloc",
    "vprintf",
    "malloc",
    "free",
    "__assertfail",
];

/// What a new function does.
enum Meaning<'t> {
    Ptx(Assembly<'t>),
    /// It stops the kernel for using this.
    Refusal(String),
    Trap,
}

impl<'c> Lowering<'_, 'c> {
    pub(super) fn translate_instructions(&mut self) -> Result {
        self.mark_flushing();
        self.mark_long_divisions();
        for function in self.module.get_functions().collect::<Vec<_>>() {
            if function.count_basic_blocks() == 0 && Value::of(function).is_used() {
                self.supply(function)?;
            }
        }
        self.translate_assembly()
    }

    /// Inlines what can be, puts variables in registers, and does what needs to see across calls.
    pub(super) fn flatten(&mut self) -> Result {
        self.passes(
            "always-inline,globaldce,function(sroa,instsimplify,simplifycfg,sroa),globaldce",
        )?;
        for function in self.functions() {
            floats::round_as_a_gpu(self.module, function);
            waits::drop_needless(function);
            self.shorten_divisions(function);
        }
        Ok(())
    }

    /// Gives a declared function a definition that this CPU can run, if it needs one.
    fn supply(&mut self, function: FunctionValue<'c>) -> Result {
        let declaration = Value::of(function);
        let name = declaration.name();
        if SUPPLIED.contains(&name.as_str()) {
            declaration.rename(&format!("wl.{name}"));
            return Ok(());
        }
        let intrinsic = name.strip_prefix("llvm.nvvm.");
        let text = intrinsic.and_then(|intrinsic| intrinsics::as_ptx(intrinsic, function));
        let construct = format!("the intrinsic '{name}'");
        let meaning = match &text {
            Some(text) => Meaning::Ptx(Assembly {
                text,
                constraints: "",
                shown_as: Some(&construct),
            }),
            None if intrinsic.is_some() => Meaning::Refusal(construct),
            None if name.starts_with("llvm.va_") => Meaning::Refusal("a variadic function".into()),
            None if name.starts_with("__cxa_") || name.ends_with("trap") => Meaning::Trap,
            None if name.starts_with("llvm.") || name.starts_with("wl.") => return Ok(()),
            None => Meaning::Refusal(format!("the function '{}'", demangle(&name))),
        };
        declaration.replace_uses(self.define(function.get_type(), meaning)?);
        declaration.remove();
        Ok(())
    }

    fn translate_assembly(&mut self) -> Result {
        let mut translated = HashMap::new();
        for call in self.functions().into_iter().flat_map(Value::instructions) {
            let Some((callee, kind)) = call.callee().zip(call.called_type()) else {
                continue;
            };
            let Some([text, constraints]) = &callee.assembly() else {
                continue;
            };
            let function = match translated.get(&callee) {
                Some(&function) => function,
                None => self.define(
                    kind,
                    Meaning::Ptx(Assembly {
                        text,
                        constraints,
                        shown_as: None,
                    }),
                )?,
            };
            translated.insert(callee, function);
            call.set_operand(call.operands().len() - 1, function);
        }
        Ok(())
    }

    fn define(&mut self, kind: FunctionType<'c>, meaning: Meaning) -> Result<Value<'c>> {
        // LLVM makes the name unique.
        let function = self.module.add_function("wl.ptx", kind, None);
        for name in ["alwaysinline", "null_pointer_is_valid"] {
            let attribute = self
                .context
                .create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
            function.add_attribute(AttributeLoc::Function, attribute);
        }
        let builder = self.context.create_builder();
        builder.position_at_end(self.context.append_basic_block(function, ""));
        let (ir, refusals) = (Ir::new(self.module, &builder), &mut self.text.refusals);
        match meaning {
            Meaning::Ptx(assembly) => {
                ptx::translate(ir, function, &assembly, refusals)?;
                // The types of its operands may be such as ptxas would reject.
                if function.verify(false) {
                    return Ok(Value::of(function));
                }
                Value::of(function).remove();
                let whole = format!("the PTX '{}'", assembly.text.trim());
                return self.define(
                    kind,
                    Meaning::Refusal(assembly.shown_as.map_or(whole, Into::into)),
                );
            }
            Meaning::Refusal(construct) => ptx::refuse(ir, refusals, construct),
            Meaning::Trap => ir.stop(Cause::Trap, &[]),
        }
        builder.build_unreachable()?;
        Ok(Value::of(function))
    }
}
