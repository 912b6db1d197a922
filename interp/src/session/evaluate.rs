//! An input's way from text to both libraries: compile and commit, or roll back.

use super::execute::Work;
use super::{Outcome, Reported, Reporter, Session, callbacks};
use crate::compile::{CompileError, IncludePath, Input, Mode, Surroundings, Unit, Units};
use crate::ir::demangle;
use crate::options::Action;
use crate::records::{Place, Side};

/// Each round hides the definitions that the one before clashed with.
const REDEFINITION_ROUNDS: usize = 8;

impl Session {
    pub(super) fn evaluate(&self, text: Vec<u8>, place: &Place, mode: Mode) -> Outcome {
        let input = self.input(text, place, mode);
        self.evaluate_input(input, place)
    }

    pub(super) fn evaluate_input(&self, input: Input, place: &Place) -> Outcome {
        self.evaluate_before(input, place, None)
    }

    /// An input that fails leaves nothing behind. While it is linked and run, `next` is compiled.
    pub(super) fn evaluate_before(
        &self,
        input: Input,
        place: &Place,
        next: Option<Input>,
    ) -> Outcome {
        let (id, text) = (input.id, input.text.clone());
        let units = self.compile(input, place)?;
        self.report_units(&units);
        let outcome = if units.iter().any(|(_, unit)| unit.report.failed) {
            Err(Reported)
        } else {
            self.state().journal.add(id, &text, place);
            if let (Some(next), Some(compilers)) = (next, &mut self.state().compilers) {
                compilers.guess(next);
            }
            self.install(id, units, place)
        };
        outcome.inspect_err(|_| self.remove_from(id))
    }

    /// An input without what directives can see, and with the next number, which stays free.
    pub(super) fn draft(&self, text: Vec<u8>, place: &Place, mode: Mode) -> Input {
        let state = self.state();
        Input {
            id: state.next_id,
            name: place.file.clone(),
            first_line: place.line,
            text,
            mode: if mode == Mode::Prompt && self.options.no_printing {
                Mode::Quiet
            } else {
                mode
            },
            optimization: state.optimization,
            color: Reporter::wants_color(),
            ..Input::default()
        }
    }

    pub(super) fn input(&self, text: Vec<u8>, place: &Place, mode: Mode) -> Input {
        let mut input = self.draft(text, place, mode);
        let mut state = self.state();
        let id = state.fresh_id();
        // Directives alone can see the working folder and the environment.
        if input.text.contains(&b'#') {
            let folder = std::env::current_dir().unwrap_or_default();
            if state.folders.iter().all(|(_, known)| *known != folder) {
                input.include_paths.push(IncludePath {
                    folder: folder.to_string_lossy().into_owned(),
                    angled: false,
                });
                state.folders.push((id, folder.clone()));
            }
            input.surroundings = Some(Surroundings {
                folder: folder.into(),
                variables: std::env::vars_os().collect(),
            });
        }
        input
    }

    /// What the compilers made of an input, errors and all.
    fn compile(&self, mut input: Input, place: &Place) -> Outcome<Units> {
        let mut round = 1;
        loop {
            // With no compilers, the script has been given up already.
            let answer = (self.state().compilers.as_mut().ok_or(Reported)?).compile(input.clone());
            let units = answer.map_err(|error| match error {
                CompileError::Start(_) => self.give_up(error),
                _ => self.error(place, error.to_string()),
            })?;
            let failed = units.iter().filter(|(_, unit)| unit.report.failed);
            let clashes = failed
                .flat_map(|(side, unit)| unit.report.clashes.iter().map(|&clash| (*side, clash)));
            let new: Vec<_> = clashes
                .filter(|clash| !input.hide.contains(clash))
                .collect();
            if new.is_empty() || !callbacks::allows_redefinition() || round == REDEFINITION_ROUNDS {
                return Ok(units);
            }
            input.hide.extend(new);
            round += 1;
        }
    }

    pub(super) fn report_units(&self, units: &Units) {
        let reporter = &mut self.state().reporter;
        reporter.compiled(units.iter().map(|(side, unit)| (*side, &unit.report)));
        for file in units.iter().flat_map(|(_, unit)| &unit.files) {
            reporter.saw_file(&file.path);
            reporter.events.file_read(&file.path);
        }
    }

    /// Adds the code of an accepted input to both libraries, and runs it.
    pub(super) fn install(&self, id: u64, units: Units, place: &Place) -> Outcome {
        let first_side = units.first().map(|(side, _)| *side);
        let (mut work, mut pragmas) = (Work::default(), Vec::new());
        for (side, mut unit) in units {
            // Both sides saw the same ones.
            if Some(side) == first_side {
                pragmas.append(&mut unit.report.pragmas);
            }
            match (side, &self.cuda) {
                (Side::Device, Some(cuda)) => cuda.code.lock().add(id, unit.package),
                _ => self.install_on_host(id, unit, &mut work, place)?,
            }
        }
        for pragma in &pragmas {
            self.pragma(id, pragma)?;
        }
        match self.options.action {
            Action::Run => self.run(id, work, place),
            _ => Ok(()),
        }
    }

    fn install_on_host(&self, id: u64, unit: Unit, work: &mut Work, place: &Place) -> Outcome {
        let Unit {
            mut package,
            mut report,
            ..
        } = unit;
        let clash = self.state().program.library.clash(&package).map(demangle);
        if let Some(name) = clash {
            return Err(self.error(place, format!("redefinition of '{name}'")));
        }
        work.functions.append(&mut package.initializers);
        work.functions.append(&mut report.statements);
        work.finalizers.append(&mut package.finalizers);
        let facts = report.values.pop();
        work.value = facts.and_then(|facts| serde_json::from_str(&facts).ok());
        let mut state = self.state();
        state.stand_ins.extend(package.stand_ins.drain(..));
        state.program.add(id, package);
        Ok(())
    }

    /// The names that could follow `before` in an input.
    pub(crate) fn complete(&self, before: &str) -> Vec<String> {
        let input = self.input(
            before.into(),
            &Place::line_of("<completion>", 1),
            Mode::Completion,
        );
        let id = input.id;
        let units = self
            .state()
            .compilers
            .as_mut()
            .and_then(|compilers| compilers.compile(input).ok());
        self.remove_from(id);
        units
            .into_iter()
            .flatten()
            .flat_map(|(_, unit)| unit.report.completions)
            .collect()
    }
}
