//! Draws results: on the terminal, as JSON, as JUnit and as GitHub annotations.

mod describe;
mod github;
mod json;
mod junit;
mod record;
mod spool;
mod summary;
mod terminal;
mod trace;

use std::borrow::Cow;
use std::time::Duration;

use anyhow::{Context, Result};

pub(crate) use json::JsonReport;
pub(crate) use record::Record;
pub(crate) use trace::Trace;
use warplit_interp::Compiler;

use crate::cli::{OutputArgs, ReportArgs};
use crate::discovery::Test;
use crate::files::{check_writable, replace_file};
use crate::outcome::{Code, Stop};
use crate::shard::Shard;
use spool::Spool;
use terminal::Terminal;

const EMULATED_NOTICE: &str =
    "Emulated run (--device cpu): kernels ran on the processor, not on a GPU.";

const NVCC_NOTICE: &str = "Built by nvcc (--compiler nvcc): each script ran as one program.";

/// What every report says about the run as a whole.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub(crate) struct RunInfo {
    pub(crate) emulated: bool,
    pub(crate) compiler: Compiler,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<ShardInfo>,
}

impl RunInfo {
    /// What a reader must know about an unusual run.
    fn notice(&self) -> Option<&'static str> {
        let by_nvcc = (self.compiler == Compiler::Nvcc).then_some(NVCC_NOTICE);
        self.emulated.then_some(EMULATED_NOTICE).or(by_nvcc)
    }
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub(crate) struct ShardInfo {
    #[serde(flatten)]
    pub(crate) shard: Shard,
    /// The number of tests in all the shards together.
    pub(crate) selected: usize,
}

/// A record whose output has gone to the spool, so that memory does not grow with output.
struct Entry {
    record: Record,
    output: std::ops::Range<u64>,
}

/// A finished run, for the report files.
struct Results<'a> {
    run: RunInfo,
    elapsed: Duration,
    entries: Vec<&'a Entry>,
    unfinished: usize,
    spool: &'a Spool,
}

pub(crate) struct Reporter<'a> {
    reports: &'a ReportArgs,
    run: RunInfo,
    terminal: Terminal<'a>,
    entries: Vec<Entry>,
    spool: Option<Spool>,
}

impl<'a> Reporter<'a> {
    /// Fails now, rather than after the tests, if a report cannot be written.
    pub(crate) fn new(
        output: &'a OutputArgs,
        reports: &'a ReportArgs,
        run: RunInfo,
    ) -> Result<Self> {
        let mut paths = reports.json.iter().chain(&reports.junit).peekable();
        let spool = paths
            .peek()
            .map(|_| Spool::new())
            .transpose()
            .context("cannot make a temporary file")?;
        paths.try_for_each(|path| check_writable(path))?;
        Ok(Self {
            reports,
            run,
            terminal: Terminal::new(output, run),
            entries: Vec::new(),
            spool,
        })
    }

    pub(crate) fn start(&mut self, selected: usize, discovered: usize, workers: usize) {
        let of_all = if selected == discovered {
            String::new()
        } else {
            format!(" of {discovered}")
        };
        self.terminal.start(
            selected,
            &format!("-- Testing: {selected}{of_all} tests, {workers} workers --"),
        );
    }

    pub(crate) fn start_merge(&mut self, tests: usize, reports: usize) {
        self.terminal.start(
            tests,
            &format!("-- Merging: {tests} tests, {reports} reports --"),
        );
    }

    /// Output is held back while more results are waiting, unless `flush` is set.
    pub(crate) fn finished(&mut self, mut record: Record, flush: bool) {
        self.terminal.finished(&record, flush);
        let text = std::mem::take(&mut record.output);
        let output = self.spool.as_mut().map_or(0..0, |spool| spool.add(&text));
        record.update = None;
        self.entries.push(Entry { record, output });
    }

    pub(crate) fn excluded(&mut self, test: &Test) {
        self.entries.push(Entry {
            record: Record::bare(test, Code::Excluded),
            output: 0..0,
        });
    }

    /// Prints the summary and writes the files. Returns whether a test failed.
    pub(crate) fn finish(mut self, elapsed: Duration, stop: Option<Stop>) -> Result<bool> {
        self.entries
            .sort_by(|a, b| a.record.name.cmp(&b.record.name));
        let records: Vec<&Record> = self.entries.iter().map(|entry| &entry.record).collect();
        self.terminal.finish(&records, elapsed, stop);
        if let Some(spool) = &self.spool {
            let is_wanted = |code: Code| {
                code.is_failure()
                    || !(self.reports.report_failures_only
                        || (code == Code::Excluded && self.run.shard.is_some()))
            };
            let entries = self
                .entries
                .iter()
                .filter(|entry| is_wanted(entry.record.code))
                .collect();
            let unfinished = records
                .iter()
                // A lit format may skip a test in a run that goes on to its end.
                .filter(|record| record.code == Code::Skipped && stop.is_some())
                .count();
            let results = Results {
                run: self.run,
                elapsed,
                entries,
                unfinished,
                spool,
            };
            let json = self
                .reports
                .json
                .as_ref()
                .map(|path| replace_file(path, |file| json::write(file, &results)));
            let junit = self
                .reports
                .junit
                .as_ref()
                .map(|path| replace_file(path, |file| junit::write(file, &results)));
            json.into_iter().chain(junit).collect::<Result<()>>()?;
        }
        Ok(records.iter().any(|record| record.code.is_failure()))
    }
}

/// `text` on one line, with nothing that a terminal would obey or that XML forbids.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| (c.is_control() && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars()
        .map(|c| {
            if is_unsafe(c) {
                c.escape_default().to_string()
            } else {
                c.into()
            }
        })
        .collect()
}
