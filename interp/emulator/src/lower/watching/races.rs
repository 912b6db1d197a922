//! The hooks for accesses and fences.

use inkwell::AtomicRMWBinOp::{Add, FAdd, FSub, Sub, UDecWrap, UIncWrap};
use inkwell::values::IntValue;
use llvm_sys::LLVMOpcode::*;
use rustc_hash::FxHashSet;
use warplit_llvm::value::Value;

use super::flow::Flow;
use super::hazards::may_alias;
use super::{Found, Hooks};
use crate::lower::Result;
use crate::run::watch::{Action, Hazard, LINE, Root};

/// How the threads of a kernel may tell each other how far they have got.
pub(super) struct Signalling {
    pub(super) has_fences: bool,
    pub(super) has_strong_stores: bool,
    /// Whether any acts on the result of a strong access to global memory.
    observes_afar: bool,
}

/// Whether a comparison is only part of some arithmetic, such as a maximum or the handling of NaN.
fn only_picks(comparison: Value) -> bool {
    comparison.users().iter().all(|user| {
        user.opcode() == Some(LLVMSelect) && !user.operands()[1..].iter().all(|it| it.is_constant())
    })
}

/// Whether a value may go into a decision.
fn is_tested(value: Value) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), value.users());
    while let Some(user) = pending.pop() {
        match user.opcode() {
            Some(LLVMICmp | LLVMFCmp) if !only_picks(user) => return true,
            Some(LLVMSwitch | LLVMBr | LLVMRet) => return true,
            _ if seen.insert(user) => pending.extend(user.users()),
            _ => {}
        }
    }
    false
}

/// The first access after each fence, if nothing parts the two but branches.
fn after_fences<'c>(flow: &Flow<'c>, accesses: &[Found<'c>]) -> FxHashSet<Value<'c>> {
    let public = accesses.iter().filter(|access| !access.roots.is_empty());
    let public: FxHashSet<_> = public.map(|access| access.instruction).collect();
    let mut pending = Vec::new();
    for (block, all) in flow.blocks.iter().enumerate() {
        let fences = (0..all.len()).filter(|&at| all[at].opcode() == Some(LLVMFence));
        pending.extend(fences.map(|at| (block, at)));
    }
    let (mut found, mut seen) = (FxHashSet::default(), FxHashSet::default());
    while let Some((block, at)) = pending.pop() {
        match flow.blocks[block][at..]
            .iter()
            .find(|it| public.contains(it))
        {
            Some(&first) => _ = found.insert(first),
            None => pending.extend(
                flow.successors(block)
                    .filter(|&it| seen.insert(it))
                    .map(|it| (it, 0)),
            ),
        }
    }
    found
}

/// Each mention of a member or an element computes its address anew.
fn is_same_address<'c>(one: Value<'c>, other: Value<'c>) -> bool {
    let is_step = matches!(
        one.opcode(),
        Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMSExt | LLVMZExt)
    );
    one == other
        || (is_step && one.opcode() == other.opcode() && {
            let (own, theirs) = (one.operands(), other.operands());
            own.len() == theirs.len()
                && std::iter::zip(own, theirs).all(|(own, theirs)| is_same_address(own, theirs))
        })
}

/// Marks the plain accesses that code commonly mixes with strong ones.
fn mark_idioms<'c>(flow: &Flow<'c>, accesses: &mut [Found<'c>]) {
    let is_update = |access: &&Found| access.action.has(Action::STRONG | Action::WRITES);
    let updates = accesses.iter().filter(is_update);
    let updates: Vec<_> = updates
        .map(|it| (it.instruction, it.pointer(), it.roots.clone()))
        .collect();
    let first_after_fences = after_fences(flow, accesses);
    for access in accesses
        .iter_mut()
        .filter(|it| !it.action.has(Action::STRONG))
    {
        let (instruction, own) = (access.instruction, access.pointer());
        let follows = |(update, pointer, roots): &(Value<'c>, Value<'c>, Vec<_>)| {
            let operation = update.instruction().get_atomic_rmw_bin_op();
            let counts = matches!(
                operation,
                Some(Add | Sub | FAdd | FSub | UIncWrap | UDecWrap)
            );
            (is_same_address(*pointer, own)
                || (!counts && update.is_atomic() && may_alias(roots, &access.roots)))
                && flow.precedes(instruction, *update)
        };
        if instruction.opcode() == Some(LLVMLoad) && updates.iter().any(follows) {
            access.action = Action::PEEKS;
        }
        // Such as `__threadfence(); *lock = 0;`.
        if instruction.opcode() == Some(LLVMStore)
            && first_after_fences.contains(&instruction)
            && instruction.operands()[0].is_constant()
        {
            access.action = Action::STRONG | Action::WRITES | Action::VOLATILE;
        }
    }
}

/// Where no thread acts on what it sees in shared memory, what is volatile there is data, not flags.
fn mark_volatile_data(mut all: Vec<&mut Found>) {
    let may_wait = |access: &&mut Found| {
        access.action.has(Action::STRONG)
            && access
                .roots
                .iter()
                .any(|root| root.is_shared() || *root == Root::Unknown)
            && is_tested(access.instruction)
    };
    if !all.iter().any(may_wait) {
        all.retain(|it| {
            it.action.has(Action::VOLATILE) && it.roots.iter().all(|it| it.is_shared())
        });
        for access in all {
            access.action =
                Action::VOLATILE | Action::WRITES.when(access.action.has(Action::WRITES));
        }
    }
}

impl Signalling {
    /// Also marks the accesses that take part. `functions` are all of the kernel's.
    pub(super) fn find<'c>(functions: &mut [(Flow<'c>, Vec<Found<'c>>)]) -> Self {
        let mut instructions = functions
            .iter()
            .flat_map(|(flow, _)| flow.blocks.iter().flatten());
        let mut found = Self {
            has_fences: instructions.any(|instruction| instruction.releases()),
            has_strong_stores: false,
            observes_afar: false,
        };
        for (flow, accesses) in functions.iter_mut() {
            mark_idioms(flow, accesses);
        }
        mark_volatile_data(functions.iter_mut().flat_map(|(_, all)| all).collect());
        for (_, accesses) in functions {
            let is_signal = |it: &&mut Found| it.action.has(Action::STRONG) && !it.roots.is_empty();
            for access in accesses.iter_mut().filter(is_signal) {
                let (instruction, writes) = (access.instruction, access.action.has(Action::WRITES));
                let is_far = !access.roots.iter().all(|root| root.is_shared());
                let observes =
                    instruction.is_used() && (writes || found.has_fences || is_tested(instruction));
                access.action = access.action | Action::OBSERVES.when(observes);
                found.observes_afar |= observes && is_far;
                found.has_strong_stores |= is_far && instruction.opcode() == Some(LLVMStore);
            }
        }
        found
    }
}

impl<'c> Hooks<'_, '_, 'c> {
    pub(super) fn tell_accesses(
        &mut self,
        accesses: &[Found<'c>],
        signalling: &Signalling,
    ) -> Result {
        let lowering = self.lowering;
        for &fence in self.flow.blocks.iter().flatten().filter(|it| it.releases()) {
            self.before(fence);
            let scope = lowering.int(fence.is_block_scoped().into());
            lowering.call("wl.fenced", None, &[scope, self.thread])?;
        }
        for together in accesses.chunk_by(|one, other| one.instruction == other.instruction) {
            // Each goes right after the instruction, so the last comes first.
            for access in together
                .iter()
                .rev()
                .filter(|access| !access.roots.is_empty())
            {
                match access.action.has(Action::STRONG) {
                    true => self.tell_strong(access, signalling)?,
                    false if access.hazard == Hazard::Never => {}
                    false => {
                        self.after(access.instruction);
                        self.tell(access, together)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// It is told of beforehand, so that no other core acts on an access that the shadow lacks.
    fn tell_strong(&mut self, access: &Found<'c>, signalling: &Signalling) -> Result {
        let lowering = self.lowering;
        self.before(access.instruction);
        let arguments = [self.as_word(access.pointer())?, self.thread];
        if access.hazard != Hazard::Never || access.action.has(Action::OBSERVES) {
            self.tell(access, &[])?;
        }
        let is_far = !access.roots.iter().all(|root| root.is_shared());
        if access.action.has(Action::WRITES)
            && (signalling.has_fences || (is_far && signalling.observes_afar))
        {
            lowering.call("wl.releasing", None, &arguments)?;
        }
        if access.action.has(Action::OBSERVES) && signalling.has_fences {
            self.after(access.instruction);
            lowering.call("wl.acquired", None, &arguments)?;
        }
        Ok(())
    }

    /// `together` are all the accesses of its instruction.
    fn tell(&mut self, access: &Found<'c>, together: &[Found<'c>]) -> Result {
        let (lowering, instruction) = (self.lowering, access.instruction);
        let words = match instruction.opcode() {
            Some(LLVMStore) => Some(self.words_of(instruction.operands()[0])?),
            Some(LLVMCall) if access.action.has(Action::WRITES) => self.words_moved(together)?,
            _ => Some(Vec::new()),
        };
        let (address, site) = (
            self.as_word(access.pointer())?,
            self.site(instruction, Some(access)),
        );
        let size = access
            .size
            .integer()
            .filter(|size| (1..=LINE as u64).contains(size));
        match size.zip(words) {
            Some((size, words)) => {
                let arguments = [
                    address,
                    lowering.int(size as u32),
                    self.digest(&words)?,
                    site,
                    self.thread,
                ];
                lowering.call("wl.watch.access", None, &arguments)
            }
            None => lowering.call(
                "wl.accessed_range",
                None,
                &[address, self.as_word(access.size)?, site, self.thread],
            ),
        }
        .map(drop)
    }

    /// The sum of the words, each rotated by its number.
    fn digest(&self, words: &[IntValue<'c>]) -> Result<Value<'c>> {
        let (builder, int) = (&self.lowering.builder, self.lowering.context.i32_type());
        let Some((&first, rest)) = words.split_first() else {
            return Ok(self.lowering.int(0));
        };
        let mut sum = builder.build_int_z_extend_or_bit_cast(first, int, "")?;
        for (count, &word) in (1..).zip(rest) {
            let high = builder.build_left_shift(word, int.const_int(count, false), "")?;
            let low =
                builder.build_right_shift(word, int.const_int(32 - count, false), false, "")?;
            sum = builder.build_int_add(sum, builder.build_or(high, low, "")?, "")?;
        }
        Ok(Value::of(sum))
    }
}
