//! ORC, which inkwell does not wrap. It is given object files, and never frees them.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::{CStr, CString, c_void};
use std::sync::atomic::{AtomicU64, Ordering};

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::targets::TargetMachine;
use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;

use warplit_base::platform;

use crate::write::ObjectWriter;
use crate::{Error, Result, backtrace, edit, ffi, target};

/// Links object files into this process.
pub struct Jit {
    orc: LLVMOrcLLJITRef,
    /// By optimisation level.
    writers: HashMap<u8, ObjectWriter>,
    has_debugger: Cell<bool>,
}

// SAFETY: ORC may be called from any thread, and the writers are reached through `&mut` alone.
unsafe impl Send for Jit {}

fn check(error: LLVMErrorRef) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the error is ours to consume, and its message ours to free.
    unsafe {
        let text = LLVMGetErrorMessage(error);
        let message = CStr::from_ptr(text).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(text);
        Err(Error::Jit(message))
    }
}

static OBJECTS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// Why a link failed. The lookup that caused it is told only which symbols did.
    static CAUSE: Cell<Option<Error>> = const { Cell::new(None) };
}

extern "C" fn keep_cause(_: *mut c_void, error: LLVMErrorRef) {
    CAUSE.set(CAUSE.take().or(check(error).err()));
}

fn c_name(name: &str) -> Result<CString> {
    CString::new(name).map_err(|error| Error::Jit(error.to_string()))
}

impl Jit {
    /// It starts no thread, so it can be made before a fork.
    pub fn new() -> Result<Self> {
        target::initialize();
        let mut jit = std::ptr::null_mut();
        // SAFETY: the builder is new, and the JIT takes it over.
        check(unsafe {
            let builder = LLVMOrcCreateLLJITBuilder();
            ffi::use_arena(builder.cast());
            LLVMOrcCreateLLJIT(&raw mut jit, builder)
        })?;
        // SAFETY: the session is the new JIT's, and the reporter needs no context.
        unsafe {
            ffi::record_functions(jit.cast());
            let session = LLVMOrcLLJITGetExecutionSession(jit);
            LLVMOrcExecutionSessionSetErrorReporter(session, keep_cause, std::ptr::null_mut());
        }
        Ok(Self {
            orc: jit,
            writers: HashMap::new(),
            has_debugger: Cell::new(false),
        })
    }

    /// If a debugger has this process, tells it of each object that is linked from now on.
    pub fn serve_debugger(&self) -> Result<()> {
        if !warplit_base::process::is_traced() {
            return Ok(());
        }
        self.has_debugger.set(true);
        // SAFETY: the JIT is live.
        check(unsafe { LLVMOrcLLJITEnableDebugSupport(self.orc) })
    }

    /// Links a sample, so that LLVM sets itself up now and not in every forked child.
    pub fn warmed_up(mut self) -> Result<Self> {
        let context = Context::create();
        let sample = format!(
            "{}attributes #0 = {{ uwtable \"frame-pointer\"=\"all\" {} }}",
            include_str!("warm_up.ll"),
            platform::FUNCTION_ATTRIBUTES
        );
        let module = edit::parse(&context, &sample)?;
        module.set_triple(&TargetMachine::get_default_triple());
        self.add_module(&module, 0)?;
        self.address("__warplit_warm_up").map(|_| self)
    }

    /// Compiles a module at that optimisation level, and adds its object file.
    pub fn add_module(&mut self, module: &Module, optimization: u8) -> Result<()> {
        let object = self.compile(module, optimization)?;
        self.add_object(&object)
    }

    /// The object file of a module, at that optimisation level.
    pub fn compile(&mut self, module: &Module, optimization: u8) -> Result<Vec<u8>> {
        let mut writer = self
            .writers
            .remove(&optimization)
            .unwrap_or_else(|| ObjectWriter::new(target::host(optimization)));
        // Even at -O0, a coroutine must be split into functions.
        if optimization > 0 || module.get_function("llvm.coro.begin").is_some() {
            let pipeline = format!("default<O{optimization}>");
            target::run_passes(module, writer.machine(), &pipeline)?;
        }
        let mark = Attribute::get_named_enum_kind_id("sanitize_address");
        if module.get_functions().any(|function| {
            function
                .get_enum_attribute(AttributeLoc::Function, mark)
                .is_some()
        }) {
            target::run_passes(module, writer.machine(), "asan")?;
        }
        if !self.has_debugger.get() && !backtrace::needs_lines(module) {
            module.strip_debug_info();
        }
        let object = writer.write(module)?;
        self.writers.insert(optimization, writer);
        Ok(object)
    }

    /// Adds an object file, which is linked when one of its symbols is first looked up.
    pub fn add_object(&self, object: &[u8]) -> Result<()> {
        // ORC makes a symbol of the name, so no two may be the same.
        let name = c_name(&format!(
            "object{}",
            OBJECTS.fetch_add(1, Ordering::Relaxed)
        ))?;
        backtrace::note_object(name.as_bytes(), object);
        // SAFETY: the buffer is a copy, which the JIT takes over.
        check(unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(
                object.as_ptr().cast(),
                object.len(),
                name.as_ptr(),
            );
            LLVMOrcLLJITAddObjectFile(self.orc, LLVMOrcLLJITGetMainJITDylib(self.orc), buffer)
        })
    }

    /// Lets the object files refer to `address` as `name`.
    pub fn define(&self, name: &str, address: usize) -> Result<()> {
        let name = c_name(name)?;
        let exported = LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as u8;
        let flags = LLVMJITSymbolFlags {
            GenericFlags: exported,
            TargetFlags: 0,
        };
        // SAFETY: the unit takes over the interned name, and the JIT the unit.
        check(unsafe {
            let mut pair = LLVMOrcCSymbolMapPair {
                Name: LLVMOrcLLJITMangleAndIntern(self.orc, name.as_ptr()),
                Sym: LLVMJITEvaluatedSymbol {
                    Address: address as u64,
                    Flags: flags,
                },
            };
            LLVMOrcJITDylibDefine(
                LLVMOrcLLJITGetMainJITDylib(self.orc),
                LLVMOrcAbsoluteSymbols(&raw mut pair, 1),
            )
        })
    }

    /// Looks a symbol up, and so links it.
    pub fn address(&self, name: &str) -> Result<usize> {
        let (name, mut address) = (c_name(name)?, 0);
        // SAFETY: it writes one address.
        check(unsafe { LLVMOrcLLJITLookup(self.orc, &raw mut address, name.as_ptr()) })
            .map_err(|symptom| CAUSE.take().unwrap_or(symptom))?;
        Ok(address as usize)
    }
}
