//! A real GPU, through the real libcudart.
//!
//! The runtime's functions are the real ones, but for those that take a kernel or a device
//! variable. These first link and register it, and then pass on a handle that the runtime knows.

mod driver;
mod fatbin;
mod faults;
mod inspect;
mod leftovers;
mod loader;
pub mod probe;
mod runtime;
mod shims;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use loader::{GpuLoader, OnAllDevices, OnDevice};
use runtime::Runtime;
use warplit_base::cache::Cache;
use warplit_base::settings::{DeviceChoice, Settings};
use warplit_base::toolkit::Toolkit;
use warplit_base::{process, trace};
use warplit_device::{Code, Device, Error, Loader, Result, SharedCode};

/// The shims are plain C functions, so they find their device here.
static ACTIVE: RwLock<Option<Arc<GpuDevice>>> = RwLock::new(None);

/// The GPUs of this machine, as one script uses them.
pub struct GpuDevice {
    code: SharedCode,
    toolkit: Toolkit,
    cache: Option<Cache>,
    runtime: OnceLock<Option<Runtime>>,
    state: Mutex<Usage>,
}

/// What the script has put on the GPUs and asked of them.
#[derive(Default)]
struct Usage {
    /// By device number.
    loaded: HashMap<i32, OnDevice>,
    launches: HashMap<i32, faults::Launches>,
    shared: OnAllDevices,
    leftovers: leftovers::Leftovers,
}

impl GpuDevice {
    /// Starts CUDA in the background, if there is a GPU.
    pub fn open(code: SharedCode, settings: &Settings) -> Arc<Self> {
        let target = code.lock().target.clone();
        if settings.device == DeviceChoice::None {
            process::set_variable("CUDA_VISIBLE_DEVICES", "");
        }
        let gpu = Arc::new(Self {
            code,
            toolkit: target.toolkit,
            cache: settings.cache.clone(),
            runtime: OnceLock::new(),
            state: Mutex::default(),
        });
        *ACTIVE.write().unwrap_or_else(PoisonError::into_inner) = Some(gpu.clone());
        // A program may set up its environment, or fork, before its first call.
        if target.hardware.is_ok() && gpu.watches_faults() {
            let gpu = gpu.clone();
            // This takes longer than most scripts, so it starts before the compilers answer.
            std::thread::spawn(move || {
                let _span = trace::span("create context");
                gpu.runtime().map(Runtime::create_context)
            });
        }
        gpu
    }

    fn watches_faults(&self) -> bool {
        !self.code.lock().handles_faults()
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
        let (mut code, mut state) = self.lock();
        let Usage { loaded, shared, .. } = &mut *state;
        let own = loaded.entry(runtime.current_device()).or_default();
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
        let handle = self.with_loader(|loader, code| match code.name_of_stub(host_stub) {
            Some(name) => loader.kernel(code, host_stub, name),
            None => Ok(host_stub),
        });
        if let Some(runtime) = self
            .runtime()
            .filter(|_| handle.is_some() && self.watches_faults())
        {
            self.lock()
                .1
                .launches
                .entry(runtime.current_device())
                .or_default()
                .prepare(runtime);
        }
        handle.unwrap_or(host_stub)
    }

    /// As [`Self::kernel`], for a device variable.
    fn variable(&self, host_stub: usize) -> usize {
        self.with_loader(|loader, code| match code.name_of_stub(host_stub) {
            Some(name) => Ok(loader.variable(code, name)?.handle),
            None => Ok(host_stub),
        })
        .unwrap_or(host_stub)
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

    fn launched(&self, host_stub: usize, stream: usize) {
        let Some(runtime) = self.runtime().filter(|_| self.watches_faults()) else {
            return;
        };
        let (code, mut state) = self.lock();
        let launches = state.launches.entry(runtime.current_device()).or_default();
        launches.record(runtime, &code.place, code.name_of_stub(host_stub), stream);
    }

    /// Looks at the status of a call that waited for the GPU.
    fn waited(&self, status: i32) {
        let Some(runtime) = self
            .runtime()
            .filter(|_| faults::is_fault(status) && self.watches_faults())
        else {
            return;
        };
        let (mut code, mut state) = self.lock();
        let launches = state.launches.entry(runtime.current_device()).or_default();
        for problem in launches.blame(&runtime.describe(status), &code.place) {
            code.report(problem);
        }
    }

    /// `cudaDeviceReset` is about to destroy all that is on the current device.
    fn resetting(&self) {
        let Some(runtime) = self.runtime() else {
            return;
        };
        let device = runtime.current_device();
        if self.lock().1.launches.contains_key(&device) {
            self.waited(driver::synchronize());
        }
        let mut state = self.lock().1;
        state.loaded.remove(&device);
        state.launches.remove(&device);
        state.shared.attributes.clear();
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
        let mut ours = words.map(|address| ("cudaFreeHost", address));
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

    fn finish(&self) {
        let devices: Vec<i32> = self.lock().1.launches.keys().copied().collect();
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
