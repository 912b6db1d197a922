//! One test's result, in the form that every report takes and that JSON stores.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use warplit_shell::{Problem, quote};

use super::describe;
use crate::discovery::Test;
use crate::outcome::{Cause, Code, Detail, Outcome};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) name: String,
    pub(crate) code: Code,
    pub(crate) elapsed: f64,
    pub(crate) output: String,
    /// Relative to the working folder, if it is inside it.
    #[serde(default)]
    pub(crate) file: String,
    /// Why the test failed or was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<Problem>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) causes: Vec<Cause>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) warnings: Vec<Problem>,
    /// Attempts made and allowed, if there was more than one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) attempts: Option<(u32, u32)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rerun: Option<String>,
    #[serde(skip)]
    pub(crate) update: Option<String>,
}

impl Code {
    pub(super) fn name(self) -> String {
        format!("{self:?}").to_uppercase()
    }

    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Excluded => "Excluded",
            Self::Skipped => "Skipped",
            Self::Unsupported => "Unsupported",
            Self::Pass => "Passed",
            Self::FlakyPass => "Passed With Retry",
            Self::Fixed => "Passed After Update",
            Self::Xfail => "Expectedly Failed",
            Self::Unresolved => "Unresolved",
            Self::Timeout => "Timed Out",
            Self::Fail => "Failed",
            Self::Xpass => "Unexpectedly Passed",
        }
    }
}

impl Record {
    pub(super) fn bare(test: &Test, code: Code) -> Self {
        Self {
            name: test.name.clone(),
            code,
            file: shown(&test.path),
            ..Self::default()
        }
    }

    pub(crate) fn new(test: &Test, outcome: Outcome, rerun_prefix: &str) -> Self {
        let mut record = Self::bare(test, outcome.code);
        record.reason = describe::reason(&outcome.detail, &test.path);
        record.output = describe::output(&record, &outcome.detail, test);
        record.rerun = outcome.code.is_failure().then(|| {
            let words = test.selector(shown);
            format!(
                "{rerun_prefix} {}",
                Vec::from_iter(words.iter().map(|word| quote(word))).join(" ")
            )
        });
        if let Detail::Skipped(skip) = outcome.detail {
            record.causes = skip.causes;
        }
        let attempts = Some(outcome.attempts).filter(|attempts| attempts.0 > 1);
        Self {
            elapsed: outcome.elapsed.as_secs_f64(),
            warnings: outcome.warnings,
            attempts,
            update: outcome.update,
            ..record
        }
    }

    /// `file:line: message`, which editors and terminals can follow.
    pub(super) fn locate(&self, problem: &Problem, kind: &str) -> String {
        let line = problem
            .line
            .map_or(String::new(), |line| format!(":{line}"));
        format!("{}{line}: {kind}{}", self.file, problem.message)
    }
}

pub(super) fn shown(path: &Path) -> String {
    static CWD: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::current_dir().ok());
    CWD.as_ref()
        .and_then(|cwd| path.strip_prefix(cwd).ok())
        .unwrap_or(path)
        .display()
        .to_string()
}
