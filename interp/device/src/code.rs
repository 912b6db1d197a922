//! The device code of a script, shared between the engine and whichever thread launches a kernel.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use warplit_base::records::{Diagnostic, InputId, Place, Store};
use warplit_base::target::Target;
use warplit_llvm::{Kind, Library, Package};

/// The device side of all live inputs.
pub struct Code {
    /// What it is compiled for.
    pub target: Target,
    /// Its definitions.
    pub library: Library,
    /// Rises whenever the library changes.
    pub(crate) generation: u64,
    /// The input that is running.
    pub place: Place,
    /// The name on the device of each kernel and variable, by the address of its host stub.
    host_stubs: HashMap<usize, String>,
    /// The sizes of the variables among those, as far as they have been asked for.
    stub_sizes: HashMap<usize, usize>,
    problems: Vec<Diagnostic>,
    /// Set for a whole program, which has no end of an input to wait for. It shows a problem.
    program: Option<fn(&Diagnostic)>,
}

/// [`Code`] behind a lock.
#[derive(Clone)]
pub struct SharedCode(Arc<Mutex<Code>>);

impl SharedCode {
    /// With no code yet.
    pub fn new(target: Target) -> Self {
        Self(Arc::new(Mutex::new(Code::new(target))))
    }

    /// Waits for the lock.
    pub fn lock(&self) -> MutexGuard<'_, Code> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store for Code {
    fn roll_back(&mut self, first: InputId) {
        let removed = self.library.remove_from(first);
        self.generation += u64::from(!removed.is_empty());
        // The old host stubs stay callable through pointers, and must not reach a new namesake.
        self.host_stubs
            .retain(|_, name| removed.is_empty() || !removed.contains(name));
    }
}

impl Code {
    pub(crate) fn new(target: Target) -> Self {
        Self {
            target,
            library: Library::default(),
            generation: 0,
            place: Place::line_of("", 0),
            host_stubs: HashMap::new(),
            stub_sizes: HashMap::new(),
            problems: Vec::new(),
            program: None,
        }
    }

    /// Takes an input's device code.
    pub fn add(&mut self, input: InputId, package: Package) {
        self.generation += u64::from(!package.symbols.is_empty());
        self.library.add(input, package);
    }

    /// Says that host code has `address` for the kernel or variable `name`.
    pub fn add_host_stub(&mut self, address: usize, name: String) {
        self.host_stubs.insert(address, name);
    }

    /// The kernel or variable that a pointer given to the runtime stands for.
    pub fn name_of_stub(&self, address: usize) -> Option<&str> {
        self.host_stubs.get(&address).map(String::as_str)
    }

    /// The variable whose host stub holds `address`, and the offset in it. The host shares a
    /// managed variable, which so has no stub.
    pub fn variable_at(&mut self, address: usize) -> Option<(String, usize)> {
        let below = self.host_stubs.iter().filter(|(stub, _)| **stub <= address);
        let (&stub, name) = below.max_by_key(|(stub, _)| **stub)?;
        let symbol = self.library.get(name)?;
        if symbol.managed || !matches!(symbol.kind, Kind::Variable | Kind::Constant) {
            return None;
        }
        if !self.stub_sizes.contains_key(&stub) {
            self.stub_sizes
                .insert(stub, self.image(name).ok()?.bytes.len());
        }
        (address - stub < self.stub_sizes[&stub]).then(|| (name.clone(), address - stub))
    }

    /// How many kernels and variables linked host code names.
    pub fn stub_count(&self) -> usize {
        self.host_stubs.len()
    }

    /// The kernels among those, each with its host stub.
    pub fn linked_kernels(&self) -> impl Iterator<Item = (usize, &str)> {
        let is_kernel = |name: &str| {
            self.library
                .get(name)
                .is_some_and(|symbol| symbol.kind == Kind::Kernel)
        };
        let all = self
            .host_stubs
            .iter()
            .map(|(&stub, name)| (stub, name.as_str()));
        all.filter(move |(_, name)| is_kernel(name))
    }

    /// An error of the running input.
    pub fn fail(&mut self, why: impl ToString) {
        self.report(Diagnostic::error(&self.place, why.to_string()));
    }

    /// Shown when the running input ends; once, however often it recurs until then.
    pub fn report(&mut self, problem: Diagnostic) {
        if !self
            .problems
            .iter()
            .any(|known| known.identity() == problem.identity())
        {
            self.program.iter().for_each(|show| show(&problem));
            self.problems.push(problem);
        }
    }

    /// From now on the code is a whole program's, and each problem goes to `show` at once.
    pub fn belong_to_program(&mut self, show: fn(&Diagnostic)) {
        self.program = Some(show);
    }

    /// Whether a fault that the runtime reports is for the code's own error handling alone.
    pub fn handles_faults(&self) -> bool {
        self.program.is_some()
    }

    /// What was reported since the last call.
    pub fn take_problems(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.problems)
    }
}
