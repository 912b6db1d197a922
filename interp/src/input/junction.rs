//! Whether an input goes on past the end of a line.
//!
//! Clang's parser decides, with macros expanded and names looked up. It is spared the question
//! where the tokens on either side leave no doubt. Where both readings are valid, the layout decides.

use warplit_clang::Junction;

use super::lexer::Lexer;
use super::lexer::Token::{self, Group, Punctuation, Word};

/// Asks Clang about the place where two texts meet. `None` if it cannot be asked now.
pub(crate) type Grammar<'g> = &'g mut dyn FnMut(&[u8], &[u8]) -> Option<Junction>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    Apart,
    Joined,
    Ambiguous,
}

/// What an input needs while the next line is still to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    Nothing,
    /// It is whole, and yet an `else` or a `catch` may follow.
    Branch,
    /// It is whole, and yet a body is likely to follow.
    Body,
    More,
}

const LATER_BRANCHES: [&str; 3] = ["else", "catch", "while"];
const WORD_OPERATORS: [&str; 6] = ["and", "or", "xor", "bitand", "bitor", "not_eq"];

fn is_closed(tokens: &[Token]) -> bool {
    matches!(tokens.last(), Some(Punctuation(b';') | Group(b'{')))
}

/// Whether the statement has a head, as `if` has, even if a macro spells it.
fn has_head(tokens: &[Token]) -> bool {
    let follows_head = |pair: &[Token]| matches!(pair, [Group(b'('), Word(_) | Group(b'{')]);
    tokens.iter().any(|token| token.is_word(&["if", "do"])) || tokens.windows(2).any(follows_head)
}

/// What the input needs, if its own tokens say.
pub(super) fn plain_need(input: &Lexer) -> Option<Need> {
    let is_hint = |directive: &String| {
        let words: Vec<_> = directive.split_whitespace().take(2).collect();
        matches!(
            words[..],
            ["pragma", "unroll" | "nounroll" | "clang" | "GCC" | "omp"]
        )
    };
    match &input.tokens[..] {
        _ if input.mismatched => Some(Need::Nothing),
        [] => (!input.directives.iter().any(is_hint)).then_some(Need::Nothing),
        all @ [.., Punctuation(b';')] => (!has_head(all)).then_some(Need::Nothing),
        [.., Punctuation(b'+'), Punctuation(b'+')] | [.., Punctuation(b'-'), Punctuation(b'-')] => {
            None
        }
        [.., Punctuation(b'>')] => None,
        all @ [.., Punctuation(_)] => {
            // Stray punctuation is an error at once.
            let has_operand = all.iter().any(|token| !matches!(token, Punctuation(_)));
            Some(if has_operand {
                Need::More
            } else {
                Need::Nothing
            })
        }
        _ => None,
    }
}

/// For an input whose tokens do not say.
pub(super) fn need(input: &Lexer, grammar: Grammar) -> Option<Need> {
    let branches = |token: &Token| token.is_word(&["if", "try"]);
    Some(match grammar(&input.text, b"")? {
        Junction::Broken => Need::More,
        _ if is_closed(&input.tokens) && input.tokens.iter().any(branches) => Need::Branch,
        Junction::Crossed {
            is_value: false, ..
        } if !is_closed(&input.tokens) => Need::Body,
        _ => Need::Nothing,
    })
}

/// The blanks before the first token, and its line from there on.
fn first_line(lexer: &Lexer) -> (usize, &[u8]) {
    let (before, rest) = lexer.text.split_at(lexer.first_token);
    let lead = before
        .rsplit(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    let line = rest.split(|&byte| byte == b'\n').next().unwrap_or_default();
    (lead.len() - lead.trim_ascii_start().len(), line)
}

fn starts_no_input(next: &Lexer) -> bool {
    match first_line(next).1 {
        [b':', b':', ..] => false,
        [b'&', b'&', ..] | [b'-', b'>', ..] | [b'+' | b'-' | b'*' | b'&' | b'!', b'=', ..] => true,
        [first, ..] if b"<>|?:=,;%^/".contains(first) => true,
        _ => next.tokens[0].is_word(&WORD_OPERATORS),
    }
}

/// The way that each line of a long sum or text starts.
fn is_chained(line: &[u8]) -> bool {
    matches!(line, [b'+' | b'-' | b'*' | b'&', b' ', ..] | [b'"', ..])
}

/// A function's definition or a block, as against a class or a value.
fn ends_with_body(tokens: &[Token]) -> bool {
    let goes_on = |token: &Token| {
        *token == Punctuation(b'=')
            || token.is_word(&["struct", "class", "union", "enum", "requires", "typedef"])
    };
    matches!(tokens, [Word(_), .., Group(b'('), Group(b'{')]) && !tokens.iter().any(goes_on)
}

/// `next` is the first run of lines after `input` that has code in it. `is_long` says that
/// the input has several lines already.
pub(super) fn reading(
    input: &Lexer,
    next: &Lexer,
    is_long: bool,
    grammar: Grammar,
) -> Option<Reading> {
    let (indent, line) = first_line(next);
    let is_indented = indent > first_line(input).0;
    let is_branch = next.tokens[0].is_word(&LATER_BRANCHES);
    if is_closed(&input.tokens) {
        let is_whole = input.tokens.last() == Some(&Punctuation(b';'))
            || (ends_with_body(&input.tokens) && matches!(next.tokens[0], Word(_)));
        if is_whole && !is_branch {
            return Some(Reading::Apart);
        }
    } else if !input.tokens.is_empty()
        && (starts_no_input(next) || (is_long && is_indented && is_chained(line)))
    {
        return Some(Reading::Joined);
    }
    let is_valid = match grammar(&input.text, &next.text)? {
        Junction::Closed | Junction::Broken => return Some(Reading::Apart),
        Junction::NoCode => return Some(Reading::Joined),
        Junction::Crossed { is_valid, .. } => is_valid,
    };
    if is_branch || starts_no_input(next) || next.tokens[0] == Group(b'{') {
        return Some(Reading::Joined);
    }
    let is_value = match grammar(&input.text, b"")? {
        Junction::Crossed { is_value, .. } => is_value,
        _ => return Some(Reading::Joined),
    };
    // As a formatter would continue a line, and not as one would start with `*p` or `-1`.
    let looks_joined = is_indented
        && match line {
            [b'.', ..] => line.contains(&b'('),
            [b'+' | b'-' | b'*' | b'&', second, ..] => *second == b' ',
            [first, ..] => !b"([".contains(first),
            [] => false,
        };
    let is_statement = next.tokens.last() == Some(&Punctuation(b';'));
    Some(match (is_valid, is_indented, is_statement) {
        _ if looks_joined => Reading::Joined,
        (false, ..) => Reading::Apart,
        _ if !is_value || line.starts_with(b".") => Reading::Joined,
        (true, true, true) => Reading::Joined,
        (true, false, false) => Reading::Apart,
        _ => Reading::Ambiguous,
    })
}

/// Shows both readings.
pub(super) fn ambiguity(input: &Lexer, next: &Lexer) -> String {
    let last = input
        .text
        .rsplit(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    let [last, first] = [last.trim_ascii(), first_line(next).1].map(String::from_utf8_lossy);
    format!(
        "this is either the one input '{last} {first}', or the two inputs '{last}' and '{first}'; \
         join the lines, or put a line with 'void();' between them"
    )
}
