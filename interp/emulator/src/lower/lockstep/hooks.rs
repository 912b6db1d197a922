//! The hooks of `lower/watching`, for a whole warp. What only a rare path needs is computed there.

use inkwell::IntPredicate::EQ;
use llvm_sys::LLVMOpcode::LLVMPtrToInt;

use super::WIDTH;
use super::addresses::Runs;
use super::leaves::pick;
use super::vectors::Form;
use super::widen::Widener;
use crate::lower::helpers::service;
use warplit_llvm::value::Value;

pub(super) const ACCESS: &str = "wl.watch.access";
pub(super) const UNSET: &str = "wl.watch.unset";

impl<'c> Widener<'_, 'c> {
    /// The vector of an operand that may be an address.
    fn anew(&self, value: Value<'c>) -> Value<'c> {
        match value.opcode() == Some(LLVMPtrToInt) && self.uniform(value).is_none() {
            true => self
                .emit
                .resize(self.recomputed(value.operands()[0], 0), 64),
            false => self.recomputed(value, 0),
        }
    }

    fn thread_of(&self, lane: u32) -> Value<'c> {
        let (emit, like) = (self.emit, |number: u32| {
            self.emit.like(self.warp, number.into())
        });
        emit.add(emit.shl(self.warp, like(WIDTH.ilog2())), like(lane))
    }

    fn in_first_lane(&self, value: Value<'c>) -> Value<'c> {
        self.in_lane(value, self.emit.lowest_bit(self.mask))
    }

    pub(super) fn tell_access(&mut self, call: Value<'c>) -> Form<'c> {
        let (emit, room) = (self.emit, [0, 1].map(|index| self.scratch(index)));
        let [address, size, value, site, thread] =
            [0, 1, 2, 3, 4].map(|index| call.operands()[index]);
        let is_dense = |&(_, stride): &(u32, i64)| size.integer() == Some(stride as u64);
        let run = self.pattern(address).filter(is_dense).map(|(run, _)| run);
        let [size, site] = [size, site].map(|it| self.in_first_lane(it));
        let apart = || {
            let all = self.anew(address);
            let before = pick(emit, all, (0..WIDTH).map(|lane| lane.saturating_sub(1)));
            let next = emit.add(before, emit.splat(emit.resize(size, 64), WIDTH));
            let follows = self.bits(emit.compare(EQ, all, next));
            emit.store(all, room[0]);
            let arguments = [
                room[0],
                room[1],
                self.mask,
                follows,
                size,
                site,
                self.thread_of(0),
            ];
            service(emit, "wl.accessed_by_lanes", &arguments);
            Vec::new()
        };
        let tell = || {
            emit.store(emit.freeze(self.vector(value)), room[1]);
            let Some(run) = run else {
                return apart();
            };
            let Runs { firsts, holds } = self.runs(address, run);
            let together = || {
                for (lane, &first) in (0..).step_by(run as usize).zip(&firsts) {
                    let count = emit.like(size, run.into());
                    let arguments = [first, room[1], count, size, site, self.thread_of(lane)];
                    service(emit, "wl.accessed_in_row", &arguments);
                }
                Vec::new()
            };
            emit.choose(emit.and(holds, emit.equals(self.mask, -1)), together, apart)
        };
        // As under `if (lane == 0)`.
        let alone = || {
            let [address, value, thread] =
                [address, value, thread].map(|it| self.in_first_lane(it));
            service(
                emit,
                "wl.accessed",
                &[address, size, emit.freeze(value), site, thread],
            );
            Vec::new()
        };
        let followed = || {
            let others = emit.and(self.mask, emit.add(self.mask, emit.like(self.mask, -1)));
            emit.choose(emit.equals(others, 0), alone, tell)
        };
        let is_followed = service(emit, "wl.is_followed", &[site]);
        emit.choose(emit.equals(is_followed, 0), Vec::new, followed);
        Form::Varying(Vec::new())
    }

    pub(super) fn tell_unset(&mut self, call: Value<'c>) -> Form<'c> {
        let (emit, operands) = (self.emit, call.operands());
        let room = [0, 1, 2, 3].map(|index| self.scratch(index));
        let lanes = emit.and(self.bits(self.vector(operands[0])), self.mask);
        let tell = || {
            for (&operand, column) in operands[1..].iter().zip(room) {
                emit.store(emit.freeze(self.anew(operand)), column);
            }
            let rest = [lanes, self.in_first_lane(operands[5]), self.thread_of(0)];
            vec![service(
                emit,
                "wl.unset_in_lanes",
                &[&room[..], &rest].concat(),
            )]
        };
        let answer = emit.choose(emit.equals(lanes, 0), || vec![emit.like(lanes, 0)], tell);
        Form::Varying(vec![self.flags(answer[0])])
    }
}
