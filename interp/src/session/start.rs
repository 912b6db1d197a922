//! Starts the compilers, from a checkpoint that has read the script's leading `#include` lines.

use std::collections::VecDeque;
use std::io;

use super::script::Queued;
use super::{Ending, Outcome, Reporter, Session};
use crate::compile::{Compilers, Input, Opening, Units};
use crate::input::{PieceKind, Reader};

/// Past this many, leading includes are ordinary inputs.
const MOST_SHARED_INCLUDES: usize = 64;

fn is_leading(queued: &Queued) -> bool {
    matches!(queued.piece.kind, PieceKind::Comments | PieceKind::Include)
}

impl Session {
    /// Reads ahead into `queue`, and marks the inputs in it that the compilers have read.
    pub(super) fn start(
        &self,
        queue: &mut VecDeque<Queued>,
        reader: &mut Reader,
    ) -> io::Result<()> {
        while !self.interactive && queue.back().is_none_or(is_leading) {
            let Some(piece) = reader.next()? else { break };
            queue.push_back(piece.into());
        }
        let mut includes = Vec::new();
        for queued in queue.iter_mut().take_while(|queued| is_leading(queued)) {
            queued.place = Some(self.state().namer.place(&queued.piece, false));
            if queued.piece.kind == PieceKind::Include && includes.len() < MOST_SHARED_INCLUDES {
                includes.push(queued);
            }
        }
        let inputs = includes.iter().map(|it| self.shareable(it)).collect();
        self.load_libraries_of_flags();
        let _ = self.start_compilers(inputs, |units| self.report_units(units));
        for (queued, input) in includes.into_iter().zip(&self.state().shared_includes) {
            queued.shared_as = Some(input.id);
        }
        Ok(())
    }

    /// Starts again with fewer includes, of which the user has heard all there is to say.
    pub(super) fn restart_compilers(&self, includes: Vec<Input>) -> Outcome {
        self.start_compilers(includes, |_| {})
    }

    /// An include as an input that says nothing of the script that it stands in.
    fn shareable(&self, include: &Queued) -> Input {
        let mut state = self.state();
        let id = state.fresh_id();
        let name = format!("<include {id}>");
        let alias = include.place.clone().map(|place| (name.clone(), place));
        state.reporter.aliases.extend(alias);
        Input {
            id,
            name,
            first_line: 1,
            text: include.piece.text.clone(),
            optimization: self.options.optimization,
            ..Input::default()
        }
    }

    fn load_libraries_of_flags(&self) {
        let place = self.state().place.clone();
        let load = |name: &String| self.load_library_named(name, &place);
        if self.options.libraries.iter().try_for_each(load).is_err() {
            self.state().ending = Ending::Broken;
        }
    }

    fn start_compilers(&self, mut includes: Vec<Input>, report: impl FnOnce(&Units)) -> Outcome {
        let Opening {
            compilers,
            units,
            includes: count,
            rest,
        } = Compilers::start(&self.origin, &self.flags, self.cache.as_ref(), &includes)
            .map_err(|error| self.give_up(error))?;
        includes.truncate(count);
        let Some(mut compilers) = compilers else {
            // Not a diagnostic of the script's, so -verify must not swallow it.
            Reporter::default().compiled(units.iter().map(|(side, unit)| (*side, &unit.report)));
            return Err(self.give_up("Clang cannot start with these flags"));
        };
        report(&units);
        compilers.interruptible = self.interactive;
        if let Some(rest) = rest {
            let id = self.state().fresh_id();
            let answer = compilers.compile(Input { id, ..rest });
            self.report_units(&answer.map_err(|error| self.give_up(error))?);
        }
        let place = {
            let mut state = self.state();
            // The headers' initialisers run together, so a fault in them is blamed on the last.
            let last = includes.last().map(|last| &last.name);
            let last = last.and_then(|name| state.reporter.aliases.get(name));
            let place = last.unwrap_or(&state.place).clone();
            (state.compilers, state.shared_includes) = (Some(compilers), includes);
            place
        };
        self.install(0, units, &place)
    }
}
