//! The run's warm compilers, started when the first test needs them.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use warplit_interp::Pool;
pub(crate) use warplit_interp::{Executor, ExecutorEvent, Launch, PoolOptions};

pub(crate) struct Interpreter {
    pub(crate) executable: PathBuf,
    identity: (u64, u64),
    options: PoolOptions,
    pool: OnceLock<io::Result<Pool>>,
}

impl Interpreter {
    pub(crate) fn new(options: PoolOptions) -> io::Result<Self> {
        let executable = std::env::current_exe()?;
        Ok(Self {
            identity: identity(&executable)?,
            executable,
            options,
            pool: OnceLock::new(),
        })
    }

    pub(crate) fn is_this_executable(&self, path: &Path) -> bool {
        identity(path).is_ok_and(|identity| identity == self.identity)
    }

    /// Lets a `warplit repl` that some other program starts find the warm compilers.
    pub(crate) fn environment(&self) -> io::Result<Vec<(OsString, OsString)>> {
        Ok(self.pool()?.environment())
    }

    pub(crate) fn spawn(&self, launch: Launch) -> io::Result<Executor> {
        self.pool()?.spawn(launch)
    }

    fn pool(&self) -> io::Result<&Pool> {
        let started = self.pool.get_or_init(|| Pool::start(&self.options));
        started
            .as_ref()
            .map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }
}

fn identity(path: &Path) -> io::Result<(u64, u64)> {
    path.metadata()
        .map(|metadata| (metadata.dev(), metadata.ino()))
}
