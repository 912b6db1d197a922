//! The command: its options, its outcome as data, and the binary.

use crate::support::{run, status};
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use warplit_filecheck::FileCheck;

#[test]
fn options_are_spelled_as_in_llvm() {
    for (arguments, expected) in [
        (
            &[
                "-vvv", "-vDX=1", "--DY=1", "--v", "-color=0", "--stats", "--",
            ][..],
            0,
        ),
        (
            &[
                "--dump-input",
                "always",
                "-dump-input-context=0x2",
                "--input-file=-",
            ],
            0,
        ),
        (&["--check-prefix", "CHECK"], 0),
        (&["--match-full-lines"], 1),
        (&["--match-full-lines", "-match-full-lines=false"], 0),
        (&["-D", "X=1"], 1),
        (&["---v"], 1),
        (&["--check-prefix"], 1),
        (&["--dump-input-context=-1"], 1),
        (&["--help=1"], 1),
        (&["@absent"], 1),
        (&["--check-prefixes=CHECK,"], 2),
        (&["--input-file=absent"], 2),
        (&["-D#X="], 2),
    ] {
        assert_eq!(
            status(arguments, "CHECK: a\n", "a b\n"),
            expected,
            "{arguments:?}"
        );
    }
}

#[test]
fn options_come_from_the_default_options_and_from_files() {
    let folder = tempfile::Builder::new()
        .prefix("with space")
        .tempdir()
        .unwrap();
    for (name, text) in [
        ("check", "X: [[V]]\n"),
        ("in put", "a b\n"),
        ("flags", "\u{feff}--input-file 'in put'\r\n"),
        ("loop", "@loop"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let status = |defaults: &str, extra: &str| {
        let command = FileCheck::new(["check", extra])
            .current_dir(folder.path())
            .default_options(defaults);
        command
            .run(
                &mut std::io::empty(),
                &mut std::io::sink(),
                &mut std::io::sink(),
            )
            .exit_code
    };
    assert_eq!(status("-check-prefix X \"-DV=a b\"", "@flags"), 0);
    assert_eq!(status("-check-prefix X -DV=a\\ c", "@flags"), 1);
    assert_eq!(status("", "@flags"), 2);
    assert_eq!(status("", "@loop"), 1);
}

#[test]
fn the_outcome_has_each_failure_and_the_prefixes() {
    let check = "A-LABEL: f\nB: x\nA-LABEL: g\n\nB: y\n";
    let (outcome, _) = run(&["--check-prefixes=A,B"], check, "f\ng\n");
    assert_eq!(outcome.prefixes, ["A", "B"]);
    let failures: Vec<_> = outcome
        .failures
        .iter()
        .map(|each| (each.line, each.message.as_str()))
        .collect();
    let message = "B: expected string not found in input";
    assert_eq!(failures, [(Some(2), message), (Some(5), message)]);
    assert!(
        outcome
            .check_file
            .as_ref()
            .is_some_and(|path| path.is_absolute() && path.ends_with("check"))
    );
    assert_eq!(outcome.failures[0].file, outcome.check_file);
    assert_eq!(
        run(&[], "\n\nCHECK: {{(}}\n", "a").0.failures[0].line,
        Some(3)
    );
}

#[test]
fn files_as_editors_save_them_give_the_same_verdict() {
    let check = "\u{feff}CHECK:\ta  b{{$}}\r\nCHECK-NEXT: c";
    assert_eq!(status(&[], check, "\u{feff}a\tb\r\nc"), 0);
    assert_eq!(status(&[], check, "\u{feff}a\tb\r\nd"), 1);
    let (outcome, report) = run(&[], "CHECK: a\nCHECK-EMPTY:", "a\n\n");
    assert!(
        outcome.exit_code == 2 && report.contains("add a newline"),
        "{report}"
    );
}

#[test]
fn blanks_and_line_ends_are_canonical_across_read_boundaries() {
    for padding in 65_530..65_537 {
        let input = format!("{}a \t b\r\nc", "x".repeat(padding));
        assert_eq!(
            status(&[], "CHECK: a b{{$}}\nCHECK-NEXT: c\n", &input),
            0,
            "{padding}"
        );
    }
}

#[test]
fn a_read_error_is_not_taken_for_the_end_of_the_input() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            Err(std::io::Error::other("cable cut"))
        }
    }
    let check = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&check, "CHECK: a\n").unwrap();
    let outcome = FileCheck::new([check.path()]).run(
        &mut b"a\n".chain(Broken),
        &mut std::io::sink(),
        &mut std::io::sink(),
    );
    assert_eq!(outcome.exit_code, 2);
    assert!(outcome.failures[0].message.contains("cable cut"));
}

#[test]
fn the_binary_reads_its_streams_and_environment() {
    let check = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&check, "CHECK: hello\n").unwrap();
    for (options, code, report) in [
        ("--ignore-case", 0, ""),
        ("", 1, "expected string not found"),
    ] {
        let mut child = Command::new(env!("CARGO_BIN_EXE_warplit-filecheck"))
            .arg(check.path())
            .env("FILECHECK_OPTS", options)
            .stdin(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(b"HELLO\n").unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(code));
        assert!(String::from_utf8(output.stderr).unwrap().contains(report));
    }
}

#[test]
fn help_goes_to_stdout() {
    for (flag, text) in [
        ("-h", "--check-prefix"),
        ("--version", "LLVM version 22"),
        ("--dump-input=help", "^^^"),
    ] {
        let mut stdout = Vec::new();
        let outcome =
            FileCheck::new([flag]).run(&mut std::io::empty(), &mut stdout, &mut std::io::sink());
        assert_eq!(outcome.exit_code, 0);
        assert!(String::from_utf8(stdout).unwrap().contains(text));
    }
}
