//! The host's side of the engine: the program, its libraries, and where its other symbols come from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use warplit_base::records::{InputId, Store};
use warplit_device::{Device, SharedCode};
use warplit_host::{Libraries, LinkError, LoadError, Program, Resolver, destructors};
use warplit_llvm::{DSO_HANDLE, Jit, Package, Symbol, demangle};

use super::callbacks;

pub(super) struct HostSide {
    program: Program,
    libraries: Libraries,
    /// The libraries that go when an input does.
    owners: Vec<(InputId, PathBuf)>,
    /// The same for library folders.
    added_folders: Vec<(InputId, PathBuf)>,
    /// By its name on the host: the name on the device of each host stub, and the input that had it first.
    device_names: HashMap<String, (String, InputId)>,
}

#[derive(Debug, thiserror::Error)]
#[error("redefinition of '{0}'")]
pub(super) struct Redefinition(String);

impl Store for HostSide {
    fn roll_back(&mut self, first: InputId) {
        self.program.roll_back(first);
        self.device_names.retain(|_, (_, input)| *input < first);
        for (_, folder) in self
            .added_folders
            .extract_if(.., |(input, _)| *input >= first)
        {
            self.libraries.remove_folder(&folder);
        }
        while let Some((_, path)) = self.owners.pop_if(|(input, _)| *input >= first) {
            self.unload_library(&path);
        }
    }
}

impl HostSide {
    pub(super) fn new(jit: Jit, libraries: Libraries) -> Self {
        Self {
            program: Program::new(jit),
            libraries,
            owners: Vec::new(),
            added_folders: Vec::new(),
            device_names: HashMap::new(),
        }
    }

    pub(super) fn program(&self) -> &Program {
        &self.program
    }

    pub(super) fn libraries(&self) -> &Libraries {
        &self.libraries
    }

    pub(super) fn add(&mut self, input: InputId, mut package: Package) -> Result<(), Redefinition> {
        if let Some(name) = self.program.library().clash(&package) {
            return Err(Redefinition(demangle(name)));
        }
        for (on_host, on_device) in package.host_stubs.drain(..) {
            self.device_names
                .entry(on_host)
                .or_insert((on_device, input));
        }
        self.program.add(input, package);
        Ok(())
    }

    /// Links `roots` and all that they use, and returns their addresses.
    pub(super) fn link(
        &mut self,
        roots: &[&str],
        optimization: u8,
        code: Option<&SharedCode>,
        device: Option<&dyn Device>,
    ) -> Result<HashMap<String, usize>, LinkError<warplit_device::Error>> {
        let Self {
            program,
            libraries,
            device_names,
            ..
        } = self;
        let mut outside = Outside {
            libraries,
            device,
            device_names,
        };
        for name in program.link(roots, optimization, &mut outside)? {
            if let (Some(code), Some((on_device, _))) = (code, device_names.get(&name)) {
                code.lock()
                    .add_host_stub(program.address(&name)?, on_device.clone());
            }
        }
        roots
            .iter()
            .map(|&name| Ok((name.to_owned(), program.address(name)?)))
            .collect()
    }

    pub(super) fn add_library_folder(&mut self, input: InputId, folder: PathBuf) {
        self.libraries.folders.insert(0, folder.clone());
        self.added_folders.push((input, folder));
    }

    pub(super) fn load_library(
        &mut self,
        path: &Path,
        owner: Option<InputId>,
    ) -> Result<(), LoadError> {
        if !self.libraries.is_loaded(path) {
            self.libraries.load(path)?;
            self.owners
                .extend(owner.map(|input| (input, path.to_owned())));
        }
        Ok(())
    }

    /// Returns whether it was loaded.
    pub(super) fn unload_library(&mut self, path: &Path) -> bool {
        let was_loaded = self.libraries.is_loaded(path);
        self.libraries
            .unload(path, |is_its| self.program.forget_outside(is_its));
        was_loaded
    }

    pub(super) fn unload_libraries(&mut self) {
        self.libraries.unload_all();
    }
}

/// Where the symbols that a script uses and does not define come from.
struct Outside<'s> {
    libraries: &'s Libraries,
    device: Option<&'s dyn Device>,
    device_names: &'s HashMap<String, (String, InputId)>,
}

impl Resolver for Outside<'_> {
    type Error = warplit_device::Error;

    fn resolve(&mut self, name: &str) -> Option<usize> {
        if let Some(input) = name.strip_prefix(DSO_HANDLE) {
            return input.parse().ok().map(InputId).map(destructors::handle_of);
        }
        callbacks::find(name)
            .or_else(|| self.device?.runtime_function(name))
            .or_else(|| self.libraries.symbol(name))
            .or_else(|| Libraries::process_symbol(name))
    }

    fn replace(&mut self, variable: &Symbol) -> warplit_device::Result<Option<usize>> {
        if let Some(device) = self.device.filter(|_| variable.managed) {
            let on_device = self.device_names.get(&variable.name);
            return device
                .managed_variable(on_device.map_or(&variable.name, |(name, _)| name))
                .map(Some);
        }
        // A template's static member is one object in the script and in a library.
        Ok(if variable.unique {
            None
        } else {
            self.libraries.symbol(&variable.name)
        })
    }
}
