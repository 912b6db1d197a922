//! What each subcommand does.

mod doctor;
mod export;
mod list;
mod merge;
mod new;
mod test;
mod watch;

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;

use crate::cli::{Cli, Command};
use crate::exit;

pub(crate) fn execute(cli: Cli) -> Result<u8> {
    match cli.command {
        None => {
            warplit_interp::Pool::prepare(crate::repl::main);
            return test::run(&cli.run);
        }
        Some(Command::Merge {
            inputs,
            output,
            reports,
        }) => return merge::run(&inputs, &output, &reports),
        Some(Command::Doctor(device)) => return doctor::run(&device),
        Some(Command::Export(args)) => return export::run(args),
        Some(Command::New { path, cuda }) => new::run(&path, cuda)?,
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "warplit", &mut script);
            io::stdout().write_all(&script)?;
        }
        Some(Command::Man) => clap_mangen::Man::new(Cli::command()).render(&mut io::stdout())?,
        Some(Command::Repl | Command::Run | Command::Filecheck) => {
            anyhow::bail!("`repl`, `run` and `filecheck` must be the first argument")
        }
    }
    Ok(exit::SUCCESS)
}
