//! Source files, libraries and the folders that they are found in.

use std::path::{Path, PathBuf};

use super::{Outcome, Session};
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
    pub(super) fn load(&self, name: &str, place: &Place) -> Outcome {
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
    pub(super) fn unload(&self, name: &str, place: &Place) -> Outcome {
        let was_loaded = match self.find(name) {
            Some(Found::Source(path)) => self.unload_source(&path.canonicalize().unwrap_or(path)),
            Some(Found::Library(path)) => self.unload_library(&path),
            None => self.unload_source(name.as_ref()),
        };
        if !was_loaded {
            return Err(self.error(place, format!("'{name}' is not loaded")));
        }
        Ok(())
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
    pub(super) fn execute(&self, name: &str, arguments: &str, place: &Place) -> Outcome {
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
        self.load(name, place)?;
        let function = namesake(name);
        if self.ways_to_call(&function).is_empty() {
            let message = format!("'{function}' missing falling back to .L");
            let place = Some(place.clone());
            self.report(Diagnostic::new(Severity::Warning, place, message));
            return Ok(());
        }
        self.call_by_name(&function, arguments, place)
    }

    /// Calls the function named after `file`, if there is one that needs no argument.
    pub(crate) fn call_namesake(&self, file: &str, place: &Place) -> Outcome {
        let function = namesake(file);
        if !self.ways_to_call(&function).iter().any(|way| way == "()") {
            return Ok(());
        }
        self.call_by_name(&function, "()", place)
    }

    fn call_by_name(&self, function: &str, arguments: &str, place: &Place) -> Outcome {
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
    pub(super) fn add_include_path(&self, folder: &str, place: &Place) -> Outcome {
        let Some(folder) = std::path::absolute(folder)
            .ok()
            .filter(|folder| folder.is_dir())
        else {
            return Err(self.error(place, format!("'{folder}' is not a folder")));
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
    pub(super) fn load_library_named(&self, name: &str, place: &Place) -> Outcome {
        match self.find(name) {
            Some(Found::Library(path)) => self.load_library(&path, place),
            _ => Err(self.error(
                place,
                format!("the library '{name}' was not found; name its folder with -L"),
            )),
        }
    }

    fn load_library(&self, path: &Path, place: &Place) -> Outcome {
        self.state().reporter.events.file_read(path);
        let outcome = self.state().libraries.load(path);
        outcome.map_err(|why| self.error(place, format!("cannot load a library: {why}")))
    }

    fn load_library_as_input(&self, path: &Path, place: &Place) -> Outcome {
        self.unload_library(path);
        self.load_library(path, place)?;
        let mut state = self.state();
        let (id, text) = (state.fresh_id(), format!(".L {}", path.display()));
        state.journal.add(id, text.as_bytes(), place);
        state.journal.set_loaded(id, path);
        Ok(())
    }

    /// What is left to do for a `#pragma cling` of input `id`.
    pub(super) fn pragma(&self, id: u64, pragma: &Pragma) -> Outcome {
        let (argument, place) = (&pragma.argument, &pragma.place);
        match pragma.verb.as_str() {
            "add_include_path" => self.state().folders.push((id, argument.into())),
            "add_library_path" => self.state().libraries.folders.insert(0, argument.into()),
            "optimize" => self.set_optimization(argument, place)?,
            _ => self.load_for_pragma(argument, place)?,
        }
        Ok(())
    }

    fn load_for_pragma(&self, name: &str, place: &Place) -> Outcome {
        let why = match self.find(name) {
            Some(Found::Library(path)) => return self.load_library(&path, place),
            Some(Found::Source(_)) if self.options.dialect.pragma_loads_sources() => {
                return self.load(name, place);
            }
            Some(Found::Source(_)) => format!(
                "expected {name} to be a library, but it is not. \
                 If this is a source file, use `#include \"{name}\"`"
            ),
            None => format!("'{name}' file not found"),
        };
        Err(self.error(place, why))
    }
}
