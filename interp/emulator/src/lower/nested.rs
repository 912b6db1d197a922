//! Connects a kernel's calls of the device runtime to `run::nested`.

use llvm_sys::LLVMCallConv::LLVMPTXKernelCallConv;
use llvm_sys::LLVMOpcode::LLVMIntToPtr;

use super::helpers::{INLINE, define, service};
use super::{Lowering, Result};
use crate::run::nested::{Call, MAX_ARGUMENTS, SERVICE, address_of_kernel};
use warplit_llvm::edit;
use warplit_llvm::value::Value;

impl Lowering<'_, '_> {
    /// Gives each kernel that `own` may launch a number in place of its address, and drops its code.
    pub(super) fn number_kernels(&mut self, own: &str) -> Result {
        let is_kernel = |it: &Value| it.calling_convention() == Some(LLVMPTXKernelCallConv as u32);
        let kernels = self.functions().into_iter().filter(is_kernel);
        for kernel in kernels.filter(|kernel| kernel.is_used()) {
            edit::replace_address(kernel, address_of_kernel(&kernel.name()) as u64);
            self.shape.children.push(kernel.name());
        }
        match self.shape.children.iter().all(|name| name == own) {
            true => Ok(()),
            false => self.passes("globaldce"),
        }
    }

    /// Defines those of its functions that are emulated. The others are refused if they are reached.
    pub(super) fn supply_device_runtime(&mut self) {
        for function in self.module.get_functions().collect::<Vec<_>>() {
            let call = Call::named(&Value::of(function).name());
            let Some(call) = call.filter(|_| function.count_basic_blocks() == 0) else {
                continue;
            };
            self.shape.calls_runtime = true;
            self.shape.frees |= call.frees();
            // The declaration has a GPU's attributes, and debug information that no body can have.
            let declared = Value::of(function);
            let function = self
                .module
                .add_function("wl.runtime", function.get_type(), None);
            declared.replace_uses(Value::of(function));
            declared.remove();
            define(self.module, function, &INLINE, |emit, parameters| {
                let mut arguments = vec![self.int(call as u32)];
                arguments.extend(parameters);
                arguments.resize(1 + MAX_ARGUMENTS, self.word(0));
                let answer = service(emit, SERVICE, &arguments);
                function
                    .get_type()
                    .get_return_type()
                    .map(|kind| match kind.is_pointer_type() {
                        true => emit.cast(LLVMIntToPtr, answer, kind),
                        false => emit.resize(answer, 32),
                    })
            });
        }
    }
}
