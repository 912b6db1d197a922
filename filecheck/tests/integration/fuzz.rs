//! Feeds the parsers and matchers soups of their own syntax. They must neither panic nor hang.

use crate::generate::{self, JUNK, disturb, pick};
use crate::support::{run, seeds};
use fastrand::Rng;
use warplit_filecheck::verify::{Comment, Diagnostic, Location, Options, Severity, Side, verify};

const VERIFY_PIECES: &[&str] = &[
    " expected-error",
    " expected-note-re",
    " expected-device-warning",
    " expected-no-diagnostics",
    " expected-eror",
    "@",
    "@+",
    "@-",
    "@*",
    "@#m",
    " #m",
    "@f:",
    ":",
    "*",
    "0",
    "1",
    "4294967295",
    "99999999999",
    "+",
    "-",
    " ",
    "{{",
    "}}",
    "{{",
    "}}",
    "{",
    "}",
    "\\n",
    "\\\n",
    "\\\r\n",
    "\n",
    "a",
    "é",
    ".*",
    "(",
    ")",
    "|",
    "[",
    "\\1",
    "//",
    "/*",
];

fn soup(rng: &mut Rng, pieces: &[&str], most: usize) -> String {
    (0..rng.usize(..most)).map(|_| pick(rng, pieces)).collect()
}

/// Overwrites a few bytes with any at all, so that the text is no longer UTF-8.
fn corrupt(rng: &mut Rng, text: String) -> Vec<u8> {
    let mut bytes = text.into_bytes();
    while !bytes.is_empty() && rng.usize(..3) == 0 {
        let at = rng.usize(..bytes.len());
        bytes[at] = rng.u8(..);
    }
    bytes
}

#[test]
fn damaged_check_files_get_a_verdict_and_a_clean_report() {
    for seed in seeds(1500) {
        let mut rng = Rng::with_seed(seed);
        let mut case = generate::case(seed | 1);
        for _ in 0..rng.usize(..4) {
            disturb(&mut rng, &mut case.check, JUNK);
        }
        if let Some(argument) = case.arguments.first_mut().filter(|_| rng.bool()) {
            disturb(&mut rng, argument, JUNK);
        }
        let (check, input) = (corrupt(&mut rng, case.check), corrupt(&mut rng, case.input));
        let arguments: Vec<_> = case.arguments.iter().map(String::as_str).collect();
        let (outcome, report) = run(&arguments, &check, input);
        assert_eq!(
            outcome.exit_code != 0,
            report.contains(": error: "),
            "seed {seed}: {report}"
        );
        assert!(
            !report.contains(|c: char| c.is_control() && c != '\n'),
            "seed {seed}: {report:?}"
        );
        let lines = check.split(|&byte| byte == b'\n').count();
        assert!(
            warplit_filecheck::lint(&check, &["CHECK"])
                .iter()
                .all(|warning| warning.line <= lines)
        );
    }
}

/// A long search moves to a translation for the `regex` crate, and must find the same match.
#[test]
fn a_regex_matches_the_same_after_a_long_stretch_of_other_text() {
    let pieces = [
        "a",
        "b",
        "A",
        ".",
        "[ab]",
        "[^a]",
        "(",
        ")",
        "(a|b)",
        "(ab|a)",
        "|",
        "*",
        "+",
        "?",
        "{2}",
        "{1,3}",
        "{0,}",
        "^",
        "$",
        "\\1",
        "[[:<:]]",
        "[[:>:]]",
        "[[:space:]]",
        "[",
        "]",
        "-",
        "\\",
        "é",
        "[é]",
        "&&",
        "~~",
        " ",
        "()",
    ];
    let padding = "<>>\n".repeat(6000);
    let mut matched = 0;
    for seed in seeds(300) {
        let mut rng = Rng::with_seed(seed);
        let check = format!(
            "CHECK: {{{{<|>}}}}{{{{=|~}}}}[[V:{}]]\nCHECK-SAME: {{{{^a?[^a]*$}}}}",
            String::from(pick(&mut rng, &pieces[..6])) + &soup(&mut rng, &pieces, 4)
        );
        let text = format!(
            "<={}\n",
            soup(&mut rng, &["a", "b", "a", "A", " ", "é", "&"], 5)
        );
        let near = run(&[], &check, &text).0.exit_code;
        assert_eq!(
            run(&[], &check, padding.clone() + &text).0.exit_code,
            near,
            "seed {seed}: {check}"
        );
        matched += usize::from(near == 0);
    }
    assert!(matched > 10);
}

#[test]
fn damaged_verify_comments_get_a_verdict() {
    for seed in seeds(3000) {
        let mut rng = Rng::with_seed(seed);
        let mut options = Options::default();
        options
            .parse_flag(pick(
                &mut rng,
                &["-verify", "-verify-strict", "-verify=expected,a"],
            ))
            .unwrap();
        let (mut comments, mut diagnostics) = (Vec::new(), Vec::new());
        for line in [0, 1, 2, u32::MAX] {
            let side = pick(&mut rng, &[Side::Host, Side::Device]);
            let place = Location::new("f", line, line);
            comments.push(Comment::new(
                side,
                place.clone(),
                soup(&mut rng, VERIFY_PIECES, 12),
            ));
            diagnostics.push(Diagnostic::new(
                side,
                Severity::Error,
                Some(place),
                soup(&mut rng, VERIFY_PIECES, 4),
            ));
        }
        let verdict = verify(&options, &comments, &diagnostics, &|name, _| {
            Some(name.into())
        });
        assert_eq!(
            verdict.passed(),
            !verdict.render(false).contains(": error: "),
            "seed {seed}"
        );
    }
}
