//! `--update`: rewrites a test's expectations from what the interpreter really did.

mod checks;
mod comments;
mod diagnostics;
mod pattern;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use warplit_shell::{CommandRecord, InterpreterLog, Status, Transcript};

use comments::Lines;
pub(crate) use comments::same_code;

/// Precedes the status in the report of a kernel's fault.
const FAULT: &str = " launched here faulted: ";

/// Changes to a text, by its line numbers, which start at 1.
#[derive(Default)]
struct Edits {
    /// `None` deletes the line.
    replaced: BTreeMap<u32, Option<String>>,
    /// New lines that follow the line with this number.
    added: BTreeMap<u32, Vec<String>>,
}

/// The next version of `source`, if the run shows something that it should expect and does not.
/// `volatile` are folders whose names differ from one machine to the next.
pub(crate) fn revise(
    source: &str,
    test: &Path,
    transcript: &Transcript,
    volatile: &[PathBuf],
) -> Option<String> {
    let lines = Lines::new(source);
    let passed = transcript.failure.is_none();
    // Only the step that failed, if one did: an earlier one agrees with the file as it is.
    let steps = &transcript.steps[if passed {
        0
    } else {
        transcript.steps.len().saturating_sub(1)
    }..];
    let mut runs = steps.iter().flat_map(|step| {
        (0..step.commands.len()).map(move |index| (step, &step.commands[index..]))
    });
    runs.find_map(|(step, commands)| {
        let log = commands[0]
            .interpreter
            .as_ref()
            .filter(|log| log.runs_the_test)?;
        let edits = match commands[0].status? {
            Status::Signaled(_) => return None,
            _ if !commands[0].failed => checks::edits(
                &lines,
                log,
                filecheck(commands)?,
                &pattern::Generaliser::new(test, volatile),
                passed,
            ),
            _ if step.line.text.split(' ').any(|word| word == "-verify") => {
                diagnostics::edits(&lines, &log.diagnostics)
            }
            _ => return None,
        };
        Some(edits.apply(source)).filter(|revised| revised != source)
    })
}

/// The FileCheck that reads the first command's output against the test itself.
fn filecheck(commands: &[CommandRecord]) -> Option<&CommandRecord> {
    let next = commands.get(1)?;
    (next.label == "FileCheck" && !next.check_prefixes.is_empty()).then_some(next)
}

/// The part of a line or a message that both devices print. The CPU device goes on, after a
/// kernel's fault, to say which thread did what.
fn on_both_devices(text: &str) -> &str {
    let detail = text.find(FAULT).and_then(|at| {
        let status = at + FAULT.len();
        Some(status + text[status..].find(": ")?)
    });
    &text[..detail.unwrap_or(text.len())]
}

/// What each input printed.
fn outputs(log: &InterpreterLog) -> impl Iterator<Item = &[u8]> {
    let ends = log
        .inputs
        .iter()
        .skip(1)
        .map(|next| next.offset)
        .chain([log.output.len()]);
    log.inputs
        .iter()
        .zip(ends)
        .map(|(input, end)| log.output.get(input.offset..end).unwrap_or_default())
}

pub(crate) fn diff(old: &str, new: &str, name: &str) -> String {
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    let diff = similar::TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_lines(&old, &new);
    diff.unified_diff()
        .context_radius(2)
        .header(name, name)
        .to_string()
}

impl Edits {
    /// Every line keeps its own ending, and a new line takes that of the first.
    fn apply(&self, source: &str) -> String {
        let newline = if source
            .split_inclusive('\n')
            .next()
            .is_some_and(|line| line.ends_with("\r\n"))
        {
            "\r\n"
        } else {
            "\n"
        };
        let mut result = String::from(if source.starts_with('\u{feff}') {
            "\u{feff}"
        } else {
            ""
        });
        let add_after = |result: &mut String, number| {
            result.extend(
                self.added
                    .get(&number)
                    .into_iter()
                    .flatten()
                    .flat_map(|line| [line, newline]),
            )
        };
        add_after(&mut result, 0);
        for (number, line) in (1..).zip(source.trim_start_matches('\u{feff}').split_inclusive('\n'))
        {
            let (text, ending) = line.split_at(
                line.strip_suffix("\r\n")
                    .or(line.strip_suffix('\n'))
                    .unwrap_or(line)
                    .len(),
            );
            if let Some(text) = self
                .replaced
                .get(&number)
                .map_or(Some(text), Option::as_deref)
            {
                result.extend([
                    text.trim_start_matches('\u{feff}'),
                    if ending.is_empty() { newline } else { ending },
                ]);
            }
            add_after(&mut result, number);
        }
        if !source.ends_with('\n') && result.ends_with(newline) {
            result.truncate(result.len() - newline.len());
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_keep_the_files_own_conventions() {
        let edits = Edits {
            replaced: [(1, Some("A".into())), (2, None)].into(),
            added: [(0, vec!["0".into()]), (3, vec!["d".into()])].into(),
        };
        assert_eq!(
            edits.apply("\u{feff}a\r\nb\r\nc"),
            "\u{feff}0\r\nA\r\nc\r\nd"
        );
        assert_eq!(Edits::default().apply("a\nb\r\n\nc"), "a\nb\r\n\nc");
    }
}
