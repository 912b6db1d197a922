//! Writes the function of a warp, block by block.
//!
//! Each block has a mask of the lanes that are on their way to it, and runs in its turn if there are
//! any. A loop goes round until no lane is left in it.

use std::collections::HashMap;
use std::mem::offset_of;

use inkwell::basic_block::BasicBlock;
use inkwell::values::FunctionValue;

use super::divergence::Divergence;
use super::flow::Flow;
use super::leaves::leaf_types;
use super::vectors::Form;
use super::{Tiling, WIDTH, lanes_field};
use crate::lower::Lowering;
use crate::lower::helpers::service;
use crate::lower::waiting::waits;
use crate::run::lockstep::{LOCALS_ALIGNMENT, Lanes};
use warplit_llvm::emit::{Emitter, vector_of};
use warplit_llvm::value::Value;

pub(super) struct Widener<'a, 'c> {
    pub(super) lowering: &'a Lowering<'a, 'c>,
    pub(super) emit: Emitter<'a, 'c>,
    pub(super) flow: &'a Flow<'c>,
    pub(super) divergence: &'a Divergence<'c>,
    pub(super) tiling: Tiling,
    /// The numbers of the warp and of its block.
    pub(super) warp: Value<'c>,
    pub(super) block: Value<'c>,
    /// What each value of the thread's function has become.
    pub(super) forms: HashMap<Value<'c>, Form<'c>>,
    /// The lanes that run the code being written, as bits. At run time it is never empty.
    pub(super) mask: Value<'c>,
    /// By value and length of run, as far as they have been asked for.
    pub(super) strides: HashMap<(Value<'c>, u32), Option<i64>>,
    /// Where there is room for vectors that are read or written lane by lane.
    pub(super) scratch: Vec<u64>,
    /// Where that and the lanes' variables are, and how many bytes they take so far.
    pub(super) room: Value<'c>,
    pub(super) locals: u64,
    /// The variable that has the lanes which have not ended.
    alive: Value<'c>,
    /// For each block, the variable that has the lanes which are on their way to it.
    pending: Vec<Value<'c>>,
    /// The blocks that lanes may be on their way to.
    open: Vec<usize>,
    /// The variables that hold each phi.
    slots: HashMap<Value<'c>, Vec<Value<'c>>>,
}

/// Gives `wide` the work of `thread`, which goes. Returns the size of the lanes' variables.
pub(super) fn widen<'a, 'c>(
    lowering: &'a Lowering<'a, 'c>,
    (flow, divergence): (&'a Flow<'c>, &'a Divergence<'c>),
    tiling: Tiling,
    [thread, wide]: [FunctionValue<'c>; 2],
) -> usize {
    let emit = lowering.emit();
    let parameters = emit.begin(wide);
    let mask = tiling.lanes(emit, parameters[1]);
    let arguments = thread.get_param_iter().map(Value::of);
    let mut widener = Widener {
        lowering,
        emit,
        flow,
        divergence,
        tiling,
        warp: parameters[1],
        block: parameters[2],
        forms: arguments.zip([Form::Uniform(parameters[0])]).collect(),
        mask,
        strides: HashMap::new(),
        scratch: Vec::new(),
        room: service(emit, "wl.locals", &[]),
        locals: 0,
        alive: emit.slot(mask.ty()),
        pending: flow.nodes.iter().map(|_| emit.slot(mask.ty())).collect(),
        open: Vec::new(),
        slots: HashMap::new(),
    };
    emit.store(mask, widener.alive);
    emit.store(mask, widener.pending[0]);
    widener.write_tree(0);
    emit.finish(None);
    Value::of(thread).bequeath_lines(Value::of(wide));
    Value::of(thread).remove();
    widener.locals as usize + LOCALS_ALIGNMENT
}

impl<'c> Widener<'_, 'c> {
    fn read(&self, variable: Value<'c>) -> Value<'c> {
        self.emit.load(self.warp.ty(), variable)
    }

    /// Writes `block`, and all that it dominates. The children of a block run only after it, so
    /// each value is still computed before its uses.
    fn write_tree(&mut self, block: usize) {
        let (emit, node) = (self.emit, &self.flow.nodes[block]);
        let (top, rest, after) = (emit.block(), emit.block(), emit.block());
        let is_awaited = |own: &Self| emit.is_nonzero(own.read(own.pending[block]));
        let depth = self.open.len();
        emit.go_on_if(is_awaited(self), after);
        self.expect(&node.sequels);
        emit.fall_into(top);
        self.mask = self.read(self.pending[block]);
        emit.store(emit.like(self.mask, 0), self.pending[block]);
        for phi in self.flow.phis(block) {
            self.take_phi(phi);
        }
        self.expect(&node.children);
        self.write_block(block, rest);
        node.children.iter().for_each(|&it| self.write_tree(it));
        emit.fall_into(rest);
        self.open.truncate(depth + node.sequels.len());
        if node.header == Some(block) {
            let done = emit.block();
            emit.branch(is_awaited(self), top, done);
            emit.enter(done);
        }
        node.sequels.iter().for_each(|&it| self.write_tree(it));
        self.open.truncate(depth);
        emit.fall_into(after);
    }

    /// From here on, lanes may be sent to `blocks`.
    fn expect(&mut self, blocks: &[usize]) {
        let emit = self.emit;
        for &block in blocks {
            emit.store(emit.like(self.warp, 0), self.pending[block]);
            for phi in self.flow.phis(block) {
                let slot = |kind| {
                    let slot = emit.slot(kind);
                    emit.store(emit.poison(kind), slot);
                    slot
                };
                let slots = self.held_types(phi).into_iter().map(slot).collect();
                self.slots.insert(phi, slots);
            }
        }
        self.open.extend(blocks);
    }

    fn held_types(&self, phi: Value<'c>) -> Vec<inkwell::types::BasicTypeEnum<'c>> {
        let leaves = leaf_types(phi.ty()).into_iter();
        match self.divergence.varies(phi) {
            true => leaves.map(|leaf| vector_of(leaf, WIDTH)).collect(),
            false => vec![phi.ty()],
        }
    }

    /// The variables are emptied, or their values would have to be kept all round a loop.
    fn take_phi(&mut self, phi: Value<'c>) {
        let take = |(kind, &slot)| {
            let value = self.emit.load(kind, slot);
            self.emit.store(self.emit.poison(kind), slot);
            value
        };
        let held = self.held_types(phi).into_iter().zip(&self.slots[&phi]);
        let values: Vec<_> = held.map(take).collect();
        let form = match self.divergence.varies(phi) {
            true => Form::Varying(values),
            false => Form::Uniform(values[0]),
        };
        self.forms.insert(phi, form);
    }

    /// It jumps to `rest` if it loses all its lanes.
    fn write_block(&mut self, block: usize, rest: BasicBlock<'c>) {
        let (emit, node) = (self.emit, &self.flow.nodes[block]);
        let (&last, all) = node.instructions.split_last().expect("it has a terminator");
        for &instruction in &all[self.flow.phis(block).count()..] {
            emit.locate(instruction);
            match waits(instruction) {
                true => self.write_wait(instruction, rest),
                false => self.write(instruction),
            }
        }
        emit.locate(last);
        match node.successors[..] {
            [] => self.end_lanes(),
            [next] => self.write_edge(block, next),
            _ => self.write_branch(block, last.operands()[0]),
        }
    }

    fn write_branch(&mut self, block: usize, condition: Value<'c>) {
        let (emit, mask, targets) = (self.emit, self.mask, &self.flow.nodes[block].successors);
        let (first, second, after) = (emit.block(), emit.block(), emit.block());
        let stops = |target: usize| self.flow.nodes[target].is_end;
        if let Some(condition) = self.uniform(condition) {
            emit.branch(condition, first, second);
            for (way, &target) in [first, second].into_iter().zip(targets) {
                emit.enter(way);
                self.mask = mask;
                self.write_edge(block, target);
                emit.jump(after);
            }
            return emit.enter(after);
        }
        let holds = self.bits(self.vector(condition));
        let ways = [(holds, first, second), (emit.not(holds), after, after)];
        let ways = ways.map(|(lanes, _, next)| (emit.and(mask, lanes), next));
        let rare = [stops(targets[0]), stops(targets[1])];
        for (index, (lanes, next)) in ways.into_iter().enumerate() {
            let way = if index == 0 { first } else { emit.block() };
            match rare[index] {
                true => emit.expect(emit.equals(lanes, 0), next, way),
                false => _ = emit.branch(emit.equals(lanes, 0), next, way),
            }
            emit.enter(way);
            self.mask = lanes;
            self.write_edge(block, targets[index]);
            emit.fall_into(next);
        }
    }

    fn write_edge(&mut self, from: usize, to: usize) {
        let emit = self.emit;
        let comes = |(_, block): &(Value, _)| self.flow.numbers.get(block) == Some(&from);
        let source = |phi: Value<'c>| Some((phi, phi.incoming().into_iter().find(comes)?.0));
        let copies: Vec<_> = self.flow.phis(to).filter_map(source).collect();
        if self.flow.nodes[to].is_end {
            // Each edge gets its own copy of such a block.
            for (phi, value) in copies {
                self.forms.insert(phi, self.form(value));
            }
            return self.write_block(to, emit.here());
        }
        let is_join = self.divergence.joins.contains(&to);
        for (phi, value) in copies {
            let values = match self.uniform(value) {
                Some(value) if !self.divergence.varies(phi) => vec![value],
                _ => self.leaves(value),
            };
            for (mut value, &slot) in values.into_iter().zip(&self.slots[&phi]) {
                if is_join {
                    value = emit.select(self.flags(self.mask), value, emit.load(value.ty(), slot));
                }
                emit.store(value, slot);
            }
        }
        let lanes = match is_join {
            true => emit.or(self.mask, self.read(self.pending[to])),
            false => self.mask,
        };
        emit.store(lanes, self.pending[to]);
    }

    fn end_lanes(&self) {
        let left = self
            .emit
            .and(self.read(self.alive), self.emit.not(self.mask));
        self.emit.store(left, self.alive);
    }

    fn write_wait(&mut self, call: Value<'c>, rest: BasicBlock<'c>) {
        let emit = self.emit;
        if call.calls("wl.exit") {
            self.end_lanes();
            emit.jump(rest);
            return emit.enter(emit.block());
        }
        let (form, mask) = match call.calls("wl.warp") {
            true => self.collective(call, rest),
            false => self.plain_wait(call, rest),
        };
        self.forms.insert(call, form);
        self.mask = mask;
    }

    /// Runs `wait`, which lets other warps run. The warp may have parted by then, so this gives the
    /// lanes of the mask that are left, and jumps to `rest` if there are none.
    pub(super) fn waiting(&self, rest: BasicBlock<'c>, wait: impl FnOnce()) -> Value<'c> {
        let emit = self.emit;
        let told = lanes_field(emit, offset_of!(Lanes, alive));
        emit.store(self.mask, lanes_field(emit, offset_of!(Lanes, active)));
        if !self.lowering.shape.needs_fibers {
            emit.store(self.warp, lanes_field(emit, offset_of!(Lanes, warp)));
            wait();
            return self.mask;
        }
        emit.store(self.read(self.alive), told);
        wait();
        let alive = self.read(told);
        emit.store(alive, self.alive);
        for &block in &self.open {
            let lanes = emit.and(self.read(self.pending[block]), alive);
            emit.store(lanes, self.pending[block]);
        }
        let (mask, next) = (emit.and(self.mask, alive), emit.block());
        emit.expect(emit.is_nonzero(mask), next, rest);
        emit.enter(next);
        mask
    }
}
