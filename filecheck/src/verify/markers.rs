//! The `#name` markers that one side has read, and the directives that point at them.

use super::directive::{Target, VerifyDirective};
use super::{Diagnostic, Location, Severity, Side};
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Markers(BTreeMap<String, Marker>);

#[derive(Default)]
struct Marker {
    definitions: Vec<Location>,
    first_use: Option<Location>,
    /// The directives that used the marker before it was defined.
    waiting: Vec<VerifyDirective>,
}

impl Markers {
    /// Returns the directives that were waiting for the marker.
    pub(super) fn define(
        &mut self,
        name: &str,
        comment: &Location,
    ) -> impl Iterator<Item = VerifyDirective> {
        let marker = self.0.entry(name.into()).or_default();
        marker.definitions.push(comment.clone());
        let waiting = marker.waiting.drain(..);
        waiting.map(|directive| directive.aimed_at(Target::line_of(comment)))
    }

    /// Points `directive` at the marker, or keeps it until the marker is defined.
    pub(super) fn aim(
        &mut self,
        directive: VerifyDirective,
        name: &str,
        comment: &Location,
    ) -> Option<VerifyDirective> {
        let marker = self.0.entry(name.into()).or_default();
        marker.first_use.get_or_insert_with(|| comment.clone());
        let Some(definition) = marker.definitions.first() else {
            marker.waiting.push(directive);
            return None;
        };
        Some(directive.aimed_at(Target::line_of(definition)))
    }

    /// Clang's diagnostics for the markers that are used, but not defined exactly once.
    pub(super) fn mistakes(&self, side: Side) -> Vec<Diagnostic> {
        let mut mistakes = Vec::new();
        let mut report = |severity, location: &Location, message: String| {
            mistakes.push(Diagnostic::new(
                side,
                severity,
                Some(location.clone()),
                message,
            ));
        };
        for (name, marker) in &self.0 {
            match (&marker.first_use, marker.definitions.as_slice()) {
                (Some(used), []) => {
                    let message = format!("use of undefined marker '{name}'");
                    report(Severity::Error, used, message);
                }
                (Some(used), [first, .., last]) => {
                    let message = format!("reference to marker '{name}' is ambiguous");
                    report(Severity::Error, used, message);
                    for definition in [first, last] {
                        let message = format!("ambiguous marker '{name}' is defined here");
                        report(Severity::Note, definition, message);
                    }
                }
                _ => {}
            }
        }
        mistakes
    }
}
