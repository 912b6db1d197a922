//! `warplit repl`: from the command line to an exit status.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;

use crate::compile::flags::Flags;
use crate::device::Target;
use crate::feed::feed;
use crate::installation::Installation;
use crate::options::{Action, Language, Options, USAGE};
use crate::records::Judge;
use crate::session::{Ending, Reporter, Session};
use crate::{process, whole_file};

const USAGE_ERROR: u8 = 2;
/// Names the test whose text is on standard input.
const SCRIPT_VARIABLE: &str = "WARPLIT_SCRIPT";

/// Runs the interpreter with the arguments after `repl`, and returns its exit status.
///
/// It forks, takes over the process's signals and runs the user's code in it, so call it before any
/// thread starts, and let the process end afterwards.
pub fn run_repl(arguments: Vec<OsString>, judge: &mut dyn Judge) -> u8 {
    process::ignore_signal(Signal::SIGPIPE, false);
    run(arguments, judge).unwrap_or_else(|message| {
        eprintln!("warplit repl: error: {message}");
        USAGE_ERROR
    })
}

fn run(arguments: Vec<OsString>, judge: &mut dyn Judge) -> Result<u8, String> {
    let arguments: Result<Vec<_>, _> = arguments.into_iter().map(OsString::into_string).collect();
    let arguments = arguments.map_err(|bad| format!("the argument {bad:?} is not UTF-8"))?;
    if arguments.first().is_some_and(|first| first == "-cc1") {
        return whole_file::run_front_end(arguments, judge);
    }
    let options = Options::parse(arguments, judge)?;
    match options.action {
        Action::Help => print!("{USAGE}"),
        Action::Version => println!("warplit {}", env!("CARGO_PKG_VERSION")),
        _ => return interpret(options, judge),
    }
    Ok(0)
}

fn interpret(options: Options, judge: &mut dyn Judge) -> Result<u8, String> {
    let installation = Installation::find().map_err(|error| error.to_string())?;
    let target = (options.language == Language::Cuda)
        .then(|| Target::choose(&options))
        .transpose()?;
    let interactive = options.inputs.is_empty() && io::stdin().is_terminal();
    let script = std::env::var(SCRIPT_VARIABLE).ok();
    let folders = search_folders(&options, script.as_deref());
    let script = script.unwrap_or_else(|| if interactive { "<prompt>" } else { "<stdin>" }.into());
    let flags = Flags::new(
        &options,
        installation.resource_dir(),
        target.as_ref(),
        &folders,
    );
    let reporter = Reporter::new(options.verify, &script);
    if options.action == Action::Preprocess || options.language == Language::CxxHeader {
        return whole_file::run(&options, &flags, reporter, judge);
    }
    let session = Session::open(options, flags, target, folders, reporter, interactive)?;
    let fed = feed(&session, &script).map_err(|error| format!("cannot read the script: {error}"));
    let (ending, reporter) = session.close();
    fed?;
    let passed = reporter.verdict(
        judge,
        session.options.dialect.fails_after_errors() && !interactive,
    );
    Ok(match ending {
        Ending::Crashed(signal) if !interactive && (!passed || !session.options.verify) => {
            process::die_of(signal)
        }
        Ending::Exited(status @ 1..) => status,
        Ending::Broken => 1,
        _ => u8::from(!passed),
    })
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
