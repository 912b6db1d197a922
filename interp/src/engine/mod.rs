//! The engine takes an input, and gives [`Event`]s: diagnostics, a value, a fault.
//!
//! It prints nothing, and knows nothing of scripts, metacommands or the terminal. Those are its
//! [`Client`]'s. An input is one transaction over the [`Stores`].

mod callbacks;
mod compilation;
mod coverage;
mod device_memory;
mod evaluate;
mod events;
mod execute;
mod host;
mod journal;
mod linking;
mod listing;
mod program;
mod transaction;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::sys::signal::Signal;
use warplit_base::records::{Diagnostic, InputId, Place};
use warplit_device::{Device, SharedCode};
use warplit_host::{Libraries, guard};
use warplit_llvm::Jit;

pub(crate) use callbacks::{lend, with_lent};
pub(crate) use compilation::Compilation;
pub(crate) use coverage::Counters;
pub(crate) use events::{Client, Event, Fault, Outcome, Reported, Request};
use host::HostSide;
pub(crate) use journal::Journal;
pub(crate) use linking::LinkedFile;
pub(crate) use listing::ListingError;
use transaction::{SearchPath, Stores};

use crate::dialect::Dialect;

/// How a script ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    #[default]
    Normal,
    Exited(u8),
    /// An input crashed. The script went on, and its status still says so.
    Crashed(Signal),
    /// The compilers could not start, or the output could not be written.
    Broken,
}

/// What an engine is made of.
pub(crate) struct Parts {
    pub(crate) compilation: Compilation,
    pub(crate) jit: Jit,
    pub(crate) libraries: Libraries,
    /// `None` without CUDA.
    pub(crate) device_code: Option<SharedCode>,
    /// `None` when no kernel is run.
    pub(crate) device: Option<Arc<dyn Device>>,
    pub(crate) counters: Option<Counters>,
    /// Where `.L` looks at first.
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) policy: Policy,
}

/// How the engine treats inputs.
pub(crate) struct Policy {
    pub(crate) dialect: Dialect,
    /// If not, they are only compiled.
    pub(crate) runs_code: bool,
    /// For host code.
    pub(crate) optimization: u8,
}

pub(crate) struct Engine {
    pub(crate) policy: Policy,
    stores: Stores,
    device: Option<Arc<dyn Device>>,
    /// Under `--coverage`.
    counters: Option<Counters>,
    next_id: InputId,
    /// The input that is running.
    place: Place,
    ending: Ending,
    /// Whether it takes no more inputs.
    done: bool,
}

impl Engine {
    pub(crate) fn new(parts: Parts) -> Self {
        callbacks::reset();
        Self {
            policy: parts.policy,
            stores: Stores {
                host: HostSide::new(parts.jit, parts.libraries, parts.compilation.cache.clone()),
                compilation: parts.compilation,
                device: parts.device_code,
                search_path: SearchPath::new(parts.folders),
                journal: Journal::default(),
            },
            device: parts.device,
            counters: parts.counters,
            next_id: InputId(1),
            place: Place::line_of("<command line>", 1),
            ending: Ending::Normal,
            done: false,
        }
    }

    /// Runs the destructors, and then lets the device finish.
    pub(crate) fn finish(&mut self, client: &mut dyn Client) {
        self.run_destructors(client, InputId::PRELUDE);
        if let Some(device) = &self.device {
            device.finish();
        }
        self.save_coverage(client, InputId::PRELUDE);
        self.report_device_problems(client);
        guard::flush_streams();
    }

    /// After `finish`: frees what the script left on the device, and says whether this process is
    /// then fit for another script.
    pub(crate) fn recycle(&self) -> bool {
        self.ending == Ending::Normal
            && !self.libraries().any_loaded()
            && self.device.as_deref().is_some_and(Device::recycle)
    }

    /// Unloads the libraries, and ends the compilers.
    pub(crate) fn close(mut self) -> Ending {
        self.stores.host.unload_libraries();
        guard::flush_streams();
        self.stores.compilation.close();
        self.ending
    }

    pub(crate) fn is_done(&self) -> bool {
        self.done
    }

    pub(crate) fn quit(&mut self) {
        self.done = true;
    }

    /// The script goes on, and fails in the end whatever `-verify` says.
    pub(crate) fn mark_broken(&mut self) {
        self.ending = Ending::Broken;
    }

    /// Ends the script, for a reason that `-verify` cannot expect.
    pub(crate) fn give_up(
        &mut self,
        client: &mut dyn Client,
        why: &dyn std::error::Error,
    ) -> Reported {
        client.event(Event::GaveUp(why));
        (self.ending, self.done) = (Ending::Broken, true);
        Reported
    }

    pub(crate) fn journal(&mut self) -> &mut Journal {
        &mut self.stores.journal
    }

    pub(crate) fn libraries(&self) -> &Libraries {
        self.stores.host.libraries()
    }

    /// Where source files are looked for.
    pub(crate) fn folders(&self) -> Vec<PathBuf> {
        self.stores.search_path.folders().cloned().collect()
    }

    /// Whether the host function `name` is defined, and no code that has run can reach it.
    pub(crate) fn is_idle(&self, name: &str) -> bool {
        let program = self.stores.host.program();
        self.policy.runs_code && program.library().get(name).is_some() && !program.is_linked(name)
    }

    /// Whether any host code defines `name`, or uses it.
    pub(crate) fn has_host_symbol(&self, name: &str) -> bool {
        let library = self.stores.host.program().library();
        library.get(name).is_some() || self.mentions(|used| used == name)
    }

    /// Whether any host code uses a symbol that passes `test`.
    pub(crate) fn mentions(&self, test: impl Fn(&str) -> bool) -> bool {
        let symbols = self.stores.host.program().library().symbols();
        symbols
            .flat_map(|symbol| &symbol.uses)
            .any(|name| test(name))
    }

    /// Has the device start, if it takes long to.
    pub(crate) fn warm_up(&self) {
        self.device.iter().cloned().for_each(Device::warm_up);
    }

    pub(crate) fn is_broken(&self) -> bool {
        self.ending == Ending::Broken
    }

    pub(crate) fn has_device_side(&self) -> bool {
        self.stores.device.is_some()
    }

    /// Whether host code that has run calls the CUDA runtime.
    pub(crate) fn uses_cuda_runtime(&self) -> bool {
        self.stores.host.program().uses_outside("cuda")
    }

    /// Loads a shared library anew, as an input of its own.
    pub(crate) fn load_library_as_input(
        &mut self,
        client: &mut dyn Client,
        path: &Path,
        place: &Place,
    ) -> Outcome {
        self.unload_library(path);
        let id = self.fresh_id();
        self.load_library(client, path, Some(id), place)?;
        self.stores
            .journal
            .add(id, format!(".L {}", path.display()).as_bytes(), place);
        Ok(())
    }

    /// Returns whether it was loaded.
    pub(crate) fn unload_library(&mut self, path: &Path) -> bool {
        self.stores.host.unload_library(path)
    }

    fn fresh_id(&mut self) -> InputId {
        let next = InputId(self.next_id.0 + 1);
        std::mem::replace(&mut self.next_id, next)
    }

    fn report_device_problems(&self, client: &mut dyn Client) {
        let problems: Vec<Diagnostic> = self
            .stores
            .device
            .iter()
            .flat_map(|code| code.lock().take_problems())
            .collect();
        for problem in problems {
            client.event(Event::Diagnostic(problem));
        }
    }
}
