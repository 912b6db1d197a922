//! Links and runs the host code of an input.
#![allow(unsafe_code)]

use std::rc::Rc;

use warplit_base::facts::Facts;
use warplit_base::records::{Diagnostic, InputId, Place};
use warplit_base::rendering::render;
use warplit_base::sites::with_frames;
use warplit_base::trace;
use warplit_clang::Report;
use warplit_host::guard::{self, Abrupt, Call};
use warplit_host::print::Printer;
use warplit_host::{LinkError, destructors};
use warplit_llvm::Package;

use super::callbacks::{self, Stop};
use super::device_memory::DeviceView;
use super::host::Linked;
use super::{Client, Ending, Engine, Event, Fault, Outcome, Reported};
use crate::dialect::Unresolved;

/// What the host is to run for an input. Clang made each of its functions, and none takes anything.
#[derive(Default)]
pub(super) struct Work {
    pub(super) functions: Vec<String>,
    pub(super) finalizers: Vec<String>,
    value: Option<Facts>,
}

impl Work {
    pub(super) fn take_from(&mut self, package: &mut Package) {
        self.functions.append(&mut package.initializers);
        self.finalizers.append(&mut package.finalizers);
    }

    pub(super) fn take_statements(&mut self, mut report: Report) {
        self.functions.append(&mut report.statements);
        self.value = report.value;
    }
}

impl Engine {
    pub(super) fn run(
        &mut self,
        client: &mut dyn Client,
        id: InputId,
        work: Work,
        place: &Place,
    ) -> Outcome {
        let dialect = self.policy.dialect;
        if let Some(why) = work
            .value
            .as_ref()
            .and_then(|facts| dialect.refusal_to_print(facts))
        {
            return Err(client.error(place, &why));
        }
        let printing = work.value.iter().flat_map(Facts::functions);
        let own = work.functions.iter().chain(&work.finalizers);
        let roots: Vec<_> = own.map(String::as_str).chain(printing).collect();
        if roots.is_empty() {
            return Ok(());
        }
        let Linked {
            addresses: linked,
            initializers,
        } = self.link_host(client, &roots, place)?;
        // SAFETY: the functions of `Work` take nothing.
        let call = |name: &String| unsafe { Call::new(linked[name], 0) };
        for finalizer in &work.finalizers {
            destructors::add(id, call(finalizer));
        }
        let calls: Vec<_> = initializers
            .iter()
            .chain(&work.functions)
            .map(call)
            .collect();
        let printer = work.value.map(|facts| {
            client.event(Event::WillPrint);
            let device = self.stores.device.clone().zip(self.device.clone());
            let device = device.map(|(code, device)| Box::new(DeviceView { code, device }) as _);
            // SAFETY: its functions are linked, and only the code made for these facts calls it.
            Rc::new(unsafe { Printer::new(facts, linked, dialect.enumerators(), device) })
        });
        // An input can run inside another, through gCling.
        let outer_place = self.enter(place.clone());
        let outer_input = destructors::set_running(id);
        let outer_printer = callbacks::set_printer(printer);
        let outcome = calls
            .into_iter()
            .try_for_each(|call| self.call(client, call));
        callbacks::end_if_forked(outcome.is_err().into());
        self.device.iter().for_each(|device| device.end_input());
        self.report_device_problems(client);
        self.enter(outer_place);
        destructors::set_running(outer_input);
        callbacks::set_printer(outer_printer);
        match self.ending {
            // What `exit` leaves is destroyed with everything else, in order.
            Ending::Exited(_) => Ok(()),
            _ => outcome,
        }
    }

    pub(super) fn link_host(
        &mut self,
        client: &mut dyn Client,
        roots: &[&str],
        place: &Place,
    ) -> Outcome<Linked> {
        let (code, device) = (self.stores.device.as_ref(), self.device.as_deref());
        match self
            .stores
            .host
            .link(roots, self.policy.optimization, code, device)
        {
            Ok(linked) => Ok(linked),
            Err(LinkError::Unresolved(symbols)) => {
                Err(self.report_unresolved(client, symbols, place))
            }
            Err(error) => Err(client.error(place, &error)),
        }
    }

    pub(super) fn report_unresolved(
        &self,
        client: &mut dyn Client,
        symbols: Vec<String>,
        place: &Place,
    ) -> Reported {
        for symbol in symbols {
            let missing = Unresolved {
                library: self.libraries().suggest(&symbol),
                users: self.stores.host.program().library().files_using(&symbol),
                symbol,
            };
            client.event(Event::Fault(place, Fault::Unresolved(missing)));
        }
        Reported
    }

    pub(super) fn run_destructors(&mut self, client: &mut dyn Client, first: InputId) {
        while let Some((input, destructor)) = destructors::pop_from(first) {
            // What goes wrong in it is blamed on the input that made the object.
            let outer = self
                .stores
                .journal
                .place_of(input)
                .map(|place| self.enter(place));
            let _ = self.call(client, destructor);
            if let Some(place) = outer {
                self.enter(place);
            }
        }
    }

    /// Makes `place` the one to blame, and returns the one that was.
    fn enter(&mut self, place: Place) -> Place {
        let crash = Diagnostic::error(&place, "the program aborted or crashed in this input");
        guard::set_last_words(&render(&crash, false));
        if let Some(code) = &self.stores.device {
            code.lock().place.clone_from(&place);
        }
        std::mem::replace(&mut self.place, place)
    }

    /// Calls the script's code, and fails unless it returns.
    fn call(&mut self, client: &mut dyn Client, call: Call) -> Outcome {
        let span = trace::span("run");
        let outcome = callbacks::lend(self, client, || call.run());
        drop(span);
        self.report_device_problems(client);
        match callbacks::take_stop().map_or(outcome.map_err(Stop::Abrupt), Err) {
            Ok(()) => return Ok(()),
            Err(Stop::BadPointer(warning)) => {
                client.event(Event::Fault(&self.place, Fault::BadPointer(warning)))
            }
            Err(Stop::Abrupt(abrupt)) => self.report_abrupt(client, abrupt),
        }
        Err(Reported)
    }

    fn report_abrupt(&mut self, client: &mut dyn Client, abrupt: Abrupt) {
        match abrupt {
            Abrupt::Threw {
                type_name,
                what,
                frames,
            } => {
                client.event(Event::Fault(
                    &self.place,
                    Fault::Uncaught {
                        type_name,
                        what,
                        frames,
                    },
                ));
            }
            Abrupt::Crashed {
                signal,
                address,
                frames,
            } => {
                let cause = self
                    .device
                    .as_ref()
                    .and_then(|device| device.explain_crash(address));
                let cause = cause.unwrap_or_else(|| {
                    format!("this input crashed with {signal} at address {address:#x}")
                });
                let error = Diagnostic::error(&self.place, cause);
                client.event(Event::Diagnostic(with_frames(error, &frames)));
                self.ending = Ending::Crashed(signal);
            }
            Abrupt::Exited(status) => {
                self.done = true;
                if status != 0 || self.ending == Ending::Normal {
                    self.ending = Ending::Exited(status);
                }
            }
            Abrupt::Interrupted => _ = client.error(&self.place, &"interrupted"),
        }
    }
}
