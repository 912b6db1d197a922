//! Discovery and `warplit.toml`.

use crate::support::Project;

#[test]
fn a_folder_needs_no_config_and_stays_clean() {
    let writer = "RUN: touch stray %t %T/x && test \"%s\" = \"%{readfile:%S/name}\" || sh -c 'test \"$WARPLIT_SCRIPT\" = \"$0\"' %s";
    let project = Project::new(&[
        ("s/a.C", writer),
        ("s/name", ""),
        ("s/d/b.C", "RUN: true"),
        ("s/Inputs/c.C", ""),
        ("s/.hidden.C", ""),
        ("s/d/e.cu", "RUN: true"),
    ]);
    std::os::unix::fs::symlink("..", project.path("s/d/loop")).unwrap();
    let listing = || walkdir::WalkDir::new(project.path("s")).into_iter().count();
    let before = listing();
    project
        .run(&["s", "s/"])
        .exits(0)
        .gives(&["PASS a.C", "PASS d/b.C"]);
    project
        .run(&["s/d/e.cu", "s/name"])
        .exits(0)
        .gives(&["PASS e.cu"])
        .says("s/name is not a test");
    assert_eq!(listing(), before);
}

#[test]
fn a_folder_refines_its_suites_config() {
    let suite = "name = 'top'\nsuffixes = ['.t']\nexcludes = ['old']\npath = ['bin']\nenvironment.A = '1'\n\
        [substitutions]\n'%v' = 'outer'\n'%say' = 'echo %v %{param:p}'\n'%{param:p}' = 'default'";
    let test = |expected: &str| {
        format!(
            "RUN: %say | FileCheck %s\nRUN: printenv A\nRUN: printenv PATH | grep -F %{{suite-root}}/bin\nCHECK: {expected}"
        )
    };
    let project = Project::new(&[
        ("s/warplit.toml", suite),
        ("s/a.t", &test("outer default")),
        ("s/old/b.t", "RUN: false"),
        (
            "s/in/warplit.toml",
            "\u{feff}substitutions.'%v' = 'inner'\r\n",
        ),
        ("s/in/c.t", &test("inner given")),
        ("s/gated/warplit.toml", "requires = ['absent']"),
        ("s/gated/d.t", "RUN: false"),
    ]);
    project
        .run(&["s"])
        .gives(&["PASS a.t", "FAIL in/c.t", "UNSUPPORTED gated/d.t"]);
    project
        .run(&["s/in/c.t", "-Dp=given"])
        .exits(0)
        .says("PASS: top :: in/c.t");
    project
        .run(&["s", "--show-used-features", "--show-suites"])
        .says("top - 3 tests")
        .says("absent");
}

#[test]
fn a_bad_config_names_the_file_and_the_key() {
    for (config, cause) in [
        ("sufixes = []", "unknown field `sufixes`"),
        ("timeout = -1", "timeout"),
        ("parallelism-group = 'x'", "`x` is not in"),
        ("requires = ['(']", "requires"),
    ] {
        let project = Project::new(&[("s/warplit.toml", config), ("s/a.C", "RUN: true")]);
        project
            .run(&["s"])
            .exits(2)
            .says("s/warplit.toml")
            .says(cause);
    }
}

#[test]
fn a_parallelism_group_is_never_overfull() {
    let project = Project::new(&[(
        "s/warplit.toml",
        "parallelism-group = 'one'\nparallelism-groups.one = 1",
    )]);
    for index in 0..6 {
        project.write(
            &format!("s/{index}.C"),
            "RUN: sh -c 'mkdir held && sleep 0.05 && rmdir held'",
        );
    }
    project.run(&["s", "-j6"]).exits(0).says("Passed: 6");
}
