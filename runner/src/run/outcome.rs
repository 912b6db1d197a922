//! What became of a test, as data.

use std::time::{Duration, Instant};

use super::Skip;
use crate::report::Code;
use crate::script::Problem;
use crate::shell::Transcript;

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

/// Why a run ended early.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    Interrupted,
    MaxFailures,
    MaxTime,
}

impl Outcome {
    pub(super) fn new(code: Code, detail: Detail) -> Self {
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

    pub(super) fn invalid(problem: Problem) -> Self {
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
