//! From paths on the command line to tests, each with its suite and config.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use walkdir::WalkDir;
use warplit_shell::normalize;

use crate::config::native::{self, ConfigFile};
use crate::config::{Config, ConfigOptions, Suite, lit};
use crate::script::{Script, Variant, read_source};

/// From this many on, files are read on several threads.
const MANY_FILES: usize = 256;

#[derive(Clone, Debug)]
pub(crate) struct Test {
    pub(crate) suite: Arc<Suite>,
    pub(crate) config: Arc<Config>,
    pub(crate) path: PathBuf,
    /// `suite :: folder/file`, and then the variant.
    pub(crate) name: String,
    pub(crate) variant: Variant,
}

impl Test {
    pub(crate) fn new(suite: &Arc<Suite>, config: &Arc<Config>, relative: &Path) -> Self {
        let name = format!("{} :: {}", suite.name, relative.display());
        Self {
            suite: suite.clone(),
            config: config.clone(),
            path: suite.source_root.join(relative),
            name,
            variant: Variant::default(),
        }
    }

    /// A test for each variant of this file. One that cannot be read stays whole, and fails later.
    fn variants(self) -> Vec<Self> {
        let source = (self.config.format.is_none())
            .then(|| read_source(&self.path).ok())
            .flatten();
        let script = source
            .filter(|source| memchr::memmem::find(source, b"FOREACH:").is_some())
            .and_then(|source| Script::parse(&source).ok());
        let Some(script) = script else {
            return vec![self];
        };
        let with = |variant| Self {
            name: format!("{}{variant}", self.name),
            variant,
            ..self.clone()
        };
        Variant::all(&script.axes).into_iter().map(with).collect()
    }

    pub(crate) fn path_in_suite(&self) -> &Path {
        self.path
            .strip_prefix(&self.suite.source_root)
            .unwrap_or(&self.path)
    }

    /// The arguments that select this test alone. `spell` writes a path.
    pub(crate) fn selector(&self, spell: impl Fn(&Path) -> String) -> Vec<String> {
        // A lit suite that runs in a build folder is found through that folder.
        let root = self
            .suite
            .exec_root
            .as_ref()
            .unwrap_or(&self.suite.source_root);
        let argument = |path: &Path| match spell(path) {
            text if text.is_empty() || text.starts_with('-') => format!("./{text}"),
            text => text,
        };
        if self.config.format.is_some() && !self.path.is_file() {
            let filter = format!("--filter=(?-i)^{}$", regex::escape(&self.name));
            return vec![filter, argument(root)];
        }
        vec![format!(
            "{}{}",
            argument(&root.join(self.path_in_suite())),
            self.variant
        )]
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }
}

/// Every test under `inputs`, once, sorted by name.
pub(crate) fn discover(inputs: &[PathBuf], options: &ConfigOptions) -> Result<Vec<Test>> {
    let defaults = Arc::new(native::defaults(options)?);
    let mut finder = Finder {
        options,
        defaults,
        known: HashMap::new(),
        tests: Vec::new(),
        lit_inputs: Vec::new(),
    };
    let mut named = Vec::new();
    for input in inputs {
        match split_variant(input) {
            Some((file, variant)) => named.push(find_variant(file, variant, options)?),
            None => finder.add_input(input)?,
        }
    }
    let mut tests = finder.tests;
    if !finder.lit_inputs.is_empty() {
        let found = lit::discover(&finder.lit_inputs, options)?;
        tests.extend(
            found
                .iter()
                .map(|test| Test::new(&test.suite, &test.config, &test.path_in_suite)),
        );
    }
    let mut tests = with_variants(tests)?;
    tests.append(&mut named);
    let mut seen = HashSet::new();
    tests.retain(|test| {
        seen.insert((
            test.path.clone(),
            test.variant.clone(),
            test.suite.exec_root.clone(),
        ))
    });
    tests.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tests)
}

fn with_variants(tests: Vec<Test>) -> Result<Vec<Test>> {
    if tests.len() < MANY_FILES {
        return Ok(tests.into_iter().flat_map(Test::variants).collect());
    }
    // Scoped, so that no thread is left when the fork server is forked.
    Ok(
        rayon::ThreadPoolBuilder::new().build_scoped(rayon::ThreadBuilder::run, |threads| {
            threads.install(|| {
                tests
                    .into_par_iter()
                    .flat_map_iter(Test::variants)
                    .collect()
            })
        })?,
    )
}

/// Splits `file.C[T=int]` before its bracket, unless a file has that name.
fn split_variant(input: &Path) -> Option<(&Path, &str)> {
    let text = input
        .to_str()
        .filter(|text| text.ends_with(']') && !input.exists())?;
    let splits = text
        .match_indices('[')
        .map(|(at, _)| (Path::new(&text[..at]), &text[at..]));
    // A lit suite's test may be named in a build folder, where there is no such file.
    let mut by_shape = splits
        .clone()
        .filter(|(file, _)| file.extension().is_some());
    splits
        .clone()
        .find(|(file, _)| file.is_file())
        .or_else(|| by_shape.next())
}

fn find_variant(file: &Path, variant: &str, options: &ConfigOptions) -> Result<Test> {
    let mut tests = discover(&[file.to_owned()], options)?.into_iter();
    tests
        .find(|test| test.variant.to_string() == variant)
        .with_context(|| {
            format!(
                "{} has no variant {variant}: --show-tests lists those that it has",
                file.display()
            )
        })
}

/// The kind of suite that a folder belongs to.
#[derive(Clone)]
enum Owner {
    Nobody,
    Lit,
    Native(Arc<Suite>, Arc<Config>),
}

struct Finder<'a> {
    options: &'a ConfigOptions,
    defaults: Arc<Config>,
    known: HashMap<PathBuf, Owner>,
    tests: Vec<Test>,
    lit_inputs: Vec<PathBuf>,
}

impl Finder<'_> {
    fn add_input(&mut self, input: &Path) -> Result<()> {
        let path = normalize(input)?;
        let folder = if path.is_dir() {
            &path
        } else {
            path.parent().unwrap_or(&path)
        };
        let owner = match self.owner(folder)? {
            // The path may be in lit's build tree, and name a file in its source tree.
            Owner::Lit => {
                self.lit_inputs.push(path);
                return Ok(());
            }
            Owner::Nobody => Owner::Native(new_suite(folder, None), self.defaults.clone()),
            native => native,
        };
        let metadata = path
            .metadata()
            .with_context(|| format!("cannot find tests at {}", input.display()))?;
        if metadata.is_dir() {
            return self.walk(&path, owner);
        }
        if let Owner::Native(suite, config) = owner {
            let has_run_line = || {
                read_source(&path)
                    .and_then(|source| Script::parse(&source))
                    .map_or(true, |script| script.has_run_line())
            };
            if has_suffix(&path, &config) || has_run_line() {
                self.tests.push(Test::new(
                    &suite,
                    &config,
                    path.strip_prefix(&suite.source_root)?,
                ));
            } else if !self.options.quiet {
                eprintln!(
                    "warplit: warning: {} is not a test: it has no RUN line",
                    input.display()
                );
            }
        }
        Ok(())
    }

    fn owner(&mut self, folder: &Path) -> Result<Owner> {
        if let Some(owner) = self.known.get(folder) {
            return Ok(owner.clone());
        }
        let owner = self.resolve(folder, |finder| {
            folder
                .parent()
                .map_or(Ok(Owner::Nobody), |parent| finder.owner(parent))
        })?;
        self.known.insert(folder.to_owned(), owner.clone());
        Ok(owner)
    }

    /// `above` is asked only if the folder does not start a suite of its own.
    fn resolve(
        &mut self,
        folder: &Path,
        above: impl FnOnce(&mut Self) -> Result<Owner>,
    ) -> Result<Owner> {
        let Some(file) = ConfigFile::load(folder)? else {
            return if lit::is_suite(folder, &self.options.prefix) {
                Ok(Owner::Lit)
            } else {
                above(self)
            };
        };
        let (suite, parent) = match if file.name.is_some() {
            Owner::Nobody
        } else {
            above(self)?
        } {
            Owner::Native(suite, config) => (suite, config),
            _ => (new_suite(folder, file.name.clone()), self.defaults.clone()),
        };
        Ok(Owner::Native(suite, Arc::new(file.refine(&parent)?)))
    }

    fn walk(&mut self, root: &Path, owner: Owner) -> Result<()> {
        self.refuse_stray_local_config(root)?;
        // The owner of each folder on the way down to the current entry.
        let mut owners = vec![owner];
        let mut entries = WalkDir::new(root)
            .min_depth(1)
            .follow_links(true)
            .into_iter();
        while let Some(entry) = entries.next() {
            let (path, depth, is_folder) = match &entry {
                Ok(entry) => (entry.path(), entry.depth(), entry.file_type().is_dir()),
                Err(error) if error.loop_ancestor().is_some() => continue,
                // A dangling link matters only if it is named like a test, which then fails.
                Err(error) => match error.path().filter(|path| path.is_symlink()) {
                    Some(link) => (link, error.depth(), false),
                    None => bail!("cannot search for tests: {error}"),
                },
            };
            owners.truncate(depth);
            let Some(Owner::Native(suite, config)) = owners.last().cloned() else {
                continue;
            };
            if is_excluded(path, &config) {
                if is_folder {
                    entries.skip_current_dir();
                }
            } else if is_folder {
                let owner = self.resolve(path, |_| Ok(Owner::Native(suite, config)))?;
                if let Owner::Lit = owner {
                    self.lit_inputs.push(path.to_owned());
                    entries.skip_current_dir();
                } else {
                    self.refuse_stray_local_config(path)?;
                }
                owners.push(owner);
            } else if has_suffix(path, &config) {
                self.tests.push(Test::new(
                    &suite,
                    &config,
                    path.strip_prefix(&suite.source_root)?,
                ));
            }
        }
        Ok(())
    }

    fn refuse_stray_local_config(&self, folder: &Path) -> Result<()> {
        let prefix = &self.options.prefix;
        if lit::has_config(folder, prefix, ".local") && !folder.join(native::FILE_NAME).exists() {
            bail!(
                "{} has a {prefix}.local.cfg but is in no lit suite: add a {prefix}.cfg above it, or a warplit.toml beside it",
                folder.display()
            );
        }
        Ok(())
    }
}

fn new_suite(folder: &Path, name: Option<String>) -> Arc<Suite> {
    let name = name.unwrap_or_else(|| {
        folder
            .file_name()
            .unwrap_or("/".as_ref())
            .display()
            .to_string()
    });
    Arc::new(Suite {
        name,
        source_root: folder.to_owned(),
        exec_root: None,
    })
}

fn is_excluded(path: &Path, config: &Config) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".")
        || config
            .excludes
            .iter()
            .any(|excluded| name == excluded.as_str())
}

fn has_suffix(path: &Path, config: &Config) -> bool {
    config.suffixes.iter().any(|suffix| {
        path.as_os_str()
            .as_encoded_bytes()
            .ends_with(suffix.as_bytes())
    })
}
