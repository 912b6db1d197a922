//! `FOREACH:`.

use crate::support::{Project, Run, check_codes};

const GRID: &str = "FOREACH: %{T} = int, pair<a, b>\r\nFOREACH: %{N} = 1, \\\r\nFOREACH: 33\r\n\
                    RUN: not test -e %t && touch %t\r\nRUN: test '%{T} %{N}' != 'pair<a, b> 33'";
const BAD: &str = "FAIL a.C[T=pair<a, b>,N=33]";

#[test]
fn each_variant_has_its_own_result_and_files() {
    let project = Project::new(&[("s/a.C", GRID)]);
    let run = project.run(&["--strict", "s"]);
    run.gives(&[
        "PASS a.C[T=int,N=1]",
        "PASS a.C[T=int,N=33]",
        "PASS a.C[T=pair<a, b>,N=1]",
        BAD,
    ]);
    Run::of(&mut project.program("sh", &["-c", run.rerun_command()])).gives(&[BAD]);
    project.run(&["s", "--filter-failed"]).gives(&[BAD]);
    project
        .run(&["s", "--filter=int,N=1"])
        .gives(&["PASS a.C[T=int,N=1]"]);
    project.run(&["s", "--shard=4/4"]).gives(&[BAD]);
    project
        .run(&["s", "--xfail=a.C[T=pair<a, b>,N=33]"])
        .exits(0);
    project
        .run(&["s", "--unsupported=a.C"])
        .exits(0)
        .says("Unsupported: 4");
    project
        .run(&["s/a.C[T=long]"])
        .exits(2)
        .says("has no variant [T=long]");
}

#[test]
fn a_value_can_choose_a_prefix() {
    let test = "// FOREACH: %{P} = ONE, TWO\n// RUN: echo 1 | FileCheck %s --check-prefix=%{P}\n\
                // ONE: 1\n// TWO: 2";
    let run = Project::new(&[("a.C", test)]).run(&["a.C"]);
    run.gives(&["PASS a.C[P=ONE]", "FAIL a.C[P=TWO]"])
        .lacks("warning");
}

#[test]
fn mistakes_are_refused_and_a_prefix_stays_a_prefix() {
    let huge = String::from_iter((0..64).map(|n| format!("FOREACH: %{{a{n}}} = 1, 2\n")));
    let checked = "RUN: echo x | FileCheck %s --check-prefix=FOREACH\nFOREACH:";
    check_codes(
        "",
        &[
            ("UNRESOLVED", &format!("{huge}RUN: true")),
            ("UNRESOLVED", "FOREACH: %{a} =\nRUN: true"),
            ("UNRESOLVED", "FOREACH: %{a} = 1, 1\nRUN: true"),
            ("UNRESOLVED", "FOREACH: %{a} = f(1, 2\nRUN: true"),
            ("UNRESOLVED", "FOREACH: %{a} = 1, \\\nRUN: true"),
            (
                "UNRESOLVED",
                "FOREACH: %{a} = 1\nFOREACH: %{a} = 2\nRUN: true",
            ),
            ("PASS", &format!("{checked} x")),
            ("FAIL", &format!("{checked} %{{{{.*}}}} = y")),
        ],
    );
}
