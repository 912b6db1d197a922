//! Tests that misbehave cost only themselves.

use std::path::Path;

use crate::support::{Project, interrupt, wait_until};

const MUST_FAIL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/must-fail");

/// To accept a new report, run this test with WARPLIT_ACCEPT=1, and read the diff.
#[test]
fn every_kind_of_failure_has_its_report() {
    let project = Project::new(&[]);
    std::os::unix::fs::symlink(MUST_FAIL, project.path("must-fail")).unwrap();
    project
        .run(&["must-fail", "-j32", "-o", "r.json"])
        .exits(1)
        .lacks("  Passed")
        .lacks("Unsupported");
    let mut report = String::new();
    for test in project.json("r.json")["tests"].as_array().unwrap() {
        let field = |name: &str| test[name].as_str().unwrap();
        report += &format!(
            "{}: {}\n{}\n",
            field("code"),
            field("name"),
            field("output")
        );
    }
    let replacements = [
        (r"(/\S*/)?must-fail/", ""),
        ("\x1b", "<ESC>"),
        (r"(# \|\n)+", "# |\n"),
        (r"\[\d+ bytes", "[N bytes"),
    ];
    let report = replacements.iter().fold(report, |text, (pattern, with)| {
        regex::Regex::new(pattern)
            .unwrap()
            .replace_all(&text, *with)
            .into_owned()
    });
    let pinned = Path::new(MUST_FAIL).with_extension("txt");
    if std::env::var_os("WARPLIT_ACCEPT").is_some() {
        std::fs::write(&pinned, &report).unwrap();
    }
    let expected = std::fs::read_to_string(pinned).unwrap();
    assert!(
        report == expected,
        "{}",
        similar::TextDiff::from_lines(&expected, &report).unified_diff()
    );
}

/// A test that starts a process in the background, and writes its id beside the test.
fn with_background_process(rest: &str) -> String {
    format!(
        "RUN: sh -c 'sleep 600 > /dev/null 2>&1 & echo $! > \"$0.new\" && mv \"$0.new\" \"$0.pid\"' %s\n{rest}"
    )
}

fn wait_for_death(project: &Project, test: &str) {
    let status = format!("/proc/{}/stat", project.read(&format!("{test}.pid")).trim());
    wait_until("the process is gone", || {
        std::fs::read_to_string(&status).map_or(true, |status| status.contains(") Z "))
    });
}

#[test]
fn a_background_process_lives_as_long_as_its_test() {
    let project = Project::new(&[(
        "s/a.C",
        &with_background_process("RUN: sh -c 'kill -0 $(cat \"$0.pid\")' %s"),
    )]);
    project.run(&["s"]).exits(0);
    wait_for_death(&project, "s/a.C");
}

#[test]
fn ctrl_c_ends_every_child_and_still_writes_the_reports() {
    let project = Project::new(&[
        ("s/a.C", "RUN: true"),
        ("s/b.C", &with_background_process("RUN: sleep 600")),
        ("s/c.C", "RUN: true"),
    ]);
    let mut child = project.start(&["s", "-j1", "-o", "r.json", "--xunit-xml-output=r.xml"]);
    wait_until("the test has started", || {
        project.path("s/b.C.pid").exists()
    });
    assert_eq!(interrupt(&mut child), Some(130));
    wait_for_death(&project, "s/b.C");
    let json = project.json("r.json");
    assert_eq!(
        (&json["tests"][0]["code"], &json["unfinished"]),
        (&"PASS".into(), &2.into())
    );
    assert!(
        project.read("r.xml").contains(r#"skipped="2""#)
            && project.read("log").contains("was interrupted")
    );
}

#[test]
fn two_runs_at_once_do_not_share_temporary_files() {
    let meet = "sh -c 'touch \"$0.$1\"; until test -e \"$0.1\" -a -e \"$0.2\"; do sleep 0.01; done' %s %{param:id}";
    let project = Project::new(&[(
        "s/a.C",
        &format!("RUN: echo %{{param:id}} > %t\nRUN: {meet}\nRUN: grep %{{param:id}} %t"),
    )]);
    let children = ["-Did=1", "-Did=2"].map(|id| project.start(&["s", id]));
    assert_eq!(
        children.map(|mut child| child.wait().unwrap().code()),
        [Some(0); 2]
    );
}

#[test]
fn many_tests_need_few_descriptors() {
    let project = Project::new(&[]);
    (0..300).for_each(|index| {
        project.write(
            &format!("s/{index}.C"),
            "RUN: echo a | sort | tee %t | count 1",
        )
    });
    let limited = [
        "-c",
        "ulimit -n 100 && exec \"$0\" s -j4 -o r.json",
        crate::support::WARPLIT,
    ];
    crate::support::Run::of(&mut project.program("sh", &limited))
        .exits(0)
        .says("Passed: 300");
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling: String = (1..40)
        .map(|level| format!("DEFINE: %{{a{level}}} = %{{a{0}}}%{{a{0}}}\n", level - 1))
        .collect();
    let project = Project::new(&[
        (
            "s/grows.C",
            &format!("DEFINE: %{{a0}} = x\n{doubling}RUN: echo %{{a39}}"),
        ),
        ("s/huge.C", ""),
    ]);
    std::fs::File::options()
        .write(true)
        .open(project.path("s/huge.C"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    project
        .run(&["s"])
        .gives(&["UNRESOLVED grows.C", "UNRESOLVED huge.C"])
        .says("past 4 MiB")
        .says("larger than 64 MiB");
}
