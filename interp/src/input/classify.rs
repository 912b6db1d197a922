//! Tells what kind of piece some complete lines are.

use std::ops::Range;

use super::lexer::Lexer;
use super::{Piece, PieceKind, definition};
use warplit_base::records::{Comment, Place};

pub(super) fn classify(lexer: Lexer, place: Place, last_line: u32) -> Piece {
    let include = match (&lexer.tokens[..], &lexer.directives[..]) {
        ([], [directive]) if last_line == place.line => plain_include(directive),
        _ => None,
    };
    let kind = match include {
        Some(_) => PieceKind::Include,
        None if is_harmless_comments(&lexer) => PieceKind::Comments,
        None if is_definition(&lexer) => PieceKind::Definition,
        None => PieceKind::Code,
    };
    let comments = match kind {
        PieceKind::Include | PieceKind::Comments => comments(&lexer).collect(),
        _ => Vec::new(),
    };
    Piece {
        kind,
        place,
        last_line,
        text: include.map_or(lexer.text, String::into_bytes),
        comments,
    }
}

impl Piece {
    /// Lists the comments of a piece that Clang will never see.
    pub(crate) fn find_comments(&mut self) {
        if matches!(self.kind, PieceKind::Code | PieceKind::Definition) {
            let mut lexer = Lexer::default();
            for (number, line) in (1..).zip(self.text.split(|&byte| byte == b'\n')) {
                lexer.push_line(line, number);
            }
            self.comments = comments(&lexer).collect();
        }
    }

    /// As `-D` takes it, if the piece only defines a macro that configures a library, such as
    /// `_GLIBCXX_ASSERTIONS`.
    pub(crate) fn feature_macro(&self) -> Option<String> {
        let line = std::str::from_utf8(&self.text)
            .ok()
            .filter(|_| self.last_line == self.place.line)?;
        let rest = line
            .trim_start()
            .strip_prefix('#')?
            .trim_start()
            .strip_prefix("define")?
            .trim();
        let (name, value) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let is_reserved = name
            .strip_prefix('_')?
            .starts_with(|next: char| next == '_' || next.is_uppercase());
        (is_reserved && !name.contains('(') && !value.contains("expected-"))
            .then(|| format!("{name}={value}"))
    }
}

/// The directive in one spelling, if it includes a file by name and not through a macro.
fn plain_include(directive: &str) -> Option<String> {
    let name = directive.strip_prefix("include")?.trim_start();
    [('<', '>'), ('"', '"')]
        .into_iter()
        .any(|(open, close)| name.starts_with(open) && name[1..].ends_with(close))
        .then(|| format!("#include {name}"))
}

/// Clang has a warning for a comment that opens inside another, and so must see that one.
fn is_harmless_comments(lexer: &Lexer) -> bool {
    let nests =
        |comment: Comment| comment.text.starts_with("/*") && comment.text[2..].contains("/*");
    lexer.tokens.is_empty()
        && lexer.directives.is_empty()
        && !lexer.mismatched
        && !comments(lexer).any(nests)
}

fn is_definition(lexer: &Lexer) -> bool {
    (!lexer.tokens.is_empty() && definition::is_definition(&lexer.tokens))
        || (!lexer.directives.is_empty() && lexer.text.trim_ascii_start().starts_with(b"#"))
}

fn comments(lexer: &Lexer) -> impl Iterator<Item = Comment> {
    let ranges = lexer.comments.iter().cloned();
    ranges.map(|range| comment_at(&lexer.text, range))
}

pub(super) fn comment_at(text: &[u8], range: Range<usize>) -> Comment {
    let before = &text[..range.start];
    let line = before.iter().filter(|&&byte| byte == b'\n').count() as u32;
    let column = 1 + before
        .iter()
        .rev()
        .take_while(|&&byte| byte != b'\n')
        .count() as u32;
    let text = String::from_utf8_lossy(&text[range]).into_owned();
    Comment::new(Place::new(String::new(), line, column, 0), text)
}
