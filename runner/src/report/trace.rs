//! `--time-trace`: the runner's events and the interpreter's, joined in one Chrome trace.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Does nothing unless it has a file to write.
pub(crate) struct Trace {
    /// The file, and the folder where the interpreter's processes write their events.
    target: Option<(PathBuf, TempDir)>,
    events: Vec<Value>,
}

impl Trace {
    pub(crate) fn new(path: Option<&Path>) -> Result<Self> {
        let prepare = |path: &Path| {
            crate::files::check_writable(path).and_then(|()| Ok((path.to_owned(), TempDir::new()?)))
        };
        Ok(Self {
            target: path.map(prepare).transpose()?,
            events: Vec::new(),
        })
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        self.target.as_ref().map(|(_, folder)| folder.path())
    }

    pub(crate) fn add(&mut self, name: &str, lane: usize, started: Instant, duration: Duration) {
        if self.target.is_some() {
            let start = SystemTime::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .saturating_sub(started.elapsed());
            let (start, duration) = (start.as_micros() as u64, duration.as_micros() as u64);
            self.events.push(json!({"name": name, "cat": "runner", "ph": "X", "pid": std::process::id(), "tid": lane, "ts": start, "dur": duration}));
        }
    }

    pub(crate) fn write(mut self) -> Result<()> {
        let Some((path, folder)) = self.target else {
            return Ok(());
        };
        self.events.push(json!({"name": "process_name", "ph": "M", "pid": std::process::id(), "args": {"name": "warplit"}}));
        for entry in folder.path().read_dir()? {
            // A killed process may leave half a line.
            let text = std::fs::read(entry?.path())?;
            self.events.extend(
                text.split(|&byte| byte == b'\n')
                    .filter_map(|line| serde_json::from_slice::<Value>(line).ok()),
            );
        }
        crate::files::replace_file(&path, |file| {
            Ok(serde_json::to_writer(
                file,
                &json!({"traceEvents": self.events}),
            )?)
        })
    }
}
