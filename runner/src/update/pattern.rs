//! Turns lines of output into FileCheck patterns, and patterns into regexes.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{FAULT, on_both_devices};
use crate::script::Keyword;

const ADDRESS: &str = "0x{{[0-9a-f]+}}";
const ANYTHING: &str = "{{.*}}";
const NUMBER: &str = "{{[0-9]+}}";
const START: &str = "{{^}}";
const END: &str = "{{$}}";
const PADDED_START: &str = "{{^ *}}";
const PADDED_END: &str = "{{ *$}}";
const SPACES: &str = "{{ +}}";
const BLANKS: [char; 2] = [' ', '\t'];
/// Text that would mean something to FileCheck, to lit, to `-verify` or to C, were it left plain.
const ESCAPES: [(&str, &str); 6] = [
    ("{", "{{[{]}}"),
    ("[", r"{{\[}}"),
    ("\\", r"{{\\}}"),
    (":", "{{:}}"),
    (".", "{{[.]}}"),
    ("-", "{{-}}"),
];

/// Turns output into patterns that match it on any machine and in any run.
pub(super) struct Generaliser {
    special: Regex,
}

impl Generaliser {
    pub(super) fn new(test: &Path, volatile: &[PathBuf]) -> Self {
        let escape = |path: &Path| regex::escape(&path.to_string_lossy());
        let folders: Vec<_> = volatile
            .iter()
            .filter(|folder| folder.parent().is_some())
            .map(|folder| escape(folder))
            .chain([r"[\p{Cc}\u{fffd}--\t]+".into()])
            .collect();
        // `END.` counts only at the end of a line.
        let keywords = Vec::from_iter(Keyword::all().map(|(spelling, keyword)| {
            regex::escape(spelling) + if keyword == Keyword::End { "$" } else { "" }
        }));
        let alternatives = [
            // Shorter numbers are values, such as 0xdeadbeef, and so are those of all 64 bits.
            r"(?<address>\b0x[0-9a-f]{9,14}\b)".into(),
            format!("(?<anything>{})", folders.join("|")),
            format!(
                "(?<file>{}:)[0-9]+",
                escape(test.file_name().unwrap_or_default().as_ref())
            ),
            r"(?<doubled>\{\{+|\[\[+)".into(),
            keywords.join("|"),
            r"expected-|\\$".into(),
        ];
        Self {
            special: Regex::new(&alternatives.join("|")).expect("escaped paths make a valid regex"),
        }
    }

    /// A pattern that no longer line matches. `old` is the one that it replaces.
    pub(super) fn anchored(&self, line: &Printed, old: &str) -> String {
        let text = on_both_devices(&line.text);
        // A printed value starts with its type in parentheses, which needs no anchor.
        let is_value = line.starts_line && text.starts_with('(') && !old.trim().starts_with(START);
        let start = match text.starts_with(BLANKS) {
            _ if is_value => "",
            false => START,
            true => PADDED_START,
        };
        // If another input goes on with the line, its check starts where this one ends.
        let end = match (line.ends_line, text.ends_with(BLANKS)) {
            _ if text.contains(FAULT) => "",
            (false, false) => "",
            (false, true) => SPACES,
            (true, false) => END,
            (true, true) => PADDED_END,
        };
        protect_blocks(&format!("{start}{}{end}", self.pattern(text)))
    }

    fn pattern(&self, line: &str) -> String {
        let escape = |last: &str| {
            ESCAPES
                .iter()
                .find(|escape| escape.0 == last)
                .map_or("", |escape| escape.1)
        };
        let replace = |found: &Captures| match &found[0] {
            _ if found.name("address").is_some() => ADDRESS.into(),
            _ if found.name("anything").is_some() => ANYTHING.into(),
            _ if found.name("file").is_some() => format!("{}{NUMBER}", &found["file"]),
            text if found.name("doubled").is_some() => escape(&text[..1]).repeat(text.len()),
            text => format!(
                "{}{}",
                &text[..text.len() - 1],
                escape(&text[text.len() - 1..])
            ),
        };
        protect_blocks(&self.special.replace_all(line.trim_matches(BLANKS), replace))
    }
}

/// One line of an input's output, or the part of a line that is that input's.
pub(super) struct Printed {
    pub(super) text: String,
    pub(super) starts_line: bool,
    pub(super) ends_line: bool,
}

/// A plain `{` just before a block would start the block early.
fn protect_blocks(pattern: &str) -> String {
    pattern.replace("{{{", "{{[{]}}{{")
}

/// Whether a person wrote a regex or a variable into `pattern`.
pub(super) fn is_hand_tuned(pattern: &str) -> bool {
    let ours = [
        ADDRESS,
        NUMBER,
        START,
        END,
        PADDED_START,
        PADDED_END,
        SPACES,
    ]
    .into_iter()
    .chain(ESCAPES.map(|escape| escape.1));
    // A `{{.*}}` that we wrote replaces a folder's name, so a `/` follows it.
    let rest = ours.fold(
        pattern.replace(&format!("{ANYTHING}/"), ""),
        |rest, block| rest.replace(block, " "),
    );
    rest.contains("{{") || rest.contains("[[")
}

/// A regex that matches about what `pattern` does: near enough to tell which output it is for.
pub(super) fn approximate(pattern: &str) -> Option<Regex> {
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\{\{(?<regex>.+?)\}\}|(?<variable>\[\[.*?\]\]+)|(?<space>[ \t]+)|.")
            .expect("a valid regex")
    });
    let translate = |part: &Captures| match part.name("regex") {
        Some(regex) => format!("(?:{})", regex.as_str()),
        None if part.name("variable").is_some() => ".*?".into(),
        None if part.name("space").is_some() => "[ \t]+".into(),
        None => regex::escape(&part[0]),
    };
    Regex::new(&format!(
        "(?m){}",
        PARTS.replace_all(pattern.trim(), translate)
    ))
    .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pattern(line: &str) -> String {
        Generaliser::new(Path::new("/suite/t.C"), &["/suite".into()]).pattern(line)
    }

    #[test]
    fn what_varies_is_generalised_and_values_are_not() {
        assert_eq!(
            pattern("(int *) 0x7f12ab340000 0xdeadbeef"),
            "(int *) 0x{{[0-9a-f]+}} 0xdeadbeef"
        );
        assert_eq!(
            pattern("/suite/t.C:12:3: error"),
            "{{.*}}/t.C:{{[0-9]+}}:3: error"
        );
    }

    #[test]
    fn filecheck_accepts_the_pattern_of_any_line() {
        let pieces = [
            "{",
            "}",
            "[",
            "]",
            "\\",
            " ",
            "a",
            "é",
            "\x1b",
            "RUN:",
            "END.",
            "expected-",
            "0x7f0000001000",
            "/suite/",
            "CHECK:",
            "*",
            "#",
        ];
        let (mut random, folder) = (fastrand::Rng::with_seed(7), tempfile::tempdir().unwrap());
        for _ in 0..500 {
            let line: String = (0..random.usize(1..7))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect::<String>()
                + if random.bool() { "" } else { "x" };
            let pattern = pattern(&line);
            if pattern.is_empty() {
                continue;
            }
            std::fs::write(
                folder.path().join("check"),
                format!("// CHECK: {pattern}\n"),
            )
            .unwrap();
            let check = warplit_filecheck::FileCheck::new(["check", "--match-full-lines"])
                .current_dir(folder.path());
            assert_eq!(
                check
                    .run(&mut line.as_bytes(), &mut Vec::new(), &mut Vec::new())
                    .exit_code,
                0,
                "{line:?} by {pattern:?}"
            );
            assert!(
                approximate(&pattern).unwrap().is_match(&line),
                "{line:?} by {pattern:?}"
            );
            assert!(
                !pattern.contains("RUN:")
                    && !pattern.contains("expected-")
                    && !pattern.ends_with('\\'),
                "{pattern:?}"
            );
        }
    }
}
