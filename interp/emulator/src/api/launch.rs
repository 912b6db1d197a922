//! Launches, and questions about kernels.

use std::cell::RefCell;
use std::sync::Arc;

use warplit_device::Loader;

use super::put;
use crate::Cpu;
use crate::access::Pointer;
use crate::geometry::{Dim3, Geometry};
use crate::lower::Shape;
use crate::properties::{self, DEFAULT_SHARED, MAX_THREADS};
use crate::run::Compiled;
use crate::status::{Result, Status, require};
use crate::work::{Kernel, Work};

/// `cudaFuncAttributeMaxDynamicSharedMemorySize`.
const MAX_DYNAMIC_SHARED: u32 = 8;
/// `cudaFuncAttributePreferredSharedMemoryCarveout`, and its value until it is set.
const CARVEOUT: u32 = 9;
const NO_CARVEOUT: i32 = -1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Plain,
    /// All blocks are resident at once, and may wait for each other.
    Cooperative,
}

thread_local! {
    /// What `<<<...>>>` gave, with the stream. Launches nest in each other's arguments.
    static CONFIGURATIONS: RefCell<Vec<(Geometry, usize)>> = const { RefCell::new(Vec::new()) };
}

/// `cudaLaunchConfig_t`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Configuration {
    grid: Dim3,
    block: Dim3,
    dynamic_shared: usize,
    stream: usize,
    attributes: Pointer,
    count: u32,
}

/// `cudaLaunchAttribute`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Attribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

/// The start of a `cudaFuncAttributes`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct FunctionAttributes {
    shared: usize,
    constant_and_local: [usize; 2],
    max_threads: u32,
    registers: u32,
    ptx_and_binary: [u32; 2],
    cache_mode: u32,
    max_dynamic_shared: u32,
    carveout: i32,
    clusters: [u32; 7],
}

/// In units that are aligned for any argument.
fn pack_arguments(shape: &Shape, pointers: Pointer) -> Result<Vec<u128>> {
    let mut arguments = vec![0u128; shape.arguments_size() / size_of::<u128>() + 1];
    let pointers = pointers.list::<Pointer>(shape.parameters.len())?;
    for (pointer, &(offset, size)) in pointers.into_iter().zip(&shape.parameters) {
        pointer.span(size)?.copy_into(&mut arguments, offset);
    }
    Ok(arguments)
}

impl Cpu {
    fn kernel(&self, host_stub: usize) -> Result<(String, Arc<Compiled>)> {
        let name = self.code.lock().name_of_stub(host_stub).map(String::from);
        let name = name.ok_or(if host_stub == 0 {
            Status::InvalidDeviceFunction
        } else {
            Status::InvalidResourceHandle
        })?;
        let compiled = self.with_loader(|loader, code| loader.kernel(code, host_stub, &name));
        Ok((name, compiled.ok_or(Status::InvalidDeviceFunction)?))
    }

    fn compiled(&self, host_stub: usize) -> Result<Arc<Compiled>> {
        self.kernel(host_stub).map(|(_, compiled)| compiled)
    }

    fn max_dynamic_shared(&self, host_stub: usize, kernel: &Compiled) -> usize {
        let allowed = self.state().shared_allowed.get(&host_stub).copied();
        allowed.unwrap_or(DEFAULT_SHARED.saturating_sub(kernel.shape.static_shared_size()))
    }

    /// Checks a launch, and copies its arguments, to which `pointers` point.
    pub(super) fn prepare(
        &self,
        host_stub: usize,
        geometry: Geometry,
        pointers: Pointer,
        mode: Mode,
    ) -> Result<Work> {
        let Geometry {
            grid,
            block,
            dynamic_shared,
        } = geometry;
        self.check_sizes(geometry)?;
        let (name, compiled) = self.kernel(host_stub)?;
        let allowed = block.count() <= compiled.shape.max_threads.into()
            && dynamic_shared <= self.max_dynamic_shared(host_stub, &compiled);
        require(allowed, Status::InvalidValue)?;
        let mut sides = [grid.0, grid.1, grid.2]
            .into_iter()
            .zip(&compiled.shape.cluster);
        require(
            sides.all(|(side, &cluster)| cluster == 0 || side.is_multiple_of(cluster)),
            Status::InvalidClusterSize,
        )?;
        let cooperative = mode == Mode::Cooperative;
        if cooperative {
            let each = self.occupancy(&compiled, block.count() as u32, dynamic_shared);
            let resident = each * properties::MULTIPROCESSORS;
            require(
                grid.count() <= resident.into(),
                Status::CooperativeLaunchTooLarge,
            )?;
        }
        let arguments = pack_arguments(&compiled.shape, pointers)?;
        Ok(Work::Kernel(Box::new(Kernel {
            host_stub,
            name,
            compiled,
            geometry,
            cluster: None,
            arguments,
            cooperative,
        })))
    }

    /// Against the limits of the device, whatever the kernel.
    fn check_sizes(&self, Geometry { grid, block, .. }: Geometry) -> Result {
        let possible = grid.fits(properties::LARGEST_GRID)
            && block.fits(properties::LARGEST_BLOCK)
            && block.count() <= MAX_THREADS.into();
        // CUDA 13 leaves these checks to the driver, which has one code for them all.
        let status = match self.target.toolkit.version().0 {
            ..13 => Status::InvalidConfiguration,
            _ => Status::InvalidValue,
        };
        require(possible, status)
    }

    fn launch_configured(
        &self,
        configuration: Configuration,
        host_stub: usize,
        pointers: Pointer,
    ) -> Result {
        const COOPERATIVE: u32 = 2;
        const CLUSTER_SIZE: u32 = 4;
        let Configuration {
            grid,
            block,
            dynamic_shared,
            stream,
            attributes,
            count,
        } = configuration;
        let mut mode = Mode::Plain;
        for Attribute { id, value, .. } in attributes.list(count as usize)? {
            if id == COOPERATIVE && value[0] != 0 {
                mode = Mode::Cooperative;
            }
            if id == CLUSTER_SIZE && value[..3].iter().any(|&size| size > 1) {
                return Err(self.refuse("clusters of blocks"));
            }
        }
        let geometry = Geometry {
            grid,
            block,
            dynamic_shared,
        };
        self.submit(stream, self.prepare(host_stub, geometry, pointers, mode)?)
    }

    /// How many blocks one multiprocessor holds.
    fn occupancy(&self, kernel: &Compiled, threads: u32, dynamic_shared: usize) -> u32 {
        let shared = kernel
            .shape
            .static_shared_size()
            .saturating_add(dynamic_shared)
            .max(1);
        let by_shared = (properties::max_shared(self.target.sm) / shared) as u32;
        let (max_threads, max_blocks) = properties::capacity(self.target.sm);
        let by_threads = max_threads
            / threads
                .clamp(1, MAX_THREADS)
                .next_multiple_of(properties::WARP_SIZE);
        if threads > kernel.shape.max_threads {
            return 0;
        }
        by_threads.min(by_shared).min(max_blocks)
    }

    fn function_attributes(&self, host_stub: usize) -> Result<FunctionAttributes> {
        let kernel = self.compiled(host_stub)?;
        let carveout = self.state().carveouts.get(&host_stub).copied();
        Ok(FunctionAttributes {
            carveout: carveout.unwrap_or(NO_CARVEOUT),
            shared: kernel.shape.static_shared_size(),
            max_threads: kernel.shape.max_threads,
            // As many as let a multiprocessor fill up.
            registers: 32,
            ptx_and_binary: [self.target.sm; 2],
            max_dynamic_shared: self.max_dynamic_shared(host_stub, &kernel) as u32,
            ..Default::default()
        })
    }

    fn allow_shared(&self, host_stub: usize, size: i32) -> Result {
        let size = usize::try_from(size).or(Err(Status::InvalidValue))?;
        let total = self.compiled(host_stub)?.shape.static_shared_size() + size;
        require(
            total <= properties::max_shared(self.target.sm),
            Status::InvalidValue,
        )?;
        self.state().shared_allowed.insert(host_stub, size);
        Ok(())
    }
}

functions! {
    find_configuration, without_context, cpu;

    [__cudaPushCallConfiguration] (grid: Dim3, block: Dim3, dynamic_shared, stream) => {
        CONFIGURATIONS.with_borrow_mut(|all| all.push((Geometry { grid, block, dynamic_shared }, stream)));
        Ok(())
    };
    [__cudaPopCallConfiguration] (grid: Pointer, block: Pointer, dynamic_shared: Pointer, stream: Pointer) => {
        let (geometry, handle) = CONFIGURATIONS.with_borrow_mut(Vec::pop).ok_or(Status::MissingConfiguration)?;
        put(grid, geometry.grid).and(put(block, geometry.block))?;
        put(dynamic_shared, geometry.dynamic_shared).and(put(stream, handle))
    };
}

functions! {
    find, with_context, cpu;

    [cudaLaunchKernel] (kernel, grid: Dim3, block: Dim3, pointers: Pointer, dynamic_shared, stream)
        => cpu.submit(stream, cpu.prepare(kernel, Geometry { grid, block, dynamic_shared }, pointers, Mode::Plain)?);
    [cudaLaunchCooperativeKernel] (kernel, grid: Dim3, block: Dim3, pointers: Pointer, dynamic_shared, stream)
        => cpu.submit(stream, cpu.prepare(kernel, Geometry { grid, block, dynamic_shared }, pointers, Mode::Cooperative)?);
    [cudaLaunchKernelExC] (configuration: Pointer, kernel, pointers: Pointer) => cpu.launch_configured(configuration.read()?, kernel, pointers);

    [cudaFuncGetAttributes] (result: Pointer, kernel) => put(result, cpu.function_attributes(kernel)?);
    [cudaFuncSetAttribute] (kernel, attribute: u32, value: i32) => match attribute {
        MAX_DYNAMIC_SHARED => cpu.allow_shared(kernel, value),
        CARVEOUT => {
            cpu.compiled(kernel).and(require((NO_CARVEOUT..=100).contains(&value), Status::InvalidValue))?;
            cpu.state().carveouts.insert(kernel, value);
            Ok(())
        }
        _ => cpu.compiled(kernel).map(drop),
    };
    [cudaFuncSetCacheConfig, cudaFuncSetSharedMemConfig] (kernel) => cpu.compiled(kernel).map(drop);
    [cudaOccupancyMaxActiveBlocksPerMultiprocessor, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags]
    (result: Pointer, kernel, threads: u32, dynamic_shared) => {
        require(threads > 0, Status::InvalidValue)?;
        put(result, cpu.occupancy(&*cpu.compiled(kernel)?, threads, dynamic_shared))
    };
}
