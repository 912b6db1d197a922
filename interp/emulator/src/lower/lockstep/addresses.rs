//! Finds the addresses that step evenly from lane to lane.
//!
//! A warp is cut into runs, such as the rows of a narrow block. The stride within a run is only a
//! guess. It is followed exactly through sums and products, and tested at run time elsewhere.

use std::collections::HashMap;

use inkwell::IntPredicate::EQ;
use inkwell::types::BasicTypeEnum as Type;
use llvm_sys::LLVMOpcode::*;

use super::leaves::pick;
use super::widen::Widener;
use super::{LANE, WIDTH};
use crate::lower::Lowering;
use warplit_llvm::value::Value;

/// The lengths of run that are tried.
const RUNS: [u32; 4] = [32, 16, 8, 4];
/// How many steps of a computation are followed.
const DEEPEST_GUESS: u32 = 64;
const DEEPEST_COPY: u32 = 8;

/// The addresses of a warp, if `holds`.
pub(super) struct Runs<'c> {
    /// That of the first lane of each run.
    pub(super) firsts: Vec<Value<'c>>,
    pub(super) holds: Value<'c>,
}

/// The work of finding one [`Runs`].
struct Search<'c> {
    run: u32,
    holds: Value<'c>,
    known: HashMap<Value<'c>, Vec<Value<'c>>>,
}

fn signed(constant: Value) -> Option<i64> {
    constant.integer()?;
    constant
        .basic()
        .into_int_value()
        .get_sign_extended_constant()
}

impl<'c> Lowering<'_, 'c> {
    /// How many bytes a step of each index of an address is. A member's number counts as none.
    fn scales(&self, address: Value<'c>) -> Option<Vec<i64>> {
        let mut kind = address.instruction().get_gep_source_element_type().ok()?;
        let mut scales = vec![self.layout.get_abi_size(&kind) as i64];
        for index in address.operands().into_iter().skip(2) {
            let is_member = kind.is_struct_type();
            let number = if is_member { index.integer()? } else { 0 };
            kind = warplit_llvm::emit::part_of(kind, number as u32)?;
            scales.push(i64::from(!is_member) * self.layout.get_abi_size(&kind) as i64);
        }
        Some(scales)
    }
}

impl<'c> Widener<'_, 'c> {
    /// The longest run in which `address` seems to step evenly, and by how many bytes.
    pub(super) fn pattern(&mut self, address: Value<'c>) -> Option<(u32, i64)> {
        let stride = |run| Some((run, self.guess(address, run, 0)?));
        RUNS.into_iter().find_map(stride)
    }

    fn guess(&mut self, value: Value<'c>, run: u32, depth: u32) -> Option<i64> {
        if !self.divergence.varies(value) {
            return Some(0);
        } else if let Some(&known) = self.strides.get(&(value, run)) {
            return known;
        } else if depth == DEEPEST_GUESS {
            return None;
        }
        self.strides.insert((value, run), None);
        let mut operands = value.operands();
        if value.opcode() == Some(LLVMPHI) {
            // A loop's variable is taken to keep the stride that it starts with.
            let number = |block| self.flow.numbers.get(&block).copied();
            let mut incoming = value.incoming();
            incoming.sort_by_key(|&(_, from)| number(from));
            operands = vec![incoming.first()?.0];
        }
        let strides = operands.iter().map(|&it| self.guess(it, run, depth + 1));
        let strides: Vec<_> = strides.collect();
        let exact = strides.iter().copied().collect::<Option<Vec<_>>>();
        let exact = exact.and_then(|strides| self.exact_stride(value, &strides));
        let found = exact.or_else(|| self.likely_stride(value, &strides, run));
        self.strides.insert((value, run), found);
        found
    }

    /// From the strides of its operands. An extension also needs that its operand does not wrap.
    fn exact_stride(&self, value: Value<'c>, strides: &[i64]) -> Option<i64> {
        let operands = value.operands();
        match (value.opcode()?, strides) {
            (LLVMAdd, &[left, right]) => left.checked_add(right),
            (LLVMOr, &[left, right]) if value.is_disjoint() => left.checked_add(right),
            (LLVMSub, &[left, right]) => left.checked_sub(right),
            (LLVMMul | LLVMAnd | LLVMOr | LLVMXor, [0, 0]) => Some(0),
            (LLVMMul, &[left, 0]) => left.checked_mul(signed(operands[1])?),
            (LLVMShl, &[left, 0]) => {
                left.checked_mul(1 << signed(operands[1]).filter(|it| (0..32).contains(it))?)
            }
            (LLVMTrunc | LLVMSExt | LLVMZExt | LLVMAddrSpaceCast, &[only]) => {
                let is_small = only.abs() < 1 << 20 && operands[0].size(&self.lowering.layout) >= 4;
                (is_small || only == 0).then_some(only)
            }
            (LLVMPtrToInt | LLVMIntToPtr, &[only]) => {
                let sizes = [value, operands[0]].map(|it| it.size(&self.lowering.layout));
                (sizes[0] == sizes[1]).then_some(only)
            }
            (LLVMGetElementPtr, &[start, ref indices @ ..]) => {
                let is_wide =
                    |index: &Value| index.is_constant() || index.ty() == self.emit.integer(64);
                let scales = self.lowering.scales(value)?;
                let mut terms = indices.iter().zip(scales);
                let sum = terms.try_fold(start, |sum, (index, scale)| {
                    sum.checked_add(index.checked_mul(scale)?)
                });
                sum.filter(|_| operands[1..].iter().all(is_wide))
            }
            _ => None,
        }
    }

    fn likely_stride(&self, value: Value<'c>, strides: &[Option<i64>], run: u32) -> Option<i64> {
        let (operands, run) = (value.operands(), i64::from(run));
        let constant = operands.get(1).copied().and_then(signed);
        // How far a run reaches, if it starts at a multiple of that.
        let reach = |stride: i64| {
            (stride > 0 && stride < 1 << 20 && stride.count_ones() == 1).then_some(stride * run)
        };
        match (value.opcode()?, strides) {
            (LLVMAlloca, _) => Some(self.local_size(value)),
            (LLVMCall, _) if value.calls(LANE) => Some(1),
            (LLVMAtomicRMW | LLVMAtomicCmpXchg, _) => None,
            (LLVMCall, _) if !crate::lower::helpers::is_pure_call(value) => None,
            (LLVMPHI | LLVMFreeze | LLVMPtrToInt | LLVMIntToPtr, &[only]) => only,
            _ if strides.iter().all(|&stride| stride == Some(0)) => Some(0),
            (LLVMSelect, &[_, yes, no]) => yes.max(no).filter(|_| yes.is_some() && no.is_some()),
            (LLVMOr | LLVMXor, &[Some(left), Some(right)]) if left == 0 || right == 0 => {
                let is_clear = |bits| Some(bits % reach(left + right)? == 0);
                constant
                    .map_or(Some(true), is_clear)?
                    .then_some(left + right)
            }
            (LLVMAnd, &[Some(left), Some(0)]) => {
                let varying = reach(left)? - left;
                match constant.map_or(varying, |bits| bits & varying) {
                    0 => Some(0),
                    kept => (kept == varying).then_some(left),
                }
            }
            (LLVMLShr | LLVMAShr, &[Some(left), Some(0)]) => {
                let unit = 1 << constant.filter(|it| (0..40).contains(it))?;
                (left % unit == 0)
                    .then_some(left / unit)
                    .or((unit >= reach(left)?).then_some(0))
            }
            (opcode @ (LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem), &[Some(left), Some(0)]) => {
                let reach = reach(left)?;
                let stride = if matches!(opcode, LLVMUDiv | LLVMSDiv) {
                    0
                } else {
                    left
                };
                constant.is_none_or(|it| it % reach == 0).then_some(stride)
            }
            (LLVMCall, &[Some(left), Some(right), _]) => Some(left.max(right)),
            _ => None,
        }
    }

    /// For an address that has a [`Self::pattern`] with runs of that length.
    pub(super) fn runs(&self, address: Value<'c>, run: u32) -> Runs<'c> {
        let mut search = Search {
            run,
            holds: self.emit.constant(self.emit.integer(1), 1),
            known: HashMap::new(),
        };
        Runs {
            firsts: self.firsts(address, &mut search, 0),
            holds: search.holds,
        }
    }

    fn stride(&self, value: Value<'c>, run: u32) -> Option<i64> {
        match self.divergence.varies(value) {
            true => *self.strides.get(&(value, run))?,
            false => Some(0),
        }
    }

    fn firsts(&self, value: Value<'c>, search: &mut Search<'c>, depth: u32) -> Vec<Value<'c>> {
        let (run, count) = (search.run, (WIDTH / search.run) as usize);
        if let Some(uniform) = self.uniform(value) {
            return vec![uniform; count];
        } else if let Some(known) = search.known.get(&value) {
            return known.clone();
        }
        let operands = value.operands();
        let strides: Option<Vec<_>> = operands.iter().map(|&it| self.stride(it, run)).collect();
        let exact = strides.and_then(|strides| self.exact_stride(value, &strides));
        let found =
            if depth < 2 * DEEPEST_COPY && exact.is_some() && exact == self.stride(value, run) {
                let inner = operands
                    .iter()
                    .map(|&it| self.firsts(it, search, depth + 1));
                let inner: Vec<_> = inner.collect();
                let one = |index: usize| {
                    let operands: Vec<_> = inner.iter().map(|firsts| firsts[index]).collect();
                    self.first_of(value, &operands, search)
                };
                (0..count).map(one).collect()
            } else {
                self.tested_firsts(value, search)
            };
        search.known.insert(value, found.clone());
        found
    }

    /// Computes `value` for the first lane of a run, from its operands there.
    fn first_of(
        &self,
        value: Value<'c>,
        operands: &[Value<'c>],
        search: &mut Search<'c>,
    ) -> Value<'c> {
        let emit = self.emit;
        let again = |operands: &[Value<'c>]| {
            let result = emit.rebuild(value, operands);
            result.expect("an exact stride comes from arithmetic")
        };
        // The first lane may be outside the mask, where the bits need not be disjoint.
        let first = match value.is_disjoint() && self.stride(value, search.run) != Some(0) {
            true => emit.add(operands[0], operands[1]),
            false => again(operands),
        };
        let reach = self.stride(value, search.run).unwrap_or(0) * i64::from(search.run - 1);
        if reach != 0 && matches!(value.opcode(), Some(LLVMSExt | LLVMZExt)) {
            let last = again(&[emit.add(operands[0], emit.like(operands[0], reach))]);
            let is_even = emit.compare(EQ, last, emit.add(first, emit.like(first, reach)));
            search.holds = emit.and(search.holds, is_even);
        }
        first
    }

    fn tested_firsts(&self, value: Value<'c>, search: &mut Search<'c>) -> Vec<Value<'c>> {
        let (emit, run) = (self.emit, search.run);
        let stride = self.stride(value, run).unwrap_or(0);
        let mut vector = self.vector(value);
        if value.opcode() != Some(LLVMAlloca) {
            vector = emit.freeze(vector);
            let (numbers, kind) = match value.ty() {
                Type::PointerType(_) => (emit.resize(vector, 64), emit.integer(64)),
                kind => (vector, kind),
            };
            let starts = pick(emit, numbers, (0..WIDTH).map(|lane| lane / run * run));
            let steps = (0..WIDTH).map(|lane| i64::from(lane % run).wrapping_mul(stride));
            let expected = emit.add(starts, emit.series(kind, steps));
            let is_even = emit.equals(self.bits(emit.compare(EQ, numbers, expected)), -1);
            search.holds = emit.and(search.holds, is_even);
        }
        let lanes = (0..WIDTH).step_by(run as usize);
        lanes.map(|lane| emit.part(vector, lane)).collect()
    }

    /// The vector of `address`, computed anew. Where only a rare path needs it, the usual one then
    /// does not compute it.
    pub(super) fn recomputed(&self, address: Value<'c>, depth: u32) -> Value<'c> {
        let is_cheap = matches!(
            address.opcode(),
            Some(LLVMAdd | LLVMSub | LLVMOr | LLVMShl | LLVMMul | LLVMSExt | LLVMZExt)
                | Some(LLVMGetElementPtr | LLVMAddrSpaceCast)
        );
        let again = |opcode| {
            let operand =
                |(index, it)| self.operand(opcode, index, it, |it| self.recomputed(it, depth + 1));
            let operands: Vec<_> = address
                .operands()
                .into_iter()
                .enumerate()
                .map(operand)
                .collect();
            self.emit.rebuild(address, &operands)
        };
        let is_worth = is_cheap && depth < DEEPEST_COPY && self.uniform(address).is_none();
        let again = address.opcode().filter(|_| is_worth).and_then(again);
        again.unwrap_or_else(|| self.vector(address))
    }
}
