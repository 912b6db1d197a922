//! Finds the text nearest to a pattern, and marks how the two differ.

use super::sheet::{Sheet, Tone};
use crate::pattern::{Extent, Segment};
use crate::posix::{Flags, Regex, syntax};
use similar::{Algorithm, DiffTag};
use std::ops::Range;
use std::time::{Duration, Instant};

/// How much of a line is compared, and for how long.
const COMPARED_BYTES: usize = 4096;
const DIFF_TIME: Duration = Duration::from_millis(50);

/// Scores text by how many of a pattern's pairs of neighbouring bytes it has.
pub(crate) struct Likeness {
    /// For each pair, 0 if the pattern lacks it, or else 1 + the last text that had it.
    pairs: Vec<u32>,
    distinct: usize,
    texts: u32,
}

impl Likeness {
    pub(crate) fn new(expected: &[Segment]) -> Self {
        let mut table = vec![0; 1 << 16];
        let texts = expected.iter().filter_map(|segment| {
            if let Segment::Text(text) = segment {
                Some(text)
            } else {
                None
            }
        });
        let distinct = texts
            .flat_map(|text| pairs(text))
            .filter(|&pair| std::mem::replace(&mut table[pair], 1) == 0)
            .count();
        Self {
            pairs: table,
            distinct,
            texts: 1,
        }
    }

    /// The likest of `candidates`, the first if several tie, unless none has a third of the pairs.
    pub(crate) fn nearest<'t, T>(
        &mut self,
        candidates: impl Iterator<Item = (T, &'t [u8])>,
    ) -> Option<T> {
        let mut best = (self.distinct.saturating_sub(1) / 3, None);
        for (candidate, text) in candidates {
            self.texts += 1;
            let is_new = |&pair: &usize| {
                self.pairs[pair] != 0
                    && std::mem::replace(&mut self.pairs[pair], self.texts) != self.texts
            };
            let shared = pairs(text).filter(is_new).count();
            if shared > best.0 {
                best = (shared, Some(candidate));
            }
        }
        best.1
    }
}

fn pairs(text: &[u8]) -> impl Iterator<Item = usize> {
    let fold = |byte: u8| {
        if byte == b'\t' {
            b' '
        } else {
            byte.to_ascii_lowercase()
        }
    };
    text.array_windows()
        .map(move |pair: &[u8; 2]| usize::from(u16::from_le_bytes(pair.map(fold))))
}

/// A pattern and a text side by side, with the stretches in which they differ.
#[derive(Debug, Default)]
pub(crate) struct Difference {
    expected: Vec<u8>,
    expected_marks: Vec<Range<usize>>,
    pub(crate) found_marks: Vec<Range<usize>>,
}

/// A word or a single other character, or a whole regex.
struct Token {
    range: Range<usize>,
    regex: bool,
}

fn words(text: &[u8], mut at: usize) -> impl Iterator<Item = Token> {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    text.chunk_by(move |a, b| in_word(a) && in_word(b))
        .map(move |word| {
            at += word.len();
            Token {
                range: at - word.len()..at,
                regex: false,
            }
        })
}

impl Difference {
    /// Unless the pattern must cover the `whole` text, what comes before and after it is no difference.
    pub(crate) fn new(expected: &[Segment], found: &[u8], flags: Flags, extent: Extent) -> Self {
        let whole = extent == Extent::Whole;
        let mut difference = Self::default();
        let old = difference.write_expected(expected);
        let new: Vec<_> = words(&found[..found.len().min(COMPARED_BYTES)], 0).collect();
        let keys = |tokens: &[Token], text: &[u8]| -> Vec<_> {
            let fold = |byte: &u8| {
                if flags.ignore_case {
                    byte.to_ascii_lowercase()
                } else {
                    *byte
                }
            };
            tokens
                .iter()
                .map(|token| {
                    text[token.range.clone()]
                        .iter()
                        .map(fold)
                        .collect::<Vec<_>>()
                })
                .collect()
        };
        let deadline = Some(Instant::now() + DIFF_TIME);
        let ops = similar::capture_diff_slices_deadline(
            Algorithm::Myers,
            &keys(&old, &difference.expected),
            &keys(&new, found),
            deadline,
        );
        for (tag, old_range, new_range) in ops.iter().map(similar::DiffOp::as_tag_tuple) {
            let open = (
                !whole && old_range.start == 0,
                !whole && old_range.end == old.len(),
            );
            let (hunk, mut marked) = (&old[old_range.clone()], span(&new, new_range));
            if tag == DiffTag::Equal || difference.accepts(hunk, found, &marked, open, flags) {
                continue;
            }
            // At an open end, mark only as many words as the pattern has there.
            let mut inside = new
                .iter()
                .filter(|token| marked.contains(&token.range.start))
                .map(|token| &token.range);
            marked = match open {
                _ if hunk.iter().any(|token| token.regex) => marked.clone(),
                (true, false) => {
                    inside
                        .nth_back(hunk.len().saturating_sub(1))
                        .map_or(marked.start, |word| word.start)..marked.end
                }
                (false, true) => {
                    marked.start
                        ..inside
                            .nth(hunk.len().saturating_sub(1))
                            .map_or(marked.end, |word| word.end)
                }
                _ => marked.clone(),
            };
            difference.expected_marks.push(span(&old, old_range));
            difference.found_marks.push(marked);
        }
        difference
    }

    /// Draws the pattern, with its marks.
    pub(crate) fn draw_expected(&self, sheet: &mut Sheet) {
        sheet.marked_row(
            "expected",
            &self.expected,
            &self.expected_marks,
            Tone::Expected,
            "",
        );
    }

    fn write_expected(&mut self, segments: &[Segment]) -> Vec<Token> {
        let mut tokens = Vec::new();
        let mut text_start = 0;
        for segment in segments {
            let start = self.expected.len();
            let pieces: [&[u8]; 3] = match segment {
                Segment::Text(text) => [b"", text, b""],
                Segment::Regex(source) => [b"{{", source, b"}}"],
                Segment::Block(name) => [b"[[", name, b"]]"],
            };
            self.expected.extend(pieces.concat());
            if !matches!(segment, Segment::Text(_)) {
                tokens.extend(words(&self.expected[text_start..start], text_start));
                text_start = self.expected.len();
                tokens.push(Token {
                    range: start..text_start,
                    regex: matches!(segment, Segment::Regex(_)),
                });
            }
        }
        tokens.extend(words(&self.expected[text_start..], text_start));
        tokens.truncate(COMPARED_BYTES);
        tokens
    }

    /// Whether the tokens of `hunk`, as a pattern, match `range` of `found`. At an `open` end there
    /// may be text left over.
    fn accepts(
        &self,
        hunk: &[Token],
        found: &[u8],
        range: &Range<usize>,
        open: (bool, bool),
        flags: Flags,
    ) -> bool {
        let mut source = Vec::from(if open.0 { "()" } else { "^" });
        for token in hunk {
            let text = &self.expected[token.range.clone()];
            if token.regex {
                source.extend([b"(", &text[2..text.len() - 2], b")"].concat());
            } else {
                syntax::escape_into(&mut source, text);
            }
        }
        source.extend(if open.1 { "" } else { "$" }.bytes());
        let regex = syntax::parse(&source, flags)
            .ok()
            .and_then(|parsed| Regex::new(parsed).ok());
        regex
            .is_some_and(|mut regex| matches!(regex.find(&found[range.clone()], None), Ok(Some(_))))
    }
}

/// The bytes that the tokens at `indices` cover.
fn span(tokens: &[Token], indices: Range<usize>) -> Range<usize> {
    let edge = |index: usize| {
        index
            .checked_sub(1)
            .map_or(0, |previous| tokens[previous].range.end)
    };
    edge(indices.start)..edge(indices.end)
}
