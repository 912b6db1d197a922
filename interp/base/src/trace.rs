//! Spans for `--time-trace`: each process appends Chrome trace events to a file of its own.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::settings::Settings;

static FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Turns tracing on, for this process and those that it forks.
pub fn start(settings: &Settings) {
    if let Some(folder) = &settings.trace_folder {
        FOLDER.get_or_init(|| folder.clone());
    }
}

/// Records the time from now until it is dropped.
pub struct Span {
    name: &'static str,
    /// What it is about, such as a file.
    detail: Option<String>,
    /// `None` while nothing is traced.
    start: Option<SystemTime>,
}

/// Starts a span.
pub fn span(name: &'static str) -> Span {
    Span {
        name,
        detail: None,
        start: FOLDER.get().map(|_| SystemTime::now()),
    }
}

impl Span {
    /// Adds what the span is about.
    pub fn about(mut self, detail: impl std::fmt::Display) -> Self {
        self.detail = self.start.map(|_| detail.to_string());
        self
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        let (Some(start), Some(folder)) = (self.start, FOLDER.get()) else {
            return;
        };
        let pid = std::process::id();
        let mut event = serde_json::json!({
            "name": self.name, "cat": "interpreter", "ph": "X", "pid": pid,
            "tid": nix::unistd::gettid().as_raw(),
            "ts": start.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64,
            "dur": start.elapsed().unwrap_or_default().as_micros() as u64,
        });
        if let Some(detail) = &self.detail {
            event["args"] = serde_json::json!({ "detail": detail });
        }
        let path = folder.join(format!("{pid}.jsonl"));
        if let Ok(mut file) = OpenOptions::new().create(true).append(true).open(path) {
            let _ = file.write_all(format!("{event}\n").as_bytes());
        }
    }
}
