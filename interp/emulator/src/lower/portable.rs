//! Replaces what only a GPU has: its attributes, shared memory, intrinsics and inline PTX.

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::values::FunctionValue;
use llvm_sys::LLVMCallConv;

use super::{Job, Lowering, Result, SharedVariable};
use crate::properties::{DEFAULT_SHARED, MAX_THREADS};
use crate::run::shared;
use warplit_llvm::SHARED_SPACE;
use warplit_llvm::demangle;
use warplit_llvm::value::{Value, globals};

impl<'c> Lowering<'_, 'c> {
    pub(super) fn make_portable(&mut self, job: &Job) -> Result {
        self.module.set_triple(&self.machine.get_triple());
        self.module.set_data_layout(&self.layout.get_data_layout());
        let kernel = self.module.get_function(job.kernel);
        let sizes = |attribute| kernel.and_then(|kernel| sizes_in(kernel, attribute));
        self.shape.max_threads =
            sizes("nvvm.maxntid").map_or(MAX_THREADS, |all| all.iter().product());
        self.shape.cluster = sizes("nvvm.cluster_dim").unwrap_or_default();
        self.number_kernels(job.kernel)?;
        self.answer_reflection(job.sm);
        self.place_shared_variables()?;
        for function in self.module.get_functions().collect::<Vec<_>>() {
            if function.count_basic_blocks() > 0 {
                self.retarget(function, Value::of(function).name() == job.kernel);
            }
        }
        self.supply_device_runtime();
        self.translate_instructions()
    }

    fn retarget(&self, function: FunctionValue<'c>, is_kernel: bool) {
        let (whole, named) = (AttributeLoc::Function, Attribute::get_named_enum_kind_id);
        function.set_call_conventions(LLVMCallConv::LLVMCCallConv as u32);
        for attribute in ["target-cpu", "target-features", "frame-pointer"] {
            function.remove_string_attribute(whole, attribute);
        }
        let stays_apart = !is_kernel
            && function
                .get_enum_attribute(whole, named("noinline"))
                .is_some();
        // The checks give every function effects that it did not have.
        for attribute in [
            "optnone",
            "noinline",
            "memory",
            "willreturn",
            "speculatable",
        ] {
            function.remove_enum_attribute(whole, named(attribute));
        }
        let inlining = if stays_apart {
            "noinline"
        } else {
            "alwaysinline"
        };
        // An access through null must stay, to be reported.
        for attribute in [inlining, "null_pointer_is_valid"] {
            function.add_attribute(
                whole,
                self.context.create_enum_attribute(named(attribute), 0),
            );
        }
    }

    /// libdevice asks about the target through calls.
    fn answer_reflection(&self, sm: u32) {
        for call in ["__nvvm_reflect", "llvm.nvvm.reflect"]
            .into_iter()
            .flat_map(|name| self.calls_of(name))
        {
            let question = super::checks::base_of(call.operands()[0]).c_string();
            let answer = if question.as_deref() == Some("__CUDA_ARCH") {
                sm * 10
            } else {
                0
            };
            call.replace_uses(self.int(answer));
            call.remove();
        }
    }

    fn place_shared_variables(&mut self) -> Result {
        let is_shared =
            |global: &Value| global.is_variable() && global.address_space() == SHARED_SPACE;
        let (dynamic, fixed): (Vec<_>, Vec<_>) = globals(self.module)
            .into_iter()
            .filter(is_shared)
            .partition(|variable| variable.global().is_declaration());
        if fixed.len() > shared::MAX_VARIABLES {
            return Err(warplit_llvm::Error::Backend(format!(
                "it has more than {} __shared__ variables",
                shared::MAX_VARIABLES
            )));
        }
        for &variable in &fixed {
            let name = variable.name();
            let name = demangle(name.split('.').next().unwrap_or_default());
            self.shape.shared.push(SharedVariable {
                name: name.rsplit("::").next().unwrap_or_default().to_owned(),
                size: self.object_size(variable).unwrap_or_default() as usize,
            });
        }
        let size = self.shape.static_shared_size();
        if size > DEFAULT_SHARED {
            return Err(warplit_llvm::Error::Backend(format!(
                "it has {size} bytes of static shared memory, and a GPU allows {DEFAULT_SHARED}; \
                 use dynamic shared memory"
            )));
        }
        for (index, variable) in fixed.iter().chain(&dynamic).enumerate() {
            let address = shared::variable_address(index.min(fixed.len()));
            variable.replace_uses(variable.at_address(address as u64));
            variable.remove();
        }
        Ok(())
    }
}

/// The sides that an attribute of a kernel lists.
fn sizes_in(kernel: FunctionValue, attribute: &str) -> Option<Vec<u32>> {
    let attribute = kernel.get_string_attribute(AttributeLoc::Function, attribute)?;
    let sizes = attribute.get_string_value().to_str().ok()?.split(',');
    sizes.map(|size| size.parse().ok()).collect()
}
