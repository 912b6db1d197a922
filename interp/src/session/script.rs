//! Takes a script's inputs in turn, and starts the compilers with the first of them.

use std::collections::VecDeque;
use std::io;

use super::{Ending, Session};
use crate::compile::{Compilers, Input, Mode, Opening};
use crate::input::{Piece, PieceKind, Reader};
use crate::records::{Comment, Place, Side};

/// Past this many, leading includes are ordinary inputs.
const MOST_SHARED_INCLUDES: usize = 64;

/// An input that the compilers have already read, and so has only to be accounted for.
struct Shared(u64);

impl Session {
    /// `first` come before the reader's inputs. With `announce`, the runner is told of each.
    pub(crate) fn run_script(
        &self,
        mut reader: Reader,
        first: &mut VecDeque<Piece>,
        announce: bool,
    ) -> io::Result<()> {
        let mut pieces = std::mem::take(first);
        let unstarted = self.state().compilers.is_none() && !self.state().done;
        let is_leading =
            |piece: &Piece| matches!(piece.kind, PieceKind::Comments | PieceKind::Include);
        while unstarted && !self.interactive && pieces.back().is_none_or(is_leading) {
            let Some(piece) = reader.next()? else { break };
            pieces.push_back(piece);
        }
        let leading = pieces.iter().take_while(|piece| is_leading(piece)).count();
        let mut shared = 0;
        let places: Vec<_> = pieces
            .iter()
            .take(leading)
            .map(|piece| self.state().namer.place(piece, false))
            .collect();
        if unstarted {
            let includes = pieces
                .iter()
                .zip(&places)
                .filter(|(piece, _)| piece.kind == PieceKind::Include);
            shared = self.start(includes.take(MOST_SHARED_INCLUDES).collect());
        }
        let (mut places, mut shared) = (places.into_iter(), (1..=shared).map(Shared));
        while !self.state().done {
            let Some(piece) = pieces
                .pop_front()
                .map_or_else(|| reader.next(), |piece| Ok(Some(piece)))?
            else {
                break;
            };
            if announce && piece.kind != PieceKind::Comments {
                self.state()
                    .reporter
                    .events
                    .input(piece.place.line, piece.last_line);
            }
            let shared = if piece.kind == PieceKind::Include {
                shared.next()
            } else {
                None
            };
            if self.take(&piece, places.next(), shared, Mode::Prompt) {
                self.remember(piece);
            }
        }
        Ok(())
    }

    /// Runs text as if it had been typed at `place`. Returns whether it had no error.
    pub(super) fn run_text(&self, text: &[u8], place: Place, mode: Mode) -> bool {
        let mut reader = Reader::new(text, place, &self.options.meta_prefix);
        let mut passed = true;
        while let (false, Ok(Some(piece))) = (self.is_done(), reader.next()) {
            passed &= self.take(&piece, None, None, mode);
        }
        passed
    }

    fn remember(&self, piece: Piece) {
        let text = match piece.kind {
            PieceKind::Comments => return,
            PieceKind::Command
                if [&b"save"[..], b"help", b"?"]
                    .iter()
                    .any(|name| piece.text.starts_with(name)) =>
            {
                return;
            }
            PieceKind::Command => [b".", &piece.text[..]].concat(),
            _ => piece.text,
        };
        self.state().typed.push(text);
    }

    fn is_done(&self) -> bool {
        self.state().done
    }

    fn take(
        &self,
        piece: &Piece,
        place: Option<Place>,
        shared: Option<Shared>,
        mode: Mode,
    ) -> bool {
        let (raw, dialect) = (self.state().raw_input, self.options.dialect);
        let wrapped = piece.kind == PieceKind::Code && !raw;
        let place = place.unwrap_or_else(|| self.state().namer.place(piece, wrapped));
        self.note(piece, &place);
        let passed = match (&piece.kind, shared) {
            (PieceKind::Comments, _) => true,
            (PieceKind::Refused(why), _) => self.fail(&place, why),
            (PieceKind::Command, _) => self.command(&String::from_utf8_lossy(&piece.text), &place),
            (_, Some(Shared(id))) => {
                self.state().journal.add(id, &piece.text, &place);
                true
            }
            _ if raw => self.evaluate(piece.text.clone(), &place, Mode::Declarations),
            _ => self.evaluate(dialect.text_to_compile(&piece.text, wrapped), &place, mode),
        };
        crate::bridge::guard::flush_streams();
        passed
    }

    fn note(&self, piece: &Piece, place: &Place) {
        let mut state = self.state();
        if let Some(history) = &state.history {
            let _ = history.append(&piece.text);
        }
        state.reporter.saw_file(&place.file);
        for comment in &piece.comments {
            let place = Place {
                line: place.line + comment.place.line,
                column: comment.place.column,
                ..place.clone()
            };
            for side in [Side::Host, Side::Device] {
                if self.options.compiles(side) && (side == Side::Host || self.cuda.is_some()) {
                    state.reporter.comment(
                        side,
                        Comment {
                            place: place.clone(),
                            text: comment.text.clone(),
                        },
                    );
                }
            }
        }
    }

    /// Returns how many of `includes` the compilers have read.
    fn start(&self, includes: Vec<(&Piece, &Place)>) -> u64 {
        let mut inputs = Vec::new();
        for ((piece, place), id) in includes.into_iter().zip(1..) {
            let name = format!("<include {id}>");
            self.state()
                .reporter
                .aliases
                .insert(name.clone(), place.clone());
            let optimization = self.options.optimization;
            inputs.push(Input {
                id,
                name,
                first_line: 1,
                text: piece.text.clone(),
                optimization,
                ..Input::default()
            });
        }
        self.state().next_id += inputs.len() as u64;
        let place = self.state().place.clone();
        if !self
            .options
            .libraries
            .iter()
            .all(|name| self.load_library_named(name, &place))
        {
            self.state().ending = Ending::Broken;
        }
        self.start_compilers(inputs, true);
        self.state().shared_includes.len() as u64
    }

    /// With `first_time`, what the compilers say of the shared inputs is reported.
    pub(super) fn start_compilers(&self, mut includes: Vec<Input>, first_time: bool) {
        let opening =
            match Compilers::start(&self.origin, &self.flags, self.cache.as_ref(), &includes) {
                Ok(opening) => opening,
                Err(error) => return self.give_up(error.to_string()),
            };
        let Opening {
            compilers,
            units,
            includes: count,
            rest,
        } = opening;
        includes.truncate(count);
        let Some(mut compilers) = compilers else {
            // Not a diagnostic of the script's, so -verify must not swallow it.
            let mut plain = super::Reporter::default();
            plain.compiled(units.iter().map(|(side, unit)| (*side, &unit.report)));
            return self.give_up("Clang cannot start with these flags".into());
        };
        if first_time {
            self.report_units(&units);
        }
        compilers.interruptible = self.interactive;
        // The headers' initialisers run together, so what goes wrong in them is blamed on the last.
        let last = includes
            .last()
            .and_then(|last| self.state().reporter.aliases.get(&last.name).cloned());
        let place = last.unwrap_or_else(|| self.state().place.clone());
        if let Some(rest) = rest {
            let id = self.state().fresh_id();
            match compilers.compile(Input { id, ..rest }) {
                Ok(units) => self.report_units(&units),
                Err(error) => return self.give_up(error.to_string()),
            }
        }
        self.state().compilers = Some(compilers);
        self.state().shared_includes = includes;
        self.install(0, units, &place);
    }
}
