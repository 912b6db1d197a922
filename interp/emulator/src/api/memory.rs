//! Allocations, copies and device variables.

use super::device::the_device;
use super::put;
use crate::access::Pointer;
use crate::loader::Home;
use crate::memory::Kind;
use crate::status::{Result, Status, require};
use crate::streams::{DEFAULT, Until};
use crate::work::{Area, Work};
use crate::{Cpu, unpoisoned};

const PITCH_ALIGNMENT: usize = 512;
/// The values of `cudaMemcpyKind`.
const HOST_TO_HOST: u32 = 0;
const HOST_TO_DEVICE: u32 = 1;
const DEVICE_TO_HOST: u32 = 2;
const DEVICE_TO_DEVICE: u32 = 3;
const ANY_DIRECTION: u32 = 4;
/// `cudaMemAttachGlobal` and `cudaMemAttachHost`.
const MANAGED_FLAGS: [u32; 2] = [1, 2];

/// Some bytes of a device variable, which the script names by the address of its host stub.
#[derive(Clone, Copy)]
struct Part {
    symbol: usize,
    offset: usize,
    size: usize,
}

impl Cpu {
    fn allocate(&self, result: Pointer, size: usize, kind: Kind) -> Result {
        self.forbid_in_capture()?;
        self.allocate_anytime(result, size, kind)
    }

    fn allocate_anytime(&self, result: Pointer, size: usize, kind: Kind) -> Result {
        put(result, 0usize)?;
        if size == 0 {
            return Ok(());
        }
        let origin = format!("allocation made at {}", self.place());
        let address = unpoisoned(self.memory.write()).allocate(size, kind, origin)?;
        self.note_caller(address, "allocated");
        put(result, address)
    }

    fn free(&self, address: usize, kinds: &[Kind], until: Until) -> Result {
        if address == 0 {
            return Ok(());
        }
        self.wait(until)?;
        let place = self.place();
        unpoisoned(self.memory.write()).free(address, kinds, &place)?;
        self.note_caller(address, "freed");
        Ok(())
    }

    fn check(&self, area: Area) -> Result {
        require(area.width <= area.pitch, Status::InvalidPitchValue)?;
        match area.span() {
            0 => Ok(()),
            size => unpoisoned(self.memory.read())
                .bytes(area.start, size)
                .map(drop),
        }
    }

    /// The same, where ordinary host memory will not do.
    fn check_on_device(&self, area: Area) -> Result {
        self.check(area)?;
        let is_known = area.span() == 0 || self.kind_at(area.start).is_some();
        require(is_known, Status::InvalidValue)
    }

    fn copy_area(&self, to: Area, from: Area, direction: u32) -> Result<Work> {
        match direction {
            HOST_TO_HOST | ANY_DIRECTION => self.check(to).and(self.check(from)),
            HOST_TO_DEVICE => self.check_on_device(to).and(self.check(from)),
            DEVICE_TO_HOST => self.check(to).and(self.check_on_device(from)),
            DEVICE_TO_DEVICE => self.check_on_device(to).and(self.check_on_device(from)),
            _ => Err(Status::InvalidMemcpyDirection),
        }?;
        Ok(Work::Copy { to, from })
    }

    pub(super) fn copy(&self, to: usize, from: usize, size: usize, direction: u32) -> Result<Work> {
        self.copy_area(Area::row(to, size), Area::row(from, size), direction)
    }

    pub(super) fn fill(&self, area: Area, element: &[u8]) -> Result<Work> {
        self.check_on_device(area)
            .map(|()| Work::Fill(area, element.to_vec()))
    }

    /// Does `work` on the default stream, and waits.
    fn now(&self, work: Work) -> Result {
        self.submit(DEFAULT, work)?;
        self.wait(Until::StreamDone(DEFAULT))
    }

    fn home(&self, host_stub: usize) -> Result<Home> {
        let name = self.code.lock().name_of_stub(host_stub).map(String::from);
        let name = name.ok_or(Status::InvalidSymbol)?;
        self.with_loader(|loader, code| warplit_device::Loader::variable(loader, code, &name))
            .ok_or(Status::InvalidSymbol)
    }

    /// The address of `part`, which must lie within its variable.
    fn address_of(&self, part: Part) -> Result<usize> {
        let home = self.home(part.symbol)?;
        let fits = part.offset.saturating_add(part.size) <= home.size;
        require(fits, Status::InvalidValue).map(|()| home.address + part.offset)
    }

    fn copy_to_symbol(&self, to: Part, from: usize, direction: u32) -> Result<Work> {
        let address = self.address_of(to)?;
        let to_host = matches!(direction, HOST_TO_HOST | DEVICE_TO_HOST);
        require(!to_host, Status::InvalidMemcpyDirection)?;
        self.copy(address, from, to.size, direction)
    }

    fn copy_from_symbol(&self, to: usize, from: Part, direction: u32) -> Result<Work> {
        let address = self.address_of(from)?;
        let from_host = matches!(direction, HOST_TO_HOST | HOST_TO_DEVICE);
        require(!from_host, Status::InvalidMemcpyDirection)?;
        self.copy(to, address, from.size, direction)
    }

    fn kind_at(&self, address: usize) -> Option<Kind> {
        unpoisoned(self.memory.read())
            .holding(address)
            .map(|found| found.kind)
    }

    fn register(&self, start: usize, size: usize) -> Result {
        require(start != 0 && size != 0, Status::InvalidValue)?;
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

fn attributes(kind: Option<Kind>, address: usize) -> PointerAttributes {
    // The values of `cudaMemoryType`.
    const UNREGISTERED: i32 = 0;
    const HOST: i32 = 1;
    const DEVICE: i32 = 2;
    const MANAGED: i32 = 3;
    const INVALID_DEVICE: i32 = -2;
    let (memory_type, device, on_device, on_host) = match kind {
        None => (UNREGISTERED, INVALID_DEVICE, 0, address),
        Some(Kind::Pinned | Kind::Registered) => (HOST, 0, address, address),
        Some(Kind::Managed | Kind::ManagedVariable) => (MANAGED, 0, address, address),
        Some(_) => (DEVICE, 0, address, 0),
    };
    PointerAttributes {
        memory_type,
        device,
        on_device,
        on_host,
    }
}

functions! {
    find, with_context, cpu;

    [cudaMalloc] (result: Pointer, size) => cpu.allocate(result, size, Kind::Device);
    [cudaMallocAsync] (result: Pointer, size) => cpu.allocate_anytime(result, size, Kind::Device);
    [cudaMallocManaged] (result: Pointer, size, flags: u32) => {
        require(MANAGED_FLAGS.contains(&flags), Status::InvalidValue)?;
        cpu.allocate(result, size, Kind::Managed)
    };
    [cudaMallocHost, cudaHostAlloc] (result: Pointer, size) => cpu.allocate(result, size, Kind::Pinned);
    [cudaMallocPitch] (result: Pointer, pitch: Pointer, width, height) => {
        let row = width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Status::MemoryAllocation)?;
        put(pitch, row)?;
        cpu.allocate(result, row.saturating_mul(height), Kind::Device)
    };
    [cudaFree] (address) => cpu.free(address, &[Kind::Device, Kind::Managed], Until::AllDone);
    [cudaFreeAsync] (address, stream) => {
        if cpu.state().streams.stream(stream)?.capture.is_some() {
            return Err(cpu.refuse("cudaFreeAsync in a graph"));
        }
        cpu.free(address, &[Kind::Device], Until::StreamDone(stream))
    };
    [cudaFreeHost] (address) => cpu.free(address, &[Kind::Pinned], Until::AllDone);

    [cudaHostRegister] (start, size) => cpu.register(start, size);
    [cudaHostUnregister] (start) => {
        require(start != 0, Status::InvalidValue)?;
        require(cpu.kind_at(start).is_some(), Status::HostMemoryNotRegistered)?;
        cpu.free(start, &[Kind::Registered], Until::AllDone)
    };
    [cudaHostGetDevicePointer] (result: Pointer, address) => {
        require(cpu.kind_at(address).is_some_and(|kind| !kind.is_hidden()), Status::InvalidValue)?;
        put(result, address)
    };
    [cudaPointerGetAttributes] (result: Pointer, address) => put(result, attributes(cpu.kind_at(address), address));
    // Managed memory is in one place, so there is nothing to move.
    [cudaMemPrefetchAsync, cudaMemPrefetchAsync_v2, cudaMemAdvise, cudaMemAdvise_v2] (start, size)
        => require(matches!(cpu.kind_at(start), Some(Kind::Managed | Kind::ManagedVariable)), Status::InvalidValue)
            .and(cpu.check_on_device(Area::row(start, size)));
    [cudaStreamAttachMemAsync] (stream) => cpu.state().streams.stream(stream).map(drop);

    [cudaMemcpy] (to, from, size, direction: u32) => cpu.now(cpu.copy(to, from, size, direction)?);
    [cudaMemcpyAsync] (to, from, size, direction: u32, stream) => cpu.submit(stream, cpu.copy(to, from, size, direction)?);
    [cudaMemcpyPeer] (to, first: i32, from, second: i32, size)
        => the_device(first).and(the_device(second)).and_then(|()| cpu.now(cpu.copy(to, from, size, DEVICE_TO_DEVICE)?));
    [cudaMemcpy2D] (to, to_pitch, from, from_pitch, width, height, direction: u32) => {
        let area = |start, pitch| Area { start, pitch, width, height };
        cpu.now(cpu.copy_area(area(to, to_pitch), area(from, from_pitch), direction)?)
    };
    [cudaMemcpy2DAsync] (to, to_pitch, from, from_pitch, width, height, direction: u32, stream) => {
        let area = |start, pitch| Area { start, pitch, width, height };
        cpu.submit(stream, cpu.copy_area(area(to, to_pitch), area(from, from_pitch), direction)?)
    };
    [cudaMemset] (start, byte: i32, size) => cpu.submit(DEFAULT, cpu.fill(Area::row(start, size), &[byte as u8])?);
    [cudaMemsetAsync] (start, byte: i32, size, stream) => cpu.submit(stream, cpu.fill(Area::row(start, size), &[byte as u8])?);
    [cudaMemset2D] (start, pitch, byte: i32, width, height)
        => cpu.submit(DEFAULT, cpu.fill(Area { start, pitch, width, height }, &[byte as u8])?);
    [cudaMemset2DAsync] (start, pitch, byte: i32, width, height, stream)
        => cpu.submit(stream, cpu.fill(Area { start, pitch, width, height }, &[byte as u8])?);

    [cudaGetSymbolAddress] (result: Pointer, symbol) => put(result, cpu.home(symbol)?.address);
    [cudaGetSymbolSize] (result: Pointer, symbol) => put(result, cpu.home(symbol)?.size);
    [cudaMemcpyToSymbol] (symbol, from, size, offset, direction: u32)
        => cpu.now(cpu.copy_to_symbol(Part { symbol, offset, size }, from, direction)?);
    [cudaMemcpyToSymbolAsync] (symbol, from, size, offset, direction: u32, stream)
        => cpu.submit(stream, cpu.copy_to_symbol(Part { symbol, offset, size }, from, direction)?);
    [cudaMemcpyFromSymbol] (to, symbol, size, offset, direction: u32)
        => cpu.now(cpu.copy_from_symbol(to, Part { symbol, offset, size }, direction)?);
    [cudaMemcpyFromSymbolAsync] (to, symbol, size, offset, direction: u32, stream)
        => cpu.submit(stream, cpu.copy_from_symbol(to, Part { symbol, offset, size }, direction)?);
}
