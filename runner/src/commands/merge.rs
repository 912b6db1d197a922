//! `warplit merge`: one verdict and one set of reports from the shards of a run.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::cli::{OutputArgs, ReportArgs};
use crate::exit;
use crate::report::{JsonReport, Reporter, RunInfo};

pub(super) fn run(inputs: &[PathBuf], output: &OutputArgs, reports: &ReportArgs) -> Result<u8> {
    let parts = inputs.iter().map(|path| {
        JsonReport::read(path).with_context(|| format!("cannot use {} as a report", path.display()))
    });
    let parts = parts.collect::<Result<Vec<_>>>()?;
    check_complete(inputs, &parts)?;
    let emulated = parts.iter().any(|part| part.run.emulated);
    let compiler = parts[0].run.compiler;
    anyhow::ensure!(
        parts.iter().all(|part| part.run.compiler == compiler),
        "the reports are of runs with different compilers"
    );
    let elapsed = parts.iter().map(|part| part.elapsed).fold(0.0, f64::max);
    let count = parts.iter().map(|part| part.tests.len()).sum();
    let mut reporter = Reporter::new(
        output,
        reports,
        RunInfo {
            emulated,
            compiler,
            shard: None,
        },
    )?;
    reporter.start_merge(count, parts.len());
    for record in parts.into_iter().flat_map(|part| part.tests) {
        reporter.finished(record, false);
    }
    let failed = reporter.finish(Duration::try_from_secs_f64(elapsed)?, None)?;
    Ok(if failed { exit::FAILURE } else { exit::SUCCESS })
}

/// Fails unless the reports hold every shard once, and every test of every shard.
fn check_complete(inputs: &[PathBuf], parts: &[JsonReport]) -> Result<()> {
    let mut shards = BTreeMap::new();
    let first = parts[0].run.shard;
    for (path, part) in inputs.iter().zip(parts) {
        ensure!(
            part.unfinished == 0,
            "{} is from a run that stopped with {} tests unfinished",
            path.display(),
            part.unfinished
        );
        let shape = |report: &JsonReport| {
            report
                .run
                .shard
                .map(|info| (info.shard.count, info.selected))
        };
        ensure!(
            shape(part) == shape(&parts[0]),
            "{} and {} are not shards of one run: their counts of shards or tests differ",
            inputs[0].display(),
            path.display()
        );
        if let Some(other) = part
            .run
            .shard
            .and_then(|info| shards.insert(info.shard.index, path))
        {
            anyhow::bail!(
                "{} and {} are the same shard",
                other.display(),
                path.display()
            );
        }
    }
    let Some(first) = first else { return Ok(()) };
    let missing: Vec<_> = (1..=first.shard.count)
        .filter(|index| !shards.contains_key(index))
        .take(20)
        .map(|index| index.to_string())
        .collect();
    ensure!(
        missing.is_empty(),
        "missing the report of shard {} of {}",
        missing.join(", "),
        first.shard.count
    );
    let mut seen = HashSet::new();
    for record in parts.iter().flat_map(|part| &part.tests) {
        ensure!(
            seen.insert((&record.name, &record.file)),
            "`{}` is in two shards, so they did not see the same tests",
            record.name
        );
    }
    Ok(())
}
