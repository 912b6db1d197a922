//! The CPU as a device: `--device cpu`.
//!
//! A kernel is the IR that a GPU would get, lowered for this machine and run in a JIT of
//! its own. The CUDA runtime is replaced by our own. Most work is done as it is given,
//! but its output and its faults wait for a call that would wait for a GPU.

mod access;
mod api;
mod area;
mod capture;
mod conditions;
mod devices;
mod geometry;
mod graph;
mod handles;
mod loader;
mod lower;
mod memory;
mod pages;
mod pools;
mod properties;
mod run;
mod status;
mod streams;
mod texture;
mod timeline;
mod versions;
mod work;

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, LockResult, Mutex, MutexGuard, PoisonError, RwLock};

use loader::{CpuLoader, Home, Loaded};
use memory::{Kind, Memory};
use status::{Result, Status};
use timeline::{Point, Timeline};
use warplit_base::cache::Cache;
use warplit_base::checks::{Check, Checks};
use warplit_base::records::{Diagnostic, Place};
use warplit_base::settings::Settings;
use warplit_base::sites::{Frame, is_system_file};
use warplit_base::target::Target;
use warplit_device::{Code, Device, Error, Loader, SharedCode, Variables};
use warplit_llvm::backtrace::Backtrace;

/// An emulated device. Its locks are taken in the order of the fields, and none is held while a
/// kernel runs. What is behind an `Arc` is common to all devices.
pub struct Cpu {
    /// As the script counts.
    number: usize,
    code: SharedCode,
    loaded: Mutex<Loaded>,
    managed: Arc<Mutex<Variables<Home>>>,
    state: Mutex<Context>,
    objects: Arc<Mutex<Objects>>,
    timeline: Arc<Mutex<Timeline>>,
    memory: Arc<RwLock<Memory>>,
    target: Target,
    cache: Option<Cache>,
    checks: Checks,
    /// Whether warps must run in lockstep from the start, or never may.
    lockstep: Option<bool>,
}

struct Faulted {
    status: Status,
    /// Until a call has waited: the error, and the driver's words on standard error.
    report: Option<(Diagnostic, String)>,
}

/// What `cudaDeviceReset` forgets.
#[derive(Default)]
struct Context {
    fault: Option<Faulted>,
    /// What kernels have printed since the last wait.
    output: Vec<u8>,
    limits: api::Limits,
    /// Settings that tune a GPU, and are only read back here.
    device_flags: u32,
    cache_preference: u32,
}

/// What the script has handles for. A handle may be used whichever device is current.
#[derive(Default)]
struct Objects {
    streams: streams::Streams,
    graphs: graph::Graphs,
    /// Those under way, by their graph.
    captures: HashMap<usize, capture::Capture>,
    pools: pools::Pools,
    arrays: texture::Arrays,
    /// What was said of managed memory, by the start of its allocation.
    advice: HashMap<usize, Vec<api::Advice>>,
}

/// A panic under one of our locks ends the process, so none is ever seen poisoned.
fn unpoisoned<T>(result: LockResult<T>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
}

fn refusal(construct: &str) -> String {
    format!(
        "--device cpu cannot emulate {construct}; a test that needs a GPU says \
         'REQUIRES: cuda-hardware', or names the library that it needs"
    )
}

impl Cpu {
    /// Makes the devices that `settings` ask for, with nothing on them. The one that is returned
    /// speaks for all.
    pub fn open(code: SharedCode, settings: &Settings) -> Arc<Self> {
        let target = code.lock().target.clone();
        let memory = Arc::new(RwLock::new(Memory::new(settings.checks.has(Check::Unset))));
        let (managed, objects, timeline) = Default::default();
        let make = |number| Self {
            number,
            code: code.clone(),
            loaded: Mutex::default(),
            managed: Arc::clone(&managed),
            state: Mutex::default(),
            objects: Arc::clone(&objects),
            timeline: Arc::clone(&timeline),
            memory: memory.clone(),
            checks: settings.checks,
            lockstep: warplit_base::settings::lockstep(),
            target: target.clone(),
            cache: settings.cache.clone(),
        };
        let count = settings
            .cpu_devices
            .unwrap_or(1)
            .clamp(1, handles::MAX_DEVICES);
        let all: Vec<_> = (0..count).map(make).map(Arc::new).collect();
        let first = all[0].clone();
        devices::install(all, settings.cpu_devices.map(|_| count));
        first
    }

    fn state(&self) -> MutexGuard<'_, Context> {
        unpoisoned(self.state.lock())
    }

    fn objects(&self) -> MutexGuard<'_, Objects> {
        unpoisoned(self.objects.lock())
    }

    fn timeline(&self) -> MutexGuard<'_, Timeline> {
        unpoisoned(self.timeline.lock())
    }

    /// The input that is running. A whole program has none, so there it is the line of the call.
    fn place(&self) -> Place {
        let input = self.code.lock().place.clone();
        let caller = (input.line == 0).then(|| self.caller()).flatten();
        caller.map_or(input, |frame| frame.place)
    }

    /// The function of the user's that is calling the runtime.
    fn caller(&self) -> Option<Frame> {
        let toolkit = self.target.toolkit.root();
        Backtrace::capture().find(|Frame { function, place }| {
            !is_system_file(&place.file)
                && !Path::new(&place.file).starts_with(toolkit)
                && !function.contains("__device_stub__")
        })
    }

    fn note_caller(&self, start: usize, verb: &'static str) {
        // A report names the input in any case.
        let caller = self.caller().filter(|frame| !frame.is_top_level());
        unpoisoned(self.memory.write()).note_caller(start, verb, caller);
    }

    /// The error is a mistake of the script's, and is reported.
    fn with_loader<T>(
        &self,
        work: impl FnOnce(&mut CpuLoader, &Code) -> warplit_device::Result<T>,
    ) -> Option<T> {
        let mut code = self.code.lock();
        let mut loaded = unpoisoned(self.loaded.lock());
        let mut loader = CpuLoader {
            cache: self.cache.as_ref(),
            memory: &self.memory,
            loaded: &mut loaded,
            checks: self.checks,
        };
        // All devices have the same managed variables, and borrow them for as long as they load.
        let managed = &mut *unpoisoned(self.managed.lock());
        std::mem::swap(managed, loader.variables(true));
        let outcome = work(&mut loader, &code);
        std::mem::swap(managed, loader.variables(true));
        outcome.map_err(|error| code.fail(error)).ok()
    }

    fn refuse(&self, construct: &str) -> Status {
        self.code.lock().fail(refusal(construct));
        Status::NotSupported
    }

    /// Makes the calls of libraries that are loaded from now on come here.
    fn interpose(&self, library: Option<&Path>) {
        if let Err(why) = api::interpose(&self.target.toolkit, library) {
            self.code.lock().fail(format!(
                "--device cpu cannot take a library's calls of CUDA: {why}"
            ));
        }
    }

    /// Fails once the script has been told of a fault: the error is sticky.
    fn usable(&self) -> Result {
        let state = self.state();
        let known = state.fault.as_ref().filter(|fault| fault.report.is_none());
        known.map_or(Ok(()), |fault| Err(fault.status))
    }

    /// What any call that waits for the device does: shows what kernels printed, and their fault.
    /// It has waited for the work in `awaited`.
    fn deliver(&self, awaited: Point) -> Result {
        let mut state = self.state();
        let output = std::mem::take(&mut state.output);
        let report = state.fault.as_mut().and_then(|fault| fault.report.take());
        drop(state);
        self.timeline().note_awaited(awaited);
        run::show(&output);
        if let Some((error, complaint)) = report {
            let _ = std::io::stderr().write_all(complaint.as_bytes());
            // A GPU tells a program of a failed assertion too, and the program may expect it.
            let is_assertion = self.usable() == Err(Status::Assert);
            let mut code = self.code.lock();
            if !(is_assertion && code.handles_faults()) {
                code.report(error);
            }
        }
        self.usable()
    }

    fn reset(&self) {
        self.drain();
        let place = self.place();
        unpoisoned(self.loaded.lock()).reset();
        *self.state() = Context::default();
        self.objects().forget_device(self.number);
        texture::forget_device(self.number);
        let kinds = [
            Kind::Device,
            Kind::Managed,
            Kind::Pinned,
            Kind::Heap,
            Kind::Variable,
            Kind::Registered,
        ];
        unpoisoned(self.memory.write()).reset_device(self.number, &kinds, &place);
    }
}

impl Objects {
    fn forget_device(&mut self, device: usize) {
        let captures = self.captures.iter();
        let own = captures.filter(|(_, capture)| capture.device == device);
        for graph in own.map(|(&graph, _)| graph).collect::<Vec<_>>() {
            self.stop_capture(graph);
        }
        self.streams.forget_device(device);
        self.arrays.forget_device(device);
    }
}

impl Device for Cpu {
    fn runtime_function(&self, name: &str) -> Option<usize> {
        if matches!(name, "dlopen" | "dlmopen") {
            self.interpose(None);
        }
        api::find(name, &self.target.toolkit)
    }

    fn prepare_for_library(&self, path: &Path) {
        self.interpose(Some(path));
    }

    fn managed_variable(&self, name: &str) -> warplit_device::Result<usize> {
        let address = self.with_loader(|loader, code| Ok(loader.variable(code, name)?.address));
        address.ok_or_else(|| Error::Managed(name.into()))
    }

    fn variable_address(&self, name: &str) -> Option<usize> {
        let current = devices::current().ok()?;
        current.with_loader(|loader, code| Ok(loader.variable(code, name)?.address))
    }

    fn holds(&self, address: usize) -> bool {
        unpoisoned(self.memory.read()).holding(address).is_some()
    }

    fn read(&self, address: usize, size: usize) -> Option<Vec<u8>> {
        let owner = unpoisoned(self.memory.read()).holding(address)?.device;
        self.finish();
        devices::numbered(owner).ok()?.usable().ok()?;
        let memory = unpoisoned(self.memory.read());
        memory.holding(address)?;
        Some(memory.bytes(address, size).ok()?.list())
    }

    fn explain_crash(&self, address: usize) -> Option<String> {
        let memory = unpoisoned(self.memory.read());
        let found = memory.near(address)?;
        let place = found.describe(address, 1);
        if let Some(words) = timeline::unawaited::explain(address, &place) {
            return Some(words);
        }
        Some(match found.kind.is_hidden() && found.freed.is_none() {
            true => format!("host code accessed device memory {place}; copy it with cudaMemcpy"),
            false => format!("host code accessed memory {place}"),
        })
    }

    fn finish(&self) {
        devices::all()
            .iter()
            .for_each(|device| device.let_work_end());
        self.check_exit();
        devices::all().iter().for_each(|device| device.drain());
    }
}
