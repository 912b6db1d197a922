//! The inputs that are live, and taking them back.

use std::path::{Path, PathBuf};

use super::Session;
use super::reporter::say;
use crate::host::destructors;
use crate::records::Place;

#[derive(Clone)]
struct Entry {
    id: u64,
    place: Place,
    /// Its first line.
    label: String,
    /// The file or library that it loaded.
    loaded: Option<PathBuf>,
}

#[derive(Default)]
pub(super) struct Journal {
    entries: Vec<Entry>,
    /// Each `.storeState`, with the last input before it.
    marks: Vec<(String, u64)>,
}

impl Journal {
    pub(super) fn add(&mut self, id: u64, text: &[u8], place: &Place) {
        let first_line = text
            .trim_ascii()
            .split(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let label = String::from_utf8_lossy(&first_line[..first_line.len().min(200)]).into_owned();
        self.entries.push(Entry {
            id,
            place: place.clone(),
            label,
            loaded: None,
        });
    }

    pub(super) fn set_loaded(&mut self, id: u64, path: &Path) {
        if let Some(entry) = self.entries.iter_mut().rfind(|entry| entry.id == id) {
            entry.loaded = Some(path.into());
        }
    }

    fn place_of(&self, id: u64) -> Option<Place> {
        let position = self.entries.partition_point(|entry| entry.id < id);
        self.entries.get(position).map(|entry| entry.place.clone())
    }

    /// The input that loaded `path`.
    pub(super) fn loader_of(&self, path: &Path) -> Option<u64> {
        self.entries
            .iter()
            .find(|entry| entry.loaded.as_deref() == Some(path))
            .map(|entry| entry.id)
    }

    pub(super) fn store(&mut self, name: &str) {
        self.marks.retain(|(known, _)| known != name);
        self.marks
            .push((name.into(), self.entries.last().map_or(0, |entry| entry.id)));
    }

    /// Rollback is exact, so two states differ by the inputs between them and nothing else.
    pub(super) fn compare(&mut self, name: &str) -> String {
        let Some(position) = self.marks.iter().position(|(known, _)| known == name) else {
            return format!(
                "The store point name {name} does not exist.Unbalanced store / compare\n"
            );
        };
        let (_, last) = self.marks.remove(position);
        let since: String = self
            .entries
            .iter()
            .filter(|entry| entry.id > last)
            .map(|entry| format!("+ {}\n", entry.label))
            .collect();
        if since.is_empty() {
            since
        } else {
            format!("Differences since '{name}':\n{since}")
        }
    }
}

impl Session {
    pub(super) fn undo(&self, count: usize) {
        let first = {
            let entries = &self.state().journal.entries;
            entries
                .get(entries.len().saturating_sub(count))
                .map(|entry| entry.id)
        };
        match first {
            Some(id) => self.remove_from(id),
            None if count > 0 => say("There is nothing to undo.\n"),
            None => {}
        }
    }

    /// Takes back the input with that number and all later ones, on both sides.
    pub(super) fn remove_from(&self, id: u64) {
        let shared = self
            .state()
            .shared_includes
            .iter()
            .position(|input| input.id >= id);
        // What the compilers started with comes and goes as a whole.
        let first_code = if shared.is_some() { 0 } else { id };
        self.run_destructors(first_code);
        self.cuda
            .iter()
            .for_each(|cuda| cuda.code.lock().remove_from(first_code));
        let mut guard = self.state();
        let state = &mut *guard;
        state.program.remove_from(first_code);
        state
            .compilers
            .iter_mut()
            .for_each(|compilers| compilers.remove_from(first_code));
        state.folders.retain(|(added_by, _)| *added_by < id);
        let kept = state.journal.entries.partition_point(|entry| entry.id < id);
        for path in state
            .journal
            .entries
            .drain(kept..)
            .rev()
            .filter_map(|entry| entry.loaded)
        {
            state
                .libraries
                .unload(&path, |is_its| state.program.forget_outside(is_its));
        }
        for (name, _) in state.journal.marks.extract_if(.., |(_, last)| *last >= id) {
            say(&format!(
                "Unloading Transaction forced state '{name}' to be destroyed\n"
            ));
        }
        if let Some(count) = shared {
            let includes = state.shared_includes[..count].to_vec();
            drop(guard);
            let _ = self.restart_compilers(includes);
        }
    }

    pub(super) fn run_destructors(&self, first_input: u64) {
        while let Some(destructor) = destructors::pop_from(first_input) {
            // What goes wrong in it is blamed on the input that made the object.
            let place = self.state().journal.place_of(destructor.input);
            let outer = place.map(|place| self.enter(place));
            let _ = self.call(destructor.function, destructor.argument);
            if let Some(place) = outer {
                self.enter(place);
            }
        }
    }
}
