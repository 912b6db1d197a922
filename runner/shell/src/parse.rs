//! The internal shell's syntax: words, quotes, globs, redirections, pipes, lists and subshells.

use std::iter::Peekable;
use std::rc::Rc;
use std::str::Chars;

use crate::Dialect;
use crate::syntax::{
    CommandList, Connector, Pipeline, Redirect, SimpleCommand, Substitution, Word,
};

const MAX_NESTING: usize = 16;

/// Why a line cannot be parsed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LineError {
    #[error("`{0}` needs a file after it")]
    MissingFile(&'static str),
    #[error("a command is missing beside `|`, `&&`, `||`, `;` or `&`")]
    MissingCommand,
    #[error("a closing {0} is missing")]
    OpenQuote(char),
    #[error("a `)` closes nothing")]
    StrayParenthesis,
    #[error("`{0}` follows a subshell, where only a redirection may")]
    WordAfterSubshell(String),
    #[error("subshells and command substitutions nest more than {MAX_NESTING} deep")]
    TooDeep,
}

enum ShellToken {
    Word(Word),
    Redirect(Option<u32>, &'static str),
    Pipe,
    /// The `)` of a subshell or a command substitution.
    Close,
    Connector(Connector),
}

pub(crate) fn parse(line: &str, dialect: Dialect) -> Result<CommandList, LineError> {
    Lexer::new(line, dialect, 0).list(false)
}

struct Lexer<'a> {
    chars: Peekable<Chars<'a>>,
    dialect: Dialect,
    /// How many subshells and substitutions are open.
    depth: usize,
    /// How many `(` inside words still wait for their `)`, which is then text too.
    open_in_words: usize,
    has_bash_syntax: bool,
    taken_as_text: Option<&'static str>,
}

fn ends_word(c: char) -> bool {
    c.is_ascii_whitespace() || "|&;<>".contains(c)
}

impl<'a> Lexer<'a> {
    fn new(line: &'a str, dialect: Dialect, depth: usize) -> Self {
        Self {
            chars: line.chars().peekable(),
            dialect,
            depth,
            open_in_words: 0,
            has_bash_syntax: false,
            taken_as_text: None,
        }
    }

    /// Reads up to the end of the line or, if the list is `enclosed`, up to its `)`.
    fn list(&mut self, enclosed: bool) -> Result<CommandList, LineError> {
        if self.depth > MAX_NESTING {
            return Err(LineError::TooDeep);
        }
        let mut list = CommandList::default();
        let is_empty = self.chars.peek().is_none();
        let mut connector = Connector::Always;
        let (mut pipeline, mut command) = (Vec::new(), SimpleCommand::default());
        loop {
            if command.has_no_name() && self.opens_subshell() {
                command.subshell = Some(self.enclosed_list()?);
            }
            let token = self.token()?;
            let is_blank = command.words.is_empty() && command.subshell.is_none();
            match token {
                Some(ShellToken::Word(word)) if command.subshell.is_some() => {
                    return Err(LineError::WordAfterSubshell(word.text));
                }
                Some(ShellToken::Word(word)) => command.words.push(word),
                Some(ShellToken::Redirect(descriptor, operator)) => match self.token()? {
                    Some(ShellToken::Word(target)) => command.redirects.push(Redirect {
                        descriptor,
                        operator,
                        target,
                    }),
                    _ => return Err(LineError::MissingFile(operator)),
                },
                None if enclosed => return Err(LineError::OpenQuote(')')),
                Some(ShellToken::Close) if !enclosed => return Err(LineError::StrayParenthesis),
                None if is_empty => break,
                // A last `;`, as in `(a; b;)`.
                Some(ShellToken::Close)
                    if is_blank
                        && connector == Connector::Always
                        && pipeline.is_empty()
                        && command.redirects.is_empty()
                        && !list.pipelines.is_empty() =>
                {
                    break;
                }
                _ if is_blank => return Err(LineError::MissingCommand),
                Some(ShellToken::Pipe) => pipeline.push(std::mem::take(&mut command)),
                Some(ShellToken::Connector(_) | ShellToken::Close) | None => {
                    pipeline.push(std::mem::take(&mut command));
                    let commands = std::mem::take(&mut pipeline);
                    list.pipelines.push(Pipeline {
                        connector,
                        commands,
                    });
                    let Some(ShellToken::Connector(next)) = token else {
                        break;
                    };
                    connector = next;
                }
            }
        }
        list.has_bash_syntax = self.has_bash_syntax;
        list.taken_as_text = self.taken_as_text;
        Ok(list)
    }

    fn enclosed_list(&mut self) -> Result<Rc<CommandList>, LineError> {
        let outer = std::mem::take(&mut self.open_in_words);
        self.depth += 1;
        let list = self.list(true)?;
        self.depth -= 1;
        self.open_in_words = outer;
        Ok(Rc::new(list))
    }

    fn opens_subshell(&mut self) -> bool {
        self.skip_blanks();
        if self.dialect == Dialect::Lit && self.chars.peek() == Some(&'(') {
            self.taken_as_text = Some("`( ... )`");
        }
        self.dialect == Dialect::Warplit && self.accept('(')
    }

    fn closes_list(&mut self) -> bool {
        self.depth > 0 && self.open_in_words == 0 && self.chars.peek() == Some(&')')
    }

    fn accept(&mut self, c: char) -> bool {
        self.chars.next_if_eq(&c).is_some()
    }

    fn skip_blanks(&mut self) {
        while self.chars.next_if(char::is_ascii_whitespace).is_some() {}
    }

    fn token(&mut self) -> Result<Option<ShellToken>, LineError> {
        self.skip_blanks();
        if self.closes_list() {
            self.chars.next();
            return Ok(Some(ShellToken::Close));
        }
        let mut ahead = self.chars.clone();
        let descriptor = ahead
            .next()
            .and_then(|c| c.to_digit(10))
            .filter(|_| matches!(ahead.next(), Some('<' | '>')));
        if descriptor.is_some() {
            self.chars.next();
        }
        let Some(first) = self.chars.next_if(|&c| ends_word(c)) else {
            return if self.chars.peek().is_some() {
                self.word().map(|word| Some(ShellToken::Word(word)))
            } else {
                Ok(None)
            };
        };
        let redirect = |operator| ShellToken::Redirect(descriptor, operator);
        Ok(Some(match first {
            ';' => ShellToken::Connector(Connector::Always),
            '|' if self.accept('|') => ShellToken::Connector(Connector::Or),
            '|' => ShellToken::Pipe,
            '&' if self.accept('&') => ShellToken::Connector(Connector::And),
            '&' if self.accept('>') => redirect(if self.accept('>') { "&>>" } else { "&>" }),
            '&' => ShellToken::Connector(Connector::Background),
            '>' if self.accept('&') => redirect(">&"),
            '>' if self.accept('>') => redirect(">>"),
            '>' => redirect(">"),
            _ if self.accept('&') => redirect("<&"),
            _ if self.accept('<') => redirect("<<"),
            _ => redirect("<"),
        }))
    }

    fn word(&mut self) -> Result<Word, LineError> {
        let mut word = WordBuilder::default();
        while !self.closes_list()
            && let Some(c) = self.chars.next_if(|&c| !ends_word(c))
        {
            self.has_bash_syntax |= "$`(){}[]~#!*?\\".contains(c);
            if let Some(list) = self.substitution(c)? {
                word.push_substitution(list, false);
                continue;
            }
            match c {
                '\'' | '"' => self.quoted(c, &mut word)?,
                // lit keeps a backslash that starts a word, and suites rely on it: `grep \.text`.
                '\\' if word.text.is_empty()
                    && self
                        .chars
                        .peek()
                        .is_some_and(|&c| !ends_word(c) && !"'\"".contains(c)) =>
                {
                    word.push_literal("\\");
                    if self.dialect == Dialect::Warplit
                        && let Some(next) = self.chars.next_if(|&c| "$`()".contains(c))
                    {
                        word.push_plain(next);
                    }
                }
                '\\' => word.push_literal(&String::from_iter(self.chars.next())),
                '(' | ')' => {
                    let step = if c == '(' { 1 } else { -1 };
                    self.open_in_words = self.open_in_words.saturating_add_signed(step);
                    word.push_plain(c);
                }
                _ => word.push_plain(c),
            }
        }
        Ok(word.finish())
    }

    fn quoted(&mut self, quote: char, word: &mut WordBuilder) -> Result<(), LineError> {
        let escapable = match self.dialect {
            Dialect::Lit => "\"\\$",
            Dialect::Warplit => "\"\\$`",
        };
        while let Some(c) = self.chars.next() {
            if c == quote {
                return Ok(());
            }
            self.has_bash_syntax |= quote == '"' && "$`".contains(c);
            if quote == '"'
                && let Some(list) = self.substitution(c)?
            {
                word.push_substitution(list, true);
                continue;
            }
            let escaped = self
                .chars
                .next_if(|&next| quote == '"' && c == '\\' && escapable.contains(next));
            word.push_literal(escaped.unwrap_or(c).encode_utf8(&mut [0; 4]));
        }
        Err(LineError::OpenQuote(quote))
    }

    /// The commands of the `$(...)` or the backticks that `first` opens, if it opens any.
    fn substitution(&mut self, first: char) -> Result<Option<Rc<CommandList>>, LineError> {
        let mut ahead = self.chars.clone();
        let syntax = match (first, ahead.next(), ahead.next()) {
            ('$', Some('('), Some('(')) => "`$((...))`",
            ('$', Some('('), _) if self.dialect == Dialect::Lit => "`$(...)`",
            ('`', ..) if self.dialect == Dialect::Lit => "backticks",
            ('$', Some('('), _) => {
                self.chars.next();
                return self.enclosed_list().map(Some);
            }
            ('`', ..) => return self.backticked_list().map(Some),
            _ => return Ok(None),
        };
        self.taken_as_text = Some(syntax);
        Ok(None)
    }

    fn backticked_list(&mut self) -> Result<Rc<CommandList>, LineError> {
        let mut text = String::new();
        while let Some(c) = self.chars.next() {
            if c == '`' {
                let list = Lexer::new(&text, self.dialect, self.depth + 1).list(false)?;
                self.taken_as_text = self.taken_as_text.or(list.taken_as_text);
                return Ok(Rc::new(list));
            }
            let escaped = self
                .chars
                .next_if(|&next| c == '\\' && "\\$`".contains(next));
            text.push(escaped.unwrap_or(c));
        }
        Err(LineError::OpenQuote('`'))
    }
}

/// Keeps a word's text and its glob in step.
#[derive(Default)]
struct WordBuilder {
    text: String,
    glob: String,
    is_glob: bool,
    substitutions: Vec<Substitution>,
}

impl WordBuilder {
    fn push_plain(&mut self, c: char) {
        self.is_glob |= "*?".contains(c);
        self.text.push(c);
        // `**` is no different from `*`.
        if !(c == '*' && self.glob.ends_with('*')) {
            self.glob.push(c);
        }
    }

    fn push_literal(&mut self, text: &str) {
        self.glob += &glob::Pattern::escape(text);
        self.text += text;
    }

    fn push_substitution(&mut self, list: Rc<CommandList>, is_quoted: bool) {
        self.substitutions.push(Substitution {
            list,
            is_quoted,
            text_offset: self.text.len(),
            glob_offset: self.glob.len(),
        });
    }

    fn finish(self) -> Word {
        Word {
            text: self.text,
            glob: self.is_glob.then_some(self.glob),
            substitutions: self.substitutions,
            is_final: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_words(line: &str) -> Vec<Word> {
        let mut list = parse(line, Dialect::Warplit).unwrap();
        list.pipelines[0].commands.remove(0).words
    }

    #[test]
    fn quotes_and_escapes() {
        let words = first_words(r#"a'b c'"d\"\n\$" '' x\ y \.z 2 a2>f"#);
        assert_eq!(
            Vec::from_iter(words.iter().map(|word| &*word.text)),
            [r#"ab cd"\n$"#, "", "x y", r"\.z", "2", "a2"]
        );
    }

    #[test]
    fn only_unquoted_wildcards_make_a_glob() {
        let words = first_words("'a*'/**.c 'b?'");
        assert_eq!(
            Vec::from_iter(words.iter().map(|word| word.glob.as_deref())),
            [Some("a[*]/*.c"), None]
        );
    }

    #[test]
    fn syntax_errors() {
        for line in [
            "| a",
            "a |",
            "a &&",
            "a ; ; b",
            "a >",
            "a > | b",
            "a 'b",
            "a \"b\\\"",
            "> f",
            "(a",
            "()",
            "(a) b",
            "(a |)",
            "a $(b",
            "a `b",
            "a `b )`",
            &"( ".repeat(100_000),
        ] {
            assert!(parse(line, Dialect::Warplit).is_err(), "{line}");
        }
    }

    #[test]
    fn random_lines_never_panic() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<char> = "a2 |&;<>'\"\\*é()$`".chars().collect();
        let lines = (0..20_000).map(|_| {
            (0..random.usize(..10))
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect::<String>()
        });
        assert!(
            lines
                .filter(|line| parse(line, Dialect::Warplit).is_ok())
                .count()
                > 500
        );
    }
}
