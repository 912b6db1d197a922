//! The end of a run on the terminal: lit's lists and counts, and what to do next.

use std::collections::BTreeMap;
use std::fmt::{Result, Write};
use std::time::Duration;

use anstyle::AnsiColor;

use super::terminal::Palette;
use super::{Code, Record, RunInfo, describe, printable};
use crate::cli::OutputArgs;
use crate::outcome::{Cause, Stop};

/// How many rerun commands, and how many causes of skips, are listed.
const MAX_LISTED: usize = 20;

pub(super) struct Summary<'a> {
    pub(super) args: &'a OutputArgs,
    pub(super) palette: Palette,
    pub(super) records: &'a [&'a Record],
}

impl Summary<'_> {
    pub(super) fn write(
        &self,
        out: &mut String,
        elapsed: Duration,
        stop: Option<Stop>,
        run: RunInfo,
    ) -> Result {
        let mut by_code: BTreeMap<Code, Vec<&Record>> = BTreeMap::new();
        for record in self.records {
            by_code.entry(record.code).or_default().push(record);
        }
        if let Some(count) = self.args.time_tests {
            self.slowest(out, count)?;
        }
        for (&code, records) in by_code.iter().filter(|(code, _)| self.args.lists(**code)) {
            writeln!(
                out,
                "********************\n{} Tests ({}):",
                code.label(),
                records.len()
            )?;
            records.iter().try_for_each(|record| {
                writeln!(
                    out,
                    "  {}",
                    printable(if self.args.relative_paths {
                        &record.file
                    } else {
                        &record.name
                    })
                )
            })?;
        }
        if !self.args.quiet {
            self.reruns(out)?;
            self.skip_causes(out, run)?;
            writeln!(out, "\nTesting Time: {:.2}s", elapsed.as_secs_f64())?;
        }
        by_code.retain(|code, _| code.is_failure() || !self.args.quiet);
        self.counts(out, &by_code)?;
        if let Some(stop) = stop.filter(|_| {
            self.records
                .iter()
                .any(|record| record.code == Code::Skipped)
        }) {
            let why = match stop {
                Stop::Interrupted => "was interrupted",
                Stop::MaxFailures => "reached --max-failures",
                Stop::MaxTime => "reached --max-time",
            };
            writeln!(out, "\nThe run {why}, and skipped the remaining tests.")?;
        }
        if let Some(notice) = run.notice() {
            writeln!(out, "\n{}", self.palette.paint(AnsiColor::Yellow, notice))?;
        }
        Ok(())
    }

    fn slowest(&self, out: &mut String, count: usize) -> Result {
        let mut timed: Vec<_> = self
            .records
            .iter()
            .filter(|record| record.code > Code::Unsupported)
            .collect();
        timed.sort_by(|a, b| b.elapsed.total_cmp(&a.elapsed));
        writeln!(out, "\nSlowest Tests:")?;
        timed.iter().take(count).try_for_each(|record| {
            writeln!(out, "{:8.2}s: {}", record.elapsed, printable(&record.name))
        })
    }

    fn reruns(&self, out: &mut String) -> Result {
        let commands: Vec<_> = self
            .records
            .iter()
            .flat_map(|record| &record.rerun)
            .collect();
        if !commands.is_empty() {
            writeln!(out, "\nTo rerun:")?;
        }
        commands
            .iter()
            .take(MAX_LISTED)
            .try_for_each(|command| writeln!(out, "  {}", printable(command)))?;
        if commands.len() > MAX_LISTED {
            writeln!(
                out,
                "  and {} more: --filter-failed reruns them all",
                commands.len() - MAX_LISTED
            )?;
        }
        Ok(())
    }

    fn skip_causes(&self, out: &mut String, run: RunInfo) -> Result {
        let mut counts: BTreeMap<&Cause, usize> = BTreeMap::new();
        for cause in self
            .records
            .iter()
            .flat_map(|record| &record.causes)
            .filter(|cause| cause.why.is_some())
        {
            *counts.entry(cause).or_default() += 1;
        }
        if !counts.is_empty() {
            writeln!(out, "\nWhy tests are unsupported:")?;
        }
        for (cause, count) in counts.iter().take(MAX_LISTED) {
            let text = format!(
                "{count} {}: {}",
                if *count == 1 { "test" } else { "tests" },
                describe::cause(cause)
            );
            text.lines()
                .try_for_each(|line| writeln!(out, "  {}", printable(line)))?;
        }
        if !run.emulated && counts.keys().any(|cause| cause.feature == "cuda-runtime") {
            writeln!(out, "  To run GPU tests without a GPU, add --device cpu.")?;
        }
        Ok(())
    }

    fn counts(&self, out: &mut String, by_code: &BTreeMap<Code, Vec<&Record>>) -> Result {
        let total = self.records.len();
        writeln!(out, "\nTotal Discovered Tests: {total}")?;
        let label_width = by_code
            .keys()
            .map(|code| code.label().len())
            .max()
            .unwrap_or(0);
        let count_width = by_code
            .values()
            .map(|records| records.len().to_string().len())
            .max()
            .unwrap_or(0);
        for (&code, records) in by_code {
            let label = self
                .palette
                .for_code(code, &format!("{:label_width$}", code.label()));
            writeln!(
                out,
                "  {label}: {:count_width$} ({:.2}%)",
                records.len(),
                100.0 * records.len() as f64 / total as f64
            )?;
        }
        Ok(())
    }
}
