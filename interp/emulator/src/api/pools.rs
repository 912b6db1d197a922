//! Memory that is allocated in the order of a stream or of a graph.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{Location, put};
use crate::access::Pointer;
use crate::graph::Action;
use crate::memory::Kind;
use crate::pools::{Gauge, Pool, Reservation};
use crate::status::{Result, Status, require, valid};
use crate::work::Work;
use crate::{Cpu, devices, unpoisoned};

/// `cudaMemAllocationTypePinned` and `cudaMemAllocationTypeManaged`.
const PINNED: u32 = 1;
const MANAGED: u32 = 2;
/// Of `cudaMemAccessFlags`.
const READ: u32 = 1;
const READ_WRITE: u32 = 3;

/// `cudaMemPoolProps`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Properties {
    kind: u32,
    handle_types: u32,
    location: Location,
    security: usize,
    limit: u64,
    reserved: [u64; 7],
}

/// `cudaMemAllocNodeParams`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct AllocationParameters<P = *const [u32; 3]> {
    properties: Properties,
    access: P,
    count: usize,
    size: usize,
    start: usize,
}

impl AllocationParameters {
    pub(super) fn of(action: &mut Action) -> Option<Self> {
        let Action::Allocate(reservation) = action else {
            return None;
        };
        Some(Self {
            properties: Properties {
                kind: PINNED,
                handle_types: 0,
                location: Location {
                    kind: Location::DEVICE,
                    id: reservation.device as i32,
                },
                security: 0,
                limit: 0,
                reserved: [0; 7],
            },
            access: reservation.access.as_ptr(),
            count: reservation.access.len(),
            size: reservation.size,
            start: reservation.start,
        })
    }
}

/// Applies each `cudaMemAccessDesc` to the `devices` that may use memory of `owner`.
fn grant(devices: &AtomicU32, owner: usize, access: &[[u32; 3]]) -> Result {
    for &[kind, id, flags] in access {
        let device = Location {
            kind,
            id: id as i32,
        }
        .device()
        .or(Err(Status::InvalidDevice))?;
        require(flags != READ, Status::NotSupported)?;
        require(
            device != owner || flags == READ_WRITE,
            Status::InvalidDevice,
        )?;
        match flags {
            0 => devices.fetch_and(!(1 << device), Relaxed),
            READ_WRITE => devices.fetch_or(1 << device, Relaxed),
            _ => return Err(Status::InvalidValue),
        };
    }
    Ok(())
}

impl Pool {
    /// Answers a `cudaMemPoolAttr`.
    fn describe(&self, attribute: u32, result: Pointer) -> Result {
        match attribute {
            1..=3 => put(
                result,
                u32::from(!self.reuse_forbidden[attribute as usize - 1]),
            ),
            4 => put(result, self.threshold),
            5 => put(result, self.reserved.now),
            6 => put(result, self.reserved.peak),
            7 => put(result, self.used.now),
            8 => put(result, self.used.peak),
            _ => Err(Status::InvalidValue),
        }
    }

    fn configure(&mut self, attribute: u32, value: Pointer) -> Result {
        let reset =
            |gauge: &mut Gauge| valid(value.read::<u64>()? == 0).map(|()| gauge.peak = gauge.now);
        match attribute {
            1..=3 => self.reuse_forbidden[attribute as usize - 1] = value.read::<u32>()? == 0,
            4 => self.threshold = value.read()?,
            6 => reset(&mut self.reserved)?,
            8 => reset(&mut self.used)?,
            _ => return Err(Status::InvalidValue),
        }
        Ok(())
    }
}

/// The `cudaMemPoolAttr` that means what a `cudaGraphMemAttributeType` does. Graphs count as
/// using all that they have reserved.
fn pool_attribute(of_graphs: u32) -> u32 {
    [5, 6, 5, 6].get(of_graphs as usize).map_or(0, |&same| same)
}

impl Cpu {
    /// The device of memory of this kind and place.
    fn pool_device(&self, kind: u32, location: Location) -> Result<usize> {
        if kind == MANAGED || (kind == PINNED && (Location::HOST..=4).contains(&location.kind)) {
            return Err(self.refuse("pools of host or managed memory"));
        }
        valid(kind == PINNED).and(location.device())
    }

    fn reserve(
        &self,
        size: usize,
        device: usize,
        access: Vec<[u32; 3]>,
    ) -> Result<Arc<Reservation>> {
        let devices = Arc::default();
        valid(size > 0).and(grant(&devices, device, &access))?;
        let (start, place) = (
            self.allocate(size, Kind::Device, "allocation")?,
            self.place(),
        );
        let mut memory = unpoisoned(self.memory.write());
        memory.assign(start, device, Some(devices));
        memory.reserve(start, &place)?;
        Ok(Arc::new(Reservation {
            start,
            size,
            device,
            access,
            memory: self.memory.clone(),
        }))
    }

    pub(super) fn allocation_action(&self, parameters: Pointer) -> Result<Action> {
        let given: AllocationParameters<Pointer> = parameters.read()?;
        let device = self.pool_device(given.properties.kind, given.properties.location)?;
        let reservation = self.reserve(given.size, device, given.access.list(given.count)?)?;
        put(
            parameters,
            AllocationParameters {
                start: reservation.start,
                ..given
            },
        )?;
        Ok(Action::Allocate(reservation))
    }

    /// The memory can be used at once, which the script may not rely on.
    fn allocate_in_order(
        &self,
        result: Pointer,
        size: usize,
        pool: Option<usize>,
        stream: usize,
    ) -> Result {
        put(result, 0usize)?;
        let device = self.device_of(stream)?.number;
        let mut objects = self.objects();
        let handle = pool.unwrap_or_else(|| objects.pools.current(device));
        let is_captured = objects.is_captured(stream)?;
        if !is_captured {
            objects.forbid_unsafe_call()?;
        }
        let pool = objects.pools.get(handle)?;
        let (device, access, room) = (
            pool.device,
            pool.access.clone(),
            pool.check_room(size as u64),
        );
        drop(objects);
        if size == 0 {
            return Ok(());
        } else if is_captured {
            let peers =
                (0..devices::count() as u32).filter(|peer| access.load(Relaxed) >> peer & 1 == 1);
            let reservation = self.reserve(
                size,
                device,
                peers
                    .map(|peer| [Location::DEVICE, peer, READ_WRITE])
                    .collect(),
            )?;
            put(result, reservation.start)?;
            return self
                .objects()
                .capture_node(stream, Action::Allocate(reservation))
                .map(drop);
        }
        let start = room.and_then(|()| self.allocate(size, Kind::Device, "allocation"))?;
        unpoisoned(self.memory.write()).assign(start, device, Some(access));
        self.objects().pools.take(handle, start, size as u64)?;
        put(result, start)
    }

    fn free_in_order(&self, start: usize, stream: usize) -> Result {
        let mut objects = self.objects();
        if start == 0 {
            return Ok(());
        } else if objects.is_captured(stream)? {
            return objects.capture_node(stream, Action::Free(start)).map(drop);
        }
        objects.forbid_unsafe_call()?;
        require(
            self.kind_at(start) != Some(Kind::Managed),
            Status::NotSupported,
        )?;
        let is_plain = || {
            let memory = unpoisoned(self.memory.read());
            let found = memory.holding(start).filter(|found| found.start == start);
            found.is_some_and(|found| found.kind == Kind::Device && found.access.is_none())
        };
        valid(objects.pools.give_back(start) || is_plain())?;
        drop(objects);
        self.note_caller(start, "freed");
        self.submit(stream, Work::Free(start))
    }

    fn choose_pool(&self, device: usize, pool: usize) -> Result {
        let pools = &mut self.objects().pools;
        valid(pools.get(pool)?.device == device).map(|()| pools.chosen[device] = Some(pool))
    }
}

fn number(device: i32) -> Result<usize> {
    devices::numbered(device).map(|device| device.number)
}

functions! {
    table, with_context, cpu;

    [cudaMallocAsync] (result: Pointer, size, stream) => cpu.allocate_in_order(result, size, None, stream);
    [cudaMallocFromPoolAsync] (result: Pointer, size, pool, stream) => cpu.allocate_in_order(result, size, Some(pool), stream);
    [cudaFreeAsync] (start, stream) => cpu.free_in_order(start, stream);

    [cudaMemPoolCreate] (result: Pointer, properties: Pointer) => {
        let (result, given) = (result.required()?, properties.read::<Properties>()?);
        let device = cpu.pool_device(given.kind, given.location)?;
        put(result, cpu.objects().pools.create(device, given.limit))
    };
    [cudaMemPoolDestroy] (pool) => cpu.objects().pools.destroy(pool);
    [cudaMemPoolTrimTo] (pool, kept: u64) => cpu.objects().pools.get(pool).map(|pool| pool.trim(kept));
    [cudaMemPoolGetAttribute] (pool, attribute: u32, result: Pointer) => cpu.objects().pools.get(pool)?.describe(attribute, result);
    [cudaMemPoolSetAttribute] (pool, attribute: u32, value: Pointer) => cpu.objects().pools.get(pool)?.configure(attribute, value);
    [cudaMemPoolSetAccess] (pool, access: Pointer, count) => {
        let mut objects = cpu.objects();
        let pool = objects.pools.get(pool)?;
        grant(&pool.access, pool.device, &access.list(count)?)
    };
    [cudaMemPoolGetAccess] (result: Pointer, pool, location: Pointer) => {
        let (device, mut objects) = (location.read::<Location>()?.device()?, cpu.objects());
        let pool = objects.pools.get(pool)?;
        let may_use = pool.device == device || pool.access.load(Relaxed) >> device & 1 == 1;
        put(result, if may_use { READ_WRITE } else { 0 })
    };

    [cudaDeviceGetDefaultMemPool] (result: Pointer, device: i32) => put(result, cpu.objects().pools.default_of(number(device)?));
    [cudaDeviceGetMemPool] (result: Pointer, device: i32) => put(result, cpu.objects().pools.current(number(device).or(Err(Status::InvalidValue))?));
    [cudaDeviceSetMemPool] (device: i32, pool) => cpu.choose_pool(number(device).or(Err(Status::InvalidValue))?, pool);
    [cudaMemGetDefaultMemPool] (result: Pointer, location: Pointer, kind: u32) => {
        let device = cpu.pool_device(kind, location.read()?)?;
        put(result, cpu.objects().pools.default_of(device))
    };
    [cudaMemGetMemPool] (result: Pointer, location: Pointer, kind: u32) => {
        let device = cpu.pool_device(kind, location.read()?)?;
        put(result, cpu.objects().pools.current(device))
    };
    [cudaMemSetMemPool] (location: Pointer, kind: u32, pool) => cpu.choose_pool(cpu.pool_device(kind, location.read()?)?, pool);

    [cudaDeviceGetGraphMemAttribute] (device: i32, attribute: u32, result: Pointer)
        => cpu.objects().pools.behind_graphs(number(device)?)?.describe(pool_attribute(attribute), result);
    [cudaDeviceSetGraphMemAttribute] (device: i32, attribute: u32, value: Pointer)
        => cpu.objects().pools.behind_graphs(number(device)?)?.configure(pool_attribute(attribute), value);
    [cudaDeviceGraphMemTrim] (device: i32) => cpu.objects().pools.behind_graphs(number(device)?).map(|pool| pool.trim(0));
}
