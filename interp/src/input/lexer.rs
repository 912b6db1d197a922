//! Follows brackets, comments, literals and `#if` blocks from line to line.

use std::ops::Range;

/// What stands outside all brackets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Word(String),
    Literal,
    Punctuation(u8),
    /// A bracketed group, by its opening bracket.
    Group(u8),
}

#[derive(Default)]
enum Inside {
    #[default]
    Code,
    BlockComment,
    LineComment,
    Quotes(u8),
    /// With the text that ends it.
    RawString(Vec<u8>),
}

/// Something that was opened, and on which line.
pub(super) type Opening = (&'static str, u32);

struct Conditional {
    line: u32,
    /// Each branch starts from the brackets and tokens that the first did.
    brackets: Vec<(u8, u32)>,
    never_taken: bool,
}

#[derive(Default)]
pub(super) struct Lexer {
    pub(super) text: Vec<u8>,
    pub(super) tokens: Vec<Token>,
    /// Where in the text the first of them starts.
    pub(super) first_token: usize,
    /// Each directive, up to any comment on its first line.
    pub(super) directives: Vec<String>,
    pub(super) comments: Vec<Range<usize>>,
    /// A closing bracket had no partner, so no further line can help.
    pub(super) mismatched: bool,
    inside: Inside,
    inside_since: u32,
    brackets: Vec<(u8, u32)>,
    conditionals: Vec<Conditional>,
    in_directive: bool,
    spliced: bool,
    line: u32,
}

impl Token {
    pub(super) fn is_word(&self, words: &[&str]) -> bool {
        matches!(self, Self::Word(word) if words.contains(&word.as_str()))
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn find(text: &[u8], wanted: &[u8]) -> Option<usize> {
    text.windows(wanted.len())
        .position(|window| window == wanted)
}

impl Lexer {
    pub(super) fn push_line(&mut self, line: &[u8], number: u32) {
        if self.line > 0 {
            self.text.push(b'\n');
        }
        let mut at = self.text.len();
        self.text.extend_from_slice(line);
        self.line = number;
        if !self.spliced
            && matches!(self.inside, Inside::Code)
            && line.trim_ascii_start().starts_with(b"#")
        {
            self.directive(line);
        }
        self.spliced =
            line.trim_ascii_end().ends_with(b"\\") && !matches!(self.inside, Inside::RawString(_));
        let end = if self.spliced {
            at + line.trim_ascii_end().len() - 1
        } else {
            self.text.len()
        };
        let text = std::mem::take(&mut self.text);
        while at < end {
            if self.tokens.is_empty() {
                self.first_token = at;
            }
            at += self.step(&text[at..end], at);
        }
        self.text = text;
        if !self.spliced {
            if matches!(self.inside, Inside::LineComment | Inside::Quotes(_)) {
                self.inside = Inside::Code;
            }
            self.in_directive &= !matches!(self.inside, Inside::Code);
        }
    }

    /// The outermost thing that is still open.
    pub(super) fn open(&self) -> Option<Opening> {
        let inner = match self.inside {
            Inside::BlockComment => Some(("comment", self.inside_since)),
            Inside::RawString(_) => Some(("raw string", self.inside_since)),
            _ => self.spliced.then_some(("backslash", self.line)),
        };
        let bracket =
            self.brackets.first().filter(|_| !self.mismatched).map(
                |&(bracket, line)| match bracket {
                    b'(' => ("'('", line),
                    b'[' => ("'['", line),
                    _ => ("'{'", line),
                },
            );
        inner
            .or(self
                .conditionals
                .first()
                .map(|conditional| ("#if", conditional.line)))
            .or(bracket)
    }

    fn directive(&mut self, line: &[u8]) {
        self.in_directive = true;
        let line = String::from_utf8_lossy(line);
        let body = line.trim_start()[1..].trim_start();
        let body = ["//", "/*"]
            .iter()
            .fold(body, |body, start| body.split(start).next().unwrap_or(body))
            .trim_end();
        let name = body
            .split(|letter: char| !letter.is_ascii_alphabetic())
            .next()
            .unwrap_or_default();
        match name {
            "if" | "ifdef" | "ifndef" => self.conditionals.push(Conditional {
                line: self.line,
                brackets: self.brackets.clone(),
                never_taken: body == "if 0",
            }),
            "else" | "elif" | "elifdef" | "elifndef" => {
                if let Some(conditional) = self.conditionals.last_mut() {
                    self.brackets.clone_from(&conditional.brackets);
                    self.mismatched &= !std::mem::take(&mut conditional.never_taken);
                }
            }
            "endif" => {
                if let Some(conditional) = self
                    .conditionals
                    .pop()
                    .filter(|conditional| conditional.never_taken)
                {
                    (self.brackets, self.mismatched) = (conditional.brackets, false);
                }
            }
            _ => {}
        }
        self.directives.push(body.to_owned());
    }

    /// Reads something from the start of `rest`, which is at `offset`, and returns its length.
    fn step(&mut self, rest: &[u8], offset: usize) -> usize {
        let (length, closed) = match &self.inside {
            Inside::Code => return self.code(rest, offset),
            Inside::LineComment => (rest.len(), false),
            Inside::BlockComment => {
                find(rest, b"*/").map_or((rest.len(), false), |at| (at + 2, true))
            }
            Inside::RawString(end) => {
                find(rest, end).map_or((rest.len(), false), |at| (at + end.len(), true))
            }
            Inside::Quotes(quote) => (if rest[0] == b'\\' { 2 } else { 1 }, rest[0] == *quote),
        };
        if let (Inside::LineComment | Inside::BlockComment, Some(comment)) =
            (&self.inside, self.comments.last_mut())
        {
            comment.end = offset + length;
        }
        if closed {
            self.inside = Inside::Code;
        }
        length
    }

    fn code(&mut self, rest: &[u8], offset: usize) -> usize {
        match rest {
            [b'/', second @ (b'/' | b'*'), ..] => {
                self.enter(if *second == b'/' {
                    Inside::LineComment
                } else {
                    Inside::BlockComment
                });
                self.comments.push(offset..offset + 2);
                return 2;
            }
            [quote @ (b'"' | b'\''), ..] => {
                self.enter(Inside::Quotes(*quote));
                self.emit(Token::Literal);
            }
            [b'0'..=b'9', ..] => {
                self.emit(Token::Literal);
                return rest
                    .iter()
                    .take_while(|&&byte| is_word(byte) || matches!(byte, b'.' | b'\''))
                    .count();
            }
            [first, ..] if is_word(*first) => return self.word(rest),
            [first, ..] if self.in_directive || first.is_ascii_whitespace() => {}
            [open @ (b'(' | b'[' | b'{'), ..] => {
                self.emit(Token::Group(*open));
                self.brackets.push((*open, self.line));
            }
            [close @ (b')' | b']' | b'}'), ..] => {
                let open = self.brackets.pop().map(|(open, _)| open);
                self.mismatched |= !matches!(
                    (open, close),
                    (Some(b'('), b')') | (Some(b'['), b']') | (Some(b'{'), b'}')
                );
            }
            _ => self.emit(Token::Punctuation(rest[0])),
        }
        1
    }

    fn word(&mut self, rest: &[u8]) -> usize {
        const LONGEST_DELIMITER: usize = 16;
        let (word, after) = rest.split_at(rest.iter().take_while(|&&byte| is_word(byte)).count());
        let raw = matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") && after.starts_with(b"\"");
        match after
            .iter()
            .take(LONGEST_DELIMITER + 2)
            .position(|&byte| raw && byte == b'(')
        {
            Some(open) => {
                self.enter(Inside::RawString([b")", &after[1..open], b"\""].concat()));
                self.emit(Token::Literal);
                word.len() + open + 1
            }
            None => {
                self.emit(Token::Word(String::from_utf8_lossy(word).into_owned()));
                word.len()
            }
        }
    }

    fn enter(&mut self, inside: Inside) {
        (self.inside, self.inside_since) = (inside, self.line);
    }

    fn emit(&mut self, token: Token) {
        if !self.in_directive && self.brackets.is_empty() {
            self.tokens.push(token);
        }
    }
}
