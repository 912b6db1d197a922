//! An input's way from text to both libraries: compile and commit, or roll back.

use std::path::PathBuf;

use warplit_base::records::{InputId, Place, Side};
use warplit_clang::{
    CompileError, Environment, IncludePath, Input, Junction, Mode, Output, Outputs, Pragma, Report,
    Verb,
};

use super::compilation::Started;
use super::execute::Work;
use super::linking::check_device_clashes;
use super::{Client, Engine, Event, Outcome, Reported, Request, callbacks};

/// Each round hides the definitions that the one before clashed with.
const REDEFINITION_ROUNDS: usize = 8;

#[derive(Debug, thiserror::Error)]
#[error("Clang cannot start with these flags")]
struct BadFlags;

impl Engine {
    pub(crate) fn has_started(&self) -> bool {
        self.stores.compilation.has_started()
    }

    /// Starts the compilers, from a checkpoint that has read the first of the script's leading
    /// `includes`. Returns the numbers of those, which have then only to be put in the journal.
    pub(crate) fn start(
        &mut self,
        client: &mut dyn Client,
        includes: &[(Vec<u8>, &Place)],
    ) -> Vec<InputId> {
        let shareable = |(text, place): &(Vec<u8>, &Place)| {
            let id = self.fresh_id();
            self.stores
                .compilation
                .shareable(id, text, place, self.policy.optimization)
        };
        let includes = includes.iter().map(shareable).collect();
        if let Ok(started) = self.start_compilers(client, includes) {
            client.event(Event::Compiled(&started.outputs));
            let _ = self.install_start(client, started);
        }
        self.stores.compilation.shared_ids()
    }

    /// Starts again with fewer includes, whose diagnostics the client has had already.
    pub(super) fn restart(&mut self, client: &mut dyn Client, includes: Vec<Input>) -> Outcome {
        let started = self.start_compilers(client, includes)?;
        self.install_start(client, started)
    }

    fn start_compilers(
        &mut self,
        client: &mut dyn Client,
        includes: Vec<Input>,
    ) -> Outcome<Started> {
        let started = self.stores.compilation.start(includes);
        let started = started.map_err(|error| self.give_up(client, &error))?;
        if !started.is_usable {
            client.event(Event::BadFlags(&started.outputs));
            return Err(self.give_up(client, &BadFlags));
        }
        Ok(started)
    }

    fn install_start(&mut self, client: &mut dyn Client, started: Started) -> Outcome {
        if let Some(rest) = started.rest {
            let id = self.fresh_id();
            let answer = self
                .stores
                .compilation
                .compile(Input { id, ..rest })
                .ok_or(Reported)?;
            let outputs = answer.map_err(|error| self.give_up(client, &error))?;
            client.event(Event::Compiled(&outputs));
        }
        // The headers' initialisers run together, so a fault in them is blamed on the last.
        let last = self.stores.compilation.place_of_last_shared_include();
        let place = last.unwrap_or(&self.place).clone();
        self.install(client, InputId::PRELUDE, started.outputs, &place)
    }

    /// An input without what directives can see, and with the next number, which stays free.
    pub(crate) fn draft(&self, text: Vec<u8>, place: &Place, mode: Mode) -> Input {
        Input {
            id: self.next_id,
            name: place.file.clone(),
            first_line: place.line,
            text,
            mode,
            optimization: self.policy.optimization,
            ..Input::default()
        }
    }

    /// Makes a draft the next input.
    pub(crate) fn accept(&mut self, mut input: Input) -> Input {
        input.id = self.fresh_id();
        // Directives alone can see the working folder and the environment.
        if input.text.contains(&b'#') {
            let folder = std::env::current_dir().unwrap_or_default();
            if self
                .stores
                .search_path
                .folders()
                .all(|known| *known != folder)
            {
                self.add_folder(&mut input, folder.clone(), false);
            }
            input.environment = Some(Environment {
                folder: folder.into(),
                variables: std::env::vars_os().collect(),
            });
        }
        input
    }

    /// Has `input` add an include folder. With `angled`, `#include <...>` looks there too.
    pub(crate) fn add_folder(&mut self, input: &mut Input, folder: PathBuf, angled: bool) {
        let path = IncludePath {
            folder: folder.to_string_lossy().into_owned(),
            angled,
        };
        input.include_paths.push(path);
        self.stores.search_path.add(input.id, folder);
    }

    /// Whether it pays to tell [`Self::evaluate`] the next input.
    pub(crate) fn looks_ahead(&self) -> bool {
        self.stores.compilation.is_worth_guessing()
    }

    /// An input that fails leaves nothing behind. While it is linked and run, `next` is compiled.
    pub(crate) fn evaluate(
        &mut self,
        client: &mut dyn Client,
        input: Input,
        place: &Place,
        next: Option<Input>,
    ) -> Outcome {
        let (id, text) = (input.id, input.text.clone());
        let outcome = self.compile(client, input, place).and_then(|outputs| {
            self.stores.journal.add(id, &text, place);
            next.into_iter()
                .for_each(|next| self.stores.compilation.guess(next));
            self.install(client, id, outputs, place)
        });
        outcome.inspect_err(|_| self.roll_back(client, id))
    }

    /// What the compilers made of an input, if both accepted it.
    fn compile(
        &mut self,
        client: &mut dyn Client,
        mut input: Input,
        place: &Place,
    ) -> Outcome<Outputs> {
        let mut round = 1;
        loop {
            // With no compilers, the script has been given up already.
            let answer = self
                .stores
                .compilation
                .compile(input.clone())
                .ok_or(Reported)?;
            let outputs = answer.map_err(|error| match error {
                CompileError::Start(_) => self.give_up(client, &error),
                _ => client.error(place, &error),
            })?;
            let failed = || outputs.iter().filter(|(_, output)| output.report.failed);
            let clashes = failed().flat_map(|(side, output)| {
                output.report.clashes.iter().map(|&clash| (*side, clash))
            });
            let new: Vec<_> = clashes
                .filter(|clash| !input.hide.contains(clash))
                .collect();
            if new.is_empty() || !callbacks::allows_redefinition() || round == REDEFINITION_ROUNDS {
                client.event(Event::Compiled(&outputs));
                return if failed().count() == 0 {
                    Ok(outputs)
                } else {
                    Err(Reported)
                };
            }
            input.hide.extend(new);
            round += 1;
        }
    }

    /// Adds the code of an accepted input to both libraries, and runs it.
    fn install(
        &mut self,
        client: &mut dyn Client,
        id: InputId,
        outputs: Outputs,
        place: &Place,
    ) -> Outcome {
        let first_side = outputs.first().map(|(side, _)| *side);
        let (mut work, mut pragmas) = (Work::default(), Vec::new());
        for (
            side,
            Output {
                mut package,
                mut report,
                ..
            },
        ) in outputs
        {
            // Both sides saw the same ones.
            if Some(side) == first_side {
                pragmas.append(&mut report.pragmas);
            }
            if let Some(counters) = &mut self.counters {
                counters
                    .add(id, side, &mut package)
                    .map_err(|error| client.error(place, &error))?;
            }
            match (side, &self.stores.device) {
                (Side::Device, Some(code)) => {
                    let mut code = code.lock();
                    check_device_clashes(&code.library, &package)
                        .map_err(|error| client.error(place, &error))?;
                    code.add(id, package);
                }
                _ => {
                    work.take_from(&mut package);
                    work.take_statements(report);
                    let added = self.stores.host.add(id, package);
                    added.map_err(|error| client.error(place, &error))?;
                }
            }
        }
        for pragma in &pragmas {
            self.pragma(client, id, pragma)?;
        }
        if self.policy.runs_code {
            self.run(client, id, work, place)
        } else {
            Ok(())
        }
    }

    /// What is left to do for a `#pragma cling` of input `id`.
    fn pragma(&mut self, client: &mut dyn Client, id: InputId, pragma: &Pragma) -> Outcome {
        let Pragma {
            verb,
            argument,
            place,
        } = pragma;
        match verb {
            Verb::AddIncludePath => self.stores.search_path.add(id, argument.into()),
            Verb::AddLibraryPath => self.stores.host.add_library_folder(id, argument.into()),
            Verb::Optimize => self.set_optimization(client, argument, place)?,
            Verb::Load => client.request(self, Request::LoadForPragma(argument, id), place)?,
        }
        Ok(())
    }

    pub(crate) fn set_optimization(
        &mut self,
        client: &mut dyn Client,
        level: &str,
        place: &Place,
    ) -> Outcome {
        let Ok(level @ 0..=3) = level.parse() else {
            return Err(client.error(
                place,
                &format!("'{level}' is not an optimisation level; give 0 to 3"),
            ));
        };
        self.policy.optimization = level;
        Ok(())
    }

    /// The names that could follow `before` in an input.
    pub(crate) fn complete(&mut self, client: &mut dyn Client, before: &str) -> Vec<String> {
        let place = Place::line_of("<completion>", 1);
        let question = self.accept(self.draft(before.into(), &place, Mode::Completion));
        let id = question.id;
        let names = self
            .ask(question)
            .flat_map(|report| report.completions)
            .collect();
        self.roll_back(client, id);
        names
    }

    /// Has Clang give the warnings that need the whole script. No input may follow.
    pub(crate) fn end_translation_unit(&mut self, client: &mut dyn Client) {
        let end = self.accept(self.draft(Vec::new(), &self.place, Mode::End));
        if let Some(Ok(outputs)) = self.stores.compilation.compile(end) {
            client.event(Event::Compiled(&outputs));
        }
    }

    /// Defines a macro before the prelude. The compilers must not have started.
    pub(crate) fn predefine(&mut self, definition: String) {
        self.stores.compilation.predefine(definition);
    }

    /// What Clang's parser does where `before` meets `after`, or the end if that is empty.
    pub(crate) fn junction(&mut self, before: &[u8], after: &[u8]) -> Junction {
        let text = if after.is_empty() {
            before.into()
        } else {
            [before, b"\n", after].concat()
        };
        let question = self.draft(text, &self.place, Mode::Quiet);
        self.stores.compilation.junction(&question, before.len())
    }

    /// For each function of the user's that is called `name`, how many arguments it needs.
    pub(crate) fn required_arguments(&mut self, name: &str) -> Vec<u32> {
        if self.done {
            return Vec::new();
        }
        let question = Input {
            id: self.fresh_id(),
            text: name.into(),
            mode: Mode::FindFunction,
            ..Input::default()
        };
        self.ask(question)
            .flat_map(|report| report.required_arguments)
            .collect()
    }

    fn ask(&mut self, question: Input) -> impl Iterator<Item = Report> {
        let outputs = self
            .stores
            .compilation
            .compile(question)
            .and_then(Result::ok);
        outputs
            .into_iter()
            .flatten()
            .map(|(_, output)| output.report)
    }
}
