//! ORC, which inkwell does not wrap. It is given object files, and never frees them.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::{CStr, CString};

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::targets::{FileType, TargetMachine};
use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;

use crate::ir::target;

/// With a back end for each optimisation level in use.
pub(crate) struct Jit(LLVMOrcLLJITRef, HashMap<u8, TargetMachine>);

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
        target::initialize();
        let mut jit = std::ptr::null_mut();
        // SAFETY: a null builder means the defaults.
        check(unsafe { LLVMOrcCreateLLJIT(&raw mut jit, std::ptr::null_mut()) })?;
        Ok(Self(jit, HashMap::new()))
    }

    /// Links one empty function, so that LLVM sets itself up now and not in every forked child.
    pub(crate) fn warmed_up(mut self) -> Result<Self, String> {
        const NAME: &str = "__warplit_warm_up";
        let context = Context::create();
        let (module, builder) = (context.create_module(NAME), context.create_builder());
        let function = module.add_function(NAME, context.void_type().fn_type(&[], false), None);
        builder.position_at_end(context.append_basic_block(function, ""));
        builder
            .build_return(None)
            .map_err(|error| error.to_string())?;
        self.add_module(&module, 0)?;
        self.address(NAME).map(|_| self)
    }

    pub(super) fn add_module(&mut self, module: &Module, optimization: u8) -> Result<(), String> {
        let machine = self
            .1
            .entry(optimization)
            .or_insert_with(|| target::host(optimization));
        if optimization > 0 {
            target::run_passes(module, machine, &format!("default<O{optimization}>"))?;
        }
        let object = target::emit(module, machine, FileType::Object)?;
        self.add_object(&object)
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
