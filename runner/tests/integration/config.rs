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
        ("default-run = ' '", "default-run: a line is empty"),
        ("default-run = 1", "a string or a list of strings"),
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

#[test]
fn default_run_serves_the_tests_that_have_no_run_line() {
    let project = Project::new(&[
        (
            "s/warplit.toml",
            "suffixes = ['.cu']\ndefault-run = 'grep -q ^good %s'",
        ),
        ("s/good.cu", "good"),
        ("s/bad.cu", "bad"),
        ("s/own.cu", "// RUN: true"),
        ("s/gated.cu", "// REQUIRES: absent"),
        ("s/xfail.cu", "// XFAIL: *"),
        ("s/inherits/warplit.toml", "timeout = 60"),
        ("s/inherits/good.cu", "good"),
        (
            "s/list/warplit.toml",
            "default-run = ['%warplit filecheck --version > %t', 'FileCheck %s < %t', 'test %{n} = 1']\nsubstitutions.'%{n}' = '1'",
        ),
        ("s/list/good.cu", "// CHECK: FileCheck"),
        ("s/list/bad.cu", "// CHECK: absent"),
        (
            "s/list/redefined.cu",
            "// CHECK: FileCheck\n// REDEFINE: %{n} = 2",
        ),
        ("s/off/warplit.toml", "default-run = []"),
        ("s/off/good.cu", "good"),
    ]);
    project
        .run(&["s"])
        .exits(1)
        .says("# default-run\n$ grep -q")
        .lacks("warning")
        .gives(&[
            "PASS good.cu",
            "FAIL bad.cu",
            "PASS own.cu",
            "UNSUPPORTED gated.cu",
            "XFAIL xfail.cu",
            "PASS inherits/good.cu",
            "PASS list/good.cu",
            "FAIL list/bad.cu",
            "FAIL list/redefined.cu",
            "UNRESOLVED off/good.cu",
        ]);
}
