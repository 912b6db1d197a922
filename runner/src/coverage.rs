//! `--coverage`: sums what the interpreters counted, and writes it for lcov.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;
use warplit_interp::Coverage;

pub(crate) struct CoverageReport {
    file: PathBuf,
    parts: TempDir,
}

impl CoverageReport {
    /// A file that cannot be written is refused before any test runs.
    pub(crate) fn new(file: &Path) -> Result<Self> {
        let report = Self {
            file: file.into(),
            parts: tempfile::tempdir().context("cannot make a folder for coverage")?,
        };
        report.write("")?;
        Ok(report)
    }

    /// Where the interpreters leave their counts.
    pub(crate) fn folder(&self) -> &Path {
        self.parts.path()
    }

    /// Writes the file, and returns the table by file.
    pub(crate) fn finish(&self) -> Result<String> {
        let sum = Coverage::collect(self.folder()).context("cannot read the tests' coverage")?;
        self.write(&sum.to_lcov())?;
        Ok(sum.to_table(&std::env::current_dir().unwrap_or_default()))
    }

    fn write(&self, text: &str) -> Result<()> {
        std::fs::write(&self.file, text)
            .with_context(|| format!("--coverage: cannot write {}", self.file.display()))
    }
}
