//! A real GPU, through the real libcudart.
//!
//! The runtime's functions are the real ones, but for those that take a kernel or a device
//! variable. These first link and register it, and then pass on a handle that the runtime knows.

mod constants;
mod driver;
mod fatbin;
mod faults;
mod inspect;
mod leftovers;
mod loader;
pub mod probe;
mod ptxas;
mod repeats;
mod runtime;
mod shims;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};
use std::thread::ThreadId;

use loader::{GpuLoader, OnAllDevices, OnDevice};
use runtime::Runtime;
use warplit_base::cache::Cache;
use warplit_base::settings::{DeviceChoice, Settings};
use warplit_base::toolkit::Toolkit;
use warplit_base::{process, trace};
use warplit_device::{Code, Device, Error, Loader, Result, SharedCode};

const LEGACY_STREAM: usize = 1;
const PER_THREAD_STREAM: usize = 2;

/// The shims are plain C functions, so they find their device here.
static ACTIVE: RwLock<Option<Arc<GpuDevice>>> = RwLock::new(None);

/// The GPUs of this machine, as one script uses them.
pub struct GpuDevice {
    code: SharedCode,
    toolkit: Toolkit,
    cache: Option<Cache>,
    /// `CUDA_MODULE_LOADING=EAGER`.
    loads_eagerly: OnceLock<bool>,
    /// The script's own.
    thread: ThreadId,
    runtime: OnceLock<Option<Runtime>>,
    state: Mutex<Usage>,
}

/// What the script has put on the GPUs and asked of them.
#[derive(Default)]
struct Usage {
    /// By the number of the context, as `launches` is.
    loaded: HashMap<u64, OnDevice>,
    launches: HashMap<u64, faults::Launches>,
    /// How many host stubs there were when all their kernels were last loaded.
    preloaded: usize,
    shared: OnAllDevices,
    leftovers: leftovers::Leftovers,
}

impl GpuDevice {
    /// CUDA starts with the first call, or with [`Device::warm_up`].
    pub fn open(code: SharedCode, settings: &Settings) -> Arc<Self> {
        let target = code.lock().target.clone();
        if settings.device == DeviceChoice::None {
            process::set_variable("CUDA_VISIBLE_DEVICES", "");
        }
        repeats::forget_all();
        let gpu = Arc::new(Self {
            code,
            toolkit: target.toolkit,
            cache: settings.cache.clone(),
            loads_eagerly: OnceLock::new(),
            thread: std::thread::current().id(),
            runtime: OnceLock::new(),
            state: Mutex::default(),
        });
        *ACTIVE.write().unwrap_or_else(PoisonError::into_inner) = Some(gpu.clone());
        gpu
    }

    fn active() -> Option<Arc<Self>> {
        ACTIVE
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    fn runtime(&self) -> Option<&Runtime> {
        self.runtime
            .get_or_init(|| Runtime::load(&self.toolkit).ok())
            .as_ref()
    }

    /// Always the code first, then the state.
    fn lock(&self) -> (MutexGuard<'_, Code>, MutexGuard<'_, Usage>) {
        (
            self.code.lock(),
            self.state.lock().unwrap_or_else(PoisonError::into_inner),
        )
    }

    /// An error of the script's is reported.
    fn with_loader<T>(&self, work: impl FnOnce(&mut GpuLoader, &Code) -> Result<T>) -> Option<T> {
        let runtime = self.runtime()?;
        // With no GPU, a kernel is still linked, for its errors.
        let context = runtime.context_id().unwrap_or_default();
        let (mut code, mut state) = self.lock();
        let Usage { loaded, shared, .. } = &mut *state;
        let own = loaded.entry(context).or_default();
        let cache = self.cache.as_ref();
        match work(
            &mut GpuLoader {
                runtime,
                cache,
                own,
                shared,
            },
            &code,
        ) {
            Ok(result) => return Some(result),
            Err(Error::Runtime) => {}
            Err(error) => code.fail(error),
        }
        None
    }

    /// What to give the runtime for a pointer to a kernel. If that cannot be loaded, the pointer
    /// itself, for which the runtime returns an error of its own.
    fn kernel(&self, host_stub: usize) -> usize {
        let is_eager =
            || std::env::var_os("CUDA_MODULE_LOADING").is_some_and(|mode| mode == "EAGER");
        if *self.loads_eagerly.get_or_init(is_eager) {
            self.preload(usize::MAX);
        }
        let handle = self.with_loader(|loader, code| match code.name_of_stub(host_stub) {
            Some(name) => loader.kernel(code, host_stub, name),
            None => Ok(host_stub),
        });
        handle.unwrap_or(host_stub)
    }

    /// The reverse.
    fn host_stub(&self, handle: usize) -> usize {
        self.lock()
            .1
            .shared
            .host_stubs
            .get(&handle)
            .copied()
            .unwrap_or(handle)
    }

    /// Loads every kernel that linked host code names, if there are at most `limit`. One that
    /// cannot be loaded is reported only when it is used.
    fn preload(&self, limit: usize) {
        let (code, mut state) = self.lock();
        let count = code.stub_count();
        if count > limit || std::mem::replace(&mut state.preloaded, count) == count {
            return;
        }
        drop((state, code));
        self.with_loader(|loader, code| {
            loader.preload(code);
            Ok(())
        });
    }

    /// Calls `work` with the launches of the current context, unless faults are the program's affair.
    fn with_launches(&self, work: impl FnOnce(&mut faults::Launches, &Runtime, &mut Code)) {
        let (mut code, mut state) = self.lock();
        if let (false, Some(runtime)) = (
            code.handles_faults(),
            self.runtime.get().and_then(Option::as_ref),
        ) {
            // After a fault the driver may refuse to name the context.
            let only = state.launches.keys().next().copied();
            if let Some(context) = driver::context_id().or(only) {
                work(
                    state.launches.entry(context).or_default(),
                    runtime,
                    &mut code,
                );
            }
        }
    }

    /// As [`Self::kernel`], just before a launch.
    fn launching(&self, host_stub: usize, may_part: bool) -> usize {
        let handle = self.kernel(host_stub);
        self.with_launches(|launches, runtime, _| launches.prepare(runtime, host_stub, may_part));
        handle
    }

    /// As [`Self::kernel`], for a device variable.
    fn variable(&self, host_stub: usize) -> usize {
        self.with_loader(|loader, code| match code.name_of_stub(host_stub) {
            Some(name) => Ok(loader.variable(code, name)?.handle),
            None => Ok(host_stub),
        })
        .unwrap_or(host_stub)
    }

    /// The same, when the variable may then be written in ways that we do not see.
    fn exposed_variable(&self, host_stub: usize) -> usize {
        self.with_loader(|loader, code| {
            let name = code.name_of_stub(host_stub);
            name.into_iter()
                .for_each(|name| loader.own.expose(Some(name)));
            Ok(())
        });
        self.variable(host_stub)
    }

    /// As [`Self::kernel`], for a node of a graph, which may be put after one that writes anywhere.
    fn kernel_of_node(&self, host_stub: usize) -> usize {
        self.with_loader(|loader, _| {
            loader.own.expose(None);
            Ok(())
        });
        self.kernel(host_stub)
    }

    /// What a copy to a symbol in `stream` goes to: the variable, and then the kernels' copies.
    fn destinations(&self, host_stub: usize, stream: usize) -> Vec<usize> {
        if driver::context_id().is_some() && driver::is_capturing(stream) {
            return vec![self.exposed_variable(host_stub)];
        }
        let copies = self.with_loader(|loader, code| {
            let name = code.name_of_stub(host_stub).unwrap_or_default();
            Ok(Vec::from_iter(loader.own.constants.handles(name)))
        });
        [vec![self.variable(host_stub)], copies.unwrap_or_default()].concat()
    }

    /// `stream` has been given a copy to a symbol.
    fn symbol_written(&self, stream: usize) {
        self.with_loader(|loader, _| {
            if !driver::is_capturing(stream) {
                let _capture = loader.runtime.outside_capture();
                loader.own.constants.written(stream);
            }
            Ok(())
        });
    }

    /// Comes before a graph's launch in `stream`.
    fn refresh_stale_constants(&self, stream: usize) {
        self.with_loader(|loader, _| {
            for copy in &loader.own.constants.stale {
                driver::copy(copy.address, copy.home, copy.size, stream);
            }
            Ok(())
        });
    }

    fn attribute_set(&self, host_stub: usize, attribute: i32, value: i32) {
        self.lock()
            .1
            .shared
            .attributes
            .entry(host_stub)
            .or_default()
            .insert(attribute, value);
    }

    /// Returns whether the same launch again would need no record.
    fn launched(&self, host_stub: usize, stream: usize) -> bool {
        let mut is_known = true;
        self.with_launches(|launches, _, code| {
            is_known = launches.record(code, host_stub, stream);
            // The script's own thread cannot reach another's default stream later.
            if stream == PER_THREAD_STREAM && std::thread::current().id() != self.thread {
                launches.close(|other| other == stream);
            }
        });
        is_known
    }

    /// Looks at the status of a call that waited for the GPU.
    fn waited(&self, status: i32) {
        if faults::is_fault(status) {
            self.with_launches(|launches, runtime, code| {
                for problem in launches.blame(&runtime.describe(status), &code.place) {
                    code.report(problem);
                }
            });
        }
    }

    /// The context that is current is about to be destroyed, with all that is in it.
    fn resetting(&self) {
        let Some(context) = driver::context_id().or(self.lock().1.launches.keys().next().copied())
        else {
            return;
        };
        if self.lock().1.launches.contains_key(&context) {
            self.waited(driver::synchronize());
        }
        let mut state = self.lock().1;
        state.loaded.remove(&context);
        state.launches.remove(&context);
        state.shared.attributes.clear();
        state.preloaded = 0;
    }
}

impl Device for GpuDevice {
    fn runtime_function(&self, name: &str) -> Option<usize> {
        let real = match name.trim_start_matches('_').starts_with("cuda") {
            true => self.runtime()?.function(name)?,
            false => driver::function(name)?,
        };
        self.lock().1.leftovers.linked(name);
        Some(shims::find(name, real).unwrap_or(real))
    }

    fn managed_variable(&self, name: &str) -> Result<usize> {
        if let Err(why) = &self.code.lock().target.hardware {
            return Err(Error::ManagedWithoutGpu(why.clone()));
        }
        let address =
            self.with_loader(|loader, code| Ok(loader.variable(code, name)?.address as usize));
        address.ok_or_else(|| Error::Managed(name.into()))
    }

    fn variable_address(&self, name: &str) -> Option<usize> {
        self.code.lock().target.hardware.as_ref().ok()?;
        self.runtime()?.create_context()?;
        self.with_loader(|loader, code| Ok(loader.variable(code, name)?.address as usize))
    }

    fn holds(&self, address: usize) -> bool {
        inspect::is_device_memory(address)
    }

    fn read(&self, address: usize, size: usize) -> Option<Vec<u8>> {
        self.holds(address)
            .then(|| self.waited(driver::synchronize()))?;
        inspect::read(address, size)
    }

    fn recycle(&self) -> bool {
        let Some(runtime) = self.runtime() else {
            return false;
        };
        let state = std::mem::take(&mut *self.lock().1);
        let Some(mut calls) = state.leftovers.into_calls() else {
            return false;
        };
        let words = state.launches.values().filter_map(faults::Launches::memory);
        let events = state.loaded.values().flat_map(|own| own.constants.events());
        let mut ours = words
            .map(|address| ("cudaFreeHost", address))
            .chain(events.map(|event| ("cudaEventDestroy", event)));
        let release = |(function, handle)| runtime.call_with(function, handle) == 0;
        let clean = runtime.create_context().is_some()
            && driver::synchronize() == 0
            && calls.all(release)
            && ours.all(release);
        if clean {
            runtime.unregister_all();
            runtime.set_device(0);
            runtime.call_with("cudaGetLastError", 0);
        }
        clean
    }

    fn warm_up(self: Arc<Self>) {
        if self.code.lock().target.hardware.is_ok() {
            std::thread::spawn(move || {
                let _span = trace::span("create context");
                self.runtime().map(Runtime::create_context)
            });
        }
    }

    fn end_input(&self) {
        repeats::forget_all();
        let state = self.lock().1;
        let releasing = (!state.launches.is_empty()).then(|| state.shared.releasing.clone());
        drop(state);
        if let Some(releasing) = releasing {
            self.with_launches(|launches, _, _| launches.end_input(&releasing));
        }
    }

    fn finish(&self) {
        let devices = Vec::from_iter(
            self.lock()
                .1
                .launches
                .values()
                .map(|launches| launches.device),
        );
        for (runtime, device) in self
            .runtime()
            .into_iter()
            .flat_map(|runtime| devices.iter().map(move |&d| (runtime, d)))
        {
            runtime.set_device(device);
            self.waited(driver::synchronize());
        }
    }
}
