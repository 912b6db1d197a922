//! Turns the function of one thread into vector code for a whole warp.
//!
//! A value that may differ between lanes ([`divergence`]) becomes a vector ([`vectors`]). Both ways
//! of a branch are taken in turn, each under a mask ([`flow`], [`widen`]). Warp instructions become
//! vector instructions ([`collectives`]), and accesses to neighbouring addresses ([`addresses`]) become
//! one, with one check ([`memory`]). What has no vector form is done lane by lane ([`serial`]).
//!
//! LLVM's own vectoriser gives up on a loop over threads that has a check, a loop or a shuffle in it.

mod addresses;
mod collectives;
mod crossings;
mod divergence;
mod flow;
mod hooks;
mod leaves;
mod memory;
mod mover;
mod regions;
mod serial;
mod tiling;
mod vectors;
mod widen;

use inkwell::IntPredicate::{SGT, SLT, UGT, ULT};
use inkwell::attributes::AttributeLoc;
use inkwell::values::FunctionValue;
use llvm_sys::LLVMOpcode::*;

use super::checks::base_of;
use super::entry::{batch, each_index};
use super::helpers::{INLINE, TOUCHES_NOTHING, declare, promise, register, service};
use super::waiting::{WAITING, polls, waits};
use super::{Lowering, Result, THREAD};
use crate::geometry::Dim3;
use crate::run::lockstep::{LOCALS_ALIGNMENT, Lanes};
use crate::run::{BLOCK_INDEX, BLOCK_SIZE, THREAD_INDEX};
use divergence::Divergence;
use flow::Flow;
use tiling::Tiling;
use warplit_llvm::emit::Emitter;
use warplit_llvm::value::Value;

const WIDTH: u32 = crate::properties::WARP_SIZE;

/// Until the function is widened, these stand for the lane, its warp, and `blockIdx.x`.
const LANE: &str = "wl.lane";
const WARP: &str = "wl.warp_number";
const BLOCK: &str = "wl.block_number";

/// The passes before widening. None copies a barrier into two paths, or widens an index to 64 bits.
const SIMPLIFY: &str = "always-inline,function(sroa,early-cse<memssa>,simplifycfg,\
    instcombine<no-verify-fixpoint>,loop-mssa(loop-rotate,licm),instcombine<no-verify-fixpoint>)";
const UNROLL: &str = "function(loop-unroll<O2;no-partial;no-runtime;no-peeling>,\
    instcombine<no-verify-fixpoint>,simplifycfg,sroa)";
const PREPARE: &str = "function(gvn<no-pre;no-load-pre>,correlated-propagation,\
    instcombine<no-verify-fixpoint>,simplifycfg,sroa,dse,scalarizer,\
    instcombine<no-verify-fixpoint>,adce,simplifycfg,lower-switch,fix-irreducible,loop-simplify)";
/// Loops stay as they are if unrolling them would give more instructions than this.
const MAX_UNROLLED: u32 = 1500;
/// Past this many wide instructions, `instcombine` takes far more than its share of time.
const MAX_COMBINED: u32 = 20_000;
const AFTER_IF_LARGE: &str = "function(sroa,adce,early-cse,simplifycfg)";
const AFTER: &str = "function(sroa,adce,early-cse<memssa>,simplifycfg,\
    instcombine<no-verify-fixpoint>,jump-threading,loop-mssa(licm),early-cse<memssa>,\
    instcombine<no-verify-fixpoint>,adce,simplifycfg)";

const AFTER_SPLITTING: &str = "function(sroa,early-cse<memssa>,loop-mssa(licm),adce,simplifycfg)";

/// Where the field of [`Lanes`] at `offset` is kept.
fn lanes_field<'c>(emit: Emitter<'_, 'c>, offset: usize) -> Value<'c> {
    let offset = emit.constant(emit.integer(64), offset as i64);
    emit.offset(service(emit, "wl.lanes", &[]), offset)
}

impl<'c> Lowering<'_, 'c> {
    /// Returns false if the kernel cannot run in lockstep, and the module is then of no use.
    pub(super) fn add_lockstep_entry(
        &mut self,
        name: &str,
        block: Dim3,
        unrolls: bool,
    ) -> Result<bool> {
        let (tiling, emit) = (Tiling(block), self.emit());
        let thread = declare(self.module, THREAD, None, &[emit.pointer()]);
        if !self.waits_only_in(thread) || !self.name_registers(thread, tiling) {
            return Ok(false);
        }
        self.describe_checked();
        for waiting in WAITING.iter().filter_map(|it| self.module.get_function(it)) {
            promise(waiting, AttributeLoc::Function, &[("convergent", 0)]);
        }
        self.passes(SIMPLIFY)?;
        if unrolls {
            // The hooks make a loop longer, but no less worth unrolling.
            match self.shape.is_watched {
                true => self.passes(&UNROLL.replace("unroll<O2", "unroll<O3"))?,
                false => self.passes(UNROLL)?,
            }
            if self.size() > MAX_UNROLLED {
                return Ok(false);
            }
        }
        self.passes(PREPARE)?;
        self.repeat_checks(thread);
        self.passes("function(dce,lcssa)")?;
        self.compare_by_warp(thread);
        let Some(mut flow) = Flow::of(thread) else {
            return Ok(false);
        };
        flow.drop_needless_pauses();
        let divergence = Divergence::of(&flow);
        let mut instructions = flow.nodes.iter().flat_map(|node| &node.instructions);
        if !instructions.all(|&it| can_widen(it, &flow, &divergence)) {
            return Ok(false);
        }
        self.note_waits(&flow, &divergence);
        let emit = self.emit();
        let word = emit.integer(32);
        let wide = declare(
            self.module,
            "wl.lockstep",
            None,
            &[emit.pointer(), word, word],
        );
        promise(wide, AttributeLoc::Function, &INLINE);
        let _span = warplit_base::trace::span("widen a kernel");
        self.shape.stack_size = widen::widen(self, (&flow, &divergence), tiling, [thread, wide]);
        let (needs_fibers, is_watched) = (self.shape.needs_fibers, self.shape.is_watched);
        let has_regions = !self.calls_of(regions::BARRIER).is_empty();
        self.define_entry(name, |emit, arguments, blocks| {
            let own = emit.load(word, lanes_field(emit, std::mem::offset_of!(Lanes, warp)));
            each_index(emit, BLOCK_INDEX, batch(emit, blocks), |block| {
                let run = |warp| _ = emit.call(wide, &[arguments, warp, block]);
                if is_watched {
                    service(emit, "wl.begin_block", &[block]);
                }
                if needs_fibers {
                    run(own);
                    service(emit, "wl.exit", &[]);
                } else if has_regions {
                    run(regions::mark(emit, regions::START, &[]));
                    regions::mark(emit, regions::END, &[]);
                } else {
                    let warps = emit.like(blocks, tiling.warps().into());
                    emit.count(emit.like(blocks, 0), warps, run);
                }
            });
        });
        self.shape.is_lockstep = true;
        Ok(true)
    }

    /// Once the functions are all linked and inlined.
    pub(super) fn optimise_lockstep(&self, entry: &str, block: Dim3) -> Result {
        let is_large = self.size() > MAX_COMBINED;
        self.passes(if is_large { AFTER_IF_LARGE } else { AFTER })?;
        let entry = self.module.get_function(entry);
        if let Some(entry) = entry.filter(|_| !self.calls_of(regions::START).is_empty()) {
            self.split_into_regions(entry, Tiling(block).warps());
            self.verify()?;
            self.passes(AFTER_SPLITTING)?;
        }
        Ok(())
    }

    /// Decides whether each warp needs a fiber, or the kernel can be split into regions.
    fn note_waits(&mut self, flow: &Flow<'c>, divergence: &Divergence<'c>) {
        (self.shape.needs_fibers, self.shape.polls) = (false, false);
        for (number, node) in flow.nodes.iter().enumerate() {
            let is_whole = !divergence.partial.contains(&number);
            for &call in node.instructions.iter().filter(|&&it| waits(it)) {
                self.shape.needs_fibers |= !collectives::needs_no_fiber(call, is_whole, divergence);
                self.shape.polls |= polls(call);
            }
        }
    }

    /// Gives an access its own copy of a check that is in another block. The result of a check that
    /// left a loop would be a vector of addresses about which nothing is known.
    fn repeat_checks(&self, thread: FunctionValue<'c>) {
        let block_of = |it: Value<'c>| it.instruction().get_parent();
        for access in Value::of(thread).instructions() {
            let index = match access.opcode() {
                Some(LLVMLoad | LLVMAtomicRMW | LLVMAtomicCmpXchg) => 0,
                Some(LLVMStore) => 1,
                _ => continue,
            };
            let pointer = access.operands()[index];
            if let Some(check) = serial::check_of(pointer)
                && block_of(check) != block_of(access)
            {
                self.builder.position_before(&access.instruction());
                let copy = check.copy_to(&self.builder);
                let cast = || self.emit().cast(LLVMAddrSpaceCast, copy, pointer.ty());
                access.set_operand(
                    index,
                    if copy.ty() == pointer.ty() {
                        copy
                    } else {
                        cast()
                    },
                );
            }
        }
    }

    /// A test such as `threadIdx.x < 64` has one result for a whole warp, so it can do without the lane.
    fn compare_by_warp(&self, thread: FunctionValue<'c>) {
        let width = u64::from(WIDTH);
        let is_lane = |it: Value| it.opcode() == Some(LLVMAnd) && it.operands()[0].calls(LANE);
        let is_aligned = |it: Value| match it.operands().get(1).and_then(|it| it.integer()) {
            Some(count) if it.opcode() == Some(LLVMShl) => count >= width.ilog2().into(),
            Some(bits) => it.opcode() == Some(LLVMAnd) && bits % width == 0,
            None => false,
        };
        let all = Value::of(thread).instructions().into_iter();
        for test in all.filter(|it| it.opcode() == Some(LLVMICmp)) {
            let [rank, limit] = [0, 1].map(|index| test.operands()[index]);
            let is_between_warps = match test.instruction().get_icmp_predicate() {
                Some(ULT | SLT) => limit.integer().is_some_and(|it| it % width == 0),
                Some(UGT | SGT) => limit.integer().is_some_and(|it| it % width == width - 1),
                _ => false,
            };
            if is_between_warps && rank.is_disjoint() {
                let (lanes, others): (Vec<_>, Vec<_>) =
                    rank.operands().into_iter().partition(|&it| is_lane(it));
                if lanes.len() == 1 && is_aligned(others[0]) {
                    test.set_operand(0, others[0]);
                }
            }
        }
    }

    /// A function that is not inlined runs lane by lane, so it must not wait.
    fn waits_only_in(&self, thread: FunctionValue<'c>) -> bool {
        let mut others = self.functions().into_iter();
        others
            .all(|other| other == Value::of(thread) || !other.instructions().into_iter().any(waits))
    }

    /// Replaces the registers that differ within a batch of blocks, and the block's size. Returns
    /// whether every use of the registers was understood.
    fn name_registers(&self, thread: FunctionValue<'c>, tiling: Tiling) -> bool {
        let (emit, instructions) = (self.emit(), Value::of(thread).instructions());
        self.builder.position_before(&instructions[0].instruction());
        let [lane, warp, block] = [LANE, WARP, BLOCK].map(|name| {
            let function = declare(self.module, name, Some(emit.integer(32)), &[]);
            let pure = [TOUCHES_NOTHING, ("nounwind", 0), ("willreturn", 0)];
            promise(function, AttributeLoc::Function, &pure);
            emit.call(function, &[])
        });
        let below = |value, end: u32| emit.and(value, emit.like(value, i64::from(end) - 1));
        let warp = below(warp, tiling.warps().next_power_of_two());
        let position = tiling.position(emit, warp, below(lane, WIDTH));
        let read = |load| Some((load, self.register_read_by(load)?));
        for (load, index) in instructions.into_iter().filter_map(read) {
            let Some(index) = index else {
                return false;
            };
            load.replace_uses(match index {
                THREAD_INDEX..BLOCK_SIZE => position[index - THREAD_INDEX],
                BLOCK_SIZE..BLOCK_INDEX => self.int(tiling.0.sides()[index - BLOCK_SIZE]),
                BLOCK_INDEX => below(block, 1 << 31),
                _ => {
                    let fixed = emit.load(load.ty(), register(emit, index));
                    let kind = self.context.get_kind_id("invariant.load");
                    _ = (fixed.instruction()).set_metadata(self.context.metadata_node(&[]), kind);
                    fixed
                }
            });
            load.remove();
        }
        true
    }
}

fn can_widen<'c>(instruction: Value<'c>, flow: &Flow<'c>, divergence: &Divergence<'c>) -> bool {
    let operands = instruction.operands();
    let is_local = |pointer| base_of(pointer).opcode() == Some(LLVMAlloca);
    match instruction.opcode() {
        Some(LLVMAlloca) => {
            let alignment = instruction.instruction().get_alignment().unwrap_or(1);
            let is_fixed = operands[0].is_constant() && flow.block_of(instruction) == Some(0);
            is_fixed && alignment as usize <= LOCALS_ALIGNMENT
        }
        // A warp's lanes share one stack, so one's use of another's variable would go unreported.
        Some(LLVMStore) => !is_local(operands[0]) || is_local(operands[1]),
        _ if instruction.calls("wl.barrier") => {
            !operands[..3].iter().any(|&it| divergence.varies(it))
        }
        _ if instruction.calls("wl.warp") => operands[1].is_constant(),
        _ => true,
    }
}
