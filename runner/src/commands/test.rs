//! `warplit PATH...`: find the tests, run them, report.

use std::collections::HashSet;
use std::io::Write;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::list;
use crate::cli::RunArgs;
use crate::discovery::{Test, discover};
use crate::exit;
use crate::history::{History, LastRun};
use crate::machine::DeviceChoice;
use crate::outcome::{Code, Outcome};
use crate::report::{Record, Reporter, RunInfo, ShardInfo, Trace};
use crate::run::Session;
use crate::selection::{Selection, select};

pub(super) fn run(args: &RunArgs) -> Result<u8> {
    if args.execution.watch {
        return super::watch::run(&Session::new(args, None)?);
    }
    let mut trace = Trace::new(args.execution.time_trace.as_deref())?;
    let started = Instant::now();
    let discovered = find_tests(args)?;
    trace.add("discover", 0, started, started.elapsed());
    if list_if_asked(args, &discovered)? {
        return Ok(exit::SUCCESS);
    }
    let selection = select(&discovered, &args.selection, &History::load(&discovered))?;
    let session = Session::new(args, trace.folder())?;
    let status = run_selection(&session, &discovered, &selection, |test, outcome| {
        trace.add(
            &test.name,
            outcome.worker + 1,
            outcome.started,
            outcome.elapsed,
        )
    })?;
    if let Some(coverage) = &session.coverage {
        // A closed pipe is no reason to fail.
        let _ = write!(std::io::stdout(), "\n{}", coverage.finish()?);
    }
    // The interpreter's processes finish their traces as they end.
    drop(session);
    trace.write()?;
    Ok(status)
}

pub(super) fn find_tests(args: &RunArgs) -> Result<Vec<Test>> {
    let discovered = discover(&args.paths, &args.config_options())?;
    let paths: Vec<_> = args
        .paths
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    ensure!(
        !discovered.is_empty(),
        "found no tests in {} (with no config, a test is a .C file)",
        paths.join(", ")
    );
    Ok(discovered)
}

fn list_if_asked(args: &RunArgs, tests: &[Test]) -> Result<bool> {
    let (listing, out) = (&args.listing, &mut std::io::stdout().lock());
    if listing.show_suites {
        list::suites(out, tests)?;
    }
    if listing.show_tests {
        list::tests(out, tests)?;
    }
    if listing.show_used_features {
        list::used_features(out, tests)?;
    }
    if listing.show_ctest {
        list::for_ctest(out, tests)?;
    }
    Ok(listing.show_ctest
        || listing.show_suites
        || listing.show_tests
        || listing.show_used_features)
}

/// Runs and reports the selection, and returns the exit status. `observe` sees each outcome.
pub(super) fn run_selection(
    session: &Session,
    discovered: &[Test],
    selection: &Selection,
    mut observe: impl FnMut(&Test, &Outcome),
) -> Result<u8> {
    let args = session.args;
    let shard = args.selection.shard.map(|shard| ShardInfo {
        shard,
        selected: selection.before_sharding,
    });
    let mut reporter = Reporter::new(
        &args.output,
        &args.reports,
        RunInfo {
            emulated: args.device.device == DeviceChoice::Cpu,
            compiler: args.execution.compiler,
            shard,
        },
    )?;
    reporter.start(
        selection.tests.len(),
        discovered.len(),
        args.workers().min(selection.tests.len()),
    );
    let started = Instant::now();
    let mut history = History::default();
    let mut all_skipped = true;
    let stop = session.run(&selection.tests, |test, outcome, more_waiting| {
        observe(test, &outcome);
        all_skipped &= outcome.code <= Code::Unsupported;
        if !matches!(outcome.code, Code::Skipped | Code::Excluded) {
            history.set(
                test,
                LastRun {
                    failed: outcome.code.is_failure(),
                    microseconds: outcome.elapsed.as_micros() as u64,
                },
            );
        }
        reporter.finished(
            Record::new(test, outcome, &args.rerun_prefix),
            !more_waiting,
        );
    })?;
    let selected: HashSet<*const Test> = selection
        .tests
        .iter()
        .map(|&test| test as *const Test)
        .collect();
    for test in discovered
        .iter()
        .filter(|&test| !selected.contains(&(test as *const Test)))
    {
        reporter.excluded(test);
    }
    if !args.execution.skip_test_time_recording && !args.execution.no_execute {
        history.save();
    }
    let failed = reporter.finish(started.elapsed(), stop)?;
    Ok(match failed && !args.execution.ignore_fail {
        _ if session.cancel.was_interrupted() => exit::INTERRUPTED,
        true => exit::FAILURE,
        false if all_skipped => args.execution.skip_status.unwrap_or(exit::SUCCESS),
        false => exit::SUCCESS,
    })
}
