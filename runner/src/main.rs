//! The `warplit` binary: a lit-style test harness whose scripts run as CUDA C++.
//!
//! A run goes through [`cli`], [`discovery`] (with [`config`]), [`selection`], [`run`] (with
//! [`script`], [`machine`] and [`shell`]) and [`report`], in that order.

mod cli;
mod commands;
mod config;
mod discovery;
mod exit;
mod history;
mod interpreter;
mod machine;
mod repl;
mod report;
mod run;
mod script;
mod selection;
mod shell;
mod update;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

/// What `cling` adds to the arguments of `warplit repl`.
const CLING_FLAG: &str = "--compat=cling1";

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

/// The tools with a command line of their own get their arguments untouched.
fn dispatch(invoked_as: OsString, mut args: Vec<OsString>) -> anyhow::Result<ExitCode> {
    let name = Path::new(&invoked_as)
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
    let status = match (name, args.first().and_then(|first| first.to_str())) {
        ("FileCheck", _) => return Ok(warplit_filecheck::main(args)),
        ("cling", _) => repl::main([vec![CLING_FLAG.into()], args].concat()),
        _ if shell::LINKED_TOOLS.contains(&name) => shell::run_linked_tool(name, &args)?,
        ("lit" | "llvm-lit", _) => commands::execute(cli::parse(&invoked_as, args, true)?)?,
        (_, Some("filecheck")) => return Ok(warplit_filecheck::main(args.split_off(1))),
        (_, Some("repl")) => repl::main(args.split_off(1)),
        _ => commands::execute(cli::parse(&invoked_as, args, false)?)?,
    };
    Ok(status.into())
}
