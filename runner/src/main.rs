//! The `warplit` binary: a lit-style test harness whose scripts run as CUDA C++.
//!
//! A run goes through [`cli`], [`discovery`] (with [`config`]), [`selection`], [`run`] (with
//! [`script`], [`machine`] and [`warplit_shell`]) and [`report`], in that order. Running a test
//! gives an [`outcome`], which the reports only draw.

#![forbid(unsafe_code)]

mod cli;
mod commands;
mod config;
mod coverage;
mod discovery;
mod exit;
mod files;
mod history;
mod interpreter;
mod invocation;
mod machine;
mod outcome;
mod repl;
mod report;
mod run;
mod script;
mod selection;
mod shard;
mod update;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use invocation::Invocation;

fn main() -> ExitCode {
    warplit_interp::dispatch_internal(repl::main);
    let mut args = std::env::args_os();
    let invoked_as = args.next().unwrap_or_default();
    dispatch(invoked_as, args.collect()).unwrap_or_else(|error| {
        let is_closed_pipe = error
            .downcast_ref::<std::io::Error>()
            .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe);
        if !is_closed_pipe {
            eprintln!("warplit: error: {error:#}");
        }
        exit::UNUSABLE.into()
    })
}

fn dispatch(invoked_as: OsString, args: Vec<OsString>) -> anyhow::Result<ExitCode> {
    let status = match Invocation::of(&invoked_as, &args, Path::new(".")) {
        Invocation::FileCheck(args) => return Ok(warplit_filecheck::main(args)),
        Invocation::Repl(args) | Invocation::Run(args) => repl::main(args),
        Invocation::LinkedTool(name) => warplit_shell::run_linked_tool(name, &args)?,
        Invocation::Runner { as_lit } => commands::execute(cli::parse(&invoked_as, args, as_lit)?)?,
    };
    Ok(status.into())
}
