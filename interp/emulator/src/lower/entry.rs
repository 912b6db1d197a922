//! The functions around a kernel: one that unpacks its arguments, and the one that is launched.

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::Linkage;
use inkwell::types::BasicTypeEnum;
use inkwell::values::FunctionValue;

use super::proof::PROOF;
use super::{Lowering, Result, THREAD, literals_of};
use crate::run::REGISTERS;
use warplit_llvm::value::{Value, globals};

/// Of each packed argument.
const ALIGNMENT: usize = 16;

impl<'c> Lowering<'_, 'c> {
    pub(super) fn add_thread(&mut self, kernel: &str) -> Result {
        let kernel = self
            .module
            .get_function(kernel)
            .ok_or_else(|| warplit_llvm::Error::Backend("it has no definition".into()))?;
        Value::of(kernel).rename("wl.kernel");
        kernel.set_linkage(Linkage::External);
        let mut loads = String::new();
        let (mut kinds, mut arguments) = (Vec::new(), Vec::new());
        for (index, parameter) in kernel.get_param_iter().enumerate() {
            let kind = parameter.get_type();
            loads += &self.unpack(kernel, index as u32, kind);
            let kind = kind.print_to_string().to_string();
            arguments.push(format!("{kind} %p{index}"));
            kinds.push(kind);
        }
        self.text.add(&format!(
            "declare void @wl.kernel({})
             define void @{THREAD}(ptr %arguments, i1 %proven) alwaysinline null_pointer_is_valid {{
               {loads}
               call void @wl.kernel({})
               ret void
             }}",
            kinds.join(", "),
            arguments.join(", "),
        ));
        Ok(())
    }

    /// Gives a parameter its place among the packed arguments, and returns the code that reads it.
    fn unpack(&mut self, kernel: FunctionValue<'c>, index: u32, kind: BasicTypeEnum<'c>) -> String {
        let (parameter, byval) = (
            AttributeLoc::Param(index),
            Attribute::get_named_enum_kind_id("byval"),
        );
        let by_value = kernel
            .get_enum_attribute(parameter, byval)
            .and_then(|attribute| self.size_by_value(attribute));
        let size = by_value.unwrap_or(self.layout.get_abi_size(&kind));
        let offset = self.shape.arguments_size().next_multiple_of(ALIGNMENT);
        self.shape.parameters.push((offset, size as usize));
        let address = format!("%at{index} = getelementptr i8, ptr %arguments, i64 {offset}");
        if by_value.is_none() {
            let kind = kind.print_to_string().to_string();
            return format!("{address}\n%p{index} = load {kind}, ptr %at{index}, align 1\n");
        }
        // A copy, so that an index into it is checked as one into any local variable.
        kernel.remove_enum_attribute(parameter, byval);
        format!(
            "{address}
             %p{index} = alloca [{size} x i8], align 64
             call void @llvm.memcpy.p0.p0.i64(ptr %p{index}, ptr %at{index}, i64 {size}, i1 false)\n"
        )
    }

    pub(super) fn add_entry(&mut self, entry: &str, proves: bool) -> Result {
        self.list_literals(&literals_of(entry));
        self.text.add(&format!(
            "declare void @{THREAD}(ptr, i1)\ndeclare i1 @{PROOF}(ptr)"
        ));
        let bytes = self.shape.arguments_size().max(1);
        let definition = if self.shape.needs_fibers {
            format!(
                "define void @{entry}(ptr noalias readonly %arguments, i32 %blocks) {{
                   call void @{THREAD}(ptr %arguments, i1 false)
                   ret void
                 }}"
            )
        } else {
            let loops = include_str!("loops.ll")
                .replace("ENTRY", entry)
                .replace("BYTES", &bytes.to_string());
            loops.replace("PROVES", &proves.to_string())
        };
        self.text.add(&definition);
        Ok(())
    }

    /// The variables that are still in the module are constant, and a pointer may lead into one.
    fn list_literals(&mut self, name: &str) {
        let is_literal = |global: &Value| global.is_variable() && !global.global().is_declaration();
        let (word, mut words) = (self.context.i64_type(), Vec::new());
        for literal in globals(self.module).into_iter().filter(is_literal) {
            words.push(literal.global().as_pointer_value().const_to_int(word));
            words.push(word.const_int(self.object_size(literal).unwrap_or(0), false));
        }
        self.shape.literals = words.len() / 2;
        words.push(word.const_zero());
        let words = word.const_array(&words);
        let table = self
            .module
            .add_global(words.get_type(), Some(AddressSpace::default()), name);
        table.set_initializer(&words);
    }

    /// Where no other function reads the special registers, the entry keeps them in variables,
    /// which the optimiser sees through. They are written back when the kernel stops.
    pub(super) fn keep_registers_private(&self, entry: &str) -> Result {
        let Some(entry) = self.module.get_function(entry) else {
            return Ok(());
        };
        let entry = Value::of(entry);
        let is_the_scripts =
            |function: &Value| *function != entry && !function.name().starts_with("wl.");
        if self.functions().iter().any(is_the_scripts) {
            return Ok(());
        }
        let mentions = self.calls_of("wl.registers");
        let instructions = entry.instructions();
        let kind = self.context.i32_type().array_type(REGISTERS.len() as u32);
        let size = self
            .word(4 * REGISTERS.len() as u64)
            .basic()
            .into_int_value();
        self.builder.position_before(&instructions[0].instruction());
        let own = self.builder.build_alloca(kind, "")?;
        let public = self
            .call("wl.registers", None, &[])?
            .basic()
            .into_pointer_value();
        self.builder.build_memcpy(own, 4, public, 4, size)?;
        for stop in instructions
            .iter()
            .filter(|call| call.calls("wl.stop") || call.calls("wl.__assertfail"))
        {
            self.builder.position_before(&stop.instruction());
            self.builder.build_memcpy(public, 4, own, 4, size)?;
        }
        for mention in mentions {
            mention.replace_uses(Value::of(own));
            mention.remove();
        }
        Ok(())
    }
}
