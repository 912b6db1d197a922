//! `--export` and `--compiler nvcc`, from a compiled script or a program's files to an exit status.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;
use warplit_base::compiler::NoProgram;
use warplit_base::process;
use warplit_base::records::{Diagnostic, Place};
use warplit_base::rendering::render;
use warplit_base::target::Target;
use warplit_base::toolkit::{Toolkit, ToolkitError};
use warplit_clang::{Language, Macro, Unit};

use crate::engine::Engine;
use crate::export::{Build, BuildError, Export, Nvcc, Unsupported};
use crate::options::{Action, Options};
use crate::pool::RunnerLink;
use crate::reporter::say;
use crate::session::Session;

#[derive(Debug, thiserror::Error)]
enum Failure {
    /// It has been reported.
    #[error("the script has an error")]
    Errors,
    #[error("{1}")]
    NoProgram(Option<Place>, String),
    #[error(transparent)]
    Toolkit(#[from] ToolkitError),
    #[error(transparent)]
    Build(#[from] BuildError),
    #[error("cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, std::io::Error),
}

impl From<Unsupported> for Failure {
    fn from(flag: Unsupported) -> Self {
        Self::NoProgram(None, flag.to_string())
    }
}

/// The exit status, if these flags ask for something that no program does.
pub(crate) fn refuse_flags(options: &Options) -> Option<u8> {
    let why = match (options.action, options.compiler.language) {
        _ if options.compiler.check_pointers => "only the interpreter has --ptrcheck",
        (Action::Run, Language::Cxx | Language::Cuda) => return None,
        (Action::Run, _) if options.program.is_some() => return None,
        (Action::Run, Language::C) => "a script in C cannot be exported",
        _ => "the command runs no code",
    };
    Some(status(options, Err(Failure::NoProgram(None, why.into()))))
}

/// `warplit run`. Clang sees none of its files.
pub(crate) fn run_program(
    mut session: Session,
    engine: Engine,
    target: Option<&Target>,
    arguments: &[OsString],
) -> u8 {
    let options = session.options;
    let place = Place::line_of("warplit run", 0);
    let files = session.files_to_link(&engine, &options.inputs, &place);
    let outcome = files.map_err(|_| Failure::Errors).and_then(|files| {
        if options.verify {
            return Err(Unsupported("-verify").into());
        }
        let mut build = Build::new(target);
        files.iter().try_for_each(|file| build.add(file))?;
        for folder in &options.library_dirs {
            build.add_library_folder(folder);
        }
        for name in &options.libraries {
            match engine.libraries().find(name, &[]) {
                Some(path) if !name.starts_with("cuda") => build.add_binary(&path),
                _ => build.add_library(name),
            }
        }
        let toolkit = toolkit(options, target)?;
        let nvcc = Nvcc::new(&toolkit, options.settings.cache.as_ref())?;
        let name = Path::new(&options.inputs[0]).with_extension("");
        build_and_run(&nvcc, &build, &name, arguments, session.runner())
    });
    engine.close();
    status(options, outcome)
}

/// Ends a script that has been compiled.
pub(crate) fn finish_script(mut session: Session, engine: Engine, target: Option<&Target>) -> u8 {
    let options = session.options;
    let export = session.export.take().unwrap_or_default();
    let outcome = match &export.obstacle {
        Some((place, why)) => Err(Failure::NoProgram(Some(place.clone()), why.clone())),
        None if !session.is_accepted(&engine) => Err(Failure::Errors),
        None => write_or_run(&session, &export, &engine, target),
    };
    engine.close();
    status(options, outcome)
}

fn write_or_run(
    session: &Session,
    export: &Export,
    engine: &Engine,
    target: Option<&Target>,
) -> Result<u8, Failure> {
    let options = session.options;
    let write = |path: &Path, text: String| {
        std::fs::write(path, text).map_err(|why| Failure::Write(path.into(), why))
    };
    let text = export.program(engine, options.dialect, options.export.is_none());
    if let Some(path) = &options.export {
        let name = path.file_name().unwrap_or_default().as_ref();
        let commands = script_build(options, export, engine, target, name)?.commands();
        let commands = commands.iter().map(|line| format!("//   {line}\n"));
        let head =
            "// Exported by warplit. The script follows the code that it needs. To build it:";
        write(
            path,
            format!("{head}\n{}\n{text}", String::from_iter(commands)),
        )?;
        return Ok(0);
    }
    let toolkit = toolkit(options, target)?;
    let nvcc = Nvcc::new(&toolkit, options.settings.cache.as_ref())?;
    let source = nvcc.path("script.cu");
    let build = script_build(options, export, engine, target, &source)?;
    write(&source, text)?;
    build_and_run(&nvcc, &build, "warplit".as_ref(), &[], session.runner())
}

/// The script comes last, so that the initialisers of what it links run first.
fn script_build(
    options: &Options,
    export: &Export,
    engine: &Engine,
    target: Option<&Target>,
    source: &Path,
) -> Result<Build, Failure> {
    let mut build = Build::new(target);
    export.files.iter().try_for_each(|file| build.add(file))?;
    let mut unit = Unit {
        path: source.to_string_lossy().into_owned(),
        options: options.compiler.clone(),
        optimization: engine.policy.optimization,
        color: false,
    };
    unit.options.host_flags.extend(options.sanitizer_flags());
    if options.compiler.language == Language::Cuda {
        // A script has these without asking.
        let features = ["__CUDACC_EXTENDED_LAMBDA__", "__CUDACC_RELAXED_CONSTEXPR__"];
        let features = features.map(|name| Macro::Define(name.into()));
        unit.options.macros.extend(features);
    }
    let mut folders = engine.folders();
    folders.retain(|folder| export.headers.iter().any(|file| file.starts_with(folder)));
    build.add_source(&unit, &folders)?;
    for library in &export.libraries {
        build.add_binary(library);
    }
    let is_drivers = |name: &str| {
        let rest = name.strip_prefix("cu");
        rest.is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    if engine.mentions(is_drivers) {
        build.add_library("cuda");
    }
    Ok(build)
}

fn toolkit(options: &Options, target: Option<&Target>) -> Result<Toolkit, ToolkitError> {
    match target {
        Some(target) => Ok(target.toolkit.clone()),
        None => Toolkit::find(options.settings.cuda_path.as_deref()),
    }
}

fn build_and_run(
    nvcc: &Nvcc,
    build: &Build,
    name: &Path,
    arguments: &[OsString],
    runner: &RunnerLink,
) -> Result<u8, Failure> {
    for file in nvcc.build(build)? {
        runner.file_read(&file);
    }
    let ended = nvcc.run(name.as_ref(), arguments, |first, last| {
        runner.input(first, last)
    })?;
    match ended
        .signal()
        .and_then(|number| Signal::try_from(number).ok())
    {
        Some(signal) => {
            let _ = std::fs::remove_dir_all(nvcc.path(""));
            process::die_of(signal)
        }
        None => Ok(ended.code().unwrap_or(1) as u8),
    }
}

/// Reports a failure, to the runner too if it is that there is no program.
fn status(options: &Options, outcome: Result<u8, Failure>) -> u8 {
    let failure = match outcome {
        Ok(status) => return status,
        Err(failure) => failure,
    };
    let (place, is_error) = match &failure {
        Failure::NoProgram(place, _) => (place.as_ref(), false),
        Failure::Errors => (None, true),
        _ => {
            say(&format!("warplit: error: {failure}\n"));
            // `not` must not take a failed build for the program's own failure.
            tell_runner(options, &NoProgram::Unbuilt(failure.to_string()));
            return 1;
        }
    };
    let message = format!("nvcc cannot be given this: {failure}");
    match place {
        Some(place) => say(&render(&Diagnostic::error(place, message), false)),
        None if !is_error => say(&format!("warplit: error: {message}\n")),
        None => {}
    }
    let is_in_test = |place: &&Place| Some(&place.file) == options.settings.script.as_ref();
    let line = place.filter(is_in_test).map(|place| place.line);
    let why = match is_error {
        true => NoProgram::Errors,
        false => NoProgram::Obstacle(line, failure.to_string()),
    };
    tell_runner(options, &why);
    1
}

fn tell_runner(options: &Options, why: &NoProgram) {
    if let Some(path) = &options.settings.no_program_file {
        why.leave(path);
    }
}
