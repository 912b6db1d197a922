//! What a word stands for when its command runs: globs and `%{readfile:...}`.

use std::path::Path;

use crate::syntax::Word;
use crate::{ShellError, builtins};

/// The files that a glob matches, sorted, or else the word itself with `%{readfile:...}` filled in.
pub(crate) fn expand(word: &Word, cwd: &Path) -> Result<Vec<String>, ShellError> {
    if let Some(pattern) = &word.glob {
        let pattern = Path::new(&glob::Pattern::escape(&cwd.to_string_lossy())).join(pattern);
        let options = glob::MatchOptions {
            require_literal_leading_dot: true,
            ..glob::MatchOptions::new()
        };
        let paths = glob::glob_with(&pattern.to_string_lossy(), options)
            .into_iter()
            .flatten()
            .flatten();
        let matches: Vec<_> = paths.map(|path| path.display().to_string()).collect();
        if !matches.is_empty() {
            return Ok(matches);
        }
    }
    if word.is_final {
        return Ok(vec![word.text.clone()]);
    }
    Ok(vec![read_files(&word.text, cwd)?])
}

/// `text` with each `%{readfile:FILE}` replaced by the contents of FILE.
pub(crate) fn read_files(text: &str, cwd: &Path) -> Result<String, ShellError> {
    let read = |file: &str| match builtins::read_file(&cwd.join(file)) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Err(error) => Err(ShellError::ReadFile(file.to_owned(), error)),
    };
    replace_readfile(text, read)
}

/// `text` with each `%{readfile:FILE}` replaced by the `value` of FILE.
pub(crate) fn replace_readfile<E>(
    text: &str,
    mut value: impl FnMut(&str) -> Result<String, E>,
) -> Result<String, E> {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, inner)) = rest.split_once("%{readfile:")
        && let Some((file, after)) = inner.split_once('}')
    {
        result.extend([before, &value(file)?]);
        rest = after;
    }
    Ok(result + rest)
}
