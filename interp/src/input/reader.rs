//! Joins lines into inputs.

use std::collections::VecDeque;
use std::io;

use super::classify::{classify, comment_at};
use super::lexer::Lexer;
use super::lines::{LARGEST_INPUT, Line, Lines};
use super::shape::{self, Ending, continues_expression};
use super::{Piece, PieceKind};
use warplit_base::records::Place;

pub(crate) struct Reader<'s> {
    lines: Box<dyn Lines + 's>,
    name: String,
    command_prefix: String,
    /// Lines that were read and are not yet part of an input.
    ahead: VecDeque<Vec<u8>>,
    /// The number of the last line that is.
    number: u32,
    ended: bool,
}

impl<'s> Reader<'s> {
    pub(crate) fn new(lines: impl Lines + 's, start: Place, command_prefix: &str) -> Self {
        let (name, number) = (start.file, start.line.saturating_sub(1));
        Self {
            lines: Box::new(lines),
            name,
            command_prefix: command_prefix.into(),
            ahead: VecDeque::new(),
            number,
            ended: false,
        }
    }

    /// Whether the next input can be read before its turn, with no one to wait for.
    pub(crate) fn is_all_there(&self) -> bool {
        self.lines.is_all_there()
    }

    /// Adds to the lines ahead. False at the end, or if the person at the terminal cancels.
    fn fetch(&mut self, continuation: bool) -> io::Result<bool> {
        match if self.ended {
            Line::End
        } else {
            self.lines.read(continuation)?
        } {
            Line::Text(text) => {
                let first = self.number == 0 && self.ahead.is_empty();
                let text = text
                    .strip_prefix(b"\xef\xbb\xbf")
                    .filter(|_| first)
                    .unwrap_or(&text);
                // As for Clang, a line ends with LF, CRLF or CR.
                for line in text
                    .strip_suffix(b"\n")
                    .unwrap_or(text)
                    .split(|&byte| byte == b'\n')
                {
                    let lines = line
                        .strip_suffix(b"\r")
                        .unwrap_or(line)
                        .split(|&byte| byte == b'\r');
                    self.ahead.extend(lines.map(Vec::from));
                }
                return Ok(true);
            }
            Line::End => self.ended = true,
            Line::Cancelled => self.ahead.clear(),
        }
        Ok(false)
    }

    fn line(&mut self, continuation: bool) -> io::Result<Option<Vec<u8>>> {
        if self.ahead.is_empty() && !self.fetch(continuation)? {
            return Ok(None);
        }
        self.number += 1;
        Ok(self.ahead.pop_front())
    }

    /// The next line that has code on it, if one can be had. With `patient`, it is waited for.
    fn peek(&mut self, patient: bool) -> io::Result<Option<&[u8]>> {
        for at in 0.. {
            if at == self.ahead.len()
                && !((patient || self.lines.is_ready()) && self.fetch(true)?)
            {
                break;
            }
            let line = self.ahead[at].trim_ascii();
            // At a terminal, an empty line says that there is no more.
            if (!line.is_empty() || self.lines.is_terminal()) && !line.starts_with(b"//") {
                return Ok(Some(&self.ahead[at]));
            }
        }
        Ok(None)
    }

    fn goes_on(&mut self, lexer: &Lexer, several_lines: bool) -> io::Result<bool> {
        let for_next_statement = |directive: &String| {
            let words: Vec<_> = directive.split_whitespace().take(3).collect();
            matches!(
                words[..],
                ["pragma", "unroll" | "nounroll", ..]
                    | ["pragma", "clang", "loop"]
                    | ["pragma", "omp", "parallel" | "simd"]
            )
        };
        if lexer.open().is_some()
            || (lexer.tokens.is_empty() && lexer.directives.iter().any(for_next_statement))
        {
            return Ok(true);
        }
        let script = !self.lines.is_terminal();
        let starts = |line: &[u8], starts: &[&str]| {
            starts
                .iter()
                .any(|start| line.trim_ascii_start().starts_with(start.as_bytes()))
        };
        Ok(match shape::ending(&lexer.tokens) {
            _ if lexer.mismatched => false,
            Ending::Closed => false,
            Ending::Incomplete => true,
            Ending::Before(word) => self.peek(script || several_lines)?.is_some_and(|line| {
                let rest = line.trim_ascii_start().strip_prefix(word.as_bytes());
                rest.is_some_and(|rest| {
                    !rest
                        .first()
                        .is_some_and(|&next| next.is_ascii_alphanumeric() || next == b'_')
                })
            }),
            Ending::Head { likely } => self.peek(likely)?.is_some_and(|line| {
                starts(line, &["{", "try ", "try{", "noexcept", "requires "])
                    || continues_expression(line)
            }),
            Ending::Value => self.peek(false)?.is_some_and(continues_expression),
        })
    }

    /// `None` at the end.
    pub(crate) fn next(&mut self) -> io::Result<Option<Piece>> {
        while !(self.ended && self.ahead.is_empty()) {
            let Some(line) = self.line(false)? else {
                continue;
            };
            let place = Place::line_of(&self.name, self.number);
            if line.trim_ascii().is_empty() || (self.number == 1 && line.starts_with(b"#!")) {
                continue;
            }
            if let Some(piece) = self
                .command(&line, &place)
                .map_or_else(|| self.code(line, place), |piece| Ok(Some(piece)))?
            {
                return Ok(Some(piece));
            }
        }
        Ok(None)
    }

    fn command(&self, line: &[u8], place: &Place) -> Option<Piece> {
        let command = line
            .trim_ascii_start()
            .strip_prefix(self.command_prefix.as_bytes())?;
        if matches!(command, [b'0'..=b'9', rest @ ..] if !rest.starts_with(b">")) {
            return None;
        }
        let comment = (1..command.len())
            .find(|&at| command[at - 1].is_ascii_whitespace() && command[at..].starts_with(b"//"));
        let (command, comment) = command.split_at(comment.unwrap_or(command.len()));
        let comments =
            (!comment.is_empty()).then(|| comment_at(line, line.len() - comment.len()..line.len()));
        Some(Piece {
            kind: PieceKind::Command,
            comments: comments.into_iter().collect(),
            ..Piece::code(place.clone(), command.trim_ascii())
        })
    }

    /// `None` if it was cancelled.
    fn code(&mut self, mut line: Vec<u8>, place: Place) -> io::Result<Option<Piece>> {
        let mut lexer = Lexer::default();
        let refusal = loop {
            if self.number == 1 && (line.starts_with(b"\xff\xfe") || line.starts_with(b"\xfe\xff"))
            {
                break Some((
                    place.line,
                    "the script is in UTF-16; save it as UTF-8".to_owned(),
                ));
            }
            if lexer.text.len() + line.len() > LARGEST_INPUT {
                break Some((
                    place.line,
                    format!(
                        "this input is longer than the limit of {} MiB",
                        LARGEST_INPUT >> 20
                    ),
                ));
            }
            lexer.push_line(&line, self.number);
            if !self.goes_on(&lexer, self.number > place.line)? {
                break None;
            }
            match self.line(true)? {
                Some(next) => line = next,
                None if !self.ended => return Ok(None),
                None => {
                    let (what, line) = lexer.open().unwrap_or(("input", place.line));
                    break Some((
                        line,
                        format!("the script ends before the {what} that opens here is complete"),
                    ));
                }
            }
        };
        let mut piece = classify(lexer, place, self.number);
        if let Some((line, why)) = refusal {
            (self.ended, piece.place.line, piece.kind) = (true, line, PieceKind::Refused(why));
            self.ahead.clear();
        }
        Ok(Some(piece))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(script: &str) -> Vec<Piece> {
        let mut reader = Reader::new(script.as_bytes(), Place::line_of("script", 1), ".");
        std::iter::from_fn(|| reader.next().unwrap()).collect()
    }

    #[test]
    fn each_of_these_is_one_input() {
        let inputs = [
            "for (int n : {2, 30})\n{\n  sum += n;\n}",
            "template <class T>\nT cube(T x)\n{\n  return x;\n}",
            "if (a)\n  f();\n// why\n\nelse if (b) {\n}\nelse\n  g();",
            "do\n  f();\nwhile (a);",
            "try {\n}\ncatch (int) {\n}\ncatch (...)\n{\n}",
            "struct A\n  : B\n{\n};",
            "A::A()\n  : n(1)\n{\n}",
            "static int\nf()\n{ return 1; }",
            "typedef struct {\n}\nName;",
            "auto s = R\"x(\n)\" } \\\n)x\";",
            "/* {\n.q\n*/ 1",
            "#define A \\\n  {",
            "#if A\nvoid f() {\n#else\nvoid f(int) {\n#endif\n}",
            "#if 0\ndon't {\n#endif",
            "int a = 1,\n    b = 1'000;",
            "std::cout << a\n  << '}';",
            "#pragma unroll\nfor (;;) {}",
            "auto f = [](int n)\n{ return n; };",
            "n++",
            "std::is_same_v<A, B>",
            "f()",
            "if (a) f();",
            ".5",
        ];
        for input in inputs {
            let texts: Vec<_> = pieces(&format!("{input}\n{{ next; }}\n"))
                .into_iter()
                .map(|piece| piece.text)
                .collect();
            assert_eq!(texts, [input.as_bytes(), b"{ next; }"], "{input}");
        }
    }

    #[test]
    fn input_left_open_names_where_it_opened() {
        for (script, line, what) in [
            ("1\nvoid f()\n{\n(\n", 3, "'{'"),
            ("f(\n/*\n", 2, "comment"),
            ("\n#if A\n", 2, "#if"),
            ("a +\n", 1, "input"),
        ] {
            let last = pieces(script).pop().unwrap();
            let why = format!("the script ends before the {what} that opens here is complete");
            assert_eq!(
                (last.place.line, last.kind),
                (line, PieceKind::Refused(why))
            );
        }
    }

    #[test]
    fn a_bom_and_crlf_change_nothing() {
        let found = pieces("\u{feff}#  include <a> // b\r\n.L x // c\r\n1");
        let found: Vec<_> = found
            .iter()
            .map(|piece| (&piece.kind, &piece.text[..], piece.comments.len()))
            .collect();
        assert_eq!(
            found,
            [
                (&PieceKind::Include, &b"#include <a>"[..], 1),
                (&PieceKind::Command, b"L x", 1),
                (&PieceKind::Code, b"1", 0)
            ]
        );
    }
}
