//! Taking inputs back: after an error, for `.undo`, or to load a file again.

use std::path::PathBuf;

use warplit_base::records::{InputId, Store};
use warplit_device::SharedCode;

use super::host::HostSide;
use super::{Client, Compilation, Engine, Event, Journal};

/// All that an input can change in the engine.
pub(super) struct Stores {
    pub(super) compilation: Compilation,
    pub(super) host: HostSide,
    pub(super) device: Option<SharedCode>,
    pub(super) search_path: SearchPath,
    pub(super) journal: Journal,
}

impl Store for Stores {
    fn roll_back(&mut self, first: InputId) {
        // With no `..`, a new store does not compile until it takes part.
        let Self {
            compilation,
            host,
            device,
            search_path,
            journal,
        } = self;
        let all: [&mut dyn Store; _] = [compilation, host, search_path, journal];
        all.into_iter().for_each(|store| store.roll_back(first));
        device.iter().for_each(|code| code.lock().roll_back(first));
    }
}

/// Where source files are looked for.
pub(super) struct SearchPath {
    given: Vec<PathBuf>,
    added: Vec<(InputId, PathBuf)>,
}

impl SearchPath {
    pub(super) fn new(given: Vec<PathBuf>) -> Self {
        Self {
            given,
            added: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, input: InputId, folder: PathBuf) {
        self.added.push((input, folder));
    }

    pub(super) fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.given
            .iter()
            .chain(self.added.iter().map(|(_, folder)| folder))
    }
}

impl Store for SearchPath {
    fn roll_back(&mut self, first: InputId) {
        self.added.retain(|(input, _)| *input < first);
    }
}

impl Engine {
    /// Takes back that input and all later ones, on both sides, after their destructors.
    pub(crate) fn roll_back(&mut self, client: &mut dyn Client, first: InputId) {
        let kept_includes = self.stores.compilation.shared_includes_before(first);
        // The includes that the compilers started with are one piece of code, with the prelude.
        let first_code = if kept_includes.is_some() {
            InputId::PRELUDE
        } else {
            first
        };
        self.run_destructors(client, first_code);
        self.save_coverage(client, first_code);
        self.stores.roll_back(first);
        for name in self.stores.journal.take_lost_marks() {
            client.event(Event::MarkLost(name));
        }
        if let Some(includes) = kept_includes {
            self.stores.host.roll_back(first_code);
            self.stores
                .device
                .iter()
                .for_each(|code| code.lock().roll_back(first_code));
            let _ = self.restart(client, includes);
        }
    }
}

#[cfg(test)]
mod tests {
    use warplit_base::records::Place;
    use warplit_base::settings::{DeviceChoice, Settings};
    use warplit_clang::{CompilerOptions, Flags};
    use warplit_host::{Libraries, LinkError};
    use warplit_llvm::{Jit, Package, edit};

    use super::*;
    use crate::pool::ForkServer;

    const WEAK_USER: &str = "@foo = extern_weak global i32\n@first = global ptr @foo";
    const STRONG_USER: &str = "@foo = external global i32\n@second = global ptr @foo";

    /// The compilers are never started.
    fn stores() -> Stores {
        let flags = Flags::new(&CompilerOptions::default(), "".as_ref(), None, &[]);
        let settings = Settings::with_device(DeviceChoice::None);
        Stores {
            compilation: Compilation::new(ForkServer::unreachable(), flags, &settings, false),
            host: HostSide::new(Jit::new().unwrap(), Libraries::new(&[]), None),
            device: None,
            search_path: SearchPath::new(vec!["given".into()]),
            journal: Journal::default(),
        }
    }

    fn commit(stores: &mut Stores, number: u64, ir: &str) {
        let (id, context) = (InputId(number), inkwell::context::Context::create());
        let package = Package::new(&edit::parse(&context, ir).unwrap(), id, &[]);
        stores.host.add(id, package).unwrap();
        stores.search_path.add(id, number.to_string().into());
        stores
            .journal
            .add(id, ir.as_bytes(), &Place::line_of("script", 1));
    }

    #[test]
    fn every_store_forgets_the_later_inputs_and_keeps_the_earlier() {
        let mut stores = stores();
        commit(&mut stores, 1, "@kept = global i32 1");
        stores.journal.store("early");
        commit(&mut stores, 2, "@gone = global i32 2");
        stores.journal.store("late");
        stores.roll_back(InputId(2));

        let names = stores
            .host
            .program()
            .library()
            .symbols()
            .map(|symbol| &symbol.name);
        assert_eq!(Vec::from_iter(names), ["kept"]);
        assert_eq!(Vec::from_iter(stores.search_path.folders()), ["given", "1"]);
        assert_eq!(stores.journal.first_of_last(1), Some(InputId(1)));
        assert_eq!(stores.journal.take_lost_marks(), ["late"]);
        commit(&mut stores, 3, "@gone = global i32 3");
    }

    #[test]
    fn a_weak_symbol_is_not_left_bound_to_null() {
        let mut stores = stores();
        commit(&mut stores, 1, WEAK_USER);
        stores.host.link(&["first"], 0, None, None).unwrap();
        stores.roll_back(InputId(1));
        commit(&mut stores, 2, STRONG_USER);
        let error = stores.host.link(&["second"], 0, None, None).unwrap_err();
        assert!(matches!(error, LinkError::Unresolved(names) if names == ["foo"]));
    }
}
