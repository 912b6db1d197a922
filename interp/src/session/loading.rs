//! Source files, libraries and the folders that they are found in.

use std::path::{Path, PathBuf};

use warplit_base::records::{Diagnostic, InputId, Place, Severity};
use warplit_clang::Mode;
use warplit_host::Binary;

use super::Session;
use super::commands::{expand, unquote};
use crate::engine::{Client, Engine, Event, Outcome};
use crate::export::LOADED_AGAIN;

pub(super) enum Found {
    Source(PathBuf),
    Binary(Binary, PathBuf),
}

/// The function that `.x` calls for a file: its name, made into an identifier.
fn namesake(file: &str) -> String {
    let stem = Path::new(file)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let lead = if stem.starts_with(|first: char| first.is_ascii_digit()) {
        "_"
    } else {
        ""
    };
    lead.to_owned() + &stem.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

pub(super) fn find(engine: &Engine, name: &str) -> Option<Found> {
    let folders = engine.folders();
    let file = [PathBuf::from(name)]
        .into_iter()
        .chain(folders.iter().map(|folder| folder.join(name)))
        .find(|path| path.is_file());
    match file.and_then(|path| std::path::absolute(path).ok()) {
        Some(path) if Binary::of(&path).is_none() => Some(Found::Source(path)),
        _ => find_binary(engine, name),
    }
}

pub(super) fn include_of(path: &Path) -> Vec<u8> {
    let (open, close) = if path.to_string_lossy().contains('"') {
        ('<', '>')
    } else {
        ('"', '"')
    };
    format!("#include {open}{}{close}", path.display()).into()
}

/// The source file that a metacommand loads, if it is a `.L` of one.
pub(super) fn source_of_load(engine: &Engine, command: &[u8]) -> Option<PathBuf> {
    let name = std::str::from_utf8(command)
        .ok()?
        .strip_prefix("L ")?
        .trim();
    match find(engine, &expand(unquote(name)))? {
        Found::Source(path) => Some(path),
        Found::Binary(..) => None,
    }
}

fn find_binary(engine: &Engine, name: &str) -> Option<Found> {
    let path = engine.libraries().find(name, &engine.folders())?;
    Some(Found::Binary(Binary::of(&path)?, path))
}

impl Session<'_> {
    /// `.L`. A file that is loaded already is unloaded first, and with it all that came after.
    pub(super) fn load(&mut self, engine: &mut Engine, name: &str, place: &Place) -> Outcome {
        let path = match find(engine, name) {
            Some(Found::Binary(Binary::SharedLibrary, path)) => {
                return engine.load_library_as_input(self, &path, place);
            }
            Some(Found::Binary(..)) => return self.link(engine, &[name.into()], place),
            Some(Found::Source(path)) => path,
            // It may be a header of the system's. If not, Clang says so.
            None => name.into(),
        };
        let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
        self.take_back(engine, &identity, place);
        let place = self.namer.place_of_generated(place);
        let input = self.input(engine, include_of(&path), &place, Mode::Declarations);
        let id = input.id;
        self.clashed = false;
        let loaded = engine.evaluate(self, input, &place, None);
        if loaded.is_err() && self.clashed && engine.journal().has_loaded_any() {
            let prefix = &self.options.meta_prefix;
            self.reporter.advise(&format!(
                "{prefix}L reads files as one text; to give each its own statics, use '{prefix}link'"
            ));
        }
        engine.journal().add_loaded(id, &identity);
        loaded
    }

    /// `.U`.
    pub(super) fn unload(&mut self, engine: &mut Engine, name: &str, place: &Place) -> Outcome {
        let was_loaded = match find(engine, name) {
            Some(Found::Binary(Binary::SharedLibrary, path)) => engine.unload_library(&path),
            Some(Found::Source(path) | Found::Binary(_, path)) => {
                self.unload_file(engine, &path.canonicalize().unwrap_or(path))
            }
            None => self.unload_file(engine, name.as_ref()),
        };
        if !was_loaded {
            return Err(self.error(place, &format!("'{name}' is not loaded")));
        }
        Ok(())
    }

    /// Unloads a file that is about to be loaded or linked.
    pub(super) fn take_back(&mut self, engine: &mut Engine, path: &Path, place: &Place) {
        if self.unload_file(engine, path) {
            self.exporting(|export| export.refuse(place, LOADED_AGAIN));
        }
    }

    fn unload_file(&mut self, engine: &mut Engine, path: &Path) -> bool {
        let loader = engine.journal().loader_of(path);
        loader.inspect(|&id| engine.roll_back(self, id)).is_some()
    }

    /// `.x`. A file that is one block, an unnamed macro to ROOT's users, is run as a script.
    pub(super) fn execute(
        &mut self,
        engine: &mut Engine,
        name: &str,
        arguments: &str,
        place: &Place,
    ) -> Outcome {
        if let Some(Found::Source(path)) = find(engine, name) {
            let text = std::fs::read(&path).unwrap_or_default();
            let code = text
                .split_inclusive(|&byte| byte == b'\n')
                .skip_while(|line| matches!(line.trim_ascii(), [] | [b'/', b'/', ..]));
            let skipped = text.len() - code.map(<[u8]>::len).sum::<usize>();
            if let [b'{', body @ .., b'}'] = text[skipped..].trim_ascii() {
                self.event(Event::FileRead(&path));
                return self.run_text(
                    engine,
                    &[&text[..skipped], body].concat(),
                    Place::line_of(path.to_string_lossy(), 1),
                    Mode::Prompt,
                );
            }
        }
        self.load(engine, name, place)?;
        let function = namesake(name);
        if engine.required_arguments(&function).is_empty() {
            let message = format!("'{function}' missing falling back to .L");
            let place = Some(place.clone());
            self.event(Event::Diagnostic(Diagnostic::new(
                Severity::Warning,
                place,
                message,
            )));
            return Ok(());
        }
        self.call_by_name(engine, &function, arguments, place)
    }

    /// Calls the function named after `file`, if there is one that needs no argument.
    pub(crate) fn call_namesake(
        &mut self,
        engine: &mut Engine,
        file: &str,
        place: &Place,
    ) -> Outcome {
        let function = namesake(file);
        if !engine.required_arguments(&function).contains(&0) {
            return Ok(());
        }
        self.call_by_name(engine, &function, "()", place)
    }

    fn call_by_name(
        &mut self,
        engine: &mut Engine,
        function: &str,
        arguments: &str,
        place: &Place,
    ) -> Outcome {
        let place = self.namer.place_of_call(place);
        let call = self
            .options
            .dialect
            .text_to_compile(format!("{function}{arguments}").as_bytes(), true);
        self.evaluate(engine, call, &place, Mode::Prompt)
    }

    /// `.I`.
    pub(super) fn add_include_path(
        &mut self,
        engine: &mut Engine,
        folder: &str,
        place: &Place,
    ) -> Outcome {
        let Some(folder) = std::path::absolute(folder)
            .ok()
            .filter(|folder| folder.is_dir())
        else {
            return Err(self.error(place, &format!("'{folder}' is not a folder")));
        };
        let mut input = self.input(
            engine,
            format!("// .I {}", folder.display()).into(),
            place,
            Mode::Declarations,
        );
        engine.add_folder(&mut input, folder, true);
        engine.evaluate(self, input, place, None)
    }

    /// `-l`.
    pub(crate) fn load_libraries_of_flags(&mut self, engine: &mut Engine) -> Outcome {
        let place = Place::line_of("<command line>", 1);
        for (name, is_implied) in self.options.libraries_to_load() {
            // The toolkit's static libraries need a linker's help, and their shared twins do not.
            let shared = name
                .strip_suffix("_static")
                .and_then(|name| find_binary(engine, name));
            match shared.or_else(|| find_binary(engine, name)) {
                // A second copy of the runtime would not know the script's kernels.
                _ if is_implied && (engine.has_device_side() || !name.starts_with("cu")) => {}
                Some(Found::Binary(_, path)) => engine.load_library(self, &path, None, &place)?,
                _ => {
                    let advice = match name {
                        "omp" => "OpenMP needs LLVM's runtime, libomp",
                        _ => "name its folder with -L",
                    };
                    let why = format!("the library '{name}' was not found; {advice}");
                    return Err(self.error(&place, &why));
                }
            }
        }
        Ok(())
    }

    /// `#pragma cling load`, in input `id`.
    pub(super) fn load_for_pragma(
        &mut self,
        engine: &mut Engine,
        name: &str,
        id: InputId,
        place: &Place,
    ) -> Outcome {
        let why = match find(engine, name) {
            Some(Found::Binary(_, path)) => {
                return engine.load_library(self, &path, Some(id), place);
            }
            Some(Found::Source(_)) if self.options.dialect.pragma_loads_sources() => {
                return self.load(engine, name, place);
            }
            Some(Found::Source(_)) => format!(
                "expected {name} to be a library, but it is not. \
                 If this is a source file, use `#include \"{name}\"`"
            ),
            None => format!("'{name}' file not found"),
        };
        Err(self.error(place, &why))
    }
}
