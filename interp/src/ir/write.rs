//! Writes modules out, as bitcode or as object files.
#![allow(unsafe_code)]

use std::ptr::NonNull;

use inkwell::module::Module;
use inkwell::targets::TargetMachine;
use llvm_sys::prelude::LLVMModuleRef;
use llvm_sys::target_machine::LLVMTargetMachineRef;

use super::edit;
use crate::bridge::{Sink, collect};

#[repr(C)]
struct Passes([u8; 0]);

unsafe extern "C" {
    fn wl_object_writer_create(machine: LLVMTargetMachineRef) -> Option<NonNull<Passes>>;
    fn wl_object_writer_run(passes: NonNull<Passes>, module: LLVMModuleRef, object: Sink);
    fn wl_object_writer_dispose(passes: NonNull<Passes>);
    fn wl_write_bitcode(module: LLVMModuleRef, bitcode: Sink);
}

pub(super) fn bitcode(module: &Module) -> Vec<u8> {
    // SAFETY: the module is live, and only read.
    let ((), mut pieces) = collect(|sink| unsafe { wl_write_bitcode(module.as_mut_ptr(), sink) });
    pieces.swap_remove(0)
}

/// A back end that keeps its passes, which cost more to set up than to run on a small input.
pub(crate) struct ObjectWriter {
    passes: NonNull<Passes>,
    machine: TargetMachine,
}

impl ObjectWriter {
    pub(crate) fn new(machine: TargetMachine) -> Self {
        // SAFETY: the passes refer to the machine, which is dropped after them.
        let passes = unsafe { wl_object_writer_create(machine.as_mut_ptr()) };
        let passes = passes.expect("the target has object files");
        Self { passes, machine }
    }

    pub(crate) fn machine(&self) -> &TargetMachine {
        &self.machine
    }

    /// After an error the passes are in no known state, and the writer must be dropped.
    pub(crate) fn write(&mut self, module: &Module) -> Result<Vec<u8>, String> {
        module.set_data_layout(&self.machine.get_target_data().get_data_layout());
        // SAFETY: both are live, and the passes let go of the module as they end.
        let run = |sink| unsafe { wl_object_writer_run(self.passes, module.as_mut_ptr(), sink) };
        let ((), mut pieces) = edit::catching_errors(module, || collect(run))?;
        Ok(pieces.swap_remove(0))
    }
}

impl Drop for ObjectWriter {
    fn drop(&mut self) {
        // SAFETY: they are ours, and not used again.
        unsafe { wl_object_writer_dispose(self.passes) }
    }
}
