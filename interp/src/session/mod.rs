//! One script, or one sitting at the prompt: the engine's client.
//!
//! A session turns pieces of text into inputs and metacommands, and shows the engine's events.

mod commands;
mod inspect;
mod linking;
mod loading;
mod redirect;
mod save;
mod script;
mod warm_up;

use std::path::{Path, PathBuf};

use warplit_base::records::{Judge, Place, Side};
use warplit_clang::{Input, Mode};

pub(crate) use commands::command_names;
pub(crate) use script::Progress;

use crate::dialect::Namer;
use crate::engine::{Client, Engine, Event, ListingError, Outcome, Request};
use crate::export::Export;
use crate::input::History;
use crate::options::{Action, Options};
use crate::pool::RunnerLink;
use crate::reporter::{Reporter, has_lost_output, show};

pub(crate) struct Session<'s> {
    pub(crate) options: &'s Options,
    pub(crate) interactive: bool,
    /// Where inputs that were not typed at a terminal are kept too.
    pub(crate) history: Option<History>,
    /// Set if the script is for nvcc.
    pub(crate) export: Option<Export>,
    judge: &'s mut dyn Judge,
    reporter: Reporter,
    namer: Namer,
    redirections: redirect::Redirections,
    /// The inputs that had no error, for `.save`.
    typed: Vec<Vec<u8>>,
    raw_input: bool,
    /// Whether an input has defined a name again.
    clashed: bool,
    /// Where the script itself defines `main`.
    main: Option<Place>,
}

#[derive(Debug, thiserror::Error)]
enum OutputError {
    #[error(transparent)]
    Listing(#[from] ListingError),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, std::io::Error),
    #[error("cannot write to standard output")]
    Lost,
}

impl Client for Session<'_> {
    fn event(&mut self, event: Event) {
        match event {
            Event::WillPrint => self.namer.note_printed(),
            Event::Compiled(outputs) => {
                self.clashed |= outputs
                    .iter()
                    .any(|(_, output)| !output.report.clashes.is_empty())
            }
            _ => {}
        }
        self.exporting(|export| export.event(&event));
        self.reporter.event(event);
    }

    fn request(&mut self, engine: &mut Engine, request: Request, place: &Place) -> Outcome {
        match request {
            Request::Process(text) => self.run_text(engine, text, place.clone(), Mode::Prompt),
            Request::Execute(text) => self.run_text(engine, text, place.clone(), Mode::Quiet),
            Request::Declare(text) => {
                let place = self.namer.place_of_generated(place);
                self.evaluate(engine, text.into(), &place, Mode::Declarations)
            }
            Request::Load(name) => self.load(engine, name, place),
            Request::AddIncludePath(folder) => self.add_include_path(engine, folder, place),
            Request::LoadForPragma(name, id) => self.load_for_pragma(engine, name, id, place),
        }
    }
}

impl<'s> Session<'s> {
    pub(crate) fn new(
        options: &'s Options,
        judge: &'s mut dyn Judge,
        reporter: Reporter,
        interactive: bool,
    ) -> Self {
        Self {
            options,
            interactive,
            history: None,
            export: options.is_for_nvcc().then(|| Export::new(options.verify)),
            judge,
            reporter,
            namer: Namer::new(options.dialect),
            redirections: redirect::Redirections::default(),
            typed: Vec::new(),
            raw_input: false,
            clashed: false,
            main: None,
        }
    }

    /// Writes the listing that the flags ask for, and lets the engine finish.
    pub(crate) fn finish(&mut self, engine: &mut Engine) {
        if self.options.action == Action::SyntaxOnly {
            engine.end_translation_unit(self);
        }
        self.warn_of_idle_main(engine);
        if !self.reporter.has_errors()
            && let Err(error) = self.write_listing(engine)
        {
            engine.give_up(self, &error);
        }
        engine.finish(self);
        if has_lost_output() {
            engine.give_up(self, &OutputError::Lost);
        }
    }

    fn warn_of_idle_main(&self, engine: &Engine) {
        let Some(place) = self.main.as_ref().filter(|_| engine.is_idle("main")) else {
            return;
        };
        let message = "main is never called; call it, or run the file with 'warplit run'";
        self.reporter.slip(place, message.into());
    }

    /// Ends the redirections, and says whether the script passed.
    pub(crate) fn verdict(mut self) -> bool {
        self.redirections.restore();
        let errors_count = self.options.dialect.fails_after_errors() && !self.interactive;
        self.reporter.verdict(self.judge, errors_count)
    }

    /// Whether a program was built with no error, or with those that `-verify` expects.
    pub(crate) fn program_verdict(self) -> bool {
        self.reporter.verdict(self.judge, true)
    }

    /// The same for a script that is for nvcc.
    pub(crate) fn is_accepted(&mut self, engine: &Engine) -> bool {
        self.reporter.verdict(self.judge, true) && !engine.is_broken()
    }

    pub(crate) fn runner(&self) -> &RunnerLink {
        &self.reporter.runner
    }

    fn write_listing(&self, engine: &Engine) -> Result<(), OutputError> {
        let assembly = |side| match side {
            Side::Host => engine.host_assembly(),
            Side::Device => engine.ptx(""),
        };
        let text = match self.options.action {
            Action::Ir => engine.ir("")?,
            Action::Assembly => self
                .options
                .compiler
                .sides()
                .map(assembly)
                .collect::<Result<_, _>>()?,
            _ => return Ok(()),
        };
        match self
            .options
            .output
            .as_deref()
            .filter(|path| *path != Path::new("-"))
        {
            Some(path) => std::fs::write(path, text)
                .map_err(|error| OutputError::Write(path.into(), error))?,
            None => show(text),
        }
        Ok(())
    }

    fn draft(&self, engine: &Engine, text: Vec<u8>, place: &Place, mode: Mode) -> Input {
        let is_silenced = mode == Mode::Prompt && self.options.no_printing;
        let mut input = engine.draft(text, place, if is_silenced { Mode::Quiet } else { mode });
        input.color = Reporter::wants_color();
        input
    }

    fn input(&mut self, engine: &mut Engine, text: Vec<u8>, place: &Place, mode: Mode) -> Input {
        let input = engine.accept(self.draft(engine, text, place, mode));
        self.exporting(|export| export.begin(&input, place));
        input
    }

    fn exporting(&mut self, tell: impl FnOnce(&mut Export)) {
        if let Some(export) = &mut self.export {
            tell(export);
        }
    }

    fn evaluate(
        &mut self,
        engine: &mut Engine,
        text: Vec<u8>,
        place: &Place,
        mode: Mode,
    ) -> Outcome {
        let input = self.input(engine, text, place, mode);
        engine.evaluate(self, input, place, None)
    }
}
