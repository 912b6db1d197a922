//! Finds the words of a comment that were meant as directives, and are none.

use super::tokens::{Name, starts_word, word_at};
use super::{DEFAULT_PREFIX, Severity};
use crate::text::{eat_while, is_space, is_typo, is_word};

/// How much of a directive's name must follow the prefix for a word to be short for it.
const MIN_ENDING_BYTES: usize = "-err".len();

/// The position of each word in `text` that is nearly a directive, with what to say about it.
pub(crate) fn near_misses<'a>(
    text: &'a [u8],
    prefixes: &'a [&str],
) -> impl Iterator<Item = (usize, String)> {
    // Headers bring megabytes of comments, nearly all of them prose.
    let has = |part: &str| memchr::memmem::find(text, part.as_bytes()).is_some();
    let length = if has("{{") || has("-no-diag") {
        text.len()
    } else {
        0
    };
    (0..length)
        .filter(|&at| text[at].is_ascii_alphabetic() && (at == 0 || !is_word(text[at - 1])))
        .filter_map(|at| Some((at, near_miss(text, at, prefixes)?)))
}

fn near_miss(text: &[u8], at: usize, prefixes: &[&str]) -> Option<String> {
    let word = word_at(text, at);
    // Without these it is prose, as in "the expected-errors below".
    if !starts_arguments(&text[at + word.len()..]) && !word.contains("-no-diag") {
        return None;
    }
    match Name::parse(word, prefixes) {
        Some(_) if starts_word(text, at) => None,
        Some(_) => Some(format!(
            "'{word}' has no space before it, so it checks nothing"
        )),
        None => respelled(word, prefixes).map(|meant| {
            format!("'{word}' is not a directive, so it checks nothing; did you mean '{meant}'?")
        }),
    }
}

/// Whether `text` starts with a place, or with a message and perhaps a count before it.
fn starts_arguments(mut text: &[u8]) -> bool {
    let has_place = text.starts_with(b"@");
    eat_while(&mut text, |byte| {
        is_space(byte) || byte.is_ascii_digit() || b"+-:".contains(&byte)
    });
    has_place || text.starts_with(b"{{")
}

/// The directive that `word` is a slip for.
fn respelled(word: &str, prefixes: &[&str]) -> Option<String> {
    let lowered = word
        .to_ascii_lowercase()
        .replace('_', "-")
        .replacen("expect-", "expected-", 1);
    let fits = |prefix: &str, ending: &str| {
        let meant = format!("{}{ending}", prefix.to_ascii_lowercase());
        // `cxx11-error` is no slip for `cxx17-error`, but another RUN line's directive.
        let other_prefix = word.ends_with(ending) && prefix != DEFAULT_PREFIX;
        let shortened =
            lowered.len() >= prefix.len() + MIN_ENDING_BYTES && meant.starts_with(&lowered);
        !other_prefix && (shortened || is_typo(&lowered, &meant))
    };
    endings().find_map(|ending| {
        let prefix = prefixes.iter().find(|prefix| fits(prefix, &ending))?;
        Some(format!("{prefix}{ending}"))
    })
}

/// All that may follow a prefix in a directive's name.
fn endings() -> impl Iterator<Item = String> {
    let of_side = |side| Severity::ALL.map(|severity| format!("{side}-{}", severity.name()));
    let plain = ["", "-host", "-device"].into_iter().flat_map(of_side);
    plain
        .flat_map(|ending| [ending.clone(), ending + "-re"])
        .chain(["-no-diagnostics".into()])
}
