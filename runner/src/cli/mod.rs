//! The command line.

mod output_args;
mod run_args;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

pub(crate) use output_args::{Level, OutputArgs, ReportArgs};
pub(crate) use run_args::{DeviceArgs, Order, RunArgs, SelectionArgs};

const EXAMPLES: &str = "\
Examples:
  warplit tests/                       Run every .C file under tests/
  warplit new tests/saxpy.C --cuda     Write a kernel test that passes
  warplit --update tests/saxpy.C       Record its output as CHECK lines
  warplit --watch tests/               Rerun the tests that a saved file affects
  warplit --device cpu tests/          Run GPU tests on a machine with no GPU
  warplit --compiler nvcc tests/       Check that the tests pass as nvcc builds them
  warplit run main.cu lib.cpp -- 1024  Run a program without building it
  warplit --device gpu --shard 2/4 -o shard-2.json tests/
  warplit merge shard-*.json --xunit-xml-output junit.xml

Exit status: 0 if no test failed, 1 if one did, 2 if the run itself is unusable, 130 after Ctrl-C.
LIT_OPTS holds more options, which come after those on the command line.";

/// Run lit-style tests whose scripts are interpreted as CUDA C++
#[derive(Parser)]
#[command(name = "warplit", version, after_help = EXAMPLES, disable_help_subcommand = true)]
#[command(
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    args_override_self = true,
    arg_required_else_help = true
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) run: RunArgs,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Write a test that passes, to start from
    New {
        /// The file to create; `.C` is added if it has no extension
        path: PathBuf,
        /// Write a test that launches a kernel
        #[arg(long)]
        cuda: bool,
    },
    /// Check Clang, the toolkit, the driver and the GPUs, and say how to mend what is missing
    Doctor(DeviceArgs),
    /// The interpreter, with cling's flags; %cling in a RUN line
    Repl,
    /// Compile and link source files, and run their `main`: run [FLAGS] FILE... [-- ARGS]
    Run,
    /// Write a test's script as one .cu program that prints the same
    Export(ExportArgs),
    /// FileCheck, with LLVM's flags
    Filecheck,
    /// Join the JSON reports of a run's shards; fail if one is missing
    Merge {
        /// Reports written by `-o`
        #[arg(required = true, value_name = "REPORT")]
        inputs: Vec<PathBuf>,
        #[command(flatten)]
        output: OutputArgs,
        #[command(flatten)]
        reports: ReportArgs,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    Man,
}

#[derive(clap::Args)]
pub(crate) struct ExportArgs {
    /// The test, whose RUN line gives the flags; or a script of CUDA with none
    pub(crate) test: PathBuf,
    /// Write the program to FILE, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// More options, as for running the test: --param, --filter, --cuda-path and so on
    #[arg(last = true, value_name = "OPTION")]
    pub(crate) options: Vec<OsString>,
}

/// Parses the arguments, then LIT_OPTS. Under the name `lit` there are no subcommands.
pub(crate) fn parse(invoked_as: &OsStr, mut args: Vec<OsString>, as_lit: bool) -> Result<Cli> {
    let mut command = Cli::command();
    let names_subcommand = args
        .first()
        .is_some_and(|first| command.find_subcommand(first).is_some());
    // The subcommand `run` is routed before this, so here that word is a path.
    // Tests in a folder named `export` could be run before there was that subcommand.
    let is_path = |word: &OsString| word == "run" || word == "export" && Path::new(word).exists();
    let is_subcommand = names_subcommand && !as_lit && !is_path(&args[0]);
    if names_subcommand && !is_subcommand {
        args[0] = Path::new(".").join(&args[0]).into();
    }
    if let Some(options) = std::env::var("LIT_OPTS").ok().filter(|_| !is_subcommand) {
        args.extend(
            shlex::split(&options)
                .context("LIT_OPTS has a quote that is not closed")?
                .into_iter()
                .map(Into::into),
        );
    }
    let matches = command
        .try_get_matches_from_mut(std::iter::once(invoked_as.to_owned()).chain(args))
        .unwrap_or_else(|error| error.exit());
    let mut cli = Cli::from_arg_matches(&matches)?;
    cli.run.finish(invoked_as, as_lit)?;
    Ok(cli)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_options_are_consistent() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
