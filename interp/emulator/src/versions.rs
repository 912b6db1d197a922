//! Chooses the version of a kernel that a launch runs.
//!
//! A kernel is first compiled quickly, since most launches in a test take less time than optimising
//! them would. It is optimised for one size of block once it has run about as long as that takes,
//! even in the middle of a launch.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::Cpu;
use crate::loader::{CpuLoader, Versions};
use crate::lower::{Effort, Recipe, WATCHED};
use crate::run::{Compiled, Launch, Outcome, watch};
use crate::unpoisoned;
use crate::work::Kernel;

/// A launch of this many threads is optimised at once.
const MANY_THREADS: u64 = 1 << 22;
/// Or of this many, on tensor cores: such kernels often have a few blocks, which loop over the work.
const MANY_MULTIPLYING: u64 = 1 << 11;
/// What optimising is taken to cost: so much, and so much more for each instruction.
const LEAST_COST: Duration = Duration::from_millis(40);
const COST_PER_INSTRUCTION: Duration = Duration::from_micros(1500);
/// A warp of fewer threads gains nothing from vectors.
const MIN_LOCKSTEP_THREADS: u64 = 4;

impl Cpu {
    fn with_versions<T>(&self, kernel: &Kernel, work: impl FnOnce(&mut Versions) -> T) -> T {
        work(unpoisoned(self.loaded.lock()).versions(&kernel.compiled))
    }

    fn recipe_for(&self, kernel: &Kernel) -> Recipe {
        let is_spent = |versions: &mut Versions| versions.watched >= watch::BUDGET;
        let is_spent = !self.checks.thorough && self.with_versions(kernel, is_spent);
        let block = kernel.geometry.block;
        let is_wide = self
            .lockstep
            .unwrap_or(block.count() >= MIN_LOCKSTEP_THREADS);
        Recipe {
            effort: Effort::Full,
            lockstep: is_wide.then_some(block),
            checks: self.checks.without(if is_spent { &WATCHED } else { &[] }),
        }
    }

    /// How much longer the quick version should run.
    fn patience(&self, kernel: &Kernel, recipe: Recipe) -> Duration {
        let (geometry, size) = (kernel.geometry, kernel.compiled.shape.instructions);
        let many = match kernel.compiled.shape.uses_tensor_cores {
            true => MANY_MULTIPLYING,
            false => MANY_THREADS,
        };
        let is_large = geometry.grid.count().saturating_mul(geometry.block.count()) >= many;
        if is_large || self.lockstep == Some(true) || recipe.checks != self.checks {
            return Duration::ZERO;
        }
        let so_far = self.with_versions(kernel, |it| it.ran_for.get(&geometry.block).copied());
        (LEAST_COST + COST_PER_INSTRUCTION * size).saturating_sub(so_far.unwrap_or_default())
    }

    fn optimised(&self, kernel: &Kernel, recipe: Recipe) -> Option<Arc<Compiled>> {
        let known = self.with_versions(kernel, |versions| {
            let found = versions.optimised.iter().find(|(own, _)| *own == recipe);
            found.map(|(_, compiled)| compiled.clone())
        });
        known.or_else(|| {
            let compile = |loader: &mut CpuLoader, code: &_| {
                loader.version(
                    code,
                    (kernel.host_stub, &kernel.name),
                    &kernel.compiled,
                    recipe,
                )
            };
            let compiled = self.with_loader(compile)??;
            self.with_versions(kernel, |it| it.optimised.push((recipe, compiled.clone())));
            Some(compiled)
        })
    }

    /// Runs `launch`, which has the quick version of `kernel`.
    pub(crate) fn run_best_version(&self, kernel: &Kernel, mut launch: Launch) -> Outcome {
        launch.ledger.runtime = kernel.runtime.clone();
        let recipe = self.recipe_for(kernel);
        let patience = self.patience(kernel, recipe);
        if patience.is_zero()
            && let Some(better) = self.optimised(kernel, recipe)
        {
            launch.kernel = better;
        }
        let started = Instant::now();
        let when_due = || {
            let is_due = !patience.is_zero() && started.elapsed() > patience;
            is_due.then(|| self.optimised(kernel, recipe))?
        };
        let outcome = Arc::new(launch).run(&when_due);
        self.with_versions(kernel, |versions| {
            *versions.ran_for.entry(kernel.geometry.block).or_default() += started.elapsed();
            versions.watched += outcome.2.cost;
        });
        outcome
    }
}
