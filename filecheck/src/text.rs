//! Reading text as FileCheck sees it, and small steps for parsing bytes.

use memchr::{memchr, memchr_iter, memchr2, memmem, memrchr};
use std::io::{self, Read};
use std::ops::Range;

const CHUNK: usize = 64 * 1024;

/// Reads all of `source`, with each CRLF as LF and, if `collapse`, each run of blanks as one space.
/// The offset in `source` of each line after the first goes to `line_starts`.
pub(crate) fn read_canonical(
    source: &mut dyn Read,
    collapse: bool,
    mut line_starts: Option<&mut Vec<u64>>,
) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    let mut chunk = Vec::new();
    let mut offset = 0;
    loop {
        chunk.clear();
        let length = source.take(CHUNK as u64).read_to_end(&mut chunk)?;
        if let Some(starts) = &mut line_starts {
            starts.extend(memchr_iter(b'\n', &chunk).map(|at| offset + at as u64 + 1));
        }
        offset += length as u64;
        append_canonical(&mut text, &mut chunk, collapse);
        if length < CHUNK {
            return Ok(text);
        }
    }
}

fn append_canonical(text: &mut Vec<u8>, chunk: &mut [u8], collapse: bool) {
    if collapse && memchr(b'\t', chunk).is_some() {
        chunk
            .iter_mut()
            .for_each(|byte| *byte = if *byte == b'\t' { b' ' } else { *byte });
    }
    if chunk.starts_with(b"\n") {
        text.pop_if(|last| *last == b'\r');
    }
    let double_space = memmem::Finder::new("  ");
    let mut start = 0;
    for end in memmem::find_iter(chunk, "\r\n").chain([chunk.len()]) {
        let mut rest = &chunk[start..end];
        start = end + 1;
        if collapse {
            if text.ends_with(b" ") {
                eat_blanks(&mut rest);
            }
            while let Some(at) = double_space.find(rest) {
                text.extend_from_slice(&rest[..=at]);
                rest = &rest[at + 2..];
                eat_blanks(&mut rest);
            }
        }
        text.extend_from_slice(rest);
    }
}

pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Whitespace as C has it, with the vertical tab.
pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Whether `byte` may be part of a prefix or a directive's name.
pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

pub(crate) fn eat(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|tail| *rest = tail).is_some()
}

pub(crate) fn eat_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let eaten;
    (eaten, *rest) = rest.split_at(rest.iter().take_while(|&&byte| wanted(byte)).count());
    eaten
}

pub(crate) fn eat_blanks(rest: &mut &[u8]) {
    eat_while(rest, is_blank);
}

/// Takes the digits at the start of `rest`. `None` if there are none, or too many for a `T`.
pub(crate) fn eat_decimal<T: std::str::FromStr>(rest: &mut &[u8]) -> Option<T> {
    str::from_utf8(eat_while(rest, |byte| byte.is_ascii_digit()))
        .ok()?
        .parse()
        .ok()
}

pub(crate) fn trim_end_blanks(text: &[u8]) -> &[u8] {
    &text[..text
        .iter()
        .rposition(|&byte| !is_blank(byte))
        .map_or(0, |last| last + 1)]
}

/// Where `part`, a slice of `whole`, starts in it.
pub(crate) fn offset_in(whole: &[u8], part: &[u8]) -> Option<usize> {
    part.as_ptr()
        .addr()
        .checked_sub(whole.as_ptr().addr())
        .filter(|&offset| offset <= whole.len())
}

pub(crate) fn line_start(text: &[u8], at: usize) -> usize {
    memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

/// The line that holds `at`, without its newline.
pub(crate) fn line_around(text: &[u8], at: usize) -> Range<usize> {
    line_start(text, at)..memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length)
}

pub(crate) fn count_newlines(text: &[u8]) -> usize {
    memchr_iter(b'\n', text).count()
}

/// The line breaks in `text` as `-NEXT` counts them: a lone CR is one, and so is LF CR.
pub(crate) fn count_line_breaks(mut text: &[u8]) -> usize {
    let mut count = 0;
    while let Some(at) = memchr2(b'\n', b'\r', text) {
        count += 1;
        let paired = matches!(&text[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]);
        text = &text[at + 1 + usize::from(paired)..];
    }
    count
}

/// `text` for a message: control characters, a BOM and invalid UTF-8 are spelled out.
pub(crate) fn printable(text: &[u8]) -> String {
    let mut out = String::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character.is_control() || character == '\u{feff}' {
                out.extend(character.escape_default());
            } else {
                out.push(character);
            }
        }
        out.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    out
}
/// Whether `text` is `word`, give or take one letter or one swap of neighbours.
pub(crate) fn is_typo(text: &str, word: &str) -> bool {
    text.len().abs_diff(word.len()) <= 1 && strsim::osa_distance(text, word) <= 1
}
