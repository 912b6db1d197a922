//! Runs FileCheck on text, in a fresh folder.

use warplit_filecheck::{FileCheck, Outcome};

/// Runs `FileCheck check ARGUMENTS < input`, and returns the outcome and the report.
pub(crate) fn run(
    arguments: &[&str],
    check: impl AsRef<[u8]>,
    input: impl AsRef<[u8]>,
) -> (Outcome, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("check"), check).unwrap();
    let mut report = Vec::new();
    let command = FileCheck::new(["check"].iter().chain(arguments)).current_dir(folder.path());
    let outcome = command.run(&mut input.as_ref(), &mut std::io::sink(), &mut report);
    assert_eq!(outcome.failures.is_empty(), outcome.exit_code == 0);
    (outcome, String::from_utf8(report).unwrap())
}
