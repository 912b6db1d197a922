//! Spans for `--time-trace`: each process appends Chrome trace events to a file of its own.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

pub(crate) const FOLDER_VARIABLE: &str = "WARPLIT_TRACE_DIR";

static FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os(FOLDER_VARIABLE).map(PathBuf::from));

/// For a process that is about to lose its environment.
pub(crate) fn remember_folder() {
    LazyLock::force(&FOLDER);
}

/// Records the time from now until it is dropped.
pub(crate) struct Span {
    name: &'static str,
    /// `None` while nothing is traced.
    start: Option<SystemTime>,
}

pub(crate) fn span(name: &'static str) -> Span {
    Span {
        name,
        start: FOLDER.is_some().then(SystemTime::now),
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        let (Some(start), Some(folder)) = (self.start, FOLDER.as_ref()) else {
            return;
        };
        let pid = std::process::id();
        let event = serde_json::json!({
            "name": self.name, "cat": "interpreter", "ph": "X", "pid": pid,
            "tid": nix::unistd::gettid().as_raw(),
            "ts": start.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64,
            "dur": start.elapsed().unwrap_or_default().as_micros() as u64,
        });
        let path = folder.join(format!("{pid}.jsonl"));
        if let Ok(mut file) = OpenOptions::new().create(true).append(true).open(path) {
            let _ = file.write_all(format!("{event}\n").as_bytes());
        }
    }
}
