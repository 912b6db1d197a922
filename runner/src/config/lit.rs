//! lit's Python configs: evaluated once by the `lit` package, then used as data.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::env;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use warplit_shell::ShellKind;

use super::{Config, ConfigOptions, LitFormat, Suite};
use crate::script::Substitution;

const EVALUATOR: &str = include_str!("evaluate_lit.py");
const TEST_RUNNER: &str = include_str!("run_lit_test.py");
const LIT_IS_MISSING: i32 = 3;
const HOW_TO_MEND: &str = "a lit config needs Python and its `lit` package: run `pip install lit`, or set WARPLIT_PYTHON to a Python that has it";

/// Whether `folder` holds a config of this kind: `""` for a suite's, `".site"` or `".local"`.
pub(crate) fn has_config(folder: &Path, prefix: &str, kind: &str) -> bool {
    ["cfg.py", "cfg"]
        .iter()
        .any(|suffix| folder.join(format!("{prefix}{kind}.{suffix}")).exists())
}

pub(crate) fn is_suite(folder: &Path, prefix: &str) -> bool {
    has_config(folder, prefix, "") || has_config(folder, prefix, ".site")
}

/// A pattern, its value, and whether the value refers to the pattern's groups.
type SubstitutionData = (String, String, bool);

#[derive(serde::Deserialize)]
struct Answer {
    python: String,
    /// Name, source root and exec root.
    suites: Vec<(String, PathBuf, PathBuf)>,
    configs: Vec<ConfigData>,
    groups: BTreeMap<String, usize>,
    /// Suite index, config index and path in the suite.
    tests: Vec<(usize, usize, String)>,
}

#[derive(serde::Deserialize)]
struct ConfigData {
    /// The name of a format other than ShTest.
    format: Option<String>,
    bash: bool,
    preamble: Vec<String>,
    substitutions: Vec<SubstitutionData>,
    recursion_limit: Option<u32>,
    features: BTreeSet<String>,
    limit_to_features: BTreeSet<String>,
    unsupported: bool,
    environment: BTreeMap<String, String>,
    timeout: Option<u64>,
    retries: Option<u32>,
    pipefail: bool,
    group: Option<String>,
}

pub(crate) struct LitTest {
    pub(crate) suite: Arc<Suite>,
    pub(crate) config: Arc<Config>,
    pub(crate) path_in_suite: PathBuf,
}

/// The tests that lit would find for `inputs`.
pub(crate) fn discover(inputs: &[PathBuf], options: &ConfigOptions) -> Result<Vec<LitTest>> {
    let folder =
        tempfile::TempDir::with_prefix("warplit-lit-").context("cannot make a temporary folder")?;
    let folder = Arc::new(folder);
    let answer = evaluate(inputs, options, folder.path())?;
    let script = std::path::absolute(folder.path().join("run_lit_test.py"))?;
    if answer.configs.iter().any(|data| data.format.is_some()) {
        std::fs::write(script.with_file_name("evaluate_lit.py"), EVALUATOR)?;
        std::fs::write(&script, TEST_RUNNER)?;
    }
    // `-E`, since a test's PYTHONPATH is not meant for lit.
    let command = vec![answer.python, "-BE".into(), script.display().to_string()];
    let suites: Vec<_> = (answer.suites.into_iter())
        .map(|(name, source_root, exec_root)| {
            Arc::new(Suite {
                name,
                source_root,
                exec_root: Some(exec_root),
            })
        })
        .collect();
    let mut compiled = HashMap::new();
    let configs = answer.configs.into_iter().map(|data| {
        let format = data.format.clone().map(|name| LitFormat {
            name,
            command: command.clone(),
            _folder: folder.clone(),
        });
        data.into_config(format, &answer.groups, &mut compiled)
            .map(Arc::new)
    });
    let configs = configs.collect::<Result<Vec<_>>>()?;
    let tests = answer.tests.into_iter();
    Ok(tests
        .map(|(suite, config, relative)| LitTest {
            suite: suites[suite].clone(),
            config: configs[config].clone(),
            path_in_suite: relative.into(),
        })
        .collect())
}

fn evaluate(inputs: &[PathBuf], options: &ConfigOptions, folder: &Path) -> Result<Answer> {
    #[derive(serde::Serialize)]
    struct Request<'a> {
        inputs: &'a [PathBuf],
        folder: &'a Path,
        #[serde(flatten)]
        options: &'a ConfigOptions,
    }
    let request = serde_json::to_vec(&Request {
        inputs,
        folder,
        options,
    })?;
    let python = find_python();
    let mut child = Command::new(&python)
        .args(["-c", EVALUATOR])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("{HOW_TO_MEND}: cannot start {}", python.display()))?;
    // If Python stops before it reads this, its exit status tells why.
    let _ = child
        .stdin
        .take()
        .map(|mut stdin| std::io::Write::write_all(&mut stdin, &request));
    let output = child.wait_with_output()?;
    if output.status.code() == Some(LIT_IS_MISSING) {
        bail!("{HOW_TO_MEND} ({} has none)", python.display());
    }
    ensure!(output.status.success(), "the lit config did not load");
    serde_json::from_slice(&output.stdout)
        .context("the lit config holds a value that warplit cannot use")
}

/// The Python that runs the `lit` on PATH has the package even if pipx or a venv installed it.
fn find_python() -> PathBuf {
    let interpreter_of = |script: PathBuf| {
        let mut line = String::new();
        BufReader::new(File::open(script).ok()?.take(4096))
            .read_line(&mut line)
            .ok()?;
        let program = Path::new(line.strip_prefix("#!")?.trim());
        (program.file_name()?.to_str()?.starts_with("python") && program.exists())
            .then(|| program.to_owned())
    };
    env::var_os("WARPLIT_PYTHON")
        .map(PathBuf::from)
        .or_else(|| {
            env::split_paths(&env::var_os("PATH")?)
                .find_map(|folder| interpreter_of(folder.join("lit")))
        })
        .unwrap_or_else(|| "python3".into())
}

impl ConfigData {
    fn into_config(
        self,
        format: Option<LitFormat>,
        groups: &BTreeMap<String, usize>,
        compiled: &mut HashMap<SubstitutionData, Substitution>,
    ) -> Result<Config> {
        let mut substitutions = Vec::new();
        for data in self.substitutions.into_iter().filter(|_| format.is_none()) {
            substitutions.push(match compiled.entry(data) {
                Entry::Occupied(entry) => entry.get().clone(),
                Entry::Vacant(entry) => {
                    let (pattern, value, captures) = entry.key();
                    let substitution = Substitution::from_python(pattern, value, *captures)?;
                    entry.insert(substitution).clone()
                }
            });
        }
        // lit passes on only the variables it knows; the interpreter needs these too.
        let ours = env::vars_os().filter(|(name, _)| {
            ["WARPLIT_", "CUDA_", "XDG_CACHE_HOME"]
                .iter()
                .any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
        });
        Ok(Config {
            from_lit: true,
            substitutions,
            recursion_limit: self.recursion_limit,
            features: self.features,
            limit_to_features: self.limit_to_features,
            unsupported: self.unsupported,
            environment: ours
                .chain(
                    self.environment
                        .into_iter()
                        .map(|(name, value)| (name.into(), value.into())),
                )
                .collect(),
            timeout: self.timeout.map(Duration::from_secs),
            retries: self.retries,
            shell: if self.bash && format.is_none() {
                ShellKind::Bash
            } else {
                ShellKind::Internal
            },
            pipefail: self.pipefail,
            preamble: self.preamble,
            group_limits: groups.clone(),
            group: self.group,
            format,
            ..Config::default()
        })
    }
}
