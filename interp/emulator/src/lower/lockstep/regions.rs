//! Compiles barriers away: each region between two of them runs in a loop over the block's warps.
//!
//! The entry is first optimised as the code of one warp, with calls that mark where it starts, waits
//! and ends. Then it is cut at those, and each value that crosses a cut gets a place for each warp.

use std::collections::{HashMap, HashSet};
use std::mem::offset_of;

use inkwell::IntPredicate::ULT;
use inkwell::attributes::AttributeLoc;
use inkwell::basic_block::BasicBlock;
use inkwell::types::{BasicType, BasicTypeEnum};
use inkwell::values::FunctionValue;
use llvm_sys::LLVMOpcode::*;

use super::flow::successors;
use crate::lower::Lowering;
use crate::lower::helpers::{declare, promise, service};
use crate::run::regions::{MISUSE, Stop};
use warplit_base::checks::Check;
use warplit_llvm::emit::Emitter;
use warplit_llvm::value::Value;

/// Gives the number of the warp.
pub(super) const START: &str = "wl.region.start";
/// Takes the fields of a [`Stop`] after the first, and gives what `wl.barrier` does.
pub(super) const BARRIER: &str = "wl.region.barrier";
pub(super) const END: &str = "wl.region.end";

/// How many instructions are copied, to compute a value again after a barrier.
const MAX_RECOMPUTED: u32 = 12;

/// Calls one of the three.
pub(super) fn mark<'c>(emit: Emitter<'_, 'c>, name: &str, arguments: &[Value<'c>]) -> Value<'c> {
    let kinds: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let result = emit.integer(if name == BARRIER { 64 } else { 32 });
    let function = declare(emit.module(), name, Some(result), &kinds);
    let promises = [("convergent", 0), ("nomerge", 0), ("nounwind", 0)];
    promise(function, AttributeLoc::Function, &promises);
    emit.call(function, arguments)
}

/// A call that marks a place, at the end of the block `before`, which leads to `after`.
struct Cut<'c> {
    call: Value<'c>,
    before: BasicBlock<'c>,
    after: BasicBlock<'c>,
}

struct Splitter<'a, 'c> {
    lowering: &'a Lowering<'a, 'c>,
    emit: Emitter<'a, 'c>,
    warps: u32,
    /// The start, each barrier, and the end. A [`Stop`] has a position among them.
    cuts: Vec<Cut<'c>>,
    /// Variables: the warp that runs, the answer of the last barrier, and each warp's [`Stop`].
    warp: Value<'c>,
    answer: Value<'c>,
    stops: Value<'c>,
}

fn parent(instruction: Value) -> BasicBlock {
    let block = instruction.instruction().get_parent();
    block.expect("it is in a function")
}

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

impl<'c> Lowering<'_, 'c> {
    pub(super) fn split_into_regions(&self, entry: FunctionValue<'c>, warps: u32) {
        let (emit, instructions) = (self.emit(), Value::of(entry).instructions());
        let marks = [START, BARRIER, END].into_iter();
        let calls = marks.flat_map(|name| instructions.iter().filter(move |it| it.calls(name)));
        let calls: Vec<_> = calls.copied().collect();
        calls.iter().for_each(|&call| emit.split_after(call));
        let cut = |&call: &Value<'c>| Cut {
            call,
            before: parent(call),
            after: successors(parent(call))[0],
        };
        let cuts = calls.iter().map(cut).collect();
        let word = emit.integer(32);
        let stops = word.array_type(warps * (size_of::<Stop>() / size_of::<u32>()) as u32);
        let splitter = Splitter {
            lowering: self,
            emit,
            warps,
            cuts,
            warp: emit.slot(word),
            answer: emit.slot(emit.integer(64)),
            stops: emit.slot(stops.into()),
        };
        let needs_answers = calls.iter().any(|it| it.calls(BARRIER) && it.is_used());
        splitter.read_results();
        splitter.each_crossing(entry, Splitter::recompute);
        remove_unused(entry);
        splitter.each_crossing(entry, Splitter::keep);
        splitter
            .connect(needs_answers || self.shape.is_watched || self.checks.has(Check::Barriers));
    }
}

impl<'c> Splitter<'_, 'c> {
    fn number(&self, number: usize) -> Value<'c> {
        self.emit.constant(self.emit.integer(32), number as i64)
    }

    fn running(&self) -> Value<'c> {
        self.emit.load(self.emit.integer(32), self.warp)
    }

    fn before(&self, instruction: Value<'c>) {
        let builder = &self.lowering.builder;
        builder.position_before(&instruction.instruction());
    }

    /// The address of a field of `warp`'s [`Stop`].
    fn field(&self, warp: Value<'c>, offset: usize) -> Value<'c> {
        let start = self.emit.mul(warp, self.number(size_of::<Stop>()));
        let offset = self.emit.add(start, self.number(offset));
        self.emit.offset(self.stops, offset)
    }

    /// The result of each mark is read where its region starts.
    fn read_results(&self) {
        for Cut { call, after, .. } in self.cuts.iter().filter(|cut| cut.call.is_used()) {
            self.before(Value::of(
                after.get_first_instruction().expect("it has one"),
            ));
            let variable = if call.calls(START) {
                self.warp
            } else {
                self.answer
            };
            call.replace_uses(self.emit.load(call.ty(), variable));
        }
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

    /// Replaces the marks by rounds, in which each warp runs from its last stop to its next.
    fn connect(&self, closes_rounds: bool) {
        let (emit, region) = (self.emit, offset_of!(Stop, region));
        let [round, resume, next, end] = [(); 4].map(|()| emit.block());
        let (ended, is_going) = (self.number(self.cuts.len()), emit.slot(emit.integer(1)));
        let (mut cases, mut done) = (Vec::new(), None);
        for (
            index,
            Cut {
                call,
                before,
                after,
            },
        ) in self.cuts.iter().enumerate()
        {
            Value::of(before.get_terminator().expect("it has one")).remove();
            emit.enter(*before);
            emit.locate(*call);
            if call.calls(START) {
                let start = |warp| _ = emit.store(self.number(0), self.field(warp, region));
                emit.count(self.number(0), self.number(self.warps as usize), start);
                cases.push((self.number(0), *after));
                emit.jump(round);
                continue;
            }
            let mut fields = vec![ended, self.number(0), self.number(0)];
            if call.calls(BARRIER) {
                fields = [&[self.number(index)], &call.operands()[..3]].concat();
                emit.store(emit.constant(emit.integer(1), 1), is_going);
                cases.push((self.number(index), *after));
            } else {
                done = Some(*after);
            }
            for (at, value) in fields
                .into_iter()
                .enumerate()
                .filter(|&(at, _)| at == 0 || closes_rounds)
            {
                emit.store(value, self.field(self.running(), at * size_of::<u32>()));
            }
            emit.jump(next);
        }
        emit.enter(round);
        emit.store(self.number(0), self.warp);
        emit.store(emit.constant(emit.integer(1), 0), is_going);
        emit.fall_into(resume);
        emit.switch(
            emit.load(ended.ty(), self.field(self.running(), region)),
            &cases,
            next,
        );
        emit.enter(next);
        let following = emit.add(self.running(), self.number(1));
        emit.store(following, self.warp);
        emit.branch(
            emit.compare(ULT, following, self.number(self.warps as usize)),
            resume,
            end,
        );
        emit.enter(end);
        emit.store(self.number(0), self.warp);
        if closes_rounds {
            self.close_round();
        }
        emit.branch(
            emit.load(emit.integer(1), is_going),
            round,
            done.unwrap_or(round),
        );
        self.cuts.iter().for_each(|cut| cut.call.remove());
    }

    /// A misuse is reported from the line of the barrier at which the first warp waits.
    fn close_round(&self) {
        let (emit, arguments) = (self.emit, [self.stops, self.number(self.warps as usize)]);
        let answer = service(emit, "wl.close_round", &arguments);
        emit.store(answer, self.answer);
        emit.require(emit.not(emit.equals(answer, MISUSE as i64)), || {
            let barriers = self
                .cuts
                .iter()
                .enumerate()
                .filter(|(_, cut)| cut.call.calls(BARRIER));
            let barriers: Vec<_> = barriers
                .map(|(index, cut)| (index, cut.call, emit.block()))
                .collect();
            let cases: Vec<_> = barriers
                .iter()
                .map(|&(index, _, block)| (self.number(index), block))
                .collect();
            let never = emit.block();
            emit.switch(service(emit, "wl.first_stop", &arguments), &cases, never);
            for (_, call, block) in barriers {
                emit.enter(block);
                emit.locate(call);
                service(emit, "wl.report_misuse", &arguments);
                emit.unreachable();
            }
            emit.enter(never);
        });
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
