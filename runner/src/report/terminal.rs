//! Result lines as tests finish, under a progress bar on a terminal.

use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write as _};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::{Code, Record, RunInfo, github, printable, summary};
use crate::cli::{Level, OutputArgs};
use crate::outcome::Stop;

const RULE: &str = "********************";
const MAX_PENDING_BYTES: usize = 16 << 10;

pub(super) struct Terminal<'a> {
    args: &'a OutputArgs,
    run: RunInfo,
    palette: Palette,
    annotate: bool,
    bar: Option<ProgressBar>,
    pending: String,
    finished: usize,
    total: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Palette {
    enabled: bool,
}

impl Palette {
    pub(super) fn paint(self, color: AnsiColor, text: &str) -> String {
        let style = if self.enabled {
            color.on_default().bold()
        } else {
            Style::new()
        };
        format!("{style}{text}{style:#}")
    }

    pub(super) fn for_code(self, code: Code, text: &str) -> String {
        match code {
            _ if code.is_failure() => self.paint(AnsiColor::Red, text),
            Code::Pass | Code::Fixed => self.paint(AnsiColor::Green, text),
            _ => self.paint(AnsiColor::Yellow, text),
        }
    }
}

impl<'a> Terminal<'a> {
    pub(super) fn new(args: &'a OutputArgs, run: RunInfo) -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let is_terminal = io::stdout().is_terminal() && variable("TERM") != "dumb";
        let palette = Palette {
            enabled: is_terminal && variable("NO_COLOR").is_empty(),
        };
        let bar = (is_terminal && !args.no_progress_bar && !args.quiet).then(|| {
            let style = ProgressStyle::with_template("[{bar:30}] {pos}/{len} {elapsed} {msg}")
                .expect("a valid template");
            ProgressBar::with_draw_target(None, ProgressDrawTarget::stdout())
                .with_style(style.progress_chars("=> "))
        });
        Self {
            args,
            run,
            palette,
            annotate: variable("GITHUB_ACTIONS") == "true",
            bar,
            pending: String::new(),
            finished: 0,
            total: 0,
        }
    }

    pub(super) fn start(&mut self, total: usize, header: &str) {
        self.total = total;
        if !self.args.quiet {
            self.line(header);
            if let Some(info) = self.run.shard {
                self.line(&format!(
                    "Shard {} of {}.",
                    info.shard.index, info.shard.count
                ));
            }
        }
        self.flush();
        if let Some(bar) = &self.bar {
            bar.set_length(total as u64);
            bar.enable_steady_tick(Duration::from_millis(250));
        }
    }

    pub(super) fn finished(&mut self, record: &Record, flush: bool) {
        if record.code == Code::Skipped {
            return;
        }
        self.finished += 1;
        let wanted = |level| match level {
            Level::Off => false,
            Level::Failed => record.code.is_failure(),
            Level::FailedOrFlaky => record.code.is_failure() || record.attempts.is_some(),
            Level::All => true,
        };
        if wanted(self.args.result_lines()) {
            self.result_line(record);
            match &record.reason {
                _ if wanted(self.args.details()) && !record.output.is_empty() => {
                    self.details(record)
                }
                Some(reason) if record.code == Code::Unsupported => {
                    self.line(&format!("  {}", record.locate(reason, "")))
                }
                _ => {}
            }
        }
        for warning in record.warnings.iter().filter(|_| !self.args.quiet) {
            self.line(&format!("  {}", record.locate(warning, "warning: ")));
        }
        record
            .update
            .iter()
            .flat_map(|diff| diff.lines())
            .for_each(|line| self.diff_line(line));
        if self.annotate {
            self.pending += &github::annotations(record);
        }
        if let Some(bar) = &self.bar {
            bar.inc(1);
        }
        if flush || self.pending.len() > MAX_PENDING_BYTES {
            self.flush();
        }
    }

    pub(super) fn finish(&mut self, records: &[&Record], elapsed: Duration, stop: Option<Stop>) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
        let summary = summary::Summary {
            args: self.args,
            palette: self.palette,
            records,
        };
        let _ = summary.write(&mut self.pending, elapsed, stop, self.run);
        if let Some(notice) = self.run.notice().filter(|_| self.annotate) {
            self.line(&format!("::notice::{notice}"));
        }
        self.flush();
    }

    fn result_line(&mut self, record: &Record) {
        let attempts = record.attempts.map_or(String::new(), |(made, allowed)| {
            format!(", {made} of {allowed} attempts")
        });
        let code = self.palette.for_code(record.code, &record.code.name());
        let _ = writeln!(
            self.pending,
            "{code}: {} ({} of {}{attempts})",
            printable(&record.name),
            self.finished,
            self.total
        );
    }

    fn details(&mut self, record: &Record) {
        if record.code.is_failure() {
            self.line(&format!("{RULE} TEST '{}' FAILED {RULE}", record.name));
        }
        record.output.lines().for_each(|line| self.line(line));
        self.line(RULE);
    }

    fn diff_line(&mut self, line: &str) {
        let painted = match line.as_bytes().first() {
            Some(b'+') => self.palette.paint(AnsiColor::Green, &printable(line)),
            Some(b'-') => self.palette.paint(AnsiColor::Red, &printable(line)),
            _ => printable(line).into_owned(),
        };
        self.pending.extend([&painted, "\n"]);
    }

    fn line(&mut self, text: &str) {
        self.pending.extend([&printable(text), "\n"]);
    }

    /// If nobody reads any more, the run still finishes, for its report files and its status.
    fn flush(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        let write = || drop(io::stdout().write_all(self.pending.as_bytes()));
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
        self.pending.clear();
    }
}
