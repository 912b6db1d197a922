//! The device runtime: what a kernel launches, copies and asks.
//!
//! A grid's work is put off until the grid has ended, as CUDA allows. It is then done in the order
//! in which it was given, which satisfies every stream and event, and the tail launches come last.

use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::sync::{Arc, Mutex};

use warplit_device::Loader;

use super::{Mode, Request};
use crate::area::Area;
use crate::geometry::{Dim3, Geometry};
use crate::memory::Kind;
use crate::run::Compiled;
use crate::run::nested::{Call, Caller, DeviceRuntime, MAX_ARGUMENTS, address_of_kernel};
use crate::status::{Result, Status, require, valid};
use crate::work::{Kernel, Work};
use crate::{Cpu, devices, properties, unpoisoned};

/// `cudaStreamTailLaunch` and `cudaStreamFireAndForget`.
const TAIL: usize = 3;
const FIRE_AND_FORGET: usize = 4;
/// What every stream and event is given. Their order is kept without telling them apart.
const HANDLE: usize = 0x100;
const NON_BLOCKING: usize = 1;
const DISABLE_TIMING: usize = 2;
const DEVICE_TO_DEVICE: u32 = 3;
const DEFAULT_DIRECTION: u32 = 4;

/// The kernels that one launch from the host can lead to, by their addresses in device code.
type Family = HashMap<usize, (String, Arc<Compiled>)>;

/// The device runtime, for one grid.
struct Grid {
    cpu: Arc<Cpu>,
    family: Arc<Family>,
    /// Each with whether it is a tail launch.
    given: Mutex<Vec<(bool, Work)>>,
    /// By the indices of a thread and of its block.
    last_errors: Mutex<HashMap<[Dim3; 2], Status>>,
}

impl Cpu {
    /// Runs `kernel` and all that comes of it, each piece by `perform`.
    pub(crate) fn run_family(
        &self,
        kernel: &Kernel,
        mut perform: impl FnMut(&Work) -> Result,
    ) -> Result {
        let (cpu, family) = (
            devices::numbered(self.number)?,
            Arc::new(self.family_of(kernel)?),
        );
        let mut pending = vec![Work::Kernel(Box::new(kernel.clone()))];
        while let Some(mut work) = pending.pop() {
            let grid = Arc::new(Grid {
                cpu: cpu.clone(),
                family: family.clone(),
                given: Mutex::default(),
                last_errors: Mutex::default(),
            });
            if let Work::Kernel(kernel) = &mut work {
                kernel.runtime = Some(grid.clone());
            }
            perform(&work)?;
            let mut given = std::mem::take(&mut *unpoisoned(grid.given.lock()));
            given.sort_by_key(|&(is_tail, _)| is_tail);
            pending.extend(given.into_iter().rev().map(|(_, work)| work));
        }
        Ok(())
    }

    /// They are compiled beforehand, since a kernel's thread has too small a stack for that.
    fn family_of(&self, kernel: &Kernel) -> Result<Family> {
        let (mut family, mut pending) = (Family::new(), kernel.compiled.shape.children.clone());
        while let Some(name) = pending.pop() {
            let address = address_of_kernel(&name);
            if let std::collections::hash_map::Entry::Vacant(place) = family.entry(address) {
                let compiled = self.with_loader(|loader, code| loader.kernel(code, address, &name));
                let compiled = compiled.ok_or(Status::InvalidDeviceFunction)?;
                pending.extend(compiled.shape.children.iter().cloned());
                place.insert((name, compiled));
            }
        }
        Ok(family)
    }
}

fn put<T: Copy>(caller: &Caller, address: usize, value: T) -> Result {
    let place = caller.bytes(address, size_of::<T>());
    place
        .map(|place| place.write(0, value))
        .ok_or(Status::InvalidValue)
}

fn get<T: Copy>(caller: &Caller, address: usize) -> Result<T> {
    let place = caller.bytes(address, size_of::<T>());
    place.map(|place| place.read(0)).ok_or(Status::InvalidValue)
}

impl DeviceRuntime for Grid {
    fn answer(&self, caller: &Caller, call: Call, arguments: [usize; MAX_ARGUMENTS]) -> usize {
        let (errors, thread) = (|| unpoisoned(self.last_errors.lock()), caller.position());
        let code = |status: Option<Status>| status.map_or(0, |status| status as usize);
        let outcome = match call {
            Call::GetLastError => return code(errors().remove(&thread)),
            Call::PeekAtLastError => return code(errors().get(&thread).copied()),
            Call::GetErrorName => return self.text("cudaGetErrorName", arguments[0]),
            Call::GetErrorString => return self.text("cudaGetErrorString", arguments[0]),
            Call::GetParameterBuffer => return self.buffer(arguments[1]),
            _ => self.perform(caller, call, arguments),
        };
        if let Err(status) = outcome {
            errors().insert(thread, status);
        }
        code(outcome.err())
    }
}

impl Grid {
    fn perform(&self, caller: &Caller, call: Call, arguments: [usize; MAX_ARGUMENTS]) -> Result {
        let (cpu, [first, second, third, fourth, fifth, _]) = (&self.cpu, arguments);
        let is_named = |stream| valid(![TAIL, FIRE_AND_FORGET].contains(&stream));
        match call {
            Call::LaunchDevice => self.launch(caller, arguments),
            Call::StreamCreateWithFlags => {
                valid(second <= NON_BLOCKING).and_then(|()| put(caller, first, HANDLE))
            }
            Call::EventCreateWithFlags => {
                valid(second == DISABLE_TIMING).and_then(|()| put(caller, first, HANDLE))
            }
            Call::StreamDestroy | Call::StreamWaitEvent => is_named(first),
            Call::EventRecord | Call::EventRecordWithFlags => is_named(second),
            Call::Malloc => {
                let address = caller.allocate(second);
                require(address != 0, Status::MemoryAllocation)?;
                put(caller, first, address)
            }
            Call::Free if first != 0 => self.free(first),
            Call::MemcpyAsync => {
                let is_inside = [DEVICE_TO_DEVICE, DEFAULT_DIRECTION].contains(&(fourth as u32));
                require(is_inside, Status::InvalidMemcpyDirection)?;
                let [to, from] = [first, second].map(|start| Area::row(start, third));
                self.give(fifth, Work::Copy(cpu.transfer(to, from, DEVICE_TO_DEVICE)?))
            }
            Call::MemsetAsync => {
                self.give(fourth, cpu.fill(Area::row(first, third), &[second as u8])?)
            }
            Call::GetDevice => put(caller, first, cpu.number as u32),
            Call::GetDeviceCount => put(caller, first, devices::count() as u32),
            Call::DeviceGetAttribute => {
                let slot = devices::slot_of(devices::numbered(third)?.number);
                let value = properties::attribute(cpu.target.sm, slot, second as i32);
                put(caller, first, value.ok_or(Status::InvalidValue)?)
            }
            Call::DeviceGetLimit => put(
                caller,
                first,
                cpu.state().limits.get(second, cpu.target.sm)?,
            ),
            Call::FuncGetAttributes => put(
                caller,
                first,
                cpu.function_attributes(&self.kernel(second)?.1),
            ),
            Call::OccupancyMaxActiveBlocksPerMultiprocessor
            | Call::OccupancyMaxActiveBlocksPerMultiprocessorWithFlags => put(
                caller,
                first,
                cpu.occupancy(&self.kernel(second)?.1, third as i32, fourth)?,
            ),
            _ => Ok(()),
        }
    }

    fn kernel(&self, address: usize) -> Result<&(String, Arc<Compiled>)> {
        let unknown = || {
            self.cpu
                .refuse("a launch from device code of a kernel that it does not name")
        };
        self.family.get(&address).ok_or_else(unknown)
    }

    fn give(&self, stream: usize, work: Work) -> Result {
        unpoisoned(self.given.lock()).push((stream == TAIL, work));
        Ok(())
    }

    /// Null if there is no memory.
    fn buffer(&self, size: usize) -> usize {
        let origin = "buffer of a launch's arguments".into();
        let mut memory = unpoisoned(self.cpu.memory.write());
        memory
            .allocate(size.max(1), Kind::Heap, origin)
            .unwrap_or(0)
    }

    fn free(&self, address: usize) -> Result {
        let place = self.cpu.place();
        unpoisoned(self.cpu.memory.write()).free(address, &[Kind::Heap], &place)
    }

    fn launch(&self, caller: &Caller, arguments: [usize; MAX_ARGUMENTS]) -> Result {
        let [address, buffer, grid, block, dynamic_shared, stream] = arguments;
        let (name, compiled) = self.kernel(address)?.clone();
        let (shape, mut end) = (&compiled.shape, 0usize);
        let next = |(&(_, size), &alignment): (&(usize, usize), &usize)| {
            end = end.next_multiple_of(alignment) + size;
            caller
                .bytes(buffer + end - size, size)
                .ok_or(Status::InvalidValue)
        };
        let packed = super::pack_arguments(
            shape,
            shape.parameters.iter().zip(&shape.alignments).map(next),
        );
        if buffer != 0 {
            self.free(buffer)?;
        }
        let request = Request {
            geometry: Geometry {
                grid: get(caller, grid)?,
                block: get(caller, block)?,
                dynamic_shared,
            },
            cluster: None,
            mode: Mode::Plain,
        };
        let work = self
            .cpu
            .checked_launch((address, name, compiled.clone()), request, || packed);
        let work = work.map_err(|status| match status {
            Status::InvalidValue => Status::InvalidConfiguration,
            other => other,
        });
        self.give(stream, work?)
    }

    /// What the host's function `name` says of an error code, where device code may read it.
    fn text(&self, name: &str, code: usize) -> usize {
        let Some(function) = crate::api::find(name, &self.cpu.target.toolkit) else {
            return 0;
        };
        #[allow(unsafe_code)]
        // SAFETY: both functions take a code, and give a C string that lasts.
        let text = unsafe {
            let function =
                std::mem::transmute::<usize, extern "C" fn(u32) -> *const c_char>(function);
            CStr::from_ptr(function(code as u32)).to_bytes_with_nul()
        };
        let start = text.as_ptr() as usize;
        unpoisoned(self.cpu.memory.write()).add(
            start,
            text.len(),
            Kind::Literal,
            "constant".into(),
        );
        start
    }
}
