//! The helpers that gather and scatter. Each takes scratch for the data, scratch with the addresses,
//! the mask and the warp; and for a checked access its base, and the extent of that.

use inkwell::IntPredicate::ULE;

use super::{Tiling, WIDTH};
use crate::lower::bounds::{Claim, Extent};
use crate::lower::helpers::{Promise, declare, define};
use crate::run::{Cause, UNKNOWN_LENGTH};
use warplit_llvm::emit::{Emitter, vector_of};
use warplit_llvm::value::Value;

/// A backtrace passes through a helper to the line of the access.
const HELPER: [Promise; 3] = [
    ("noinline", 0),
    ("uwtable", 2),
    ("null_pointer_is_valid", 0),
];

/// What a helper knows of the objects that its lanes' pointers came from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Objects {
    /// They are not checked.
    Trusted,
    One,
    Several,
}

/// A helper that moves each lane's bytes between memory and scratch.
pub(super) struct Mover<'c> {
    pub(super) objects: Objects,
    pub(super) size: u64,
    pub(super) low: Value<'c>,
    pub(super) cause: Cause,
    pub(super) tiling: Tiling,
    pub(super) lookup: &'static str,
}

impl<'c> Mover<'c> {
    pub(super) fn call(&self, emit: Emitter<'_, 'c>, arguments: &[Value<'c>]) {
        let (
            Self {
                objects,
                size,
                cause,
                ..
            },
            low,
        ) = (self, self.low.integer().unwrap_or(0));
        let name = format!("wl.move.{cause:?}.{objects:?}.{size}.{low}");
        let kinds: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let helper = declare(emit.module(), &name, None, &kinds);
        define(emit.module(), helper, &HELPER, |emit, given| {
            let apart = || {
                emit.each_bit(given[2], |lane| self.move_lane(emit, given, lane));
                Vec::new()
            };
            match self.objects {
                Objects::Several => apart(),
                _ => emit.choose(
                    self.all_may_move(emit, given),
                    || self.move_all(emit, given),
                    apart,
                ),
            };
            None
        });
        emit.call(helper, arguments);
    }

    /// Whether every lane takes part, and is in bounds.
    fn all_may_move(&self, emit: Emitter<'_, 'c>, given: &[Value<'c>]) -> Value<'c> {
        let is_whole = emit.equals(given[2], -1);
        let &[_, base, start, length, shift] = &given[3..] else {
            return is_whole;
        };
        let wide = |value| emit.splat(value, WIDTH);
        let claim = Claim {
            pointer: emit.freeze(emit.load(vector_of(emit.pointer(), WIDTH), given[1])),
            size: wide(emit.like(start, self.size as i64)),
            low: wide(self.low),
            ..self.claim(emit, base, base)
        };
        let (start, length) = (wide(start), wide(length));
        let each = claim.holds(
            emit,
            Extent {
                start,
                length,
                shift,
            },
        );
        emit.and(
            is_whole,
            emit.intrinsic("llvm.vector.reduce.and", &[each.ty()], &[each]),
        )
    }

    /// It writes whole vectors, which the caller can then read with no delay.
    fn move_all(&self, emit: Emitter<'_, 'c>, given: &[Value<'c>]) -> Vec<Value<'c>> {
        let (kind, number) = (emit.integer(8 * self.size as u32), |it: u32| {
            emit.like(given[2], it.into())
        });
        let place = |lane| {
            let address = emit.load(
                emit.pointer(),
                emit.element(emit.pointer(), given[1], number(lane)),
            );
            given
                .get(7)
                .map_or(address, |&shift| emit.offset(address, shift))
        };
        let cell = |lane: u32| emit.offset(given[0], number(lane * self.size as u32));
        if self.cause == Cause::Write || !matches!(self.size, 1 | 2 | 4 | 8) {
            for lane in 0..WIDTH {
                self.copy(emit, cell(lane), place(lane));
            }
        } else {
            let add = |all, lane| emit.with_part(all, lane, emit.load(kind, place(lane)));
            emit.store(
                (0..WIDTH).fold(emit.poison(vector_of(kind, WIDTH)), add),
                given[0],
            );
        }
        Vec::new()
    }

    fn copy(&self, emit: Emitter<'_, 'c>, cell: Value<'c>, place: Value<'c>) {
        let kind = emit.integer(8 * self.size as u32);
        match self.cause {
            Cause::Write => emit.store(emit.load(kind, cell), place),
            _ => emit.store(emit.load(kind, place), cell),
        };
    }

    fn claim(&self, emit: Emitter<'_, 'c>, base: Value<'c>, pointer: Value<'c>) -> Claim<'c> {
        Claim {
            base,
            pointer,
            size: emit.like(self.low, self.size as i64),
            low: self.low,
            cause: emit.like(self.low, self.cause as i64),
            length: emit.like(self.low, UNKNOWN_LENGTH as i64),
        }
    }

    fn move_lane(&self, emit: Emitter<'_, 'c>, given: &[Value<'c>], lane: Value<'c>) {
        let in_lane =
            |column| emit.load(emit.pointer(), emit.element(emit.pointer(), column, lane));
        let mut place = in_lane(given[1]);
        if let &[warp, base, start, length, shift] = &given[3..] {
            let base = if self.objects == Objects::One {
                base
            } else {
                in_lane(base)
            };
            let claim = self.claim(emit, base, place);
            let mut extent = Extent {
                start,
                length,
                shift,
            };
            if self.objects == Objects::Several {
                extent = self.extent_of(emit, claim, extent);
            }
            place = claim.enforce(emit, extent, || self.tiling.stand_for(emit, warp, lane));
        }
        let cell = emit.offset(given[0], emit.mul(lane, emit.like(lane, self.size as i64)));
        self.copy(emit, cell, place);
    }

    fn extent_of(&self, emit: Emitter<'_, 'c>, claim: Claim<'c>, usual: Extent<'c>) -> Extent<'c> {
        let fields = |it: Extent<'c>| vec![it.start, it.length, it.shift];
        let offset = emit.sub(emit.resize(claim.base, 64), usual.start);
        let is_usual = emit.compare(ULE, offset, usual.length);
        let found = emit.choose(
            is_usual,
            || fields(usual),
            || fields(claim.extent(emit, self.lookup)),
        );
        Extent {
            start: found[0],
            length: found[1],
            shift: found[2],
        }
    }
}
