//! The values of a warp, and the arithmetic on them.

use inkwell::types::BasicTypeEnum as Type;
use llvm_sys::LLVMOpcode::{self, *};

use super::divergence::is_own_call;
use super::hooks;
use super::leaves::{
    assemble, deinterleave, interleave, is_leaf, leaf_types, parts_of, take_apart,
};
use super::widen::Widener;
use super::{BLOCK, LANE, WARP, WIDTH};
use crate::lower::bounds::CHECKED;
use warplit_llvm::emit::{part_of, vector_of};
use warplit_llvm::value::Value;

/// The intrinsics that have a vector form, with one type for the result and the operands. Any
/// operand of another type is a constant flag.
#[rustfmt::skip]
const ELEMENTWISE: [&str; 33] = [
    "fma", "fmuladd", "sqrt", "fabs", "copysign", "floor", "ceil", "trunc", "rint", "nearbyint",
    "round", "roundeven", "minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum",
    "smin", "smax", "umin", "umax", "abs", "ctpop", "ctlz", "cttz", "bswap", "bitreverse", "fshl",
    "fshr", "usub.sat", "uadd.sat", "sadd.sat",
];

#[derive(Clone)]
pub(super) enum Form<'c> {
    /// The same in every lane.
    Uniform(Value<'c>),
    /// A vector for each number or pointer in its type, in order.
    Varying(Vec<Value<'c>>),
    /// A bounds check, or a cast of its result, that each access makes for itself.
    Deferred,
}

impl<'c> Widener<'_, 'c> {
    pub(super) fn form(&self, value: Value<'c>) -> Form<'c> {
        let known = self.forms.get(&value).cloned();
        known.unwrap_or_else(|| {
            assert!(!value.is_instruction(), "a value comes before its uses");
            Form::Uniform(value)
        })
    }

    pub(super) fn uniform(&self, value: Value<'c>) -> Option<Value<'c>> {
        match self.form(value) {
            Form::Uniform(value) => Some(value),
            _ => None,
        }
    }

    pub(super) fn is_deferred(&self, value: Value<'c>) -> bool {
        matches!(self.forms.get(&value), Some(Form::Deferred))
    }

    pub(super) fn leaves(&self, value: Value<'c>) -> Vec<Value<'c>> {
        let splat = |leaf| self.emit.splat(leaf, WIDTH);
        match self.form(value) {
            Form::Uniform(one) => take_apart(self.emit, one).into_iter().map(splat).collect(),
            Form::Varying(leaves) => leaves,
            Form::Deferred => unreachable!("only an access uses a deferred check"),
        }
    }

    /// Of a number or a pointer.
    pub(super) fn vector(&self, value: Value<'c>) -> Value<'c> {
        self.leaves(value)[0]
    }

    /// Its value in one lane.
    pub(super) fn in_lane(&self, value: Value<'c>, lane: Value<'c>) -> Value<'c> {
        self.uniform(value).unwrap_or_else(|| {
            let leaves = self.leaves(value).into_iter();
            let mut leaves = leaves.map(|leaf| self.emit.lane(leaf, lane));
            assemble(self.emit, value.ty(), &mut leaves)
        })
    }

    /// A bit for each lane. Lanes outside the mask may have computed poison.
    pub(super) fn bits(&self, flags: Value<'c>) -> Value<'c> {
        let flags = self.emit.freeze(flags);
        self.emit.cast(LLVMBitCast, flags, self.mask.ty())
    }

    /// The inverse.
    pub(super) fn flags(&self, bits: Value<'c>) -> Value<'c> {
        let kind = vector_of(self.emit.integer(1), WIDTH);
        self.emit.cast(LLVMBitCast, bits, kind)
    }

    /// Each lane's own number.
    pub(super) fn lane_numbers(&self) -> Value<'c> {
        self.emit.series(self.mask.ty(), 0..WIDTH.into())
    }

    pub(super) fn write(&mut self, instruction: Value<'c>) {
        let form = self.for_all_lanes(instruction);
        let form = form.unwrap_or_else(|| self.write_serially(instruction));
        self.forms.insert(instruction, form);
    }

    /// `None` if it must be done lane by lane.
    fn for_all_lanes(&mut self, instruction: Value<'c>) -> Option<Form<'c>> {
        let (opcode, operands) = (instruction.opcode()?, instruction.operands());
        match instruction.callee().map(Value::name).as_deref() {
            Some(LANE) => return Some(Form::Varying(vec![self.lane_numbers()])),
            Some(WARP) => return Some(Form::Uniform(self.warp)),
            Some(BLOCK) => return Some(Form::Uniform(self.block)),
            Some(CHECKED) => return self.check(instruction),
            Some(hooks::ACCESS) => return Some(self.tell_access(instruction)),
            Some(hooks::UNSET) => return Some(self.tell_unset(instruction)),
            _ if is_own_call(instruction) => return None,
            _ => {}
        }
        if !self.divergence.varies(instruction) {
            let operands = operands.iter().map(|&operand| self.uniform(operand));
            let operands = operands.collect::<Option<Vec<_>>>()?;
            return Some(Form::Uniform(self.copy(instruction, &operands)));
        }
        let leaves = match opcode {
            LLVMAlloca => vec![self.local(instruction)],
            LLVMLoad | LLVMStore => self.access(instruction)?,
            LLVMAtomicRMW => self.combined_update(instruction)?,
            LLVMAddrSpaceCast if self.is_deferred(operands[0]) => return Some(Form::Deferred),
            LLVMCall => vec![self.elementwise(instruction)?],
            LLVMExtractValue | LLVMInsertValue | LLVMExtractElement | LLVMInsertElement => {
                self.rearrange(instruction)?
            }
            LLVMSelect | LLVMFreeze if !is_leaf(instruction.ty()) => self.leafwise(instruction)?,
            _ if instruction.is_void() => return None,
            _ if is_leaf(instruction.ty()) && operands.iter().all(|it| is_leaf(it.ty())) => {
                vec![self.compute(instruction, opcode)?]
            }
            LLVMBitCast => self.reinterpret(operands[0], instruction.ty()),
            _ => return None,
        };
        Some(Form::Varying(leaves))
    }

    /// The same instruction, on other operands of the same types.
    pub(super) fn copy(&self, instruction: Value<'c>, operands: &[Value<'c>]) -> Value<'c> {
        let copy = instruction.copy_to(&self.lowering.builder);
        for (index, &operand) in operands.iter().enumerate() {
            copy.set_operand(index, operand);
        }
        copy
    }

    /// The lanes' copies of a variable lie one after another, outside the frame. So they stay where
    /// they are if the warp parts.
    fn local(&mut self, variable: Value<'c>) -> Value<'c> {
        let (emit, size) = (self.emit, self.local_size(variable));
        let alignment = variable.instruction().get_alignment().unwrap_or(1);
        // Without fibers, all warps are on one stack.
        let is_shared = !self.lowering.shape.needs_fibers;
        let (each, warps) = (
            size * i64::from(WIDTH),
            if is_shared { self.tiling.warps() } else { 1 },
        );
        let mut all = self.set_aside(each as u64 * u64::from(warps), alignment);
        if is_shared {
            let warp = emit.resize(self.warp, 64);
            all = emit.offset(all, emit.mul(warp, emit.like(warp, each)));
        }
        let offsets = (0..WIDTH.into()).map(|lane| lane * size);
        emit.offset(all, emit.series(emit.integer(64), offsets))
    }

    /// Memory that no other code uses.
    pub(super) fn set_aside(&mut self, size: u64, alignment: u32) -> Value<'c> {
        let start = self.locals.next_multiple_of(alignment.into());
        self.locals = start + size;
        self.emit.offset(self.room, self.lowering.word(start))
    }

    pub(super) fn local_size(&self, variable: Value<'c>) -> i64 {
        let alignment = variable.instruction().get_alignment().unwrap_or(1);
        let size = self.lowering.object_size(variable).unwrap_or(0);
        size.next_multiple_of(alignment.into()) as i64
    }

    fn compute(&self, instruction: Value<'c>, opcode: LLVMOpcode) -> Option<Value<'c>> {
        let all = instruction.operands();
        let divides = matches!(opcode, LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem);
        if divides && !all[1].is_constant() {
            return self.divide(opcode, self.vector(all[0]), self.vector(all[1]));
        } else if opcode == LLVMFRem {
            return None;
        }
        let operand = |(index, &value)| self.operand(opcode, index, value, |it| self.vector(it));
        let mut operands: Vec<_> = all.iter().enumerate().map(operand).collect();
        if !operands.iter().any(|it| it.ty().is_vector_type()) {
            operands[0] = self.vector(all[0]);
        }
        self.emit.rebuild(instruction, &operands)
    }

    /// The operands of an address, and the condition of a choice, need not be vectors.
    pub(super) fn operand(
        &self,
        opcode: LLVMOpcode,
        index: usize,
        value: Value<'c>,
        as_vector: impl FnOnce(Value<'c>) -> Value<'c>,
    ) -> Value<'c> {
        let may_stay = opcode == LLVMGetElementPtr || (opcode, index) == (LLVMSelect, 0);
        let scalar = self.uniform(value).filter(|_| may_stay);
        scalar.unwrap_or_else(|| as_vector(value))
    }

    /// A double holds the quotient of two 32-bit integers exactly enough, and cannot trap.
    fn divide(&self, opcode: LLVMOpcode, left: Value<'c>, right: Value<'c>) -> Option<Value<'c>> {
        let emit = self.emit;
        (left.size(&self.lowering.layout) <= 4 * u64::from(WIDTH)).then_some(())?;
        let (there, back) = match opcode {
            LLVMSDiv | LLVMSRem => (LLVMSIToFP, LLVMFPToSI),
            _ => (LLVMUIToFP, LLVMFPToUI),
        };
        let doubles = vector_of(self.lowering.context.f64_type().into(), WIDTH);
        let [above, below] = [left, right].map(|side| emit.cast(there, side, doubles));
        let quotient = emit.cast(back, emit.binary(LLVMFDiv, above, below), left.ty());
        Some(match opcode {
            LLVMSDiv | LLVMUDiv => quotient,
            _ => emit.sub(left, emit.mul(quotient, right)),
        })
    }

    fn elementwise(&self, call: Value<'c>) -> Option<Value<'c>> {
        let (mut operands, name) = (call.operands(), call.callee()?.name());
        let (name, _) = name.rsplit_once('.')?;
        let is_known = ELEMENTWISE.contains(&name.strip_prefix("llvm.")?);
        (is_known && is_leaf(call.ty())).then(|| operands.pop())?;
        let widened = |operand: Value<'c>| match operand.ty() == call.ty() {
            true => self.vector(operand),
            false => operand,
        };
        let operands: Vec<_> = operands.into_iter().map(widened).collect();
        let wide = self.emit.intrinsic(name, &[operands[0].ty()], &operands);
        wide.take_float_flags(call);
        Some(wide)
    }

    fn leafwise(&self, instruction: Value<'c>) -> Option<Vec<Value<'c>>> {
        let all = instruction.operands().into_iter();
        let all: Vec<_> = all.map(|operand| self.leaves(operand)).collect();
        let leaf = |index: usize| {
            let operands: Vec<_> = all.iter().map(|one| one[index % one.len()]).collect();
            self.emit.rebuild(instruction, &operands)
        };
        (0..leaf_types(instruction.ty()).len()).map(leaf).collect()
    }

    /// Reads or replaces a member, which only picks among the leaves.
    fn rearrange(&self, instruction: Value<'c>) -> Option<Vec<Value<'c>>> {
        let (operands, opcode) = (instruction.operands(), instruction.opcode()?);
        let path = match opcode {
            LLVMExtractValue | LLVMInsertValue => instruction.instruction().get_indices(),
            _ => vec![u32::try_from(operands.last()?.integer()?).ok()?],
        };
        let (mut kind, mut first) = (operands[0].ty(), 0);
        for index in path {
            first += parts_of(kind)
                .take(index as usize)
                .flat_map(leaf_types)
                .count();
            kind = part_of(kind, index)?;
        }
        let (mut leaves, member) = (
            self.leaves(operands[0]),
            first..first + leaf_types(kind).len(),
        );
        if matches!(opcode, LLVMExtractValue | LLVMExtractElement) {
            return Some(leaves[member].to_vec());
        }
        leaves.splice(member, self.leaves(operands[1]));
        Some(leaves)
    }

    fn reinterpret(&self, value: Value<'c>, to: Type<'c>) -> Vec<Value<'c>> {
        let (emit, leaves) = (self.emit, leaf_types(to));
        let (all, count) = (interleave(emit, &self.leaves(value)), leaves.len() as u32);
        let all = emit.cast(LLVMBitCast, all, vector_of(leaves[0], WIDTH * count));
        deinterleave(emit, all, count)
    }
}
