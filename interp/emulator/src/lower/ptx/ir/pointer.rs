//! Pointers, and the accesses through them.

use inkwell::types::{AsTypeRef, BasicTypeEnum};
use inkwell::values::{AsValueRef, BasicValueEnum, PointerValue};
use inkwell::{AddressSpace, AtomicOrdering, AtomicRMWBinOp};
use llvm_sys::core::{
    LLVMBuildAtomicRMW, LLVMBuildGEP2, LLVMGetSyncScopeID, LLVMSetAtomicSyncScopeID,
};
use warplit_llvm::value::Value;

use super::{Int, Ir, Typed, built};

/// The threads for which an operation is atomic, or a fence orders accesses.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    /// A block runs on one core, so to LLVM this is a single thread.
    Block,
    Device,
    /// The host too.
    System,
}

impl Scope {
    /// The check for races reads it from there.
    fn mark(self, ir: Ir, atomic: Value) {
        let name = match self {
            Self::Block => "singlethread",
            Self::Device => "",
            Self::System => "host",
        };
        assert!(atomic.is_atomic());
        #[allow(unsafe_code)]
        // SAFETY: it is an atomic instruction, and LLVM copies the name.
        unsafe {
            let scope = LLVMGetSyncScopeID(ir.context.raw(), name.as_ptr().cast(), name.len());
            LLVMSetAtomicSyncScopeID(atomic.raw(), scope);
        }
    }
}

/// Into any state space.
#[derive(Clone, Copy)]
pub(crate) struct Pointer<'a> {
    ir: Ir<'a>,
    value: PointerValue<'a>,
}

impl<'a> Typed<'a> for Pointer<'a> {
    /// `value` may be the address as a number.
    fn wrap(ir: Ir<'a>, value: BasicValueEnum<'a>) -> Self {
        let generic = ir.context.ptr_type(AddressSpace::default());
        let value = match value {
            BasicValueEnum::PointerValue(any) => {
                built(ir.builder.build_pointer_cast(any, generic, ""))
            }
            number => ir
                .wrap::<Int>(number)
                .as_type(generic.into())
                .into_pointer_value(),
        };
        Self { ir, value }
    }
}

impl<'a> From<Pointer<'a>> for BasicValueEnum<'a> {
    fn from(pointer: Pointer<'a>) -> Self {
        pointer.value.into()
    }
}

impl Ir<'_> {
    pub(crate) fn fence(self, ordering: AtomicOrdering, scope: Scope) {
        built(
            self.builder
                .build_fence(ordering, scope == Scope::Block, ""),
        );
    }
}

impl<'a> Pointer<'a> {
    pub(crate) fn address(self) -> Int<'a> {
        let kind = self.ir.int_type(64);
        self.ir.wrap(built(
            self.ir.builder.build_ptr_to_int(self.value, kind, ""),
        ))
    }

    /// `bytes` is signed.
    pub(crate) fn offset(self, bytes: Int<'a>) -> Self {
        let (byte, mut index) = (
            self.ir.int_type(8),
            bytes.resize(64, true).value.as_value_ref(),
        );
        #[allow(unsafe_code)]
        // SAFETY: one integer may index a pointer to bytes, and the result is a pointer.
        let value = unsafe {
            let (builder, start) = (self.ir.builder.as_mut_ptr(), self.value.as_value_ref());
            let kind = byte.as_type_ref();
            PointerValue::new(LLVMBuildGEP2(
                builder,
                kind,
                start,
                &raw mut index,
                1,
                c"".as_ptr(),
            ))
        };
        Self { value, ..self }
    }

    pub(crate) fn plus(self, bytes: u32) -> Self {
        self.offset(self.ir.int(64, bytes))
    }

    /// For a slot, which has the alignment that LLVM gives its type.
    pub(crate) fn get(self, kind: BasicTypeEnum<'a>) -> BasicValueEnum<'a> {
        built(self.ir.builder.build_load(kind, self.value, ""))
    }

    /// For a slot, which has the alignment that LLVM gives its type.
    pub(crate) fn set(self, value: BasicValueEnum<'a>) {
        built(self.ir.builder.build_store(self.value, value));
    }

    /// One access, which must be aligned to its size. A wide one is of a vector of words.
    pub(crate) fn load(self, bits: u32, volatile: bool) -> Int<'a> {
        let value = self.get(self.access_type(bits));
        configure(Value::of(value), bits, volatile);
        self.ir.bits_of(value).expect("it is of integers")
    }

    /// As [`Self::load`].
    pub(crate) fn store(self, value: Int<'a>, volatile: bool) {
        let data = value.as_type(self.access_type(value.width()));
        let store = built(self.ir.builder.build_store(self.value, data));
        configure(Value::of(store), value.width(), volatile);
    }

    fn access_type(self, bits: u32) -> BasicTypeEnum<'a> {
        match bits {
            ..=64 => self.ir.int_type(bits).into(),
            _ => self.ir.int_type(32).vec_type(bits / 32).into(),
        }
    }

    pub(crate) fn load_atomic(self, bits: u32) -> Int<'a> {
        let value = self.get(self.ir.int_type(bits).into());
        make_atomic(Value::of(value), bits);
        self.ir.wrap(value)
    }

    pub(crate) fn store_atomic(self, value: Int<'a>) {
        let store = built(self.ir.builder.build_store(self.value, value.value));
        make_atomic(Value::of(store), value.width());
    }

    /// Returns the old value. `value` is of floats for an operation on those, else an integer.
    pub(crate) fn modify(
        self,
        operation: AtomicRMWBinOp,
        value: BasicValueEnum<'a>,
        scope: Scope,
    ) -> BasicValueEnum<'a> {
        #[allow(unsafe_code)]
        // SAFETY: the builder has a position, and the verifier checks the operand's type.
        let old = unsafe {
            BasicValueEnum::new(LLVMBuildAtomicRMW(
                self.ir.builder.as_mut_ptr(),
                operation.into(),
                self.value.as_value_ref(),
                value.as_value_ref(),
                AtomicOrdering::Monotonic.into(),
                0,
            ))
        };
        scope.mark(self.ir, Value::of(old));
        old
    }

    /// Returns the old value.
    pub(crate) fn compare_and_swap(self, expected: Int<'a>, new: Int<'a>, scope: Scope) -> Int<'a> {
        let (builder, order) = (self.ir.builder, AtomicOrdering::Monotonic);
        let both =
            built(builder.build_cmpxchg(self.value, expected.value, new.value, order, order));
        scope.mark(self.ir, Value::of(both));
        self.ir
            .wrap(built(builder.build_extract_value(both, 0, "")))
    }

    /// Replaces the value by what `change` makes of it, atomically. Returns the old one.
    pub(crate) fn update(
        self,
        bits: u32,
        scope: Scope,
        change: impl FnOnce(Int<'a>) -> Int<'a>,
    ) -> Int<'a> {
        self.ir.repeat(self.load_atomic(bits), |old| {
            let found = self.compare_and_swap(old, change(old), scope);
            (found, found.differs(old))
        })
    }

    pub(crate) fn copy_from(self, source: Self, size: Int<'a>, alignment: u32) {
        let (builder, size) = (self.ir.builder, size.unsigned(64).value);
        built(builder.build_memcpy(self.value, alignment, source.value, alignment, size));
    }

    pub(crate) fn clear(self, size: Int<'a>) {
        let (zero, size) = (self.ir.int(8, 0).value, size.unsigned(64).value);
        built(self.ir.builder.build_memset(self.value, 1, zero, size));
    }
}

fn configure(access: Value, bits: u32, volatile: bool) {
    access.set_alignment((bits / 8).next_power_of_two().into());
    _ = access.instruction().set_volatile(volatile);
}

fn make_atomic(access: Value, bits: u32) {
    configure(access, bits, false);
    _ = access
        .instruction()
        .set_atomic_ordering(AtomicOrdering::Monotonic);
}
