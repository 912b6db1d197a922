//! Where tests run and write, away from the source tree and from other runs.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use warplit_shell::LINKED_TOOLS;

use crate::discovery::Test;

/// `$TMPDIR/warplit-UID/N`, for the lowest N that no other run holds. It stays after the run, for
/// a look at what a failed test left, and the next run to take it empties it. Paths that repeat
/// from run to run also let the compiler's cache work.
pub(super) struct Workspace {
    root: PathBuf,
    _lock: File,
    places: Mutex<Places>,
}

#[derive(Default)]
struct Places {
    /// By source root and exec root.
    suites: HashMap<(PathBuf, Option<PathBuf>), SuitePlace>,
    folders: HashMap<PathBuf, Folders>,
}

struct SuitePlace {
    scratch_root: PathBuf,
    /// Held on a lit suite's build folder while its `Output` folders are ours.
    _lock: Option<File>,
}

#[derive(Clone)]
pub(super) struct Folders {
    pub(super) cwd: PathBuf,
    /// The folder of `%t`.
    pub(super) scratch: PathBuf,
}

impl Workspace {
    pub(super) fn claim(executable: &Path) -> Result<Self> {
        let user = nix::unistd::geteuid().as_raw();
        let base = std::path::absolute(std::env::temp_dir())?.join(format!("warplit-{user}"));
        let context = || {
            format!(
                "cannot set up the scratch folder {} (TMPDIR chooses its place)",
                base.display()
            )
        };
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&base)
            .with_context(context)?;
        let metadata = base.symlink_metadata()?;
        ensure!(
            metadata.is_dir() && metadata.uid() == user && metadata.mode() & 0o022 == 0,
            "{}: others can write to it",
            context()
        );
        Self::claim_in(&base, executable).with_context(context)
    }

    fn claim_in(base: &Path, executable: &Path) -> io::Result<Self> {
        for number in 0_u32.. {
            let lock = File::create(base.join(format!("{number}.lock")))?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => continue,
                result => result?,
            }
            let workspace = Self {
                root: base.join(number.to_string()),
                _lock: lock,
                places: Mutex::default(),
            };
            // A test may have left something that cannot be removed.
            if workspace.root.exists() && fs::remove_dir_all(&workspace.root).is_err() {
                continue;
            }
            fs::create_dir_all(workspace.temporary())?;
            fs::create_dir(workspace.tools())?;
            // The small FileCheck starts without loading LLVM.
            let small =
                Some(executable.with_file_name("warplit-filecheck")).filter(|path| path.exists());
            for tool in LINKED_TOOLS {
                symlink(
                    small
                        .as_deref()
                        .filter(|_| tool == "FileCheck")
                        .unwrap_or(executable),
                    workspace.tools().join(tool),
                )?;
            }
            return Ok(workspace);
        }
        Err(io::ErrorKind::ResourceBusy.into())
    }

    /// The tests' TMPDIR.
    pub(super) fn temporary(&self) -> PathBuf {
        self.root.join(".tmp")
    }

    /// Links to FileCheck, `not` and the like, for the tests' PATH.
    pub(super) fn tools(&self) -> PathBuf {
        self.root.join(".bin")
    }

    /// Makes the folders for `test`.
    pub(super) fn folders(&self, test: &Test) -> io::Result<Folders> {
        let mut folders = self.shared_folders(test)?;
        if !test.variant.is_plain() {
            // Variants run side by side, and their values may hold any character.
            let mut hasher = DefaultHasher::new();
            test.variant.hash(&mut hasher);
            folders.scratch.push(format!("{:016x}", hasher.finish()));
            fs::create_dir_all(&folders.scratch)?;
        }
        Ok(folders)
    }

    /// An empty folder for the runner's own use, which goes when it is dropped.
    pub(super) fn private_folder(&self) -> io::Result<TempDir> {
        TempDir::new_in(&self.root)
    }

    fn shared_folders(&self, test: &Test) -> io::Result<Folders> {
        let mut places = self.places.lock().unwrap_or_else(PoisonError::into_inner);
        let suite = &test.suite;
        let key = (suite.source_root.clone(), suite.exec_root.clone());
        if !places.suites.contains_key(&key) {
            let place = self.place_suite(test, &places);
            places.suites.insert(key.clone(), place);
        }
        let relative = test.path_in_suite().parent().unwrap_or(Path::new(""));
        let base = places.suites[&key]
            .scratch_root
            .join(relative)
            .components()
            .collect::<PathBuf>();
        if let Some(folders) = places.folders.get(&base) {
            return Ok(folders.clone());
        }
        let cwd = suite.exec_root.as_ref().map_or(base.clone(), |root| {
            root.join(relative).components().collect()
        });
        let folders = Folders {
            cwd,
            scratch: base.join("Output"),
        };
        fs::create_dir_all(&folders.cwd).and_then(|()| fs::create_dir_all(&folders.scratch))?;
        Ok(places.folders.entry(base).or_insert(folders).clone())
    }

    /// A lit suite with a build folder writes there, as under lit, unless another run is doing so.
    fn place_suite(&self, test: &Test, places: &Places) -> SuitePlace {
        let suite = &test.suite;
        let build_folder = suite
            .exec_root
            .as_ref()
            .filter(|&root| *root != suite.source_root);
        let lock = |root: &Path| {
            fs::create_dir_all(root)
                .and_then(|()| File::open(root))
                .ok()
                .filter(|folder| folder.try_lock().is_ok())
        };
        if let Some((root, lock)) = build_folder.and_then(|root| Some((root, lock(root)?))) {
            return SuitePlace {
                scratch_root: root.clone(),
                _lock: Some(lock),
            };
        }
        let name = suite
            .name
            .replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let mut scratch_root = self.root.join(if name.is_empty() {
            "_"
        } else {
            &name[..name.len().min(64)]
        });
        if places
            .suites
            .values()
            .any(|place| place.scratch_root == scratch_root)
        {
            scratch_root.add_extension(places.suites.len().to_string());
        }
        SuitePlace {
            scratch_root,
            _lock: None,
        }
    }
}
