//! cling's test for a definition, on which its line numbers depend.

use super::lexer::Token;

const CONTROL_WORDS: [&str; 6] = ["if", "for", "while", "switch", "do", "try"];

/// Whether cling would compile it as it is, not as the body of a function.
pub(super) fn is_definition(tokens: &[Token]) -> bool {
    let head = tokens
        .split(|token| *token == Token::Group(b'{'))
        .next()
        .unwrap_or_default();
    let has_body = head.len() < tokens.len() && !head.contains(&Token::Punctuation(b';'));
    tokens
        .first()
        .is_none_or(|first| first.is_word(&["using", "namespace", "template", "extern"]))
        || (has_body && !tokens[0].is_word(&CONTROL_WORDS) && is_function_head(head))
}

/// Two names before a parameter list, or the name of a constructor, destructor or operator.
fn is_function_head(tokens: &[Token]) -> bool {
    use Token::{Punctuation, Word};
    if tokens.iter().any(|token| token.is_word(&["operator"])) {
        return !tokens.contains(&Punctuation(b'.'));
    }
    let named = |(at, token): (usize, &Token)| {
        *token == Token::Group(b'(')
            && !(at > 0
                && matches!(&tokens[at - 1], Word(word) if word.starts_with("__") || word == "decltype"))
    };
    let Some(list) = tokens.iter().enumerate().position(named) else {
        return false;
    };
    let head = &tokens[..list];
    if head.iter().any(|token| {
        matches!(token, Punctuation(byte) if !b":<>*&,~".contains(byte))
            || token.is_word(&["new", "delete", "throw", "return"])
    }) {
        return false;
    }
    match head {
        [.., Punctuation(b'~'), Word(_)] => head.len() > 2,
        [
            ..,
            Word(class),
            Punctuation(b':'),
            Punctuation(b':'),
            Word(name),
        ] if class == name => true,
        _ => {
            head.windows(2).any(|pair| {
                matches!(
                    pair,
                    [
                        Word(_) | Token::Group(_) | Punctuation(b'>' | b'*' | b'&'),
                        Word(_)
                    ]
                )
            }) && head.len() > 1
        }
    }
}
