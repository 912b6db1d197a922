//! `warplit.toml`, and the defaults of a folder that has none.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use warplit_shell::ShellKind;

use super::{Config, ConfigOptions};
use crate::script::{Condition, Substitution};

pub(crate) const FILE_NAME: &str = "warplit.toml";
const RECURSION_LIMIT: u32 = 10;

#[derive(Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ConfigFile {
    #[serde(skip)]
    folder: PathBuf,
    /// A file that gives a name starts a suite. One that does not refines its parent's.
    pub(crate) name: Option<String>,
    suffixes: Option<Vec<String>>,
    default_run: Option<Lines>,
    excludes: Vec<String>,
    features: Vec<String>,
    requires: Vec<String>,
    substitutions: BTreeMap<String, String>,
    environment: BTreeMap<String, String>,
    path: Vec<PathBuf>,
    timeout: Option<f64>,
    retries: Option<u32>,
    shell: Option<ShellKind>,
    pipefail: Option<bool>,
    parallelism_groups: BTreeMap<String, NonZeroUsize>,
    parallelism_group: Option<String>,
}

#[derive(Debug, serde::Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
enum Lines {
    One(String),
    Several(Vec<String>),
}

/// The config of a folder with no config file.
pub(crate) fn defaults(options: &ConfigOptions) -> Result<Config> {
    let inherited =
        env::vars_os().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"LIT_"));
    let parameters = options
        .params
        .iter()
        .map(|(name, value)| (format!("%{{param:{name}}}"), value));
    let mut config = Config {
        suffixes: vec![".C".into()],
        excludes: vec!["Inputs".into(), "Output".into()],
        substitutions: parameters
            .clone()
            .map(|(name, value)| Substitution::named(&name, value))
            .collect(),
        parameters: parameters.map(|(name, _)| name).collect(),
        recursion_limit: Some(RECURSION_LIMIT),
        features: ["shell", "system-linux", env::consts::ARCH]
            .map(String::from)
            .into(),
        environment: inherited.collect(),
        pipefail: true,
        ..Config::default()
    };
    prepend_path(&mut config, options.path.iter().cloned())?;
    Ok(config)
}

fn prepend_path(config: &mut Config, folders: impl Iterator<Item = PathBuf>) -> Result<()> {
    let path = config
        .environment
        .entry("PATH".into())
        .or_insert_with(|| "/usr/bin:/bin".into());
    *path = env::join_paths(folders.chain(env::split_paths(path))).context("cannot extend PATH")?;
    Ok(())
}

impl ConfigFile {
    pub(crate) fn load(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(FILE_NAME);
        if !path.exists() {
            return Ok(None);
        }
        let text = std::fs::read_to_string(&path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let file: Self = toml::from_str(&text).with_context(|| path.display().to_string())?;
        Ok(Some(Self {
            folder: folder.to_owned(),
            ..file
        }))
    }

    pub(crate) fn refine(&self, parent: &Config) -> Result<Config> {
        let mut config = parent.clone();
        self.apply(&mut config)
            .with_context(|| self.folder.join(FILE_NAME).display().to_string())?;
        Ok(config)
    }

    fn apply(&self, config: &mut Config) -> Result<()> {
        if let Some(suffixes) = &self.suffixes {
            config.suffixes.clone_from(suffixes);
        }
        if let Some(lines) = &self.default_run {
            config.default_run = match lines {
                Lines::One(line) => vec![line.clone()],
                Lines::Several(lines) => lines.clone(),
            };
            // An empty command would pass every test without running it.
            ensure!(
                config
                    .default_run
                    .iter()
                    .all(|line| !line.trim().is_empty()),
                "default-run: a line is empty; write `[]` for no default"
            );
        }
        config.excludes.extend(self.excludes.iter().cloned());
        config.features.extend(self.features.iter().cloned());
        for text in &self.requires {
            config.requires.push(
                Condition::parse(None, text)
                    .map_err(|problem| anyhow!("requires: {}", problem.message))?,
            );
        }
        for (name, value) in &self.substitutions {
            ensure!(
                name.len() > 1 && name.starts_with('%'),
                "substitutions: `{name}` must be a name that starts with `%`"
            );
            if !config.parameters.contains(name) {
                config.substitutions.retain(|old| *old.pattern != **name);
                config.substitutions.push(Substitution::named(name, value));
            }
        }
        config.environment.extend(
            self.environment
                .iter()
                .map(|(name, value)| (OsString::from(name), value.into())),
        );
        prepend_path(
            config,
            self.path.iter().map(|folder| self.folder.join(folder)),
        )?;
        if let Some(seconds) = self.timeout {
            config.timeout = Some(Duration::try_from_secs_f64(seconds).context("timeout")?);
        }
        config.retries = self.retries.or(config.retries);
        config.shell = self.shell.unwrap_or(config.shell);
        config.pipefail = self.pipefail.unwrap_or(config.pipefail);
        config.group_limits.extend(
            self.parallelism_groups
                .iter()
                .map(|(name, limit)| (name.clone(), limit.get())),
        );
        if let Some(group) = &self.parallelism_group {
            ensure!(
                config.group_limits.contains_key(group),
                "parallelism-group: `{group}` is not in [parallelism-groups]"
            );
            config.group = Some(group.clone());
        }
        Ok(())
    }
}
