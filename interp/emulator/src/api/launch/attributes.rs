//! What can be asked and set about a kernel, and how many of its blocks fit.

use super::{Configuration, Request};
use crate::access::Pointer;
use crate::api::put;
use crate::geometry::Dim3;
use crate::loader::Tuning;
use crate::properties::{self, DEFAULT_SHARED, MAX_THREADS, MULTIPROCESSORS, WARP_SIZE};
use crate::run::{Compiled, shared};
use crate::status::{Result, Status, require, valid};
use crate::{Cpu, unpoisoned};

/// The values of `cudaFuncAttribute`.
const MAX_DYNAMIC_SHARED: u32 = 8;
const CARVEOUT: u32 = 9;
const CLUSTER_WIDTH: u32 = 11;
const CLUSTER_DEPTH: u32 = 13;
const LARGE_CLUSTERS: u32 = 14;
const CLUSTER_POLICY: u32 = 15;
/// The carveout until it is set.
const NO_CARVEOUT: i32 = -1;
/// The most blocks in a cluster, and with `LARGE_CLUSTERS`, as on an H100.
const MAX_CLUSTER: u32 = 8;
const MAX_LARGE_CLUSTER: u32 = 16;
const FIRST_WITH_CLUSTERS: u32 = 90;

/// The start of a `cudaFuncAttributes`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct FunctionAttributes {
    shared: usize,
    constant_and_local: [usize; 2],
    max_threads: u32,
    registers: u32,
    ptx_and_binary: [u32; 2],
    cache_mode: u32,
    max_dynamic_shared: u32,
    carveout: i32,
    has_fixed_cluster: u32,
    cluster: [u32; 3],
    cluster_policy: u32,
    allows_large_clusters: u32,
}

/// How a multiprocessor shares out its shared memory.
struct SharedMemory {
    size: usize,
    /// What the driver takes in each block.
    reserved: usize,
    unit: usize,
}

impl SharedMemory {
    fn of(sm: u32) -> Self {
        let (reserved, unit) = if sm >= 80 { (1024, 128) } else { (0, 256) };
        Self {
            size: properties::max_shared(sm) + reserved,
            reserved,
            unit,
        }
    }
}

impl Cpu {
    fn tuning(&self, kernel: &Compiled) -> Tuning {
        unpoisoned(self.loaded.lock()).versions(kernel).tuning
    }

    pub(super) fn max_dynamic_shared(&self, kernel: &Compiled) -> usize {
        let allowed = self.tuning(kernel).max_dynamic_shared;
        allowed.unwrap_or(DEFAULT_SHARED.saturating_sub(kernel.shape.static_shared_size()))
    }

    /// The sides that its clusters must have, or zeros.
    fn required_cluster(&self, kernel: &Compiled) -> [u32; 3] {
        match &kernel.shape.cluster[..] {
            [] => self.tuning(kernel).cluster,
            sides => std::array::from_fn(|axis| sides.get(axis).copied().unwrap_or(1)),
        }
    }

    fn largest_cluster(&self, kernel: &Compiled) -> u32 {
        match self.tuning(kernel).allows_large_clusters {
            _ if self.target.sm < FIRST_WITH_CLUSTERS => 1,
            true => MAX_LARGE_CLUSTER,
            false => MAX_CLUSTER,
        }
    }

    /// The size of a launch's clusters, if it has any.
    pub(super) fn cluster_of(&self, kernel: &Compiled, request: &Request) -> Result<Option<Dim3>> {
        let sizes = [
            request.cluster.unwrap_or_default(),
            self.required_cluster(kernel),
        ];
        let mut sizes = sizes.into_iter().filter(|sides| *sides != [0; 3]);
        let Some(sides @ [x, y, z]) = sizes.next() else {
            return Ok(None);
        };
        let (size, largest) = (Dim3(x, y, z), self.largest_cluster(kernel));
        let is_possible = sizes.all(|other| other == sides)
            && size.fits([largest; 3])
            && size.count() <= largest.into()
            && request.geometry.grid.within(size).sides() == [0; 3];
        require(is_possible, Status::InvalidClusterSize)?;
        match shared::can_map(kernel.shape.shared.len(), size.count() as usize) {
            true => Ok(Some(size)),
            false => Err(self.refuse("so many __shared__ variables in so large a cluster")),
        }
    }

    /// How many blocks one multiprocessor holds. As on a GPU, `__launch_bounds__` does not count.
    pub(super) fn occupancy(
        &self,
        kernel: &Compiled,
        threads: i32,
        dynamic_shared: usize,
    ) -> Result<u32> {
        valid(threads > 0)?;
        if threads as u32 > MAX_THREADS || dynamic_shared > self.max_dynamic_shared(kernel) {
            return Ok(0);
        }
        let memory = SharedMemory::of(self.target.sm);
        let each = kernel.shape.static_shared_size() + dynamic_shared + memory.reserved;
        let by_shared = memory.size / each.max(1).next_multiple_of(memory.unit);
        let (max_threads, max_blocks) = properties::capacity(self.target.sm);
        let by_threads = max_threads / (threads as u32).next_multiple_of(WARP_SIZE);
        Ok(by_threads.min(by_shared as u32).min(max_blocks))
    }

    /// The dynamic shared memory of each of `blocks`. The runtime leaves out what the driver takes.
    fn room_for(&self, kernel: &Compiled, blocks: i32, threads: i32) -> Result<usize> {
        valid((1..=self.occupancy(kernel, threads, 0)? as i32).contains(&blocks))?;
        let memory = SharedMemory::of(self.target.sm);
        let each = memory.size / blocks as usize / memory.unit * memory.unit;
        let room = each.saturating_sub(kernel.shape.static_shared_size());
        Ok(room.min(self.max_dynamic_shared(kernel)))
    }

    fn active_clusters(&self, kernel: &Compiled, request: &Request) -> Result<u32> {
        let size = self
            .cluster_of(kernel, request)?
            .ok_or(Status::InvalidClusterSize)?;
        let (threads, shared) = (
            request.geometry.block.count(),
            request.geometry.dynamic_shared,
        );
        let each = self.occupancy(kernel, threads.try_into().unwrap_or(i32::MAX), shared)?;
        Ok(each * MULTIPROCESSORS / size.count() as u32)
    }

    pub(super) fn function_attributes(&self, kernel: &Compiled) -> FunctionAttributes {
        let (shape, tuning) = (&kernel.shape, self.tuning(kernel));
        FunctionAttributes {
            shared: shape.static_shared_size(),
            constant_and_local: [0; 2],
            max_threads: shape.max_threads,
            // As many as let a multiprocessor fill up.
            registers: 32,
            ptx_and_binary: [self.target.sm; 2],
            cache_mode: 0,
            max_dynamic_shared: self.max_dynamic_shared(kernel) as u32,
            carveout: tuning.carveout.unwrap_or(NO_CARVEOUT),
            has_fixed_cluster: (!shape.cluster.is_empty()).into(),
            cluster: self.required_cluster(kernel),
            cluster_policy: tuning.cluster_policy,
            allows_large_clusters: tuning.allows_large_clusters.into(),
        }
    }

    fn set_attribute(&self, kernel: &Compiled, attribute: u32, value: i32) -> Result {
        let (mut tuning, shape) = (self.tuning(kernel), &kernel.shape);
        let up_to =
            |most: usize| valid((0..=most as i64).contains(&value.into())).map(|()| value as u32);
        match attribute {
            MAX_DYNAMIC_SHARED => {
                let most = properties::max_shared(self.target.sm) - shape.static_shared_size();
                tuning.max_dynamic_shared = Some(up_to(most)? as usize);
            }
            CARVEOUT if value == NO_CARVEOUT => tuning.carveout = None,
            CARVEOUT => tuning.carveout = Some(up_to(100)? as i32),
            CLUSTER_WIDTH..=CLUSTER_DEPTH => {
                let (axis, side) = (
                    (attribute - CLUSTER_WIDTH) as usize,
                    up_to(i32::MAX as usize)?,
                );
                valid(shape.cluster.is_empty() || self.required_cluster(kernel)[axis] == side)?;
                tuning.cluster[axis] = side;
            }
            LARGE_CLUSTERS => tuning.allows_large_clusters = value != 0,
            CLUSTER_POLICY => tuning.cluster_policy = up_to(2)?,
            _ => return Err(Status::InvalidValue),
        }
        unpoisoned(self.loaded.lock()).versions(kernel).tuning = tuning;
        Ok(())
    }
}

functions! {
    table, with_context, cpu;

    [cudaFuncGetAttributes] (result: Pointer, kernel) => put(result, cpu.function_attributes(&*cpu.compiled(kernel)?));
    [cudaFuncSetAttribute] (kernel, attribute: u32, value: i32) => cpu.set_attribute(&*cpu.compiled(kernel)?, attribute, value);
    [cudaFuncSetCacheConfig] (kernel, preference: u32) => cpu.compiled(kernel).and(valid(preference <= 3));
    [cudaFuncSetSharedMemConfig] (kernel, banks: u32) => cpu.compiled(kernel).and(valid(banks <= 2));
    [cudaOccupancyMaxActiveBlocksPerMultiprocessor] (result: Pointer, kernel, threads: i32, dynamic_shared)
        => put(result, cpu.occupancy(&*cpu.compiled(kernel)?, threads, dynamic_shared)?);
    [cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags] (result: Pointer, kernel, threads: i32, dynamic_shared, flags: u32) => {
        valid(flags <= 1)?;
        put(result, cpu.occupancy(&*cpu.compiled(kernel)?, threads, dynamic_shared)?)
    };
    [cudaOccupancyAvailableDynamicSMemPerBlock] (result: Pointer, kernel, blocks: i32, threads: i32)
        => put(result, cpu.room_for(&*cpu.compiled(kernel)?, blocks, threads)?);
    [cudaOccupancyMaxActiveClusters] (result: Pointer, kernel, configuration: Pointer)
        => put(result, cpu.active_clusters(&*cpu.compiled(kernel)?, &configuration.read::<Configuration>()?.request()?)?);
    [cudaOccupancyMaxPotentialClusterSize] (result: Pointer, kernel, configuration: Pointer) => {
        let kernel = cpu.compiled(kernel)?;
        cpu.cluster_of(&kernel, &configuration.read::<Configuration>()?.request()?)?;
        put(result, cpu.largest_cluster(&kernel))
    };
}
