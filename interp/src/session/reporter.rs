//! Shows diagnostics or, under `-verify`, keeps them for the verdict.

use std::collections::HashMap;
use std::io::{IsTerminal, Write};

use crate::bridge::frontend::MAIN_FILE;
use crate::bridge::guard;
use crate::compile::Report;
use crate::dialect::Dialect;
use crate::pool::Events;
use crate::records::{Comment, Diagnostic, Judge, Place, Severity, Side, Transcript};

#[derive(Default)]
pub(crate) struct Reporter {
    pub(super) events: Events,
    /// `None` without `-verify`.
    transcript: Option<Transcript>,
    script: String,
    pub(super) dialect: Dialect,
    /// Shared inputs are compiled under names that fit every script; these are their real places.
    pub(super) aliases: HashMap<String, Place>,
    pub(super) errors: usize,
}

impl Reporter {
    pub(crate) fn new(verify: bool, script: &str) -> Self {
        Self {
            events: Events::open(),
            transcript: verify.then(Transcript::default),
            script: script.into(),
            ..Self::default()
        }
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

    pub(super) fn comment(&mut self, side: Side, comment: Comment) {
        if let Some(transcript) = &mut self.transcript {
            transcript.comments.push((side, comment));
        }
    }

    pub(super) fn saw_file(&mut self, name: &str) {
        if let Some(transcript) = self
            .transcript
            .as_mut()
            .filter(|known| known.files.last().is_none_or(|last| last != name))
        {
            transcript.files.push(name.into());
        }
    }

    /// A diagnostic of the interpreter's own.
    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        self.take(Side::Host, diagnostic, true);
    }

    /// An unresolved symbol or an uncaught exception.
    pub(super) fn report_run_time_error(&mut self, error: Diagnostic) {
        if self.dialect.verifies_run_time_errors() {
            self.report(error)
        } else {
            say(&error.rendered)
        }
    }

    fn take(&mut self, side: Side, mut diagnostic: Diagnostic, is_new: bool) {
        self.restore_places(&mut diagnostic);
        self.dialect.reword(&mut diagnostic);
        if is_new {
            self.errors += usize::from(diagnostic.severity == Severity::Error);
            let line = diagnostic
                .place
                .as_ref()
                .filter(|place| place.file == self.script)
                .map(|place| place.line);
            self.events.diagnostic(&diagnostic, line);
        }
        match &mut self.transcript {
            Some(transcript) => transcript.diagnostics.push((side, diagnostic)),
            None if is_new => say(&diagnostic.rendered),
            None => {}
        }
    }

    fn restore_places(&self, diagnostic: &mut Diagnostic) {
        let hidden = format!("In file included from {MAIN_FILE}:");
        diagnostic.rendered = diagnostic
            .rendered
            .split_inclusive('\n')
            .filter(|line| !line.contains(&hidden))
            .collect();
        for (alias, real) in &self.aliases {
            diagnostic.rendered = diagnostic
                .rendered
                .replace(&format!("{alias}:1"), &real.to_string());
            if let Some(place) = diagnostic
                .place
                .as_mut()
                .filter(|place| place.file == *alias)
            {
                *place = Place {
                    column: place.column,
                    ..real.clone()
                };
            }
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
pub(super) fn say(text: &str) {
    guard::flush_streams();
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// The same for standard output.
pub(super) fn show(text: impl AsRef<[u8]>) {
    guard::flush_streams();
    let mut out = std::io::stdout();
    let _ = out.write_all(text.as_ref()).and_then(|()| out.flush());
}
