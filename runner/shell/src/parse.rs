//! The syntax of lit's internal shell: words, quotes, globs, redirections, pipes and lists.

use std::iter::Peekable;
use std::str::Chars;

/// Why a line cannot be parsed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LineError {
    #[error("`{0}` needs a file after it")]
    MissingFile(&'static str),
    #[error("a command is missing beside `|`, `&&`, `||`, `;` or `&`")]
    MissingCommand,
    #[error("a closing {0} is missing")]
    OpenQuote(char),
}

/// One RUN line.
#[derive(Debug, Default)]
pub(crate) struct CommandList {
    pub(crate) pipelines: Vec<Pipeline>,
    /// Whether bash would read some character of the line differently.
    pub(crate) has_bash_syntax: bool,
}

#[derive(Debug)]
pub(crate) struct Pipeline {
    pub(crate) connector: Connector,
    pub(crate) commands: Vec<SimpleCommand>,
}

/// What stands before a pipeline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Connector {
    Always,
    And,
    Or,
    Background,
}

#[derive(Debug, Default)]
pub(crate) struct SimpleCommand {
    pub(crate) words: Vec<Word>,
    pub(crate) redirects: Vec<Redirect>,
}

#[derive(Debug, Default)]
pub(crate) struct Word {
    pub(crate) text: String,
    /// The word as a glob, with its quoted parts escaped, if it has an unquoted `*` or `?`.
    pub(crate) glob: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Redirect {
    pub(crate) descriptor: Option<u32>,
    /// `<`, `>`, `>>`, `>&`, `&>`, `&>>`, `<&` or `<<`.
    pub(crate) operator: &'static str,
    pub(crate) target: Word,
}

enum ShellToken {
    Word(Word),
    Redirect(Option<u32>, &'static str),
    Pipe,
    Connector(Connector),
}

pub(crate) fn parse(line: &str) -> Result<CommandList, LineError> {
    let mut lexer = Lexer {
        chars: line.chars().peekable(),
        has_bash_syntax: false,
    };
    let mut list = CommandList::default();
    let mut connector = Connector::Always;
    let (mut pipeline, mut command) = (Vec::new(), SimpleCommand::default());
    loop {
        let token = lexer.token()?;
        match token {
            Some(ShellToken::Word(word)) => command.words.push(word),
            Some(ShellToken::Redirect(descriptor, operator)) => match lexer.token()? {
                Some(ShellToken::Word(target)) => command.redirects.push(Redirect {
                    descriptor,
                    operator,
                    target,
                }),
                _ => return Err(LineError::MissingFile(operator)),
            },
            None if line.is_empty() => return Ok(list),
            _ if command.words.is_empty() => {
                return Err(LineError::MissingCommand);
            }
            Some(ShellToken::Pipe) => pipeline.push(std::mem::take(&mut command)),
            Some(ShellToken::Connector(_)) | None => {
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
    list.has_bash_syntax = lexer.has_bash_syntax;
    Ok(list)
}

struct Lexer<'a> {
    chars: Peekable<Chars<'a>>,
    has_bash_syntax: bool,
}

fn ends_word(c: char) -> bool {
    c.is_ascii_whitespace() || "|&;<>".contains(c)
}

impl Lexer<'_> {
    fn accept(&mut self, c: char) -> bool {
        self.chars.next_if_eq(&c).is_some()
    }

    fn token(&mut self) -> Result<Option<ShellToken>, LineError> {
        while self.chars.next_if(char::is_ascii_whitespace).is_some() {}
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
        let (mut text, mut glob, mut is_glob) = (String::new(), String::new(), false);
        while let Some(c) = self.chars.next_if(|&c| !ends_word(c)) {
            self.has_bash_syntax |= "$`(){}[]~#!*?\\".contains(c);
            let literal = match c {
                '\'' | '"' => self.quoted(c)?,
                // lit keeps a backslash that starts a word, and suites rely on it: `grep \.text`.
                '\\' if text.is_empty()
                    && self
                        .chars
                        .peek()
                        .is_some_and(|&c| !ends_word(c) && !"'\"".contains(c)) =>
                {
                    c.into()
                }
                '\\' => self.chars.next().into_iter().collect(),
                _ => {
                    is_glob |= "*?".contains(c);
                    text.push(c);
                    // `**` is no different from `*`.
                    if !(c == '*' && glob.ends_with('*')) {
                        glob.push(c);
                    }
                    continue;
                }
            };
            glob += &glob::Pattern::escape(&literal);
            text += &literal;
        }
        Ok(Word {
            text,
            glob: is_glob.then_some(glob),
        })
    }

    fn quoted(&mut self, quote: char) -> Result<String, LineError> {
        let mut text = String::new();
        while let Some(c) = self.chars.next() {
            if c == quote {
                return Ok(text);
            }
            self.has_bash_syntax |= quote == '"' && "$`".contains(c);
            let escaped = self
                .chars
                .next_if(|&next| quote == '"' && c == '\\' && "\"\\$".contains(next));
            text.push(escaped.unwrap_or(c));
        }
        Err(LineError::OpenQuote(quote))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first_words(line: &str) -> Vec<Word> {
        let mut list = parse(line).unwrap();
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
        ] {
            assert!(parse(line).is_err(), "{line}");
        }
    }

    #[test]
    fn random_lines_never_panic() {
        let mut random = fastrand::Rng::with_seed(1);
        let alphabet: Vec<char> = "a2 |&;<>'\"\\*é".chars().collect();
        let lines = (0..20_000).map(|_| {
            (0..random.usize(..10))
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect::<String>()
        });
        assert!(lines.filter(|line| parse(line).is_ok()).count() > 1000);
    }
}
