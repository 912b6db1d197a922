//! Patterns that are huge, deep or slow to match get a verdict, or an error that names the limit.

use crate::support::{run, status};

fn nested(depth: usize, inner: &str) -> String {
    format!("{}{inner}{}", "(".repeat(depth), ")".repeat(depth))
}

#[test]
fn a_pattern_past_a_limit_is_refused_by_name_wherever_it_stands() {
    let huge = format!("0x{}", "f".repeat(140_000));
    for (pattern, cause) in [
        (
            format!("{{{{{}}}}}", nested(50_000, "1")),
            "nest more than 100 deep",
        ),
        // These two are too deep only with the group that joins them to the rest of the pattern.
        (
            format!("{{{{{}}}}}", nested(100, "1|2")),
            "nest more than 100 deep",
        ),
        (
            format!("[[V:{}]]", nested(100, "1|2")),
            "nest more than 100 deep",
        ),
        (
            format!("[[#{}]]", nested(50_000, "1")),
            "nests more than 100 deep",
        ),
        ("{{(((a{255}){255}){255})}}".into(), "regex is too large"),
        ("[[#%.4000000000u,1]]".into(), "invalid precision"),
        (
            format!("[[#mul({huge},{huge})]]"),
            "more than a million bits",
        ),
    ] {
        let implicit = format!("--implicit-check-not={pattern}");
        for (arguments, check) in [
            (&[][..], format!("CHECK: {pattern}\n")),
            (&[], format!("CHECK-NOT: {pattern}\n")),
            (&[&*implicit], "CHECK: end\n".into()),
        ] {
            let (outcome, report) = run(arguments, check, "1\nend\n");
            assert_eq!(outcome.exit_code, 2, "{cause}: {report}");
            assert!(report.contains(cause) && report.len() < 1000, "{report}");
        }
    }
}

#[test]
fn long_but_flat_patterns_match() {
    let sum = vec!["1"; 50_000].join("+");
    assert_eq!(
        status(&[], format!("CHECK: <[[#{sum}]]>\n"), "<50000>\n"),
        0
    );
    let runs = "{{a+}}b".repeat(1000);
    assert_eq!(
        status(&[], format!("CHECK: {runs}\n"), "ab".repeat(1000)),
        0
    );
    assert_eq!(status(&[], "CHECK-COUNT-2000000000: {{a*}}\n", "aab\n"), 0);
}

#[test]
fn patterns_that_explode_a_backtracker_still_get_a_verdict() {
    let run_of_a = "a".repeat(60);
    for (pattern, input, expected) in [
        ("{{a*}}".repeat(30) + "b", format!("{run_of_a}cb"), 0),
        ("x{{(a|aa)+}}b".into(), format!("x{run_of_a}cb"), 1),
        (
            "[[A:(a+)+]]-[[A]]!".into(),
            format!("{run_of_a}-{run_of_a}a!"),
            1,
        ),
    ] {
        let check = format!("CHECK: {pattern}\n");
        assert_eq!(status(&[], check, input), expected, "{pattern}");
    }
}

#[test]
fn running_out_of_backtracking_budget_is_an_error_even_under_not() {
    let check = "CHECK-NOT: [[A:a+]][[B:a+]][[C:a+]][[D:a+]][[E:a+]]-[[A]][[B]][[C]][[D]][[E]]!\n";
    let (outcome, report) = run(&[], check, format!("{0}-{0}a!\n", "a".repeat(300)));
    assert_eq!(outcome.exit_code, 2);
    assert!(
        report.contains("the backtracking budget ran out"),
        "{report}"
    );
}
