//! The loads and stores of a warp.
//!
//! Where a run of lanes has neighbouring addresses, all in bounds, it takes one check and one vector
//! access. Otherwise a helper checks and moves each lane's bytes, and so finds the lane at fault.

use inkwell::IntPredicate::ULE;
use inkwell::types::BasicTypeEnum as Type;
use llvm_sys::LLVMOpcode::*;

use super::WIDTH;
use super::addresses::Runs;
use super::leaves::{concatenate, deinterleave, interleave, leaf_types, pick};
use super::mover::{Mover, Objects};
use super::serial::check_of;
use super::vectors::Form;
use super::widen::Widener;
use crate::lower::bounds::{Claim, Extent};
use crate::run::Cause;
use warplit_llvm::emit::{element_of, vector_of};
use warplit_llvm::value::Value;

/// The most bytes that one lane moves, and the most leaves from one lane's address to the next's
/// for which a vector load is worth it.
const MAX_SIZE: u64 = 16;
const MAX_STEP: i64 = 4;

/// A load or a store whose address differs between lanes.
struct Access<'c> {
    /// In the thread's function, before any check.
    address: Value<'c>,
    /// The operands of its check there, and the object of its first lane.
    check: Option<(Claim<'c>, Extent<'c>)>,
    /// What each lane moves: so many numbers of one type, and so many bytes.
    leaf: Type<'c>,
    count: u32,
    size: u64,
    /// For a store, as memory will hold them.
    data: Option<Value<'c>>,
}

impl<'c> Widener<'_, 'c> {
    /// Makes one lane's check, and returns where the bytes really are.
    pub(super) fn enforce(&self, claim: Claim<'c>, lane: impl FnOnce() -> Value<'c>) -> Value<'c> {
        let (emit, extent) = (self.emit, claim.extent(self.emit, self.lowering.lookup()));
        claim.enforce(emit, extent, || {
            self.tiling.stand_for(emit, self.warp, lane())
        })
    }

    pub(super) fn check(&mut self, call: Value<'c>) -> Option<Form<'c>> {
        let operands = call.operands().into_iter().map(|it| self.uniform(it));
        if let Some(operands) = operands.collect::<Option<Vec<_>>>() {
            let first = || self.emit.lowest_bit(self.mask);
            return Some(Form::Uniform(self.enforce(Claim::of(&operands), first)));
        }
        let mut accesses = Vec::new();
        only_accesses(call, &mut accesses).then_some(())?;
        let is_sure = |access: &Value<'c>| self.flow.block_of(*access) == self.flow.block_of(call);
        if !accesses.iter().any(is_sure) {
            // The lanes may get to none of them, so it is made for a load that nothing uses.
            let size = call.operands()[2]
                .integer()
                .filter(|size| size.is_power_of_two());
            let bits = 8 * size.filter(|&size| size <= MAX_SIZE)? as u32;
            let nothing = self.emit.constant(self.emit.integer(bits), 0);
            self.forms.insert(call, Form::Deferred);
            let load = self.describe(call, nothing, false);
            self.forms.remove(&call);
            self.perform(&load?);
        }
        Some(Form::Deferred)
    }

    /// The leaves that a load gives. `None` if it must be done lane by lane.
    pub(super) fn access(&mut self, instruction: Value<'c>) -> Option<Vec<Value<'c>>> {
        let (emit, operands) = (self.emit, instruction.operands());
        let stored = (instruction.opcode() == Some(LLVMStore)).then(|| operands[0]);
        let pointer = *operands.last().filter(|_| !instruction.is_atomic())?;
        if let Some((pointer, stored)) = self.uniform(pointer).zip(stored) {
            // Of several stores to one place, any may win. One thread at a time, the last does.
            let never_empty = emit.constant(emit.integer(1), 1);
            let above = emit.intrinsic("llvm.ctlz", &[self.mask.ty()], &[self.mask, never_empty]);
            let last = emit.sub(emit.like(above, i64::from(WIDTH) - 1), above);
            self.copy(instruction, &[self.in_lane(stored, last), pointer]);
            return Some(Vec::new());
        }
        let access = self.describe(pointer, stored.unwrap_or(instruction), stored.is_some())?;
        Some(self.perform(&access))
    }

    fn perform(&mut self, access: &Access<'c>) -> Vec<Value<'c>> {
        let (emit, room) = (self.emit, [0, 1, 2].map(|index| self.scratch(index)));
        let Some((run, step)) = self.vector_pattern(access) else {
            return self.move_each(access, self.vector(access.address), room);
        };
        let Runs { firsts, mut holds } = self.runs(access.address, run);
        let reach = step * (run - 1) + access.count;
        let mut places = firsts.clone();
        if let Some((claim, extent)) = access.check {
            let size = emit.like(
                claim.size,
                i64::from(reach) * access.size as i64 / i64::from(access.count),
            );
            for (place, pointer) in places.iter_mut().zip(firsts) {
                holds = emit.and(
                    holds,
                    Claim {
                        pointer,
                        size,
                        ..claim
                    }
                    .holds(emit, extent),
                );
                *place = emit.offset(pointer, extent.shift);
            }
            holds = emit.and(holds, self.has_one_object(claim.base, extent));
        }
        // Lanes outside the mask may read what is in bounds, but not write it.
        if access.data.is_some() || access.check.is_none() {
            holds = emit.and(holds, emit.equals(self.mask, -1));
        }
        let together = || self.move_runs(access, &places, step);
        let apart = || self.move_each(access, self.recomputed(access.address, 0), room);
        emit.choose(holds, together, apart)
    }

    fn describe(&self, pointer: Value<'c>, data: Value<'c>, stores: bool) -> Option<Access<'c>> {
        let (emit, layout) = (self.emit, &self.lowering.layout);
        let (leaves, size) = (leaf_types(data.ty()), data.size(layout));
        let (leaf, count) = (element_of(data.ty()), leaves.len() as u32);
        let bits = layout.get_bit_size(&leaf);
        let is_plain = leaves.first() == Some(&leaf) && bits >= 8 && bits.is_power_of_two();
        (is_plain && size <= MAX_SIZE && !self.is_deferred(data)).then_some(())?;
        let check = check_of(pointer).filter(|_| self.is_deferred(pointer));
        let claim = check.map(|check| Claim::of(&check.operands()));
        let is_fixed = |claim: Claim| {
            let are_constant = claim.low.is_constant() && claim.length.is_constant();
            are_constant && claim.size.integer() == Some(size)
        };
        claim.is_none_or(is_fixed).then_some(())?;
        let extent = |claim: Claim<'c>| {
            let base = self.in_lane(claim.base, emit.lowest_bit(self.mask));
            (
                claim,
                Claim { base, ..claim }.extent(emit, self.lowering.lookup()),
            )
        };
        Some(Access {
            address: claim.map_or(pointer, |claim| claim.pointer),
            check: claim.map(extent),
            leaf,
            count,
            size,
            data: stores.then(|| interleave(emit, &self.leaves(data))),
        })
    }

    /// The length of a run, and how many leaves lie from one lane's address to the next's.
    fn vector_pattern(&mut self, access: &Access<'c>) -> Option<(u32, u32)> {
        let (run, stride) = self.pattern(access.address)?;
        let (count, unit) = (
            i64::from(access.count),
            access.size as i64 / i64::from(access.count),
        );
        let low = access.check.and_then(|(claim, _)| claim.low.integer());
        let is_aligned = stride % unit == 0 && stride & low.unwrap_or(0) as i64 == 0;
        let step = stride / unit;
        let may_skip = access.data.is_none() && (0..=MAX_STEP).contains(&step);
        (is_aligned && (step == count || may_skip)).then_some((run, step as u32))
    }

    /// Whether the pointers of all lanes came from `extent`.
    fn has_one_object(&self, base: Value<'c>, extent: Extent<'c>) -> Value<'c> {
        let emit = self.emit;
        if self.uniform(base).is_some() {
            return emit.constant(emit.integer(1), 1);
        }
        let [start, length] = [extent.start, extent.length].map(|it| emit.splat(it, WIDTH));
        let offsets = emit.sub(emit.resize(self.vector(base), 64), start);
        let inside = self.bits(emit.compare(ULE, offsets, length));
        emit.equals(emit.and(self.mask, emit.not(inside)), 0)
    }

    fn move_runs(&self, access: &Access<'c>, places: &[Value<'c>], step: u32) -> Vec<Value<'c>> {
        let (emit, run) = (self.emit, WIDTH / places.len() as u32);
        let reach = step * (run - 1) + access.count;
        if let Some(data) = access.data {
            for (index, &place) in (0..).zip(places) {
                emit.store(pick(emit, data, index * reach..(index + 1) * reach), place);
            }
            return Vec::new();
        }
        let load = |&place| emit.load(vector_of(access.leaf, reach), place);
        let pieces: Vec<_> = places.iter().map(load).collect();
        let leaf = |leaf| {
            let of_run = |&piece| pick(emit, piece, (0..run).map(|lane| lane * step + leaf));
            concatenate(emit, &pieces.iter().map(of_run).collect::<Vec<_>>())
        };
        (0..access.count).map(leaf).collect()
    }

    /// `room` is scratch for the data, the addresses and the pointers that those came from.
    fn move_each(
        &self,
        access: &Access<'c>,
        addresses: Value<'c>,
        room: [Value<'c>; 3],
    ) -> Vec<Value<'c>> {
        let (emit, zero) = (self.emit, self.lowering.word(0));
        access
            .data
            .iter()
            .for_each(|&data| _ = emit.store(data, room[0]));
        emit.store(addresses, room[1]);
        let mut arguments = vec![room[0], room[1], self.mask, self.warp];
        let objects = access.check.map_or(Objects::Trusted, |(claim, extent)| {
            let one = self.uniform(claim.base);
            if one.is_none() {
                emit.store(self.vector(claim.base), room[2]);
            }
            arguments.extend([
                one.unwrap_or(room[2]),
                extent.start,
                extent.length,
                extent.shift,
            ]);
            one.map_or(Objects::Several, |_| Objects::One)
        });
        let mover = Mover {
            objects,
            size: access.size,
            low: access.check.map_or(zero, |(claim, _)| claim.low),
            cause: access.data.map_or(Cause::Read, |_| Cause::Write),
            tiling: self.tiling,
            lookup: self.lowering.lookup(),
        };
        mover.call(emit, &arguments);
        if access.data.is_some() {
            return Vec::new();
        }
        let all = emit.load(vector_of(access.leaf, WIDTH * access.count), room[0]);
        deinterleave(emit, all, access.count)
    }
}

/// Whether `pointer` is used only as the address of accesses, which are added to `found`.
fn only_accesses<'c>(pointer: Value<'c>, found: &mut Vec<Value<'c>>) -> bool {
    pointer.users().into_iter().all(|user| {
        let name = user.callee().map(Value::name).unwrap_or_default();
        let is_access = match user.opcode() {
            Some(LLVMAddrSpaceCast) => return only_accesses(user, found),
            Some(LLVMLoad) => true,
            Some(LLVMStore) => user.operands()[0] != pointer,
            Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => !user.operands()[1..].contains(&pointer),
            _ => name.starts_with("llvm.mem"),
        };
        found.push(user);
        is_access
    })
}
