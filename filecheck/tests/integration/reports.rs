//! What failures look like.

use crate::support::run;
use warplit_filecheck::{FileCheck, ScriptLine};

#[track_caller]
fn assert_report(arguments: &[&str], check: &str, input: &str, expected: &str) {
    let report = run(arguments, check, input).1;
    assert!(report == expected[1..], "the report is:\n{report}");
}

#[test]
fn the_difference_is_marked_but_not_where_a_regex_matches() {
    assert_report(
        &[],
        "// CHECK: n = [[#N:]]\n// CHECK-NEXT: result = [[#N+1]] {{[a-z]+}} ok\n",
        "n = 41\nthe result = 43 units ok now\n",
        r#"
check:2:16: error: CHECK-NEXT: expected string not found in input
   directive | // CHECK-NEXT: result = [[#N+1]] {{[a-z]+}} ok
        with | N+1 = "42"
    expected | result = 42 {{[a-z]+}} ok
             |          ^^
     input:2 | the result = 43 units ok now
             |              ^^ the next line
     input:1 | n = 41
             |       ^ the search began here
"#,
    );
}

#[test]
fn the_nearest_line_and_a_match_in_another_block_are_both_shown() {
    assert_report(
        &[],
        "CHECK-LABEL: f:\nCHECK: ret 1\nCHECK-LABEL: g:\nCHECK-NOT: bad\n",
        "f:\nnop\nret 0\ng:\nret 1 bad\n",
        "
check:2:8: error: CHECK: expected string not found in input
   directive | CHECK: ret 1
    expected | ret 1
             |     ^
     input:3 | ret 0
             |     ^ the nearest line
     input:5 | ret 1 bad
             | ^^^^^ it matches here, past the next label
     input:1 | f:
             |   ^ the search began here
     input:4 | g:
             |   ^ and ended here, at the next label
check:4:12: error: CHECK-NOT: excluded string found in input
   directive | CHECK-NOT: bad
     input:5 | ret 1 bad
             |       ^^^ found here
     input:4 | g:
             |   ^ the search began here
",
    );
}

#[test]
fn the_dump_marks_matches_and_leaves_out_far_lines() {
    let arguments = ["--dump-input=fail", "--dump-input-context=2", "-v"];
    let report = run(
        &arguments,
        "CHECK: é\nCHECK-NEXT: b\n",
        "x\nx\n名 é\nx\nb\nx\nx\nx\n",
    )
    .1;
    let dump = "<<<<<<
         ... |
           3 | 名 é
             |    ^ CHECK:1 matched
           4 | x
           5 | b
             | ^ CHECK-NEXT:2 error: match on wrong line
           6 | x
           7 | x
         ... |
>>>>>>
";
    assert!(report.ends_with(dump), "{report}");
    assert_eq!(run(&arguments[..1], "CHECK: a\n", "a\n").1, "");
    assert!(
        run(&["--dump-input=always"], "CHECK: a\n", "a\n")
            .1
            .contains("1 | a\n")
    );
}

#[test]
fn each_kind_of_failure_names_its_cause() {
    for (check, input, cause) in [
        (
            "CHECK: two\nCHECK: one\n",
            "one\ntwo\n",
            "it matches here, before the search began",
        ),
        (
            "CHECK: a\nCHECK: z\n",
            "a\n",
            "there is no more input to search",
        ),
        (
            "CHECK: a\nCHECK-SAME: b\n",
            "a\nb\n",
            "is not on the same line",
        ),
        ("CHECK: a\nCHECK-NEXT: b\n", "a b\n", "is on the same line"),
        (
            "CHECK: a\nCHECK-EMPTY:\n",
            "a\nb\n",
            "the next line is not empty",
        ),
        ("CHECK-COUNT-3: a\n", "a\na\n", "(3 out of 3)"),
        (
            "CHECK-DAG: a\nCHECK-DAG: a\n",
            "a\n",
            "an earlier -DAG has matched that",
        ),
        ("CHECK: [[V]]\n", "a\n", "undefined variable: V"),
        ("CHECK: [[#1-2]]\n", "a\n", "-1 is negative"),
        ("CHECK: [[#div(1,0)]]\n", "a\n", "division by zero"),
        ("CHECK: ok\n", "\x1b[31mo\x1b[0mk\n", r"\u{1b}[31m"),
    ] {
        let (outcome, report) = run(&[], check, input);
        assert!(outcome.exit_code == 1 && report.contains(cause), "{report}");
    }
}

#[test]
fn the_script_line_is_looked_up_by_offset_in_the_raw_input() {
    let check = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&check, "CHECK: sum = 42\n").unwrap();
    let first = "lots          of                    blanks\r\n";
    let lookup = |offset| {
        Some(ScriptLine::new(
            "t.C",
            if offset < first.len() as u64 { 3 } else { 7 },
            "  print(sum);",
        ))
    };
    let mut report = Vec::new();
    let input = format!("{first}sum = 43\n");
    FileCheck::new([check.path()]).printed_by(&lookup).run(
        &mut input.as_bytes(),
        &mut std::io::sink(),
        &mut report,
    );
    let report = String::from_utf8(report).unwrap();
    assert!(
        report.contains("the nearest line\n  printed by | t.C:7: print(sum);\n"),
        "{report}"
    );
}

#[test]
fn a_huge_input_gives_a_short_report() {
    let long_line = format!("{0} total = 43 {0}\n", "é ".repeat(1000));
    let report = run(&[], "CHECK: total = 42\n", long_line.repeat(100)).1;
    assert!(
        report.len() < 1500 && report.contains("total = 43"),
        "{report}"
    );

    let (outcome, report) = run(
        &[],
        "CHECK-LABEL: f\nCHECK: missing\n".repeat(500),
        "f\n".repeat(500),
    );
    assert_eq!(outcome.failures.len(), 500);
    assert!(
        report.lines().count() < 100 && report.ends_with("showing 10 of 500 failures\n"),
        "{report}"
    );
}

#[test]
fn colour_is_only_there_when_asked_for() {
    assert!(
        run(&["--color"], "CHECK: a\n", "b\n")
            .1
            .contains("\x1b[1;31merror:")
    );
    assert!(!run(&[], "CHECK: a\n", "b\n").1.contains('\x1b'));
}
