//! Gives a session its inputs: from arguments, from standard input, or from a terminal.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use crate::engine::{self, Engine};
use crate::input::{History, Piece, PieceKind, Reader, Script, Terminal};
use crate::options::Options;
use crate::reporter::Reporter;
use crate::session::{Progress, Session, command_names};
use warplit_base::records::Place;
use warplit_base::toolkit::entries_in;

const SOURCE_ENDINGS: [&str; 10] = ["C", "c", "cc", "cpp", "cxx", "cu", "cuh", "h", "hpp", "hxx"];

/// `script` is the name of standard input.
pub(crate) fn feed(session: &mut Session, engine: &mut Engine, script: &str) -> io::Result<()> {
    let options = session.options;
    let mut startup = startup_files(options);
    if options.inputs.is_empty() {
        return feed_standard_input(session, engine, script, startup);
    }
    for (position, argument) in options.inputs.iter().enumerate() {
        let place = Place::line_of(format!("<argument {}>", position + 1), 1);
        let path = Path::new(argument);
        let (prefix, startup) = (&options.meta_prefix, std::mem::take(&mut startup));
        if path.is_file()
            && (!options.dialect.includes_file_arguments()
                || std::fs::read(path)?.starts_with(b"#!"))
        {
            let lines = Script::new(File::open(path)?);
            let reader = Reader::new(lines, Place::line_of(argument, 1), prefix);
            session.run_script(engine, reader, startup, Progress::Silent)?;
            let _ = session.call_namesake(engine, argument, &place);
        } else {
            let text = text_of_argument(argument, prefix);
            let reader = Reader::new(text.as_bytes(), place, prefix);
            session.run_script(engine, reader, startup, Progress::Silent)?;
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
    session: &mut Session,
    engine: &mut Engine,
    script: &str,
    startup: Vec<Piece>,
) -> io::Result<()> {
    let (options, start) = (session.options, Place::line_of(script, 1));
    if !session.interactive {
        let lines = Script::new(io::stdin().as_fd().try_clone_to_owned()?.into());
        // Otherwise the script's own code, or a child of it, could read the rest of the script away.
        nix::unistd::dup2_stdin(File::open("/dev/null")?)?;
        let keeps_history =
            options.dialect.uses_cling_home() && std::env::var_os("CLING_HISTFILE").is_some();
        session.history = History::from_environment().filter(|_| keeps_history);
        let reader = Reader::new(lines, start, &options.meta_prefix);
        return session.run_script(engine, reader, startup, Progress::Announced);
    }
    if !options.no_logo {
        println!(
            "warplit {}. Type {1}help for help, and {1}q to leave.",
            env!("CARGO_PKG_VERSION"),
            options.meta_prefix
        );
    }
    let complete =
        |before: &str| engine::with_lent(|engine, client| engine.complete(client, before));
    let terminal = Terminal::new(
        Box::new(move |before| complete(before).unwrap_or_default()),
        command_names(),
        Reporter::wants_color(),
    )?;
    let reader = Reader::new(terminal, start, &options.meta_prefix);
    session.run_script(engine, reader, startup, Progress::Silent)
}

/// The files that cling loads before anything else.
fn startup_files(options: &Options) -> Vec<Piece> {
    let home = ["CLING_HOME", "HOME"]
        .into_iter()
        .find_map(std::env::var_os)
        .filter(|_| options.dialect.uses_cling_home());
    let files = home
        .into_iter()
        .flat_map(|home| entries_in(&Path::new(&home).join(".cling.d"), ""))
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
