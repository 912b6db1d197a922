//! Where options come from besides the command line: `FILECHECK_OPTS` and `@file`.

use super::OptionError;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Splits `text` as LLVM does: at whitespace, with quotes, and a backslash that escapes anywhere.
pub(super) fn split(text: &[u8]) -> Vec<Vec<u8>> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word
                .get_or_insert_default()
                .push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            _ if quote == Some(byte) => quote = None,
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    words
}

/// Appends `word` to `out` or, if it is `@file` and the file exists, the words in the file.
pub(super) fn expand(
    word: Vec<u8>,
    directory: &Path,
    open: &mut Vec<PathBuf>,
    out: &mut Vec<Vec<u8>>,
) -> Result<(), OptionError> {
    let path = word
        .strip_prefix(b"@")
        .and_then(|name| directory.join(OsStr::from_bytes(name)).canonicalize().ok());
    let Some(path) = path else {
        out.push(word);
        return Ok(());
    };
    if open.contains(&path) {
        return Err(OptionError::RecursiveFile(word));
    }
    let text = std::fs::read(&path).map_err(|error| OptionError::UnreadableFile(word, error))?;
    open.push(path);
    for word in split(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text)) {
        expand(word, directory, open, out)?;
    }
    open.pop();
    Ok(())
}
