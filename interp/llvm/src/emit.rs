//! Builds instructions from untyped values, so that one piece of code serves numbers and vectors.
//!
//! LLVM does not check what its builder is given, so each method checks its operands' types and
//! panics on a mismatch. No instruction gets a flag that could make its result poison.
#![allow(unsafe_code)]

use std::ffi::c_char;

use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::context::ContextRef;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::types::{AsTypeRef, BasicTypeEnum as Type};
use inkwell::values::{FunctionValue, PhiValue};
use inkwell::{AddressSpace, IntPredicate};
use llvm_sys::LLVMOpcode::{self, *};
use llvm_sys::core::*;
use llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;
use llvm_sys::prelude::{LLVMBuilderRef, LLVMValueRef};

use crate::value::Value;

const UNNAMED: *const c_char = c"".as_ptr();

/// The type of each lane of a vector, or any other type itself.
pub fn element_of(kind: Type) -> Type {
    match kind {
        Type::VectorType(vector) => vector.get_element_type(),
        other => other,
    }
}

/// `element` is a number or a pointer.
pub fn vector_of(element: Type, count: u32) -> Type {
    match element {
        Type::IntType(kind) => kind.vec_type(count).into(),
        Type::FloatType(kind) => kind.vec_type(count).into(),
        other => other.into_pointer_type().vec_type(count).into(),
    }
}

/// `element`, or a vector of it if `model` is a vector.
pub fn shaped_like<'c>(element: Type<'c>, model: Type<'c>) -> Type<'c> {
    match model {
        Type::VectorType(vector) => vector_of(element, vector.get_size()),
        _ => element,
    }
}

/// A builder, and the module that it adds to.
#[derive(Clone, Copy)]
pub struct Emitter<'a, 'c> {
    builder: &'a Builder<'c>,
    module: &'a Module<'c>,
}

macro_rules! binary {
    ($($name:ident $opcode:ident),*) => {$(
        #[doc = concat!("`", stringify!($name), "`, of two integers or vectors of them.")]
        pub fn $name(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
            assert!(element_of(left.ty()).is_int_type());
            self.binary($opcode, left, right)
        }
    )*};
}

impl<'a, 'c> Emitter<'a, 'c> {
    /// It writes wherever `builder` is.
    pub fn new(builder: &'a Builder<'c>, module: &'a Module<'c>) -> Self {
        Self { builder, module }
    }

    /// The module that it adds to.
    pub fn module(&self) -> &'a Module<'c> {
        self.module
    }

    pub(crate) fn builder(&self) -> &'a Builder<'c> {
        self.builder
    }

    pub(crate) fn context(&self) -> ContextRef<'c> {
        self.module.get_context()
    }

    /// Runs a function of LLVM's builder, whose operands the caller has checked.
    pub(crate) fn build(&self, make: impl FnOnce(LLVMBuilderRef) -> LLVMValueRef) -> Value<'c> {
        assert!(self.builder.get_insert_block().is_some());
        Value::new(make(self.builder.as_mut_ptr())).expect("the builder gives a value")
    }

    /// The type of integers of that width.
    pub fn integer(&self, bits: u32) -> Type<'c> {
        // SAFETY: the context is live.
        unsafe { Type::new(LLVMIntTypeInContext(self.context().raw(), bits)) }
    }

    /// The type of generic pointers.
    pub fn pointer(&self) -> Type<'c> {
        self.context().ptr_type(AddressSpace::default()).into()
    }

    /// An integer, or a vector with it in every lane.
    pub fn constant(&self, kind: Type<'c>, number: i64) -> Value<'c> {
        let element = element_of(kind).into_int_type();
        let bits = number as u64 & (u64::MAX >> 64u32.saturating_sub(element.get_bit_width()));
        let one = Value::of(element.const_int(bits, element.get_bit_width() > 64));
        match kind {
            Type::VectorType(vector) => self.splat(one, vector.get_size()),
            _ => one,
        }
    }

    /// A constant of `model`'s type.
    pub fn like(&self, model: Value<'c>, number: i64) -> Value<'c> {
        self.constant(model.ty(), number)
    }

    /// A constant vector of integers.
    pub fn series(&self, element: Type<'c>, numbers: impl Iterator<Item = i64>) -> Value<'c> {
        let numbers = numbers.map(|number| self.constant(element, number).basic());
        let numbers: Vec<_> = numbers.collect();
        Value::of(inkwell::types::VectorType::const_vector(&numbers))
    }

    /// A value that must not be used.
    pub fn poison(&self, kind: Type<'c>) -> Value<'c> {
        // SAFETY: any basic type has one.
        self.build(|_| unsafe { LLVMGetPoison(kind.as_type_ref()) })
    }

    binary!(add LLVMAdd, sub LLVMSub, mul LLVMMul, udiv LLVMUDiv, urem LLVMURem, and LLVMAnd);
    binary!(or LLVMOr, xor LLVMXor, shl LLVMShl, lshr LLVMLShr);

    /// Any operation on two operands of one type.
    pub fn binary(&self, opcode: LLVMOpcode, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        assert!(left.ty() == right.ty() && is_binary(opcode));
        // SAFETY: just checked.
        self.build(|at| unsafe { LLVMBuildBinOp(at, opcode, left.raw(), right.raw(), UNNAMED) })
    }

    /// Inverts each bit.
    pub fn not(&self, value: Value<'c>) -> Value<'c> {
        self.xor(value, self.like(value, -1))
    }

    /// Of integers or pointers.
    pub fn compare(&self, test: IntPredicate, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        assert!(left.ty() == right.ty() && !element_of(left.ty()).is_float_type());
        // SAFETY: just checked.
        self.build(|at| unsafe { LLVMBuildICmp(at, test.into(), left.raw(), right.raw(), UNNAMED) })
    }

    /// Whether an integer is `number`.
    pub fn equals(&self, value: Value<'c>, number: i64) -> Value<'c> {
        self.compare(IntPredicate::EQ, value, self.like(value, number))
    }

    /// Whether an integer has any bit set.
    pub fn is_nonzero(&self, value: Value<'c>) -> Value<'c> {
        self.compare(IntPredicate::NE, value, self.like(value, 0))
    }

    /// `condition` is one bit, or one for each lane.
    pub fn select(&self, condition: Value<'c>, yes: Value<'c>, no: Value<'c>) -> Value<'c> {
        let bit = self.integer(1);
        assert!(yes.ty() == no.ty() && [bit, shaped_like(bit, no.ty())].contains(&condition.ty()));
        // SAFETY: just checked.
        self.build(|at| unsafe {
            LLVMBuildSelect(at, condition.raw(), yes.raw(), no.raw(), UNNAMED)
        })
    }

    /// A cast that does not suit its types fails when the module is verified.
    pub fn cast(&self, opcode: LLVMOpcode, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        assert!(is_cast(opcode));
        // SAFETY: it is a cast.
        self.build(|at| unsafe {
            LLVMBuildCast(at, opcode, value.raw(), to.as_type_ref(), UNNAMED)
        })
    }

    /// An integer or a pointer as an integer of `bits`, which is cut or extended with zeros.
    pub fn resize(&self, value: Value<'c>, bits: u32) -> Value<'c> {
        let to = shaped_like(self.integer(bits), value.ty());
        match element_of(value.ty()) {
            Type::PointerType(_) => self.cast(LLVMPtrToInt, value, to),
            own if own.into_int_type().get_bit_width() < bits => self.cast(LLVMZExt, value, to),
            _ => self.cast(LLVMTrunc, value, to),
        }
    }

    /// Turns poison into some fixed value.
    pub fn freeze(&self, value: Value<'c>) -> Value<'c> {
        // SAFETY: any basic value can be frozen.
        self.build(|at| unsafe { LLVMBuildFreeze(at, Value::of(value.basic()).raw(), UNNAMED) })
    }

    /// A vector with `value` in each of `count` lanes.
    pub fn splat(&self, value: Value<'c>, count: u32) -> Value<'c> {
        let empty = self.poison(vector_of(value.ty(), count));
        let first = self.with_part(empty, 0, value);
        self.shuffle(first, empty, (0..count).map(|_| 0))
    }

    /// The lanes at `positions` among those of `left` and then `right`.
    pub fn shuffle(
        &self,
        left: Value<'c>,
        right: Value<'c>,
        positions: impl Iterator<Item = u32>,
    ) -> Value<'c> {
        let count = 2 * left.ty().into_vector_type().get_size();
        let positions = positions.inspect(|&position| assert!(position < count));
        let positions = self.series(self.integer(32), positions.map(i64::from));
        assert!(left.ty() == right.ty());
        // SAFETY: just checked.
        self.build(|at| unsafe {
            LLVMBuildShuffleVector(at, left.raw(), right.raw(), positions.raw(), UNNAMED)
        })
    }

    /// The lane of a vector that `index` gives.
    pub fn lane(&self, vector: Value<'c>, index: Value<'c>) -> Value<'c> {
        assert!(vector.ty().is_vector_type() && index.ty().is_int_type());
        // SAFETY: just checked.
        self.build(|at| unsafe { LLVMBuildExtractElement(at, vector.raw(), index.raw(), UNNAMED) })
    }

    /// A member of a struct, an array or a vector.
    pub fn part(&self, whole: Value<'c>, index: u32) -> Value<'c> {
        assert!(part_of(whole.ty(), index).is_some());
        if whole.ty().is_vector_type() {
            return self.lane(whole, self.constant(self.integer(32), index.into()));
        }
        // SAFETY: it has that member.
        self.build(|at| unsafe { LLVMBuildExtractValue(at, whole.raw(), index, UNNAMED) })
    }

    /// The same, with one member replaced.
    pub fn with_part(&self, whole: Value<'c>, index: u32, part: Value<'c>) -> Value<'c> {
        assert!(part_of(whole.ty(), index) == Some(part.ty()));
        let (is_vector, whole, part) = (whole.ty().is_vector_type(), whole.raw(), part.raw());
        let lane = self.constant(self.integer(32), index.into()).raw();
        // SAFETY: it has a member of that type there.
        self.build(|at| unsafe {
            match is_vector {
                true => LLVMBuildInsertElement(at, whole, part, lane, UNNAMED),
                false => LLVMBuildInsertValue(at, whole, part, index, UNNAMED),
            }
        })
    }

    /// The address of element `index` of the `kind`s at `start`. Either may be a vector.
    pub fn element(&self, kind: Type<'c>, start: Value<'c>, index: Value<'c>) -> Value<'c> {
        assert!(element_of(start.ty()).is_pointer_type() && element_of(index.ty()).is_int_type());
        let (kind, mut index) = (kind.as_type_ref(), index.raw());
        // SAFETY: just checked.
        self.build(|at| unsafe { LLVMBuildGEP2(at, kind, start.raw(), &raw mut index, 1, UNNAMED) })
    }

    /// The address `bytes` further on.
    pub fn offset(&self, start: Value<'c>, bytes: Value<'c>) -> Value<'c> {
        self.element(self.integer(8), start, bytes)
    }

    /// It assumes no alignment.
    pub fn load(&self, kind: Type<'c>, address: Value<'c>) -> Value<'c> {
        assert!(address.ty().is_pointer_type());
        // SAFETY: just checked.
        let load = self
            .build(|at| unsafe { LLVMBuildLoad2(at, kind.as_type_ref(), address.raw(), UNNAMED) });
        load.set_alignment(1);
        load
    }

    /// Likewise. Returns the instruction.
    pub fn store(&self, value: Value<'c>, address: Value<'c>) -> Value<'c> {
        assert!(address.ty().is_pointer_type());
        let value = Value::of(value.basic());
        // SAFETY: just checked.
        let store = self.build(|at| unsafe { LLVMBuildStore(at, value.raw(), address.raw()) });
        store.set_alignment(1);
        store
    }

    /// A variable of the function that is being built.
    pub fn slot(&self, kind: Type<'c>) -> Value<'c> {
        let first = self.function().get_first_basic_block();
        let (first, top) = (first.expect("it has one"), self.context().create_builder());
        match first.get_first_instruction() {
            Some(instruction) => top.position_before(&instruction),
            None => top.position_at_end(first),
        }
        Value::of(top.build_alloca(kind, "").expect("it has a position"))
    }

    /// Calls `function` directly.
    pub fn call(&self, function: FunctionValue<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let arguments: Vec<_> = arguments.iter().map(|one| one.basic().into()).collect();
        let call = self.builder.build_call(function, &arguments, "");
        Value::of(call.expect("it has a position"))
    }

    /// Calls an intrinsic, such as `llvm.umin`, in its form for the types `overloads`.
    pub fn intrinsic(
        &self,
        name: &str,
        overloads: &[Type<'c>],
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        let found = Intrinsic::find(name).and_then(|it| it.get_declaration(self.module, overloads));
        self.call(found.expect("LLVM has this intrinsic"), arguments)
    }

    /// More values can be added to it later.
    pub fn phi(&self, incoming: &[(Value<'c>, BasicBlock<'c>)]) -> PhiValue<'c> {
        let phi = self.builder.build_phi(incoming[0].0.ty(), "");
        let phi = phi.expect("it has a position");
        for &(value, from) in incoming {
            phi.add_incoming(&[(&value.basic(), from)]);
        }
        phi
    }

    /// Gives what is built from now on the source line of `instruction`.
    pub fn locate(&self, instruction: Value<'c>) {
        assert!(instruction.is_instruction());
        // SAFETY: it is an instruction, and null means no line.
        unsafe {
            let location = LLVMInstructionGetDebugLoc(instruction.raw());
            LLVMSetCurrentDebugLocation2(self.builder.as_mut_ptr(), location);
        }
    }

    /// The operation of `model` on other operands, which may be vectors where its own are not.
    /// `None` unless it is arithmetic, a comparison, a choice, a cast or an address.
    pub fn rebuild(&self, model: Value<'c>, operands: &[Value<'c>]) -> Option<Value<'c>> {
        assert!(model.is_instruction() && model.operands().len() == operands.len());
        let mut raw: Vec<_> = operands.iter().map(|operand| operand.raw()).collect();
        let is_float = |index: usize| element_of(operands[index].ty()).is_float_type();
        let built = match model.opcode()? {
            opcode if is_binary(opcode) => self.binary(opcode, operands[0], operands[1]),
            opcode if is_cast(opcode) => {
                let to = shaped_like(model.ty(), operands[0].ty());
                self.cast(opcode, operands[0], to)
            }
            LLVMICmp => {
                let test = model.instruction().get_icmp_predicate()?;
                self.compare(test, operands[0], operands[1])
            }
            LLVMSelect => self.select(operands[0], operands[1], operands[2]),
            LLVMFreeze => self.freeze(operands[0]),
            LLVMFNeg if is_float(0) => {
                // SAFETY: the operand is a float.
                self.build(|at| unsafe { LLVMBuildFNeg(at, raw[0], UNNAMED) })
            }
            LLVMFCmp if is_float(0) && operands[0].ty() == operands[1].ty() => {
                // SAFETY: the operands are floats of one type.
                self.build(|at| unsafe {
                    LLVMBuildFCmp(
                        at,
                        LLVMGetFCmpPredicate(model.raw()),
                        raw[0],
                        raw[1],
                        UNNAMED,
                    )
                })
            }
            LLVMGetElementPtr => {
                let mut pairs = model.operands().into_iter().zip(operands);
                assert!(pairs.all(|(old, new)| old.ty() == element_of(new.ty())));
                let (start, count) = (raw[0], raw.len() as u32 - 1);
                // SAFETY: the operands have the model's types, lane for lane.
                self.build(|at| unsafe {
                    let kind = LLVMGetGEPSourceElementType(model.raw());
                    LLVMBuildGEP2(at, kind, start, raw[1..].as_mut_ptr(), count, UNNAMED)
                })
            }
            _ => return None,
        };
        built.take_float_flags(model);
        Some(built)
    }
}

/// The type of a member of a struct, an array or a vector.
pub fn part_of(whole: Type, index: u32) -> Option<Type> {
    match whole {
        Type::StructType(fields) => fields.get_field_type_at_index(index),
        Type::ArrayType(array) => (index < array.len()).then(|| array.get_element_type()),
        Type::VectorType(vector) => (index < vector.get_size()).then(|| vector.get_element_type()),
        _ => None,
    }
}

fn is_binary(opcode: LLVMOpcode) -> bool {
    (LLVMAdd as u32..=LLVMXor as u32).contains(&(opcode as u32))
}

fn is_cast(opcode: LLVMOpcode) -> bool {
    (LLVMTrunc as u32..=LLVMBitCast as u32).contains(&(opcode as u32))
        || opcode == LLVMAddrSpaceCast
}
