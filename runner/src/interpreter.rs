//! The run's warm compilers, started when the first test needs them.

use std::ffi::OsString;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use warplit_interp::Pool;
pub(crate) use warplit_interp::{Executor, ExecutorEvent, Launch, PoolOptions};

pub(crate) struct Interpreter {
    pub(crate) executable: PathBuf,
    identity: (u64, u64),
    options: PoolOptions,
    pool: Mutex<Option<Arc<Pool>>>,
}

impl Interpreter {
    pub(crate) fn new(options: PoolOptions) -> io::Result<Self> {
        let executable = std::env::current_exe()?;
        Ok(Self {
            identity: identity(&executable)?,
            executable,
            options,
            pool: Mutex::default(),
        })
    }

    pub(crate) fn is_this_executable(&self, path: &Path) -> bool {
        identity(path).is_ok_and(|identity| identity == self.identity)
    }

    /// Lets a `warplit repl` that some other program starts find the warm compilers.
    pub(crate) fn environment(&self) -> io::Result<Vec<(OsString, OsString)>> {
        Ok(self.pool(None)?.environment())
    }

    /// Starts `warplit repl`. If the pool has been killed, a new one takes over.
    pub(crate) fn spawn(&self, launch: Launch) -> io::Result<Executor> {
        let [stdin, stdout, stderr] = &launch.stdio;
        let stdio = [stdin.try_clone()?, stdout.try_clone()?, stderr.try_clone()?];
        let mut second_try = Launch {
            args: launch.args.clone(),
            cwd: launch.cwd.clone(),
            env: launch.env.clone(),
            stdio,
            ..launch
        };
        let pool = self.pool(None)?;
        pool.spawn(launch).or_else(|_| {
            let pool = self.pool(Some(&pool))?;
            let fresh = pool.environment();
            second_try
                .env
                .retain(|(name, _)| fresh.iter().all(|(fresh_name, _)| fresh_name != name));
            second_try.env.extend(fresh);
            pool.spawn(second_try)
        })
    }

    fn pool(&self, broken: Option<&Arc<Pool>>) -> io::Result<Arc<Pool>> {
        let mut slot = self.pool.lock().unwrap_or_else(PoisonError::into_inner);
        match &*slot {
            Some(pool) if broken.is_none_or(|broken| !Arc::ptr_eq(broken, pool)) => {
                Ok(pool.clone())
            }
            _ => Ok(slot.insert(Arc::new(Pool::start(&self.options)?)).clone()),
        }
    }
}

fn identity(path: &Path) -> io::Result<(u64, u64)> {
    path.metadata()
        .map(|metadata| (metadata.dev(), metadata.ino()))
}
