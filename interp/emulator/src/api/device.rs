//! Errors, queries and settings of the one device.

use super::{LAST_ERROR, offer, put};
use crate::access::Pointer;
use crate::status::{Result, Status, require};
use crate::streams::Until;
use crate::{Cpu, memory, properties, unpoisoned};

const HEAP_LIMIT: usize = 2;
/// `cudaDeviceMask`, and `cudaDeviceMapHost`, which is always set.
const DEVICE_FLAGS: u32 = 0xff;
const MAP_HOST: u32 = 8;

/// By `cudaLimit`: stack, `printf` buffer, heap, depth of nested launches, pending launches, L2 fetch
/// and persisting L2. Only the size of the heap has any effect.
pub(crate) struct Limits([usize; 7]);

impl Default for Limits {
    fn default() -> Self {
        Self([1024, 1 << 20, memory::DEFAULT_HEAP, 2, 2048, 64, 0])
    }
}

impl Limits {
    pub(crate) fn heap(&self) -> usize {
        self.0[HEAP_LIMIT]
    }

    fn get(&mut self, limit: u32) -> Result<&mut usize> {
        self.0
            .get_mut(limit as usize)
            .ok_or(Status::UnsupportedLimit)
    }
}

pub(super) fn the_device(number: i32) -> Result {
    require(number == 0, Status::InvalidDevice)
}

fn version(cpu: &Cpu) -> u32 {
    let (major, minor) = cpu.target.toolkit.version();
    major * 1000 + minor * 10
}

extern "C" fn take_last_error() -> i32 {
    LAST_ERROR.take().map_or(0, |status| status as i32)
}

extern "C" fn peek_at_last_error() -> i32 {
    LAST_ERROR.get().map_or(0, |status| status as i32)
}

pub(super) fn find_query(name: &str) -> Option<*const ()> {
    match name {
        "cudaGetLastError" => Some(take_last_error as _),
        "cudaPeekAtLastError" => Some(peek_at_last_error as _),
        _ => find_plain::<false>(name),
    }
}

functions! {
    find_plain, without_context, cpu;

    [cudaDriverGetVersion, cudaRuntimeGetVersion] (result: Pointer) => put(result, version(cpu));
    [cudaGetDeviceCount] (result: Pointer) => put(result, 1);
    [cudaGetDevice, cudaChooseDevice] (result: Pointer) => put(result, 0);
    [cudaSetDevice, cudaInitDevice] (device: i32) => the_device(device);
    [cudaGetDeviceProperties, cudaGetDeviceProperties_v2] (result: Pointer, device: i32) => {
        let result = result.required()?;
        the_device(device).and_then(|()| properties::write(result, &cpu.target))
    };
    [cudaDeviceGetAttribute] (result: Pointer, attribute: i32, device: i32) => {
        the_device(device)?;
        put(result, properties::attribute(cpu.target.sm, attribute).ok_or(Status::InvalidValue)?)
    };
    [cudaDeviceCanAccessPeer] (result: Pointer, device: i32, peer: i32) => {
        the_device(device).and(the_device(peer))?;
        put(result, 0)
    };
    [cudaDeviceReset] () => {
        cpu.reset();
        Ok(())
    };
}

functions! {
    find, with_context, cpu;

    [cudaDeviceSynchronize, cudaThreadSynchronize] () => cpu.wait(Until::AllDone);
    [cudaDeviceGetLimit] (result: Pointer, limit: u32) => put(result, *cpu.state().limits.get(limit)?);
    [cudaDeviceSetLimit] (limit: u32, value) => cpu.state().limits.get(limit).map(|limit| *limit = value);
    [cudaMemGetInfo] (free: Pointer, total: Pointer) => {
        offer(free, memory::capacity() - unpoisoned(cpu.memory.read()).used)?;
        offer(total, memory::capacity())
    };
    [cudaDeviceGetStreamPriorityRange] (least: Pointer, greatest: Pointer) => offer(least, 0).and(offer(greatest, super::streams::HIGHEST_PRIORITY));
    [cudaDeviceEnablePeerAccess, cudaDeviceDisablePeerAccess] () => Err(Status::InvalidDevice);
    [cudaSetDeviceFlags] (flags: u32) => require(flags & !DEVICE_FLAGS == 0, Status::InvalidValue).map(|()| cpu.state().device_flags = flags);
    [cudaGetDeviceFlags] (result: Pointer) => put(result, cpu.state().device_flags | MAP_HOST);
    [cudaDeviceSetCacheConfig] (choice: u32) => require(choice < 4, Status::InvalidValue).map(|()| cpu.state().cache_preference = choice);
    [cudaDeviceGetCacheConfig] (result: Pointer) => put(result, cpu.state().cache_preference);
    // These tune a GPU, and change no result.
    [cudaDeviceSetSharedMemConfig, cudaProfilerStart, cudaProfilerStop, cudaCtxResetPersistingL2Cache] () => Ok(());
}
