//! Takes a script's inputs in turn.

use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;

use warplit_base::records::{Comment, InputId, Place};
use warplit_clang::{Input, Junction, Mode};

use super::Session;
use super::loading::{include_of, source_of_load};
use super::warm_up::{WarmUp, must_come_first};
use crate::engine::{self, Client, Engine, Outcome};
use crate::input::{Piece, PieceKind, Reader};

/// Past this many, leading includes are ordinary inputs.
const MAX_SHARED_INCLUDES: usize = 64;

/// Whether the runner is told of each input, so that it knows which one printed what.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    Announced,
    Silent,
}

/// An input, with what is settled about it before its turn.
struct Queued {
    piece: Piece,
    place: Option<Place>,
    /// Its number, if the compilers started with it. Then it has only to be accounted for.
    shared_as: Option<InputId>,
    /// The source file that it loads, if it is a `.L` that the compilers can start with.
    loads: Option<PathBuf>,
}

impl From<Piece> for Queued {
    fn from(piece: Piece) -> Self {
        Self {
            piece,
            place: None,
            shared_as: None,
            loads: None,
        }
    }
}

impl Queued {
    fn is_leading(&self) -> bool {
        matches!(self.piece.kind, PieceKind::Comments | PieceKind::Include)
            || self.piece.feature_macro().is_some()
            || self.loads.is_some()
    }
}

impl Session<'_> {
    /// `first` come before the reader's inputs.
    pub(crate) fn run_script(
        &mut self,
        engine: &mut Engine,
        mut reader: Reader,
        first: Vec<Piece>,
        progress: Progress,
    ) -> io::Result<()> {
        let mut queue: VecDeque<_> = first.into_iter().map(Queued::from).collect();
        let mut to_link: &[String] = &[];
        let mut warm_up = WarmUp::Never;
        if !engine.has_started() && !engine.is_done() {
            to_link = &self.options.linked;
            if engine.has_device_side() {
                warm_up = WarmUp::of(reader.preview());
            }
            if warm_up == WarmUp::Now && to_link.is_empty() {
                engine.warm_up();
                warm_up = WarmUp::Never;
            }
            self.start(engine, &mut queue, &mut reader)?;
        }
        while !engine.is_done() {
            if queue.is_empty() {
                queue.extend(self.read(engine, &mut reader)?.map(Queued::from));
            }
            let Some(next) = queue.pop_front() else { break };
            // After the leading includes, which the compilers may have started with.
            if !to_link.is_empty() && !next.is_leading() {
                let place = Place::line_of("<command line>", 1);
                if self
                    .link(engine, std::mem::take(&mut to_link), &place)
                    .is_err()
                {
                    engine.mark_broken();
                }
            }
            if matches!(next.piece.kind, PieceKind::Code | PieceKind::Definition)
                && std::mem::replace(&mut warm_up, WarmUp::Never) != WarmUp::Never
                && !engine.mentions(must_come_first)
            {
                engine.warm_up();
            }
            let looks_ahead = engine.looks_ahead();
            if looks_ahead && queue.is_empty() && reader.is_all_there() {
                queue.extend(reader.next_if_plain()?.map(Queued::from));
            }
            let piece = &next.piece;
            if progress == Progress::Announced && piece.kind != PieceKind::Comments {
                match &mut self.export {
                    Some(export) => export.announce(piece.place.line, piece.last_line),
                    None => self.runner().input(piece.place.line, piece.last_line),
                }
            }
            let following = queue.front().filter(|_| looks_ahead);
            if self.take(engine, &next, Mode::Prompt, following).is_ok() {
                self.remember(next.piece);
            }
        }
        self.account_for_rest(queue, reader)
    }

    /// After `exit` or `.q`: `-verify` gets the comments of the inputs that never ran, and their
    /// author a warning. A pipe that is still open is not waited for, unless `-verify` must.
    fn account_for_rest(&mut self, queue: VecDeque<Queued>, mut reader: Reader) -> io::Result<()> {
        let is_worth_waiting = self.options.verify || reader.is_all_there();
        if self.interactive || !is_worth_waiting || !self.options.dialect.accounts_for_all_inputs()
        {
            return Ok(());
        }
        let mut queued = queue.into_iter().map(|queued| Ok(queued.piece));
        let mut next = || {
            queued
                .next()
                .or_else(|| reader.next(&mut |_, _| Some(Junction::Closed)).transpose())
        };
        let mut first = None;
        while let Some(mut piece) = next().transpose()? {
            let is_quit = piece.kind == PieceKind::Command && piece.text == b"q";
            if piece.kind != PieceKind::Comments && !is_quit {
                first.get_or_insert(piece.place.clone());
            }
            piece.find_comments();
            self.note_comments(&piece, &piece.place);
        }
        if let Some(place) = first.filter(|_| !self.reporter.has_given_up()) {
            let message = "the script ended before this input, so it and all later ones never ran";
            self.reporter.slip(&place, message.into());
        }
        Ok(())
    }

    /// The engine is lent, since a terminal asks it for completions while it reads.
    fn read(&mut self, engine: &mut Engine, reader: &mut Reader) -> io::Result<Option<Piece>> {
        let mut grammar = |before: &[u8], after: &[u8]| {
            engine::with_lent(|engine, _| engine.junction(before, after))
        };
        engine::lend(engine, self, || reader.next(&mut grammar))
    }

    /// Reads ahead into `queue`, starts the engine, and marks the inputs that it started with.
    fn start(
        &mut self,
        engine: &mut Engine,
        queue: &mut VecDeque<Queued>,
        reader: &mut Reader,
    ) -> io::Result<()> {
        while !self.interactive && queue.back().is_none_or(Queued::is_leading) {
            let Some(piece) = reader.next_if_plain()? else {
                break;
            };
            // A second .L of one file takes the first back.
            let is_new = |path: &PathBuf| {
                let mut earlier = queue.iter().filter_map(|queued| queued.loads.as_ref());
                earlier.all(|other| other.canonicalize().ok() != path.canonicalize().ok())
            };
            let may_load = piece.kind == PieceKind::Command
 && self.options.dialect.shares_loads()
 // Its initialisers may call what `--link` brings.
 && self.options.linked.is_empty();
            let loads = may_load
                .then(|| source_of_load(engine, &piece.text))
                .flatten()
                .filter(is_new);
            queue.push_back(Queued {
                loads,
                ..piece.into()
            });
        }
        let (mut includes, mut marks) = (Vec::new(), Vec::new());
        for Queued {
            piece,
            place,
            shared_as,
            loads,
        } in queue.iter_mut().take_while(|queued| queued.is_leading())
        {
            // The prelude includes <new>, which would fix the library's settings before the script can.
            match piece.feature_macro() {
                Some(_) if !includes.is_empty() => break,
                Some(definition) => {
                    engine.predefine(definition);
                    *shared_as = Some(InputId::PRELUDE);
                }
                None => {}
            }
            let place = place.insert(self.namer.place(piece, false));
            let own = (piece.kind == PieceKind::Include).then(|| piece.text.clone());
            let text = own.or_else(|| loads.as_deref().map(include_of));
            if let Some(text) = text.filter(|_| includes.len() < MAX_SHARED_INCLUDES) {
                includes.push((text, &*place));
                marks.push(shared_as);
            }
        }
        if self.load_libraries_of_flags(engine).is_err() {
            engine.mark_broken();
        }
        for (mark, id) in marks.into_iter().zip(engine.start(self, &includes)) {
            *mark = Some(id);
        }
        Ok(())
    }

    /// Runs text as if it had been typed at `place`. It goes on after an error, and then fails.
    pub(super) fn run_text(
        &mut self,
        engine: &mut Engine,
        text: &[u8],
        place: Place,
        mode: Mode,
    ) -> Outcome {
        let mut reader = Reader::new(text, place, &self.options.meta_prefix);
        let mut outcome = Ok(());
        while !engine.is_done()
            && let Ok(Some(piece)) = self.read(engine, &mut reader)
        {
            outcome = self.take(engine, &piece.into(), mode, None).and(outcome);
        }
        outcome
    }

    fn remember(&mut self, piece: Piece) {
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
        self.typed.push(text);
    }

    /// Whether cling would put the piece in a function.
    fn is_wrapped(&self, piece: &Piece) -> bool {
        piece.kind == PieceKind::Code && !self.raw_input
    }

    fn text_and_mode(&self, piece: &Piece, mode: Mode) -> (Vec<u8>, Mode) {
        let text = self
            .options
            .dialect
            .text_to_compile(&piece.text, self.is_wrapped(piece));
        let raw = self.raw_input;
        (text, if raw { Mode::Declarations } else { mode })
    }

    /// The input that `piece` will be, unless the one before it calls the interpreter. A directive
    /// may read a file that is still to be written, and so waits for its turn.
    fn foresee(&self, engine: &Engine, piece: &Piece, mode: Mode) -> Option<Input> {
        let is_code = matches!(piece.kind, PieceKind::Code | PieceKind::Definition);
        if !is_code || piece.text.contains(&b'#') {
            return None;
        }
        let mut namer = self.namer.clone();
        let place = namer.place(piece, self.is_wrapped(piece));
        let (text, mode) = self.text_and_mode(piece, mode);
        Some(self.draft(engine, text, &place, mode))
    }

    fn take(
        &mut self,
        engine: &mut Engine,
        queued: &Queued,
        mode: Mode,
        following: Option<&Queued>,
    ) -> Outcome {
        let piece = &queued.piece;
        let wrapped = self.is_wrapped(piece);
        let place = queued.place.clone();
        let place = place.unwrap_or_else(|| self.namer.place(piece, wrapped));
        self.note(piece, &place);
        let outcome = match (&piece.kind, queued.shared_as) {
            (PieceKind::Comments, _) => {
                self.exporting(|export| export.add_text(&piece.text, &place));
                Ok(())
            }
            (_, Some(InputId::PRELUDE)) => {
                self.exporting(|export| export.predefine(&piece.text));
                Ok(())
            }
            (PieceKind::Refused(why), _) => Err(self.error(&place, why)),
            (PieceKind::Command, None) => {
                self.command(engine, &String::from_utf8_lossy(&piece.text), &place)
            }
            (_, Some(id)) => {
                let text = queued
                    .loads
                    .as_deref()
                    .map_or_else(|| piece.text.clone(), include_of);
                engine.journal().add(id, &text, &place);
                self.exporting(|export| export.add_text(&text, &place));
                if let Some(path) = queued
                    .loads
                    .iter()
                    .find_map(|path| path.canonicalize().ok())
                {
                    engine.journal().add_loaded(id, &path);
                }
                Ok(())
            }
            _ => {
                let (text, own_mode) = self.text_and_mode(piece, mode);
                let input = self.input(engine, text, &place, own_mode);
                let next = following.and_then(|next| self.foresee(engine, &next.piece, mode));
                let may_define_main = self.options.dialect.accounts_for_all_inputs()
                    && piece.text.windows(4).any(|word| word == b"main")
                    && !piece.text.starts_with(b"#include")
                    && !engine.is_idle("main");
                let outcome = engine.evaluate(self, input, &place, next);
                if may_define_main && engine.is_idle("main") {
                    self.main = Some(place);
                }
                outcome
            }
        };
        warplit_host::guard::flush_streams();
        outcome
    }

    fn note(&mut self, piece: &Piece, place: &Place) {
        if let Some(history) = &self.history {
            let _ = history.append(&piece.text);
        }
        self.note_comments(piece, place);
    }

    fn note_comments(&mut self, piece: &Piece, place: &Place) {
        self.reporter.saw_file(&place.file);
        for comment in &piece.comments {
            let mut at = place.clone();
            (at.line, at.column) = (place.line + comment.place.line, comment.place.column);
            let comment = Comment::new(at, comment.text.clone());
            self.exporting(|export| export.comment(&comment));
            for side in self.options.compiler.sides() {
                self.reporter.comment(side, comment.clone());
            }
        }
    }
}
