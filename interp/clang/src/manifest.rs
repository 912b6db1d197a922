//! Everything that a checkpoint's state depends on, outside its recipe.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::protocol::{IncludePath, Input, Output};
use warplit_base::cache::Stamp;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Manifest {
    system_files: BTreeMap<String, Option<Stamp>>,
    /// By content, since a test can rewrite a header within one tick of the file system's clock.
    user_files: BTreeMap<String, blake3::Hash>,
    /// Where the search found nothing, and a new file would shadow the one that it went on to find.
    missing: BTreeSet<String>,
    /// Each name in an `#include`, by its first component.
    include_names: BTreeMap<String, BTreeSet<String>>,
    /// Short digests of every identifier seen, sorted.
    identifiers: Vec<u32>,
}

fn digest(identifier: &[u8]) -> u32 {
    use std::hash::Hasher;
    let mut hasher = std::hash::DefaultHasher::new();
    hasher.write(identifier);
    hasher.finish() as u32
}

impl Manifest {
    /// Moves what `output` read out of its report.
    pub(crate) fn absorb(&mut self, output: &mut Output) {
        self.identifiers.clear();
        for file in &output.files {
            self.user_files
                .insert(file.path.clone(), blake3::hash(&file.content));
        }
        for path in output.report.files_read.drain(..) {
            if !self.user_files.contains_key(&path) {
                let stamp = Stamp::of(&path);
                self.system_files.insert(path, stamp);
            }
        }
        self.missing.extend(output.report.files_missing.drain(..));
        for name in output.report.include_names.drain(..) {
            let first = name.split('/').next().unwrap_or_default();
            self.include_names
                .entry(first.to_owned())
                .or_default()
                .insert(name);
        }
    }

    pub(crate) fn note_if_missing(&mut self, path: &Path) {
        if !path.exists() {
            self.missing.insert(path.to_string_lossy().into_owned());
        }
    }

    /// Folders that are added now had nothing to hide the headers so far, and must go on so.
    pub(crate) fn note_new_folders(&mut self, paths: &[IncludePath]) {
        let mut places = Vec::new();
        for folder in paths.iter().map(|path| Path::new(&path.folder)) {
            for (first, names) in &self.include_names {
                match folder.join(first).exists() {
                    true => places.extend(names.iter().map(|name| folder.join(name))),
                    false => places.push(folder.join(first)),
                }
            }
        }
        places.iter().for_each(|place| self.note_if_missing(place));
    }

    pub(crate) fn set_identifiers(&mut self, identifiers: &[String]) {
        self.identifiers = identifiers
            .iter()
            .map(|name| digest(name.as_bytes()))
            .collect();
        self.identifiers.sort_unstable();
    }

    pub(crate) fn has_identifiers(&self) -> bool {
        !self.identifiers.is_empty()
    }

    pub(crate) fn is_current(&self) -> bool {
        self.changed_file().is_none()
    }

    /// A file that is not as it was, or that is there and was not.
    pub(crate) fn changed_file(&self) -> Option<&str> {
        let is_edited = |(path, hash): &(&String, &blake3::Hash)| {
            !std::fs::read(path).is_ok_and(|content| blake3::hash(&content) == **hash)
        };
        let is_replaced = |(path, stamp): &(&String, &Option<Stamp>)| Stamp::of(path) != **stamp;
        let edited = self.user_files.iter().find(is_edited).map(|(path, _)| path);
        edited
            .or_else(|| {
                self.system_files
                    .iter()
                    .find(is_replaced)
                    .map(|(path, _)| path)
            })
            .or_else(|| self.missing.iter().find(|path| Path::new(path).exists()))
            .map(String::as_str)
    }

    /// Whether the additions could have made a difference, had they come first.
    pub(crate) fn is_affected_by(&self, additions: &Input) -> bool {
        let seen = |name: &String| {
            self.identifiers
                .binary_search(&digest(name.as_bytes()))
                .is_ok()
        };
        let shadows = |path: &IncludePath| {
            let folder = Path::new(&path.folder);
            let present = self
                .include_names
                .iter()
                .filter(|(first, _)| folder.join(first).exists());
            present
                .flat_map(|(_, names)| names)
                .any(|name| folder.join(name).is_file())
        };
        additions.macros.iter().any(seen) || additions.include_paths.iter().any(shadows)
    }
}
