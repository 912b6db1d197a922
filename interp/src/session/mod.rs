//! One script, or one sitting at the prompt.
//!
//! Running code can call back into its session, so the state is in a cell that is never borrowed
//! across such a call.

mod callbacks;
mod commands;
mod evaluate;
mod execute;
mod listing;
mod loading;
mod redirect;
mod reporter;
mod save;
mod script;
mod start;
mod symbols;
mod undo;

use std::cell::{RefCell, RefMut};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use nix::sys::signal::Signal;

pub(crate) use commands::command_names;
pub(crate) use reporter::Reporter;
pub(crate) use script::Progress;

use crate::bridge::guard;
use crate::cache::Cache;
use crate::compile::flags::Flags;
use crate::compile::{Compilers, Input};
use crate::device::{self, Device, SharedCode, Target};
use crate::dialect::Namer;
use crate::host::{Jit, Libraries, Program};
use crate::input::History;
use crate::options::{Action, Options};
use crate::pool::{self, Origin};
use crate::records::{Diagnostic, Place};

/// How a script ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    #[default]
    Normal,
    Exited(u8),
    /// An input crashed. The script went on, and its status still says so.
    Crashed(Signal),
    /// The compilers could not start, or the output could not be written.
    Broken,
}

/// An input went wrong, and the user has been told why.
#[derive(Debug)]
pub(crate) struct Reported;

pub(crate) type Outcome<T = ()> = Result<T, Reported>;

struct Cuda {
    code: SharedCode,
    /// `None` when nothing is run.
    device: Option<Arc<dyn Device>>,
}

pub(crate) struct Session {
    pub(crate) options: Options,
    pub(crate) interactive: bool,
    flags: Flags,
    origin: Origin,
    cache: Option<Cache>,
    cuda: Option<Cuda>,
    state: RefCell<State>,
}

struct State {
    /// `None` until the first input.
    compilers: Option<Compilers>,
    /// The leading `#include` inputs that the compilers started with.
    shared_includes: Vec<Input>,
    program: Program,
    libraries: Libraries,
    reporter: Reporter,
    namer: Namer,
    journal: undo::Journal,
    redirections: redirect::Redirections,
    /// Where `.L` looks, each with the input that added it.
    folders: Vec<(u64, PathBuf)>,
    /// The name on the device of each stand-in, by its name on the host.
    stand_ins: std::collections::HashMap<String, String>,
    history: Option<History>,
    /// The inputs that had no error, for `.save`.
    typed: Vec<Vec<u8>>,
    next_id: u64,
    /// The input that is running.
    place: Place,
    optimization: u8,
    raw_input: bool,
    ending: Ending,
    done: bool,
}

impl Session {
    /// Starts what takes long and needs no input: the origin and the device.
    pub(crate) fn open(
        options: Options,
        flags: Flags,
        target: Option<Target>,
        folders: Vec<PathBuf>,
        mut reporter: Reporter,
        interactive: bool,
    ) -> Result<Rc<Self>, String> {
        let origin =
            Origin::open().map_err(|error| format!("cannot start the compilers: {error}"))?;
        let cache = Cache::from_environment()
            .filter(|_| !options.no_cache && !options.has_own_precompiled_header());
        let mut libraries = Libraries::new(&options.library_dirs);
        libraries.toolkit_folders = target
            .iter()
            .flat_map(|target| target.toolkit.library_dirs.clone())
            .collect();
        let open_cuda = |target| {
            let code = SharedCode::new(target);
            let device = (options.action == Action::Run)
                .then(|| device::open(options.device, code.clone(), cache.clone()));
            Ok::<_, String>(Cuda {
                code,
                device: device.transpose()?,
            })
        };
        let cuda = target.map(open_cuda).transpose()?;
        reporter.dialect = options.dialect;
        let state = State {
            compilers: None,
            shared_includes: Vec::new(),
            program: Program::new(pool::take_prepared_jit().map_or_else(Jit::new, Ok)?),
            libraries,
            reporter,
            namer: Namer::new(options.dialect),
            journal: undo::Journal::default(),
            redirections: redirect::Redirections::default(),
            folders: folders
                .into_iter()
                .chain(options.include_dirs.iter().cloned())
                .map(|folder| (0, folder))
                .collect(),
            stand_ins: std::collections::HashMap::new(),
            history: None,
            typed: Vec::new(),
            next_id: 1,
            place: Place::line_of("<command line>", 1),
            optimization: options.optimization,
            raw_input: false,
            ending: Ending::Normal,
            done: false,
        };
        let session = Rc::new(Self {
            options,
            interactive,
            flags,
            origin,
            cache,
            cuda,
            state: RefCell::new(state),
        });
        callbacks::attach(Some(session.clone()));
        Ok(session)
    }

    pub(crate) fn keep_history(&self, history: Option<History>) {
        self.state().history = history;
    }

    /// Runs the destructors, and then lets the device finish.
    pub(crate) fn close(&self) -> (Ending, Reporter) {
        if matches!(self.options.action, Action::Assembly | Action::Ir)
            && self.state().reporter.errors == 0
        {
            let _ = self.write_listing().map_err(|why| self.give_up(why));
        }
        self.run_destructors(0);
        if let Some(device) = self.device() {
            device.finish();
        }
        self.report_device_problems();
        guard::flush_streams();
        callbacks::attach(None);
        let mut state = self.state();
        if pool::may_be_reused()
            && state.ending == Ending::Normal
            && !state.libraries.any_loaded()
            && self.device().is_some_and(Device::recycle)
        {
            pool::allow_reuse();
        }
        state.libraries.unload_all();
        guard::flush_streams();
        state.redirections.restore();
        state.compilers = None;
        self.origin.close();
        (state.ending, std::mem::take(&mut state.reporter))
    }

    fn state(&self) -> RefMut<'_, State> {
        self.state.borrow_mut()
    }

    fn device(&self) -> Option<&dyn Device> {
        self.cuda.as_ref()?.device.as_deref()
    }

    fn report(&self, diagnostic: Diagnostic) {
        self.state().reporter.report(diagnostic);
    }

    fn error(&self, place: &Place, message: impl Into<String>) -> Reported {
        self.report(Diagnostic::error(place, message));
        Reported
    }

    /// Ends the script, for a reason that `-verify` cannot expect.
    fn give_up(&self, message: impl std::fmt::Display) -> Reported {
        reporter::say(&format!("warplit repl: error: {message}\n"));
        let mut state = self.state();
        (state.ending, state.done) = (Ending::Broken, true);
        Reported
    }

    fn report_device_problems(&self) {
        let problems = self
            .cuda
            .iter()
            .flat_map(|cuda| cuda.code.lock().take_problems());
        problems.for_each(|problem| self.report(problem));
    }
}

impl State {
    fn fresh_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id - 1
    }
}
