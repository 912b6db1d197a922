//! Finds lines that look like directives but check nothing.

use crate::directive::{SUFFIXES, eat_modifiers};
use crate::text::{eat_blanks, eat_while, is_typo, is_word};
use crate::warning::Warning;
use memchr::{memchr_iter, memmem};
use rustc_hash::FxHashSet;

/// Words in capitals that start a comment with a colon, and are no FileCheck prefix.
const NOT_PREFIXES: &str = "ALLOW_RETRIES AUTHOR BUG CAUTION COM COPYRIGHT DEFINE DEPRECATED \
    DESCRIPTION END EXAMPLE FIXME HACK IMPORTANT LICENSE NB NOLINT NOTE NOTES PS REDEFINE REQUIRES \
    RUN SAFETY SEE TBD TIMEOUT TODO UNSUPPORTED USAGE WARNING XFAIL XXX";

/// Finds the near-miss directives in a test file (`CHECK-NXT:`, a missing colon,
/// `expected-eror`), and the prefixes that it uses but no RUN line enables.
///
/// `prefixes` are the check prefixes of all the test's `FileCheck` commands. A word on a RUN line
/// counts as enabled too, since that line may run only on another machine.
pub fn lint(text: &[u8], prefixes: &[impl AsRef<str>]) -> Vec<Warning> {
    let linter = Linter::new(text, prefixes.iter().map(AsRef::as_ref).collect(), &[]);
    let mut reported = FxHashSet::default();
    let mut warnings: Vec<_> = openings(text)
        .filter_map(|opening| {
            let message = linter.near_miss(&opening).or_else(|| {
                let prefix = linter
                    .idle_prefix(&opening)
                    .filter(|prefix| reported.insert(*prefix))?;
                Some(format!(
                    "no RUN line enables the prefix '{prefix}', so its directives check nothing; \
                     if this is a remark, start it with 'COM:'"
                ))
            })?;
            Some(Warning {
                line: opening.line,
                message,
            })
        })
        .collect();
    let verify_prefixes = linter.verify_prefixes();
    for (line, content) in (1..).zip(text.split(|&byte| byte == b'\n')) {
        let misses = crate::verify::near_misses(content, &verify_prefixes);
        warnings.extend(misses.map(|(_, message)| Warning { line, message }));
    }
    warnings.sort_by_key(|warning| warning.line);
    warnings
}

/// The near misses of the given check prefixes.
pub(crate) fn near_misses(text: &[u8], prefixes: &[String], comments: &[String]) -> Vec<Warning> {
    let linter = Linter::new(
        text,
        prefixes.iter().map(String::as_str).collect(),
        comments,
    );
    openings(text)
        .filter_map(|opening| {
            Some(Warning {
                line: opening.line,
                message: linter.near_miss(&opening)?,
            })
        })
        .collect()
}

/// The first word of a line, or of a `//` comment after code.
struct Opening<'a> {
    line: usize,
    word: &'a str,
    /// Whether something like `//` or `#` comes before the word.
    in_comment: bool,
    /// The rest of the line.
    rest: &'a [u8],
}

impl Opening<'_> {
    fn has_colon(&self) -> bool {
        eat_modifiers(&mut { self.rest }).is_some()
    }
}

fn openings(text: &[u8]) -> impl Iterator<Item = Opening<'_>> {
    let comment = memmem::Finder::new("//");
    let mut start = 0;
    (1..)
        .zip(memchr_iter(b'\n', text).chain([text.len()]))
        .flat_map(move |(line, end)| {
            let content = &text[std::mem::replace(&mut start, end + 1)..end];
            let first = opening(line, content);
            let code = first.as_ref().filter(|first| !first.has_colon());
            let trailing =
                code.and_then(|code| opening(line, &code.rest[comment.find(code.rest)?..]));
            [first, trailing].into_iter().flatten()
        })
}

fn opening(line: usize, mut rest: &[u8]) -> Option<Opening<'_>> {
    let leader = eat_while(&mut rest, |byte| !byte.is_ascii_alphanumeric());
    let word = str::from_utf8(eat_while(&mut rest, is_word)).ok()?;
    let quoted = leader.last().is_some_and(|last| b"\"'`_".contains(last));
    let in_comment = !leader.trim_ascii().is_empty();
    (!word.is_empty() && !quoted).then_some(Opening {
        line,
        word,
        in_comment,
        rest,
    })
}

/// Splits a directive's name into its prefix and whether it has a suffix.
fn split_suffix(word: &str) -> (&str, bool) {
    let Some((head, last)) = word.rsplit_once('-') else {
        return (word, false);
    };
    if SUFFIXES.iter().any(|(suffix, _)| *suffix == last) {
        return (head, true);
    }
    match head.strip_suffix("-COUNT") {
        Some(prefix) if last.bytes().all(|byte| byte.is_ascii_digit()) => (prefix, true),
        _ => (word, false),
    }
}

/// The suffix that `text` is, or is one slip away from.
fn intended_suffix(text: &str) -> Option<String> {
    let text = text.trim_matches(['-', '_']).to_ascii_uppercase();
    let stem = text.trim_end_matches(|c: char| c.is_ascii_digit());
    if is_typo(stem.trim_end_matches(['-', '_']), "COUNT") {
        let count = &text[stem.len()..];
        return Some(format!(
            "COUNT-{}",
            if count.is_empty() { "<n>" } else { count }
        ));
    }
    SUFFIXES
        .iter()
        .find(|(suffix, _)| is_typo(&text, suffix))
        .map(|(suffix, _)| suffix.to_string())
}

struct Linter<'a> {
    prefixes: Vec<&'a str>,
    /// Comment prefixes, and the words on RUN lines.
    accounted_for: FxHashSet<&'a str>,
    commands: Vec<&'a str>,
    /// Whether RUN lines are in comments. The file is code then, where `DONE:` is a label.
    is_code: bool,
}

impl<'a> Linter<'a> {
    fn new(text: &'a [u8], prefixes: Vec<&'a str>, comments: &'a [String]) -> Self {
        let keywords = memmem::find_iter(text, "RUN:").chain(memmem::find_iter(text, "DEFINE:"));
        let mut commands = Vec::new();
        let (mut line, mut is_code) = (0..0, false);
        for at in keywords {
            if !line.contains(&at) {
                line = crate::text::line_around(text, at);
                is_code |= text[line.start..at].iter().any(u8::is_ascii_punctuation);
                commands.extend(text[at..line.end].utf8_chunks().map(|chunk| chunk.valid()));
            }
        }
        let words = commands
            .iter()
            .flat_map(|command| command.split(|c: char| !u8::try_from(c).is_ok_and(is_word)));
        let accounted_for = words.chain(comments.iter().map(String::as_str)).collect();
        Self {
            prefixes,
            accounted_for,
            commands,
            is_code,
        }
    }

    fn is_enabled(&self, prefix: &str) -> bool {
        self.prefixes.contains(&prefix) || self.accounted_for.contains(prefix)
    }

    fn verify_prefixes(&self) -> Vec<&'a str> {
        let lists = self
            .commands
            .iter()
            .flat_map(|command| command.split("-verify=").skip(1));
        let named = lists
            .filter_map(|list| list.split_whitespace().next())
            .flat_map(|list| list.split(','));
        named.chain([crate::verify::DEFAULT_PREFIX]).collect()
    }

    fn near_miss(&self, opening: &Opening) -> Option<String> {
        let word = opening.word;
        let (prefix, has_suffix) = split_suffix(word);
        let meant = if opening.has_colon() {
            if self.is_enabled(prefix) {
                return None;
            }
            self.prefixes
                .iter()
                .find_map(|known| respelled(word, known))?
        } else if self.prefixes.contains(&prefix) {
            return missing_colon(opening, has_suffix);
        } else {
            return None;
        };
        Some(format!(
            "'{word}:' is not a directive, so it checks nothing; did you mean '{meant}:'?"
        ))
    }

    /// The prefix of a well-formed directive that nothing enables.
    fn idle_prefix<'o>(&self, opening: &Opening<'o>) -> Option<&'o str> {
        let (prefix, has_suffix) = split_suffix(opening.word);
        let in_capitals = prefix.len() > 1
            && prefix.starts_with(|c: char| c.is_ascii_uppercase())
            && !prefix.contains(|c: char| c.is_ascii_lowercase());
        let has_pattern =
            !opening.rest.get(1..)?.trim_ascii().is_empty() && !opening.rest.starts_with(b"::");
        let plain = in_capitals
            && (opening.in_comment || !self.is_code)
            && has_pattern
            && !NOT_PREFIXES.split(' ').any(|word| word == prefix);
        let looks_meant =
            has_suffix || (plain && (prefix.starts_with("CHECK") || !self.prefixes.is_empty()));
        (opening.has_colon() && looks_meant && !self.is_enabled(prefix)).then_some(prefix)
    }
}

/// The directive of `prefix` that `word` is a slip for.
fn respelled(word: &str, prefix: &str) -> Option<String> {
    if let Some((head, tail)) = word.split_at_checked(prefix.len())
        && head.eq_ignore_ascii_case(prefix)
        && let Some(suffix) = intended_suffix(tail)
    {
        // `CHECK_NEXT:` is already an error in LLVM.
        return (word != format!("{prefix}_{suffix}")).then(|| format!("{prefix}-{suffix}"));
    }
    let head = split_suffix(word).0;
    // `CHECK2` and `CHECK-A` are other prefixes, and `Check:` is prose.
    let letters = |text: &str| text.bytes().all(|byte| byte.is_ascii_uppercase());
    let slipped = prefix.len() > 3 && letters(head) && letters(prefix) && is_typo(head, prefix);
    (slipped || head.trim_end_matches(['-', '_']) == prefix)
        .then(|| format!("{prefix}{}", &word[head.len()..]))
}

fn missing_colon(opening: &Opening, has_suffix: bool) -> Option<String> {
    let word = opening.word;
    let mut rest = opening.rest;
    eat_blanks(&mut rest);
    let spaced = rest.len() < opening.rest.len();
    // A bare prefix may be code or prose: `CHECK(x)`, or `host` under `--check-prefix=host`.
    let distinctive =
        has_suffix || (word.len() > 1 && !word.contains(|c: char| c.is_ascii_lowercase()));
    let problem = match rest.trim_ascii_end() {
        [b':', ..] => "has a space before its colon",
        [b'{', next, ..] if !spaced && next.is_ascii_alphabetic() => {
            "has a modifier other than {LITERAL}, or no colon"
        }
        _ if has_suffix => "has no colon",
        [b';', _, ..] if distinctive && !spaced => "has no colon",
        [next, ..] if distinctive && spaced && !b"(=".contains(next) => "has no colon",
        _ => return None,
    };
    Some(format!(
        "'{word}' {problem}, so it checks nothing; did you mean '{word}:'?"
    ))
}
