//! lit's JSON results, with a few more fields.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::ser::Error;
use serde::{Deserialize, Serialize, Serializer};

use super::{Code, Record, Results, RunInfo};

/// Raised only if a field changes its meaning.
const FORMAT: u32 = 1;
/// The lit whose fields these are.
const LIT_VERSION: [u32; 3] = [23, 1, 0];

#[derive(Serialize, Deserialize)]
pub(crate) struct JsonReport<Tests = Vec<Record>> {
    #[serde(rename = "__version__", skip_deserializing)]
    lit_version: [u32; 3],
    #[serde(default)]
    warplit_format: u32,
    pub(crate) elapsed: f64,
    #[serde(flatten)]
    pub(crate) run: RunInfo,
    /// How many selected tests have no result, because the run stopped early.
    #[serde(default)]
    pub(crate) unfinished: usize,
    pub(crate) tests: Tests,
}

impl JsonReport {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let report: Self = serde_json::from_slice(&std::fs::read(path)?)?;
        ensure!(report.warplit_format <= FORMAT, "a newer warplit wrote it");
        Ok(report)
    }
}

/// Serializes the tests one at a time, each with its output back from the spool.
struct Streamed<'a>(&'a Results<'a>);

impl Serialize for Streamed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeSeq;
        let mut sequence = serializer.serialize_seq(None)?;
        for entry in self
            .0
            .entries
            .iter()
            .filter(|entry| entry.record.code > Code::Skipped)
        {
            let output = self.0.spool.get(&entry.output).map_err(S::Error::custom)?;
            sequence.serialize_element(&Record {
                output,
                ..entry.record.clone()
            })?;
        }
        sequence.end()
    }
}

pub(super) fn write(out: &mut dyn Write, results: &Results) -> Result<()> {
    let Results {
        run,
        unfinished,
        elapsed,
        ..
    } = *results;
    let report = JsonReport {
        lit_version: LIT_VERSION,
        warplit_format: FORMAT,
        elapsed: elapsed.as_secs_f64(),
        run,
        unfinished,
        tests: Streamed(results),
    };
    serde_json::to_writer_pretty(&mut *out, &report)?;
    Ok(writeln!(out)?)
}
