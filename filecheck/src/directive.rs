//! Finds the directives in a check file.

use crate::parse_error::{ParseError, Parsed};
use crate::text::{count_newlines, eat, eat_decimal, eat_while, is_space, is_word, printable};
use memchr::{memchr2, memmem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// `CHECK` and `CHECK-COUNT-n`, with how often they must match.
    Plain(u32),
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
}

pub(crate) const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
    ("LABEL", Kind::Label),
    ("EMPTY", Kind::Empty),
];

/// A directive whose pattern is not parsed yet.
#[derive(Debug)]
pub(crate) struct RawDirective<'a> {
    /// Everything before the colon, as in `CHECK-NEXT`.
    pub(crate) name: &'a [u8],
    /// An index into the check prefixes.
    pub(crate) prefix: usize,
    pub(crate) kind: Kind,
    pub(crate) literal: bool,
    pub(crate) line: usize,
    /// The rest of the line after the colon.
    pub(crate) text: &'a [u8],
}

struct Prefix<'a> {
    finder: memmem::Finder<'a>,
    /// An index into the check prefixes; `None` for a comment prefix.
    check: Option<usize>,
    /// The first occurrence that the scanner has not passed, or had not at the last look.
    next: Option<usize>,
}

pub(crate) struct Scanner<'a> {
    text: &'a [u8],
    /// Longest first.
    prefixes: Vec<Prefix<'a>>,
    at: usize,
    line: usize,
    line_counted_to: usize,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(text: &'a [u8], checks: &'a [String], comments: &'a [String]) -> Self {
        let checks = checks
            .iter()
            .enumerate()
            .map(|(index, name)| (name, Some(index)));
        let mut prefixes: Vec<_> = checks
            .chain(comments.iter().map(|name| (name, None)))
            .map(|(name, check)| {
                let finder = memmem::Finder::new(name);
                Prefix {
                    next: finder.find(text),
                    finder,
                    check,
                }
            })
            .collect();
        prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.finder.needle().len()));
        Self {
            text,
            prefixes,
            at: 0,
            line: 1,
            line_counted_to: 0,
        }
    }

    /// The start, end and check index of the next occurrence of any prefix.
    fn next_prefix(&mut self) -> Option<(usize, usize, Option<usize>)> {
        for prefix in &mut self.prefixes {
            if prefix.next.is_some_and(|next| next < self.at) {
                prefix.next = prefix
                    .finder
                    .find(&self.text[self.at..])
                    .map(|distance| self.at + distance);
            }
        }
        let pending = self
            .prefixes
            .iter()
            .filter_map(|prefix| Some((prefix.next?, prefix)));
        let (start, prefix) = pending.min_by_key(|(start, _)| *start)?;
        Some((start, start + prefix.finder.needle().len(), prefix.check))
    }

    /// Moves to the end of the line that `rest` is on, and returns what is skipped.
    fn take_line(&mut self, rest: &'a [u8]) -> &'a [u8] {
        let length = memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.at = self.text.len() - rest.len() + length;
        &rest[..length]
    }

    pub(crate) fn next(&mut self) -> Parsed<'a, Option<RawDirective<'a>>> {
        while let Some((start, end, check)) = self.next_prefix() {
            let mut rest = &self.text[end..];
            self.at = end + rest.iter().take_while(|&&byte| is_word(byte)).count();
            if start > 0 && is_word(self.text[start - 1]) {
                continue;
            }
            let Some(prefix) = check else {
                if rest.starts_with(b":") {
                    self.take_line(rest);
                }
                continue;
            };
            let misspelled = rest.starts_with(b"_");
            let Some(kind) = eat_suffix(&mut rest)? else {
                continue;
            };
            let Some(literal) = eat_modifiers(&mut rest) else {
                continue;
            };
            let name = &self.text[start..self.text.len() - rest.len() - 1];
            if misspelled {
                return Err(ParseError::new(
                    name,
                    format!("misspelled directive '{}:'", printable(name)),
                ));
            }
            self.line += count_newlines(&self.text[self.line_counted_to..start]);
            self.line_counted_to = start;
            if rest.is_empty() && kind == Kind::Empty {
                return Err(ParseError::new(
                    name,
                    "the file must not end right after this colon; add a newline",
                ));
            }
            // When a file ends with the colon, LLVM takes all that follows the prefix for the pattern.
            let text = self.take_line(if rest.is_empty() {
                &self.text[end..]
            } else {
                rest
            });
            return Ok(Some(RawDirective {
                name,
                prefix,
                kind,
                literal,
                line: self.line,
                text,
            }));
        }
        Ok(None)
    }
}

fn eat_suffix<'a>(rest: &mut &'a [u8]) -> Parsed<'a, Option<Kind>> {
    if !eat(rest, b"-") && !eat(rest, b"_") {
        return Ok(Some(Kind::Plain(1)));
    }
    let start = *rest;
    if eat(rest, b"COUNT-") {
        return match (eat_decimal::<i32>(rest), rest.first()) {
            (Some(count @ 1..), Some(b':' | b'{')) => Ok(Some(Kind::Plain(count.cast_unsigned()))),
            _ => Err(ParseError::new(
                start,
                "invalid count in -COUNT specification",
            )),
        };
    }
    let first = eat_kind(rest);
    let mut tail = *rest;
    if eat(&mut tail, b"-")
        && let (Some(Kind::Not), Some(other)) | (Some(other), Some(Kind::Not)) =
            (first, eat_kind(&mut tail))
        && !matches!(other, Kind::Not | Kind::Label)
        && tail.starts_with(b":")
    {
        return Err(ParseError::new(start, "unsupported -NOT combo"));
    }
    Ok(first)
}

fn eat_kind(rest: &mut &[u8]) -> Option<Kind> {
    SUFFIXES
        .iter()
        .find(|(suffix, _)| eat(rest, suffix.as_bytes()))
        .map(|(_, kind)| *kind)
}

/// Takes `:` or `{LITERAL}:`, and says which.
pub(crate) fn eat_modifiers(rest: &mut &[u8]) -> Option<bool> {
    if !eat(rest, b"{") {
        return eat(rest, b":").then_some(false);
    }
    loop {
        eat_while(rest, is_space);
        eat(rest, b"LITERAL").then_some(())?;
        eat_while(rest, is_space);
        if !eat(rest, b",") {
            return eat(rest, b"}:").then_some(true);
        }
    }
}
