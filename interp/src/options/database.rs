//! `compile_commands.json`, in which a build lists the command for each of its files.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::UsageError;
use super::nvcc::is_for_own_build;

const FILE_NAME: &str = "compile_commands.json";

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Entry {
    /// What the paths in it are relative to.
    pub(super) directory: PathBuf,
    file: PathBuf,
    #[serde(default)]
    arguments: Vec<String>,
    #[serde(default)]
    command: String,
}

/// `path` is the file, or its folder.
pub(super) fn read(path: &Path) -> Result<Vec<Entry>, UsageError> {
    let path = if path.is_dir() {
        path.join(FILE_NAME)
    } else {
        path.into()
    };
    let refuse =
        |why: &dyn std::fmt::Display| UsageError::Unreadable(path.clone(), why.to_string());
    let text = super::read_text(&path)?;
    let mut entries: Vec<Entry> = serde_json::from_str(&text).map_err(|why| refuse(&why))?;
    for entry in &mut entries {
        entry.directory = path.with_file_name("").join(&entry.directory);
        if entry.arguments.is_empty() {
            let words = shlex::split(&entry.command).filter(|words| !words.is_empty());
            let why = format!(
                "the command for {} is empty or has an open quote",
                entry.file.display()
            );
            entry.arguments = words.ok_or_else(|| refuse(&why))?;
        }
    }
    Ok(entries)
}

impl Entry {
    /// `path` is canonical.
    pub(super) fn is_for(&self, path: &Path) -> bool {
        let own = self.directory.join(&self.file);
        own == path || own.canonicalize().is_ok_and(|own| own == path)
    }

    /// Its words but for the compiler, and for what only the build's own compiler needs.
    pub(super) fn flags(&self) -> Vec<String> {
        let (mut words, mut flags) = (self.arguments.iter().skip(1), Vec::new());
        while let Some(word) = words.next() {
            if word == "-Xcompiler" || word == "--compiler-options" {
                flags.extend([word].into_iter().chain(words.next()).cloned());
            } else if !is_for_own_build(word) {
                flags.push(word.clone());
            }
        }
        flags
    }
}
