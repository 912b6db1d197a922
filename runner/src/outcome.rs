//! A test's result, as data. The `run` module makes outcomes, and the `report` module draws them.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use warplit_shell::{Problem, Transcript};

/// lit's result codes, in the order of its summary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Code {
    Excluded,
    Skipped,
    Unsupported,
    Pass,
    FlakyPass,
    Fixed,
    Xfail,
    #[default]
    Unresolved,
    Timeout,
    Fail,
    Xpass,
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) code: Code,
    pub(crate) detail: Detail,
    pub(crate) warnings: Vec<Problem>,
    /// Attempts made and attempts allowed.
    pub(crate) attempts: (u32, u32),
    /// What `--update` changed, as a diff.
    pub(crate) update: Option<String>,
    pub(crate) worker: usize,
    pub(crate) started: Instant,
    pub(crate) elapsed: Duration,
}

#[derive(Debug)]
pub(crate) enum Detail {
    NotRun,
    Skipped(Skip),
    Invalid(Problem),
    Ran {
        transcript: Transcript,
        /// Why the test has this verdict, if its commands do not explain it.
        reason: Option<Problem>,
    },
}

/// Why a test is UNSUPPORTED.
#[derive(Debug)]
pub(crate) struct Skip {
    pub(crate) line: Option<u32>,
    /// Such as `REQUIRES: cuda-runtime`.
    pub(crate) rule: String,
    pub(crate) causes: Vec<Cause>,
}

/// A feature whose presence or absence caused a skip.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Cause {
    pub(crate) feature: String,
    pub(crate) holds: bool,
    pub(crate) why: Option<String>,
}

/// Why a run ended early.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    Interrupted,
    MaxFailures,
    MaxTime,
}

impl Code {
    pub(crate) fn is_failure(self) -> bool {
        self >= Self::Unresolved
    }
}

impl Skip {
    pub(crate) fn because(rule: impl Into<String>) -> Self {
        Self {
            line: None,
            rule: rule.into(),
            causes: Vec::new(),
        }
    }
}

impl Outcome {
    pub(crate) fn new(code: Code, detail: Detail) -> Self {
        Self {
            code,
            detail,
            warnings: Vec::new(),
            attempts: (1, 1),
            update: None,
            worker: 0,
            started: Instant::now(),
            elapsed: Duration::ZERO,
        }
    }

    pub(crate) fn invalid(problem: Problem) -> Self {
        Self::new(Code::Unresolved, Detail::Invalid(problem))
    }

    pub(crate) fn transcript(&self) -> Option<&Transcript> {
        match &self.detail {
            Detail::Ran { transcript, .. } => Some(transcript),
            _ => None,
        }
    }
}

impl From<Problem> for Box<Outcome> {
    fn from(problem: Problem) -> Self {
        Box::new(Outcome::invalid(problem))
    }
}
