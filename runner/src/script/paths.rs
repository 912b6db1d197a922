//! The built-in substitutions. A path is quoted to suit the place where it lands, so that it
//! stays one word whatever characters it has.

use std::path::{Path, PathBuf};

use warplit_shell::quote;

use super::error::SubstitutionError;
use super::substitution::{LITERAL_PERCENT, is_name_char};
use crate::machine::Unavailable;

/// What one test's built-in substitutions stand for.
pub(crate) struct Builtins<'a> {
    pub(crate) source: &'a Path,
    pub(crate) suite_root: &'a Path,
    /// The folder of `%t`.
    pub(crate) scratch: &'a Path,
    pub(crate) executable: &'a Path,
    /// For `%cling` and `%warplit run`.
    pub(crate) interpreter_flags: &'a [String],
    pub(crate) cuda_path: &'a dyn Fn() -> Result<PathBuf, Unavailable>,
    /// Whether to define `%mkdir` and the like, which a lit suite defines for itself.
    pub(crate) conveniences: bool,
}

enum Value {
    Path(PathBuf),
    /// This executable, some arguments, and the flags that the run gives the interpreter.
    Interpreter(&'static str),
    Text(&'static str),
}

const CONVENIENCES: [(&str, &str); 7] = [
    ("dllexport", ""),
    ("fPIC", "-fPIC"),
    ("mkdir", "mkdir -p"),
    ("rm", "rm -f"),
    ("rmdir", "rm -rf"),
    ("shlibext", ".so"),
    ("std_cxx", "c++17"),
];

impl Builtins<'_> {
    /// Whether `name` is one of lit's `%{...}` substitutions.
    pub(super) fn defines(name: &str) -> bool {
        let root = Path::new("/");
        let cuda_path = &|| Ok(PathBuf::new());
        let any = Builtins {
            source: root,
            suite_root: root,
            scratch: root,
            executable: root,
            interpreter_flags: &[],
            cuda_path,
            conveniences: false,
        };
        any.braced(name.trim_start_matches("%{").trim_end_matches('}'))
            .is_some()
    }

    pub(super) fn expand(&self, text: &str) -> Result<String, SubstitutionError> {
        let mut line = QuotedLine::default();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('%') {
            line.push_source(before);
            let (length, value) = self.lookup(after)?.unwrap_or((0, Value::Text("%")));
            rest = &after[length..];
            match value {
                Value::Text(text) => line.push_source(text),
                Value::Path(path) => line.push_path(&path)?,
                Value::Interpreter(arguments) => {
                    line.push_path(self.executable)?;
                    line.push_source(arguments);
                    for flag in self.interpreter_flags {
                        line.push_source(" ");
                        line.push_path(flag.as_ref())?;
                    }
                }
            }
        }
        line.push_source(rest);
        Ok(line.text)
    }

    /// The substitution that `text`, which follows a `%`, starts with, and its length.
    fn lookup(&self, text: &str) -> Result<Option<(usize, Value)>, SubstitutionError> {
        if let Some(inner) = text.strip_prefix('{') {
            let name = inner.split_once('}').map(|(name, _)| name);
            if let Some(parameter) = name
                .and_then(|name| name.strip_prefix("param:"))
                .filter(|_| self.conveniences)
            {
                return Err(SubstitutionError::MissingParameter(parameter.to_owned()));
            }
            return Ok(name.and_then(|name| Some((name.len() + 2, self.braced(name)?))));
        }
        let word = text.split(|c| !is_name_char(c)).next().unwrap_or_default();
        let after = text[word.len()..].trim_start();
        if word == "warplit" && after.split_whitespace().next() == Some("run") {
            let length = text.len() - after.len() + "run".len();
            return Ok(Some((length, Value::Interpreter(" run"))));
        }
        let named = match word {
            "cling" => Some(Value::Interpreter(" repl --nologo")),
            "warplit" => Some(Value::Path(self.executable.into())),
            "cudapath" => Some(Value::Path(
                (self.cuda_path)().map_err(SubstitutionError::NoToolkit)?,
            )),
            // The interpreter targets the GPU that it finds.
            "cudasmlevel" => Some(Value::Text("")),
            _ => CONVENIENCES
                .iter()
                .find(|entry| self.conveniences && entry.0 == word)
                .map(|entry| Value::Text(entry.1)),
        };
        Ok(named.map(|value| (word.len(), value)).or_else(|| {
            self.lettered(text)
                .map(|(length, path)| (length, Value::Path(path)))
        }))
    }

    /// `%s`, `%/s`, `%:s` and the like, which match even at the start of a longer word.
    fn lettered(&self, text: &str) -> Option<(usize, PathBuf)> {
        if text.starts_with("basename_t") {
            return Some(("basename_t".len(), self.source.file_name()?.into()));
        }
        match text.as_bytes() {
            [b'/', b'e', b't', ..] => Some((3, self.path(b't')?)),
            [b'/', letter, ..] => Some((2, self.path(*letter)?)),
            [b':', letter, ..] => Some((2, self.path(*letter)?.strip_prefix("/").ok()?.into())),
            [letter, ..] => Some((1, self.path(*letter)?)),
            [] => None,
        }
    }

    fn braced(&self, name: &str) -> Option<Value> {
        Some(match name {
            "pathsep" => Value::Text(":"),
            "fs-src-root" | "fs-tmp-root" | "fs-sep" => Value::Text("/"),
            "s:basename" | "t:stem" => Value::Path(self.source.file_name()?.into()),
            "s:stem" => Value::Path(self.source.file_stem()?.into()),
            "suite-root" if self.conveniences => Value::Path(self.suite_root.into()),
            _ => {
                let (letter, form) = name.strip_prefix('/').unwrap_or(name).split_once(':')?;
                let &[letter] = letter.as_bytes() else {
                    return None;
                };
                let path = self.path(letter)?;
                Value::Path(match form {
                    "real" => real_path(path),
                    "regex_replacement" => path
                        .to_str()?
                        .replace('@', r"\@")
                        .replace('&', r"\&")
                        .into(),
                    _ => return None,
                })
            }
        })
    }

    fn path(&self, letter: u8) -> Option<PathBuf> {
        match letter {
            b's' => Some(self.source.into()),
            b'S' | b'p' => self.source.parent().map(Into::into),
            b't' => Some(
                self.scratch
                    .join(self.source.file_name()?)
                    .with_added_extension("tmp"),
            ),
            b'T' => Some(self.scratch.into()),
            _ => None,
        }
    }
}

/// Resolves links in a path whose last part may not exist yet.
fn real_path(path: PathBuf) -> PathBuf {
    let in_real_parent = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize()
        .ok()
        .or_else(in_real_parent)
        .unwrap_or(path)
}

/// A command line under construction, and the quotes that are open at its end.
#[derive(Default)]
struct QuotedLine {
    text: String,
    /// `'`, `"`, and `(` for a `$(`, inside which quoting starts afresh.
    open: Vec<char>,
    escaped: bool,
}

impl QuotedLine {
    fn push_source(&mut self, source: &str) {
        for c in source.chars() {
            match (self.open.last(), c) {
                _ if self.escaped => self.escaped = false,
                (Some('\''), '\'') | (Some('"'), '"') | (Some('('), ')') => drop(self.open.pop()),
                (Some('\''), _) | (Some('"'), '\'') => {}
                (_, '\\') => self.escaped = true,
                (_, '\'' | '"') => self.open.push(c),
                (_, '(') if self.text.ends_with('$') => self.open.push(c),
                _ => {}
            }
            self.text.push(if c == LITERAL_PERCENT { '%' } else { c });
        }
    }

    fn push_path(&mut self, path: &Path) -> Result<(), SubstitutionError> {
        let path = path
            .to_str()
            .ok_or_else(|| SubstitutionError::PathNotUtf8(path.to_owned()))?;
        self.escaped = false;
        match self.open.last() {
            Some('\'') => self.text += &path.replace('\'', r#"'"'"'"#),
            Some('"') if path.contains(['"', '\\', '$', '`']) => {
                self.text.extend(["\"", &quote(path), "\""])
            }
            Some('"') => self.text += path,
            _ => self.text += &quote(path),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(source: &str, text: &str) -> String {
        let (source, root) = (Path::new(source), Path::new("/r"));
        let cuda_path = &|| Ok("/cuda".into());
        let builtins = Builtins {
            source,
            suite_root: root,
            scratch: Path::new("/o"),
            executable: root,
            interpreter_flags: &[],
            cuda_path,
            conveniences: true,
        };
        builtins.expand(text).unwrap()
    }

    #[test]
    fn expands_lits_names() {
        assert_eq!(
            expand(
                "/a/b.C",
                "%s %S %/p %t_x %T %:s %basename_t %{s:stem} %{/t:regex_replacement} x%shlibext %cudapath %d %{no} %"
            ),
            "/a/b.C /a /a /o/b.C.tmp_x /o a/b.C b.C b /o/b.C.tmp x.so /cuda %d %{no} %"
        );
    }

    #[test]
    fn a_hostile_path_stays_one_word_in_any_quotes() {
        let path = r#"/a b/it's "q" $HOME `x` \ %t/t.C"#;
        let words = shlex::split(&expand(path, r#"%s "<%s>" '<%s>' -D"\"%s\"""#)).unwrap();
        assert_eq!(
            words,
            [
                path.to_owned(),
                format!("<{path}>"),
                format!("<{path}>"),
                format!("-D\"{path}\"")
            ]
        );
    }
}
