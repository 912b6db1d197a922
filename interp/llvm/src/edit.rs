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
use llvm_sys::prelude::LLVMDiagnosticInfoRef;

pub use crate::ffi::Relocation;
use crate::value::Value;
use crate::{Error, Result, ffi};

/// Reads IR that is written as text.
pub fn parse<'c>(context: &'c Context, text: &str) -> Result<Module<'c>> {
    let text = [text, "\0"].concat();
    context
        .create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(
            text.as_bytes(),
            "text",
        ))
        .map_err(|error| Error::InvalidIr(error.to_string()))
}

/// Moves all of `part` into `whole`.
pub fn link<'c>(whole: &Module<'c>, part: Module<'c>) -> Result<()> {
    whole
        .link_in_module(part)
        .map_err(|error| Error::Link(error.to_string()))
}

/// A module that defines `names` alone, and declares what they use.
pub(crate) fn extract<'c>(
    context: &'c Context,
    bitcode: &[u8],
    names: &[&str],
) -> Option<Module<'c>> {
    // SAFETY: the bridge reads all that it needs before it returns a module for us to own.
    unsafe {
        let module = ffi::extract(context.raw().cast(), bitcode, names);
        (!module.is_null()).then(|| Module::new(module.cast()))
    }
}

/// Adds the definitions that `module` needs from a bitcode library. False if that is damaged.
pub fn link_needed(module: &Module, library: &[u8]) -> bool {
    // SAFETY: the module is live, and the library is read during the call alone.
    unsafe { ffi::link_needed(module.as_mut_ptr().cast(), library) }
}

/// Turns each indirect call into a choice among `targets`; any other pointer traps.
pub fn expand_indirect_calls(module: &Module, targets: &[&str]) {
    // SAFETY: the module is live.
    unsafe { ffi::expand_indirect_calls(module.as_mut_ptr().cast(), targets) }
}

/// Has code read the address of `variable` from word `index` of `table`. Returns false, with the
/// variable still in use, if another's initial value has that address.
pub fn load_address(variable: Value, table: Value, index: usize) -> bool {
    assert!(variable.is_variable() && table.is_variable());
    // SAFETY: both are variables, and each use gets a value of the same type.
    unsafe { ffi::load_address(variable.raw().cast(), table.raw().cast(), index as u64) }
}

/// Makes `address` the value of a function's address. Calls of it stay.
pub fn replace_address(function: Value, address: u64) {
    // SAFETY: the replacement has the function's type.
    unsafe {
        ffi::replace_address(
            function.raw().cast(),
            function.at_address(address).raw().cast(),
        )
    }
}

impl Relocation {
    /// Fills in the pointer, given the address of its symbol.
    pub fn write(&self, bytes: &mut [u8], address: u64) {
        bytes[self.at..self.at + 8]
            .copy_from_slice(&address.wrapping_add_signed(self.offset).to_le_bytes());
    }
}

/// A variable as it lies in memory before any code runs.
#[derive(Debug)]
pub struct Image {
    /// With zeros where the pointers go.
    pub bytes: Vec<u8>,
    /// In bytes.
    pub alignment: u32,
    /// The pointers to fill in.
    pub relocations: Vec<Relocation>,
}

/// `None` for anything but a variable whose initial value is made of numbers and addresses.
pub fn image(module: &Module, name: &str) -> Option<Image> {
    let variable = module
        .get_global(name)
        .filter(|variable| !variable.is_declaration())?;
    let layout = TargetData::create(module.get_data_layout().as_str().to_str().ok()?);
    let kind = BasicTypeEnum::try_from(variable.get_value_type()).ok()?;
    let mut bytes = vec![0; layout.get_abi_size(&kind) as usize];
    let raw = Value::of(variable).raw();
    let mut relocations = Vec::new();
    // SAFETY: the variable has an initialiser, and the buffer has its size.
    let written = unsafe { ffi::initial_bytes(raw.cast(), &mut bytes, &mut relocations) };
    written.then_some(Image {
        bytes,
        alignment: variable
            .get_alignment()
            .max(layout.get_abi_alignment(&kind)),
        relocations,
    })
}

pub(crate) fn use_emulated_tls(machine: &TargetMachine) {
    // SAFETY: the machine is live and has generated no code yet.
    unsafe { ffi::use_emulated_tls(machine.as_mut_ptr().cast()) }
}

/// Runs `work`, and fails with the errors that LLVM reported meanwhile. With no handler, LLVM would
/// end the process at the first.
pub(crate) fn catching_errors<T>(module: &Module, work: impl FnOnce() -> T) -> Result<T> {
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
        Err(Error::Backend(errors.join("\n")))
    }
}
