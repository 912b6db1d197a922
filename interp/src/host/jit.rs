//! ORC, which inkwell does not wrap. It is given object files, and never frees them.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};

use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;

pub(crate) struct Jit(LLVMOrcLLJITRef);

// SAFETY: ORC may be called from any thread.
unsafe impl Send for Jit {}

fn check(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the error is ours to consume, and its message ours to free.
    unsafe {
        let text = LLVMGetErrorMessage(error);
        let message = CStr::from_ptr(text).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(text);
        Err(message)
    }
}

fn c_name(name: &str) -> Result<CString, String> {
    CString::new(name).map_err(|error| error.to_string())
}

impl Jit {
    /// It starts no thread, so it can be made before a fork.
    pub(crate) fn new() -> Result<Self, String> {
        crate::ir::target::initialize();
        let mut jit = std::ptr::null_mut();
        // SAFETY: a null builder means the defaults.
        check(unsafe { LLVMOrcCreateLLJIT(&raw mut jit, std::ptr::null_mut()) })?;
        Ok(Self(jit))
    }

    pub(crate) fn add_object(&self, object: &[u8]) -> Result<(), String> {
        // SAFETY: the buffer is a copy, which the JIT takes over.
        check(unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                object.as_ptr().cast(),
                object.len(),
                c"input".as_ptr(),
            );
            LLVMOrcLLJITAddObjectFile(self.0, LLVMOrcLLJITGetMainJITDylib(self.0), buffer)
        })
    }

    pub(crate) fn define(&self, name: &str, address: usize) -> Result<(), String> {
        let name = c_name(name)?;
        let exported = LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as u8;
        let flags = LLVMJITSymbolFlags {
            GenericFlags: exported,
            TargetFlags: 0,
        };
        // SAFETY: the unit takes over the interned name, and the JIT the unit.
        check(unsafe {
            let mut pair = LLVMOrcCSymbolMapPair {
                Name: LLVMOrcLLJITMangleAndIntern(self.0, name.as_ptr()),
                Sym: LLVMJITEvaluatedSymbol {
                    Address: address as u64,
                    Flags: flags,
                },
            };
            LLVMOrcJITDylibDefine(
                LLVMOrcLLJITGetMainJITDylib(self.0),
                LLVMOrcAbsoluteSymbols(&raw mut pair, 1),
            )
        })
    }

    pub(crate) fn address(&self, name: &str) -> Result<usize, String> {
        let (name, mut address) = (c_name(name)?, 0);
        // SAFETY: it writes one address.
        check(unsafe { LLVMOrcLLJITLookup(self.0, &raw mut address, name.as_ptr()) })?;
        Ok(address as usize)
    }
}
