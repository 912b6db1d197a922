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

/// The exit status of [`run`].
pub(crate) fn status(arguments: &[&str], check: impl AsRef<[u8]>, input: impl AsRef<[u8]>) -> u8 {
    run(arguments, check, input).0.exit_code
}

/// The seeds of a property test: `0..count`, or the range `FIRST..END` in `WARPLIT_SEEDS`.
pub(crate) fn seeds(count: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("WARPLIT_SEEDS") else {
        return 0..count;
    };
    let (first, end) = range.split_once("..").expect("WARPLIT_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// A program of LLVM 22, which these tests hold our verdicts against.
pub(crate) fn llvm_tool(name: &str) -> std::path::PathBuf {
    let prefix = std::env::var_os("LLVM_SYS_221_PREFIX").unwrap_or("/usr/lib/llvm-22".into());
    let tool = std::path::Path::new(&prefix).join("bin").join(name);
    assert!(
        tool.exists(),
        "{} is missing: install LLVM 22, or set LLVM_SYS_221_PREFIX",
        tool.display()
    );
    tool
}
