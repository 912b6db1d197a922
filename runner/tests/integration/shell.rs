//! The internal shell, its built-in commands, and bash.

use crate::support::{Project, Run, WARPLIT, check_codes};

const EXPECT_A_B: &str = " | FileCheck %s --match-full-lines\nCHECK: a\nCHECK-NEXT: b";

#[test]
fn lists_pipes_and_redirections() {
    let both = "sh -c 'echo a; echo b >&2'";
    for shell in ["shell = 'internal'", "shell = 'bash'"] {
        check_codes(
            shell,
            &[
                ("PASS", &format!("RUN: {both} 2>&1{EXPECT_A_B}")),
                ("FAIL", &format!("RUN: {both}{EXPECT_A_B}")),
                ("PASS", &format!("RUN: {both} &> %t && cat %t{EXPECT_A_B}")),
                (
                    "PASS",
                    &format!("RUN: {both} > %t 2>> %t.e && cat %t %t.e{EXPECT_A_B}"),
                ),
                (
                    "PASS",
                    &format!("RUN: {both} 2>&1 > /dev/null | grep b | count 1"),
                ),
                (
                    "PASS",
                    &format!("RUN: echo b > %t; echo a >> %t; sort < %t | cat{EXPECT_A_B}"),
                ),
                ("PASS", "RUN: false || true && true"),
                ("FAIL", "RUN: true || true && false"),
                ("FAIL", "RUN: sh -c 'exit 1' | sort"),
                (
                    "PASS",
                    "RUN: seq 300000 > %t && cat %t | sort | tail -n 200000 | count 200000",
                ),
                (
                    "PASS",
                    "RUN: not false && not --crash sh -c 'kill -ABRT $$'",
                ),
                ("FAIL", "RUN: not --crash false"),
                ("PASS", "RUN: not --crash sh -c 'kill -40 $$' && sh -c true"),
                ("FAIL", "RUN: not sh -c 'kill -40 $$'"),
                (
                    "PASS",
                    "RUN: export A=a\nRUN: B=b env C=c sh -c 'test $A$B$C = abc'\nRUN: env -u A sh -c 'test -z $A$B$C'",
                ),
                (
                    "PASS",
                    "RUN: mkdir -p %t/d && cd %t/d\nRUN: touch x.a y.a z.b && rm z* && ls | count 2 && echo *.a | grep 'x.a .*y.a'",
                ),
                ("PASS", "RUN: printf a > %t && test %{readfile:%t} = a"),
                (
                    "PASS",
                    "RUN: echo 'echo hello' > %t && chmod +x %t && sh %t | count 1",
                ),
                (
                    "PASS",
                    "RUN: echo a | sh -c 'not false && FileCheck \"$0\"' %s\nCHECK: a",
                ),
            ],
        );
    }
    check_codes(
        "pipefail = false",
        &[("PASS", "RUN: false | true"), ("FAIL", "RUN: true | false")],
    );
}

#[test]
fn built_in_commands() {
    let files = "RUN: split-file %s %t && cd %t\n";
    let parts = "\nEND.\n//--- one/a\nx  y\n#--- two/a\nx y\n//--- two/b\n";
    let cases = [
        ("FAIL", "diff one/a two/a"),
        (
            "PASS",
            "diff -b one/a two/a && diff -uw one/a two/a && diff -I x one/a two/a",
        ),
        ("FAIL", "diff -rb one two"),
        ("PASS", "rm two/b && diff -rb one two"),
        (
            "PASS",
            "echo -e 'x y\\r' | diff --strip-trailing-cr - two/a",
        ),
        ("FAIL", "echo -n 'x y' | diff - two/a"),
        ("PASS", "not diff -U 1.5 one/a one/a"),
        ("FAIL", "rm one"),
        ("FAIL", "rm missing"),
        ("FAIL", "rm -rf one/.."),
        ("PASS", "rm -rf one missing && not test -e one"),
        ("FAIL", "mkdir x/y"),
        ("PASS", "pushd one && test -e a && popd && test -e one"),
        ("FAIL", "popd"),
        ("FAIL", "cd missing && ls"),
        ("PASS", "env -i A=1 | count 1"),
        (
            "PASS",
            "umask 077 && touch new && stat -c %%a new | grep 600",
        ),
        ("FAIL", "echo '//--- ../out' | split-file - x"),
    ];
    let sources = cases.map(|(code, line)| (code, format!("{files}RUN: {line}{parts}")));
    check_codes(
        "",
        &sources
            .iter()
            .map(|(code, source)| (*code, &**source))
            .collect::<Vec<_>>(),
    );
}

#[test]
fn bash_keeps_its_state_from_line_to_line() {
    let script = "RUN: f() { echo $1; }; x=$(f a)\nRUN: for y in $x b; do f $y; done";
    check_codes(
        "shell = 'bash'",
        &[
            ("PASS", &format!("{script}{EXPECT_A_B}")),
            ("FAIL", "RUN: false # why\nRUN: true"),
        ],
    );
}

#[test]
fn a_link_makes_the_binary_act_as_that_tool() {
    let project = Project::new(&[
        ("check", "CHECK: a"),
        ("input", "a"),
        ("new/a.C", "RUN: echo secret && false"),
    ]);
    for name in ["FileCheck", "lit"] {
        std::os::unix::fs::symlink(WARPLIT, project.path(name)).unwrap();
    }
    Run::of(&mut project.program(project.path("FileCheck"), &["check", "--input-file=input"]))
        .exits(0);
    project
        .run(&[
            "filecheck",
            "check",
            "--input-file=input",
            "--implicit-check-not=a",
            "-DX=1",
            "--check-prefix=NONE",
        ])
        .exits(2);
    Run::of(&mut project.program(project.path("lit"), &["new"]))
        .exits(1)
        .gives(&["FAIL a.C"])
        .lacks("secret");
}
