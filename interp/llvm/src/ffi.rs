//! The C++ half of this crate, in `bridge/`. Every pointer must be to a live object.
#![allow(unsafe_code, unreachable_pub, clippy::missing_safety_doc)]

pub use bridge::*;

use crate::backtrace::note_function;

#[cxx::bridge(namespace = "warplit")]
mod bridge {
    /// An address inside a variable's initial value.
    #[derive(Debug)]
    struct Relocation {
        /// Where in the value the pointer is.
        at: usize,
        /// What it points into.
        symbol: String,
        /// How far.
        offset: i64,
    }

    /// What a counter stands for.
    enum ProbeKind {
        /// The calls of a function.
        Function,
        /// Some code of a line.
        Line,
        /// One way out of a branch.
        Arm,
    }

    /// A counter, and a place in the source that it counts.
    struct Probe {
        /// What it counts.
        kind: ProbeKind,
        /// As the compiler named it.
        file: String,
        /// From 1.
        line: u32,
        /// Its index.
        counter: u32,
        /// For a function.
        symbol: String,
    }

    struct SourceLine {
        function: String,
        file: String,
        line: u32,
        column: u32,
    }

    extern "Rust" {
        fn note_function(object: &[u8], symbol: &[u8], address: usize, size: usize);
    }

    #[namespace = "llvm"]
    extern "C++" {
        type LLVMContext;
        type Module;
        type TargetMachine;
        type Value;
    }

    #[namespace = "llvm::orc"]
    extern "C++" {
        type LLJIT;
        type LLJITBuilder;
    }

    unsafe extern "C++" {
        include!("bridge.h");

        /// Reads the definitions of `names` out of bitcode. Null if that is damaged.
        unsafe fn extract(context: *mut LLVMContext, bitcode: &[u8], names: &[&str])
        -> *mut Module;
        /// Links what the module uses out of a bitcode library.
        #[cxx_name = "linkNeeded"]
        unsafe fn link_needed(module: *mut Module, library: &[u8]) -> bool;
        /// Turns each indirect call into a choice among direct ones, and a trap.
        #[cxx_name = "expandIndirectCalls"]
        unsafe fn expand_indirect_calls(module: *mut Module, targets: &[&str]);
        /// Replaces every use of a function but the calls of it.
        #[cxx_name = "replaceAddress"]
        unsafe fn replace_address(function: *mut Value, replacement: *mut Value);
        /// `edit::load_address` explains it.
        #[cxx_name = "loadAddress"]
        unsafe fn load_address(variable: *mut Value, table: *mut Value, index: u64) -> bool;
        /// Writes a variable's initial bytes, and lists the addresses in them.
        #[cxx_name = "initialBytes"]
        unsafe fn initial_bytes(
            variable: *mut Value,
            zeroed: &mut [u8],
            relocations: &mut Vec<Relocation>,
        ) -> bool;
        /// Takes an instruction, function or variable out of its module, and does not free it.
        unsafe fn detach(value: *mut Value);
        #[cxx_name = "useEmulatedTls"]
        unsafe fn use_emulated_tls(machine: *mut TargetMachine);
        /// Has the JIT pack its objects into memory that it reserves when it is made.
        #[cxx_name = "useArena"]
        unsafe fn use_arena(builder: *mut LLJITBuilder);
        /// Has the JIT call `note_function` for each function that it links.
        #[cxx_name = "recordFunctions"]
        unsafe fn record_functions(jit: *mut LLJIT);
        /// The line at an offset into a function, and then each call that it was inlined through.
        #[cxx_name = "sourceLines"]
        fn source_lines(object: &[u8], function: &[u8], offset: usize) -> Vec<SourceLine>;
        #[cxx_name = "addCounters"]
        unsafe fn add_counters(module: *mut Module, name: &str, excluded: &[&str]) -> Vec<Probe>;
        #[cxx_name = "completeLines"]
        unsafe fn complete_lines(module: *mut Module);
        #[cxx_name = "showCoordinates"]
        unsafe fn show_coordinates(module: *mut Module, registers: *mut Value, names: &[&str]);

        type ObjectPasses;
        /// Null if the machine writes no object files. The machine must outlive the passes.
        #[cxx_name = "createObjectPasses"]
        unsafe fn create_object_passes(machine: *mut TargetMachine) -> UniquePtr<ObjectPasses>;
        /// The object file of a module.
        unsafe fn run<'p>(self: Pin<&'p mut ObjectPasses>, module: *mut Module) -> &'p [u8];
        /// Bitcode with no symbol table, which only a system linker reads.
        #[cxx_name = "writeBitcode"]
        unsafe fn write_bitcode(module: *mut Module) -> UniquePtr<CxxString>;
    }
}
