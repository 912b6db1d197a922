//! A whole program, for `warplit run`.
#![allow(unsafe_code)]

use std::ffi::OsString;
use std::sync::Arc;

use nix::sys::signal::Signal;
use warplit_base::records::{Diagnostic, InputId, Place, Severity};
use warplit_base::sites::Frame;
use warplit_device::{Device, SharedCode};
use warplit_host::guard::Abrupt;
use warplit_host::start::{self, Entry};
use warplit_llvm::Kind;

use super::{Client, Engine, LinkedFile, Outcome, Reported};

/// A program that is linked, and has run none of its code.
pub(crate) struct Executable(Entry);

/// How a program crashed.
pub(crate) struct Crash {
    pub(crate) signal: Signal,
    /// What the device knows of the address.
    pub(crate) cause: Option<String>,
    pub(crate) frames: Vec<Frame>,
}

impl Engine {
    /// As a linker does, it refuses an undefined symbol even where no call can reach it.
    pub(crate) fn link_program(
        &mut self,
        client: &mut dyn Client,
        files: &[LinkedFile],
        place: &Place,
    ) -> Outcome<Option<Executable>> {
        self.stores.host.is_whole_program = true;
        let id = self.fresh_id();
        let work = self.add_files(client, id, files, place)?;
        if !self.policy.runs_code {
            return Ok(None);
        }
        if self.stores.host.program().library().get("main").is_none() {
            return Err(client.error(place, &"none of the files defines main"));
        }
        self.check_complete(client, place)?;
        self.place = place.clone();
        let own = work.functions.iter().chain(&work.finalizers);
        let roots: Vec<_> = own.map(String::as_str).chain(["main"]).collect();
        let linked = self.link_host(client, &roots, place)?;
        let address = |name: &String| linked.addresses[name];
        let initializers = linked.initializers.iter().chain(&work.functions);
        Ok(Some(Executable(Entry {
            initializers: initializers.map(address).collect(),
            main: linked.addresses["main"],
            finalizers: work.finalizers.iter().map(address).collect(),
        })))
    }

    fn check_complete(&mut self, client: &mut dyn Client, place: &Place) -> Outcome {
        let library = self.stores.host.program().library();
        let defined = library.symbols().filter(|symbol| symbol.unique);
        let names = defined.map(|symbol| symbol.name.clone());
        let names: Vec<_> = names.filter(|name| !library.is_archived(name)).collect();
        let roots: Vec<_> = names.iter().map(String::as_str).collect();
        let missing = self.stores.host.missing(&roots, self.device.as_deref());
        let mut outcome = match missing.is_empty() {
            true => Ok(()),
            false => Err(self.report_unresolved(client, missing, place)),
        };
        for code in self.stores.device.iter().map(SharedCode::lock) {
            let kernels = code
                .library
                .symbols()
                .filter(|symbol| symbol.kind == Kind::Kernel);
            for why in kernels.filter_map(|kernel| code.check_complete(&kernel.name).err()) {
                outcome = Err::<(), Reported>(client.error(place, &why));
            }
        }
        outcome
    }

    /// Ends the compilers, and gives the process over to the program. Returns only if it crashes.
    pub(crate) fn execute(&mut self, program: &Executable, arguments: Vec<OsString>) -> Crash {
        self.stores.compilation.close();
        let (code, device) = (self.stores.device.clone(), self.device.clone());
        if let Some(code) = &code {
            code.lock().place = self.place.clone();
        }
        let mut counters = self.counters.take();
        counters
            .iter_mut()
            .for_each(|counters| counters.locate(self.stores.host.program()));
        let owner = std::process::id();
        let last_word = move |status| {
            // A forked child has none of the device's threads.
            if owner != std::process::id() {
                return status;
            }
            let problems = finish(code, device.clone());
            let mut failed = problems.iter().any(|one| one.severity == Severity::Error);
            if let Some(Err(why)) =
                counters.map(|mut all| all.save(InputId::PRELUDE, device.as_deref()))
            {
                eprintln!("warplit run: error: cannot save the coverage: {why}");
                failed = true;
            }
            if failed && status == 0 { 1 } else { status }
        };
        // SAFETY: `link_program` found the functions.
        match unsafe { start::run(&program.0, arguments, last_word) } {
            Abrupt::Crashed {
                signal,
                address,
                frames,
            } => Crash {
                frames,
                signal,
                cause: self
                    .device
                    .as_ref()
                    .and_then(|it| it.explain_crash(address)),
            },
            _ => Crash {
                signal: Signal::SIGINT,
                cause: None,
                frames: Vec::new(),
            },
        }
    }
}

/// Waits for the device, and returns all that went wrong on it.
fn finish(code: Option<SharedCode>, device: Option<Arc<dyn Device>>) -> Vec<Diagnostic> {
    device.inspect(|device| device.finish());
    code.map(|code| code.lock().take_problems())
        .unwrap_or_default()
}
