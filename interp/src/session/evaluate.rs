//! One input's way from text to effect: compile, commit, link, run; or roll back.

use std::collections::HashMap;
use std::rc::Rc;

use super::symbols::Symbols;
use super::{Ending, Reporter, Session, callbacks};
use crate::bridge::guard::{self, Abrupt, Function};
use crate::compile::{CompileError, IncludePath, Input, Mode, Surroundings, Units};
use crate::host::{LinkError, destructors};
use crate::ir::demangle;
use crate::options::Action;
use crate::print::{Facts, Printer};
use crate::records::{Diagnostic, Place, Side};
use crate::trace;

/// Each round hides the definitions that the one before clashed with.
const REDEFINITION_ROUNDS: usize = 8;

/// What the host is to run for an input.
#[derive(Default)]
struct Work {
    functions: Vec<String>,
    finalizers: Vec<String>,
    value: Option<Facts>,
}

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
            self.state().journal.add(id, text);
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

    fn run(&self, id: u64, work: Work, place: &Place) -> bool {
        if let Some(why) = work
            .value
            .as_ref()
            .and_then(|facts| self.options.dialect.refusal_to_print(facts))
        {
            return self.fail(place, why);
        }
        let printing = work.value.iter().flat_map(Facts::functions);
        let roots: Vec<_> = work
            .functions
            .iter()
            .chain(&work.finalizers)
            .map(String::as_str)
            .chain(printing)
            .collect();
        if roots.is_empty() {
            return true;
        }
        let Some(linked) = self.link(&roots, place) else {
            return false;
        };
        for finalizer in &work.finalizers {
            destructors::cxa_atexit(linked[finalizer].0, 0, destructors::handle_of(id));
        }
        let functions: Vec<_> = work.functions.iter().map(|name| linked[name]).collect();
        let printer = work
            .value
            .map(|facts| Rc::new(Printer::new(facts, linked, self.options.dialect)));
        if printer.is_some() {
            self.state().namer.note_printed();
        }
        let outer = (
            self.enter(place.clone()),
            destructors::set_running(id),
            callbacks::set_printer(printer),
        );
        let returned = functions.into_iter().all(|function| self.call(function, 0));
        callbacks::end_if_forked((!returned).into());
        let _ = (
            self.enter(outer.0),
            destructors::set_running(outer.1),
            callbacks::set_printer(outer.2),
        );
        // What `exit` leaves is destroyed with everything else, in order.
        returned || matches!(self.state().ending, Ending::Exited(_))
    }

    fn link(&self, roots: &[&str], place: &Place) -> Option<HashMap<String, Function>> {
        let mut guard = self.state();
        let state = &mut *guard;
        let mut symbols = Symbols {
            libraries: &state.libraries,
            device: self.device(),
            stand_ins: &state.stand_ins,
        };
        let outcome = state
            .program
            .link(roots, state.optimization, &mut symbols)
            .and_then(|new| {
                for (host, device) in new
                    .iter()
                    .filter_map(|name| state.stand_ins.get_key_value(name))
                {
                    let address = state.program.address(host)?;
                    self.cuda
                        .iter()
                        .for_each(|cuda| cuda.code.lock().add_stand_in(address, device.clone()));
                }
                roots
                    .iter()
                    .map(|&name| Ok((name.to_owned(), Function(state.program.address(name)?))))
                    .collect()
            });
        match outcome {
            Ok(linked) => return Some(linked),
            Err(LinkError::Other(why)) => state.reporter.report(Diagnostic::error(place, why)),
            Err(LinkError::Unresolved(names)) => {
                for name in names {
                    let library = state
                        .libraries
                        .suggest(&name)
                        .map(|path| path.to_string_lossy().into_owned());
                    state
                        .reporter
                        .report_run_time_error(self.options.dialect.unresolved(
                            place,
                            &name,
                            library.as_deref(),
                        ));
                }
            }
        }
        None
    }

    /// Makes `place` the one to blame, and returns the one that was.
    fn enter(&self, place: Place) -> Place {
        guard::set_last_words(
            &Diagnostic::error(&place, "the program aborted or crashed in this input").rendered,
        );
        self.cuda
            .iter()
            .for_each(|cuda| cuda.code.lock().place.clone_from(&place));
        std::mem::replace(&mut self.state().place, place)
    }

    /// Calls the script's code. Returns whether it returned.
    pub(super) fn call(&self, function: Function, argument: usize) -> bool {
        let span = trace::span("run");
        let outcome = guard::call(function, argument);
        drop(span);
        self.report_device_problems();
        let stop = callbacks::take_stop();
        let place = self.state().place.clone();
        match stop.map_or(outcome.map_err(callbacks::Stop::Abrupt), Err) {
            Ok(()) => return true,
            Err(callbacks::Stop::Refused(warning)) => {
                self.report(warning);
                // It is a warning as in cling, and yet the input did not run to its end.
                self.state().reporter.errors += 1;
            }
            Err(callbacks::Stop::Abrupt(abrupt)) => self.report_abrupt(abrupt, &place),
        }
        false
    }

    fn report_abrupt(&self, abrupt: Abrupt, place: &Place) {
        match abrupt {
            Abrupt::Threw { type_name, what } => {
                let description = format!(
                    "'{type_name}'{}",
                    what.map(|what| format!(": {what}")).unwrap_or_default()
                );
                self.state()
                    .reporter
                    .report_run_time_error(self.options.dialect.uncaught(place, &description));
            }
            Abrupt::Crashed { signal, address } => {
                let cause = self
                    .device()
                    .and_then(|device| device.explain_crash(address));
                self.fail(
                    place,
                    cause.unwrap_or_else(|| {
                        format!("this input crashed with {signal} at address {address:#x}")
                    }),
                );
                self.state().ending = Ending::Crashed(signal);
            }
            Abrupt::Exited(status) => {
                let mut state = self.state();
                state.done = true;
                if status != 0 || state.ending == Ending::Normal {
                    state.ending = Ending::Exited(status);
                }
            }
            Abrupt::Interrupted => _ = self.fail(place, "interrupted"),
        }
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
