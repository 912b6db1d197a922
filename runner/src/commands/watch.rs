//! `--watch`: reruns the tests that a saved file affects. It polls, which also works on the
//! network file systems of clusters, where there are no change events.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::sys::time::TimeSpec;
use nix::time::{ClockId, clock_gettime};
use walkdir::WalkDir;
use warplit_shell::normalize;

use super::test::{find_tests, run_selection};
use crate::config::native;
use crate::discovery::Test;
use crate::history::History;
use crate::outcome::Outcome;
use crate::run::Session;
use crate::script::Variant;
use crate::selection::select;

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Tests that write into the watched folders would otherwise start one round after another.
const MAX_RESTLESS_ROUNDS: usize = 3;

/// Changes whenever a file is saved. `None` if there is no such file.
type Stamp = Option<(u64, i64, i64)>;

struct Watcher<'a> {
    session: &'a Session<'a>,
    stamps: HashMap<PathBuf, Stamp>,
    dependencies: HashMap<(PathBuf, Variant), Dependencies>,
    /// How many rounds in a row saw a change to a file that is no known input.
    restless_rounds: usize,
}

/// What a test's last run depended on.
struct Dependencies {
    /// The test, its config files, and what the interpreter read.
    files: HashSet<PathBuf>,
    commands: String,
    failed: bool,
}

pub(super) fn run(session: &Session) -> Result<u8> {
    let mut watcher = Watcher {
        session,
        stamps: HashMap::new(),
        dependencies: HashMap::new(),
        restless_rounds: 0,
    };
    watcher.stamps = watcher.scan();
    watcher.run_affected(&HashSet::new())?;
    while let Some(changed) = watcher.wait_for_change() {
        // A config that is being edited may be broken for a while.
        if let Err(error) = watcher.run_affected(&changed) {
            eprintln!("warplit: error: {error:#}");
        }
    }
    Ok(crate::exit::INTERRUPTED)
}

impl Watcher<'_> {
    fn run_affected(&mut self, changed: &HashSet<PathBuf>) -> Result<()> {
        let session = self.session;
        let discovered = find_tests(session.args)?;
        let mut selection = select(
            &discovered,
            &session.args.selection,
            &History::load(&discovered),
        )?;
        selection.tests.retain(|test| {
            self.dependencies
                .get(&key(test))
                .is_none_or(|last| changed.iter().any(|file| last.is_affected(test, file)))
        });
        if selection.tests.is_empty() {
            return Ok(());
        }
        // The clock that the kernel stamps files with.
        let started = clock_gettime(ClockId::CLOCK_REALTIME_COARSE)?;
        run_selection(session, &discovered, &selection, |test, outcome| {
            drop(
                self.dependencies
                    .insert(key(test), Dependencies::new(test, outcome)),
            )
        })?;
        self.after_round(started);
        if !session.cancel.was_interrupted() {
            writeln!(
                std::io::stdout(),
                "\nWatching for changes. Ctrl-C ends it.\n"
            )?;
        }
        Ok(())
    }

    /// A file that changed during a round keeps its old stamp, and so starts another.
    fn after_round(&mut self, started: TimeSpec) {
        let inputs: HashSet<_> = self
            .dependencies
            .values()
            .flat_map(|last| &last.files)
            .collect();
        let mut others = Vec::new();
        for (path, stamp) in self.scan() {
            let is_older = stamp.is_none_or(|(_, seconds, nanoseconds)| {
                TimeSpec::new(seconds, nanoseconds) < started
            });
            if inputs.contains(&path) {
                // It has no stamp yet if this round was the first to read it.
                if is_older {
                    self.stamps.entry(path).or_insert(stamp);
                }
            } else if self.stamps.get(&path) != Some(&stamp) {
                others.push((path, stamp));
            }
        }
        self.restless_rounds = if others.is_empty() {
            0
        } else {
            self.restless_rounds + 1
        };
        if let Some((path, _)) = others
            .first()
            .filter(|_| self.restless_rounds >= MAX_RESTLESS_ROUNDS)
        {
            eprintln!(
                "warplit: warning: {} changed during this round too, and is taken for a test's own output",
                path.display()
            );
            self.stamps.extend(others);
            self.restless_rounds = 0;
        }
    }

    /// The files that changed, once they have settled. `None` after Ctrl-C.
    fn wait_for_change(&mut self) -> Option<HashSet<PathBuf>> {
        let mut changed = HashSet::new();
        while !self.session.cancel.was_interrupted() {
            let started = Instant::now();
            let stamps = self.scan();
            let differ = |path: &&PathBuf| {
                stamps.get(*path).copied().flatten() != self.stamps.get(*path).copied().flatten()
            };
            let fresh: Vec<_> = stamps
                .keys()
                .chain(self.stamps.keys())
                .filter(differ)
                .cloned()
                .collect();
            self.stamps = stamps;
            if fresh.is_empty() && !changed.is_empty() {
                return Some(changed);
            }
            changed.extend(fresh);
            // However large the tree, scanning takes at most a fifth of one core.
            std::thread::sleep(POLL_INTERVAL.max(4 * started.elapsed()));
        }
        None
    }

    fn scan(&self) -> HashMap<PathBuf, Stamp> {
        let roots = self
            .session
            .args
            .paths
            .iter()
            .flat_map(|path| normalize(path));
        let roots = roots.map(|path| {
            if path.is_dir() {
                path
            } else {
                path.parent().map_or(path.clone(), Into::into)
            }
        });
        let is_wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0
                || !(name.starts_with(['.', '#']) || name.ends_with('~') || name == "Output")
        };
        let entries = roots.flat_map(|root| {
            WalkDir::new(root)
                .into_iter()
                .filter_entry(is_wanted)
                .flatten()
        });
        let files = entries
            .filter(|entry| !entry.file_type().is_dir())
            .map(walkdir::DirEntry::into_path);
        let paths: HashSet<_> = files
            .chain(
                self.dependencies
                    .values()
                    .flat_map(|last| last.files.iter().cloned()),
            )
            .collect();
        let stamp = |path: &Path| {
            path.metadata()
                .ok()
                .map(|metadata| (metadata.len(), metadata.ctime(), metadata.ctime_nsec()))
        };
        paths
            .into_iter()
            .map(|path| (path.clone(), stamp(&path)))
            .collect()
    }
}

fn key(test: &Test) -> (PathBuf, Variant) {
    (test.path.clone(), test.variant.clone())
}

impl Dependencies {
    fn new(test: &Test, outcome: &Outcome) -> Self {
        let folders = test
            .folder()
            .ancestors()
            .take_while(|folder| folder.starts_with(&test.suite.source_root));
        let names = if test.config.from_lit {
            &["lit.cfg", "lit.cfg.py", "lit.local.cfg"][..]
        } else {
            &[native::FILE_NAME]
        };
        let mut files: HashSet<_> = folders
            .flat_map(|folder| names.iter().map(|name| folder.join(name)))
            .chain([test.path.clone()])
            .collect();
        let is_temporary = |path: &Path| {
            let mut folders = path.ancestors().filter(|folder| folder.ends_with("Output"));
            folders.any(|folder| !test.path.starts_with(folder))
        };
        let mut commands = String::new();
        if let Some(transcript) = outcome.transcript() {
            files.extend(
                transcript
                    .commands()
                    .flat_map(|command| &command.interpreter)
                    .flat_map(|log| &log.files)
                    .flat_map(|path| normalize(path))
                    // What a test writes to `%t` changes whenever it runs.
                    .filter(|path| !is_temporary(path)),
            );
            commands.extend(transcript.steps.iter().map(|step| &*step.line.text));
        }
        Self {
            files,
            commands,
            failed: outcome.code.is_failure(),
        }
    }

    fn is_affected(&self, test: &Test, file: &Path) -> bool {
        let is_named = file
            .file_name()
            .and_then(|name| name.to_str())
            .is_some_and(|name| self.commands.contains(&format!("/{name}")));
        // A test may have failed for want of a file that is now there.
        let may_be_missing_input = self.failed
            && file.starts_with(test.folder())
            && file.extension() != test.path.extension();
        self.files.contains(file) || is_named || may_be_missing_input
    }
}
