//! The engine's compilers, and the script's leading `#include` lines that they started with.

use std::collections::HashMap;

use rayon::prelude::*;
use warplit_base::cache::Cache;
use warplit_base::records::{InputId, Place, Severity, Store};
use warplit_base::rendering::places_mut;
use warplit_base::settings::Settings;
use warplit_clang::{CompileError, Compilers, Flags, Input, Junction, Opening, Outputs, Unit};

use crate::pool::ForkServer;

pub(crate) struct Compilation {
    server: ForkServer,
    flags: Flags,
    pub(super) cache: Option<Cache>,
    /// Whether Ctrl-C ends a wait for the compilers.
    interruptible: bool,
    /// `None` until they have started, and if they cannot.
    compilers: Option<Compilers>,
    shared_includes: Vec<Input>,
    /// Shared includes are compiled under names that fit every script. These are their real places.
    aliases: HashMap<String, Place>,
}

/// What the compilers read as they started.
pub(super) struct Started {
    pub(super) outputs: Outputs,
    /// If not, the flags or the prelude were in error.
    pub(super) is_usable: bool,
    /// What is still to be compiled of the flags.
    pub(super) rest: Option<Input>,
}

fn count_errors(outputs: &Outputs) -> usize {
    let diagnostics = outputs
        .iter()
        .flat_map(|(_, output)| &output.report.diagnostics);
    diagnostics
        .filter(|found| found.severity == Severity::Error)
        .count()
}

impl Store for Compilation {
    fn roll_back(&mut self, first: InputId) {
        if let Some(compilers) = &mut self.compilers {
            compilers.roll_back(first);
        }
    }
}

impl Compilation {
    pub(crate) fn new(
        server: ForkServer,
        flags: Flags,
        settings: &Settings,
        interruptible: bool,
    ) -> Self {
        Self {
            server,
            flags,
            cache: settings.cache.clone(),
            interruptible,
            compilers: None,
            shared_includes: Vec::new(),
            aliases: HashMap::new(),
        }
    }

    pub(super) fn predefine(&mut self, definition: String) {
        self.flags.define(definition);
    }

    pub(super) fn has_started(&self) -> bool {
        self.compilers.is_some()
    }

    /// An include as an input that says nothing of the script that it stands in.
    pub(super) fn shareable(
        &mut self,
        id: InputId,
        text: &[u8],
        place: &Place,
        optimization: u8,
    ) -> Input {
        let name = format!("<include {id}>");
        self.aliases.insert(name.clone(), place.clone());
        Input {
            id,
            name,
            first_line: 1,
            text: text.into(),
            optimization,
            ..Input::default()
        }
    }

    /// Starts from a checkpoint that has read as many of `includes` as can be shared.
    pub(super) fn start(&mut self, mut includes: Vec<Input>) -> Result<Started, CompileError> {
        let Opening {
            mut compilers,
            mut outputs,
            includes: count,
            rest,
        } = Compilers::start(&self.server, &self.flags, self.cache.as_ref(), &includes)?;
        includes.truncate(count);
        if let Some(compilers) = &mut compilers {
            compilers.interruptible = self.interruptible;
        }
        (self.compilers, self.shared_includes) = (compilers, includes);
        self.restore_places(&mut outputs);
        Ok(Started {
            outputs,
            is_usable: self.has_started(),
            rest,
        })
    }

    pub(super) fn shared_ids(&self) -> Vec<InputId> {
        self.shared_includes.iter().map(|input| input.id).collect()
    }

    pub(super) fn place_of_last_shared_include(&self) -> Option<&Place> {
        self.aliases.get(&self.shared_includes.last()?.name)
    }

    /// If `first` is one of the shared includes, those before it.
    pub(super) fn shared_includes_before(&self, first: InputId) -> Option<Vec<Input>> {
        let count = self
            .shared_includes
            .iter()
            .position(|input| input.id >= first)?;
        Some(self.shared_includes[..count].to_vec())
    }

    /// `None` if there are no compilers.
    pub(super) fn compile(&mut self, input: Input) -> Option<Result<Outputs, CompileError>> {
        let compilers = self.compilers.as_mut()?;
        let again = self.flags.has_nvcc_rules().then(|| input.clone());
        let mut answer = match self.cache.as_ref().filter(|_| !self.interruptible) {
            Some(cache) => compilers.compile_or_resume(&self.server, &self.flags, cache, input),
            None => compilers.compile(input),
        };
        // nvcc includes <time.h>. A script gets it once it uses a name that it lacks,
        // so that until then it may have a `time` of its own.
        if let (Some(input), Ok(first)) = (again, &answer)
            && first.iter().any(|(_, output)| output.report.lacks_name)
            && let Ok(second) = compilers.compile(Input {
                implicit_headers: true,
                ..input
            })
            && count_errors(&second) < count_errors(first)
        {
            answer = Ok(second);
        }
        if let Ok(outputs) = &mut answer {
            self.restore_places(outputs);
        }
        Some(answer)
    }

    /// Compiles units side by side, with threads that are gone when it returns.
    pub(super) fn compile_units(&self, units: &[&Unit]) -> Vec<Result<Outputs, CompileError>> {
        let (server, flags, cache) = (&self.server, &self.flags, self.cache.as_ref());
        let compile = |unit: &&Unit| unit.compile(server, flags, cache);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = rayon::ThreadPoolBuilder::new().num_threads(units.len().clamp(1, cores));
        threads
            .build_scoped(rayon::ThreadBuilder::run, |pool| {
                pool.install(|| units.par_iter().with_max_len(1).map(compile).collect())
            })
            .unwrap_or_else(|_| units.iter().map(compile).collect())
    }

    pub(super) fn junction(&mut self, question: &Input, offset: usize) -> Junction {
        let answer = self
            .compilers
            .as_mut()
            .map(|it| it.junction(question, offset));
        // With no answer, compiling the input says what is wrong.
        answer.and_then(Result::ok).unwrap_or(Junction::Closed)
    }

    pub(super) fn is_worth_guessing(&self) -> bool {
        self.compilers
            .as_ref()
            .is_some_and(Compilers::is_worth_guessing)
    }

    pub(super) fn guess(&mut self, input: Input) {
        if let Some(compilers) = &mut self.compilers {
            compilers.guess(input);
        }
    }

    pub(super) fn close(&mut self) {
        self.compilers = None;
        self.server.close();
    }

    fn restore_places(&self, outputs: &mut Outputs) {
        let diagnostics = outputs
            .iter_mut()
            .flat_map(|(_, output)| &mut output.report.diagnostics);
        for place in diagnostics.flat_map(places_mut) {
            if let Some(real) = self.aliases.get(&place.file) {
                let column = std::mem::replace(place, real.clone()).column;
                place.column = column;
            }
        }
    }
}
