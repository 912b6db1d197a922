//! Writes modules out, as bitcode or as object files.
#![allow(unsafe_code)]

use cxx::UniquePtr;
use inkwell::module::Module;
use inkwell::targets::TargetMachine;

use crate::{Result, edit, ffi};

pub(crate) fn bitcode(module: &Module) -> Vec<u8> {
    // SAFETY: the module is live, and only read.
    unsafe { ffi::write_bitcode(module.as_mut_ptr().cast()) }
        .as_bytes()
        .into()
}

/// A back end that keeps its passes, which cost more to set up than to run on a small input.
pub(crate) struct ObjectWriter {
    passes: UniquePtr<ffi::ObjectPasses>,
    machine: TargetMachine,
}

impl ObjectWriter {
    pub(crate) fn new(machine: TargetMachine) -> Self {
        // SAFETY: the passes refer to the machine, which is dropped after them.
        let passes = unsafe { ffi::create_object_passes(machine.as_mut_ptr().cast()) };
        assert!(!passes.is_null(), "the target has object files");
        Self { passes, machine }
    }

    pub(crate) fn machine(&self) -> &TargetMachine {
        &self.machine
    }

    /// After an error the passes are in no known state, and the writer must be dropped.
    pub(crate) fn write(&mut self, module: &Module) -> Result<Vec<u8>> {
        module.set_data_layout(&self.machine.get_target_data().get_data_layout());
        // SAFETY: both are live, and the passes let go of the module as they end.
        let run = || unsafe { self.passes.pin_mut().run(module.as_mut_ptr().cast()) }.to_vec();
        edit::catching_errors(module, run)
    }
}
