//! What the race check needs of an instruction: its ordering, its scope and its place in the source.
#![allow(unsafe_code)]

use llvm_sys::LLVMAtomicOrdering::*;
use llvm_sys::LLVMOpcode::{LLVMAtomicCmpXchg, LLVMAtomicRMW, LLVMFence};
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMMetadataRef};
use warplit_base::records::Place;
use warplit_base::sites::Frame;

use crate::value::Value;

impl Value<'_> {
    fn has_ordering(self) -> bool {
        self.is_atomic() || self.opcode() == Some(LLVMFence)
    }

    /// Whether it is a fence or an atomic access that makes earlier accesses visible. Clang marks
    /// CUDA's relaxed atomic functions `seq_cst`, so on those it counts for nothing.
    pub fn releases(self) -> bool {
        let ordering = match self.opcode() {
            _ if !self.has_ordering() => return false,
            // SAFETY: each getter is called for an instruction that has that ordering.
            Some(LLVMAtomicCmpXchg) => unsafe { LLVMGetCmpXchgSuccessOrdering(self.raw()) },
            // SAFETY: likewise.
            _ => unsafe { LLVMGetOrdering(self.raw()) },
        };
        match ordering {
            LLVMAtomicOrderingRelease | LLVMAtomicOrderingAcquireRelease => true,
            LLVMAtomicOrderingSequentiallyConsistent => {
                !matches!(self.opcode(), Some(LLVMAtomicRMW | LLVMAtomicCmpXchg))
            }
            _ => false,
        }
    }

    /// Whether it is a fence or an atomic access whose scope is one block: NVPTX's `block`, or
    /// `singlethread`, since one thread of the CPU runs a whole block.
    pub fn is_block_scoped(self) -> bool {
        self.has_scope("block") || self.has_scope("singlethread")
    }

    /// Whether it is a fence or an atomic access that was written with the scope of the system.
    pub fn is_host_scoped(self) -> bool {
        self.has_scope("host")
    }

    fn has_scope(self, name: &str) -> bool {
        // SAFETY: the instruction has a scope, and LLVM copies the name.
        self.has_ordering()
            && unsafe {
                let context = LLVMGetTypeContext(LLVMTypeOf(self.raw()));
                let scope = LLVMGetSyncScopeID(context, name.as_ptr().cast(), name.len());
                LLVMGetAtomicSyncScopeID(self.raw()) == scope
            }
    }

    /// Where an instruction is, and then each call that it was inlined through.
    pub fn source_frames(self) -> impl Iterator<Item = Frame> {
        assert!(self.is_instruction());
        // SAFETY: an instruction has a type, and a location or null.
        let (context, mut next) = unsafe {
            let context = LLVMGetTypeContext(LLVMTypeOf(self.raw()));
            (context, LLVMInstructionGetDebugLoc(self.raw()))
        };
        // SAFETY: the chain ends with null, and LLVM returns a name of `length` bytes.
        std::iter::from_fn(move || unsafe {
            let location = Some(next).filter(|next| !next.is_null())?;
            next = LLVMDILocationGetInlinedAt(location);
            let (scope, mut length) = (LLVMDILocationGetScope(location), 0);
            let file = Some(LLVMDIScopeGetFile(scope)).filter(|file| !file.is_null())?;
            let file = text(LLVMDIFileGetFilename(file, &raw mut length), length);
            let line = LLVMDILocationGetLine(location);
            Some(Frame {
                function: function_of(context, scope),
                place: Place::new(file, line, LLVMDILocationGetColumn(location), 0),
            })
        })
    }
}

/// # Safety
/// `start` must be null, or point to `length` bytes.
unsafe fn text(start: *const std::ffi::c_char, length: u32) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length as usize) })
        .into()
}

/// # Safety
/// `scope` must be a function, or a block within one.
unsafe fn function_of(context: LLVMContextRef, mut scope: LLVMMetadataRef) -> String {
    const PARENT: usize = 1;
    const NAME: usize = 2;
    // SAFETY: the buffer has room for all operands, and every such scope has those that are read.
    unsafe {
        loop {
            let node = LLVMMetadataAsValue(context, scope);
            let mut operands = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
            if let LLVMMetadataKind::LLVMDISubprogramMetadataKind = LLVMGetMetadataKind(scope) {
                let (name, mut length) = (operands[NAME], 0);
                return match name.is_null() {
                    true => String::new(),
                    false => text(LLVMGetMDString(name, &raw mut length), length),
                };
            }
            scope = LLVMValueAsMetadata(operands[PARENT]);
        }
    }
}
