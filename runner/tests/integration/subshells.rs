//! `( ... )`, `$(...)` and backticks in the internal shell.

use crate::support::{Project, Run, check_codes};

#[test]
fn a_line_prints_what_it_prints_in_bash() {
    let lines = [
        r#"printf '<%s>' $(echo 'a  b') "$(echo 'a  b')" x$(echo ' y ')z $(true) "$(true)""#,
        r#"printf '<%s>' `echo a b` "`echo \`echo c\``" '$(no)' "\$(no)" "\`no\`""#,
        r#"printf '<%s>' "$(echo "$(echo ')')" | tr ')' b)" "$(printf 'a\n\nb\n\n')""#,
        r#"printf '<%s>' "$(echo '*')" $(echo /dev)/nul?"#,
        "A=$(echo 1 2) printenv A",
        "echo text > $(echo file) && cat file",
        "(echo a; echo b;) | tac",
        "(false || echo a) && (exit_code=1 false) || echo b",
        "(cd /; export B=1; pwd) && ls -d file && ! printenv B",
        "seq 3 | (echo first; cat; echo last)",
        "seq 3 > numbers; (head -n1; cat) < numbers",
        "(ls absent | cat; echo a >&2) 2>&1 | sort || true",
        "( (echo a; echo b) | wc -l; echo c) > out; cat out",
        "! (true && false) && echo negated",
    ];
    let project = Project::new(&[]);
    for (index, line) in lines.iter().enumerate() {
        let mut bash = project.program("bash", &["-o", "pipefail", "-c", line]);
        project.write(&format!("s/{index}.out"), &Run::of(&mut bash).exits(0).text);
        let line = line.replace('%', "%%");
        let test = format!("RUN: touch file && ({line}) 2>&1 | diff %S/{index}.out -");
        project.write(&format!("s/{index}.C"), test);
    }
    project.run(&["--strict", "s"]).exits(0);
}

#[test]
fn no_failure_inside_is_lost() {
    check_codes(
        "",
        &[
            ("FAIL", "RUN: (false)"),
            ("FAIL", "RUN: (false | true) | true"),
            ("FAIL", "RUN: true | (true; not true)"),
            ("FAIL", "RUN: not (true)"),
            ("PASS", "RUN: not (false)"),
            ("FAIL", "RUN: not (sh -c 'kill -ABRT $$')"),
            ("FAIL", "RUN: (no-such-program) || true"),
            ("FAIL", "RUN: echo $(false)"),
            ("FAIL", "RUN: not grep x `false`"),
            ("PASS", "RUN: echo $(false || true)"),
            ("FAIL", "RUN: $(true)"),
            ("FAIL", "RUN: (yes) | true"),
            ("PASS", "RUN: (echo f(x) (y)) | grep -Fx 'f(x) (y)'"),
            ("UNRESOLVED", "RUN: echo $(true"),
        ],
    );
    check_codes(
        "pipefail = false\ntimeout = 1",
        &[
            ("PASS", "RUN: (false) | (true)"),
            ("FAIL", "RUN: true | (false)"),
            ("TIMEOUT", "RUN: echo $(sleep 600)"),
        ],
    );
}

#[test]
fn the_report_blames_the_command_inside() {
    let project = Project::new(&[("a.C", "RUN: (false || grep x /dev/null) | cat")]);
    project
        .run(&["a.C"])
        .says("a.C:1: `grep` exited with status 1");
}

#[test]
fn a_lit_suite_keeps_lits_verdicts_and_warns() {
    let config = "import lit.formats\nconfig.name = 'old'\nconfig.suffixes = ['.t']\n\
                  config.test_format = lit.formats.ShTest()";
    let project = Project::new(&[
        ("s/lit.cfg", config),
        ("s/a.t", "RUN: echo $(false) | grep -F '$(false)'"),
        ("s/b.t", "RUN: echo `false`"),
        ("s/c.t", "RUN: (true)"),
        ("s/d.t", "RUN: sh -c \"echo $(true)\" '$(true)'"),
    ]);
    let expected = ["PASS a.t", "PASS b.t", "FAIL c.t", "PASS d.t"];
    Run::of(&mut project.program("lit", &["s"])).gives(&expected);
    project
        .run(&["s"])
        .gives(&expected)
        .says("a.t:1: warning: lit's internal shell takes `$(...)` as plain text: run the")
        .says("takes backticks as")
        .says("takes `( ... )` as")
        .lacks("d.t:1: warning");
}

#[test]
fn a_check_that_cuts_an_integer_warns_and_fails_under_strict() {
    let project = Project::new(&[("a.C", "RUN: echo 42 | FileCheck %s\nCHECK: 4")]);
    let run = project.run(&["a.C"]);
    run.exits(0)
        .says("a.C:2: warning: CHECK: the match ends in the middle of the number 42");
    project.run(&["--strict", "a.C"]).gives(&["FAIL a.C"]);
}
