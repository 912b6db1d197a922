//! How a block of one size is cut into warps.

use super::WIDTH;
use crate::geometry::Dim3;
use crate::lower::helpers::register;
use crate::run::THREAD_INDEX;
use warplit_llvm::emit::Emitter;
use warplit_llvm::value::Value;

/// The size of the blocks that the code is for.
#[derive(Clone, Copy)]
pub(super) struct Tiling(pub(super) Dim3);

impl Tiling {
    pub(super) fn warps(self) -> u32 {
        (self.0.count() as u32).div_ceil(WIDTH)
    }

    /// The lanes that `warp` has.
    pub(super) fn lanes<'c>(self, emit: Emitter<'_, 'c>, warp: Value<'c>) -> Value<'c> {
        match self.0.count() % u64::from(WIDTH) {
            0 => emit.like(warp, -1),
            rest => {
                let is_last = emit.equals(warp, i64::from(self.warps()) - 1);
                emit.select(
                    is_last,
                    emit.like(warp, (1 << rest) - 1),
                    emit.like(warp, -1),
                )
            }
        }
    }

    /// `threadIdx`, in a form that shows which of its bits depend on the lane.
    pub(super) fn position<'c>(
        self,
        emit: Emitter<'_, 'c>,
        warp: Value<'c>,
        lane: Value<'c>,
    ) -> [Value<'c>; 3] {
        let (Dim3(width, height, depth), number) = (self.0, |it: u32| emit.like(warp, it.into()));
        let split = |whole, size| {
            (
                emit.urem(whole, number(size)),
                emit.udiv(whole, number(size)),
            )
        };
        let join = |high, size, low| emit.add(emit.mul(high, number(size)), low);
        let (x, row) = if height * depth == 1 {
            (join(warp, WIDTH, lane), number(0))
        } else if width.is_multiple_of(WIDTH) {
            let (part, row) = split(warp, width / WIDTH);
            (join(part, WIDTH, lane), row)
        } else if WIDTH.is_multiple_of(width) {
            let (x, part) = split(lane, width);
            (x, join(warp, WIDTH / width, part))
        } else {
            split(join(warp, WIDTH, lane), width)
        };
        let (y, z) = match depth {
            1 => (row, number(0)),
            _ => split(row, height),
        };
        [x, y, z]
    }

    /// Puts one lane's `threadIdx` in the registers, for a function or a report that reads it.
    pub(super) fn stand_for<'c>(self, emit: Emitter<'_, 'c>, warp: Value<'c>, lane: Value<'c>) {
        for (axis, index) in self.position(emit, warp, lane).into_iter().enumerate() {
            emit.store(index, register(emit, THREAD_INDEX + axis));
        }
    }
}
