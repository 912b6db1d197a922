//! Compiles barriers away: each region between two of them runs in a loop over the block's warps.
//!
//! The entry is first optimised as the code of one warp, with calls that mark where it starts, waits
//! and ends. Then it is cut at those, and each value that crosses a cut gets a place for each warp.

use std::mem::offset_of;

use inkwell::IntPredicate::ULT;
use inkwell::attributes::AttributeLoc;
use inkwell::basic_block::BasicBlock;
use inkwell::types::BasicType;
use inkwell::values::FunctionValue;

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
pub(super) struct Cut<'c> {
    pub(super) call: Value<'c>,
    pub(super) before: BasicBlock<'c>,
    pub(super) after: BasicBlock<'c>,
}

pub(super) struct Splitter<'a, 'c> {
    pub(super) lowering: &'a Lowering<'a, 'c>,
    pub(super) emit: Emitter<'a, 'c>,
    pub(super) warps: u32,
    /// The start, each barrier, and the end. A [`Stop`] has a position among them.
    pub(super) cuts: Vec<Cut<'c>>,
    /// Variables: the warp that runs, the answer of the last barrier, and each warp's [`Stop`].
    warp: Value<'c>,
    answer: Value<'c>,
    stops: Value<'c>,
}

pub(super) fn parent(instruction: Value) -> BasicBlock {
    let block = instruction.instruction().get_parent();
    block.expect("it is in a function")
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
        splitter.carry_values(entry);
        splitter
            .connect(needs_answers || self.shape.is_watched || self.checks.has(Check::Barriers));
    }
}

impl<'c> Splitter<'_, 'c> {
    fn number(&self, number: usize) -> Value<'c> {
        self.emit.constant(self.emit.integer(32), number as i64)
    }

    pub(super) fn running(&self) -> Value<'c> {
        self.emit.load(self.emit.integer(32), self.warp)
    }

    pub(super) fn before(&self, instruction: Value<'c>) {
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
