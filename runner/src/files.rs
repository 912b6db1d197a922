//! Writes files atomically, so that a reader never sees half of one.

use std::fs::{self, File, Permissions};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// Writes `path` through a temporary file beside it. A link is followed, and a mode is kept.
pub(crate) fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let fill = |file: &File| {
        let mut buffered = BufWriter::new(file);
        write(&mut buffered)?;
        Ok(buffered.flush()?)
    };
    let replace = || -> Result<()> {
        let Some((temporary, target)) = temporary_for(path)? else {
            return fill(&File::options().append(true).open(path)?);
        };
        fill(temporary.as_file())?;
        if let Ok(old) = target.metadata() {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        Ok(temporary.persist(target).map(drop)?)
    };
    replace().with_context(|| format!("cannot write {}", path.display()))
}

pub(crate) fn check_writable(path: &Path) -> Result<()> {
    temporary_for(path)
        .map(drop)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// A temporary file and its target, or `None` for what cannot be replaced, such as `/dev/stdout`.
fn temporary_for(path: &Path) -> Result<Option<(NamedTempFile, PathBuf)>> {
    ensure!(!path.is_dir(), "it is a folder");
    if (path.exists() && !path.is_file())
        || ["/dev/stdout", "/dev/stderr", "/dev/fd"]
            .iter()
            .any(|stream| path.starts_with(stream))
    {
        return Ok(None);
    }
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = target.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let temporary = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    Ok(Some((temporary, target)))
}
