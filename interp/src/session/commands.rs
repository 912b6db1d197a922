//! The metacommands. To add one, add a row to [`COMMANDS`].

use std::path::PathBuf;

use warplit_base::records::Place;
use warplit_host::Libraries;

use super::Session;
use crate::engine::{Client, Engine, ListingError, Outcome};
use crate::reporter::{say, show};

struct Command {
    names: &'static [&'static str],
    argument: &'static str,
    help: &'static str,
    /// Takes the rest of the line.
    run: fn(&mut Session, &mut Engine, &str, &Place) -> Outcome,
}

const COMMANDS: &[Command] = &[
    Command {
        names: &["L"],
        argument: "[FILE]",
        help: "load a source file or a library, or list the library folders",
        run: load,
    },
    Command {
        names: &["link"],
        argument: "FILE...",
        help: "compile each file on its own, and link them in",
        run: link,
    },
    Command {
        names: &["x", "X"],
        argument: "FILE[(ARGS)]",
        help: "load a file, and call the function named after it",
        run: execute,
    },
    Command {
        names: &["U"],
        argument: "FILE",
        help: "unload a library, or a source file and all inputs since",
        run: |session, engine, name, place| session.unload(engine, &expand(unquote(name)), place),
    },
    Command {
        names: &["I", "include"],
        argument: "[DIR]",
        help: "add an include folder, or list them",
        run: include,
    },
    Command {
        names: &["undo"],
        argument: "[N]",
        help: "take back the last N inputs",
        run: undo,
    },
    Command {
        names: &["rawInput"],
        argument: "[0|1]",
        help: "take declarations alone, as in a source file",
        run: raw_input,
    },
    Command {
        names: &["O"],
        argument: "[0-3]",
        help: "set or show how much host code is optimised",
        run: optimization,
    },
    Command {
        names: &["p"],
        argument: "VALUE",
        help: "print a value or POINTER[FIRST:END], on the host or the device",
        run: super::inspect::print,
    },
    Command {
        names: &["ptx"],
        argument: "[KERNEL]",
        help: "print the PTX of one kernel, or of all",
        run: |session, engine, name, place| show_listing(session, engine.ptx(name), place),
    },
    Command {
        names: &["ir"],
        argument: "[NAME]",
        help: "print the LLVM IR of one function, or of everything",
        run: |session, engine, name, place| show_listing(session, engine.ir(name), place),
    },
    Command {
        names: &["storeState"],
        argument: "NAME",
        help: "mark the present state",
        run: |_, engine, name, _| {
            engine.journal().store(unquote(name));
            Ok(())
        },
    },
    Command {
        names: &["compareState"],
        argument: "NAME",
        help: "list the inputs that stayed since that mark",
        run: |_, engine, name, _| {
            say(&engine.journal().compare(unquote(name)));
            Ok(())
        },
    },
    Command {
        names: &["save"],
        argument: "FILE",
        help: "make a passing test of the inputs so far",
        run: |session, engine, name, place| session.save(engine, name, place),
    },
    Command {
        names: &["help", "?"],
        argument: "",
        help: "print this list",
        run: help,
    },
    Command {
        names: &["q"],
        argument: "",
        help: "leave",
        run: |_, engine, _, _| {
            engine.quit();
            Ok(())
        },
    },
];

pub(crate) fn command_names() -> Vec<String> {
    COMMANDS
        .iter()
        .map(|command| command.names[0].into())
        .collect()
}

impl Session<'_> {
    /// `line` is without the prefix.
    pub(super) fn command(&mut self, engine: &mut Engine, line: &str, place: &Place) -> Outcome {
        if let Some(export) = &mut self.export
            && !export.command(line, &self.options.meta_prefix, place)
        {
            return Ok(());
        }
        if line.trim_start_matches(['1', '2', '&']).starts_with('>') {
            let outcome = self.redirections.apply(line);
            return outcome.map_err(|why| self.error(place, &why));
        }
        let length = line
            .find(|letter: char| !letter.is_ascii_alphabetic() && letter != '?')
            .unwrap_or(line.len());
        let (name, argument) = line.split_at(length);
        let (prefix, argument) = (&self.options.meta_prefix, argument.trim());
        let Some(command) = COMMANDS.iter().find(|known| known.names.contains(&name)) else {
            let why = format!("'{prefix}{name}' is not a metacommand; {prefix}help lists them");
            return Err(self.error(place, &why));
        };
        if argument.is_empty() && command.argument.starts_with(char::is_uppercase) {
            let why = format!("{prefix}{name} needs a {}", command.argument);
            return Err(self.error(place, &why));
        }
        (command.run)(self, engine, argument, place)
    }
}

pub(super) fn unquote(text: &str) -> &str {
    text.strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .unwrap_or(text)
}

/// Replaces each `$NAME` that is set in the environment.
pub(super) fn expand(text: &str) -> String {
    let mut parts = text.split('$');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_at(
            part.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
                .unwrap_or(part.len()),
        );
        let value = (!name.is_empty())
            .then(|| std::env::var(name).ok())
            .flatten();
        expanded += &(value.unwrap_or_else(|| format!("${name}")) + rest);
    }
    expanded
}

fn show_listing(
    session: &mut Session,
    text: Result<String, ListingError>,
    place: &Place,
) -> Outcome {
    text.map(show).map_err(|why| session.error(place, &why))
}

fn list(folders: impl IntoIterator<Item = PathBuf>, lead: &str) {
    show(
        folders
            .into_iter()
            .map(|folder| format!("{lead}{}\n", folder.display()))
            .collect::<String>(),
    );
}

fn load(session: &mut Session, engine: &mut Engine, name: &str, place: &Place) -> Outcome {
    if !name.is_empty() {
        return session.load(engine, &expand(unquote(name)), place);
    }
    list(engine.libraries().folders.clone(), "");
    list(Libraries::system_folders(), "[system] ");
    Ok(())
}

fn link(session: &mut Session, engine: &mut Engine, names: &str, place: &Place) -> Outcome {
    let names =
        shlex::split(names).ok_or_else(|| session.error(place, &"a quote is not closed"))?;
    let names: Vec<_> = names.iter().map(|name| expand(name)).collect();
    session.link(engine, &names, place)
}

fn execute(session: &mut Session, engine: &mut Engine, text: &str, place: &Place) -> Outcome {
    let text = text.trim_end_matches(';');
    // A parenthesis before the last slash or quote of the name is part of the name.
    let name_end = text
        .strip_prefix('"')
        .and_then(|rest| rest.find('"'))
        .unwrap_or_default();
    let is_start = |&(at, _): &(usize, &str)| {
        at > name_end
            && text.ends_with(')')
            && !std::path::Path::new(text[..at].trim_end()).is_dir()
    };
    let starts: Vec<_> = text
        .match_indices('(')
        .filter(is_start)
        .map(|(at, _)| at)
        .collect();
    let start = starts
        .iter()
        .find(|&&at| std::path::Path::new(text[..at].trim_end()).is_file())
        .or(starts.first());
    let (name, arguments) = start.map_or((text, "()"), |&at| text.split_at(at));
    session.execute(engine, &expand(unquote(name.trim_end())), arguments, place)
}

fn include(session: &mut Session, engine: &mut Engine, folder: &str, place: &Place) -> Outcome {
    if !folder.is_empty() {
        return session.add_include_path(engine, &expand(unquote(folder)), place);
    }
    list(engine.folders(), "");
    Ok(())
}

fn undo(session: &mut Session, engine: &mut Engine, count: &str, place: &Place) -> Outcome {
    let number = if count.is_empty() { "1" } else { count }.parse();
    let refuse = |_| session.error(place, &format!("'{count}' is not a number of inputs"));
    let count = number.map_err(refuse)?;
    match engine.journal().first_of_last(count) {
        Some(first) => engine.roll_back(session, first),
        None if count > 0 => say("There is nothing to undo.\n"),
        None => {}
    }
    Ok(())
}

fn raw_input(session: &mut Session, _: &mut Engine, setting: &str, place: &Place) -> Outcome {
    let raw = match setting {
        "" => !session.raw_input,
        "0" | "1" => setting == "1",
        _ => return Err(session.error(place, &format!("'{setting}' is neither 0 nor 1"))),
    };
    session.raw_input = raw;
    if setting.is_empty() {
        show(if raw {
            "Using raw input\n"
        } else {
            "Not using raw input\n"
        });
    }
    Ok(())
}

fn optimization(session: &mut Session, engine: &mut Engine, level: &str, place: &Place) -> Outcome {
    if !level.is_empty() {
        return engine.set_optimization(session, level, place);
    }
    show(format!(
        "Current optimization level: {}\n",
        engine.policy.optimization
    ));
    Ok(())
}

fn help(session: &mut Session, _: &mut Engine, _: &str, _: &Place) -> Outcome {
    let prefix = &session.options.meta_prefix;
    let row = |usage: String, help| format!("  {prefix}{usage:<20} {help}\n");
    let rows: String = COMMANDS
        .iter()
        .map(|command| {
            row(
                format!("{} {}", command.names[0], command.argument),
                command.help,
            )
        })
        .collect();
    let redirections = row(
        "> [FILE]".into(),
        "send output to FILE, or back; also 2>, &>, >> and 2>&1",
    );
    show(format!(
        "{}\n{rows}{redirections}",
        session.options.dialect.help_title()
    ));
    Ok(())
}
