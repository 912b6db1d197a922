//! The device code of a script, shared between the session and whichever thread launches a kernel.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Target;
use crate::ir::{Library, Package};
use crate::records::{Diagnostic, Place};

pub(crate) struct Code {
    pub(crate) target: Target,
    pub(crate) library: Library,
    /// Rises whenever the library changes.
    pub(crate) generation: u64,
    /// The input that is running.
    pub(crate) place: Place,
    /// The name on the device of each kernel and variable, by the address of the host's stand-in.
    stand_ins: HashMap<usize, String>,
    problems: Vec<Diagnostic>,
}

#[derive(Clone)]
pub(crate) struct SharedCode(Arc<Mutex<Code>>);

impl SharedCode {
    pub(crate) fn new(target: Target) -> Self {
        Self(Arc::new(Mutex::new(Code {
            target,
            library: Library::default(),
            generation: 0,
            place: Place::line_of("", 0),
            stand_ins: HashMap::new(),
            problems: Vec::new(),
        })))
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Code> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Code {
    pub(crate) fn add(&mut self, input: u64, package: Package) {
        self.generation += u64::from(!package.symbols.is_empty());
        self.library.add(input, package);
    }

    pub(crate) fn remove_from(&mut self, input: u64) {
        let removed = self.library.remove_from(input);
        self.generation += u64::from(!removed.is_empty());
        // The old stand-ins stay callable through pointers, and must not reach a new namesake.
        self.stand_ins
            .retain(|_, name| removed.is_empty() || !removed.contains(name));
    }

    pub(crate) fn add_stand_in(&mut self, address: usize, name: String) {
        self.stand_ins.insert(address, name);
    }

    /// The kernel or variable that a pointer given to the runtime stands for.
    pub(crate) fn stood_for(&self, address: usize) -> Option<&str> {
        self.stand_ins.get(&address).map(String::as_str)
    }

    /// An error of the running input.
    pub(crate) fn fail(&mut self, message: String) {
        self.report(Diagnostic::error(&self.place, message));
    }

    /// Shown when the running input ends; once, however often it recurs until then.
    pub(crate) fn report(&mut self, problem: Diagnostic) {
        if !self
            .problems
            .iter()
            .any(|known| known.identity() == problem.identity())
        {
            self.problems.push(problem);
        }
    }

    pub(crate) fn take_problems(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.problems)
    }
}
