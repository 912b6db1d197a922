//! A slow `#include` or `.L` after other inputs, which goes through a checkpoint too.
//!
//! Its checkpoint has read all of the script so far. So it serves every run until something above
//! the include is edited.

use warplit_base::cache::{self, Cache};
use warplit_base::trace;

use crate::flags::Flags;
use crate::hoisting::is_of_toolkit;
use crate::leading::included;
use crate::pair::{Attempt, CompileError, CompilerSource, Compilers, Outputs, cost};
use crate::protocol::{Input, Recipe, Sharing};

/// Each is a process on the way to the checkpoint.
const MAX_EARLIER_INPUTS: usize = 32;

impl Compilers {
    /// As [`Self::compile`], but an include that is worth it is shared and cached.
    pub fn compile_or_resume(
        &mut self,
        server: &dyn CompilerSource,
        flags: &Flags,
        cache: &Cache,
        input: Input,
    ) -> Result<Outputs, CompileError> {
        if !self.may_resume(flags, &input) {
            return self.compile(input);
        }
        let setups = Vec::from_iter(self.recipes.iter().map(|recipe| &recipe.setup));
        let key = cache::key("slow include", &(setups, &input.text));
        let was_slow = cache.get::<bool>(key);
        let resumed = (was_slow != Some(false)).then(|| self.resume(server, cache, &input));
        let outputs = match resumed.flatten() {
            Some(outputs) => outputs,
            None => self.compile(input)?,
        };
        // After an edit above it, the start of the script is parsed again too.
        let is_slow = 2 * cost(&outputs) > self.start_cost;
        if was_slow != Some(is_slow) {
            cache.put(key, &is_slow);
        }
        Ok(outputs)
    }

    fn may_resume(&self, flags: &Flags, input: &Input) -> bool {
        let text = std::str::from_utf8(&input.text).unwrap_or_default();
        let Some((_, name, _)) = included(text.trim()).filter(|_| !text.trim().contains('\n'))
        else {
            return false;
        };
        // A redefinition names its place in one compiler's own terms.
        let mut inputs = self.log.iter().chain([input]);
        self.log.len() <= MAX_EARLIER_INPUTS
            && inputs.all(|input| input.hide.is_empty())
            && (is_of_toolkit(name) || flags.find(input).is_some())
            && !flags.is_trivial_include(input)
    }

    fn resume(
        &mut self,
        server: &dyn CompilerSource,
        cache: &Cache,
        input: &Input,
    ) -> Option<Outputs> {
        let _span = trace::span("wait for compilers");
        // Only a pragma reads the variables, and no checkpoint has one.
        let lasting = |input: &Input| {
            let mut step = input.clone();
            step.environment
                .iter_mut()
                .for_each(|own| own.variables.clear());
            step
        };
        let extended = |recipe: &Recipe| {
            let mut recipe = recipe.clone();
            recipe
                .steps
                .extend(self.log.iter().chain([input]).map(lasting));
            recipe
        };
        let attempt = Attempt {
            server,
            cache: Some(cache),
            sharing: Sharing::Shared,
            persists: true,
            additions: Input::default(),
        };
        let recipes = Vec::from_iter(self.recipes.iter().map(extended));
        let (compilers, mut all) = attempt.run(&recipes).ok()?;
        let mut outputs = Outputs::new();
        self.rewind();
        for ((side, own), (_, new)) in self.sides.iter_mut().zip(compilers?.sides) {
            own.adopt(new, self.log.len() + 1);
            outputs.extend(all.extract_if(.., |(other, _)| other == side).last());
        }
        self.commit(input.clone(), &outputs);
        self.restore_places(&mut outputs);
        Some(outputs)
    }
}
