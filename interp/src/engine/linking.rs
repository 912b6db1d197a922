//! Files that are compiled on their own, or were compiled before: `.link` and `warplit run`.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use warplit_base::records::{InputId, Place, Side};
use warplit_clang::{Outputs, Unit, file_id, has_failed};
use warplit_host::Binary;
use warplit_llvm::{Kind, Library, NativeError, Package, archive_members, demangle, private_name};

use super::execute::Work;
use super::{Client, Engine, Event, Outcome, Reported};

#[derive(Clone)]
pub(crate) enum LinkedFile {
    Source(Box<Unit>),
    Binary(Binary, PathBuf),
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Redefinition {
    #[error("redefinition of '{0}'")]
    AtPrompt(String),
    #[error("redefinition of '{0}', which {1} defines")]
    OfFile(String, String),
    #[error("'{0}' is defined in {1}, and by the script already")]
    ByFile(String, String),
    #[error("'{0}' is defined twice: in {1} and in {2}")]
    InFiles(String, String, String),
}

impl Redefinition {
    pub(super) fn new(symbol: &str, library: &Library, new: &Package) -> Self {
        let name = demangle(symbol).replace("__device_stub__", "");
        match (library.file_of(symbol).map(String::from), new.file.clone()) {
            (None, None) => Self::AtPrompt(name),
            (Some(old), None) => Self::OfFile(name, old),
            (None, Some(new)) => Self::ByFile(name, new),
            (Some(old), Some(new)) => Self::InFiles(name, old, new),
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum FileError {
    #[error(transparent)]
    Read(#[from] io::Error),
    #[error(transparent)]
    Native(#[from] NativeError),
}

impl LinkedFile {
    pub(crate) fn path(&self) -> &Path {
        match self {
            Self::Source(unit) => unit.path.as_ref(),
            Self::Binary(_, path) => path,
        }
    }
}

fn object_package(name: String, content: &[u8], place: usize) -> Result<Package, NativeError> {
    // An archive may have two members of one name.
    let file = format!("{name}{}", "'".repeat(place));
    let mut package = Package::of_object(content, file_id(&file))?;
    package.file = Some(file);
    Ok(package)
}

fn read_object(path: &Path) -> Result<Package, FileError> {
    let package = object_package(path.display().to_string(), &std::fs::read(path)?, 0)?;
    package.check_linkable()?;
    Ok(package)
}

fn read_archive(path: &Path) -> Result<Vec<Package>, FileError> {
    let mut seen = HashMap::<String, usize>::new();
    let mut members = archive_members(&std::fs::read(path)?)?;
    // An archive may hold any file beside its objects.
    members.retain(|(_, content)| content.starts_with(b"\x7fELF"));
    let read = |(name, content): (String, Vec<u8>)| {
        let earlier = seen.entry(name.clone()).or_default();
        *earlier += 1;
        object_package(
            format!("{}({name})", path.display()),
            &content,
            *earlier - 1,
        )
    };
    Ok(members.into_iter().map(read).collect::<Result<_, _>>()?)
}

impl Engine {
    /// Links `files` as one input, and runs their initialisers. Returns the input's number.
    pub(crate) fn link(
        &mut self,
        client: &mut dyn Client,
        files: &[LinkedFile],
        label: &str,
        place: &Place,
    ) -> Outcome<InputId> {
        let id = self.fresh_id();
        let outcome = self.add_files(client, id, files, place).and_then(|work| {
            self.stores.journal.add(id, label.as_bytes(), place);
            match self.policy.runs_code {
                true => self.run(client, id, work, place),
                false => Ok(()),
            }
        });
        outcome
            .map(|()| id)
            .inspect_err(|_| self.roll_back(client, id))
    }

    /// Makes a binary's definitions available to input `owner`, or else for good. None of its code
    /// runs before it is needed, unless it is a shared library.
    pub(crate) fn load_library(
        &mut self,
        client: &mut dyn Client,
        path: &Path,
        owner: Option<InputId>,
        place: &Place,
    ) -> Outcome {
        client.event(Event::FileRead(path));
        let members = match Binary::of(path) {
            Some(Binary::Archive) => read_archive(path),
            Some(Binary::Object) => read_object(path).map(|package| vec![package]),
            _ => {
                if let Some(device) = &self.device {
                    device.prepare_for_library(path);
                }
                let loaded = self.stores.host.load_library(path, owner);
                return loaded.map_err(|why| client.error(place, &why));
            }
        };
        for member in members.map_err(|why| refuse(client, path, &why, place))? {
            let owner = owner.unwrap_or(InputId::PRELUDE);
            self.stores.host.add_archived(owner, member);
        }
        Ok(())
    }

    /// Puts the code of `files` in the libraries, as that of input `id`.
    pub(super) fn add_files(
        &mut self,
        client: &mut dyn Client,
        id: InputId,
        files: &[LinkedFile],
        place: &Place,
    ) -> Outcome<Work> {
        let mut compiled = self.compile_units(client, files, place)?.into_iter();
        let mut work = Work::default();
        for file in files {
            match file {
                LinkedFile::Source(unit) => {
                    let outputs = compiled.next().unwrap_or_default();
                    let added = self.add_unit(id, unit, outputs, &mut work);
                    added.map_err(|why| client.error(place, &why))?;
                }
                LinkedFile::Binary(Binary::Object, path) => {
                    client.event(Event::FileRead(path));
                    let mut package =
                        read_object(path).map_err(|why| refuse(client, path, &why, place))?;
                    work.take_from(&mut package);
                    let added = self.stores.host.add(id, package);
                    added.map_err(|why| client.error(place, &why))?;
                }
                LinkedFile::Binary(_, path) => self.load_library(client, path, Some(id), place)?,
            }
        }
        Ok(work)
    }

    /// The outputs for each source, if all compiled. The client hears of every one that did not.
    fn compile_units(
        &mut self,
        client: &mut dyn Client,
        files: &[LinkedFile],
        place: &Place,
    ) -> Outcome<Vec<Outputs>> {
        let sources = files.iter().filter_map(|file| match file {
            LinkedFile::Source(unit) => Some(&**unit),
            LinkedFile::Binary(..) => None,
        });
        let units: Vec<_> = sources.collect();
        let answers = self.stores.compilation.compile_units(&units);
        let report = |(unit, answer): (&&Unit, Result<Outputs, _>)| {
            let outputs = answer.map_err(|why| refuse(client, unit.path.as_ref(), &why, place))?;
            client.event(Event::Compiled(&outputs));
            match has_failed(&outputs) {
                true => Err(Reported),
                false => Ok(outputs),
            }
        };
        let outcomes: Vec<_> = units.iter().zip(answers).map(report).collect();
        outcomes.into_iter().collect()
    }

    fn add_unit(
        &mut self,
        id: InputId,
        unit: &Unit,
        outputs: Outputs,
        work: &mut Work,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let [mut host, mut device] = [Package::default(), Package::default()];
        for (side, mut output) in outputs {
            if let Some(counters) = &mut self.counters {
                counters.add(id, side, &mut output.package)?;
            }
            match side {
                Side::Host => host = output.package,
                Side::Device => device = output.package,
            }
        }
        if let Some(code) = &self.stores.device {
            let (mut code, own_id) = (code.lock(), file_id(&unit.path));
            // Without -rdc, nvcc lets each file have its own device variable of one name.
            if !unit.options.cuda.relocatable {
                let doubled = code.library.clashes(&device);
                let doubled = doubled.filter(|symbol| symbol.kind != Kind::Kernel);
                let names: Vec<_> = doubled.map(|symbol| symbol.name.clone()).collect();
                device.make_private(&names, own_id)?;
                let has_stub = |name: &String| host.host_stubs.iter().any(|(own, _)| own == name);
                let variables: Vec<_> = names.into_iter().filter(has_stub).collect();
                host.make_private(&variables, own_id)?;
            }
            let defined: HashSet<_> = device.symbols.iter().map(|symbol| &symbol.name).collect();
            for (_, on_device) in &mut host.host_stubs {
                let private = private_name(on_device, own_id);
                if defined.contains(&private) {
                    *on_device = private;
                }
            }
            check_device_clashes(&code.library, &device)?;
            code.add(id, device);
        }
        work.take_from(&mut host);
        Ok(self.stores.host.add(id, host)?)
    }
}

/// Clang sees a clash between two inputs, but not one with a unit.
pub(super) fn check_device_clashes(library: &Library, new: &Package) -> Result<(), Redefinition> {
    let mut names = library.clashes(new).map(|symbol| &symbol.name);
    let clash = names.find(|name| new.file.is_some() || library.file_of(name).is_some());
    clash.map_or(Ok(()), |name| Err(Redefinition::new(name, library, new)))
}

fn refuse(
    client: &mut dyn Client,
    path: &Path,
    why: &dyn std::error::Error,
    place: &Place,
) -> Reported {
    client.error(place, &format!("cannot link {}: {why}", path.display()))
}
