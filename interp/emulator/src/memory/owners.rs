//! Which device has an allocation and which may use it, and the memory that graphs reserve.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{Allocation, Kind, Memory, capacity};
use crate::status::{Result, Status, require};
use warplit_base::records::Place;

impl Memory {
    /// Gives the allocation at `start` to `device`.
    pub(crate) fn assign(&mut self, start: usize, device: usize, access: Option<Arc<AtomicU32>>) {
        if let Some(found) = self.allocations.get_mut(&start) {
            self.used[found.device] -= found.size;
            self.used[device] += found.size;
            self.has_heap[device] |= found.kind == Kind::Heap;
            (found.device, found.access) = (device, access);
        }
    }

    pub(crate) fn set_flags(&mut self, start: usize, flags: u32) {
        if let Some(found) = self.allocations.get_mut(&start) {
            found.flags = flags;
        }
    }

    /// Whether a kernel on `device` may use an allocation.
    pub(crate) fn reaches(&self, device: usize, allocation: &Allocation) -> bool {
        let is_granted = || match &allocation.access {
            Some(devices) => devices.load(Relaxed) >> device & 1 == 1,
            None => self.peers[device] >> allocation.device & 1 == 1,
        };
        allocation.device == device || !allocation.kind.is_hidden() || is_granted()
    }

    /// Frees what `device` has of `kinds`, and ends the access between it and its peers. Memory
    /// of pools and graphs outlives that.
    pub(crate) fn reset_device(&mut self, device: usize, kinds: &[Kind], place: &Place) {
        let all = self.allocations.values();
        let own = all.filter(|found| found.device == device && found.access.is_none());
        for start in own.map(|found| found.start).collect::<Vec<_>>() {
            let _ = self.free(start, kinds, place);
        }
        (self.peers[device], self.has_heap[device]) = (0, false);
        for peers in &mut self.peers {
            *peers &= !(1 << device);
        }
    }

    /// Frees the allocation at `start`, but keeps its addresses for [`Self::revive`].
    pub(crate) fn reserve(&mut self, start: usize, place: &Place) -> Result {
        let found = self.allocations.get_mut(&start);
        found.ok_or(Status::InvalidValue)?.is_reserved = true;
        self.free(start, &[Kind::Device], place)
    }

    /// Whether a graph has reserved all these bytes.
    pub(crate) fn is_reserved(&self, start: usize, size: usize) -> bool {
        let found = self.near(start).filter(|found| found.is_reserved);
        found.is_some_and(|found| start >= found.start && start.saturating_add(size) <= found.end())
    }

    /// Makes reserved addresses an allocation again, whose contents are unset.
    pub(crate) fn revive(&mut self, start: usize) -> Result {
        let found = self.allocations.get_mut(&start);
        let found = found.ok_or(Status::InvalidValue)?;
        if found.freed.is_some() {
            let used = &mut self.used[found.device];
            require(*used + found.size <= capacity(), Status::MemoryAllocation)?;
            *used += found.size;
            found.freed = None;
            found.history.truncate(1);
        }
        let bytes = start + found.shift()..found.end() + found.shift();
        if self.marks_unset {
            self.arena()?.fill_unset(bytes);
        }
        Ok(())
    }

    /// No graph will allocate these addresses again.
    pub(crate) fn release(&mut self, start: usize) {
        if let Some(found) = self.allocations.get_mut(&start) {
            found.is_reserved = false;
            if found.freed.is_some() {
                self.remember_freed(start);
            }
        }
    }
}
