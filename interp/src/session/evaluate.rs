//! An input's way from text to both libraries: compile and commit, or roll back.

use super::execute::Work;
use super::{Reporter, Session, callbacks};
use crate::compile::{CompileError, IncludePath, Input, Mode, Surroundings, Units};
use crate::ir::demangle;
use crate::options::Action;
use crate::records::{Place, Side};

/// Each round hides the definitions that the one before clashed with.
const REDEFINITION_ROUNDS: usize = 8;

impl Session {
    /// Returns whether the input stayed.
    pub(super) fn evaluate(&self, text: Vec<u8>, place: &Place, mode: Mode) -> bool {
        let input = self.input(text, place, mode);
        self.evaluate_input(input, place)
    }

    pub(super) fn evaluate_input(&self, input: Input, place: &Place) -> bool {
        let (id, text) = (input.id, input.text.clone());
        self.compile(input, place)
            .is_some_and(|units| self.commit(id, &text, units, place))
    }

    pub(super) fn input(&self, text: Vec<u8>, place: &Place, mode: Mode) -> Input {
        let mut state = self.state();
        let id = state.fresh_id();
        let mut input = Input {
            id,
            name: place.file.clone(),
            first_line: place.line,
            mode: if mode == Mode::Prompt && self.options.no_printing {
                Mode::Quiet
            } else {
                mode
            },
            optimization: state.optimization,
            color: Reporter::wants_color(),
            ..Input::default()
        };
        // Directives alone can see the working folder and the environment.
        if text.contains(&b'#') {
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
        Input { text, ..input }
    }

    /// What the compilers made of an input, errors and all; `None` if they gave no answer.
    pub(super) fn compile(&self, mut input: Input, place: &Place) -> Option<Units> {
        for round in 1.. {
            let outcome = self.state().compilers.as_mut()?.compile(input.clone());
            let explain = |error: CompileError| match error {
                CompileError::Start(_) => self.give_up(error.to_string()),
                _ => _ = self.fail(place, error.to_string()),
            };
            let units = outcome.map_err(explain).ok()?;
            let failed = units.iter().filter(|(_, unit)| unit.report.failed);
            let clashes = failed
                .flat_map(|(side, unit)| unit.report.clashes.iter().map(|&clash| (*side, clash)));
            let new: Vec<_> = clashes
                .filter(|clash| !input.hide.contains(clash))
                .collect();
            if new.is_empty() || !callbacks::allows_redefinition() || round == REDEFINITION_ROUNDS {
                return Some(units);
            }
            input.hide.extend(new);
        }
        None
    }

    pub(super) fn report_units(&self, units: &Units) {
        let reporter = &mut self.state().reporter;
        reporter.compiled(units.iter().map(|(side, unit)| (*side, &unit.report)));
        for file in units.iter().flat_map(|(_, unit)| &unit.files) {
            reporter.saw_file(&file.path);
            reporter.events.file_read(&file.path);
        }
    }

    pub(super) fn commit(&self, id: u64, text: &[u8], units: Units, place: &Place) -> bool {
        self.report_units(&units);
        let accepted = units.iter().all(|(_, unit)| !unit.report.failed);
        if accepted {
            self.state().journal.add(id, text, place);
        }
        let stays = accepted && self.install(id, units, place);
        if !stays {
            self.remove_from(id);
        }
        stays
    }

    /// Adds the code of an accepted input to both libraries, and runs it.
    pub(super) fn install(&self, id: u64, units: Units, place: &Place) -> bool {
        let first_side = units.first().map(|(side, _)| *side);
        let (mut work, mut pragmas) = (Work::default(), Vec::new());
        for (side, mut unit) in units {
            if Some(side) == first_side {
                pragmas.append(&mut unit.report.pragmas);
            }
            if let (Side::Device, Some(cuda)) = (side, &self.cuda) {
                cuda.code.lock().add(id, unit.package);
                continue;
            }
            let clash = self
                .state()
                .program
                .library
                .clash(&unit.package)
                .map(demangle);
            if let Some(name) = clash {
                return self.fail(place, format!("redefinition of '{name}'"));
            }
            let (package, mut state) = (&mut unit.package, self.state());
            work.functions
                .extend(package.initializers.drain(..).chain(unit.report.statements));
            work.finalizers.append(&mut package.finalizers);
            work.value = unit
                .report
                .values
                .pop()
                .and_then(|facts| serde_json::from_str(&facts).ok());
            state.stand_ins.extend(package.stand_ins.drain(..));
            state.program.add(id, unit.package);
        }
        pragmas.iter().all(|pragma| self.pragma(id, pragma))
            && (self.options.action != Action::Run || self.run(id, work, place))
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
