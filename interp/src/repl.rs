//! `warplit repl`: from the command line to an exit status.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use std::sync::Arc;

use nix::sys::signal::Signal;
use warplit_base::records::Judge;
use warplit_base::settings::{DeviceChoice, Settings, SettingsError};
use warplit_base::target::{Target, TargetError};
use warplit_base::{process, trace};
use warplit_clang::{Flags, Language};
use warplit_device::{Device, SharedCode};
use warplit_host::Libraries;
use warplit_llvm::Jit;

use crate::engine::{Compilation, Counters, Ending, Engine, Parts, Policy};
use crate::feed::feed;
use crate::installation::{Installation, InstallationError};
use crate::options::{Action, Options, RUN_FLAG, RUN_USAGE, USAGE, UsageError, as_text};
use crate::pool::{self, ForkServer, Handover};
use crate::reporter::Reporter;
use crate::session::Session;
use crate::{program, sanitizers, whole_file, with_nvcc};

const USAGE_ERROR: u8 = 2;

/// Why a script cannot be run at all.
#[derive(Debug, thiserror::Error)]
enum StartError {
    #[error(transparent)]
    Usage(#[from] UsageError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Installation(#[from] InstallationError),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Jit(#[from] warplit_llvm::Error),
    #[error(transparent)]
    Sanitizer(#[from] sanitizers::MissingRuntime),
    #[error("cannot start the compilers: {0}")]
    ForkServer(io::Error),
    #[error("cannot read standard input: {0}")]
    Input(io::Error),
    #[error("cannot read the script: {0}")]
    Script(io::Error),
}

/// Runs the interpreter with the arguments after `repl`, and returns its exit status.
///
/// It forks, takes over the process's signals and runs the user's code in it, so call it before any
/// thread starts, and let the process end afterwards.
pub fn run_repl(arguments: Vec<OsString>, judge: &mut dyn Judge) -> u8 {
    process::ignore_signal(Signal::SIGPIPE, false);
    let is_run = arguments.first().is_some_and(|first| first == RUN_FLAG);
    run(arguments, judge).unwrap_or_else(|message| {
        eprintln!(
            "warplit {}: error: {message}",
            if is_run { "run" } else { "repl" }
        );
        USAGE_ERROR
    })
}

fn run(arguments: Vec<OsString>, judge: &mut dyn Judge) -> Result<u8, StartError> {
    let handover = Handover::take();
    if arguments.first().is_some_and(|first| first == "-cc1") {
        return Ok(whole_file::run_front_end(
            as_text(arguments)?,
            handover.runner,
            judge,
        )?);
    }
    let options = Options::parse(arguments.clone(), Settings::from_environment()?, judge)?;
    if let Some(runtime) = options.sanitizer_runtime()
        && let Some(variables) =
            sanitizers::environment(runtime, Installation::find()?.resource_dir())?
    {
        handover.runner.start_afresh(&arguments, variables);
    }
    trace::start(&options.settings);
    match options.action {
        Action::Help if options.program.is_some() => print!("{RUN_USAGE}"),
        Action::Help => print!("{USAGE}"),
        Action::Version => println!("warplit {}", env!("CARGO_PKG_VERSION")),
        _ => return interpret(&options, handover, judge),
    }
    Ok(0)
}

fn interpret(
    options: &Options,
    handover: Handover,
    judge: &mut dyn Judge,
) -> Result<u8, StartError> {
    let (settings, language) = (&options.settings, options.compiler.language);
    if let Some(status) = options
        .is_for_nvcc()
        .then(|| with_nvcc::refuse_flags(options))
        .flatten()
    {
        return Ok(status);
    }
    let installation = Installation::find()?;
    let target = choose_target(options)?;
    let interactive = options.inputs.is_empty() && io::stdin().is_terminal();
    let folders = search_folders(options, settings.script.as_deref());
    let unnamed = if interactive { "<prompt>" } else { "<stdin>" };
    let script = settings.script.as_deref().unwrap_or(unnamed);
    let flags = Flags::new(
        &options.for_compilers(),
        installation.resource_dir(),
        target.as_ref(),
        &folders,
    );
    let reporter = Reporter::new(handover.runner, options.verify, script, options.dialect);
    let writes_header = language == Language::CxxHeader && options.program.is_none();
    if options.action == Action::Preprocess || writes_header {
        return whole_file::run(options, &flags, reporter, judge).map_err(StartError::Input);
    }
    // The server is forked before the device starts a thread.
    let server = ForkServer::open(settings).map_err(StartError::ForkServer)?;
    let compilation = Compilation::new(server, flags, settings, interactive);
    let counters = settings.coverage_folder.clone().map(|folder| {
        let toolkit = target
            .iter()
            .flat_map(|target| target.toolkit.include_dirs.clone());
        let system = options
            .system_folders()
            .chain(toolkit)
            .chain([installation.resource_dir().into()]);
        Counters::new(
            folder,
            &Vec::from_iter(system),
            settings.device == DeviceChoice::Cpu,
        )
    });
    let mut engine = assemble(
        options,
        compilation,
        counters,
        target.clone(),
        folders,
        handover.jit,
    )?;
    let mut session = Session::new(options, judge, reporter, interactive);

    if let Some(arguments) = &options.program {
        return Ok(match options.is_for_nvcc() {
            true => with_nvcc::run_program(session, engine, target.as_ref(), arguments),
            false => program::run(session, engine, arguments),
        });
    }
    let fed = feed(&mut session, &mut engine, script);
    if options.is_for_nvcc() {
        fed.map_err(StartError::Script)?;
        return Ok(with_nvcc::finish_script(session, engine, target.as_ref()));
    }
    session.finish(&mut engine);
    if handover.may_be_reused && engine.recycle() {
        pool::allow_reuse();
    }
    let ending = engine.close();
    fed.map_err(StartError::Script)?;
    let passed = session.verdict();
    Ok(match ending {
        Ending::Crashed(signal) if !interactive && (!passed || !options.verify) => {
            process::die_of(signal)
        }
        Ending::Exited(status @ 1..) => status,
        Ending::Broken => 1,
        _ => u8::from(!passed),
    })
}

/// `None` if there is no device side.
fn choose_target(options: &Options) -> Result<Option<Target>, TargetError> {
    let settings = &options.settings;
    let probe = |toolkit: &_| warplit_gpu::probe::hardware(toolkit, settings.cache.as_ref());
    let choose = || Target::choose(settings, &options.gpu_archs, probe);
    match options.program {
        None => (options.compiler.language == Language::Cuda)
            .then(choose)
            .transpose(),
        // A plain C++ file may call the runtime, or may need no toolkit at all.
        Some(_) => match choose() {
            Err(TargetError::Toolkit(_)) if !options.has_cuda_source() => Ok(None),
            chosen => chosen.map(Some),
        },
    }
}

/// Makes an engine, and starts its device.
fn assemble(
    options: &Options,
    compilation: Compilation,
    counters: Option<Counters>,
    target: Option<Target>,
    mut folders: Vec<PathBuf>,
    jit: Option<Jit>,
) -> Result<Engine, StartError> {
    let mut libraries = Libraries::new(&options.library_dirs);
    if let Some(target) = &target {
        libraries
            .toolkit_folders
            .clone_from(&target.toolkit.library_dirs);
    }
    let runs_code = options.action == Action::Run && !options.is_for_nvcc();
    let device_code = target.map(SharedCode::new);
    if let Some(code) = device_code.as_ref().filter(|_| options.program.is_some()) {
        code.lock().belong_to_program(program::show_problem);
    }
    // Its memory is to lie near the C library, so it comes before the driver takes its share.
    let jit = jit.map_or_else(Jit::new, Ok)?;
    jit.serve_debugger()?;
    let open = |code| -> Arc<dyn Device> {
        match options.settings.device {
            DeviceChoice::Cpu => warplit_emulator::Cpu::open(code, &options.settings),
            _ => warplit_gpu::GpuDevice::open(code, &options.settings),
        }
    };
    folders.extend(options.compiler.include_dirs.iter().cloned());
    Ok(Engine::new(Parts {
        compilation,
        counters: counters.filter(|_| runs_code),
        device: device_code.clone().filter(|_| runs_code).map(open),
        jit,
        libraries,
        device_code,
        folders,
        policy: Policy {
            dialect: options.dialect,
            runs_code,
            optimization: options.optimization,
        },
    }))
}

/// Where `#include "..."` and `.L` look before the `-I` folders.
fn search_folders(options: &Options, script: Option<&str>) -> Vec<PathBuf> {
    let working = std::env::current_dir()
        .inspect_err(|error| eprintln!("Could not get current working directory: {error}"));
    let scripts = options
        .inputs
        .iter()
        .map(String::as_str)
        .chain(script)
        .filter(|name| Path::new(name).is_file());
    let beside =
        scripts.filter_map(|name| Some(std::path::absolute(name).ok()?.parent()?.to_owned()));
    let mut folders: Vec<_> = working.into_iter().chain(beside).collect();
    folders.dedup();
    folders
}
