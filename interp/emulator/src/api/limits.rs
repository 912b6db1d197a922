//! The limits that a script may set on a device. Only the size of the heap has any effect.

use super::put;
use crate::access::Pointer;
use crate::status::{Result, Status, require};
use crate::{memory, unpoisoned};

/// The values of `cudaLimit`.
const STACK: usize = 0;
const PRINTF_BUFFER: usize = 1;
const HEAP: usize = 2;
const SYNC_DEPTH: usize = 3;
const PENDING_LAUNCHES: usize = 4;
const L2_FETCH: usize = 5;

pub(crate) struct Limits {
    /// By `cudaLimit`: stack, `printf` buffer, heap, depth of nested launches, pending launches,
    /// L2 fetch and persisting L2.
    values: [usize; 7],
    /// Whether a kernel has printed, after which the buffer stays as it is.
    has_printed: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            values: [1024, 1 << 20, memory::DEFAULT_HEAP, 2, 2048, 64, 0],
            has_printed: false,
        }
    }
}

impl Limits {
    pub(crate) fn heap(&self) -> usize {
        self.values[HEAP]
    }

    pub(crate) fn note_launch(&mut self, printed: bool) {
        self.has_printed |= printed;
    }

    pub(super) fn get(&self, limit: usize, sm: u32) -> Result<usize> {
        require(limit != SYNC_DEPTH || sm < 90, Status::UnsupportedLimit)?;
        self.values.get(limit).copied().ok_or(Status::InvalidValue)
    }

    /// Rounds as a driver does.
    fn set(&mut self, limit: usize, value: usize, has_heap: bool) -> Result {
        let round = |least: usize, unit| value.max(least).checked_next_multiple_of(unit);
        let taken = match limit {
            STACK => round(0, 16).filter(|&size| size <= 512 << 10),
            PRINTF_BUFFER => round(512 << 10, 256).filter(|_| !self.has_printed),
            HEAP => round(4 << 20, 64 << 10).filter(|_| !has_heap),
            PENDING_LAUNCHES => Some(value.clamp(32, 599186)),
            L2_FETCH => (value <= 128).then_some(value),
            _ => Some(value),
        };
        self.values[limit] = taken.ok_or(Status::InvalidValue)?;
        Ok(())
    }
}

functions! {
    table, with_context, cpu;

    [cudaDeviceGetLimit] (result: Pointer, limit: u32) => put(result, cpu.state().limits.get(limit as usize, cpu.target.sm)?);
    [cudaDeviceSetLimit] (limit: u32, value) => {
        cpu.objects().forbid_unsafe_call()?;
        let has_heap = unpoisoned(cpu.memory.read()).has_heap[cpu.number];
        let limits = &mut cpu.state().limits;
        limits.get(limit as usize, cpu.target.sm).and_then(|_| limits.set(limit as usize, value, has_heap))
    };
}
