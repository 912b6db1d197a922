//! The words of a comment that are directives, markers, or near misses.

use super::{Severity, Side};
use crate::lint::is_slip;
use crate::text::{eat_while, is_space, is_word};

/// What a directive's name says.
#[derive(Clone, Copy)]
pub(super) enum Name {
    NoDiagnostics,
    Expects(Wanted),
}

#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub(super) severity: Severity,
    pub(super) side: Option<Side>,
    pub(super) regex: bool,
}

impl Name {
    pub(super) fn parse(word: &str, prefixes: &[&str]) -> Option<Self> {
        if word
            .strip_suffix("-no-diagnostics")
            .is_some_and(|prefix| prefixes.contains(&prefix))
        {
            return Some(Self::NoDiagnostics);
        }
        let plain = word.strip_suffix("-re");
        let (head, last) = plain.unwrap_or(word).rsplit_once('-')?;
        let severity = Severity::ALL
            .into_iter()
            .find(|severity| severity.name() == last)?;
        let side = if prefixes.contains(&head) {
            None
        } else {
            let (_, side) = head
                .rsplit_once('-')
                .filter(|(prefix, _)| prefixes.contains(prefix))?;
            Some(Side::BOTH.into_iter().find(|known| known.name() == side)?)
        };
        Some(Self::Expects(Wanted {
            severity,
            side,
            regex: plain.is_some(),
        }))
    }
}

/// Whether Clang looks for a directive or a marker at `at`.
fn starts_word(text: &[u8], at: usize) -> bool {
    matches!(text[..at], [] | [.., b'/', b'/' | b'*']) || is_space(text[at - 1])
}

/// The word at `at`, without the digits and hyphens at its end, which are a count.
fn word_at(text: &[u8], at: usize) -> &str {
    let word = str::from_utf8(eat_while(&mut &text[at..], is_word)).unwrap_or_default();
    word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-')
}

/// The first word from `from` on that could name a directive, with its position.
pub(super) fn next_word(text: &[u8], from: usize) -> Option<(usize, &str)> {
    let start =
        (from..text.len()).find(|&at| text[at].is_ascii_alphabetic() && starts_word(text, at))?;
    Some((start, word_at(text, start)))
}

/// Takes `#name` from the start of `rest`.
pub(super) fn eat_marker<'a>(rest: &mut &'a [u8]) -> Option<&'a str> {
    let length = 1 + eat_while(&mut rest.strip_prefix(b"#")?, is_word).len();
    (length > 1)
        .then(|| rest.split_off(..length))
        .flatten()
        .and_then(|name| str::from_utf8(name).ok())
}

/// The markers that a comment defines.
pub(super) fn markers(text: &[u8]) -> impl Iterator<Item = &str> {
    memchr::memchr_iter(b'#', text)
        .filter(|&at| starts_word(text, at))
        .filter_map(|at| eat_marker(&mut &text[at..]))
}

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
    let starts = (0..length)
        .filter(|&at| text[at].is_ascii_alphabetic() && (at == 0 || !is_word(text[at - 1])));
    starts.filter_map(|at| {
        let word = word_at(text, at);
        let after = &text[at + word.len()..];
        let mut arguments = after;
        eat_while(&mut arguments, |byte| {
            is_space(byte) || byte.is_ascii_digit() || b"+-:".contains(&byte)
        });
        // Without these it is prose, as in "the expected-errors below".
        let is_meant =
            after.starts_with(b"@") || arguments.starts_with(b"{{") || word.contains("-no-diag");
        if !is_meant {
            return None;
        }
        let message = match Name::parse(word, prefixes) {
            Some(_) if starts_word(text, at) => return None,
            Some(_) => format!("'{word}' has no space before it, so it checks nothing"),
            None => {
                let meant = respelled(word, prefixes)?;
                format!(
                    "'{word}' is not a directive, so it checks nothing; did you mean '{meant}'?"
                )
            }
        };
        Some((at, message))
    })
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
        let other_prefix = word.ends_with(ending) && prefix != "expected";
        let shortened = lowered.len() > prefix.len() + 3 && meant.starts_with(&lowered);
        !other_prefix && (shortened || is_slip(&lowered, &meant))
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
