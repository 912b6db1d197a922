//! Directives that check nothing.

use crate::support::run;
use warplit_filecheck::lint;

fn messages(text: &str) -> Vec<String> {
    lint(text.as_bytes(), &["CHECK", "host"])
        .into_iter()
        .map(|warning| warning.message)
        .collect()
}

#[test]
fn near_misses_say_what_was_meant() {
    for (line, advice) in [
        ("// CHECK-NXT: a", "'CHECK-NEXT:'"),
        ("f(); // CHECK-LABLE: a", "'CHECK-LABEL:'"),
        ("; CHECK-next: a", "'CHECK-NEXT:'"),
        ("# CHECKNOT: a", "'CHECK-NOT:'"),
        ("// CHEKC-SAME: a", "'CHECK-SAME:'"),
        ("// CHCK: a", "'CHECK:'"),
        ("// CHECK-: a", "'CHECK:'"),
        ("// CHECK-COUNT3: a", "'CHECK-COUNT-3:'"),
        ("// host-DGA: a", "'host-DAG:'"),
        ("// CHECK a", "has no colon"),
        ("// CHECK; a", "has no colon"),
        ("// CHECK-EMPTY\r", "has no colon"),
        ("// CHECK-NEXT : a", "a space before its colon"),
        ("// CHECK{LITTERAL}: a", "a modifier other than {LITERAL}"),
        ("x; // expected-eror {{a}}", "'expected-error'"),
        ("x; // expect-error {{a}}", "'expected-error'"),
        ("x; // expected_warning@+1 {{a}}", "'expected-warning'"),
        ("x; // expected-warn 2 {{a}}", "'expected-warning'"),
        ("x; /// (expected-note {{a}})", "no space before it"),
        ("// expected-no-diagnostic", "'expected-no-diagnostics'"),
    ] {
        let found = messages(line);
        assert!(
            found.len() == 1 && found[0].contains(advice),
            "{line}: {found:?}"
        );
    }
}

#[test]
fn ordinary_code_and_prose_get_no_warning() {
    let text = "\
// RUN: %cling < %s | FileCheck %s %if gpu %{ --check-prefixes=CHECK,CHECK-NET %}
// REQUIRES: cuda-runtime
// TODO: more. Check: that it works
// Check: that it works
// CHECK-NET: enabled on some machines
// CHECK-COUNT-2: a
// CHECK{LITERAL}: CHECK-NXT: is pattern text here
// COM: CHECK-NXT: a
// host and device agree
// The expected-errors are below.
#define CHECK(x) x
CHECK(cudaMalloc(&p, 4));
CHECK (f());
ROOT::Math::f();
DONE: return 0;
puts(\"CHECK-NXT: a\");
int x; // expected-device-error {{a}} cxx11-error {{b}}
";
    assert_eq!(messages(text), [""; 0]);
}

#[test]
fn a_prefix_that_nothing_enables_is_reported_once() {
    let text = "// CHECK: a\n// GPU: b\n// GPU-NEXT: c\n// CHECK-SM90: d\n// dev-NOT: e\n";
    let warnings = lint(text.as_bytes(), &["CHECK"]);
    let found: Vec<_> = warnings
        .iter()
        .map(|each| (each.line, each.message.split('\'').nth(1).unwrap()))
        .collect();
    assert_eq!(found, [(2, "GPU"), (4, "CHECK-SM90"), (5, "dev")]);
    assert_eq!(
        lint(text.as_bytes(), &["CHECK", "GPU", "CHECK-SM90", "dev"]),
        []
    );
    assert_eq!(
        lint(b"// RUN: %cling < %s\n// CHECK: a\n", &[""; 0]).len(),
        1
    );
}

#[test]
fn only_strict_turns_a_near_miss_into_a_failure() {
    let check = "CHECK: a\nCHECK-NXT: b\n";
    let (outcome, report) = run(&[], check, "a\n");
    assert!(
        outcome.exit_code == 0 && report.starts_with("check:2: warning: 'CHECK-NXT:'"),
        "{report}"
    );
    let (outcome, report) = run(&["--strict"], check, "a\n");
    assert!(
        outcome.exit_code == 2 && report.starts_with("check:2: error: "),
        "{report}"
    );
    assert_eq!(outcome.failures[0].line, Some(2));
    assert_eq!(run(&["--strict"], "CHECK: a\n", "a\n").0.exit_code, 0);
}

#[test]
fn only_strict_turns_an_invalid_implicit_check_into_a_failure() {
    let (outcome, report) = run(&["--implicit-check-not={{(}}"], "CHECK: a\n", "a\n");
    assert!(
        outcome.exit_code == 0 && report.contains("warning: invalid regex"),
        "{report}"
    );
    assert_eq!(
        run(
            &["--implicit-check-not={{(}}", "--strict"],
            "CHECK: a\n",
            "a\n"
        )
        .0
        .exit_code,
        2
    );
}
