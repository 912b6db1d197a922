//! The values that one region computes and a later one uses.

use std::collections::{HashMap, HashSet};

use inkwell::basic_block::BasicBlock;
use inkwell::types::{BasicType, BasicTypeEnum};
use inkwell::values::FunctionValue;
use llvm_sys::LLVMOpcode::*;

use super::flow::successors;
use super::regions::{END, Splitter, parent};
use warplit_llvm::value::Value;

/// How many instructions are copied, to compute a value again after a barrier.
const MAX_RECOMPUTED: u32 = 12;

/// What `next` leads to from `first`, and those.
fn closure<'c, Next: IntoIterator<Item = BasicBlock<'c>>>(
    first: impl IntoIterator<Item = BasicBlock<'c>>,
    next: impl Fn(BasicBlock<'c>) -> Next,
) -> HashSet<BasicBlock<'c>> {
    let (mut seen, mut pending) = (HashSet::new(), Vec::from_iter(first));
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            pending.extend(next(block));
        }
    }
    seen
}

impl<'c> Splitter<'_, 'c> {
    /// Makes each region do without what the others have in registers.
    pub(super) fn carry_values(&self, entry: FunctionValue<'c>) {
        self.each_crossing(entry, Self::recompute);
        remove_unused(entry);
        self.each_crossing(entry, Self::keep);
    }

    /// Calls `visit` for each value that crosses a cut, with its uses beyond.
    fn each_crossing(&self, entry: FunctionValue<'c>, visit: fn(&Self, Value<'c>, Vec<Use<'c>>)) {
        let mut predecessors: HashMap<_, Vec<_>> = HashMap::new();
        for from in entry.get_basic_block_iter() {
            for to in successors(from) {
                predecessors.entry(to).or_default().push(from);
            }
        }
        let last = self
            .cuts
            .iter()
            .find(|cut| cut.call.calls(END))
            .map(|cut| cut.before);
        let within = |block| {
            successors(block)
                .into_iter()
                .filter(move |_| Some(block) != last)
        };
        let body = closure([self.cuts[0].after], within);
        let all = Value::of(entry).instructions().into_iter();
        for value in all.filter(|&it| body.contains(&parent(it)) && it.is_used()) {
            let (home, uses) = (parent(value), uses_of(value));
            let is_away = |block: &BasicBlock<'c>| *block != home;
            let earlier = |block| predecessors[&block].iter().copied().filter(is_away);
            let live = closure(
                uses.iter().map(|&(.., block)| block).filter(is_away),
                earlier,
            );
            let is_live = |block: &BasicBlock<'c>| live.contains(block);
            let resumed = self.cuts.iter().map(|cut| cut.after).filter(is_live);
            let beyond = closure(resumed, |block| {
                successors(block).into_iter().filter(is_live)
            });
            if !beyond.is_empty() {
                let uses = uses
                    .into_iter()
                    .filter(|(.., block)| beyond.contains(block));
                visit(self, value, uses.collect());
            }
        }
    }

    /// Gives each use a value that `make` builds just before it.
    fn replace(&self, uses: Vec<Use<'c>>, make: impl Fn() -> Value<'c>) {
        // A phi may name one block twice, and must then take one value.
        let mut at_ends = HashMap::new();
        for (user, index, block) in uses {
            let make_before = |instruction| {
                self.before(instruction);
                make()
            };
            let end = Value::of(block.get_terminator().expect("it has one"));
            let made = match user.opcode() {
                Some(LLVMPHI) => *at_ends.entry(block).or_insert_with(|| make_before(end)),
                _ => make_before(user),
            };
            user.set_operand(index, made);
        }
    }

    /// A vector that comes from single numbers, as an index does, is cheaper to compute than to keep.
    fn recompute(&self, value: Value<'c>, uses: Vec<Use<'c>>) {
        let mut budget = MAX_RECOMPUTED;
        if is_computed_vector(value) && comes_from_numbers(value, &mut budget) {
            self.replace(uses, || self.computed_again(value));
        }
    }

    fn computed_again(&self, value: Value<'c>) -> Value<'c> {
        if !is_computed_vector(value) {
            return value;
        }
        let operands = value
            .operands()
            .into_iter()
            .map(|it| self.computed_again(it));
        let (operands, copy): (Vec<_>, _) =
            (operands.collect(), value.copy_to(&self.lowering.builder));
        for (index, operand) in operands.into_iter().enumerate() {
            copy.set_operand(index, operand);
        }
        copy
    }

    /// Has `value` stored where it is computed, and loaded at `uses`.
    fn keep(&self, value: Value<'c>, uses: Vec<Use<'c>>) {
        let (emit, kind): (_, BasicTypeEnum) = (self.emit, value.ty());
        let places = emit.slot(kind.array_type(self.warps).into());
        let place = || emit.element(kind, places, self.running());
        self.replace(uses, || emit.load(kind, place()));
        let next = |it: &Value<'c>| it.instruction().get_next_instruction().map(Value::of);
        let mut later = std::iter::successors(next(&value), next);
        self.before(
            later
                .find(|it| it.opcode() != Some(LLVMPHI))
                .expect("a block has a terminator"),
        );
        emit.store(value, place());
    }
}

fn is_computed_vector(value: Value) -> bool {
    value.is_instruction() && value.kind().is_vector_type()
}

fn is_cheap(instruction: Value) -> bool {
    matches!(
        instruction.opcode(),
        Some(LLVMInsertElement | LLVMShuffleVector | LLVMGetElementPtr | LLVMSExt | LLVMZExt)
            | Some(LLVMAdd | LLVMSub | LLVMShl | LLVMAnd | LLVMOr | LLVMPtrToInt | LLVMTrunc)
    )
}

/// Whether that takes no more than `budget` cheap instructions.
fn comes_from_numbers(value: Value, budget: &mut u32) -> bool {
    if !is_computed_vector(value) {
        return true;
    } else if *budget == 0 || !is_cheap(value) {
        return false;
    }
    *budget -= 1;
    value
        .operands()
        .into_iter()
        .all(|operand| comes_from_numbers(operand, budget))
}

/// The vectors that only their copies are now used in place of.
fn remove_unused(function: FunctionValue) {
    let mut pending = Value::of(function).instructions();
    while let Some(value) = pending.pop() {
        if is_computed_vector(value) && is_cheap(value) && !value.is_used() {
            pending.extend(value.operands());
            value.remove();
        }
    }
}

/// An instruction, which operand it is, and the block in which the value must be at hand.
type Use<'c> = (Value<'c>, usize, BasicBlock<'c>);

fn uses_of(value: Value) -> Vec<Use> {
    let (mut seen, mut uses) = (HashSet::new(), Vec::new());
    for user in value.users().into_iter().filter(|&user| seen.insert(user)) {
        let (incoming, operands) = (user.incoming(), user.operands().into_iter().enumerate());
        let place = |index: usize| incoming.get(index).map_or(parent(user), |&(_, from)| from);
        let own = operands.filter(|&(_, operand)| operand == value);
        uses.extend(own.map(|(index, _)| (user, index, place(index))));
    }
    uses
}
