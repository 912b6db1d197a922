//! A real GPU, through the real libcudart.
//!
//! The runtime's functions are the real ones, but for those that take a kernel or a device
//! variable. These first link and register it, and then pass on a handle that the runtime knows.

mod driver;
mod fatbin;
mod faults;
mod leftovers;
pub(crate) mod probe;
mod residents;
mod runtime;
mod shims;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

use residents::{Loader, Residents};
use runtime::Runtime;

use super::{Code, Device, DeviceChoice, SharedCode};
use crate::cache::Cache;
use crate::toolkit::Toolkit;
use crate::{process, trace};

/// The shims are plain C functions, so they find their device here.
static ACTIVE: RwLock<Option<Arc<Gpu>>> = RwLock::new(None);

pub(crate) struct Gpu {
    code: SharedCode,
    toolkit: Toolkit,
    cache: Option<Cache>,
    runtime: OnceLock<Option<Runtime>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By device number.
    residents: HashMap<i32, Residents>,
    launches: HashMap<i32, faults::Launches>,
    shared: residents::Shared,
    leftovers: leftovers::Leftovers,
}

impl Gpu {
    pub(super) fn open(code: SharedCode, cache: Option<Cache>, choice: DeviceChoice) -> Arc<Self> {
        let target = code.lock().target.clone();
        if choice == DeviceChoice::None {
            process::set_variable("CUDA_VISIBLE_DEVICES", "");
        }
        let gpu = Arc::new(Self {
            code,
            toolkit: target.toolkit,
            cache,
            runtime: OnceLock::new(),
            state: Mutex::default(),
        });
        *ACTIVE.write().unwrap_or_else(PoisonError::into_inner) = Some(gpu.clone());
        if target.hardware.is_ok() {
            let gpu = gpu.clone();
            // This takes longer than most scripts, so it starts before the compilers answer.
            std::thread::spawn(move || {
                let _span = trace::span("create context");
                gpu.runtime().map(Runtime::create_context)
            });
        }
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
    fn lock(&self) -> (MutexGuard<'_, Code>, MutexGuard<'_, State>) {
        (
            self.code.lock(),
            self.state.lock().unwrap_or_else(PoisonError::into_inner),
        )
    }

    fn with_loader<T>(
        &self,
        work: impl FnOnce(&mut Loader) -> Result<T, residents::Error>,
    ) -> Option<T> {
        let runtime = self.runtime()?;
        let (mut code, mut state) = self.lock();
        let State {
            residents, shared, ..
        } = &mut *state;
        let residents = residents.entry(runtime.current_device()).or_default();
        match work(&mut Loader {
            code: &code,
            runtime,
            cache: self.cache.as_ref(),
            residents,
            shared,
        }) {
            Ok(result) => return Some(result),
            Err(residents::Error::Script(message)) => code.fail(message),
            Err(residents::Error::Runtime) => {}
        }
        None
    }

    /// What to give the runtime for a pointer to a kernel. If that cannot be loaded, the pointer
    /// itself, for which the runtime returns an error of its own.
    fn kernel(&self, stand_in: usize) -> usize {
        let handle = self.with_loader(|loader| loader.kernel(stand_in));
        if let Some(runtime) = self.runtime().filter(|_| handle.is_some()) {
            self.lock()
                .1
                .launches
                .entry(runtime.current_device())
                .or_default()
                .prepare(runtime);
        }
        handle.unwrap_or(stand_in)
    }

    /// As [`Self::kernel`], for a device variable.
    fn variable(&self, stand_in: usize) -> usize {
        self.with_loader(|loader| loader.variable(stand_in))
            .unwrap_or(stand_in)
    }

    fn attribute_set(&self, stand_in: usize, attribute: i32, value: i32) {
        self.lock()
            .1
            .shared
            .attributes
            .entry(stand_in)
            .or_default()
            .insert(attribute, value);
    }

    fn launched(&self, stand_in: usize, stream: usize) {
        let Some(runtime) = self.runtime() else {
            return;
        };
        let (code, mut state) = self.lock();
        let launches = state.launches.entry(runtime.current_device()).or_default();
        launches.record(runtime, &code.place, code.stood_for(stand_in), stream);
    }

    /// Looks at the status of a call that waited for the GPU.
    fn waited(&self, status: i32) {
        let Some(runtime) = self.runtime().filter(|_| faults::is_fault(status)) else {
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
        state.residents.remove(&device);
        state.launches.remove(&device);
        state.shared.attributes.clear();
    }
}

impl Device for Gpu {
    fn runtime_function(&self, name: &str) -> Option<usize> {
        let real = match name.trim_start_matches('_').starts_with("cuda") {
            true => self.runtime()?.function(name)?,
            false => driver::function(name)?,
        };
        self.lock().1.leftovers.linked(name);
        Some(shims::find(name, real).unwrap_or(real))
    }

    fn managed_variable(&self, name: &str) -> Result<usize, String> {
        if let Err(why) = &self.code.lock().target.hardware {
            return Err(format!("a __managed__ variable needs a GPU: {why}"));
        }
        let address =
            self.with_loader(|loader| loader.home(name).map(|home| home.address as usize));
        address.ok_or_else(|| format!("cannot allocate the __managed__ variable '{name}'"))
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
