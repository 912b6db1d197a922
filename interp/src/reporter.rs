//! Shows the engine's events. Under `-verify`, diagnostics are kept for the verdict instead.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use warplit_base::records::{Comment, Diagnostic, Judge, Place, Severity, Side, Transcript};
use warplit_base::rendering::render;
use warplit_base::sites::with_advice;
use warplit_base::sites::with_frames;
use warplit_clang::{Outputs, Report};
use warplit_host::guard;

use crate::dialect::Dialect;
use crate::engine::{Event, Fault};
use crate::pool::RunnerLink;

static LOST_OUTPUT: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
pub(crate) struct Reporter {
    pub(crate) runner: RunnerLink,
    /// `None` without `-verify`.
    transcript: Option<Transcript>,
    script: String,
    dialect: Dialect,
    errors: usize,
    has_given_up: bool,
}

fn reports(outputs: &Outputs) -> impl Iterator<Item = (Side, &Report)> {
    outputs.iter().map(|(side, output)| (*side, &output.report))
}

impl Reporter {
    pub(crate) fn new(runner: RunnerLink, verify: bool, script: &str, dialect: Dialect) -> Self {
        Self {
            runner,
            transcript: verify.then(Transcript::default),
            script: script.into(),
            dialect,
            errors: 0,
            has_given_up: false,
        }
    }

    pub(crate) fn event(&mut self, event: Event) {
        match event {
            Event::Compiled(outputs) => {
                self.compiled(reports(outputs));
                for file in outputs.iter().flat_map(|(_, output)| &output.files) {
                    self.saw_file(&file.path);
                    self.runner.file_read(&file.path);
                }
            }
            // -verify must not swallow these.
            Event::BadFlags(outputs) => Self::default().compiled(reports(outputs)),
            Event::Diagnostic(diagnostic) => self.take(Side::Host, diagnostic, true),
            Event::WillPrint => {}
            Event::Value(line) => show(line),
            Event::Fault(place, fault) => self.fault(place, fault),
            Event::FileRead(path) => self.runner.file_read(path),
            Event::MarkLost(name) => say(&format!(
                "Unloading Transaction forced state '{name}' to be destroyed\n"
            )),
            Event::GaveUp(why) => {
                self.has_given_up = true;
                say(&format!("warplit repl: error: {why}\n"))
            }
        }
    }

    /// Warns that the script checks less than it seems to. Under the runner it is the test's warning.
    pub(crate) fn slip(&self, place: &Place, message: String) {
        let line = (place.file == self.script).then_some(place.line);
        if !self.runner.slip(&message, line) {
            let warning = Diagnostic::new(Severity::Warning, Some(place.clone()), message);
            say(&render(&warning, false));
        }
    }

    /// A note that `-verify` does not have to expect.
    pub(crate) fn advise(&self, advice: &str) {
        if self.transcript.is_none() {
            say(&format!("note: {advice}\n"));
        }
    }

    pub(crate) fn has_given_up(&self) -> bool {
        self.has_given_up
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub(crate) fn wants_color() -> bool {
        std::io::stderr().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
    }

    /// Takes what each side said about one input. What both said is shown once.
    pub(crate) fn compiled<'r>(&mut self, reports: impl IntoIterator<Item = (Side, &'r Report)>) {
        let mut from_host: Vec<Vec<_>> = Vec::new();
        for (side, report) in reports {
            report
                .comments
                .iter()
                .for_each(|comment| self.comment(side, comment.clone()));
            report
                .files_read
                .iter()
                .for_each(|file| self.saw_file(file));
            for group in report
                .diagnostics
                .chunk_by(|_, next| next.severity == Severity::Note)
            {
                let identity: Vec<_> = group.iter().map(Diagnostic::identity).collect();
                let repeated = side == Side::Device
                    && from_host.iter().any(|earlier| earlier[0] == identity[0]);
                group
                    .iter()
                    .for_each(|diagnostic| self.take(side, diagnostic.clone(), !repeated));
                from_host.extend((side == Side::Host).then_some(identity));
            }
        }
    }

    pub(crate) fn comment(&mut self, side: Side, comment: Comment) {
        if let Some(transcript) = &mut self.transcript {
            transcript.comments.push((side, comment));
        }
    }

    pub(crate) fn saw_file(&mut self, name: &str) {
        if let Some(transcript) = self
            .transcript
            .as_mut()
            .filter(|known| known.files.last().is_none_or(|last| last != name))
        {
            transcript.files.push(name.into());
        }
    }

    fn fault(&mut self, place: &Place, fault: Fault) {
        let error = match fault {
            Fault::Unresolved(missing) => self.dialect.unresolved(place, &missing),
            Fault::Uncaught {
                type_name,
                what,
                frames,
            } => {
                let what = what.map(|what| format!(": {what}")).unwrap_or_default();
                let error = self
                    .dialect
                    .uncaught(place, &format!("'{type_name}'{what}"));
                with_frames(error, &frames)
            }
            Fault::BadPointer(warning) => {
                // It is a warning as in cling, and yet the input did not run to its end.
                self.errors += 1;
                return self.take(Side::Host, warning, true);
            }
        };
        if self.dialect.verifies_run_time_errors() {
            self.take(Side::Host, error, true)
        } else {
            say(&render(&error, false))
        }
    }

    fn take(&mut self, side: Side, mut diagnostic: Diagnostic, is_new: bool) {
        self.dialect.reword(&mut diagnostic);
        if let Some(advice) = self.dialect.way_round(&diagnostic) {
            diagnostic = with_advice(diagnostic, advice);
        }
        if is_new {
            self.errors += usize::from(diagnostic.severity == Severity::Error);
            let line = diagnostic
                .place
                .as_ref()
                .filter(|place| place.file == self.script)
                .map(|place| place.line);
            self.runner.diagnostic(&diagnostic, line);
        }
        match &mut self.transcript {
            Some(transcript) => transcript.diagnostics.push((side, diagnostic)),
            None if is_new => say(&render(&diagnostic, Self::wants_color())),
            None => {}
        }
    }

    /// Whether the script passed. With `errors_count`, one with an error needs `-verify` to.
    pub(crate) fn verdict(&self, judge: &mut dyn Judge, errors_count: bool) -> bool {
        match &self.transcript {
            Some(transcript) => judge.passes(transcript),
            None => self.errors == 0 || !errors_count,
        }
    }
}

/// Writes to standard error, after all that the script has printed so far.
pub(crate) fn say(text: &str) {
    guard::flush_streams();
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// The same for standard output.
pub(crate) fn show(text: impl AsRef<[u8]>) {
    guard::flush_streams();
    let mut out = std::io::stdout();
    let written = out.write_all(text.as_ref()).and_then(|()| out.flush());
    LOST_OUTPUT.fetch_or(written.is_err(), Ordering::Relaxed);
}

/// Whether any of the script's output, or of ours, could not be written.
pub(crate) fn has_lost_output() -> bool {
    guard::flush_streams();
    LOST_OUTPUT.swap(false, Ordering::Relaxed) || guard::has_lost_output()
}
