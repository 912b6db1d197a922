//! The `-verify` engine on what Clang cannot judge for us: two sides, strict mode and reports.

use FailureKind::{Malformed, Missing, NearMiss, NoDirectives, Unexpected};
use Side::{Device, Host};
use warplit_filecheck::verify::{
    Comment, Diagnostic, Location, Options, Severity, Side, Verdict, verify,
};

const BOTH: &[Side] = &[Host, Device];

#[derive(Debug, PartialEq)]
enum FailureKind {
    Missing,
    Unexpected,
    Malformed,
    NoDirectives,
    NearMiss,
}

impl FailureKind {
    fn of(headline: &str) -> Self {
        let known = [
            ("' expected ", Missing),
            ("seen but not expected", Unexpected),
            ("cannot find start", Malformed),
            ("no expected directives", NoDirectives),
            ("so it checks nothing", NearMiss),
        ];
        let found = known
            .into_iter()
            .find(|(words, _)| headline.contains(words));
        found
            .unwrap_or_else(|| panic!("unknown failure: {headline}"))
            .1
    }
}

/// Judges comments and errors that are all on line 2 of `t.C`.
fn judge(flags: &[&str], comments: &[(&[Side], &str)], errors: &[(&[Side], &str)]) -> Verdict {
    let mut options = Options::default();
    for flag in flags {
        assert_eq!(options.parse_flag(flag), Ok(true));
    }
    let place = |column| Location::new("t.C", 2, column);
    let comments = (10..).zip(comments).flat_map(|(column, (sides, text))| {
        sides
            .iter()
            .map(move |&side| Comment::new(side, place(column), *text))
    });
    let errors = errors.iter().flat_map(|(sides, text)| {
        sides
            .iter()
            .map(|&side| Diagnostic::new(side, Severity::Error, Some(place(1)), *text))
    });
    verify(
        &options,
        &comments.collect::<Vec<_>>(),
        &errors.collect::<Vec<_>>(),
        &|_, _| None,
    )
}

/// The failures that the report of [`judge`] lists.
fn kinds(
    flags: &[&str],
    comments: &[(&[Side], &str)],
    errors: &[(&[Side], &str)],
) -> Vec<FailureKind> {
    let verdict = judge(flags, comments, errors);
    let report = verdict.render(false);
    let headlines = report.lines().filter(|line| line.contains(": error: "));
    let kinds: Vec<_> = headlines.map(FailureKind::of).collect();
    assert_eq!(verdict.passed(), kinds.is_empty(), "{report}");
    kinds
}

#[test]
fn a_diagnostic_that_both_sides_give_counts_once() {
    let (once, twice) = (
        [(BOTH, "// expected-error {{bad}}")],
        [(BOTH, "// expected-error 2 {{bad}}")],
    );
    for sides in [BOTH, &[Host], &[Device]] {
        assert_eq!(kinds(&[], &once, &[(sides, "bad")]), []);
        assert_eq!(kinds(&[], &twice, &[(sides, "bad")]), [Missing]);
        assert_eq!(
            kinds(&[], &once, &[(sides, "bad"), (BOTH, "bad")]),
            [Unexpected]
        );
        assert_eq!(kinds(&[], &twice, &[(sides, "bad"), (BOTH, "bad")]), []);
    }
    assert_eq!(kinds(&[], &once, &[]), [Missing]);
    assert_eq!(kinds(&[], &[(BOTH, "// expected-error")], &[]), [Malformed]);
}

#[test]
fn a_directive_can_name_a_side() {
    let device = [(BOTH, "// expected-device-error {{bad}}")];
    assert_eq!(kinds(&[], &device, &[(&[Device], "bad")]), []);
    assert_eq!(
        kinds(&[], &device, &[(&[Host], "bad")]),
        [Missing, Unexpected]
    );
    assert_eq!(kinds(&[], &device, &[(BOTH, "bad")]), [Unexpected]);
    let each = [(
        BOTH,
        "// expected-device-error {{bad}} expected-host-error-re {{b{{.}}d}}",
    )];
    assert_eq!(kinds(&[], &each, &[(BOTH, "bad")]), []);
    let either_first = [(
        BOTH,
        "// expected-error {{bad}} expected-host-error {{bad}}",
    )];
    assert_eq!(
        kinds(
            &[],
            &either_first,
            &[(&[Host], "bad host"), (&[Device], "bad device")]
        ),
        []
    );
}

#[test]
fn a_directive_under_an_if_belongs_to_the_side_that_read_it() {
    let comments = [
        (&[Host][..], "// expected-no-diagnostics"),
        (&[Device], "// expected-error {{bad}}"),
    ];
    assert_eq!(kinds(&[], &comments, &[(&[Device], "bad")]), []);
    assert_eq!(
        kinds(&[], &comments, &[(&[Host], "bad")]),
        [Missing, Unexpected]
    );
    assert_eq!(kinds(&[], &comments, &[(BOTH, "bad")]), [Unexpected]);
    assert_eq!(kinds(&[], &comments[1..], &[(BOTH, "bad")]), []);
}

#[test]
fn no_directive_at_all_fails() {
    assert_eq!(
        kinds(&["-verify-ignore-unexpected"], &[(BOTH, "// nothing")], &[]),
        [NoDirectives]
    );
    assert_eq!(
        kinds(
            &["-verify=other"],
            &[(BOTH, "// expected-no-diagnostics")],
            &[]
        ),
        [NoDirectives]
    );
}

#[test]
fn strict_wants_whole_messages_and_no_near_miss() {
    let error = [(BOTH, "bad thing")];
    for (comment, strict) in [
        ("// expected-error {{bad thing}}", &[][..]),
        ("// expected-error-re {{bad {{.*}}}}", &[]),
        ("// expected-error {{bad}}", &[Missing, Unexpected]),
        (
            "// expected-error-re {{{{bad|thing}}}}",
            &[Missing, Unexpected],
        ),
        (
            "// expected-error {{bad thing}} expected-eror {{more}}",
            &[NearMiss],
        ),
    ] {
        assert_eq!(
            kinds(&["-verify"], &[(BOTH, comment)], &error),
            [],
            "{comment}"
        );
        assert_eq!(
            kinds(&["-verify-strict"], &[(BOTH, comment)], &error),
            strict,
            "{comment}"
        );
    }
}

#[test]
fn files_are_opaque_names_resolved_from_the_comment() {
    let text = "// expected-note@input_line_21:2 {{here}}";
    let comments = [Comment::new(
        Host,
        Location::new("input_line_30", 1, 1),
        text,
    )];
    let resolve = |name: &str, from: &str| (from == "input_line_30").then(|| format!("<{name}>"));
    for (file, passed) in [("<input_line_21>", true), ("input_line_30", false)] {
        let note = [Diagnostic::new(
            Host,
            Severity::Note,
            Some(Location::new(file, 2, 1)),
            "here",
        )];
        assert_eq!(
            verify(&Options::default(), &comments, &note, &resolve).passed(),
            passed
        );
    }
}

#[test]
fn flags_are_told_from_other_arguments_and_checked() {
    let mut options = Options::default();
    assert_eq!(options.parse_flag("-verify-pch"), Ok(false));
    assert_eq!(
        options.parse_flag("-verify-ignore-unexpected=note"),
        Ok(true)
    );
    assert!(
        options
            .parse_flag("-verify=a,5b")
            .unwrap_err()
            .to_string()
            .contains("'5b'")
    );
    assert!(
        options
            .parse_flag("-verify-ignore-unexpected=notes")
            .is_err()
    );
    assert!(options.parse_flag("-verify=,").is_err());
    assert_eq!(options.parse_flag("-verify=a"), Ok(true));
}

#[test]
fn a_message_that_nearly_matches_is_shown_as_a_difference() {
    let comment = "// expected-error {{undeclared identifier 'cuont'}} expected-nite {{x}}";
    let report = judge(
        &[],
        &[(BOTH, comment)],
        &[(&[Device], "use of undeclared identifier 'count'")],
    )
    .render(false);
    let expected = "\
t.C:2:62: warning: 'expected-nite' is not a directive, so it checks nothing; did you mean 'expected-note'?
t.C:2:13: error: 'expected-error' expected but not seen on line 2: undeclared identifier 'cuont'
    expected | undeclared identifier 'cuont'
             |                        ^^^^^
        seen | use of undeclared identifier 'count'
             |                               ^^^^^ the error at t.C:2:1 on the device side
t.C:2:1: error: error seen but not expected on the device side: use of undeclared identifier 'count'
";
    assert!(report == expected, "the report is:\n{report}");
}

#[test]
fn an_ignored_diagnostic_is_still_compared_with_a_missing_one() {
    let comment = [(BOTH, "// expected-error {{bad thing}}")];
    let flags = ["-verify-ignore-unexpected"];
    let report = judge(&flags, &comment, &[(BOTH, "bad thnig")]).render(false);
    assert!(report.contains("seen | bad thnig"), "{report}");
    assert_eq!(kinds(&flags, &comment, &[(BOTH, "bad thnig")]), [Missing]);
}

#[test]
fn an_absolute_line_is_not_renumbered_by_a_line_directive() {
    let place = Location::new("t.C", 60, 1).with_physical_line(33);
    let error = [Diagnostic::new(
        Host,
        Severity::Error,
        Some(place.clone()),
        "bad",
    )];
    for (target, passed) in [("", true), ("@+0", true), ("@33", true), ("@60", false)] {
        let comment = [Comment::new(
            Host,
            place.clone(),
            format!("// expected-error{target} {{{{bad}}}}"),
        )];
        assert_eq!(
            verify(&Options::default(), &comment, &error, &|_, _| None).passed(),
            passed,
            "{target}"
        );
    }
}

#[test]
fn an_optional_diagnostic_is_shown_and_fails_nothing() {
    let mut options = Options::default();
    options.parse_flag("-verify").unwrap();
    let place = Location::new("t.C", 1, 1);
    let judge = |comment, is_optional| {
        let comment = Comment::new(Side::Host, place.clone(), comment);
        let given = Diagnostic::new(Side::Host, Severity::Warning, Some(place.clone()), "odd");
        verify(
            &options,
            &[comment],
            &[given.optional(is_optional)],
            &|_, _| None,
        )
    };
    let unexpected = judge("// expected-no-diagnostics", true);
    assert!(unexpected.passed() && unexpected.render(false).contains("odd"));
    assert!(!judge("// expected-no-diagnostics", false).passed());
    assert_eq!(judge("// expected-warning {{odd}}", true).render(false), "");
    assert!(!judge("// expected-warning {{even}}", true).passed());
}
