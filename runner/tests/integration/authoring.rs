//! `new`, `--update`, `--watch`, `doctor` and the help.

use crate::support::{Project, interrupt, wait_until};

#[test]
fn new_never_overwrites() {
    let project = Project::new(&[("old.C", "mine")]);
    project
        .run(&["new", "old"])
        .exits(2)
        .says("cannot create old.C");
    assert_eq!(project.read("old.C"), "mine");
    project.run(&["new", "tmp"]).exits(2).says("tmp/first.C");
}

#[test]
fn new_says_how_to_run_a_kernel_with_no_gpu() {
    let project = Project::new(&[]);
    let run = project.run(&["new", "--cuda", "k"]);
    run.exits(0).says("warplit --device cpu k.C");
}

#[test]
fn watch_reruns_only_what_a_file_affects() {
    let project = Project::new(&[
        ("s/a.C", "RUN: grep one %S/Inputs/data"),
        ("s/Inputs/data", "one"),
        ("s/b.C", "RUN: true"),
    ]);
    let mut child = project.start(&["--watch", "s"]);
    let rounds = |count| {
        wait_until("a round has ended", || {
            project.read("log").matches("Watching for changes").count() == count
        })
    };
    rounds(1);
    project.write("s/Inputs/data", "other");
    rounds(2);
    project.write("s/c.C", "RUN: true");
    rounds(3);
    assert_eq!(interrupt(&mut child), Some(130));
    let log = project.read("log");
    assert_eq!(
        [
            "PASS: s :: a.C",
            "FAIL: s :: a.C",
            "PASS: s :: b.C",
            "PASS: s :: c.C"
        ]
        .map(|line| log.matches(line).count()),
        [1; 4],
        "{log}"
    );
}

#[test]
fn help_completions_and_the_manual_know_the_options() {
    let project = Project::new(&[]);
    project
        .run(&["--help"])
        .exits(0)
        .says("Examples:")
        .says("--reuse-context");
    project
        .run(&["completions", "bash"])
        .exits(0)
        .says("--reuse-context");
    project
        .run(&["man"])
        .exits(0)
        .says(".TH warplit 1")
        .says("reuse\\-context");
}
