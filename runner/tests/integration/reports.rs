//! The terminal, JSON, JUnit, annotations and the trace.

use quick_xml::events::Event;

use crate::support::{Project, Run};

fn project() -> Project {
    let project = Project::new(&[
        ("s/pass.C", "RUN: echo visible"),
        ("s/skip.C", "RUN: true\nREQUIRES: absent"),
        ("s/d/<a&\"b>,\x1b.C", "\nRUN: cat %S/bytes && false"),
    ]);
    project.write(
        "s/d/bytes",
        [
            &(0..=255).collect::<Vec<u8>>()[..],
            "]]></x>\u{ffff}".as_bytes(),
        ]
        .concat(),
    );
    project
}

#[test]
fn verbosity_chooses_what_is_shown() {
    let project = project();
    project
        .run(&["s"])
        .says("PASS: ")
        .says("# RUN: at line 2")
        .lacks("visible")
        .lacks("\x1b");
    project.run(&["s", "-a"]).says("# | visible");
    project
        .run(&["s", "-sv"])
        .lacks("PASS: ")
        .says("# RUN: at line 2");
    project
        .run(&["s", "-q"])
        .exits(1)
        .says("Failed: 1")
        .lacks("Passed")
        .lacks("# RUN");
}

#[test]
fn report_files_are_valid_whatever_a_test_prints() {
    let project = project();
    project
        .run(&[
            "s",
            "-o",
            "out/r.json",
            "--xunit-xml-output",
            "out/r.xml",
            "--time-trace",
            "trace.json",
        ])
        .exits(1);
    let json = project.json("out/r.json");
    let codes: Vec<_> = json["tests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|test| test["code"].as_str().unwrap())
        .collect();
    assert_eq!(codes, ["FAIL", "PASS", "UNSUPPORTED"]);
    assert!(json["__version__"].is_array() && json["tests"][1]["elapsed"].is_f64());

    let xml = project.read("out/r.xml");
    assert!(!xml.contains(|c: char| (c < ' ' && !"\n\t".contains(c)) || c == '\u{ffff}'));
    let mut reader = quick_xml::Reader::from_str(&xml);
    let events = std::iter::from_fn(|| {
        Some(reader.read_event().unwrap()).filter(|event| *event != Event::Eof)
    });
    assert_eq!(
        events
            .filter(|event| matches!(event, Event::Start(_) | Event::Empty(_)))
            .count(),
        7,
        "{xml}"
    );
    assert!(
        xml.contains(r#"tests="3" failures="1" errors="0" skipped="1""#)
            && xml.contains("`absent` does not hold")
    );

    assert!(
        project.json("trace.json")["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .any(|event| event["name"] == "s :: pass.C")
    );
}

#[test]
fn an_unwritable_report_stops_the_run_before_it_starts() {
    project()
        .run(&["s", "-o", "s/pass.C/r.json"])
        .exits(2)
        .says("cannot write s/pass.C/r.json")
        .lacks("PASS");
}

#[test]
fn github_gets_the_failing_line() {
    let project = Project::new(&[(
        "s/a,b.C",
        "// RUN: echo 100%% | FileCheck %s\n\n// CHECK: 99",
    )]);
    let run = Run::of(
        project
            .command(&["."])
            .current_dir(project.path("s"))
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_WORKSPACE", project.path("")),
    );
    run.says("\n::error file=s/a%2Cb.C,line=3,title=FAIL%3A s %3A%3A a%2Cb.C::a,b.C:3: FileCheck")
        .says("echo 100%25 |");
}

#[test]
fn the_rerun_command_reruns_the_failure() {
    let project = Project::new(&[
        ("my tests/it's.C", "RUN: test %{param:n} = 1"),
        ("my tests/other.C", "RUN: true"),
    ]);
    let run = project.run(&["my tests", "-Dn=2"]);
    let command = run
        .text
        .lines()
        .skip_while(|line| *line != "To rerun:")
        .nth(1)
        .unwrap();
    Run::of(&mut project.program("sh", &["-c", command]))
        .gives(&["FAIL it's.C"])
        .says("$ test 2 = 1");
}
