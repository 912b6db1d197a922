//! Replaces intrinsics and inline PTX by functions that this processor can run.

use std::collections::HashMap;

use inkwell::types::FunctionType;
use inkwell::values::FunctionValue;

use super::ptx::{self, Assembly};
use super::text::{Signature, stop};
use super::{Lowering, Result, intrinsics};
use crate::run::Cause;
use warplit_llvm::demangle;
use warplit_llvm::value::Value;

/// What the driver supplies on a GPU. Ours have the prefix `wl.`.
const SUPPLIED: [&str; 5] = [
    "__cuda_syscall_aligned_malloc",
    "vprintf",
    "malloc",
    "free",
    "__assertfail",
];

impl<'c> Lowering<'_, 'c> {
    pub(super) fn translate_instructions(&mut self) -> Result {
        for function in self.module.get_functions().collect::<Vec<_>>() {
            if function.count_basic_blocks() == 0 && Value::of(function).is_used() {
                self.supply(function);
            }
        }
        self.translate_assembly();
        Ok(())
    }

    /// Inlines what can be, and puts variables in registers.
    pub(super) fn flatten(&mut self) -> Result {
        self.passes(
            "always-inline,globaldce,function(sroa,instsimplify,simplifycfg,sroa),globaldce",
        )
    }

    /// Gives a declared function a definition that this CPU can run, if it needs one.
    fn supply(&mut self, function: FunctionValue<'c>) {
        let (declaration, signature) = (Value::of(function), Signature::of(function.get_type()));
        let name = declaration.name();
        if SUPPLIED.contains(&name.as_str()) {
            return declaration.rename(&format!("wl.{name}"));
        }
        let construct = format!("the intrinsic '{name}'");
        let stopping = |call: String| format!("{call}\nunreachable");
        let body = match name.strip_prefix("llvm.nvvm.") {
            Some(intrinsic) => match intrinsics::as_ptx(intrinsic, &signature) {
                Some(text) => {
                    let assembly = Assembly {
                        text: &text,
                        constraints: "",
                        shown_as: Some(&construct),
                    };
                    ptx::translate(&mut self.text, &signature, &assembly)
                }
                None => stopping(self.text.refusal(&construct)),
            },
            None if name.starts_with("llvm.va_") => {
                stopping(self.text.refusal("a variadic function"))
            }
            None if name.starts_with("__cxa_") || name.ends_with("trap") => {
                stopping(stop(Cause::Trap, &[]))
            }
            None if name.starts_with("llvm.") => return,
            None => stopping(
                self.text
                    .refusal(&format!("the function '{}'", demangle(&name))),
            ),
        };
        declaration.replace_uses(self.define(function.get_type(), &body));
        declaration.remove();
    }

    fn translate_assembly(&mut self) {
        let mut translated = HashMap::new();
        for call in self.functions().into_iter().flat_map(Value::instructions) {
            let Some((callee, kind)) = call.callee().zip(call.called_type()) else {
                continue;
            };
            if let Some([text, constraints]) = callee.assembly() {
                let function = *translated.entry(callee).or_insert_with(|| {
                    let assembly = Assembly {
                        text: &text,
                        constraints: &constraints,
                        shown_as: None,
                    };
                    let body = ptx::translate(&mut self.text, &Signature::of(kind), &assembly);
                    self.define(kind, &body)
                });
                call.set_operand(call.operands().len() - 1, function);
            }
        }
    }

    /// Declares a function, whose definition comes with the text.
    fn define(&mut self, kind: FunctionType<'c>, body: &str) -> Value<'c> {
        // LLVM makes the name unique.
        let function = Value::of(self.module.add_function("wl.ptx", kind, None));
        self.text
            .define(&function.name(), &Signature::of(kind), body);
        function
    }
}
