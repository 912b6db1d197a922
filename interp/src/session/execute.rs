//! Links and runs the host code of an input.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use super::symbols::Symbols;
use super::{Ending, Outcome, Reported, Session, State, callbacks};
use crate::bridge::guard::{self, Abrupt, Function};
use crate::host::{LinkError, destructors};
use crate::print::{Facts, Printer};
use crate::records::{Diagnostic, Place};
use crate::trace;

/// What the host is to run for an input.
#[derive(Default)]
pub(super) struct Work {
    pub(super) functions: Vec<String>,
    pub(super) finalizers: Vec<String>,
    pub(super) value: Option<Facts>,
}

impl Session {
    pub(super) fn run(&self, id: u64, work: Work, place: &Place) -> Outcome {
        if let Some(why) = work
            .value
            .as_ref()
            .and_then(|facts| self.options.dialect.refusal_to_print(facts))
        {
            return Err(self.error(place, why));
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
            return Ok(());
        }
        let linked = self
            .link(&roots)
            .map_err(|error| self.report_link_error(error, place))?;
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
        // An input can run inside another, through gCling.
        let outer_place = self.enter(place.clone());
        let outer_input = destructors::set_running(id);
        let outer_printer = callbacks::set_printer(printer);
        let outcome = functions
            .into_iter()
            .try_for_each(|function| self.call(function, 0));
        callbacks::end_if_forked(outcome.is_err().into());
        self.enter(outer_place);
        destructors::set_running(outer_input);
        callbacks::set_printer(outer_printer);
        match self.state().ending {
            // What `exit` leaves is destroyed with everything else, in order.
            Ending::Exited(_) => Ok(()),
            _ => outcome,
        }
    }

    fn report_link_error(&self, error: LinkError, place: &Place) -> Reported {
        let names = match error {
            LinkError::Other(why) => return self.error(place, why),
            LinkError::Unresolved(names) => names,
        };
        for name in names {
            let library = self.state().libraries.suggest(&name);
            let library = library.as_deref().and_then(Path::to_str);
            let error = self.options.dialect.unresolved(place, &name, library);
            self.state().reporter.report_run_time_error(error);
        }
        Reported
    }

    fn link(&self, roots: &[&str]) -> Result<HashMap<String, Function>, LinkError> {
        let State {
            program,
            libraries,
            stand_ins,
            optimization,
            ..
        } = &mut *self.state();
        let mut symbols = Symbols {
            libraries,
            device: self.device(),
            stand_ins,
        };
        for name in program.link(roots, *optimization, &mut symbols)? {
            if let (Some(cuda), Some(on_device)) = (&self.cuda, stand_ins.get(&name)) {
                let address = program.address(&name)?;
                cuda.code.lock().add_stand_in(address, on_device.clone());
            }
        }
        let function = |&name: &&str| Ok((name.to_owned(), Function(program.address(name)?)));
        roots.iter().map(function).collect()
    }

    /// Makes `place` the one to blame, and returns the one that was.
    pub(super) fn enter(&self, place: Place) -> Place {
        guard::set_last_words(
            &Diagnostic::error(&place, "the program aborted or crashed in this input").rendered,
        );
        self.cuda
            .iter()
            .for_each(|cuda| cuda.code.lock().place.clone_from(&place));
        std::mem::replace(&mut self.state().place, place)
    }

    /// Calls the script's code, and fails unless it returns.
    pub(super) fn call(&self, function: Function, argument: usize) -> Outcome {
        let span = trace::span("run");
        let outcome = guard::call(function, argument);
        drop(span);
        self.report_device_problems();
        let stop = callbacks::take_stop();
        let place = self.state().place.clone();
        match stop.map_or(outcome.map_err(callbacks::Stop::Abrupt), Err) {
            Ok(()) => return Ok(()),
            Err(callbacks::Stop::Refused(warning)) => {
                self.report(warning);
                // It is a warning as in cling, and yet the input did not run to its end.
                self.state().reporter.errors += 1;
            }
            Err(callbacks::Stop::Abrupt(abrupt)) => self.report_abrupt(abrupt, &place),
        }
        Err(Reported)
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
                self.error(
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
            Abrupt::Interrupted => _ = self.error(place, "interrupted"),
        }
    }
}
