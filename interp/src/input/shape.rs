//! Whether an input with balanced brackets is whole.

use super::lexer::Token;

/// Words after which no input can end.
const LEADING_WORDS: [&str; 36] = [
    "__constant__",
    "__device__",
    "__forceinline__",
    "__global__",
    "__host__",
    "__managed__",
    "__noinline__",
    "__shared__",
    "auto",
    "bool",
    "char",
    "class",
    "constexpr",
    "consteval",
    "delete",
    "double",
    "enum",
    "explicit",
    "extern",
    "float",
    "inline",
    "int",
    "long",
    "namespace",
    "new",
    "requires",
    "short",
    "signed",
    "static",
    "struct",
    "template",
    "typedef",
    "union",
    "unsigned",
    "using",
    "void",
];
const CONTROL_WORDS: [&str; 6] = ["if", "for", "while", "switch", "do", "try"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Closed,
    Incomplete,
    /// Whole, unless the next line starts with this word.
    Before(&'static str),
    /// It lacks a semicolon, and could be the head of a definition.
    Head {
        likely: bool,
    },
    /// It lacks a semicolon, and is most likely an expression to print.
    Value,
}

fn is_word(token: &Token, words: &[&str]) -> bool {
    matches!(token, Token::Word(word) if words.contains(&word.as_str()))
}

fn is_group(token: &Token, bracket: u8) -> bool {
    matches!(token, Token::Group { open, .. } if *open == bracket)
}

/// How the last statement or declaration of `tokens` ends.
pub(super) fn ending(tokens: &[Token]) -> Ending {
    let mut rest = Rest(tokens);
    let mut ending = Ending::Closed;
    while !rest.0.is_empty() {
        ending = rest.statement();
    }
    ending
}

/// Whether cling would compile it as it is, not as the body of a function.
pub(super) fn is_definition(tokens: &[Token]) -> bool {
    let head = tokens
        .split(|token| is_group(token, b'{'))
        .next()
        .unwrap_or_default();
    let has_body = head.len() < tokens.len() && !head.contains(&Token::Punctuation(b';'));
    tokens
        .first()
        .is_none_or(|first| is_word(first, &["using", "namespace", "template", "extern"]))
        || (has_body && !is_word(&tokens[0], &CONTROL_WORDS) && is_function_head(head))
}

struct Rest<'t>(&'t [Token]);

impl Rest<'_> {
    fn take(&mut self, wanted: impl Fn(&Token) -> bool) -> bool {
        self.0.first().is_some_and(wanted) && self.0.split_off_first().is_some()
    }

    fn word(&mut self, words: &[&str]) -> bool {
        self.take(|token| is_word(token, words))
    }

    fn group(&mut self, bracket: u8) -> bool {
        self.take(|token| is_group(token, bracket))
    }

    /// A loop, not a recursion, since heads can be chained without end.
    fn statement(&mut self) -> Ending {
        let (mut open_ifs, mut open_dos) = (0, 0);
        loop {
            if self.word(&["if"]) {
                while self.word(&["constexpr", "consteval"])
                    || self.take(|token| *token == Token::Punctuation(b'!'))
                {}
                self.group(b'(');
                open_ifs += 1;
            } else if self.word(&["do"]) {
                open_dos += 1;
            } else if self.word(&["for", "while", "switch"]) {
                self.group(b'(');
            } else {
                let ending = self.simple();
                if open_dos > 0 && self.word(&["while"]) {
                    open_dos -= usize::from(self.group(b'('));
                    self.take(|token| *token == Token::Punctuation(b';'));
                }
                if open_ifs > 0 && self.word(&["else"]) {
                    open_ifs -= 1;
                    continue;
                }
                return match ending {
                    _ if open_dos > 0 => Ending::Incomplete,
                    Ending::Closed if open_ifs > 0 => Ending::Before("else"),
                    ending => ending,
                };
            }
        }
    }

    fn simple(&mut self) -> Ending {
        if self.0.is_empty() {
            return Ending::Incomplete;
        }
        if self.group(b'{') {
            return Ending::Closed;
        }
        let all = self.0;
        while let Some(token) = self.0.split_off_first() {
            let taken = &all[..all.len() - self.0.len()];
            if *token == Token::Punctuation(b';') {
                return Ending::Closed;
            }
            let next_is_new = self
                .0
                .first()
                .is_none_or(|next| is_word(next, &CONTROL_WORDS) || is_word(next, &["else"]));
            if is_group(token, b'{') && next_is_new {
                return match taken {
                    [first, ..] if is_word(first, &["typedef"]) => Ending::Incomplete,
                    [.., last, _] if is_word(last, &["try"]) => Ending::Incomplete,
                    [.., word, _, _] if is_word(word, &["catch"]) => Ending::Before("catch"),
                    _ => Ending::Closed,
                };
            }
        }
        unterminated(all)
    }
}

fn unterminated(tokens: &[Token]) -> Ending {
    let is_operand = |token: &Token| !matches!(token, Token::Punctuation(byte) if *byte != b'>');
    let operators = tokens
        .iter()
        .rev()
        .take_while(|token| !is_operand(token))
        .count();
    let (before, trailing) = tokens.split_at(tokens.len() - operators);
    let is_step = matches!(trailing, [Token::Punctuation(first @ (b'+' | b'-')), Token::Punctuation(second)] if first == second);
    let dangling = match tokens {
        [.., Token::Punctuation(b'-'), Token::Punctuation(b'>')] => true,
        [.., last] => is_word(last, &LEADING_WORDS) || is_word(last, &["try", "catch"]),
        [] => false,
    };
    if dangling
        || (operators > 0 && !before.is_empty() && !is_step)
        || is_word(&tokens[0], &["template", "typedef"])
    {
        return Ending::Incomplete;
    }
    match tokens {
        [only] if is_group(only, b'[') => Ending::Incomplete,
        [.., word, _] if is_word(word, &["catch"]) => Ending::Incomplete,
        [first, ..]
            if is_word(
                first,
                &["namespace", "struct", "class", "union", "enum", "extern"],
            ) =>
        {
            Ending::Head {
                likely: !tokens
                    .iter()
                    .any(|token| is_group(token, b'{') || *token == Token::Punctuation(b'=')),
            }
        }
        _ if is_function_head(tokens) => Ending::Head {
            likely: has_parameters(tokens),
        },
        // A lambda, a macro that defines a function, or a variable before its braces.
        _ if tokens
            .windows(2)
            .any(|pair| is_group(&pair[0], b'[') && is_group(&pair[1], b'(')) =>
        {
            Ending::Head { likely: false }
        }
        [Token::Word(name), Token::Group { open: b'(', .. }]
            if !name.contains(char::is_lowercase) =>
        {
            Ending::Head { likely: false }
        }
        [
            ..,
            Token::Word(_) | Token::Punctuation(b'>'),
            Token::Word(_),
        ] => Ending::Head { likely: false },
        _ => Ending::Value,
    }
}

/// Two names before a parameter list, or the name of a constructor, destructor or operator.
fn is_function_head(tokens: &[Token]) -> bool {
    use Token::{Punctuation, Word};
    if tokens.iter().any(|token| is_word(token, &["operator"])) {
        return !tokens.contains(&Punctuation(b'.'));
    }
    let named = |(at, token): (usize, &Token)| {
        is_group(token, b'(')
            && !(at > 0
                && matches!(&tokens[at - 1], Word(word) if word.starts_with("__") || word == "decltype"))
    };
    let Some(list) = tokens.iter().enumerate().position(named) else {
        return false;
    };
    let head = &tokens[..list];
    if head.iter().any(|token| {
        matches!(token, Punctuation(byte) if !b":<>*&,~".contains(byte))
            || is_word(token, &["new", "delete", "throw", "return"])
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
                        Word(_) | Token::Group { .. } | Punctuation(b'>' | b'*' | b'&'),
                        Word(_)
                    ]
                )
            }) && head.len() > 1
        }
    }
}

/// `f()` and `f(int n)`, as against `s("text")` and `s(other)`.
fn has_parameters(tokens: &[Token]) -> bool {
    let list = tokens.iter().rfind(|token| is_group(token, b'('));
    let returns_builtin = tokens.iter().any(|token| is_word(token, &LEADING_WORDS));
    matches!(list, Some(Token::Group { words, has_literal: false, .. }) if *words != 1 || returns_builtin)
}

/// Whether a line starts with an operator that no input starts with.
pub(super) fn continues_expression(line: &[u8]) -> bool {
    let indented = line.first().is_some_and(u8::is_ascii_whitespace);
    match line.trim_ascii_start() {
        [b':', b':', ..] | [b'/', b'*' | b'/', ..] => false,
        [
            b'<' | b'>' | b'|' | b'?' | b':' | b'=' | b',' | b';' | b'%' | b'^' | b'/',
            ..,
        ] => true,
        [b'&', b'&', ..] | [b'-', b'>', ..] | [b'!', b'=', ..] => true,
        [b'+' | b'-' | b'*' | b'&', b' ', ..] | [b'"', ..] => indented,
        [b'.', member @ ..] => {
            indented
                && member
                    .iter()
                    .find(|byte| !byte.is_ascii_alphanumeric() && **byte != b'_')
                    == Some(&b'(')
        }
        _ => false,
    }
}
