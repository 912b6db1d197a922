//! What the lowering needs of LLVM's instructions, and inkwell does not offer on untyped values.
#![allow(unsafe_code)]

use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::targets::TargetData;
use inkwell::types::{AnyTypeEnum, BasicTypeEnum, FunctionType};
use inkwell::values::{BasicValueEnum, CallSiteValue, FunctionValue, PhiValue};
use llvm_sys::LLVMOpcode;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;

use crate::value::Value;

/// Each method checks the kind of value before it calls LLVM.
impl<'c> Value<'c> {
    /// Of an instruction or a constant expression.
    pub fn opcode(self) -> Option<LLVMOpcode> {
        // SAFETY: each getter follows its test.
        unsafe {
            if self.is_instruction() {
                Some(LLVMGetInstructionOpcode(self.raw()))
            } else {
                (!LLVMIsAConstantExpr(self.raw()).is_null()).then(|| LLVMGetConstOpcode(self.raw()))
            }
        }
    }

    /// Whether it is an instruction.
    pub fn is_instruction(self) -> bool {
        // SAFETY: any value can be asked.
        !unsafe { LLVMIsAInstruction(self.raw()) }.is_null()
    }

    /// Whether it is a call of the function `name`.
    pub fn calls(self, name: &str) -> bool {
        self.callee().is_some_and(|callee| callee.name() == name)
    }

    /// Its type.
    pub fn kind(self) -> AnyTypeEnum<'c> {
        // SAFETY: any value has a type.
        unsafe { AnyTypeEnum::new(LLVMTypeOf(self.raw())) }
    }

    /// The type of a value that an instruction can take.
    pub fn ty(self) -> BasicTypeEnum<'c> {
        BasicTypeEnum::try_from(self.kind()).expect("it has a result")
    }

    /// Whether it has no result.
    pub fn is_void(self) -> bool {
        self.kind().is_void_type()
    }

    /// Whether it is an `or` of numbers that have no bit in common, and so a sum.
    pub fn is_disjoint(self) -> bool {
        let is_or = self.is_instruction() && self.opcode() == Some(LLVMOpcode::LLVMOr);
        // SAFETY: it is that instruction.
        is_or && unsafe { LLVMGetIsDisjoint(self.raw()) } != 0
    }

    /// Copies what `model` allows in its floating-point arithmetic, if both have such flags.
    pub fn take_float_flags(self, model: Self) {
        // SAFETY: both are instructions that can have the flags.
        unsafe {
            let has_flags =
                |it: Self| it.is_instruction() && LLVMCanValueUseFastMathFlags(it.raw()) != 0;
            if has_flags(self) && has_flags(model) {
                LLVMSetFastMathFlags(self.raw(), LLVMGetFastMathFlags(model.raw()));
            }
        }
    }

    /// The values of a phi, each with the block that it comes from. Empty for anything else.
    pub fn incoming(self) -> Vec<(Self, BasicBlock<'c>)> {
        let phi = self.is_instruction().then(|| self.instruction());
        let phi = phi.and_then(|phi| PhiValue::try_from(phi).ok());
        let all = phi.iter().flat_map(|phi| phi.get_incomings());
        all.map(|(value, from)| (Self::of(value), from)).collect()
    }

    /// Moves a function's debug information to `heir`, which takes over its source lines.
    pub fn bequeath_lines(self, heir: Self) {
        assert!(self.is_function() && heir.is_function());
        // SAFETY: both are functions, and null means no information.
        unsafe {
            LLVMSetSubprogram(heir.raw(), LLVMGetSubprogram(self.raw()));
            LLVMGlobalClearMetadata(self.raw());
        }
    }

    /// Of the value's type, in memory.
    pub fn size(self, layout: &TargetData) -> u64 {
        BasicTypeEnum::try_from(self.kind()).map_or(0, |kind| layout.get_store_size(&kind))
    }

    /// inkwell's view of a value that an instruction can take.
    pub fn basic(self) -> BasicValueEnum<'c> {
        assert!(BasicTypeEnum::try_from(self.kind()).is_ok());
        // SAFETY: just checked.
        unsafe { BasicValueEnum::new(self.raw()) }
    }

    /// inkwell's view, if it is a function.
    pub fn function(self) -> Option<FunctionValue<'c>> {
        // SAFETY: it is called for a function alone.
        let view = || unsafe { FunctionValue::new(self.raw()) };
        self.is_function().then(view)?
    }

    /// inkwell's view, if it is a call.
    pub fn call_site(self) -> Option<CallSiteValue<'c>> {
        // SAFETY: it is a call.
        self.callee()
            .map(|_| unsafe { CallSiteValue::new(self.raw()) })
    }

    /// The signature that a call expects.
    pub fn called_type(self) -> Option<FunctionType<'c>> {
        // SAFETY: it is a call.
        self.callee()
            .map(|_| unsafe { FunctionType::new(LLVMGetCalledFunctionType(self.raw())) })
    }

    /// The text and the constraints of inline assembly.
    pub fn assembly(self) -> Option<[String; 2]> {
        let getters = [LLVMGetInlineAsmAsmString, LLVMGetInlineAsmConstraintString];
        self.is_inline_assembly().then(|| {
            getters.map(|get| {
                let mut length = 0;
                // SAFETY: it is inline assembly, and LLVM returns a buffer of `length` bytes.
                let bytes = unsafe {
                    let start = get(self.raw(), &raw mut length);
                    std::slice::from_raw_parts(start.cast(), length)
                };
                String::from_utf8_lossy(bytes).into_owned()
            })
        })
    }

    /// Gives an instruction another operand of the same type.
    pub fn set_operand(self, index: usize, operand: Self) {
        assert!(self.is_instruction() && self.operands()[index].kind() == operand.kind());
        // SAFETY: the instruction has that operand, and of that type.
        unsafe { LLVMSetOperand(self.raw(), index as u32, operand.raw()) }
    }

    /// Of a load, a store or an atomic operation.
    pub fn alignment(self) -> u64 {
        assert!(self.accesses_memory());
        // SAFETY: just checked.
        unsafe { LLVMGetAlignment(self.raw()) }.into()
    }

    /// For a load, a store or an atomic operation.
    pub fn set_alignment(self, bytes: u64) {
        assert!(self.accesses_memory() && bytes.is_power_of_two());
        // SAFETY: just checked.
        unsafe { LLVMSetAlignment(self.raw(), bytes as u32) }
    }

    /// Whether it is a volatile access of memory.
    pub fn is_volatile(self) -> bool {
        // SAFETY: it accesses memory.
        self.accesses_memory() && unsafe { LLVMGetVolatile(self.raw()) } != 0
    }

    /// Whether it is an atomic access of memory.
    pub fn is_atomic(self) -> bool {
        // SAFETY: it is an instruction.
        self.accesses_memory() && unsafe { LLVMIsAtomic(self.raw()) } != 0
    }

    fn accesses_memory(self) -> bool {
        use LLVMOpcode::*;
        matches!(
            self.opcode(),
            Some(LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg)
        )
    }

    /// The file and line of an instruction, and then of each call that it was inlined through.
    pub fn source_lines(self) -> Vec<(String, u32)> {
        assert!(self.is_instruction());
        let mut lines = Vec::new();
        // SAFETY: the chain ends with null, and LLVM returns a name of `length` bytes.
        unsafe {
            let mut location = LLVMInstructionGetDebugLoc(self.raw());
            while !location.is_null() {
                let (file, mut length) = (LLVMDIScopeGetFile(LLVMDILocationGetScope(location)), 0);
                let name = (!file.is_null()).then(|| LLVMDIFileGetFilename(file, &raw mut length));
                if let Some(name) = name.filter(|name| !name.is_null()) {
                    let name = std::slice::from_raw_parts(name.cast(), length as usize);
                    lines.push((
                        String::from_utf8_lossy(name).into(),
                        LLVMDILocationGetLine(location),
                    ));
                }
                location = LLVMDILocationGetInlinedAt(location);
            }
        }
        lines
    }

    /// Puts a copy of an instruction where `builder` is. Its operands are still the original's.
    pub fn copy_to(self, builder: &Builder<'c>) -> Self {
        assert!(self.is_instruction() && builder.get_insert_block().is_some());
        // SAFETY: just checked.
        unsafe {
            let copy = LLVMInstructionClone(self.raw());
            LLVMInsertIntoBuilder(builder.as_mut_ptr(), copy);
            Self::of(inkwell::values::InstructionValue::new(copy))
        }
    }
}
