//! Puts the system's headers where more files can share them, without changing what any code sees.
//!
//! A header that a file of the user's includes before it says anything else is read ahead of that
//! file, whose own `#include` then finds it done. Neighbouring headers of the libraries that allow
//! any order are sorted.

use std::collections::HashSet;
use std::path::Path;

use warplit_base::records::{InputId, Place};

use crate::flags::Flags;
use crate::leading::{after_directive, included, is_blank, skip_comments};
use crate::protocol::Input;

/// Far above any input's number, and below any file's.
const FIRST_ID: u64 = 1 << 40;
const MAX_HOISTED: usize = 32;
/// The folders of CUDA's own C++ libraries.
const TOOLKIT_LIBRARIES: [&str; 3] = ["thrust/", "cub/", "cuda/"];
/// Most code that uses their libraries includes these, and they read most of them.
const COMMONEST: [&str; 2] = ["thrust/device_vector.h", "cub/cub.cuh"];
/// CUDA code has read these already, and other code gets the same from them anywhere.
const IN_PRELUDE: [&str; 2] = ["cuda.h", "cuda_runtime.h"];

/// The inputs to start with in place of some includes.
#[derive(Default)]
pub(crate) struct Arrangement {
    pub(crate) steps: Vec<Input>,
    /// The name of each new step, with the place that it stands for.
    pub(crate) aliases: Vec<(String, Place)>,
}

struct Scan<'f> {
    flags: &'f Flags,
    /// The system's headers since the last file of the user's, each with where it is included.
    run: Vec<(String, Place)>,
    /// The guards and files that have been entered. `None` once code of the user's has been read,
    /// which may have defined any guard.
    entered: Option<HashSet<String>>,
}

pub(crate) fn is_of_toolkit(header: &str) -> bool {
    TOOLKIT_LIBRARIES.iter().any(|own| header.starts_with(own))
}

/// Where a header goes among its neighbours, if it may move. The heavy ones come first.
fn rank(header: &str) -> Option<(bool, bool, String)> {
    let is_standard = header
        .bytes()
        .all(|byte| matches!(byte, b'a'..=b'z' | b'_'));
    let is_last = is_standard || IN_PRELUDE.contains(&header);
    (is_last || is_of_toolkit(header))
        .then(|| (is_last, !COMMONEST.contains(&header), header.into()))
}

pub(crate) fn arrange(flags: &Flags, includes: &[Input]) -> Arrangement {
    let mut arrangement = Arrangement::default();
    let mut scan = Scan {
        flags,
        run: Vec::new(),
        entered: (!flags.has_forced_includes()).then(HashSet::new),
    };
    for include in includes {
        let text = String::from_utf8_lossy(&include.text);
        let place = Place::line_of(&include.name, 1);
        let named = included(text.trim());
        if !named.is_some_and(|(open, name, _)| scan.include(open, name, None, place)) {
            arrangement.add_run(&mut scan.run, include);
            arrangement.steps.push(include.clone());
            scan.entered = None;
        }
    }
    if let Some(last) = includes.last() {
        arrangement.add_run(&mut scan.run, last);
    }
    arrangement
}

impl Arrangement {
    fn add_run(&mut self, run: &mut Vec<(String, Place)>, like: &Input) {
        let may_swap = |a: &(String, _), b: &(String, _)| rank(&a.0).and(rank(&b.0)).is_some();
        for neighbours in run.chunk_by_mut(may_swap) {
            neighbours.sort_by_cached_key(|(header, _)| rank(header));
        }
        for (header, place) in run.drain(..) {
            let name = format!("<header {}>", self.steps.len());
            self.steps.push(Input {
                id: InputId(FIRST_ID + self.steps.len() as u64),
                name: name.clone(),
                text: format!("#include <{header}>").into(),
                ..like.clone()
            });
            self.aliases.push((name, place));
        }
    }
}

impl Scan<'_> {
    /// Follows an include in the file `from`. Returns whether it is wholly one of the system's.
    fn include(&mut self, open: char, name: &str, from: Option<&Path>, place: Place) -> bool {
        let beside = from
            .filter(|_| open == '"')
            .map(|file| file.with_file_name(name));
        let beside = beside.filter(|path| path.is_file());
        match beside.or_else(|| self.flags.find_header(open, name)) {
            Some(path) => drop(self.file(&path)),
            // These are meant to be included again, with another effect.
            None if [".def", ".inc", ".inl"]
                .iter()
                .any(|end| name.ends_with(end)) => {}
            None if open == '<' && self.run.len() < MAX_HOISTED => {
                self.run.push((name.into(), place));
                return true;
            }
            None => {}
        }
        false
    }

    /// Takes the headers that a file starts with.
    fn file(&mut self, path: &Path) -> Option<()> {
        let entered = self.entered.as_mut()?;
        let content = std::fs::read(path).ok()?;
        let path_text = path.to_str()?;
        entered
            .insert(path.canonicalize().ok()?.to_str()?.into())
            .then_some(())?;
        let text = content.utf8_chunks().next()?.valid();
        let (mut end, mut number) = (0, 0);
        let mut next_line = || {
            let start = end + skip_comments(&text[end..]);
            number += 1 + text[end..start].matches('\n').count() as u32;
            let (line, _) = text[start..].split_once('\n')?;
            end = start + line.len() + 1;
            Some((line, number))
        };
        loop {
            let (line, number) = next_line()?;
            if let Some((open, name, _)) = included(line) {
                let place = Place::line_of(path_text, number);
                self.include(open, name, Some(path), place).then_some(())?;
            } else if let Some(guard) = sole_word(line, "ifndef") {
                let is_guard = sole_word(next_line()?.0, "define") == Some(guard);
                let is_new =
                    !self.flags.defines(guard) && self.entered.as_mut()?.insert(guard.into());
                (is_guard && is_new && !guard.starts_with("__CUDA")).then_some(())?;
            } else {
                (sole_word(line, "pragma")? == "once").then_some(())?;
            }
        }
    }
}

/// The one word after a directive.
fn sole_word<'l>(line: &'l str, directive: &str) -> Option<&'l str> {
    let rest = after_directive(line, directive)?;
    let end = rest.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
    (!word.is_empty() && is_blank(after)).then_some(word)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::{CompilerOptions, Macro};

    /// The headers that are read, in order, for includes of `names` in a folder with `files`.
    fn order(names: &[&str], files: &[(&str, &str)]) -> String {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let options = CompilerOptions {
            macros: vec![Macro::Define("GIVEN".into())],
            ..CompilerOptions::default()
        };
        let flags = Flags::new(&options, "".as_ref(), None, &[folder.path().into()]);
        let include = |name: &&str| Input {
            text: format!("#include {name}").into(),
            ..Input::default()
        };
        let steps = arrange(&flags, &Vec::from_iter(names.iter().map(include))).steps;
        let names = steps
            .iter()
            .map(|step| String::from_utf8_lossy(&step.text[9..]));
        Vec::from_iter(names).join(" ")
    }

    #[test]
    fn only_the_libraries_that_allow_it_are_sorted() {
        let names = [
            "<vector>",
            "<thrust/b.h>",
            "<map>",
            "<z.h>",
            "<a.h>",
            "<set>",
            "<list>",
        ];
        let sorted = "<thrust/b.h> <map> <vector> <z.h> <a.h> <list> <set>";
        assert_eq!(order(&names, &[]), sorted);
    }

    #[test]
    fn headers_come_out_from_behind_comments_and_guards() {
        let outer = "/* c */\r\n#ifndef A_H\r\n#define A_H // c\r\n#include <set>\r\n#include \"b.h\"\r\n#include <late>\r\n";
        let files = [
            ("a.h", outer),
            ("b.h", "#pragma once\n#include <map>\nint n;\n"),
        ];
        let names = ["<vector>", "\"a.h\"", "<list>"];
        assert_eq!(order(&names, &files), "<map> <set> <vector> \"a.h\" <list>");
    }

    #[test]
    fn nothing_moves_past_what_could_change_it() {
        for first in [
            "#define NDEBUG",
            "#ifndef NDEBUG\n#define NDEBUG 1",
            "#ifdef X",
            "#ifndef GIVEN\n#define GIVEN",
            "int n;",
            "#include \"a.h\"",
        ] {
            let text = format!("{first}\n#include <cassert>\n");
            assert_eq!(order(&["\"a.h\""], &[("a.h", &text)]), "\"a.h\"", "{first}");
        }
        let files = [("a.h", "#define X\n"), ("b.h", "#include <map>\n")];
        assert_eq!(order(&["\"a.h\"", "\"b.h\""], &files), "\"a.h\" \"b.h\"");
    }
}
