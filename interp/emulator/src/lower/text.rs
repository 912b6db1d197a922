//! Functions that are added to a kernel's module, written as LLVM's assembly text.

pub(super) mod services;

use std::fmt::Write;

use inkwell::context::Context;
use inkwell::module::Module;

use crate::run::services::table;

#[derive(Default)]
pub(super) struct Text {
    definitions: String,
    /// What the kernel has and the emulator lacks, by the number that its refusal carries.
    pub(super) refusals: Vec<String>,
}

impl Text {
    pub(super) fn add(&mut self, text: &str) {
        let _ = writeln!(self.definitions, "{text}");
    }

    /// Moves the definitions so far into `module`.
    pub(super) fn link_into<'c>(
        &mut self,
        context: &'c Context,
        module: &Module<'c>,
    ) -> warplit_llvm::Result<()> {
        let definitions = std::mem::take(&mut self.definitions);
        let declarations = context.create_module("");
        for row in table().iter().filter(|row| definitions.contains(row.name)) {
            services::declare(&declarations, row.name);
        }
        let text = declarations.to_string() + &definitions;
        let added = warplit_llvm::edit::parse(context, &text)?;
        added.set_triple(&module.get_triple());
        added.set_data_layout(&module.get_data_layout());
        warplit_llvm::edit::link(module, added)
    }
}
