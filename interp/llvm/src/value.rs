//! A safe view of LLVM values, for the walks over operands that inkwell's typed values make long.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use inkwell::module::{Linkage, Module};
use inkwell::values::{AsValueRef, GlobalValue, InstructionValue};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};

/// A value of a module. Like inkwell's own, it is good until passes run on that module or it is
/// dropped; nothing here frees one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'c>(LLVMValueRef, PhantomData<&'c ()>);

type Step = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

/// Every function, variable and alias of a module.
pub fn globals<'c>(module: &Module<'c>) -> Vec<Value<'c>> {
    type First = unsafe extern "C" fn(LLVMModuleRef) -> LLVMValueRef;
    let lists: [(First, Step); 3] = [
        (LLVMGetFirstFunction, LLVMGetNextFunction),
        (LLVMGetFirstGlobal, LLVMGetNextGlobal),
        (LLVMGetFirstGlobalAlias, LLVMGetNextGlobalAlias),
    ];
    let list = |(first, next): (First, Step)| {
        // SAFETY: the module is live, and `next` belongs to the same list as `first`.
        std::iter::successors(
            Value::new(unsafe { first(module.as_mut_ptr()) }),
            move |at| at.step(next),
        )
    };
    lists.into_iter().flat_map(list).collect()
}

impl<'c> Value<'c> {
    pub(crate) fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw, PhantomData))
    }

    /// The same value as one of inkwell's.
    pub fn of(value: impl AsValueRef + 'c) -> Self {
        Self(value.as_value_ref(), PhantomData)
    }

    /// For LLVM's C interface.
    pub fn raw(self) -> LLVMValueRef {
        self.0
    }

    fn step(self, step: Step) -> Option<Self> {
        // SAFETY: each caller passes a function that accepts this kind of value.
        Self::new(unsafe { step(self.0) })
    }

    /// Whether it is a function, defined or not.
    pub fn is_function(self) -> bool {
        self.step(LLVMIsAFunction).is_some()
    }

    /// Whether it is a global variable, defined or not.
    pub fn is_variable(self) -> bool {
        self.step(LLVMIsAGlobalVariable).is_some()
    }

    /// Whether it is a function, variable or alias.
    pub fn is_global(self) -> bool {
        self.step(LLVMIsAGlobalValue).is_some()
    }

    /// Whether it is known before the code runs, as a global's address is.
    pub fn is_constant(self) -> bool {
        self.step(LLVMIsAConstant).is_some()
    }

    /// Whether it is what a call of `asm` calls.
    pub fn is_inline_assembly(self) -> bool {
        self.step(LLVMIsAInlineAsm).is_some()
    }

    /// Whether anything mentions it.
    pub fn is_used(self) -> bool {
        // SAFETY: any value has a list of uses.
        !unsafe { LLVMGetFirstUse(self.0) }.is_null()
    }

    /// The instructions and constants that mention this value.
    pub fn users(self) -> Vec<Self> {
        let mut users = Vec::new();
        // SAFETY: the list is only read, and ends with null.
        unsafe {
            let mut mention = LLVMGetFirstUse(self.0);
            while !mention.is_null() {
                users.extend(Self::new(LLVMGetUser(mention)));
                mention = LLVMGetNextUse(mention);
            }
        }
        users
    }

    /// inkwell's view of a function, variable or alias.
    pub fn global(self) -> GlobalValue<'c> {
        assert!(self.is_global());
        // SAFETY: just checked.
        unsafe { GlobalValue::new(self.0) }
    }

    /// inkwell's view of an instruction.
    pub fn instruction(self) -> InstructionValue<'c> {
        assert!(self.step(LLVMIsAInstruction).is_some());
        // SAFETY: just checked.
        unsafe { InstructionValue::new(self.0) }
    }

    /// Empty if it has none.
    pub fn name(self) -> String {
        let mut length = 0;
        // SAFETY: LLVM returns a buffer of `length` bytes, which is never null.
        let bytes = unsafe {
            let name = LLVMGetValueName2(self.0, &raw mut length);
            if length == 0 {
                &[]
            } else {
                std::slice::from_raw_parts(name.cast(), length)
            }
        };
        String::from_utf8_lossy(bytes).into_owned()
    }

    /// LLVM adds a number if the name is taken.
    pub fn rename(self, name: &str) {
        // SAFETY: LLVM copies the name.
        unsafe { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
    }

    /// For a variable that is its initialiser, for an alias its target.
    pub fn operands(self) -> Vec<Self> {
        if self.step(LLVMIsAUser).is_none() {
            return Vec::new();
        }
        // SAFETY: a user has that many operands.
        unsafe {
            let count = LLVMGetNumOperands(self.0) as u32;
            (0..count)
                .filter_map(|index| Self::new(LLVMGetOperand(self.0, index)))
                .collect()
        }
    }

    /// Empty for anything but a function with a body.
    pub fn instructions(self) -> Vec<Self> {
        let mut all = Vec::new();
        if self.is_function() {
            // SAFETY: a function's blocks and instructions are lists that end with null.
            unsafe {
                let mut block = LLVMGetFirstBasicBlock(self.0);
                while !block.is_null() {
                    let first = Self::new(LLVMGetFirstInstruction(block));
                    all.extend(std::iter::successors(first, |at| {
                        at.step(LLVMGetNextInstruction)
                    }));
                    block = LLVMGetNextBasicBlock(block);
                }
            }
        }
        all
    }

    /// What a call calls. It is also the call's last operand.
    pub fn callee(self) -> Option<Self> {
        self.step(LLVMIsACallInst)
            .or_else(|| self.step(LLVMIsAInvokeInst))?
            .step(LLVMGetCalledValue)
    }

    /// A function's, by LLVM's number.
    pub fn calling_convention(self) -> Option<u32> {
        // SAFETY: it is a function.
        self.step(LLVMIsAFunction)
            .map(|function| unsafe { LLVMGetFunctionCallConv(function.0) })
    }

    /// The value of an integer constant.
    pub fn integer(self) -> Option<u64> {
        // SAFETY: it is an integer constant.
        self.step(LLVMIsAConstantInt)
            .map(|number| unsafe { LLVMConstIntGetZExtValue(number.0) })
    }

    /// The text of a variable that holds a C string.
    pub fn c_string(self) -> Option<String> {
        let array = self.operands().first()?.step(LLVMIsAConstantDataArray)?;
        let mut length = 0;
        // SAFETY: a data array has that many bytes, and at least one.
        let bytes = unsafe {
            let start = LLVMGetAsString(array.0, &raw mut length);
            std::slice::from_raw_parts(start.cast(), length)
        };
        Some(String::from_utf8_lossy(bytes.strip_suffix(&[0])?).into_owned())
    }

    /// That of a global.
    pub fn address_space(self) -> u32 {
        assert!(self.is_global());
        // SAFETY: a global is a pointer.
        unsafe { LLVMGetPointerAddressSpace(LLVMTypeOf(self.0)) }
    }

    /// Makes a global an ordinary external one, in no comdat.
    pub fn export(self) {
        let global = self.global();
        global.set_linkage(Linkage::External);
        global.set_visibility(inkwell::GlobalVisibility::Default);
        if self.step(LLVMIsAGlobalObject).is_some() {
            // SAFETY: a global object may have a comdat, or none.
            unsafe { llvm_sys::comdat::LLVMSetComdat(self.0, std::ptr::null_mut()) }
        }
    }

    /// The constant `address`, as a pointer of this global's type.
    pub fn at_address(self, address: u64) -> Self {
        assert!(self.is_global());
        // SAFETY: a global is a pointer, so an integer can be cast to its type.
        let pointer = unsafe {
            let pointer = LLVMTypeOf(self.0);
            let integer = LLVMInt64TypeInContext(LLVMGetTypeContext(pointer));
            LLVMConstIntToPtr(LLVMConstInt(integer, address, 0), pointer)
        };
        Self(pointer, PhantomData)
    }

    /// A constant pointer in another address space is cast to this one's.
    pub fn replace_uses(self, with: Self) {
        // SAFETY: the types are equal, or both are pointers and `with` is a constant.
        unsafe {
            let same = LLVMTypeOf(self.0) == LLVMTypeOf(with.0);
            assert!(same || (self.is_global() && with.is_global()));
            let with = if same {
                with.0
            } else {
                LLVMConstAddrSpaceCast(with.0, LLVMTypeOf(self.0))
            };
            LLVMReplaceAllUsesWith(self.0, with);
        }
    }

    /// Takes an instruction, function or variable out of its module. What still mentions it gets
    /// poison instead. It is never freed, so a copy of this value stays valid.
    pub fn remove(self) {
        // SAFETY: the value is live, and stays so.
        unsafe { crate::ffi::detach(self.0.cast()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_of_a_removed_value_can_still_be_used() {
        let context = inkwell::context::Context::create();
        let text = "define void @gone() {\n ret void\n}\n@pointer = global ptr @gone";
        let module = crate::edit::parse(&context, text).unwrap();
        let function = Value::of(module.get_function("gone").unwrap());
        let body = function.instructions();
        function.remove();
        function.remove();
        assert_eq!(
            (function.name(), body[0].operands().len()),
            ("gone".into(), 0)
        );
        assert!(
            module
                .to_string()
                .ends_with("@pointer = global ptr poison\n")
        );
    }
}
