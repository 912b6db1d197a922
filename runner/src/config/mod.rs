//! The settings of a folder of tests, from either `warplit.toml` or lit's configs.

pub(crate) mod lit;
pub(crate) mod native;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use warplit_shell::{Environment, ShellKind};

use crate::script::{Condition, Script, Substitution};

/// What the command line tells every config.
#[derive(Debug, serde::Serialize)]
pub(crate) struct ConfigOptions {
    pub(crate) params: BTreeMap<String, String>,
    /// Folders to put first on the tests' PATH.
    pub(crate) path: Vec<PathBuf>,
    /// The `lit` in `lit.cfg`.
    pub(crate) prefix: String,
    pub(crate) quiet: bool,
}

#[derive(Debug)]
pub(crate) struct Suite {
    pub(crate) name: String,
    pub(crate) source_root: PathBuf,
    /// Where a lit suite runs its tests. Other suites run in the run's scratch folder.
    pub(crate) exec_root: Option<PathBuf>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub(crate) from_lit: bool,
    pub(crate) suffixes: Vec<String>,
    pub(crate) excludes: Vec<String>,
    pub(crate) substitutions: Vec<Substitution>,
    /// The substitutions that `--param` gave, which no file may replace.
    pub(crate) parameters: BTreeSet<String>,
    pub(crate) recursion_limit: Option<u32>,
    pub(crate) features: BTreeSet<String>,
    pub(crate) limit_to_features: BTreeSet<String>,
    pub(crate) requires: Vec<Condition>,
    pub(crate) unsupported: bool,
    pub(crate) environment: Environment,
    /// Zero means no limit.
    pub(crate) timeout: Option<Duration>,
    pub(crate) retries: Option<u32>,
    pub(crate) shell: ShellKind,
    pub(crate) pipefail: bool,
    pub(crate) preamble: Vec<String>,
    /// The RUN lines of a test that has none.
    pub(crate) default_run: Vec<String>,
    pub(crate) group_limits: BTreeMap<String, usize>,
    pub(crate) group: Option<String>,
    pub(crate) format: Option<LitFormat>,
}

/// A lit test format other than ShTest. Only lit's Python can run its tests.
#[derive(Clone, Debug)]
pub(crate) struct LitFormat {
    pub(crate) name: String,
    /// The words of a command that runs one test. `run_lit_test.py` says what follows them.
    pub(crate) command: Vec<String>,
    /// Holds the script and what it loads.
    _folder: Arc<tempfile::TempDir>,
}

/// A set of tests of which only `limit` run at once.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Group {
    pub(crate) name: String,
    pub(crate) limit: usize,
}

impl Config {
    /// The `default-run` lines, unless the test has RUN lines of its own.
    pub(crate) fn default_run_for(&self, script: &Script) -> &[String] {
        if script.has_run_line() {
            &[]
        } else {
            &self.default_run
        }
    }

    /// All the command lines that the config adds to a test.
    pub(crate) fn supplied_commands(
        &self,
        script: &Script,
    ) -> impl Iterator<Item = &String> + use<'_> {
        self.preamble.iter().chain(self.default_run_for(script))
    }

    pub(crate) fn group(&self) -> Option<Group> {
        let name = self.group.clone()?;
        Some(Group {
            limit: *self.group_limits.get(&name)?,
            name,
        })
    }
}
