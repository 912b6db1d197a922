//! The CPU as a device: `--device cpu`.
//!
//! A kernel is the IR that a GPU would get, [`lower`]ed for this machine and [`run`] in a JIT of
//! its own. The CUDA runtime is replaced by [`api`]. Most work is done as it is given,
//! but its output and its faults wait for a call that would wait for a GPU.

mod api;
mod geometry;
mod graph;
mod lower;
mod memory;
mod pages;
mod properties;
mod residents;
mod run;
mod status;
mod streams;
mod work;

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, LockResult, Mutex, MutexGuard, PoisonError, RwLock};

use memory::{Kind, Memory};
use residents::{Loader, Residents};
use status::{Result, Status};

use super::{Device, SharedCode, Target};
use crate::cache::Cache;
use crate::records::{Diagnostic, Place};

/// The runtime's functions are plain C functions, so they find their device here.
static ACTIVE: RwLock<Option<Arc<Cpu>>> = RwLock::new(None);

/// Its locks are taken in the order of the fields, and none is held while a kernel runs.
pub(crate) struct Cpu {
    code: SharedCode,
    residents: Mutex<Residents>,
    state: Mutex<State>,
    memory: Arc<RwLock<Memory>>,
    target: Target,
    cache: Option<Cache>,
}

struct Faulted {
    status: Status,
    /// Until a call has waited: the error, and the driver's words on standard error.
    report: Option<(Diagnostic, String)>,
}

/// What `cudaDeviceReset` forgets.
#[derive(Default)]
struct State {
    fault: Option<Faulted>,
    /// What kernels have printed since the last wait.
    output: Vec<u8>,
    streams: streams::Streams,
    graphs: graph::Graphs,
    limits: api::Limits,
    /// The dynamic shared memory that `cudaFuncSetAttribute` allowed, by stand-in.
    shared_allowed: HashMap<usize, usize>,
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
    pub(super) fn open(code: SharedCode, cache: Option<Cache>) -> Arc<Self> {
        let target = code.lock().target.clone();
        let cpu = Arc::new(Self {
            code,
            residents: Mutex::default(),
            state: Mutex::default(),
            memory: Arc::default(),
            target,
            cache,
        });
        *unpoisoned(ACTIVE.write()) = Some(cpu.clone());
        cpu
    }

    fn active() -> Option<Arc<Self>> {
        unpoisoned(ACTIVE.read()).clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        unpoisoned(self.state.lock())
    }

    fn place(&self) -> Place {
        self.code.lock().place.clone()
    }

    /// The error is a mistake of the script's, and is reported.
    fn with_loader<T>(
        &self,
        work: impl FnOnce(&mut Loader) -> std::result::Result<T, String>,
    ) -> Option<T> {
        let mut code = self.code.lock();
        let mut residents = unpoisoned(self.residents.lock());
        let outcome = work(&mut Loader {
            code: &code,
            cache: self.cache.as_ref(),
            memory: &self.memory,
            residents: &mut residents,
        });
        outcome.map_err(|message| code.fail(message)).ok()
    }

    fn refuse(&self, construct: &str) -> Status {
        self.code.lock().fail(refusal(construct));
        Status::NotSupported
    }

    /// Fails once the script has been told of a fault: the error is sticky.
    fn usable(&self) -> Result {
        let state = self.state();
        let known = state.fault.as_ref().filter(|fault| fault.report.is_none());
        known.map_or(Ok(()), |fault| Err(fault.status))
    }

    /// What any call that waits for the device does: shows what kernels printed, and their fault.
    fn deliver(&self) -> Result {
        let mut state = self.state();
        let output = std::mem::take(&mut state.output);
        let report = state.fault.as_mut().and_then(|fault| fault.report.take());
        drop(state);
        run::show(&output);
        if let Some((error, complaint)) = report {
            let _ = std::io::stderr().write_all(complaint.as_bytes());
            self.code.lock().report(error);
        }
        self.usable()
    }

    fn reset(&self) {
        self.drain();
        let place = self.place();
        unpoisoned(self.residents.lock()).reset();
        *self.state() = State::default();
        let kinds = [
            Kind::Device,
            Kind::Managed,
            Kind::Pinned,
            Kind::Heap,
            Kind::Variable,
            Kind::Registered,
        ];
        unpoisoned(self.memory.write()).free_all(&kinds, &place);
    }
}

impl Device for Cpu {
    fn runtime_function(&self, name: &str) -> Option<usize> {
        api::find(name, &self.target.toolkit)
    }

    fn managed_variable(&self, name: &str) -> std::result::Result<usize, String> {
        let address = self.with_loader(|loader| loader.home(name).map(|home| home.address));
        address.ok_or_else(|| format!("cannot allocate the __managed__ variable '{name}'"))
    }

    fn explain_crash(&self, address: usize) -> Option<String> {
        let memory = unpoisoned(self.memory.read());
        let found = memory.near(address)?;
        let place = found.describe(address, 1);
        Some(match found.kind.is_hidden() && found.freed.is_none() {
            true => format!("host code accessed device memory {place}; copy it with cudaMemcpy"),
            false => format!("host code accessed memory {place}"),
        })
    }

    fn finish(&self) {
        self.drain();
    }
}
