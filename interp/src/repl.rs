//! `warplit repl`: from the command line to an exit status.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use nix::sys::signal::Signal;

use crate::compile::flags::Flags;
use crate::device::Target;
use crate::input::{History, Piece, PieceKind, Reader, Script, Terminal};
use crate::installation::Installation;
use crate::options::{Action, Language, Options, USAGE};
use crate::records::{Judge, Place};
use crate::session::{Ending, Reporter, Session, command_names};
use crate::toolkit::folders_in;
use crate::{process, whole_file};

const USAGE_ERROR: u8 = 2;
/// Names the test whose text is on standard input.
const SCRIPT_VARIABLE: &str = "WARPLIT_SCRIPT";
const SOURCE_ENDINGS: [&str; 10] = ["C", "c", "cc", "cpp", "cxx", "cu", "cuh", "h", "hpp", "hxx"];

/// Runs the interpreter with the arguments after `repl`, and returns its exit status.
///
/// It forks, takes over the process's signals and runs the user's code in it, so call it before any
/// thread starts, and let the process end afterwards.
pub fn run_repl(arguments: Vec<OsString>, judge: &mut dyn Judge) -> u8 {
    process::ignore_signal(Signal::SIGPIPE, false);
    let as_text = |argument: OsString| {
        argument
            .into_string()
            .map_err(|bad| format!("the argument {bad:?} is not UTF-8"))
    };
    let outcome = arguments
        .into_iter()
        .map(as_text)
        .collect::<Result<Vec<_>, _>>()
        .and_then(
            |arguments| match arguments.first().is_some_and(|first| first == "-cc1") {
                true => whole_file::run_front_end(arguments, judge),
                false => run(Options::parse(arguments, judge)?, judge),
            },
        );
    outcome.unwrap_or_else(|message| {
        eprintln!("warplit repl: error: {message}");
        USAGE_ERROR
    })
}

fn run(options: Options, judge: &mut dyn Judge) -> Result<u8, String> {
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

fn feed(session: &Rc<Session>, script: &str) -> io::Result<()> {
    let options = &session.options;
    let mut startup = startup_files(options);
    if options.inputs.is_empty() {
        return feed_standard_input(session, script, startup);
    }
    for (position, argument) in options.inputs.iter().enumerate() {
        let place = Place::line_of(format!("<argument {}>", position + 1), 1);
        let path = Path::new(argument);
        if path.is_file()
            && (!options.dialect.includes_file_arguments()
                || std::fs::read(path)?.starts_with(b"#!"))
        {
            let lines = Script::new(File::open(path)?);
            session.run_script(
                Reader::new(lines, Place::line_of(argument, 1), &options.meta_prefix),
                &mut startup,
                false,
            )?;
            session.call_namesake(argument, "()", &place, false);
        } else {
            let text = text_of_argument(argument, &options.meta_prefix);
            session.run_script(
                Reader::new(text.as_bytes(), place, &options.meta_prefix),
                &mut startup,
                false,
            )?;
        }
    }
    Ok(())
}

/// An argument is a file to run, a header of the system's to include, or code.
fn text_of_argument(argument: &str, prefix: &str) -> String {
    let path = Path::new(argument);
    let bare = argument
        .chars()
        .all(|letter| letter.is_alphanumeric() || "_./-".contains(letter))
        && !argument.starts_with(prefix);
    if path.is_file()
        || (bare
            && path
                .extension()
                .is_some_and(|ending| SOURCE_ENDINGS.iter().any(|known| ending == *known)))
    {
        format!("{prefix}x \"{argument}\"")
    } else if bare && argument.starts_with(char::is_alphabetic) {
        format!(
            "#if __has_include(<{argument}>)\n#include <{argument}>\n#else\n#line 1\n{argument}\n#endif"
        )
    } else {
        argument.into()
    }
}

fn feed_standard_input(
    session: &Rc<Session>,
    script: &str,
    mut startup: VecDeque<Piece>,
) -> io::Result<()> {
    let (options, start) = (&session.options, Place::line_of(script, 1));
    if !session.interactive {
        let lines = Script::new(io::stdin().as_fd().try_clone_to_owned()?.into());
        let keeps_history =
            options.dialect.uses_cling_home() && std::env::var_os("CLING_HISTFILE").is_some();
        session.keep_history(History::from_environment().filter(|_| keeps_history));
        return session.run_script(
            Reader::new(lines, start, &options.meta_prefix),
            &mut startup,
            true,
        );
    }
    if !options.no_logo {
        println!(
            "warplit {}. Type {1}help for help, and {1}q to leave.",
            env!("CARGO_PKG_VERSION"),
            options.meta_prefix
        );
    }
    let assistant = session.clone();
    let terminal = Terminal::new(
        Box::new(move |before| assistant.complete(before)),
        command_names(),
        Reporter::wants_color(),
    )?;
    session.run_script(
        Reader::new(terminal, start, &options.meta_prefix),
        &mut startup,
        false,
    )
}

/// The files that cling loads before anything else.
fn startup_files(options: &Options) -> VecDeque<Piece> {
    let home = ["CLING_HOME", "HOME"]
        .into_iter()
        .find_map(std::env::var_os)
        .filter(|_| options.dialect.uses_cling_home());
    let files = home
        .into_iter()
        .flat_map(|home| folders_in(&Path::new(&home).join(".cling.d"), ""))
        .rev();
    let run = |file: PathBuf| Piece {
        kind: PieceKind::Command,
        ..Piece::code(
            Place::line_of("<startup>", 1),
            format!("x \"{}\"", file.display()),
        )
    };
    files
        .filter(|file| file.extension().is_some_and(|ending| ending == "C"))
        .map(run)
        .collect()
}
