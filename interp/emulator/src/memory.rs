//! Every allocation that a kernel may touch.
//!
//! The address of device memory is in pages that nobody can read, so host code that uses one
//! crashes, and its bytes lie [`ARENA`] further on. Addresses are not used again until the arena is
//! exhausted, and allocations have gaps between them, so a stray pointer names its allocation.

mod owners;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, RwLock};

use rangemap::RangeSet;

use crate::access::Span;
use crate::handles::{CURRENT_DEVICE, MAX_DEVICES};
use crate::pages::{self, PAGE, Pages, Protection};
use crate::status::{Result, Status, require};
use crate::unpoisoned;
use warplit_base::records::Place;
use warplit_base::sites::Frame;

const ARENA: usize = 1 << 39;
/// The room on each side of an allocation, and of one from `malloc` in a kernel.
const GAP: usize = 1 << 16;
const HEAP_GAP: usize = 256;
/// From this size on, an allocation gets large pages.
const LARGE: usize = 4 << 20;
/// How many freed allocations are remembered, to name them in a report.
const REMEMBERED: usize = 1 << 14;
pub(crate) const DEFAULT_HEAP: usize = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    Managed,
    Pinned,
    /// From `malloc` in a kernel.
    Heap,
    Variable,
    ManagedVariable,
    /// The script's own memory, after `cudaHostRegister`.
    Registered,
    Literal,
}

impl Kind {
    /// Whether host code is kept from touching it.
    pub(crate) fn is_hidden(self) -> bool {
        matches!(self, Self::Device | Self::Heap | Self::Variable)
    }

    /// Whether host code and kernels use the same pages of ours.
    pub(crate) fn is_shared_with_host(self) -> bool {
        self.is_in_arena() && !self.is_hidden()
    }

    fn starts_unset(self) -> bool {
        matches!(self, Self::Device | Self::Managed | Self::Heap)
    }

    fn is_in_arena(self) -> bool {
        !matches!(self, Self::Registered | Self::Literal)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Allocation {
    pub(crate) start: usize,
    pub(crate) size: usize,
    pub(crate) kind: Kind,
    /// Such as "allocation made at a.C:3".
    origin: String,
    pub(crate) freed: Option<Place>,
    /// The functions that allocated and freed it, each with that verb.
    pub(crate) history: Vec<(&'static str, Frame)>,
    /// The one that was current when it was made, unless it was given to another.
    pub(crate) device: usize,
    /// For host memory, the flags that it was allocated or registered with.
    pub(crate) flags: u32,
    /// For memory of a pool or a graph, a bit for each other device that may use it.
    pub(crate) access: Option<Arc<AtomicU32>>,
    /// Whether it keeps its addresses while it is freed, for a graph to allocate it again.
    is_reserved: bool,
}

impl Allocation {
    /// From an address to its byte.
    pub(crate) fn shift(&self) -> usize {
        if self.kind.is_hidden() { ARENA } else { 0 }
    }

    fn end(&self) -> usize {
        self.start + self.size
    }

    /// The part that host code uses too, and whose pages hold nothing else of the host's.
    pub(crate) fn guardable(&self) -> Range<usize> {
        match self.kind {
            Kind::Registered => self.start.next_multiple_of(PAGE)..self.end() / PAGE * PAGE,
            kind if kind.is_shared_with_host() => self.range(),
            _ => 0..0,
        }
    }

    pub(crate) fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// Where `address` is, to follow a verb.
    pub(crate) fn describe(&self, address: usize, size: usize) -> String {
        let what = format!("the {}-byte {}", self.size, self.origin);
        match &self.freed {
            Some(place) => {
                let offset = address.wrapping_sub(self.start) as isize;
                format!("at offset {offset} of {what}, after it was freed at {place}")
            }
            None => describe_offset(self.range(), address, size, &what),
        }
    }
}

/// Where an access of `size` bytes at `address` lies in `object`, which is `what`.
pub(crate) fn describe_offset(
    object: Range<usize>,
    address: usize,
    size: usize,
    what: &str,
) -> String {
    let offset = address.wrapping_sub(object.start) as isize;
    let relation = if offset < 0 {
        ", before the start"
    } else if address.saturating_add(size) > object.end {
        ", past the end"
    } else {
        ""
    };
    format!("at offset {offset}{relation} of {what}")
}

#[derive(Default)]
pub(crate) struct Memory {
    /// The hidden addresses, and then the bytes.
    arena: Option<Pages>,
    /// The offset at which to look for room.
    cursor: usize,
    allocations: BTreeMap<usize, Allocation>,
    freed: VecDeque<usize>,
    /// By device.
    pub(crate) used: [usize; MAX_DEVICES],
    /// For each device, a bit for each other whose memory it may use.
    pub(crate) peers: [u32; MAX_DEVICES],
    pub(crate) heap_used: usize,
    /// By device, whether a kernel has allocated, after which the heap keeps its size.
    pub(crate) has_heap: [bool; MAX_DEVICES],
    /// Whether new memory is filled, so that it does not pass for cleared.
    marks_unset: bool,
    /// Where the pattern of unset memory may have been stored on purpose.
    set: RwLock<RangeSet<usize>>,
}

pub(crate) fn capacity() -> usize {
    pages::physical_memory().min(ARENA / 8)
}

impl Memory {
    pub(crate) fn new(marks_unset: bool) -> Self {
        Self {
            marks_unset,
            ..Self::default()
        }
    }

    pub(crate) fn allocate(&mut self, size: usize, kind: Kind, origin: String) -> Result<usize> {
        require(
            size <= capacity().saturating_sub(self.used[CURRENT_DEVICE.get()]),
            Status::MemoryAllocation,
        )?;
        let base = self.arena()?.range().start;
        let gap = if kind == Kind::Heap { HEAP_GAP } else { GAP };
        let room = self.find_room(base, (size + 2 * gap).next_multiple_of(gap), gap.min(PAGE))?;
        let bytes = (room.start + ARENA) / PAGE * PAGE..(room.end + ARENA).next_multiple_of(PAGE);
        let unset = self.marks_unset && kind.starts_unset();
        let arena = self.arena()?;
        arena
            .protect(bytes.clone(), Protection::Open)
            .or(Err(Status::MemoryAllocation))?;
        if size >= LARGE {
            arena.prefer_large(bytes);
        }
        if unset {
            let first = room.start + gap + ARENA;
            arena.fill_unset(first..first + size);
        }
        let start = room.start + gap + if kind.is_hidden() { 0 } else { ARENA };
        self.used[CURRENT_DEVICE.get()] += size;
        self.heap_used += if kind == Kind::Heap { size } else { 0 };
        self.add(start, size, kind, origin);
        Ok(start)
    }

    /// Makes the next allocation on the heap start at a multiple of `alignment`, a power of two.
    pub(crate) fn align_next(&mut self, alignment: usize) {
        if let Ok(base) = self.arena().map(|arena| arena.range().start + HEAP_GAP) {
            self.cursor = (base + self.cursor).next_multiple_of(alignment) - base;
        }
    }

    /// If it fails, only a use by host code goes unnoticed.
    fn protect(&self, pages: Range<usize>, protection: Protection) {
        self.arena
            .iter()
            .for_each(|arena| _ = arena.protect(pages.clone(), protection));
    }

    fn arena(&mut self) -> Result<&Pages> {
        if self.arena.is_none() {
            self.arena = Pages::reserve(2 * ARENA, Protection::Closed);
        }
        self.arena.as_ref().ok_or(Status::MemoryAllocation)
    }

    fn is_in_arena(&self, address: usize) -> bool {
        let arena = self.arena.as_ref();
        arena.is_some_and(|arena| arena.range().contains(&address))
    }

    /// Hidden addresses that no live allocation has, in either half.
    fn find_room(&mut self, base: usize, size: usize, alignment: usize) -> Result<Range<usize>> {
        let mut wrapped = false;
        loop {
            self.cursor = self.cursor.next_multiple_of(alignment);
            if self.cursor + size > ARENA {
                require(!wrapped, Status::MemoryAllocation)?;
                wrapped = true;
                self.cursor = 0;
                self.freed
                    .drain(..)
                    .for_each(|start| _ = self.allocations.remove(&start));
            }
            let room = base + self.cursor..base + self.cursor + size;
            let clash = [0, ARENA].into_iter().filter_map(|half| {
                let before = self.allocations.range(..room.end + half).rev();
                let mut touching = before.take_while(|(_, found)| found.end() > room.start + half);
                let taken = touching.find(|(_, found)| found.freed.is_none() || found.is_reserved);
                Some(taken?.1.end() - half)
            });
            let Some(end) = clash.max() else {
                self.cursor += size;
                return Ok(room);
            };
            self.cursor = end - base + GAP;
        }
    }

    /// The last live allocation that has any of `range`.
    pub(crate) fn overlapping(&self, range: Range<usize>) -> Option<&Allocation> {
        let before = self
            .allocations
            .range(..range.end)
            .rev()
            .map(|(_, allocation)| allocation);
        let mut touching = before.take_while(|allocation| allocation.end() > range.start);
        touching.find(|allocation| allocation.freed.is_none())
    }

    /// Makes memory known that lies elsewhere.
    pub(crate) fn add(&mut self, start: usize, size: usize, kind: Kind, origin: String) {
        let allocation = Allocation {
            start,
            size,
            kind,
            origin,
            freed: None,
            history: Vec::new(),
            device: CURRENT_DEVICE.get(),
            flags: 0,
            access: None,
            is_reserved: false,
        };
        self.allocations.insert(start, allocation);
    }

    /// Adds to the history of the allocation at `start`.
    pub(crate) fn note_caller(&mut self, start: usize, verb: &'static str, caller: Option<Frame>) {
        if let Some((allocation, caller)) = self.allocations.get_mut(&start).zip(caller) {
            allocation.history.push((verb, caller));
        }
    }

    /// Frees the live allocation of one of `kinds` that begins at `start`.
    pub(crate) fn free(&mut self, start: usize, kinds: &[Kind], place: &Place) -> Result {
        let allocation = self.allocations.get_mut(&start);
        let allocation =
            allocation.filter(|found| found.freed.is_none() && kinds.contains(&found.kind));
        let allocation = allocation.ok_or(Status::InvalidValue)?;
        allocation.freed = Some(place.clone());
        let (size, kind, shift) = (allocation.size, allocation.kind, allocation.shift());
        let (device, is_reserved) = (allocation.device, allocation.is_reserved);
        if !kind.is_in_arena() {
            self.allocations.remove(&start);
            return Ok(());
        }
        self.used[device] -= size;
        unpoisoned(self.set.get_mut()).remove(start..(start + size + 1).next_multiple_of(4));
        self.heap_used -= if kind == Kind::Heap { size } else { 0 };
        // Only allocations on the heap share a page.
        let is_taken = |page| self.overlapping(page..page + PAGE).is_some();
        let (mut first, mut end) = (start / PAGE * PAGE, (start + size).next_multiple_of(PAGE));
        first += if is_taken(first) { PAGE } else { 0 };
        end -= if is_taken(end - PAGE) { PAGE } else { 0 };
        if let Some(arena) = self.arena.as_ref().filter(|_| first < end) {
            arena.discard(first + shift..end + shift);
            if !kind.is_hidden() {
                self.protect(first..end, Protection::Closed);
            }
        }
        if !is_reserved {
            self.remember_freed(start);
        }
        Ok(())
    }

    fn remember_freed(&mut self, start: usize) {
        self.freed.push_back(start);
        if self.freed.len() > REMEMBERED {
            self.freed
                .pop_front()
                .and_then(|oldest| self.allocations.remove(&oldest));
        }
    }

    /// The allocation, live or freed, that `address` is in or strayed from.
    pub(crate) fn near(&self, address: usize) -> Option<&Allocation> {
        let below = self.allocations.range(..=address).next_back();
        let above = self.allocations.range(address..).next();
        let distance = |allocation: &&Allocation| {
            allocation
                .start
                .saturating_sub(address)
                .max(address.saturating_sub(allocation.end()))
        };
        let reach = |allocation: &Allocation| {
            if allocation.kind.is_in_arena() {
                GAP + allocation.size
            } else {
                0
            }
        };
        let in_arena = self.is_in_arena(address);
        let candidates = below
            .into_iter()
            .chain(above)
            .map(|(_, allocation)| allocation);
        let candidates = candidates.filter(|found| found.kind.is_in_arena() == in_arena);
        candidates
            .min_by_key(distance)
            .filter(|found| distance(found) <= reach(found))
    }

    /// Whether any of `range` is in an allocation, even one that has just been freed.
    pub(crate) fn has_held(&self, range: Range<usize>) -> bool {
        let last = self.allocations.range(..range.end).next_back();
        last.is_some_and(|(_, allocation)| allocation.end() > range.start)
    }

    /// Whether the pattern of unset memory, if it is at `address`, means that nothing wrote there.
    pub(crate) fn may_be_unset(&self, address: usize) -> bool {
        let holder = self.holding(address);
        holder.is_some_and(|found| self.marks_unset && found.kind.starts_unset())
            && !unpoisoned(self.set.read()).contains(&address)
    }

    /// What is in `range` is there on purpose, even if it is that pattern.
    pub(crate) fn note_set(&self, range: Range<usize>) {
        let holder = self.holding(range.start);
        if !range.is_empty() && holder.is_some_and(|it| self.marks_unset && it.kind.starts_unset())
        {
            unpoisoned(self.set.write()).insert(range);
        }
    }

    /// A copy takes along whether its bytes are unset.
    pub(crate) fn note_copied(&self, to: usize, from: Range<usize>) {
        let moved = |part: Range<usize>| {
            to + (part.start.max(from.start) - from.start)
                ..to + (part.end.min(from.end) - from.start)
        };
        // The host's stores to managed memory are not seen.
        let parts = match self.holding(from.start).map(|found| found.kind) {
            Some(Kind::Device | Kind::Heap) => unpoisoned(self.set.read())
                .overlapping(&from)
                .cloned()
                .collect(),
            _ => vec![from.clone()],
        };
        parts
            .into_iter()
            .for_each(|part| self.note_set(moved(part)));
    }

    /// For a kernel whose stores are not seen.
    pub(crate) fn note_all_set(&self) {
        let live = self.allocations.values().filter(|it| it.freed.is_none());
        live.for_each(|allocation| self.note_set(allocation.range()));
    }

    /// The live allocation that holds `address`.
    pub(crate) fn holding(&self, address: usize) -> Option<&Allocation> {
        self.overlapping(address..address.checked_add(1)?)
    }

    /// The bytes of a range that a runtime call was given, which may be ordinary host memory.
    pub(crate) fn bytes(&self, address: usize, size: usize) -> Result<Span> {
        let end = address.checked_add(size).ok_or(Status::InvalidValue)?;
        let (is_valid, shift) = match self.holding(address) {
            Some(found) => (end <= found.end(), found.shift()),
            None => (address != 0 && !self.is_in_arena(address), 0),
        };
        require(is_valid, Status::InvalidValue)?;
        #[allow(unsafe_code)]
        // SAFETY: it is within an allocation of ours, or is host memory that the script vouches for.
        Ok(unsafe { Span::new(address + shift, size) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_used_again_only_around_live_allocations() {
        let (mut memory, place) = (Memory::default(), Place::line_of("a.C", 1));
        let kept = memory.allocate(100, Kind::Managed, String::new()).unwrap();
        let freed = memory.allocate(100, Kind::Device, String::new()).unwrap();
        memory.bytes(kept, 4).unwrap().write(0, 7u32);
        memory.free(freed, &[Kind::Device], &place).unwrap();
        assert_eq!(memory.bytes(freed, 4), Err(Status::InvalidValue));
        memory.cursor = ARENA - PAGE;
        let again = memory.allocate(100, Kind::Device, String::new()).unwrap();
        memory.bytes(again, 100).unwrap().fill(1);
        assert!(again < freed + GAP);
        assert_eq!(memory.bytes(kept, 4).unwrap().read::<u32>(0), 7);
    }
}
