//! The host's side of the engine: the program, its libraries, and where its other symbols come from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use warplit_base::cache::Cache;
use warplit_base::records::{InputId, Store};
use warplit_clang::file_id;
use warplit_device::{Device, SharedCode};
use warplit_host::{Libraries, LinkError, LoadError, Program, Resolver, destructors};
use warplit_llvm::{DSO_HANDLE, Jit, Package, Symbol};

use super::callbacks;
use super::linking::Redefinition;

pub(super) struct HostSide {
    program: Program,
    libraries: Libraries,
    /// The libraries that go when an input does.
    owners: Vec<(InputId, PathBuf)>,
    /// The same for library folders.
    added_folders: Vec<(InputId, PathBuf)>,
    /// By its name on the host: the name on the device of each host stub, and the input that had it first.
    device_names: HashMap<String, (String, InputId)>,
    /// The input that linked each file, by the file's number.
    file_owners: HashMap<InputId, InputId>,
    /// Whether this is a whole program, whose `exit` and `atexit` are the C library's.
    pub(super) is_whole_program: bool,
}

/// What linking gave.
#[derive(Debug)]
pub(super) struct Linked {
    /// Of the roots, and of `initializers`.
    pub(super) addresses: HashMap<String, usize>,
    /// Those of the members of archives that were needed for the first time.
    pub(super) initializers: Vec<String>,
}

impl Store for HostSide {
    fn roll_back(&mut self, first: InputId) {
        self.program.roll_back(first);
        for (file, _) in self.file_owners.extract_if(|_, input| *input >= first) {
            let handle = format!("{DSO_HANDLE}{file}");
            self.program.forget_outside(|name, _| name == handle);
        }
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
    pub(super) fn new(jit: Jit, libraries: Libraries, cache: Option<Cache>) -> Self {
        Self {
            program: Program::new(jit, cache),
            libraries,
            owners: Vec::new(),
            added_folders: Vec::new(),
            device_names: HashMap::new(),
            file_owners: HashMap::new(),
            is_whole_program: false,
        }
    }

    pub(super) fn program(&self) -> &Program {
        &self.program
    }

    pub(super) fn libraries(&self) -> &Libraries {
        &self.libraries
    }

    pub(super) fn add(&mut self, input: InputId, mut package: Package) -> Result<(), Redefinition> {
        let library = self.program.library();
        if let Some(symbol) = library.clashes(&package).next() {
            return Err(Redefinition::new(&symbol.name, library, &package));
        }
        self.own_file(input, &package);
        for (on_host, on_device) in package.host_stubs.drain(..) {
            self.device_names
                .entry(on_host)
                .or_insert((on_device, input));
        }
        self.program.add(input, package);
        Ok(())
    }

    pub(super) fn add_archived(&mut self, input: InputId, package: Package) {
        self.own_file(input, &package);
        self.program.add_archived(input, package);
    }

    fn own_file(&mut self, input: InputId, package: &Package) {
        let file = package.file.as_deref().map(file_id);
        self.file_owners.extend(file.map(|file| (file, input)));
    }

    /// Links `roots` and all that they use.
    pub(super) fn link(
        &mut self,
        roots: &[&str],
        optimization: u8,
        code: Option<&SharedCode>,
        device: Option<&dyn Device>,
    ) -> Result<Linked, LinkError<warplit_device::Error>> {
        let link = |host: &mut Self, roots: &[&str]| {
            let (program, mut outside) = host.parts(device);
            program.link(roots, optimization, &mut outside)
        };
        let mut new = Vec::new();
        match link(self, roots) {
            Err(LinkError::Unresolved(names)) => {
                for name in &names {
                    let Some(twin) = self.twin(name) else {
                        continue;
                    };
                    new.extend(link(self, &[&twin])?);
                    let address = self.program.address(&twin)?;
                    self.program.define_outside(name, address)?;
                }
                new.extend(link(self, roots)?);
            }
            outcome => new = outcome?,
        }
        let (library, mut initializers) = (self.program.library(), Vec::new());
        for name in new {
            if let (Some(code), Some((on_device, _))) = (code, self.device_names.get(&name)) {
                code.lock()
                    .add_host_stub(self.program.address(&name)?, on_device.clone());
            }
            let member = library
                .package_of(&name)
                .filter(|_| library.is_archived(&name));
            if member.is_some_and(|member| member.initializers.contains(&name)) {
                initializers.push(name);
            }
        }
        // The names come in no order, and a member's initialisers have theirs in their names.
        initializers.sort_unstable_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
        let wanted = roots
            .iter()
            .copied()
            .chain(initializers.iter().map(String::as_str));
        let address = |name: &str| Ok((name.to_owned(), self.program.address(name)?));
        Ok(Linked {
            addresses: wanted.map(address).collect::<warplit_llvm::Result<_>>()?,
            initializers,
        })
    }

    /// What `roots` use, and nothing has. None of it is linked.
    pub(super) fn missing(&mut self, roots: &[&str], device: Option<&dyn Device>) -> Vec<String> {
        let library = self.program.library();
        let undefined = library.closure(roots.iter().copied(), |_| false).undefined;
        let mut names: Vec<_> = undefined.into_iter().map(|(name, _)| name).collect();
        names.retain(|name| !library.is_optional(name) && self.twin(name).is_none());
        let (_, mut outside) = self.parts(device);
        names.retain(|name| outside.resolve(name).is_none());
        names.sort();
        names
    }

    /// The defined name that the other compiler has for the host stub `name`.
    fn twin(&self, name: &str) -> Option<String> {
        let stubs = self
            .device_names
            .iter()
            .filter(|(_, (kernel, _))| kernel == name);
        let mut names = kernel_names(name)
            .into_iter()
            .chain(stubs.map(|(stub, _)| stub.clone()));
        names.find(|name| self.program.library().get(name).is_some())
    }

    fn parts<'s>(&'s mut self, device: Option<&'s dyn Device>) -> (&'s mut Program, Outside<'s>) {
        let outside = Outside {
            libraries: &self.libraries,
            device,
            device_names: &self.device_names,
            file_owners: &self.file_owners,
            is_whole_program: self.is_whole_program,
        };
        (&mut self.program, outside)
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

/// What the kernel of a host stub may be called. Clang marks a stub's name, and nvcc does not.
fn kernel_names(stub: &str) -> Vec<String> {
    const MARK: &str = "__device_stub__";
    match stub.split_once(MARK) {
        None => Vec::new(),
        Some(("", kernel)) => vec![kernel.into()],
        Some((before, after)) => {
            // The digits may end the name of a namespace before they give the length.
            let digits = before.trim_end_matches(|digit: char| digit.is_ascii_digit());
            let unmarked = |start| {
                let length = before[start..]
                    .parse::<usize>()
                    .ok()?
                    .checked_sub(MARK.len())?;
                Some(format!("{}{length}{after}", &before[..start]))
            };
            (digits.len()..before.len()).filter_map(unmarked).collect()
        }
    }
}

/// Where the symbols that a script uses and does not define come from.
struct Outside<'s> {
    libraries: &'s Libraries,
    device: Option<&'s dyn Device>,
    device_names: &'s HashMap<String, (String, InputId)>,
    file_owners: &'s HashMap<InputId, InputId>,
    is_whole_program: bool,
}

impl Resolver for Outside<'_> {
    type Error = warplit_device::Error;

    fn resolve(&mut self, name: &str) -> Option<usize> {
        if let Some(input) = name.strip_prefix(DSO_HANDLE) {
            let id = InputId(input.parse().ok()?);
            return Some(destructors::handle_of(
                *self.file_owners.get(&id).unwrap_or(&id),
            ));
        }
        callbacks::find(name)
            .filter(|_| !self.is_whole_program)
            .or_else(|| self.device?.runtime_function(name))
            .or_else(|| self.libraries.symbol(name))
            .or_else(|| {
                kernel_names(name)
                    .iter()
                    .find_map(|kernel| self.libraries.symbol(kernel))
            })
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

#[cfg(test)]
mod tests {
    /// The names are those that clang++ 22 and nvcc 13.0 give.
    #[test]
    fn a_stub_of_clangs_leads_to_nvccs() {
        for (stub, kernel) in [
            ("__device_stub__plain", "plain"),
            ("_Z20__device_stub__scalePii", "_Z5scalePii"),
            ("_ZN2v216__device_stub__kEv", "_ZN2v21kEv"),
        ] {
            assert!(super::kernel_names(stub).contains(&kernel.into()), "{stub}");
        }
    }
}
