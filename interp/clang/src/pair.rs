//! The host and device compilers of one script, which take each input side by side.

use std::io;
use std::time::Duration;

use crate::flags::{Flags, Position};
use crate::hoisting::{Arrangement, arrange};
use crate::protocol::{Acquire, Greeting, Input, Junction, Mode, Output, Recipe, Sharing};
use crate::side::Compiler;
use warplit_base::cache::Cache;
use warplit_base::channel::Channel;
use warplit_base::records::{InputId, Place, Side, Store};
use warplit_base::rendering::places_mut;
use warplit_base::trace;

/// A wrong guess at the next input costs a rollback, so this many must go well before one is made.
const STREAK_BEFORE_GUESSING: usize = 32;

/// One answer for each side, the host's first.
pub type Outputs = Vec<(Side, Output)>;

/// Whether either side met an error.
pub fn has_failed(outputs: &Outputs) -> bool {
    outputs.iter().any(|(_, output)| output.report.failed)
}

/// The processor time that they took together.
pub(crate) fn cost(outputs: &Outputs) -> Duration {
    outputs.iter().map(|(_, output)| output.cost).sum()
}

/// Why an input got no answer.
#[derive(Debug, thiserror::Error)]
pub enum CompileError {
    /// Clang died.
    #[error("the {} compiler crashed on this input", if *.0 == Side::Host { "host" } else { "device" })]
    Crashed(Side),
    /// Ctrl-C ended the wait.
    #[error("interrupted")]
    Interrupted,
    /// No process could be had.
    #[error("cannot start a compiler: {0}")]
    Start(#[from] io::Error),
}

/// Where compilers come from: a fork server.
pub trait CompilerSource {
    /// The channel on which the new compiler will send its first message.
    fn acquire(&self, request: Acquire) -> io::Result<Channel>;

    /// Whether other scripts get their compilers here too.
    fn is_shared(&self) -> bool;
}

/// What the compilers had read when they started.
pub struct Opening {
    /// `None` if the flags or the prelude were in error.
    pub compilers: Option<Compilers>,
    /// For each input that they read, one from each side.
    pub outputs: Outputs,
    /// How many of the script's leading `#include` inputs are among them.
    pub includes: usize,
    /// What is still to be compiled of the flags.
    pub rest: Option<Input>,
}

/// A script's compilers, which have read the same inputs.
pub struct Compilers {
    pub(crate) sides: Vec<(Side, Compiler)>,
    /// What they started with, and how long that took to compile.
    pub(crate) recipes: Vec<Recipe>,
    pub(crate) start_cost: Duration,
    /// The places that the headers which were moved stand for.
    aliases: Vec<(String, Place)>,
    /// The live inputs since the start.
    pub(crate) log: Vec<Input>,
    /// The input that the compilers are working on before its turn.
    guess: Option<Input>,
    /// The inputs since the last rollback.
    streak: usize,
    /// Whether Ctrl-C ends the wait for them.
    pub interruptible: bool,
}

/// Why a checkpoint gave no compiler.
pub(crate) enum Refusal {
    /// The script's flags would have changed what it read.
    Conflict,
    /// The recipe has an error, or cannot be shared.
    Unavailable,
    Broken(io::Error),
}

/// One attempt to get a compiler for each side.
pub(crate) struct Attempt<'a> {
    pub(crate) server: &'a dyn CompilerSource,
    pub(crate) cache: Option<&'a Cache>,
    pub(crate) sharing: Sharing,
    pub(crate) persists: bool,
    /// What the script will add to the recipes.
    pub(crate) additions: Input,
}

impl Attempt<'_> {
    /// The sides start side by side. There are no compilers if either met an error.
    pub(crate) fn run(&self, recipes: &[Recipe]) -> Result<(Option<Compilers>, Outputs), Refusal> {
        let channels: Vec<Channel> = recipes
            .iter()
            .map(|recipe| self.ask(recipe, self.sharing))
            .collect::<Result<_, _>>()?;
        let (mut sides, mut all) = (Vec::new(), Vec::new());
        for (recipe, channel) in recipes.iter().zip(channels) {
            let (compiler, outputs) = self.greet(recipe, channel)?;
            sides.push(compiler.map(|compiler| (recipe.setup.side, compiler)));
            all.extend(
                outputs
                    .into_iter()
                    .map(|output| (recipe.setup.side, output)),
            );
        }
        let compilers = Option::from_iter(sides).map(|sides| Compilers {
            sides,
            recipes: recipes.into(),
            start_cost: cost(&all),
            aliases: Vec::new(),
            log: Vec::new(),
            guess: None,
            streak: 0,
            interruptible: false,
        });
        Ok((compilers, all))
    }

    fn ask(&self, recipe: &Recipe, sharing: Sharing) -> Result<Channel, Refusal> {
        let request = Acquire {
            recipe: recipe.clone(),
            additions: self.additions.clone(),
            cache: self.cache.cloned(),
            sharing,
            persists: self.persists,
        };
        self.server.acquire(request).map_err(Refusal::Broken)
    }

    fn greet(
        &self,
        recipe: &Recipe,
        mut channel: Channel,
    ) -> Result<(Option<Compiler>, Vec<Output>), Refusal> {
        let mut greeting = channel.receive_with::<Greeting<Vec<Output>>>();
        if let Ok((Greeting::Stale, _)) = greeting {
            channel = self.ask(recipe, Sharing::Renewed)?;
            greeting = channel.receive_with();
        }
        let (outputs, checkpoint) = match greeting {
            Ok((Greeting::Ready(outputs), mut fds)) => (outputs, fds.pop().map(Channel::from)),
            Ok((Greeting::Conflict, _)) => return Err(Refusal::Conflict),
            Ok((Greeting::Stale, _)) | Err(_) => return Err(Refusal::Unavailable),
        };
        if outputs.iter().any(|output| output.report.failed) {
            return Ok((None, outputs));
        }
        let compiler = Compiler::new(channel, checkpoint).map_err(|_| Refusal::Unavailable)?;
        Ok((Some(compiler), outputs))
    }
}

impl Store for Compilers {
    fn roll_back(&mut self, first: InputId) {
        self.log
            .truncate(self.log.partition_point(|input| input.id < first));
        self.rewind();
    }
}

impl Compilers {
    /// Starts from the most widely shared checkpoint that gives the same state as a fresh compiler.
    /// Each refusal costs some sharing: the flags move earlier, then includes are left to the
    /// script, and in the end the compilers are its own.
    pub fn start(
        server: &dyn CompilerSource,
        flags: &Flags,
        cache: Option<&Cache>,
        includes: &[Input],
    ) -> Result<Opening, CompileError> {
        let _span = trace::span("wait for compilers");
        let mut count = includes
            .iter()
            .rposition(|include| !flags.is_trivial_include(include))
            .map_or(0, |last| last + 1);
        let mut sharing = cache.map_or(Sharing::Private, |_| Sharing::Shared);
        let mut conflicts = 0;
        loop {
            let Arrangement { steps, aliases } = arrange(flags, &includes[..count]);
            let position = match flags.positions(&steps).get(conflicts) {
                Some(&position) if sharing == Sharing::Shared => position,
                _ => Position::First,
            };
            let (recipes, rest) = flags.recipes(&steps, position);
            let attempt = Attempt {
                server,
                cache,
                sharing,
                persists: count == 0 || flags.persists_includes,
                additions: Input {
                    mode: if flags.is_for_unit {
                        Mode::Unit
                    } else {
                        Mode::Declarations
                    },
                    ..rest.clone().unwrap_or_default()
                },
            };
            match attempt.run(&recipes) {
                // An include in error is compiled as an ordinary input, which can be rejected.
                Ok((None, _)) if count > 0 => count = 0,
                Ok((mut compilers, mut outputs)) => {
                    if let Some(compilers) = &mut compilers {
                        compilers.aliases = aliases;
                        compilers.restore_places(&mut outputs);
                    }
                    return Ok(Opening {
                        compilers,
                        outputs,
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

    /// Compiles an input, which stays on both sides unless either rejects it.
    pub fn compile(&mut self, input: Input) -> Result<Outputs, CompileError> {
        let _span = trace::span("wait for compile");
        let mut outcome = self.exchange(&input);
        match &mut outcome {
            Ok(outputs) if !has_failed(outputs) => self.commit(input, outputs),
            _ => self.roll_back(input.id),
        }
        outcome
            .iter_mut()
            .for_each(|outputs| self.restore_places(outputs));
        outcome
    }

    pub(crate) fn commit(&mut self, mut input: Input, outputs: &Outputs) {
        input.pinned = outputs
            .iter()
            .flat_map(|(_, output)| output.files.iter().cloned())
            .collect();
        let reports = outputs.iter().map(|(_, output)| &output.report);
        let probing = reports.filter(|report| report.probes_files);
        input.absent = probing
            .flat_map(|report| report.files_missing.clone())
            .collect();
        self.log.push(input);
        self.streak += 1;
    }

    pub(crate) fn restore_places(&self, outputs: &mut Outputs) {
        let diagnostics = outputs
            .iter_mut()
            .flat_map(|(_, output)| &mut output.report.diagnostics);
        for place in diagnostics.flat_map(places_mut) {
            if let Some((_, real)) = self.aliases.iter().find(|(name, _)| *name == place.file) {
                let column = std::mem::replace(place, real.clone()).column;
                place.column = column;
            }
        }
    }

    /// Asks one side about the place `offset` in an input's text. No state changes.
    pub fn junction(&mut self, question: &Input, offset: usize) -> io::Result<Junction> {
        if self.guess.is_some() {
            self.rewind();
        }
        let (_, compiler) = self.sides.first_mut().ok_or(io::ErrorKind::NotConnected)?;
        compiler.junction(&self.log, question, offset)
    }

    /// Whether so many inputs have gone well that the next is worth compiling early.
    pub fn is_worth_guessing(&self) -> bool {
        self.streak >= STREAK_BEFORE_GUESSING
    }

    /// Starts on what is likely to be the next input. It counts only if `compile` gets the same.
    pub fn guess(&mut self, input: Input) {
        match self.send(&input) {
            Ok(()) => self.guess = Some(input),
            Err(_) => self.rewind(),
        }
    }

    /// Drops whatever has seen more than the log.
    pub(crate) fn rewind(&mut self) {
        (self.guess, self.streak) = (None, 0);
        for (_, compiler) in &mut self.sides {
            compiler.rewind(self.log.len());
        }
    }

    fn send(&mut self, input: &Input) -> io::Result<()> {
        let mut compilers = self.sides.iter_mut();
        compilers.try_for_each(|(_, compiler)| compiler.send(&self.log, input))
    }

    fn exchange(&mut self, input: &Input) -> Result<Outputs, CompileError> {
        if self.guess.as_ref().is_some_and(|guess| guess != input) {
            self.rewind();
        }
        if self.guess.take().is_none() {
            self.send(input)?;
        }
        let receive =
            |(side, compiler): &mut (Side, Compiler)| match compiler.receive(self.interruptible) {
                Ok(output) => Ok((*side, output)),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {
                    Err(CompileError::Interrupted)
                }
                Err(_) => Err(CompileError::Crashed(*side)),
            };
        self.sides.iter_mut().map(receive).collect()
    }
}
