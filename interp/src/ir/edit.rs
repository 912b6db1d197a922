//! The edits of IR that go through the bridge, or through calls that inkwell lacks.
#![allow(unsafe_code)]

use std::ffi::c_void;

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::targets::{TargetData, TargetMachine};
use inkwell::types::BasicTypeEnum;
use llvm_sys::core::{
    LLVMContextSetDiagnosticHandler, LLVMGetDiagInfoDescription, LLVMGetDiagInfoSeverity,
};
use llvm_sys::prelude::{LLVMContextRef, LLVMDiagnosticInfoRef, LLVMModuleRef, LLVMValueRef};
use llvm_sys::target_machine::LLVMTargetMachineRef;
use serde::Deserialize;

use super::value::Value;
use crate::bridge::{Bytes, Sink, collect};

unsafe extern "C" {
    fn wl_ir_extract(context: LLVMContextRef, bitcode: Bytes, names: Bytes) -> LLVMModuleRef;
    fn wl_ir_link_needed(module: LLVMModuleRef, library: Bytes) -> bool;
    fn wl_ir_expand_indirect_calls(
        module: LLVMModuleRef,
        targets: *const LLVMValueRef,
        count: usize,
    );
    fn wl_ir_replace_address(function: LLVMValueRef, replacement: LLVMValueRef);
    fn wl_ir_initial_bytes(variable: LLVMValueRef, zeroed: *mut u8, relocations: Sink) -> bool;
    fn wl_ir_use_emulated_tls(machine: LLVMTargetMachineRef);
}

/// Reads IR that is written as text.
pub(crate) fn parse<'c>(context: &'c Context, text: &str) -> Result<Module<'c>, String> {
    let text = [text, "\0"].concat();
    context
        .create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(
            text.as_bytes(),
            "text",
        ))
        .map_err(|error| error.to_string())
}

/// A module that defines `names` alone, and declares what they use.
pub(super) fn extract<'c>(
    context: &'c Context,
    bitcode: &[u8],
    names: &[&str],
) -> Option<Module<'c>> {
    let names = names.join("\0");
    // SAFETY: the bridge reads all that it needs before it returns a module for us to own.
    unsafe {
        let module = wl_ir_extract(context.raw(), Bytes::of(bitcode), Bytes::of(&names));
        (!module.is_null()).then(|| Module::new(module))
    }
}

/// Adds the definitions that `module` needs from a bitcode library. False if that is damaged.
pub(crate) fn link_needed(module: &Module, library: &[u8]) -> bool {
    // SAFETY: the module is live, and the library is read during the call alone.
    unsafe { wl_ir_link_needed(module.as_mut_ptr(), Bytes::of(library)) }
}

/// Turns each indirect call into a choice among `targets`; any other pointer traps.
pub(crate) fn expand_indirect_calls(module: &Module, targets: &[Value]) {
    let targets: Vec<_> = targets
        .iter()
        .filter(|target| target.is_function())
        .map(|f| f.raw())
        .collect();
    // SAFETY: each target is a function of this module.
    unsafe { wl_ir_expand_indirect_calls(module.as_mut_ptr(), targets.as_ptr(), targets.len()) }
}

/// Makes `address` the value of a function's address. Calls of it stay.
pub(crate) fn replace_address(function: Value, address: u64) {
    // SAFETY: the replacement has the function's type.
    unsafe { wl_ir_replace_address(function.raw(), function.at_address(address).raw()) }
}

/// An address inside a variable's initial value.
#[derive(Debug, Deserialize)]
pub(crate) struct Relocation {
    pub(crate) at: usize,
    pub(crate) symbol: String,
    pub(crate) offset: i64,
}

impl Relocation {
    /// Fills in the pointer, given the address of its symbol.
    pub(crate) fn write(&self, bytes: &mut [u8], address: u64) {
        bytes[self.at..self.at + 8]
            .copy_from_slice(&address.wrapping_add_signed(self.offset).to_le_bytes());
    }
}

/// A variable as it lies in memory before any code runs.
#[derive(Debug)]
pub(crate) struct Image {
    pub(crate) bytes: Vec<u8>,
    pub(crate) alignment: u32,
    pub(crate) relocations: Vec<Relocation>,
}

/// `None` for anything but a variable whose initial value is made of numbers and addresses.
pub(crate) fn image(module: &Module, name: &str) -> Option<Image> {
    let variable = module
        .get_global(name)
        .filter(|variable| !variable.is_declaration())?;
    let layout = TargetData::create(module.get_data_layout().as_str().to_str().ok()?);
    let kind = BasicTypeEnum::try_from(variable.get_value_type()).ok()?;
    let mut bytes = vec![0; layout.get_abi_size(&kind) as usize];
    let raw = Value::of(variable).raw();
    // SAFETY: the variable has an initialiser, and the buffer has its size.
    let (written, found) =
        collect(|sink| unsafe { wl_ir_initial_bytes(raw, bytes.as_mut_ptr(), sink) });
    written.then_some(Image {
        bytes,
        alignment: variable
            .get_alignment()
            .max(layout.get_abi_alignment(&kind)),
        relocations: serde_json::from_slice(&found[0]).ok()?,
    })
}

pub(super) fn use_emulated_tls(machine: &TargetMachine) {
    // SAFETY: the machine is live and has generated no code yet.
    unsafe { wl_ir_use_emulated_tls(machine.as_mut_ptr()) }
}

/// Runs `work`, and fails with the errors that LLVM reported meanwhile. With no handler, LLVM would
/// end the process at the first.
pub(super) fn catching_errors<T>(module: &Module, work: impl FnOnce() -> T) -> Result<T, String> {
    extern "C" fn note(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
        // SAFETY: `errors` is the vector below, and the description is ours to free.
        unsafe {
            if LLVMGetDiagInfoSeverity(diagnostic) == llvm_sys::LLVMDiagnosticSeverity::LLVMDSError
            {
                let text = LLVMGetDiagInfoDescription(diagnostic);
                let message = std::ffi::CStr::from_ptr(text).to_string_lossy();
                (*errors.cast::<Vec<String>>()).push(message.trim_end().to_owned());
                llvm_sys::core::LLVMDisposeMessage(text);
            }
        }
    }
    let context = module.get_context().raw();
    let mut errors: Vec<String> = Vec::new();
    // SAFETY: the handler is removed before the vector goes.
    let result = unsafe {
        LLVMContextSetDiagnosticHandler(context, Some(note), (&raw mut errors).cast());
        let result = work();
        LLVMContextSetDiagnosticHandler(context, None, std::ptr::null_mut());
        result
    };
    if errors.is_empty() {
        Ok(result)
    } else {
        Err(errors.join("\n"))
    }
}
