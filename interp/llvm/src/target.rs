//! LLVM's back ends: for this CPU, and for PTX.
#![allow(unsafe_code)]

use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};

use crate::{Error, Result, edit, fatal};

/// The attribute of a device function that was compiled with `--ftz=true`.
pub const FLUSH_TO_ZERO: &str = "warplit-flush-to-zero";
/// Likewise, with `--prec-div=false`.
pub const APPROXIMATE_DIVISION: &str = "warplit-approximate-division";
/// Likewise, with `--prec-sqrt=false`.
pub const APPROXIMATE_SQUARE_ROOT: &str = "warplit-approximate-square-root";
/// Likewise, with `--fmad=false`.
pub const NO_FUSION: &str = "warplit-no-fusion";
/// Likewise, with `--use_fast_math`.
pub const FAST_FUNCTIONS: &str = "warplit-fast-functions";
/// Likewise with `-maxrregcount`, whose value it has.
pub const MAX_REGISTERS: &str = "warplit-max-registers";

pub(crate) fn initialize() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        let config = InitializationConfig {
            disassembler: false,
            ..Default::default()
        };
        Target::initialize_native(&config).expect("LLVM has this target");
        Target::initialize_nvptx(&config);
    });
}

/// Code for the JIT: position-independent, and with thread-local variables that need no loader.
pub fn host(optimization: u8) -> TargetMachine {
    let level = match optimization {
        0 => OptimizationLevel::None,
        1 => OptimizationLevel::Less,
        2 => OptimizationLevel::Default,
        _ => OptimizationLevel::Aggressive,
    };
    let machine = create(
        &TargetMachine::get_default_triple(),
        "",
        "",
        level,
        RelocMode::PIC,
    );
    edit::use_emulated_tls(&machine);
    machine
}

/// The name and the features of this machine's processor.
pub fn describe_this_cpu() -> [String; 2] {
    [
        TargetMachine::get_host_cpu_name().to_string(),
        TargetMachine::get_host_cpu_features().to_string(),
    ]
}

/// Code for the JIT that uses all that this machine's processor has.
pub fn this_cpu(optimized: bool) -> TargetMachine {
    let [cpu, features] = describe_this_cpu();
    let level = if optimized {
        OptimizationLevel::Default
    } else {
        OptimizationLevel::None
    };
    let triple = TargetMachine::get_default_triple();
    create(&triple, &cpu, &features, level, RelocMode::PIC)
}

/// `arch` is such as `sm_90`, and `ptx` such as 88.
pub fn nvptx(arch: &str, ptx: u32) -> TargetMachine {
    // With this, loops are unrolled about as far as nvcc does. LLVM has no other way to say it.
    static UNROLLING: Once = Once::new();
    UNROLLING.call_once(|| {
        let words = [c"warplit", c"-unroll-threshold-aggressive=1000"].map(|word| word.as_ptr());
        // SAFETY: the words are static strings.
        unsafe { llvm_sys::support::LLVMParseCommandLineOptions(2, words.as_ptr(), c"".as_ptr()) };
    });
    let triple = TargetTriple::create("nvptx64-nvidia-cuda");
    create(
        &triple,
        arch,
        &format!("+ptx{ptx}"),
        OptimizationLevel::Aggressive,
        RelocMode::Default,
    )
}

fn create(
    triple: &TargetTriple,
    cpu: &str,
    features: &str,
    level: OptimizationLevel,
    relocation: RelocMode,
) -> TargetMachine {
    initialize();
    Target::from_triple(triple)
        .ok()
        .and_then(|target| {
            target.create_target_machine(
                triple,
                cpu,
                features,
                level,
                relocation,
                CodeModel::Default,
            )
        })
        .expect("LLVM has this target")
}

/// `pipeline` is in the syntax of `opt -passes`.
pub fn run_passes(module: &Module, machine: &TargetMachine, pipeline: &str) -> Result<()> {
    let options = PassBuilderOptions::create();
    options.set_loop_slp_vectorization(true);
    let outcome = guarded(module, || module.run_passes(pipeline, machine, options))?;
    outcome.map_err(|error| Error::Backend(error.to_string()))
}

/// The module as assembly text or as an object file.
pub fn emit(module: &Module, machine: &TargetMachine, kind: FileType) -> Result<Vec<u8>> {
    let buffer = guarded(module, || machine.write_to_memory_buffer(module, kind))?;
    Ok(contents(
        &buffer.map_err(|error| Error::Backend(error.to_string()))?,
    ))
}

fn guarded<T>(module: &Module, work: impl FnOnce() -> T) -> Result<T> {
    edit::catching_errors(module, || fatal::surviving(work))?
}

/// The buffer's bytes alone, with no NUL after them.
fn contents(buffer: &inkwell::memory_buffer::MemoryBuffer) -> Vec<u8> {
    let raw = buffer.as_mut_ptr();
    // SAFETY: the buffer is live, and LLVM gives its start and size.
    unsafe {
        let start = llvm_sys::core::LLVMGetBufferStart(raw);
        std::slice::from_raw_parts(start.cast(), llvm_sys::core::LLVMGetBufferSize(raw)).to_vec()
    }
}
