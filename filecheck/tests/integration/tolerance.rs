//! `[[~value +- tolerance]]`, and the warning for a check that cuts an integer.

use crate::support::{llvm_tool, run, seeds, status};

#[track_caller]
fn assert_matches(pattern: &str, good: &[&str], bad: &[&str]) {
    for (inputs, expected) in [(good, 0), (bad, 1)] {
        for input in inputs {
            let found = status(&[], format!("CHECK: {pattern}"), input);
            assert_eq!(found, expected, "{pattern} on {input}");
            let excluded = status(&[], format!("CHECK-NOT: {pattern}"), input);
            assert_eq!(excluded, 1 - expected, "NOT {pattern} on {input}");
        }
    }
}

#[test]
fn the_bounds_are_exact_and_inclusive() {
    assert_matches(
        "[[~0.3333 +- 1e-4]]",
        &["0.3334", "0.3332", ".33331", "+3.333E-1", "0.3333f"],
        &["0.33340000000000000000001", "0.33319", "nan", "inf"],
    );
    assert_matches(
        "[[~-1000+-.5%]]",
        &["-995", "-1.005e3"],
        &["-994.9", "1000"],
    );
    assert_matches(
        "[[~18446744073709551615 +- 0]]",
        &["18446744073709551615"],
        &["18446744073709551614"],
    );
    assert_matches("[[~0 +- 1e999]]", &["1e998"], &["1e1000", "inf", "-nan"]);
}

#[test]
fn only_a_whole_number_counts() {
    assert_matches(
        "[[~5 +- 0.1]]",
        &["5", "is 5.", "(5,6)", "5ms", "5e", "5.e0", "15 -5 5"],
        &[
            "15", "51", "-5", "0.5", "5.5", "5e3", "1e5", "1e-5", "1e+5", "x5", "0x5", "5.0.1",
        ],
    );
    assert_matches("[[~0 +- 1]]", &["0", "-0.0"], &["0x7f", "-0x1p+0"]);
    assert_matches("a{{.*}}[[~5 +- 1]]", &["a 5 77"], &["a 75"]);
    assert_eq!(status(&[], "CHECK: 1\nCHECK-SAME: [[~5 +- 1]]", "15"), 1);
}

#[test]
fn it_works_beside_variables_and_in_every_directive() {
    assert_matches(
        "[[K:[a-z]+]]=[[~1 +- 10%]] {{x|y}} [[K]]=[[~2 +- 10%]]",
        &["a=9 x a=2\nb=1.05 y b=2.1"],
        &["a=1 x b=2", "a=1 x a=3"],
    );
    let check = "CHECK-DAG: [[~2 +- .1]]\nCHECK-DAG: [[~1 +- .1]]\nCHECK-COUNT-2: [[~3 +- .1]]\n\
                 CHECK-NEXT: [[#N:]] [[~4 +- .1]]\nCHECK-SAME: [[#N+1]]";
    assert_eq!(status(&[], check, "1 2 3 3\n7 4 8"), 0);
    assert_eq!(status(&[], check, "1 2 3 9\n7 4 8"), 1);
    assert_eq!(status(&[], check, "1 2 3 3\n7 5 8\n7 4 8"), 1);
    let whole = ["--match-full-lines"];
    assert_eq!(status(&whole, "CHECK: [[~1 +- 1]]", "1.5\n"), 0);
    assert_eq!(status(&whole, "CHECK: [[~1 +- 1]]", "1.5 s\n"), 1);
}

#[test]
fn a_failure_says_how_far_off_the_nearest_value_was() {
    let check = "CHECK: mean [[~0.3333 +- 1e-4]] total [[~1000 +- 0.5%]]";
    let input = "mean 9 total 9\nmean 0.3335 total 1.01e3\n";
    let (outcome, report) = run(&[], check, input);
    let rows = "
     input:2 | mean 0.3335 total 1.01e3
             |      ^^^^^^ off by 2e-4, where the tolerance is 1e-4
     input:2 | mean 0.3335 total 1.01e3
             |                   ^^^^^^ off by 10 (1%), where the tolerance is 0.5%
";
    assert!(report.contains(rows), "{report}");
    assert!(outcome.failures[0].message.contains("off by 2e-4"));
}

#[test]
fn a_mistake_is_an_error_that_shows_the_spelling() {
    for (block, message) in [
        ("~1.5", "expected '+-' and a tolerance"),
        ("~nan +- 1", "expected a decimal number"),
        ("~1 +- ", "expected a tolerance"),
        ("~1 +- -1", "cannot be negative"),
        ("~1 +- 1 ulp", "expected ']]'"),
        ("~1e999999999 +- 1", "past 5000"),
    ] {
        let (outcome, report) = run(&[], format!("CHECK: [[{block}]]"), "1");
        assert_eq!(outcome.exit_code, 2);
        assert!(report.contains(message), "{report}");
    }
}

#[test]
fn llvm_refuses_the_spelling() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("check");
    for check in ["CHECK: [[~1 +- 1]]", "CHECK: [[~1+-1%]]"] {
        std::fs::write(&path, check).unwrap();
        let mut llvm = std::process::Command::new(llvm_tool("FileCheck"));
        let output = llvm.arg(&path).arg("--input-file").arg(&path).output();
        assert_eq!(output.unwrap().status.code(), Some(2));
    }
}

#[test]
fn random_blocks_are_accepted_exactly_when_the_grammar_does() {
    let number = r"([0-9]+\.[0-9]+|\.[0-9]+|[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+\.[eE][-+]?[0-9]+";
    let grammar = format!(r"^ *[-+]?({number}) *\+- *\+?({number}) *%? *$");
    let grammar = regex::Regex::new(&grammar).unwrap();
    let noise = [
        "0", "1", "9", ".", "e", "E", "-", "+", "+-", " ", "%", "é", "~", ":",
    ];
    let mut valid = 0;
    for seed in seeds(2000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut pieces = vec!["-", "1", ".", "5", "e", "1", " ", "+-", " ", "2", "%"];
        for _ in 0..random.usize(1..5) {
            let at = random.usize(..pieces.len());
            match random.bool() {
                true => pieces.insert(at, noise[random.usize(..noise.len())]),
                false => drop(pieces.remove(at)),
            }
        }
        let block = pieces.concat();
        let (outcome, report) = run(&[], format!("CHECK: [[~{block}]]"), &block);
        let parsed = outcome.exit_code != 2 || report.contains("past 5000");
        assert!(
            parsed == grammar.is_match(&block) || report.contains("past 5000"),
            "{block}"
        );
        valid += usize::from(parsed);
    }
    assert!(valid > 0);
}

#[test]
fn random_values_get_the_verdict_of_integer_arithmetic() {
    for seed in seeds(2000) {
        let mut random = fastrand::Rng::with_seed(seed);
        let (value, margin) = (random.i64(-9999..9999), random.i64(0..50));
        let relative = random.bool();
        // In hundredths, so that a percentage is an integer too.
        let reach = margin * if relative { value.abs() } else { 100 };
        let found = 100 * value + reach * random.i64(-1..=1) + random.i64(-1..=1);
        let scale = random.i32(-400..400);
        let margin = match relative {
            true => format!("{margin}%"),
            false => format!("{margin}e{scale}"),
        };
        let check = format!("CHECK: [[~{value}e{scale} +- {margin}]]");
        let sign = if found < 0 { "-" } else { "" };
        let input = format!(
            "{sign}{}.{:02}e{scale:+}",
            found.abs() / 100,
            found.abs() % 100
        );
        let expected = u8::from((found - 100 * value).abs() > reach);
        assert_eq!(status(&[], &check, &input), expected, "{check} on {input}");
    }
}

#[test]
fn a_check_that_ends_inside_an_integer_draws_a_warning() {
    for check in ["CHECK: (int) 4", "CHECK-DAG: {{.*}} 4", "CHECK: [[#2+2]]"] {
        let (outcome, report) = run(&[], check, "(int) 42");
        assert_eq!((outcome.exit_code, outcome.warnings.len()), (0, 1));
        assert!(report.contains("check:1: warning: "), "{report}");
        assert!(report.contains("middle of the number 42"), "{report}");
        assert_eq!(status(&["--strict"], check, "(int) 42"), 2);
    }
    for (check, input) in [
        ("CHECK: 4", "4 2"),
        ("CHECK: 3.14", "3.14159"),
        ("CHECK: 0x7", "0x71ff"),
        ("CHECK: 4{{[0-9]}}", "421"),
        ("CHECK: sm_", "sm_90"),
    ] {
        assert_eq!(status(&["--strict"], check, input), 0, "{check}");
    }
}
