//! Takes a script's inputs in turn.

use std::collections::VecDeque;
use std::io;

use super::{Outcome, Session};
use crate::compile::{Compilers, Input, Mode};
use crate::input::{Piece, PieceKind, Reader};
use crate::records::{Comment, Place, Side};

/// Whether the runner is told of each input, so that it knows which one printed what.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    Announced,
    Silent,
}

/// An input, with what is settled about it before its turn.
pub(super) struct Queued {
    pub(super) piece: Piece,
    pub(super) place: Option<Place>,
    /// Its number, if the compilers started with it. Then it has only to be accounted for.
    pub(super) shared_as: Option<u64>,
}

impl From<Piece> for Queued {
    fn from(piece: Piece) -> Self {
        Self {
            piece,
            place: None,
            shared_as: None,
        }
    }
}

impl Session {
    /// `first` come before the reader's inputs.
    pub(crate) fn run_script(
        &self,
        mut reader: Reader,
        first: Vec<Piece>,
        progress: Progress,
    ) -> io::Result<()> {
        let mut queue: VecDeque<_> = first.into_iter().map(Queued::from).collect();
        if self.state().compilers.is_none() && !self.is_done() {
            self.start(&mut queue, &mut reader)?;
        }
        while !self.is_done() {
            if queue.is_empty() {
                queue.extend(reader.next()?.map(Queued::from));
            }
            let Some(next) = queue.pop_front() else { break };
            let looks_ahead = self.looks_ahead();
            if looks_ahead && queue.is_empty() && reader.is_all_there() {
                queue.extend(reader.next()?.map(Queued::from));
            }
            let piece = &next.piece;
            if progress == Progress::Announced && piece.kind != PieceKind::Comments {
                let events = &self.state().reporter.events;
                events.input(piece.place.line, piece.last_line);
            }
            let following = queue.front().filter(|_| looks_ahead);
            if self.take(&next, Mode::Prompt, following).is_ok() {
                self.remember(next.piece);
            }
        }
        Ok(())
    }

    /// Runs text as if it had been typed at `place`. It goes on after an error, and then fails.
    pub(super) fn run_text(&self, text: &[u8], place: Place, mode: Mode) -> Outcome {
        let mut reader = Reader::new(text, place, &self.options.meta_prefix);
        let mut outcome = Ok(());
        while let (false, Ok(Some(piece))) = (self.is_done(), reader.next()) {
            outcome = self.take(&piece.into(), mode, None).and(outcome);
        }
        outcome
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

    fn looks_ahead(&self) -> bool {
        let compilers = &self.state().compilers;
        compilers.as_ref().is_some_and(Compilers::is_worth_guessing)
    }

    fn is_done(&self) -> bool {
        self.state().done
    }

    /// Whether cling would put the piece in a function.
    fn is_wrapped(&self, piece: &Piece) -> bool {
        piece.kind == PieceKind::Code && !self.state().raw_input
    }

    fn text_and_mode(&self, piece: &Piece, mode: Mode) -> (Vec<u8>, Mode) {
        let text = self
            .options
            .dialect
            .text_to_compile(&piece.text, self.is_wrapped(piece));
        let raw = self.state().raw_input;
        (text, if raw { Mode::Declarations } else { mode })
    }

    /// The input that `piece` will be, unless the one before it calls the interpreter. A directive
    /// may read a file that is still to be written, and so waits for its turn.
    fn foresee(&self, piece: &Piece, mode: Mode) -> Option<Input> {
        let is_code = matches!(piece.kind, PieceKind::Code | PieceKind::Definition);
        if !is_code || piece.text.contains(&b'#') {
            return None;
        }
        let mut namer = self.state().namer.clone();
        let place = namer.place(piece, self.is_wrapped(piece));
        let (text, mode) = self.text_and_mode(piece, mode);
        Some(self.draft(text, &place, mode))
    }

    fn take(&self, queued: &Queued, mode: Mode, following: Option<&Queued>) -> Outcome {
        let piece = &queued.piece;
        let wrapped = self.is_wrapped(piece);
        let place = queued.place.clone();
        let place = place.unwrap_or_else(|| self.state().namer.place(piece, wrapped));
        self.note(piece, &place);
        let outcome = match (&piece.kind, queued.shared_as) {
            (PieceKind::Comments, _) => Ok(()),
            (PieceKind::Refused(why), _) => Err(self.error(&place, why)),
            (PieceKind::Command, _) => self.command(&String::from_utf8_lossy(&piece.text), &place),
            (_, Some(id)) => {
                self.state().journal.add(id, &piece.text, &place);
                Ok(())
            }
            _ => {
                let (text, own_mode) = self.text_and_mode(piece, mode);
                let input = self.input(text, &place, own_mode);
                let next = following.and_then(|next| self.foresee(&next.piece, mode));
                self.evaluate_before(input, &place, next)
            }
        };
        crate::bridge::guard::flush_streams();
        outcome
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
}
