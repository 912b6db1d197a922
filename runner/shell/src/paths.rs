//! Paths in command lines.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

/// `text` as one word of a command line, for both bash and the internal shell.
pub fn quote(text: &str) -> Cow<'_, str> {
    if !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-+=:,@%".contains(c))
    {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r#"'"'"'"#)).into()
}

/// The absolute form of `path` with no `..`. Links are kept, as lit keeps them.
pub fn normalize(path: &Path) -> std::io::Result<PathBuf> {
    let mut result = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        match component {
            Component::ParentDir => drop(result.pop()),
            other => result.push(other),
        }
    }
    Ok(result)
}
