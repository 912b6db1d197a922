//! A revision of a test that can be run while the real file stays as it is.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::Arc;

use tempfile::TempDir;

use crate::config::Suite;
use crate::discovery::Test;

/// A copy of the folders above a test, in which all else is a link to the real thing. So the draft
/// has the test's name, and every relative path leads where it did.
pub(super) struct Draft {
    pub(super) test: Test,
    _root: TempDir,
}

impl Draft {
    pub(super) fn new(test: &Test, root: TempDir) -> io::Result<Self> {
        let copy_of = |path: &Path| root.path().join(path.strip_prefix("/").unwrap_or(path));
        fs::create_dir_all(copy_of(test.folder()))?;
        for folder in test.folder().ancestors() {
            // A folder above the test need not be readable.
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            for path in entries.map(|entry| entry.path()) {
                if !test.path.starts_with(&path) {
                    symlink(&path, copy_of(&path))?;
                }
            }
        }
        let test = Test {
            path: copy_of(&test.path),
            suite: Arc::new(Suite {
                name: test.suite.name.clone(),
                source_root: copy_of(&test.suite.source_root),
                exec_root: test.suite.exec_root.clone(),
            }),
            ..test.clone()
        };
        Ok(Self { test, _root: root })
    }
}
