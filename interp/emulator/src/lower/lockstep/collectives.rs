//! The barriers and warp instructions of a warp in lockstep.
//!
//! If exactly the lanes that a warp instruction names are here, it is a few vector instructions.
//! Otherwise the scheduler pairs the lanes up, as it does single threads.

use inkwell::IntPredicate::{EQ, SGE, SLE};
use inkwell::basic_block::BasicBlock;

use super::WIDTH;
use super::divergence::Divergence;
use super::hooks::UNSET;
use super::leaves::pick;
use super::regions::{BARRIER, mark};
use super::vectors::Form;
use super::widen::Widener;
use crate::lower::helpers::service;
use crate::run::warp::{OPERATIONS, Operation, Operation::*};
use llvm_sys::LLVMOpcode::LLVMCall;
use warplit_llvm::emit::vector_of;
use warplit_llvm::value::Value;

/// Among the operands of `wl.barrier`.
const VOTE: usize = 3;
/// Among those of `wl.warp`: the lanes that it names, the value, and a shuffle's other two.
const PARTNERS: usize = 2;
const VALUE: usize = 3;
const SOURCE: usize = 4;
const BOUNDS: usize = 5;

fn operation_of(call: Value) -> Option<Operation> {
    Some(OPERATIONS.get(call.operands()[1].integer()? as usize)?.0)
}

/// Whether all lanes that do the warp instruction `call` together get the same result.
pub(super) fn gives_one_answer(call: Value) -> bool {
    !matches!(
        operation_of(call),
        Some(ShuffleUp | ShuffleDown | ShuffleXor | ShuffleIndex | MatchAny) | None
    )
}

/// Whether the wait `call` can be done with no scheduler. `is_whole` says that all live lanes of a
/// warp reach it together.
pub(super) fn needs_no_fiber<'c>(
    call: Value<'c>,
    is_whole: bool,
    divergence: &Divergence<'c>,
) -> bool {
    let operands = call.operands();
    if call.calls("wl.barrier") {
        let is_plain = [1, 2, 4].map(|index| operands[index].integer()) == [0, 0, 1].map(Some);
        is_whole && is_plain
    } else if call.calls("wl.warp") {
        let is_agreed = is_whole && !divergence.varies(operands[PARTNERS]);
        is_agreed || operation_of(call) == Some(ActiveMask)
    } else {
        call.calls("wl.exit")
    }
}

/// Whether the same lanes have met at another warp instruction, with no access since.
fn has_just_met(call: Value) -> bool {
    let earlier =
        std::iter::successors(Some(call.instruction()), |it| it.get_previous_instruction());
    let is_harmless = |callee: Value| callee.name().starts_with("llvm.") || callee.name() == UNSET;
    let mut calls = earlier
        .skip(1)
        .map(Value::of)
        .filter(|it| it.opcode() == Some(LLVMCall));
    calls
        .find(|it| !it.callee().is_some_and(is_harmless))
        .is_some_and(|it| {
            it.calls("wl.warp") && operation_of(it).is_some_and(|it| it != ActiveMask)
        })
}

impl<'c> Widener<'_, 'c> {
    /// A barrier or a pause, which is called once for the warp. Gives the new mask too.
    pub(super) fn plain_wait(
        &self,
        call: Value<'c>,
        rest: BasicBlock<'c>,
    ) -> (Form<'c>, Value<'c>) {
        let (emit, first) = (self.emit, self.emit.lowest_bit(self.mask));
        let operand = |(index, value)| match index == VOTE && call.calls("wl.barrier") {
            true => {
                let votes = self.ballot(self.vector(value), self.mask);
                emit.intrinsic("llvm.ctpop", &[votes.ty()], &[votes])
            }
            false => self.in_lane(value, first),
        };
        let operands: Vec<_> = call
            .operands()
            .into_iter()
            .enumerate()
            .map(operand)
            .collect();
        if !self.lowering.shape.needs_fibers {
            let answer = mark(emit, BARRIER, &[operands[0], self.mask, operands[VOTE]]);
            return (Form::Uniform(answer), self.mask);
        }
        let mut result = call;
        let mask = self.waiting(rest, || result = self.copy(call, &operands));
        (Form::Uniform(result), mask)
    }

    /// The lanes of `group` whose value is not zero.
    fn ballot(&self, values: Value<'c>, group: Value<'c>) -> Value<'c> {
        self.emit
            .and(self.bits(self.emit.is_nonzero(values)), group)
    }

    /// Gives the new mask too.
    pub(super) fn collective(
        &mut self,
        call: Value<'c>,
        rest: BasicBlock<'c>,
    ) -> (Form<'c>, Value<'c>) {
        let (emit, varies) = (self.emit, self.divergence.varies(call));
        let room = [0, 1, 2, 3].map(|index| self.scratch(index));
        let operation = operation_of(call).filter(|it| !matches!(it, MatchAny | MatchAll));
        let partners = self.uniform(call.operands()[PARTNERS]);
        let scheduled = || self.schedule(call, room, rest);
        // The watch must hear of every meeting that may order something.
        let is_watched = self.lowering.shape.is_watched;
        let tell = |group, live| {
            is_watched.then(|| service(emit, "wl.met", &[self.warp, group, live]));
        };
        let operation = operation.filter(|&it| !(is_watched && it == ActiveMask));
        let found = match operation.zip(partners) {
            Some((ActiveMask, _)) => vec![self.mask, emit.like(self.mask, 0), self.mask],
            Some((operation, _)) if !self.lowering.shape.needs_fibers => {
                if !has_just_met(call) {
                    tell(self.mask, self.mask);
                }
                let [low, high] = self.answer(call, operation, self.mask, room);
                vec![low, high, self.mask]
            }
            Some((operation, partners)) => {
                let group = emit.and(partners, self.tiling.lanes(emit, self.warp));
                let at_once = || {
                    tell(group, self.tiling.lanes(emit, self.warp));
                    let [low, high] = self.answer(call, operation, group, room);
                    vec![low, high, self.mask]
                };
                emit.choose(emit.compare(EQ, group, self.mask), at_once, scheduled)
            }
            None => scheduled(),
        };
        let [low, high] = [0, 1].map(|half| emit.resize(found[half], 64));
        let both = emit.or(low, emit.shl(high, emit.like(high, 32)));
        let form = match varies && both.ty().is_vector_type() {
            true => Form::Varying(vec![both]),
            false => Form::Uniform(both),
        };
        (form, found[2])
    }

    /// The two halves of the answer, and the new mask.
    fn schedule(
        &self,
        call: Value<'c>,
        room: [Value<'c>; 4],
        rest: BasicBlock<'c>,
    ) -> Vec<Value<'c>> {
        let (emit, operands) = (self.emit, call.operands());
        for (&operand, column) in operands[PARTNERS..].iter().zip(room) {
            emit.store(emit.freeze(self.vector(operand)), column);
        }
        let arguments = [&operands[..PARTNERS], &room].concat();
        let mask = self.waiting(rest, || _ = service(emit, "wl.exchange", &arguments));
        let (kind, answers) = (emit.integer(64), room[VALUE - PARTNERS]);
        let both = match self.divergence.varies(call) {
            true => emit.load(vector_of(kind, WIDTH), answers),
            false => emit.load(kind, emit.element(kind, answers, emit.lowest_bit(mask))),
        };
        let high = emit.lshr(both, emit.like(both, 32));
        vec![emit.resize(both, 32), emit.resize(high, 32), mask]
    }

    /// The value and the predicate, when all of `group` are here.
    fn answer(
        &self,
        call: Value<'c>,
        operation: Operation,
        group: Value<'c>,
        room: [Value<'c>; 4],
    ) -> [Value<'c>; 2] {
        let emit = self.emit;
        let values = emit.resize(self.vector(call.operands()[VALUE]), 32);
        let padded = |with| emit.select(self.flags(group), values, emit.like(values, with));
        let reduce = |name: &str, neutral: i32| {
            let name = format!("llvm.vector.reduce.{name}");
            emit.intrinsic(&name, &[values.ty()], &[padded(neutral.into())])
        };
        let ballot = || self.ballot(values, group);
        let all = || emit.compare(EQ, ballot(), group);
        let value = match operation {
            ShuffleUp | ShuffleDown | ShuffleXor | ShuffleIndex => {
                let (sources, in_range) = self.sources(call, operation);
                return [
                    self.permute(padded(0), sources, room),
                    emit.resize(in_range, 32),
                ];
            }
            Sync | ActiveMask | MatchAny | MatchAll => emit.like(group, 0),
            All => all(),
            Any => emit.is_nonzero(ballot()),
            Uniform => emit.or(all(), emit.equals(ballot(), 0)),
            Ballot => ballot(),
            Add => reduce("add", 0),
            And => reduce("and", -1),
            Or => reduce("or", 0),
            Xor => reduce("xor", 0),
            Min => reduce("umin", -1),
            Max => reduce("umax", 0),
            SignedMin => reduce("smin", i32::MAX),
            SignedMax => reduce("smax", i32::MIN),
        };
        [emit.resize(value, 32), emit.like(group, 0)]
    }

    /// The lane that each reads in a shuffle, and whether the one that it asked for was in range.
    fn sources(&self, call: Value<'c>, operation: Operation) -> (Value<'c>, Value<'c>) {
        let (emit, here) = (self.emit, self.lane_numbers());
        let [given, bounds] = [SOURCE, BOUNDS].map(|index| self.vector(call.operands()[index]));
        let field = |word| emit.and(word, emit.like(here, i64::from(WIDTH) - 1));
        let (given, segment) = (field(given), field(emit.lshr(bounds, emit.like(here, 8))));
        let in_segment = |lane| emit.or(emit.and(here, segment), emit.and(lane, emit.not(segment)));
        let (source, test) = match operation {
            ShuffleUp => (emit.sub(here, given), SGE),
            ShuffleDown => (emit.add(here, given), SLE),
            ShuffleXor => (emit.xor(here, given), SLE),
            _ => (in_segment(given), SLE),
        };
        let in_range = emit.compare(test, source, in_segment(field(bounds)));
        (emit.select(in_range, source, here), in_range)
    }

    fn permute(&self, values: Value<'c>, sources: Value<'c>, room: [Value<'c>; 4]) -> Value<'c> {
        let (emit, word) = (self.emit, self.mask.ty());
        let known = |lane| Some(emit.part(sources, lane).integer()? as u32);
        let fixed = sources
            .is_constant()
            .then(|| (0..WIDTH).map(known).collect());
        if let Some::<Vec<_>>(fixed) = fixed.flatten() {
            return pick(emit, values, fixed.into_iter());
        }
        let last = emit.like(sources, i64::from(WIDTH) - 1);
        emit.store(values, room[0]);
        emit.store(emit.and(emit.freeze(sources), last), room[1]);
        let [first, end] = [0, WIDTH].map(|lane| emit.constant(word, lane.into()));
        emit.count(first, end, |lane| {
            let cell = emit.element(word, room[1], lane);
            let source = emit.element(word, room[0], emit.load(word, cell));
            emit.store(emit.load(word, source), cell);
        });
        emit.load(values.ty(), room[1])
    }
}
