//! Launches: their checks, and the copy of their arguments.

mod attributes;
mod from_device;

use std::cell::RefCell;
use std::sync::Arc;

use warplit_device::Loader;

use super::put;
use crate::Cpu;
use crate::access::{Pointer, Span};
use crate::geometry::{Dim3, Geometry};
use crate::lower::Shape;
use crate::properties::{self, MAX_THREADS};
use crate::run::Compiled;
use crate::status::{Result, Status, require, valid};
use crate::work::{Kernel, Work};

/// The values of `cudaLaunchAttributeID` that change how a kernel runs, and the highest of CUDA 13.0.
const COOPERATIVE: u32 = 2;
const CLUSTER_SIZE: u32 = 4;
const LAST_ATTRIBUTE: u32 = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Plain,
    /// All blocks are resident at once, and may wait for each other.
    Cooperative,
}

/// How a kernel is to be launched.
#[derive(Clone, Copy)]
struct Request {
    geometry: Geometry,
    /// The sides of each cluster, as they were given.
    cluster: Option<[u32; 3]>,
    mode: Mode,
}

/// The address that stands for a kernel, its name, and its quick version.
type Found = (usize, String, Arc<Compiled>);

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

impl Configuration {
    fn request(self) -> Result<Request> {
        let mut request = Request {
            geometry: Geometry {
                grid: self.grid,
                block: self.block,
                dynamic_shared: self.dynamic_shared,
            },
            cluster: None,
            mode: Mode::Plain,
        };
        for Attribute { id, value, .. } in self.attributes.list(self.count as usize)? {
            match id {
                COOPERATIVE if value[0] != 0 => request.mode = Mode::Cooperative,
                CLUSTER_SIZE => request.cluster = value.first_chunk().copied(),
                _ => valid(id <= LAST_ATTRIBUTE)?,
            }
        }
        Ok(request)
    }
}

/// In units that are aligned for any argument. `sources` has the bytes of each.
fn pack_arguments(shape: &Shape, sources: impl Iterator<Item = Result<Span>>) -> Result<Vec<u128>> {
    let mut arguments = vec![0u128; shape.arguments_size() / size_of::<u128>() + 1];
    for (source, &(offset, _)) in sources.zip(&shape.parameters) {
        source?.copy_into(&mut arguments, offset);
    }
    Ok(arguments)
}

impl Cpu {
    fn kernel(&self, host_stub: usize) -> Result<Found> {
        self.refuse_foreign(host_stub)?;
        let name = self.code.lock().name_of_stub(host_stub).map(String::from);
        let name = name.ok_or(if host_stub == 0 {
            Status::InvalidDeviceFunction
        } else {
            Status::InvalidResourceHandle
        })?;
        let compiled = self.with_loader(|loader, code| loader.kernel(code, host_stub, &name));
        Ok((
            host_stub,
            name,
            compiled.ok_or(Status::InvalidDeviceFunction)?,
        ))
    }

    fn compiled(&self, host_stub: usize) -> Result<Arc<Compiled>> {
        self.kernel(host_stub).map(|(.., compiled)| compiled)
    }

    /// Checks a launch, and copies its arguments, to which `pointers` point.
    pub(super) fn prepare(
        &self,
        host_stub: usize,
        geometry: Geometry,
        pointers: Pointer,
        mode: Mode,
    ) -> Result<Work> {
        let request = Request {
            geometry,
            cluster: None,
            mode,
        };
        self.prepare_request(host_stub, request, pointers)
    }

    fn prepare_request(
        &self,
        host_stub: usize,
        request: Request,
        pointers: Pointer,
    ) -> Result<Work> {
        let found = self.kernel(host_stub)?;
        let kernel = found.2.clone();
        self.checked_launch(found, request, || {
            let parameters = &kernel.shape.parameters;
            let pointers = pointers.list::<Pointer>(parameters.len())?.into_iter();
            let sources = pointers
                .zip(parameters)
                .map(|(at, &(_, size))| at.span(size));
            pack_arguments(&kernel.shape, sources)
        })
    }

    fn checked_launch(
        &self,
        (host_stub, name, compiled): Found,
        request: Request,
        arguments: impl FnOnce() -> Result<Vec<u128>>,
    ) -> Result<Work> {
        let geometry = request.geometry;
        let (threads, shared) = (geometry.block.count(), geometry.dynamic_shared);
        self.check_sizes(geometry)?;
        valid(threads <= compiled.shape.max_threads.into())?;
        let cluster = self.cluster_of(&compiled, &request)?;
        let cooperative = request.mode == Mode::Cooperative;
        if cooperative {
            let each = self.occupancy(&compiled, threads as i32, shared)?;
            require(
                geometry.grid.count() <= (each * properties::MULTIPROCESSORS).into(),
                Status::CooperativeLaunchTooLarge,
            )?;
        }
        valid(shared <= self.max_dynamic_shared(&compiled))?;
        Ok(Work::Kernel(Box::new(Kernel {
            host_stub,
            name,
            compiled,
            geometry,
            cluster,
            arguments: arguments()?,
            cooperative,
            runtime: None,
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
}

pub(super) fn attributes<const PER_THREAD: bool>() -> Vec<super::Function> {
    attributes::table::<PER_THREAD>()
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
    [cudaLaunchKernelExC] (configuration: Pointer, kernel, pointers: Pointer) => {
        let configuration: Configuration = configuration.read()?;
        cpu.submit(configuration.stream, cpu.prepare_request(kernel, configuration.request()?, pointers)?)
    };
}
