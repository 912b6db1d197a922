//! Workflow commands, which GitHub Actions shows on the line of the pull request that they name.

use std::path::Path;

use warplit_shell::Problem;

use super::{Record, printable};

const MAX_MESSAGE_LINES: usize = 40;

pub(super) fn annotations(record: &Record) -> String {
    let mut text = String::new();
    if record.code.is_failure() {
        let lines: Vec<_> = record.output.lines().map(printable).collect();
        // The first line says why, and the last ones show it.
        let tail = &lines[lines
            .len()
            .saturating_sub(MAX_MESSAGE_LINES)
            .max(1)
            .min(lines.len())..];
        let message = [&lines[..lines.len().min(1)], tail].concat().join("\n");
        text += &command(
            "error",
            record,
            &Problem {
                line: record.reason.as_ref().and_then(|reason| reason.line),
                message,
            },
        );
    }
    text.extend(
        record
            .warnings
            .iter()
            .map(|warning| command("warning", record, warning)),
    );
    text
}

fn command(level: &str, record: &Record, problem: &Problem) -> String {
    let data = |text: &str| {
        printable(
            &text
                .replace('%', "%25")
                .replace('\r', "%0D")
                .replace('\n', "%0A"),
        )
        .into_owned()
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let absolute = std::path::absolute(&record.file).unwrap_or_default();
    let in_checkout =
        std::env::var_os("GITHUB_WORKSPACE").and_then(|root| absolute.strip_prefix(root).ok());
    let file = property(
        &in_checkout
            .unwrap_or(Path::new(&record.file))
            .to_string_lossy(),
    );
    let title = property(&format!("{}: {}", record.code.name(), record.name));
    format!(
        "::{level} file={file},line={},title={title}::{}\n",
        problem.line.unwrap_or(1),
        data(&problem.message)
    )
}
