//! The host and device compilers of one script, which take each input side by side.

use std::io;

use super::flags::{Flags, Position};
use super::protocol::{Acquire, Greeting, Input, Recipe, Sharing, Unit};
use super::side::Compiler;
use crate::cache::Cache;
use crate::channel::Channel;
use crate::pool::Origin;
use crate::records::Side;
use crate::trace;

/// One unit for each side, the host's first.
pub(crate) type Units = Vec<(Side, Unit)>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum CompileError {
    #[error("the {} compiler crashed on this input", if *.0 == Side::Host { "host" } else { "device" })]
    Crashed(Side),
    #[error("interrupted")]
    Interrupted,
    #[error("cannot start a compiler: {0}")]
    Start(#[from] io::Error),
}

/// What the compilers had read when they started.
pub(crate) struct Opening {
    /// `None` if the flags or the prelude were in error.
    pub(crate) compilers: Option<Compilers>,
    pub(crate) units: Units,
    /// How many of the script's leading `#include` inputs are among them.
    pub(crate) includes: usize,
    /// What is still to be compiled of the flags.
    pub(crate) rest: Option<Input>,
}

pub(crate) struct Compilers {
    sides: Vec<(Side, Compiler)>,
    /// The live inputs since the start.
    log: Vec<Input>,
    pub(crate) interruptible: bool,
}

enum Refusal {
    Conflict,
    /// The recipe has an error, or cannot be shared.
    Unavailable,
    Broken(io::Error),
}

impl Compilers {
    /// Starts from the most widely shared checkpoint that gives the same state as a fresh compiler.
    pub(crate) fn start(
        origin: &Origin,
        flags: &Flags,
        cache: Option<&Cache>,
        includes: &[Input],
    ) -> Result<Opening, CompileError> {
        let _span = trace::span("wait for compilers");
        let mut count = includes
            .iter()
            .rposition(|include| !flags.is_slight(include))
            .map_or(0, |last| last + 1);
        let mut sharing = if cache.is_some() {
            Sharing::Shared
        } else {
            Sharing::Private
        };
        let mut conflicts = 0;
        loop {
            let positions = flags.positions(&includes[..count]);
            let position = positions
                .get(conflicts)
                .copied()
                .filter(|_| sharing == Sharing::Shared);
            let (recipes, rest) =
                flags.recipes(&includes[..count], position.unwrap_or(Position::First));
            match Self::acquire(
                origin,
                recipes,
                &rest.clone().unwrap_or_default(),
                cache,
                sharing,
            ) {
                Ok((None, _)) if count > 0 => count = 0,
                Ok((compilers, units)) => {
                    return Ok(Opening {
                        compilers,
                        units,
                        includes: count,
                        rest,
                    });
                }
                Err(Refusal::Conflict) => conflicts += 1,
                Err(Refusal::Unavailable) if count > 0 => count -= 1,
                Err(Refusal::Unavailable) if sharing == Sharing::Shared => {
                    sharing = Sharing::Private
                }
                Err(Refusal::Unavailable) => return Err(CompileError::Crashed(Side::Host)),
                Err(Refusal::Broken(error)) => return Err(error.into()),
            }
        }
    }

    fn acquire(
        origin: &Origin,
        recipes: Vec<Recipe>,
        additions: &Input,
        cache: Option<&Cache>,
        sharing: Sharing,
    ) -> Result<(Option<Self>, Units), Refusal> {
        let ask = |recipe: &Recipe, sharing| {
            let (recipe, additions) = (recipe.clone(), additions.clone());
            origin
                .acquire(Acquire {
                    recipe,
                    additions,
                    cache: cache.cloned(),
                    sharing,
                })
                .map_err(Refusal::Broken)
        };
        let channels: Vec<Channel> = recipes
            .iter()
            .map(|recipe| ask(recipe, sharing))
            .collect::<Result<_, _>>()?;
        let mut compilers = Self {
            sides: Vec::new(),
            log: Vec::new(),
            interruptible: false,
        };
        let mut all = Vec::new();
        for (recipe, mut channel) in recipes.iter().zip(channels) {
            let mut greeting = channel.receive::<Greeting<Vec<Unit>>>();
            if let Ok(Greeting::Stale) = greeting {
                channel = ask(recipe, Sharing::Renewed)?;
                greeting = channel.receive();
            }
            let units = match greeting {
                Ok(Greeting::Ready(units)) => units,
                Ok(Greeting::Conflict) => return Err(Refusal::Conflict),
                Ok(Greeting::Stale) | Err(_) => return Err(Refusal::Unavailable),
            };
            if !units.iter().any(|unit| unit.report.failed) {
                let compiler = Compiler::new(channel).map_err(|_| Refusal::Unavailable)?;
                compilers.sides.push((recipe.setup.side, compiler));
            }
            all.extend(units.into_iter().map(|unit| (recipe.setup.side, unit)));
        }
        Ok((
            (compilers.sides.len() == recipes.len()).then_some(compilers),
            all,
        ))
    }

    /// Compiles an input, which stays on both sides unless either rejects it.
    pub(crate) fn compile(&mut self, mut input: Input) -> Result<Units, CompileError> {
        let _span = trace::span("wait for compile");
        let outcome = self.exchange(&input);
        match &outcome {
            Ok(units) if units.iter().all(|(_, unit)| !unit.report.failed) => {
                input.pinned = units
                    .iter()
                    .flat_map(|(_, unit)| unit.files.iter().cloned())
                    .collect();
                self.log.push(input);
            }
            _ => self.remove_from(input.id),
        }
        outcome
    }

    /// Forgets the input with that number, and all later ones.
    pub(crate) fn remove_from(&mut self, id: u64) {
        self.log
            .truncate(self.log.partition_point(|input| input.id < id));
        for (_, compiler) in &mut self.sides {
            compiler.rewind(self.log.len());
        }
    }

    fn exchange(&mut self, input: &Input) -> Result<Units, CompileError> {
        for (_, compiler) in &mut self.sides {
            compiler.send(&self.log, input)?;
        }
        let receive =
            |(side, compiler): &mut (Side, Compiler)| match compiler.receive(self.interruptible) {
                Ok(unit) => Ok((*side, unit)),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {
                    Err(CompileError::Interrupted)
                }
                Err(_) => Err(CompileError::Crashed(*side)),
            };
        self.sides.iter_mut().map(receive).collect()
    }
}
