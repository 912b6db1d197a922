//! Source files, libraries and the folders that they are found in.

use std::path::{Path, PathBuf};

use super::Session;
use crate::compile::{IncludePath, Input, Mode, Pragma};
use crate::records::{Diagnostic, Place, Severity};

enum Found {
    Source(PathBuf),
    Library(PathBuf),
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

impl Session {
    fn find(&self, name: &str) -> Option<Found> {
        let state = self.state();
        let folders: Vec<_> = state
            .folders
            .iter()
            .map(|(_, folder)| folder.clone())
            .collect();
        let file = [PathBuf::from(name)]
            .into_iter()
            .chain(folders.iter().map(|folder| folder.join(name)))
            .find(|path| path.is_file());
        match file.and_then(|path| std::path::absolute(path).ok()) {
            Some(path) if !crate::host::is_library(&path) => Some(Found::Source(path)),
            _ => state.libraries.find(name, &folders).map(Found::Library),
        }
    }

    /// `.L`. A file that is loaded already is unloaded first, and with it all that came after.
    pub(super) fn load(&self, name: &str, place: &Place) -> bool {
        let path = match self.find(name) {
            Some(Found::Library(path)) => return self.load_library_as_input(&path, place),
            Some(Found::Source(path)) => path,
            // It may be a header of the system's. If not, Clang says so.
            None => name.into(),
        };
        let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
        self.unload_source(&identity);
        let (open, close) = if path.to_string_lossy().contains('"') {
            ('<', '>')
        } else {
            ('"', '"')
        };
        let place = self.state().namer.place_of_generated(place);
        let input = self.input(
            format!("#include {open}{}{close}", path.display()).into(),
            &place,
            Mode::Declarations,
        );
        let id = input.id;
        let loaded = self.evaluate_input(input, &place);
        self.state().journal.set_loaded(id, &identity);
        loaded
    }

    /// `.U`.
    pub(super) fn unload(&self, name: &str, place: &Place) -> bool {
        let was_loaded = match self.find(name) {
            Some(Found::Source(path)) => self.unload_source(&path.canonicalize().unwrap_or(path)),
            Some(Found::Library(path)) => self.unload_library(&path),
            None => self.unload_source(name.as_ref()),
        };
        was_loaded || self.fail(place, format!("'{name}' is not loaded"))
    }

    fn unload_source(&self, path: &Path) -> bool {
        let loader = self.state().journal.loader_of(path);
        loader.inspect(|&id| self.remove_from(id)).is_some()
    }

    fn unload_library(&self, path: &Path) -> bool {
        let state = &mut *self.state();
        let was_loaded = state.libraries.is_loaded(path);
        state
            .libraries
            .unload(path, |is_its| state.program.forget_outside(is_its));
        was_loaded
    }

    /// `.x`. A file that is one block, an unnamed macro to ROOT's users, is run as a script.
    pub(super) fn execute(&self, name: &str, arguments: &str, place: &Place) -> bool {
        if let Some(Found::Source(path)) = self.find(name) {
            let text = std::fs::read(&path).unwrap_or_default();
            let code = text
                .split_inclusive(|&byte| byte == b'\n')
                .skip_while(|line| matches!(line.trim_ascii(), [] | [b'/', b'/', ..]));
            let skipped = text.len() - code.map(<[u8]>::len).sum::<usize>();
            if let [b'{', body @ .., b'}'] = text[skipped..].trim_ascii() {
                self.state().reporter.events.file_read(&path);
                return self.run_text(
                    &[&text[..skipped], body].concat(),
                    Place::line_of(path.to_string_lossy(), 1),
                    Mode::Prompt,
                );
            }
        }
        self.load(name, place) && self.call_namesake(name, arguments, place, true)
    }

    /// Calls the function named after `file`, if there is one; with `expected`, its absence is a warning.
    pub(crate) fn call_namesake(
        &self,
        file: &str,
        arguments: &str,
        place: &Place,
        expected: bool,
    ) -> bool {
        let function = namesake(file);
        let calls = self.ways_to_call(&function);
        if !calls.iter().any(|call| expected || call == "()") {
            if expected {
                let message = format!("'{function}' missing falling back to .L");
                self.report(Diagnostic::new(
                    Severity::Warning,
                    Some(place.clone()),
                    message,
                ));
            }
            return true;
        }
        let place = self.state().namer.place_of_call(place);
        let call = self
            .options
            .dialect
            .text_to_compile(format!("{function}{arguments}").as_bytes(), true);
        self.evaluate(call, &place, Mode::Prompt)
    }

    fn ways_to_call(&self, name: &str) -> Vec<String> {
        let mut state = self.state();
        let question = Input {
            id: state.fresh_id(),
            text: name.into(),
            mode: Mode::FindFunction,
            ..Input::default()
        };
        let answer = state
            .compilers
            .as_mut()
            .and_then(|compilers| compilers.compile(question).ok());
        let units = answer.into_iter().flatten().filter(|_| !state.done);
        units
            .flat_map(|(_, unit)| unit.report.completions)
            .collect()
    }

    /// `.I`.
    pub(super) fn add_include_path(&self, folder: &str, place: &Place) -> bool {
        let Some(folder) = std::path::absolute(folder)
            .ok()
            .filter(|folder| folder.is_dir())
        else {
            return self.fail(place, format!("'{folder}' is not a folder"));
        };
        let mut input = self.input(
            format!("// .I {}", folder.display()).into(),
            place,
            Mode::Declarations,
        );
        input.include_paths.push(IncludePath {
            folder: folder.to_string_lossy().into_owned(),
            angled: true,
        });
        self.state().folders.push((input.id, folder));
        self.evaluate_input(input, place)
    }

    /// `-l`.
    pub(super) fn load_library_named(&self, name: &str, place: &Place) -> bool {
        match self.find(name) {
            Some(Found::Library(path)) => self.load_library(&path, place),
            _ => self.fail(
                place,
                format!("the library '{name}' was not found; name its folder with -L"),
            ),
        }
    }

    fn load_library(&self, path: &Path, place: &Place) -> bool {
        self.state().reporter.events.file_read(path);
        let outcome = self.state().libraries.load(path);
        outcome.map_or_else(
            |why| self.fail(place, format!("cannot load a library: {why}")),
            |()| true,
        )
    }

    fn load_library_as_input(&self, path: &Path, place: &Place) -> bool {
        self.unload_library(path);
        let loaded = self.load_library(path, place);
        if loaded {
            let mut state = self.state();
            let id = state.fresh_id();
            state
                .journal
                .add(id, format!(".L {}", path.display()).as_bytes(), place);
            state.journal.set_loaded(id, path);
        }
        loaded
    }

    /// What is left to do for a `#pragma cling` of input `id`.
    pub(super) fn pragma(&self, id: u64, pragma: &Pragma) -> bool {
        let Pragma {
            verb,
            argument,
            place,
        } = pragma;
        match verb.as_str() {
            "add_include_path" => self.state().folders.push((id, argument.into())),
            "add_library_path" => self.state().libraries.folders.insert(0, argument.into()),
            "optimize" => return self.set_optimization(argument, place),
            _ => {
                return match self.find(argument) {
                    Some(Found::Library(path)) => self.load_library(&path, place),
                    Some(Found::Source(_)) if !self.options.dialect.pragma_loads_sources() => self.fail(
                        place,
                        format!("expected {argument} to be a library, but it is not. If this is a source file, use `#include \"{argument}\"`"),
                    ),
                    Some(Found::Source(_)) => self.load(argument, place),
None => self.fail(place, format!("'{argument}' file not found")),
                };
            }
        }
        true
    }
}
