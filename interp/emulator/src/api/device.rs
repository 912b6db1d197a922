//! Errors, the choice of a device, and its properties, flags and peers.

use super::{LAST_ERROR, answer, offer, put};
use crate::access::Pointer;
use crate::handles::CURRENT_DEVICE;
use crate::status::{Result, Status, require, valid};
use crate::streams::Until;
use crate::work::IN_HOST_FUNCTION;
use crate::{Cpu, devices, memory, properties, unpoisoned};

/// `cudaDeviceMask`, `cudaDeviceScheduleMask`, and `cudaDeviceMapHost`, which is always set.
const DEVICE_FLAGS: u32 = 0xff;
const SCHEDULE: u32 = 7;
const MAP_HOST: u32 = 8;
/// These may be given, and mean nothing.
const UNUSED: u32 = 0x60;

impl Cpu {
    fn set_flags(&self, flags: u32) -> Result {
        valid(flags & !DEVICE_FLAGS == 0 && (flags & SCHEDULE).count_ones() <= 1)?;
        self.state().device_flags = flags & !UNUSED;
        Ok(())
    }

    fn set_peer_access(&self, peer: i32, is_enabled: bool) -> Result {
        let peer = devices::numbered(peer)?.number;
        require(
            peer != self.number || !is_enabled,
            Status::PeerAccessUnsupported,
        )?;
        let peers = &mut unpoisoned(self.memory.write()).peers[self.number];
        match (*peers >> peer & 1 == 1, is_enabled) {
            (true, true) => Err(Status::PeerAccessAlreadyEnabled),
            (false, false) => Err(Status::PeerAccessNotEnabled),
            _ => {
                *peers ^= 1 << peer;
                Ok(())
            }
        }
    }
}

fn are_peers(device: i32, peer: i32) -> Result<bool> {
    Ok(devices::numbered(device)?.number != devices::numbered(peer)?.number)
}

fn bus_id(device: usize) -> String {
    format!(
        "0000:{:02X}:00.0",
        properties::bus_of(devices::slot_of(device))
    )
}

fn device_on_bus(id: Pointer) -> Result<usize> {
    let id = id.string()?;
    let mut numbers: Vec<_> = id
        .split([':', '.'])
        .map(|part| u32::from_str_radix(part, 16).ok())
        .collect();
    valid((3..=4).contains(&numbers.len()) && !numbers.contains(&None))?;
    // Either the domain or the function may be left out.
    if id.matches(':').count() == 1 {
        numbers.insert(0, Some(0));
    }
    let is_there = |&device: &usize| {
        let bus = properties::bus_of(devices::slot_of(device));
        numbers
            .iter()
            .zip([0, bus, 0, 0])
            .all(|(&given, own)| given == Some(own))
    };
    (0..devices::count())
        .find(is_there)
        .ok_or(Status::InvalidDevice)
}

extern "C" fn take_last_error() -> i32 {
    LAST_ERROR.take().map_or(0, |status| status as i32)
}

extern "C" fn peek_at_last_error() -> i32 {
    LAST_ERROR.get().map_or(0, |status| status as i32)
}

extern "C" fn count_devices(result: Pointer) -> i32 {
    answer(|| put(result, devices::count() as u32).and(devices::numbered(0).map(drop)))
}

extern "C" fn version(result: Pointer) -> i32 {
    answer(|| {
        let any = devices::all().pop().ok_or(Status::NoDevice)?;
        let (major, minor) = any.target.toolkit.version();
        put(result, major * 1000 + minor * 10)
    })
}

/// Those that work even if no device is visible.
pub(super) fn without_device() -> Vec<super::Function> {
    vec![
        (&["cudaGetLastError"], take_last_error as _),
        (&["cudaPeekAtLastError"], peek_at_last_error as _),
        (&["cudaGetDeviceCount"], count_devices as _),
        (
            &["cudaDriverGetVersion", "cudaRuntimeGetVersion"],
            version as _,
        ),
    ]
}

functions! {
    queries, without_context, cpu;

    [cudaGetDevice] (result: Pointer) => require(!IN_HOST_FUNCTION.get(), Status::NotPermitted).and_then(|()| put(result, cpu.number as u32));
    // They are all alike.
    [cudaChooseDevice] (result: Pointer, wanted: Pointer) => wanted.required().and_then(|_| put(result, 0));
    [cudaSetDevice] (device: i32) => devices::numbered(device).map(|device| CURRENT_DEVICE.set(device.number));
    [cudaSetValidDevices] (list: Pointer, count: i32) => {
        valid((0..=devices::count() as i32).contains(&count))?;
        let list = list.list::<i32>(count as usize)?.into_iter().map(devices::numbered);
        let list = list.collect::<Result<Vec<_>>>()?;
        list.iter().take(1).for_each(|first| CURRENT_DEVICE.set(first.number));
        Ok(())
    };
    [cudaInitDevice] (device: i32, device_flags: u32, flags: u32) => {
        let device = devices::numbered(device)?;
        if flags & 1 == 1 { device.set_flags(device_flags) } else { Ok(()) }
    };
    [cudaGetDeviceProperties] (result: Pointer, device: i32) => {
        let (result, device) = (result.required()?, devices::numbered(device)?);
        properties::write(result, &cpu.target, devices::slot_of(device.number))
    };
    [cudaDeviceGetAttribute] (result: Pointer, attribute: i32, device: i32) => {
        let slot = devices::slot_of(devices::numbered(device)?.number);
        put(result, properties::attribute(cpu.target.sm, slot, attribute).ok_or(Status::InvalidValue)?)
    };
    [cudaDeviceGetPCIBusId] (result: Pointer, room: i32, device: i32) => {
        let (mut id, room) = (bus_id(devices::numbered(device)?.number), room.max(0) as usize);
        valid(room > 0)?;
        let fits = id.len() < room;
        id.truncate(room - 1);
        id.push('\0');
        result.span(id.len())?.write_bytes(0, id.as_bytes());
        valid(fits)
    };
    [cudaDeviceGetByPCIBusId] (result: Pointer, id: Pointer) => put(result, device_on_bus(id)? as u32);
    [cudaDeviceCanAccessPeer] (result: Pointer, device: i32, peer: i32) => put(result, u32::from(are_peers(device, peer)?));
    [cudaDeviceGetP2PAttribute] (result: Pointer, attribute: usize, device: i32, peer: i32) => {
        // The rank of the link, access, native atomics, access to arrays, and partial atomics.
        let value = [0, 1, 1, 1, 0].get((attribute as u32 as usize).wrapping_sub(1));
        result.required().and(require(are_peers(device, peer)?, Status::InvalidDevice))?;
        put::<u32>(result, *value.ok_or(Status::InvalidValue)?)
    };
    [cudaGetDeviceFlags] (result: Pointer) => put(result, cpu.state().device_flags | MAP_HOST);
    [cudaDeviceReset] () => {
        cpu.reset();
        Ok(())
    };
}

functions! {
    table, with_context, cpu;

    [cudaDeviceSynchronize] () => {
        cpu.wait(Until::AllDone)?;
        cpu.objects().pools.release_spare(cpu.number);
        Ok(())
    };
    [cudaMemGetInfo] (free: Pointer, total: Pointer) => {
        offer(free, memory::capacity().saturating_sub(unpoisoned(cpu.memory.read()).used[cpu.number]))?;
        offer(total, memory::capacity())
    };
    [cudaDeviceGetStreamPriorityRange] (least: Pointer, greatest: Pointer) => offer(least, 0).and(offer(greatest, super::attributes::HIGHEST_PRIORITY));
    [cudaDeviceEnablePeerAccess] (peer: i32, flags: u32) => devices::numbered(peer).and(valid(flags == 0)).and_then(|()| cpu.set_peer_access(peer, true));
    [cudaDeviceDisablePeerAccess] (peer: i32) => cpu.set_peer_access(peer, false);
    [cudaSetDeviceFlags] (flags: u32) => cpu.set_flags(flags);
    [cudaDeviceSetCacheConfig] (choice: u32) => valid(choice < 4).map(|()| cpu.state().cache_preference = choice);
    [cudaDeviceGetCacheConfig] (result: Pointer) => put(result, cpu.state().cache_preference);
    // The banks of shared memory always have four bytes.
    [cudaDeviceSetSharedMemConfig] (choice: u32) => valid(choice < 3);
    [cudaDeviceGetSharedMemConfig] (result: Pointer) => put(result, 1);
    // These tune a GPU, and change no result.
    [cudaProfilerStart, cudaProfilerStop, cudaCtxResetPersistingL2Cache] () => Ok(());
}
