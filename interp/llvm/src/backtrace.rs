//! The calls that are under way in compiled code, and their source lines.
//!
//! Every JIT of the process keeps its object files here. Their line tables are read only when a
//! report needs them.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, HashMap};
use std::ffi::c_void;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use cpp_demangle::DemangleOptions;
use inkwell::module::Module;
use llvm_sys::LLVMOpcode::*;
use warplit_base::records::Place;
use warplit_base::sites::Frame;

use crate::ffi;
use crate::value::Value;

const MAX_CALLS: usize = 128;

struct Function {
    object: Vec<u8>,
    symbol: Vec<u8>,
    size: usize,
}

#[derive(Default)]
struct Linked {
    /// By name.
    objects: HashMap<Vec<u8>, Vec<u8>>,
    /// By address.
    functions: BTreeMap<usize, Function>,
    known: HashMap<usize, Vec<Frame>>,
}

fn linked() -> MutexGuard<'static, Linked> {
    static LINKED: LazyLock<Mutex<Linked>> = LazyLock::new(Mutex::default);
    LINKED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn note_object(name: &[u8], object: &[u8]) {
    linked().objects.insert(name.into(), object.into());
}

pub(crate) fn note_function(object: &[u8], symbol: &[u8], address: usize, size: usize) {
    let function = Function {
        object: object.into(),
        symbol: symbol.into(),
        size,
    };
    linked().functions.insert(address, function);
}

/// Without parameters, or the endings that tell namesakes apart.
fn short_name(symbol: &str) -> String {
    let symbol = symbol.split(['$', '.']).next().unwrap_or(symbol);
    let options = DemangleOptions::new().no_params().no_return_type();
    let parsed = cpp_demangle::Symbol::new(symbol)
        .ok()
        .filter(|_| symbol.starts_with("_Z"));
    let name = parsed.and_then(|name| name.demangle_with_options(&options).ok());
    crate::demangle(name.as_deref().unwrap_or(symbol))
}

impl Linked {
    /// `None` outside compiled code.
    fn frames_at(&mut self, address: usize) -> Option<Vec<Frame>> {
        let (start, function) = self.functions.range(..=address).next_back()?;
        let offset = Some(address - start).filter(|&offset| offset < function.size)?;
        let object = self.objects.get(&function.object)?;
        let frame = |at: ffi::SourceLine| Frame {
            // Line tables name only the functions that inlining touched.
            function: match at.function.is_empty() {
                true => short_name(&String::from_utf8_lossy(&function.symbol)),
                false => at.function,
            },
            place: Place::new(at.file, at.line, at.column, 0),
        };
        let read = || {
            let lines = ffi::source_lines(object, &function.symbol, offset).into_iter();
            lines.filter(|at| at.line != 0).map(frame).collect()
        };
        Some(self.known.entry(address).or_insert_with(read).clone())
    }
}

/// An address in each of a thread's calls, innermost first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Backtrace {
    addresses: [usize; MAX_CALLS],
    count: usize,
}

unsafe extern "C" {
    fn _Unwind_Backtrace(
        step: extern "C" fn(*mut c_void, &mut Backtrace) -> i32,
        trace: &mut Backtrace,
    ) -> i32;
    fn _Unwind_GetIPInfo(context: *mut c_void, was_interrupted: &mut i32) -> usize;
}

extern "C" fn step(context: *mut c_void, trace: &mut Backtrace) -> i32 {
    let mut was_interrupted = 0;
    // SAFETY: the unwinder passes its own context.
    let next = unsafe { _Unwind_GetIPInfo(context, &mut was_interrupted) };
    // A return address may belong to the line after the call.
    trace.addresses[trace.count] = next.saturating_sub(usize::from(was_interrupted == 0));
    trace.count += 1;
    i32::from(trace.count == MAX_CALLS)
}

impl Backtrace {
    /// Of no calls.
    pub const EMPTY: Self = Self {
        addresses: [0; MAX_CALLS],
        count: 0,
    };

    /// Of the calling thread.
    pub fn capture() -> Self {
        let mut trace = Self::EMPTY;
        // SAFETY: `step` is called only during this call.
        unsafe { _Unwind_Backtrace(step, &mut trace) };
        trace
    }

    /// The calls in compiled code that have a source line.
    pub fn frames(&self) -> Vec<Frame> {
        self.calls().flatten().flatten().collect()
    }

    /// The same, up to where other code called the compiled code.
    pub fn innermost_frames(&self) -> Vec<Frame> {
        let calls = self.calls().skip_while(Option::is_none);
        calls.map_while(|call| call).flatten().collect()
    }

    /// The innermost call that passes `test`. The lines of its callers are not read.
    pub fn find(&self, test: impl FnMut(&Frame) -> bool) -> Option<Frame> {
        self.calls().flatten().flatten().find(test)
    }

    fn calls(&self) -> impl Iterator<Item = Option<Vec<Frame>>> {
        let addresses = self.addresses[..self.count].iter();
        addresses.map(|&address| linked().frames_at(address))
    }
}

/// Whether a backtrace could ever pass through `module`. Many inputs only compute with variables,
/// and writing their line tables would take a good part of their time.
pub(crate) fn needs_lines(module: &Module) -> bool {
    let is_plain = |place: Value| {
        place.opcode() == Some(LLVMAlloca) || (place.is_variable() && !place.global().is_constant())
    };
    let is_harmless = |function: Value, step: Value| match step.opcode() {
        Some(LLVMLoad) => is_plain(step.operands()[0]),
        Some(LLVMStore) => is_plain(step.operands()[1]),
        Some(LLVMAlloca) => step.operands()[0].is_constant(),
        Some(LLVMCall) => step.callee().is_some_and(|callee| {
            callee != function && callee.is_function() && !callee.global().is_declaration()
        }),
        Some(
            LLVMRet | LLVMAdd | LLVMSub | LLVMMul | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv
            | LLVMAnd | LLVMOr | LLVMXor | LLVMShl | LLVMLShr | LLVMAShr | LLVMICmp | LLVMFCmp
            | LLVMSExt | LLVMZExt | LLVMTrunc | LLVMSIToFP | LLVMFPExt | LLVMFPTrunc,
        ) => true,
        _ => false,
    };
    let mut functions = module.get_functions().map(Value::of);
    !functions.all(|function| {
        function
            .instructions()
            .into_iter()
            .all(|step| is_harmless(function, step))
    })
}

/// Lets the lines of `module` survive inlining into the functions that we added, and lets a
/// backtrace pass through them all.
pub fn complete_lines(module: &Module) {
    // SAFETY: the module is live.
    unsafe { ffi::complete_lines(module.as_mut_ptr().cast()) }
}

/// Under `-g`, has a debugger see `names` in every function: consecutive triples of 32-bit numbers,
/// at the address that the function `source` returns.
pub fn show_coordinates(module: &Module, source: &str, names: &[&str]) {
    if let Some(source) = module.get_function(source) {
        let (module, source) = (module.as_mut_ptr().cast(), Value::of(source).raw().cast());
        // SAFETY: both are live, and the value is a function.
        unsafe { ffi::show_coordinates(module, source, names) }
    }
}
