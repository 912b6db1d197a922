//! Does what has no vector form in a loop over the lanes of the mask.

use std::collections::HashMap;

use inkwell::AtomicRMWBinOp;
use inkwell::types::BasicTypeEnum as Type;
use llvm_sys::LLVMOpcode::*;

use super::WIDTH;
use super::divergence::is_own_call;
use super::leaves::{assemble, leaf_types, take_apart};
use super::vectors::Form;
use super::widen::Widener;
use crate::lower::bounds::{CHECKED, Claim};
use crate::lower::checks::{base_of, shared_slot};
use warplit_llvm::emit::{element_of, shaped_like, vector_of};
use warplit_llvm::value::Value;

/// The widest value of one lane that a piece of scratch holds.
const SCRATCH_BYTES: u32 = 16;
const SCRATCH_ALIGNMENT: u32 = 64;

/// The scratch that holds each leaf of some values.
type Columns<'c> = HashMap<Value<'c>, Vec<Value<'c>>>;

impl<'c> Widener<'_, 'c> {
    /// The piece of scratch `index`, which lasts until the next instruction is written.
    pub(super) fn scratch(&mut self, index: usize) -> Value<'c> {
        while self.scratch.len() <= index {
            let size = u64::from(SCRATCH_BYTES * WIDTH);
            self.set_aside(size, SCRATCH_ALIGNMENT);
            self.scratch.push(self.locals - size);
        }
        let start = self.lowering.word(self.scratch[index]);
        self.emit.offset(self.room, start)
    }

    /// In memory, a vector's lanes are packed, so each needs a width that an array's would have.
    fn stored_type(&self, kind: Type<'c>) -> Type<'c> {
        let Type::IntType(number) = element_of(kind) else {
            return kind;
        };
        let bits = number.get_bit_width().next_power_of_two().max(8);
        shaped_like(self.emit.integer(bits), kind)
    }

    fn convert(&self, value: Value<'c>, to: Type<'c>) -> Value<'c> {
        match element_of(to) {
            Type::IntType(number) => self.emit.resize(value, number.get_bit_width()),
            _ => value,
        }
    }

    fn put(&self, value: Value<'c>, address: Value<'c>) {
        let value = self.convert(value, self.stored_type(value.ty()));
        self.emit.store(value, address);
    }

    fn get(&self, kind: Type<'c>, address: Value<'c>) -> Value<'c> {
        self.convert(self.emit.load(self.stored_type(kind), address), kind)
    }

    fn cell(&self, kind: Type<'c>, column: Value<'c>, lane: Value<'c>) -> Value<'c> {
        self.emit.element(self.stored_type(kind), column, lane)
    }

    /// Gives each leaf of `value` a piece of scratch.
    fn reserve(&mut self, value: Value<'c>, columns: &mut Columns<'c>) -> Vec<Value<'c>> {
        let first: usize = columns.values().map(Vec::len).sum();
        let pieces = (first..).take(leaf_types(value.ty()).len());
        let pieces: Vec<_> = pieces.map(|index| self.scratch(index)).collect();
        columns.insert(value, pieces.clone());
        pieces
    }

    fn spill(&mut self, value: Value<'c>, columns: &mut Columns<'c>) {
        match self.forms.get(&value).cloned() {
            Some(Form::Deferred) => {
                (value.operands().into_iter()).for_each(|it| self.spill(it, columns))
            }
            Some(Form::Varying(leaves)) if !columns.contains_key(&value) => {
                for (leaf, column) in leaves.into_iter().zip(self.reserve(value, columns)) {
                    self.put(leaf, column);
                }
            }
            _ => {}
        }
    }

    pub(super) fn write_serially(&mut self, instruction: Value<'c>) -> Form<'c> {
        let (emit, mut columns) = (self.emit, Columns::new());
        for operand in instruction.operands() {
            self.spill(operand, &mut columns);
        }
        let results = match instruction.is_used() {
            true => self.reserve(instruction, &mut columns),
            false => Vec::new(),
        };
        emit.each_bit(self.mask, |lane| {
            if is_own_call(instruction) && !instruction.callee().is_some_and(is_intrinsic) {
                self.tiling.stand_for(emit, self.warp, lane);
            }
            let result = self.for_lane(instruction, lane, &columns);
            if !results.is_empty() {
                for (leaf, &column) in take_apart(emit, result).into_iter().zip(&results) {
                    self.put(leaf, self.cell(leaf.ty(), column, lane));
                }
            }
        });
        let leaf = |(index, column)| {
            let kind = leaf_types(instruction.ty())[index];
            self.get(vector_of(kind, WIDTH), column)
        };
        Form::Varying(results.into_iter().enumerate().map(leaf).collect())
    }

    /// Writes `instruction` for one lane, after any checks that were left to it.
    fn for_lane(
        &self,
        instruction: Value<'c>,
        lane: Value<'c>,
        columns: &Columns<'c>,
    ) -> Value<'c> {
        let emit = self.emit;
        let operand = |value: Value<'c>| match columns.get(&value) {
            Some(pieces) => {
                let kinds = leaf_types(value.ty()).into_iter().zip(pieces);
                let mut leaves = kinds.map(|(kind, &it)| self.get(kind, self.cell(kind, it, lane)));
                assemble(emit, value.ty(), &mut leaves)
            }
            None => (self.uniform(value)).unwrap_or_else(|| self.for_lane(value, lane, columns)),
        };
        let operands: Vec<_> = instruction.operands().into_iter().map(operand).collect();
        emit.locate(instruction);
        if instruction.calls(CHECKED) {
            return self.enforce(Claim::of(&operands), || lane);
        }
        let plain = self.plain_update(instruction, &operands);
        plain.unwrap_or_else(|| self.copy(instruction, &operands))
    }

    /// One core runs all that can see a block's shared memory, so there an update needs no lock.
    fn plain_update(&self, update: Value<'c>, operands: &[Value<'c>]) -> Option<Value<'c>> {
        use AtomicRMWBinOp::*;
        let (emit, how) = (self.emit, update.instruction().get_atomic_rmw_bin_op()?);
        shared_slot(base_of(check_of(update.operands()[0])?.operands()[0]))?;
        (!update.ty().is_float_type() || update.size(&self.lowering.layout) >= 4).then_some(())?;
        let (old, given) = (emit.load(update.ty(), operands[0]), operands[1]);
        let extreme = |name| emit.intrinsic(name, &[old.ty()], &[old, given]);
        let new = match how {
            Xchg => given,
            Add => emit.add(old, given),
            Sub => emit.sub(old, given),
            And => emit.and(old, given),
            Or => emit.or(old, given),
            Xor => emit.xor(old, given),
            FAdd if old.ty().is_float_type() => self.float_sum(old, given),
            Max => extreme("llvm.smax"),
            Min => extreme("llvm.smin"),
            UMax => extreme("llvm.umax"),
            UMin => extreme("llvm.umin"),
            _ => return None,
        };
        emit.store(new, operands[0]);
        Some(old)
    }

    /// On a GPU, a sum of floats has one NaN.
    fn float_sum(&self, left: Value<'c>, right: Value<'c>) -> Value<'c> {
        let (emit, sum) = (self.emit, self.emit.binary(LLVMFAdd, left, right));
        if sum.size(&self.lowering.layout) != 4 {
            return sum;
        }
        let bits = emit.cast(LLVMBitCast, sum, emit.integer(32));
        let [nan, infinity] =
            [i32::MAX.into(), f32::INFINITY.to_bits().into()].map(|it| emit.like(bits, it));
        let is_nan = emit.compare(inkwell::IntPredicate::UGT, emit.and(bits, nan), infinity);
        emit.cast(LLVMBitCast, emit.select(is_nan, nan, bits), sum.ty())
    }

    /// Where all lanes add to one integer and want no result, one addition does for them all.
    pub(super) fn combined_update(&self, update: Value<'c>) -> Option<Vec<Value<'c>>> {
        let (emit, operands) = (self.emit, update.operands());
        let adds = update.instruction().get_atomic_rmw_bin_op() == Some(AtomicRMWBinOp::Add);
        let address = self
            .uniform(operands[0])
            .filter(|_| adds && !update.is_used())?;
        let terms = self.vector(operands[1]);
        let terms = emit.select(self.flags(self.mask), terms, emit.like(terms, 0));
        let sum = emit.intrinsic("llvm.vector.reduce.add", &[terms.ty()], &[terms]);
        self.copy(update, &[address, sum]);
        Some(Vec::new())
    }
}

fn is_intrinsic(function: Value) -> bool {
    function.name().starts_with("llvm.")
}

/// The check that gave `pointer`, if one did.
pub(super) fn check_of<'c>(mut pointer: Value<'c>) -> Option<Value<'c>> {
    while pointer.is_instruction() && pointer.opcode() == Some(LLVMAddrSpaceCast) {
        pointer = pointer.operands()[0];
    }
    pointer.calls(CHECKED).then_some(pointer)
}
