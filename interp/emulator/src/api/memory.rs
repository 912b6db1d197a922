//! Allocating, registering and describing memory.

use super::{Size, put};
use crate::access::Pointer;
use crate::memory::{Allocation, Kind};
use crate::status::{Result, Status, require, valid};
use crate::streams::Until;
use crate::texture::Pitched;
use crate::{Cpu, unpoisoned};

const PITCH_ALIGNMENT: usize = 512;
/// `cudaMemAttachGlobal` and `cudaMemAttachHost`.
const MANAGED_FLAGS: [u32; 2] = [1, 2];
/// All those of `cudaHostAlloc` and of `cudaHostRegister`, and the one that always holds.
const PINNED_FLAGS: u32 = 0b111;
const REGISTERED_FLAGS: u32 = 0b1111;
const MAPPED: u32 = 2;
/// It holds for all pinned memory, and does not read back.
const PORTABLE: u32 = 1;

impl Cpu {
    /// Returns null for no bytes. Reports call the memory `what`.
    pub(super) fn allocate(&self, size: usize, kind: Kind, what: &str) -> Result<usize> {
        if size == 0 {
            return Ok(0);
        }
        let origin = format!("{what} made at {}", self.place());
        let address = unpoisoned(self.memory.write()).allocate(size, kind, origin)?;
        self.note_caller(address, "allocated");
        Ok(address)
    }

    fn allocate_now(&self, result: Pointer, size: usize, kind: Kind) -> Result<usize> {
        self.objects().forbid_unsafe_call()?;
        put(result, 0usize)?;
        let address = self.allocate(size, kind, "allocation")?;
        put(result, address).map(|()| address)
    }

    fn allocate_pinned(&self, result: Pointer, size: usize, flags: u32) -> Result {
        valid(flags & !PINNED_FLAGS == 0)?;
        let address = self.allocate_now(result, size, Kind::Pinned)?;
        unpoisoned(self.memory.write()).set_flags(address, flags & !PORTABLE);
        Ok(())
    }

    fn allocate_rows(&self, result: Pointer, pitch: Pointer, width: usize, rows: usize) -> Result {
        let row = width.checked_next_multiple_of(PITCH_ALIGNMENT);
        let row = row.ok_or(Status::MemoryAllocation)?;
        put(pitch, if rows == 0 { 0 } else { row })?;
        self.allocate_now(result, row.saturating_mul(rows), Kind::Device)
            .map(drop)
    }

    /// Waits for the devices that may be using it, and frees it.
    pub(super) fn free(&self, address: usize, kinds: &[Kind]) -> Result {
        self.objects().forbid_unsafe_call()?;
        if address == 0 {
            return Ok(());
        }
        let reaches = |device: usize| {
            let memory = unpoisoned(self.memory.read());
            memory
                .holding(address)
                .is_some_and(|found| memory.reaches(device, found))
        };
        for device in crate::devices::all() {
            if device.number == self.number || reaches(device.number) {
                device.wait_for_work();
            }
        }
        self.deliver(self.point(Until::AllDone)?)?;
        let place = self.place();
        unpoisoned(self.memory.write()).free(address, kinds, &place)?;
        self.note_caller(address, "freed");
        let mut objects = self.objects();
        objects.pools.give_back(address);
        objects.advice.remove(&address);
        Ok(())
    }

    pub(super) fn kind_at(&self, address: usize) -> Option<Kind> {
        unpoisoned(self.memory.read())
            .holding(address)
            .map(|found| found.kind)
    }

    fn register(&self, start: usize, size: usize, flags: u32) -> Result {
        self.objects().forbid_unsafe_call()?;
        valid(start != 0 && size != 0 && flags & !REGISTERED_FLAGS == 0)?;
        let origin = format!("host memory registered at {}", self.place());
        let mut memory = unpoisoned(self.memory.write());
        match memory
            .overlapping(start..start.saturating_add(size))
            .map(|found| found.kind)
        {
            Some(Kind::Registered) => return Err(Status::HostMemoryAlreadyRegistered),
            Some(_) => return Err(Status::InvalidValue),
            None => memory.add(start, size, Kind::Registered, origin),
        }
        memory.set_flags(start, flags);
        Ok(())
    }
}

/// The start of a `cudaPointerAttributes`.
#[derive(Clone, Copy)]
#[repr(C)]
struct PointerAttributes {
    memory_type: i32,
    device: i32,
    on_device: usize,
    on_host: usize,
}

fn attributes(found: Option<&Allocation>, address: usize) -> PointerAttributes {
    // The values of `cudaMemoryType`.
    const UNREGISTERED: i32 = 0;
    const HOST: i32 = 1;
    const DEVICE: i32 = 2;
    const MANAGED: i32 = 3;
    const INVALID_DEVICE: i32 = -2;
    let owner = found.map_or(INVALID_DEVICE, |found| found.device as i32);
    let (memory_type, device, on_device, on_host) = match found.map(|found| found.kind) {
        None => (UNREGISTERED, owner, 0, address),
        Some(Kind::Pinned | Kind::Registered) => (HOST, owner, address, address),
        Some(Kind::Managed | Kind::ManagedVariable) => (MANAGED, owner, address, address),
        Some(_) => (DEVICE, owner, address, 0),
    };
    PointerAttributes {
        memory_type,
        device,
        on_device,
        on_host,
    }
}

functions! {
table, with_context, cpu;

[cudaMalloc] (result: Pointer, size) => cpu.allocate_now(result, size, Kind::Device).map(drop);
[cudaMallocManaged] (result: Pointer, size, flags: u32) => {
    valid(MANAGED_FLAGS.contains(&flags))?;
    cpu.allocate_now(result, size, Kind::Managed).map(drop)
};
[cudaMallocHost] (result: Pointer, size) => cpu.allocate_pinned(result, size, 0);
[cudaHostAlloc] (result: Pointer, size, flags: u32) => cpu.allocate_pinned(result, size, flags);
[cudaMallocPitch] (result: Pointer, pitch: Pointer, width, height)
    => cpu.allocate_rows(result, pitch, width, height);
[cudaMalloc3D] (result: Pointer, extent: Size) => {
    let Size([width, height, depth]) = extent;
    cpu.allocate_rows(result, result.field(size_of::<usize>())?, width, height.saturating_mul(depth))?;
    put(result, Pitched { width, height, ..result.read()? })
};
[cudaFree] (address) => cpu.free(address, &[Kind::Device, Kind::Managed]);
[cudaFreeHost] (address) => cpu.free(address, &[Kind::Pinned]);

[cudaHostRegister] (start, size, flags: u32) => cpu.register(start, size, flags);
[cudaHostUnregister] (start) => {
    valid(start != 0)?;
    require(cpu.kind_at(start).is_some(), Status::HostMemoryNotRegistered)?;
    cpu.free(start, &[Kind::Registered])
};
[cudaHostGetDevicePointer] (result: Pointer, address, flags: u32) => {
    valid(flags == 0 && matches!(cpu.kind_at(address), Some(Kind::Pinned | Kind::Registered)))?;
    put(result, address)
};
[cudaHostGetFlags] (result: Pointer, address) => {
    let memory = unpoisoned(cpu.memory.read());
    let found = memory.holding(address).filter(|found| !found.kind.is_hidden());
    put(result, found.ok_or(Status::InvalidValue)?.flags | MAPPED)
};
}

functions! {
    queries, without_context, cpu;

    [cudaPointerGetAttributes] (result: Pointer, address) => put(result, attributes(unpoisoned(cpu.memory.read()).holding(address), address));
}
