//! The list of the inputs that are live.

use std::path::{Path, PathBuf};

use warplit_base::records::{InputId, Place, Store};

#[derive(Clone)]
struct Entry {
    id: InputId,
    place: Place,
    /// Its first line.
    label: String,
    /// The files that it loaded or linked.
    loaded: Vec<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Journal {
    entries: Vec<Entry>,
    /// Each `.storeState`, with the last input before it.
    marks: Vec<(String, InputId)>,
    lost_marks: Vec<String>,
}

impl Store for Journal {
    fn roll_back(&mut self, first: InputId) {
        self.entries
            .truncate(self.entries.partition_point(|entry| entry.id < first));
        let lost = self.marks.extract_if(.., |(_, last)| *last >= first);
        self.lost_marks.extend(lost.map(|(name, _)| name));
    }
}

impl Journal {
    pub(crate) fn add(&mut self, id: InputId, text: &[u8], place: &Place) {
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
            loaded: Vec::new(),
        });
    }

    pub(crate) fn add_loaded(&mut self, id: InputId, path: &Path) {
        if let Some(entry) = self.entries.iter_mut().rfind(|entry| entry.id == id) {
            entry.loaded.push(path.into());
        }
    }

    /// The first of the last `count` inputs, or of all if there are fewer.
    pub(crate) fn first_of_last(&self, count: usize) -> Option<InputId> {
        let first = self.entries.get(self.entries.len().saturating_sub(count));
        first.map(|entry| entry.id)
    }

    /// The names of the marks that went with the inputs before them.
    pub(super) fn take_lost_marks(&mut self) -> Vec<String> {
        std::mem::take(&mut self.lost_marks)
    }

    pub(super) fn place_of(&self, id: InputId) -> Option<Place> {
        let position = self.entries.partition_point(|entry| entry.id < id);
        self.entries.get(position).map(|entry| entry.place.clone())
    }

    pub(crate) fn has_loaded_any(&self) -> bool {
        self.entries.iter().any(|entry| !entry.loaded.is_empty())
    }

    /// The input that loaded `path`.
    pub(crate) fn loader_of(&self, path: &Path) -> Option<InputId> {
        self.entries
            .iter()
            .find(|entry| entry.loaded.iter().any(|known| known == path))
            .map(|entry| entry.id)
    }

    pub(crate) fn store(&mut self, name: &str) {
        self.marks.retain(|(known, _)| known != name);
        self.marks.push((
            name.into(),
            self.entries
                .last()
                .map_or(InputId::PRELUDE, |entry| entry.id),
        ));
    }

    /// Rollback is exact, so two states differ by the inputs between them and nothing else.
    pub(crate) fn compare(&mut self, name: &str) -> String {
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
