//! Draws a diagnostic as Clang does. Until then its places are values, which can be changed.

use crate::records::{Diagnostic, Part, Place, Severity};

const BOLD: &str = "\x1b[1m";
const PLAIN: &str = "\x1b[0m";

/// The lines to show for `diagnostic`.
pub fn render(diagnostic: &Diagnostic, color: bool) -> String {
    let (severity, message) = (diagnostic.severity, &diagnostic.message);
    if diagnostic.parts.is_empty() {
        let lead = diagnostic.place.as_ref().map(|place| format!("{place}: "));
        return format!(
            "{}{}: {message}\n",
            lead.unwrap_or_default(),
            severity.name()
        );
    }
    let draw = |part: &Part| match part {
        Part::IncludedFrom(place) => format!("In file included from {place}:\n"),
        Part::Headline { place, flag } if flag.is_empty() => {
            heading(place, severity, message, color)
        }
        Part::Headline { place, flag } => {
            heading(place, severity, &format!("{message} [-W{flag}]"), color)
        }
        Part::Note { place, message } => heading(place, Severity::Note, message, color),
        Part::Text(text) => text.clone(),
    };
    diagnostic.parts.iter().map(draw).collect()
}

/// Every place that `diagnostic` names.
pub fn places_mut(diagnostic: &mut Diagnostic) -> impl Iterator<Item = &mut Place> {
    let drawn = diagnostic.parts.iter_mut().filter_map(|part| match part {
        Part::IncludedFrom(place) => Some(place),
        Part::Headline { place, .. } | Part::Note { place, .. } => place.as_mut(),
        Part::Text(_) => None,
    });
    diagnostic.place.iter_mut().chain(drawn)
}

fn heading(place: &Option<Place>, severity: Severity, message: &str, color: bool) -> String {
    let lead = match place {
        Some(place) if place.column == 0 => format!("{place}: "),
        Some(place) => format!("{place}:{}: ", place.column),
        None => String::new(),
    };
    let name = severity.name();
    if !color {
        return format!("{lead}{name}: {message}\n");
    }
    let (hue, weight) = match severity {
        Severity::Error => (31, BOLD),
        Severity::Warning => (35, BOLD),
        Severity::Remark => (34, BOLD),
        Severity::Note => (36, ""),
    };
    format!("{BOLD}{lead}\x1b[0;1;{hue}m{name}: {PLAIN}{weight}{message}{PLAIN}\n")
}
