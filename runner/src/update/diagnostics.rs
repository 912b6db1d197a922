//! Brings `expected-*` comments up to date.

use std::collections::BTreeMap;

use warplit_filecheck::verify::{Expectation, expectations};
use warplit_shell::Diagnostic;

use super::{Edits, Lines, on_both_devices};

const NO_DIAGNOSTICS: &str = "expected-no-diagnostics";

pub(super) fn edits(source: &Lines, diagnostics: &[Diagnostic]) -> Edits {
    let lines = &source.texts;
    let mut unexpected: Vec<&Diagnostic> = diagnostics.iter().collect();
    let mut revised: Vec<String> = Vec::new();
    for (number, line) in (1..).zip(lines) {
        let (mut kept, mut copied) = (String::new(), 0);
        for found in expectations(line, number) {
            if !source.is_comment(number, found.span.clone()) {
                continue;
            }
            let stays = match found.severity {
                Some(_) => accounts_for(&found, &mut unexpected),
                None => diagnostics.is_empty(),
            };
            if !stays {
                kept += line[copied..found.span.start].trim_end_matches([' ', '\t']);
                copied = found.span.end;
            }
        }
        revised.push(kept + &line[copied..]);
    }
    let mut edits = Edits::default();
    // Nothing after `.q` is read.
    let end = lines
        .iter()
        .position(|line| line.trim() == ".q")
        .unwrap_or(lines.len()) as u32;
    for (number, wanted) in by_line(&unexpected, end.max(1)) {
        let Some(line) = revised.get_mut(number as usize - 1) else {
            continue;
        };
        if let Some(above) = attach(line, &wanted) {
            edits.added.entry(number - 1).or_default().push(above);
        }
    }
    if diagnostics.is_empty() && !revised.iter().any(|line| line.contains("expected-")) {
        edits
            .added
            .entry(end)
            .or_default()
            .push(format!("// {NO_DIAGNOSTICS}"));
    }
    for (number, (new, _)) in (1..)
        .zip(revised.iter().zip(lines))
        .filter(|(_, (new, old))| new != old)
    {
        edits.replaced.insert(
            number,
            Some(without_empty_comment(new).to_owned()).filter(|line| !line.is_empty()),
        );
    }
    edits
}

/// Adds directives to the end of `line`, or if they cannot stand there, returns a line to go above.
fn attach(line: &mut String, wanted: &[&Diagnostic]) -> Option<String> {
    let directives = |place| {
        Vec::from_iter(wanted.iter().map(|diagnostic| directive(diagnostic, place))).join(" ")
    };
    let code = without_empty_comment(line);
    let comment = code
        .split_once("//")
        .map(|(_, comment)| comment.trim_start());
    if code.trim_start().starts_with('.')
        || code.ends_with('\\')
        || comment.is_some_and(|comment| !comment.starts_with("expected-"))
    {
        return Some(format!("// {}", directives("@+1")));
    }
    *line = format!(
        "{code}{} {}",
        if comment.is_some() { "" } else { " //" },
        directives("")
    );
    None
}

/// Removes from `unexpected` the diagnostics that `directive` matches, and returns whether to keep
/// the directive. One that is not plain was written by a person, and is always kept.
fn accounts_for(directive: &Expectation, unexpected: &mut Vec<&Diagnostic>) -> bool {
    let fits = |diagnostic: &&Diagnostic| {
        directive.severity == Some(diagnostic.severity)
            && directive
                .line
                .is_none_or(|line| diagnostic.line == Some(line))
            && directive
                .text
                .as_ref()
                .is_none_or(|text| diagnostic.message.contains(text.trim()))
    };
    if !directive.is_plain {
        unexpected.retain(|diagnostic| !fits(diagnostic));
        return true;
    }
    unexpected
        .iter()
        .position(fits)
        .map(|index| unexpected.remove(index))
        .is_some()
}

/// A diagnostic in another file goes with the one before it, which is usually its cause.
fn by_line<'a>(
    diagnostics: &[&'a Diagnostic],
    fallback: u32,
) -> BTreeMap<u32, Vec<&'a Diagnostic>> {
    let mut lines: BTreeMap<u32, Vec<_>> = BTreeMap::new();
    let mut line = fallback;
    for &diagnostic in diagnostics {
        line = diagnostic.line.unwrap_or(line).max(1);
        lines.entry(line).or_default().push(diagnostic);
    }
    lines
}

fn directive(diagnostic: &Diagnostic, place: &str) -> String {
    // A directive may hold only part of the message. Cut it before anything that would end the
    // directive early, or that is a path on this machine.
    let cut = ["{{", "}}", "\n", "\\", " at /", "'/"]
        .iter()
        .filter_map(|special| diagnostic.message.find(special))
        .chain([on_both_devices(&diagnostic.message).len()])
        .min();
    let text = diagnostic.message[..cut.unwrap_or(diagnostic.message.len())]
        .trim_end_matches('}')
        .trim();
    format!(
        "expected-{}{} {{{{{text}}}}}",
        diagnostic.severity.name(),
        if diagnostic.line.is_some() {
            place
        } else {
            "@*:*"
        }
    )
}

fn without_empty_comment(line: &str) -> &str {
    let line = line.trim_end();
    line.strip_suffix("//").unwrap_or(line).trim_end()
}

#[cfg(test)]
mod tests {
    use warplit_filecheck::verify::Severity;

    use super::*;

    fn update(source: &str, seen: &[(Severity, Option<u32>, &str)]) -> String {
        let seen: Vec<_> = seen
            .iter()
            .map(|&(severity, line, message)| Diagnostic {
                severity,
                line,
                message: message.into(),
            })
            .collect();
        edits(&Lines::new(source), &seen).apply(source)
    }

    #[test]
    fn adds_replaces_and_removes() {
        let seen = [
            (Severity::Error, Some(1), "no x"),
            (Severity::Note, None, "here"),
        ];
        assert_eq!(
            update("x;\n// expected-no-diagnostics\n.q\n", &seen),
            "x; // expected-error {{no x}} expected-note@*:* {{here}}\n.q\n"
        );
        assert_eq!(
            update("x; // expected-error {{old}}\n", &seen[..1]),
            "x; // expected-error {{no x}}\n"
        );
        assert_eq!(
            update(".L x\n", &seen[..1]),
            "// expected-error@+1 {{no x}}\n.L x\n"
        );
        assert_eq!(
            update("x; // expected-error {{old}}\n.q\n", &[]),
            "x;\n// expected-no-diagnostics\n.q\n"
        );
    }

    #[test]
    fn leaves_passing_and_hand_tuned_directives_alone() {
        let source = "// expected-error@+1 {{no}}\nx; // expected-warning-re {{a{{.*}}}}\n// expected-note@h.h:1 {{gone}}\n";
        assert_eq!(
            update(
                source,
                &[
                    (Severity::Error, Some(2), "no x"),
                    (Severity::Warning, Some(2), "abc")
                ]
            ),
            source
        );
    }
}
