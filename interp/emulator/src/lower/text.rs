//! Functions that are added to a kernel's module, written as LLVM's assembly text.

pub(super) mod services;

use std::collections::HashSet;
use std::fmt::Write;

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::types::{BasicTypeEnum, FunctionType};

use crate::run::services::table;

/// A function's types, as text. Its parameters are called `%p0`, `%p1` and so on.
pub(super) struct Signature {
    pub(super) result: String,
    pub(super) parameters: Vec<String>,
}

impl Signature {
    pub(super) fn of(function: FunctionType) -> Self {
        let text = |kind: BasicTypeEnum| kind.print_to_string().to_string();
        let parameters = function.get_param_types().into_iter();
        Self {
            result: function.get_return_type().map_or("void".into(), text),
            parameters: parameters
                .map(|kind| kind.print_to_string().to_string())
                .collect(),
        }
    }
}

#[derive(Default)]
pub(super) struct Text {
    definitions: String,
    defined: HashSet<String>,
    /// What the kernel has and the emulator lacks, by the number that its refusal carries.
    pub(super) refusals: Vec<String>,
}

impl Text {
    pub(super) fn add(&mut self, text: &str) {
        let _ = writeln!(self.definitions, "{text}");
    }

    pub(super) fn define_once(&mut self, name: &str, definition: impl FnOnce() -> String) {
        if self.defined.insert(name.to_owned()) {
            self.add(&definition());
        }
    }

    pub(super) fn define(&mut self, name: &str, signature: &Signature, body: &str) {
        let parameters = signature.parameters.iter().enumerate();
        let parameters: Vec<_> = parameters
            .map(|(index, kind)| format!("{kind} %p{index}"))
            .collect();
        let (result, parameters) = (&signature.result, parameters.join(", "));
        self.define_once(name, || {
            format!("define {result} @{name}({parameters}) alwaysinline {{\n{body}\n}}")
        });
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
