//! The life of a process that has read the start of some scripts, and forks a compiler for each.

use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};

use crate::frontend::Frontend;
use crate::manifest::Manifest;
use crate::protocol::{Greeting, Input, Mode, Output, Recipe, Resumed, Setup, Wake};
use crate::worker;
use warplit_base::cache::{Cache, Key};
use warplit_base::channel::Channel;
use warplit_base::{process, trace};

/// How long the system's headers are taken to stay as they were.
const SYSTEM_HEADERS_REST: Duration = Duration::from_secs(2);

/// What a child of the fork server is to become.
pub struct Startup {
    pub(crate) recipe: Recipe,
    pub(crate) socket: Channel,
    pub(crate) role: Role,
}

pub(crate) enum Role {
    PrivateCompiler,
    ParsedCheckpoint,
    CachedCheckpoint(Cache),
}

/// A checkpoint on disk.
#[derive(Serialize, Deserialize)]
struct Entry {
    header: Key,
    manifest: Manifest,
    resumed: Resumed,
    /// What parsing gave, and loading the header does not.
    outputs: Vec<Output>,
}

struct Checkpoint {
    frontend: Frontend,
    outputs: Vec<Output>,
    manifest: Manifest,
    reads_user_folders: bool,
    /// Whether it has read the first lines of a unit, and made no package of them.
    is_inside_unit: bool,
    /// Whether a header that it starts with has statements, which no script would run in their turn.
    has_stray_statements: bool,
    checked: Instant,
}

impl Startup {
    /// Turns this process into a compiler or a checkpoint.
    pub fn run(self) -> ! {
        // Children are reaped as they end, and a crash of Clang's leaves no core file.
        process::ignore_signal(Signal::SIGCHLD, true);
        let _ = nix::sys::resource::setrlimit(nix::sys::resource::Resource::RLIMIT_CORE, 0, 0);
        // The executor has turned those that matter into flags, which are part of the recipe.
        process::replace_environment(&[]);
        let Self {
            recipe,
            socket,
            role,
        } = self;
        let _ = recipe.folder.as_ref().map(std::env::set_current_dir);
        match role {
            Role::PrivateCompiler => match Checkpoint::parse(&recipe) {
                Ok(checkpoint) => checkpoint.serve(socket, None),
                Err(outputs) => drop(socket.send(&Greeting::Ready(outputs))),
            },
            Role::ParsedCheckpoint => Checkpoint::parse_and_park(&recipe, socket),
            Role::CachedCheckpoint(cache) => match Checkpoint::load(&recipe, &cache) {
                Some(checkpoint) => checkpoint.park(socket),
                None => {
                    cache.remove(recipe.key());
                    refuse(&socket, &Greeting::Stale);
                }
            },
        }
        process::exit(0)
    }
}

/// The memory that this process has written since it was forked.
fn own_bytes() -> u64 {
    let kibibytes = |(file, field): (&str, &str)| {
        let text = std::fs::read_to_string(file).ok()?;
        let value = text.lines().find_map(|line| line.strip_prefix(field))?;
        value.split_whitespace().next()?.parse().ok()
    };
    // Some sandboxes have only the second, which counts shared pages too.
    let sources = [
        ("/proc/self/smaps_rollup", "Private_Dirty:"),
        ("/proc/self/status", "RssAnon:"),
    ];
    sources.into_iter().find_map(kibibytes).unwrap_or(1u64) << 10
}

/// Sends each waiting executor back to the fork server.
fn refuse(control: &Channel, why: &Greeting<()>) {
    while let Ok((wake, mut fds)) = control.receive_with::<Wake>() {
        match (wake, fds.pop().map(Channel::from)) {
            // Executors wait behind the checkpoints that would have extended this one, too.
            (Wake::Extend(_), Some(further)) if matches!(process::fork(), Ok(None)) => {
                refuse(&further, why);
                process::exit(0);
            }
            (Wake::Resume(_), Some(socket)) => drop(socket.send(why)),
            _ => {}
        }
    }
}

impl Checkpoint {
    fn start(setup: &Setup, reads_user_folders: bool) -> Result<Self, Vec<Output>> {
        let (frontend, report) = Frontend::create(setup);
        let mut output = Output {
            report,
            ..Output::default()
        };
        let mut manifest = Manifest::default();
        manifest.absorb(&mut output);
        let outputs = vec![output];
        match frontend {
            Some(frontend) => Ok(Self {
                frontend,
                outputs,
                manifest,
                reads_user_folders,
                is_inside_unit: false,
                has_stray_statements: false,
                checked: Instant::now(),
            }),
            None => Err(outputs),
        }
    }

    fn parse(recipe: &Recipe) -> Result<Self, Vec<Output>> {
        let start = Self::start(&recipe.setup, recipe.folder.is_some())?;
        recipe.steps.iter().try_fold(start, Self::extend)
    }

    fn parse_and_park(recipe: &Recipe, control: Channel) {
        if let Ok(checkpoint) = Self::parse(recipe) {
            checkpoint.park(control);
        }
    }

    fn extend(mut self, step: &Input) -> Result<Self, Vec<Output>> {
        let _span = trace::span(match step.id.0 {
            0 if step.include_paths.is_empty() => "parse prelude",
            0 => "add flags",
            _ => "parse shared header",
        });
        let mut output = worker::compile(&mut self.frontend, step);
        self.manifest.note_new_folders(&step.include_paths);
        self.reads_user_folders |= !step.include_paths.is_empty();
        self.is_inside_unit = step.mode == Mode::UnitStart;
        self.has_stray_statements |=
            step.mode == Mode::Declarations && !output.report.statements.is_empty();
        self.manifest.absorb(&mut output);
        let failed = output.report.failed;
        self.outputs.push(output);
        if failed { Err(self.outputs) } else { Ok(self) }
    }

    fn load(recipe: &Recipe, cache: &Cache) -> Option<Self> {
        let _span = trace::span("load precompiled header");
        let entry: Entry = cache
            .get(recipe.key())
            .filter(|entry: &Entry| entry.manifest.is_current())?;
        let header = cache
            .get_file(entry.header)?
            .into_os_string()
            .into_string()
            .ok()?;
        let mut setup = recipe.setup.clone();
        setup.resumed = Some(entry.resumed);
        setup.arguments.extend([
            "-Xclang".into(),
            "-include-pch".into(),
            "-Xclang".into(),
            header,
        ]);
        let include_paths: Vec<_> = recipe
            .steps
            .iter()
            .flat_map(|step| step.include_paths.clone())
            .collect();
        let reads_user_folders = recipe.folder.is_some() || !include_paths.is_empty();
        let mut checkpoint = Self::start(&setup, reads_user_folders).ok()?;
        // An empty input gives the include folders, which a precompiled header lacks.
        let empty = Input {
            name: recipe.steps[0].name.clone(),
            include_paths,
            mode: if entry.resumed.has_code {
                Mode::Declarations
            } else {
                Mode::UnitStart
            },
            ..Input::default()
        };
        let loaded = worker::compile(&mut checkpoint.frontend, &empty);
        checkpoint.outputs = entry.outputs;
        checkpoint.manifest = entry.manifest;
        (!loaded.report.failed).then_some(checkpoint)
    }

    fn store(mut self, cache: &Cache, key: Key) -> Option<()> {
        let _span = trace::span("write precompiled header");
        self.index_identifiers();
        let entry = Entry {
            header: cache.put_file(&self.frontend.precompile()?)?,
            manifest: self.manifest,
            resumed: Resumed {
                counter: self.frontend.counter(),
                has_code: !self.is_inside_unit,
            },
            outputs: self.outputs,
        };
        cache.put(key, &entry);
        Some(())
    }

    /// Whether another script that starts the same way would get the same state.
    fn is_shareable(&self) -> bool {
        let is_pure =
            |output: &Output| output.report.pragmas.is_empty() && !output.report.reads_clock;
        !self.has_stray_statements && self.outputs.iter().all(is_pure)
    }

    fn is_current(&mut self) -> bool {
        if !self.reads_user_folders && self.checked.elapsed() < SYSTEM_HEADERS_REST {
            return true;
        }
        let current = self.manifest.is_current();
        if current {
            self.checked = Instant::now();
        }
        current
    }

    /// Why a script with these additions cannot start from here.
    fn objection(&mut self, additions: &Input) -> Option<Greeting<()>> {
        if !self.is_current() {
            return Some(Greeting::Stale);
        }
        if !additions.macros.is_empty() {
            self.index_identifiers();
        }
        self.manifest
            .is_affected_by(additions)
            .then_some(Greeting::Conflict)
    }

    fn index_identifiers(&mut self) {
        if !self.manifest.has_identifiers() {
            self.manifest.set_identifiers(&self.frontend.identifiers());
        }
    }

    /// Serves the fork server, and the scripts that started here and come back to undo everything.
    fn park(mut self, control: Channel) -> ! {
        let _ = control.send(&own_bytes());
        let Ok((returns, restart_socket)) = Channel::pair() else {
            process::exit(0)
        };
        while self.is_shareable() {
            if !control.is_ready_before(&returns) {
                if let Ok(Some(socket)) = worker::fork_on_request(&returns) {
                    drop((control, returns, restart_socket));
                    worker::serve(self.frontend, socket);
                }
                continue;
            }
            let Ok((wake, mut fds)) = control.receive_with::<Wake>() else {
                break;
            };
            let objection = match &wake {
                Wake::Resume(input) | Wake::Extend(input) => self.objection(input),
                Wake::Precompile(..) => None,
            };
            if let (Some(socket), Ok(None)) = (fds.pop(), process::fork()) {
                drop((control, returns));
                self.answer(wake, objection, socket.into(), restart_socket);
            }
        }
        // The fork server is done with it, and yet scripts may still need it.
        drop((control, restart_socket));
        worker::serve(self.frontend, worker::park(returns))
    }

    /// Runs in a child of the checkpoint.
    fn answer(
        mut self,
        wake: Wake,
        objection: Option<Greeting<()>>,
        socket: Channel,
        restart_socket: Channel,
    ) -> ! {
        let restart_socket = matches!(wake, Wake::Resume(_)).then_some(restart_socket);
        match (wake, objection) {
            (Wake::Extend(_), Some(why)) => refuse(&socket, &why),
            (Wake::Extend(step), None) => {
                if let Ok(further) = self.extend(&step) {
                    further.park(socket)
                }
            }
            (Wake::Resume(_), Some(why)) => drop(socket.send(&why)),
            (Wake::Resume(next), None) => {
                if let Some(last) = self.outputs.last_mut().filter(|_| next.mode == Mode::Unit) {
                    last.manifest = Some(std::mem::take(&mut self.manifest));
                }
                self.serve(socket, restart_socket)
            }
            (Wake::Precompile(cache, key), _) => drop(self.store(&cache, key)),
        }
        process::exit(0)
    }

    /// With `restart_socket`, the checkpoint serves as the script's first snapshot.
    fn serve(self, socket: Channel, restart_socket: Option<Channel>) -> ! {
        let fds = Vec::from_iter(restart_socket.as_ref().map(AsFd::as_fd));
        if socket
            .send_with(&Greeting::Ready(&self.outputs), &fds)
            .is_err()
        {
            process::exit(0);
        }
        drop(restart_socket);
        worker::serve(self.frontend, socket)
    }
}
