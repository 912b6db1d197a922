//! How long each test took last time and whether it failed: one file per folder of tests, kept
//! in the user's cache. It orders and selects tests, and never decides a verdict.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::discovery::Test;

#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct LastRun {
    pub(crate) failed: bool,
    pub(crate) microseconds: u64,
}

/// By file name and variant.
type FolderHistory = BTreeMap<String, LastRun>;

#[derive(Default)]
pub(crate) struct History {
    folders: HashMap<PathBuf, FolderHistory>,
}

impl History {
    pub(crate) fn load(tests: &[Test]) -> Self {
        let mut history = Self::default();
        for test in tests {
            if !history.folders.contains_key(test.folder()) {
                history
                    .folders
                    .insert(test.folder().into(), read(test.folder()));
            }
        }
        history
    }

    pub(crate) fn get(&self, test: &Test) -> LastRun {
        self.folders
            .get(test.folder())
            .and_then(|folder| folder.get(&key(test)))
            .copied()
            .unwrap_or_default()
    }

    pub(crate) fn set(&mut self, test: &Test, run: LastRun) {
        self.folders
            .entry(test.folder().into())
            .or_default()
            .insert(key(test), run);
    }

    /// Adds these entries to what is stored. A cache that cannot be written is no error.
    pub(crate) fn save(self) {
        for (folder, entries) in self.folders {
            let mut merged = read(&folder);
            merged.extend(entries);
            let _ = write(&folder, &merged);
        }
    }
}

fn key(test: &Test) -> String {
    let file = test.path.file_name().unwrap_or_default();
    format!("{}{}", file.display(), test.variant)
}

fn file_for(folder: &Path) -> Option<PathBuf> {
    let cache = std::env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    let cache = cache.or_else(|| Some(std::env::home_dir()?.join(".cache")))?;
    let mut hasher = DefaultHasher::new();
    folder.hash(&mut hasher);
    Some(cache.join(format!("warplit/history-v1/{:016x}.json", hasher.finish())))
}

fn read(folder: &Path) -> FolderHistory {
    file_for(folder)
        .and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok())
        .unwrap_or_default()
}

fn write(folder: &Path, history: &FolderHistory) -> anyhow::Result<()> {
    let Some(path) = file_for(folder) else {
        return Ok(());
    };
    crate::files::replace_file(&path, |file| {
        Ok(file.write_all(&serde_json::to_vec(history)?)?)
    })
}
