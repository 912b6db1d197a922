//! Joins lines into inputs.

use std::collections::VecDeque;
use std::io;

use super::classify::{classify, comment_at};
use super::junction::{self, Grammar, Need, Reading};
use super::lexer::Lexer;
use super::lines::{LARGEST_INPUT, Line, Lines};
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

/// What follows some lines that leave nothing open.
enum Sequel {
    End,
    /// The input goes on, to this many lines at least.
    Lines(usize),
    /// Those lines may be one input or two, as the text explains.
    Ambiguous(usize, String),
    /// Only Clang can say, and it cannot be asked now.
    Unknown,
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

    /// The start of the text, before any input has been read.
    pub(crate) fn preview(&mut self) -> &[u8] {
        self.lines.preview()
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

    /// Whether there is a line at `index` ahead. With `patient`, it is waited for.
    fn has_line(&mut self, index: usize, patient: bool) -> io::Result<bool> {
        Ok(index < self.ahead.len()
            || ((patient || self.lines.is_ready()) && self.fetch(index > 0)?))
    }

    /// The lines from `start` to the end of the first run with code in it, and the index after them.
    fn following(&mut self, start: usize, patient: bool) -> io::Result<Option<(Lexer, usize)>> {
        let (mut lexer, mut end) = (Lexer::default(), start);
        while lexer.tokens.is_empty() || lexer.open().is_some() {
            if lexer.text.len() > LARGEST_INPUT || !self.has_line(end, patient)? {
                break;
            }
            let line = &self.ahead[end];
            // At a terminal, an empty line says that there is no more. An indented `.name` may be
            // a member.
            let is_stop = (line.trim_ascii().is_empty() && self.lines.is_terminal())
                || (self.command(line, &Place::line_of("", 1)).is_some()
                    && (line.starts_with(b".") || !line.trim_ascii_start().starts_with(b".")));
            if is_stop && lexer.open().is_none() {
                break;
            }
            end += 1;
            lexer.push_line(line, self.number + end as u32);
        }
        Ok((!lexer.tokens.is_empty()).then_some((lexer, end)))
    }

    /// `input` has the first `end` lines ahead.
    fn sequel(&mut self, input: &Lexer, end: usize, grammar: Grammar) -> io::Result<Sequel> {
        let mut next = None;
        let need = match junction::plain_need(input) {
            Some(need) => Some(need),
            None => {
                next = self.following(end, false)?;
                next.as_ref()
                    .map_or_else(|| junction::need(input, grammar), |_| Some(Need::Nothing))
            }
        };
        match need {
            None => return Ok(Sequel::Unknown),
            Some(Need::More) => return Ok(Sequel::Lines(end + 1)),
            // A person who has typed one line expects it to run.
            Some(Need::Branch) if self.lines.is_terminal() && end == 1 => {}
            Some(Need::Branch | Need::Body) => next = self.following(end, true)?,
            Some(Need::Nothing) => {}
        }
        let Some((next, next_end)) = next else {
            return Ok(Sequel::End);
        };
        Ok(match junction::reading(input, &next, end > 1, grammar) {
            None => Sequel::Unknown,
            Some(Reading::Apart) => Sequel::End,
            Some(Reading::Joined) => Sequel::Lines(next_end),
            Some(Reading::Ambiguous) => {
                Sequel::Ambiguous(next_end, junction::ambiguity(input, &next))
            }
        })
    }

    /// `None` at the end, and if `grammar` gives no answer. Then nothing is consumed.
    pub(crate) fn next(&mut self, grammar: Grammar) -> io::Result<Option<Piece>> {
        while !(self.ended && self.ahead.is_empty()) {
            if !self.has_line(0, true)? {
                continue;
            }
            let (line, place) = (&self.ahead[0], Place::line_of(&self.name, self.number + 1));
            let is_blank =
                line.trim_ascii().is_empty() || (self.number == 0 && line.starts_with(b"#!"));
            let command = self.command(line, &place);
            if is_blank || command.is_some() {
                self.consume(1);
            }
            match command {
                _ if is_blank => {}
                Some(command) => return Ok(Some(command)),
                None => match self.code(place, grammar)? {
                    // The person at the terminal has cancelled it.
                    None if self.ahead.is_empty() => {}
                    piece => return Ok(piece),
                },
            }
        }
        Ok(None)
    }

    /// The next input, if Clang need not be asked where it ends.
    pub(crate) fn next_if_plain(&mut self) -> io::Result<Option<Piece>> {
        self.next(&mut |_, _| None)
    }

    fn consume(&mut self, count: usize) {
        self.ahead.drain(..count);
        self.number += count as u32;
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

    /// Why the line at `index` cannot be read at all.
    fn objection(&self, input: &Lexer, index: usize) -> Option<String> {
        let line = &self.ahead[index];
        if self.number == 0 && index == 0 && matches!(line[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
        {
            return Some("the script is in UTF-16; save it as UTF-8".into());
        }
        (input.text.len() + line.len() > LARGEST_INPUT).then(|| {
            format!(
                "this input is longer than the limit of {} MiB",
                LARGEST_INPUT >> 20
            )
        })
    }

    /// `None` if it was cancelled, or if `grammar` gives no answer.
    fn code(&mut self, place: Place, grammar: Grammar) -> io::Result<Option<Piece>> {
        let (mut lexer, mut end, mut wanted, mut doubt) = (Lexer::default(), 0, 1, None);
        let refusal = loop {
            if end >= wanted && lexer.open().is_none() {
                wanted = match self.sequel(&lexer, end, grammar)? {
                    Sequel::Unknown => return Ok(None),
                    _ if self.ahead.is_empty() => return Ok(None),
                    Sequel::End => break None,
                    Sequel::Lines(count) => count,
                    Sequel::Ambiguous(count, why) => {
                        doubt = Some((self.number + end as u32, why));
                        count
                    }
                };
            }
            if !self.has_line(end, true)? {
                if !self.ended {
                    return Ok(None);
                }
                let (what, line) = lexer.open().unwrap_or(("input", place.line));
                let why = format!("the script ends before the {what} that opens here is complete");
                break Some((line, why));
            }
            if let Some(why) = self.objection(&lexer, end) {
                break Some((place.line, why));
            }
            lexer.push_line(&self.ahead[end], self.number + 1 + end as u32);
            end += 1;
        };
        self.consume(end);
        if refusal.is_some() {
            self.ended = true;
            self.ahead.clear();
        }
        let mut piece = classify(lexer, place, self.number);
        if let Some((line, why)) = refusal.or(doubt) {
            (piece.place.line, piece.kind) = (line, PieceKind::Refused(why));
        }
        Ok(Some(piece))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(script: &str) -> Vec<Piece> {
        let mut reader = Reader::new(script.as_bytes(), Place::line_of("script", 1), ".");
        std::iter::from_fn(|| {
            reader
                .next(&mut |_, _| Some(warplit_clang::Junction::Closed))
                .unwrap()
        })
        .collect()
    }

    #[test]
    fn the_lexer_alone_makes_each_of_these_one_input() {
        let inputs = [
            "auto s = R\"x(
)\" } \
)x\";",
            "/* {
.q
*/ 1",
            "#define A \
  {",
            "#if A
void f() {
#else
void f(int) {
#endif
}",
            "#if 0
don't {
#endif",
            "int a = 1,
    b = 1'000;",
            "std::cout << a
  << '}';",
            "n++",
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
