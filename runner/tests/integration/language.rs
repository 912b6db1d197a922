//! Directives and substitutions.

use crate::support::{Project, check_codes};

#[test]
fn features_gate_tests() {
    check_codes(
        "features = ['fast', 'arch=x-1']",
        &[
            ("PASS", "RUN: true\nREQUIRES: fast, !slow && arch={{.*}}-1"),
            ("UNSUPPORTED", "RUN: false\nREQUIRES: fast, slow"),
            ("UNSUPPORTED", "RUN: false\nUNSUPPORTED: slow || fast"),
            ("PASS", "RUN: true\nUNSUPPORTED: slow\nXFAIL: slow"),
            ("XFAIL", "RUN: false\nXFAIL: fast"),
            ("XPASS", "RUN: true\nXFAIL: *"),
            ("PASS", "RUN: %if fast %{ true %} %else %{ false %}"),
            ("FAIL", "RUN: %if slow %{ true %} %else %{ false %}"),
            ("PASS", "RUN: true\nEND.\nRUN: false"),
            (
                "FLAKYPASS",
                "ALLOW_RETRIES: 1\nRUN: sh -c 'test -e %t || ! touch %t'",
            ),
        ],
    );
}

#[test]
fn definitions_apply_in_order() {
    let source = "DEFINE: %{a} = 1\nDEFINE: %{say} = echo %{a} \\\nDEFINE: 100%% %(line) >> %t\nRUN: %{say}\nREDEFINE: %{a} = 2\nRUN: %{say}\n\
        RUN: FileCheck %s --match-full-lines < %t\nCHECK: 1 100% 3\nCHECK-NEXT: 2 100% 3";
    check_codes(
        "",
        &[
            ("PASS", source),
            ("FAIL", &source.replace("= 2", "= 3")),
            ("UNRESOLVED", &source.replace("REDEFINE", "DEFINE")),
        ],
    );
}

#[test]
fn files_saved_any_way_give_one_result() {
    let clean = "// RUN: echo a \\\n// RUN:\tb | FileCheck %s\n// REQUIRES: shell\n// CHECK: a b\n";
    let forms = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.trim_end().into(),
    ];
    let broken = forms.clone().map(|form| form.replace("a b", "a c"));
    let cases: Vec<_> = forms
        .iter()
        .map(|form| ("PASS", &**form))
        .chain(broken.iter().map(|form| ("FAIL", &**form)))
        .collect();
    check_codes("", &cases);
    let project = Project::new(&[]);
    project.write(
        "s/a.C",
        clean
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    project.run(&["s"]).exits(1).says("UTF-16");
}

#[test]
fn a_hostile_path_works_in_both_shells() {
    let source = "RUN: cat %s \"%s\" '%s' %S/*.C > %t && FileCheck %s < \"%t\"\nCHECK-COUNT-4: {{^}}marker\nmarker\n";
    for shell in ["internal", "bash"] {
        let folder = "a b'c\"d $HOME `x` [*] %s é\\";
        let project = Project::new(&[
            (&format!("{folder}/it's.C"), source),
            (
                &format!("{folder}/warplit.toml"),
                &format!("shell = '{shell}'"),
            ),
        ]);
        project.run(&[folder]).exits(0).gives(&["PASS it's.C"]);
    }
}

#[test]
fn a_skip_names_its_term_its_line_and_its_cause() {
    let project = Project::new(&[
        ("s/gpu.C", "RUN: false\n\nREQUIRES: shell && cuda-runtime"),
        ("s/slip.C", "RUN: false\nREQUIRES: cuda-runtme"),
    ]);
    let run = project.run(&["s", "--device=none"]);
    run.exits(0)
        .says("s/gpu.C:3: REQUIRES: shell && cuda-runtime")
        .says("`cuda-runtime` does not hold: the run has --device none");
    run.says("add --device cpu")
        .says("did you mean `cuda-runtime`?")
        .lacks("`shell`");
    project
        .run(&["s", "--device=none", "--strict"])
        .exits(1)
        .gives(&["UNSUPPORTED gpu.C", "FAIL slip.C"]);
}

#[test]
fn a_test_that_checks_nothing_draws_a_warning_and_fails_under_strict() {
    for (source, warning) in [
        (
            "// RUN: echo a | FileCheck %s\n// CHECK: a\n// CHECK-NXT: b",
            "a.C:3: warning",
        ),
        (
            "// RUN: echo a | FileCheck %s --check-prefix=ONE\n// ONE: a\n// CHECK: b",
            "no RUN line enables the prefix 'CHECK'",
        ),
        (
            "// RUN: echo a\n// CHECK: b",
            "no RUN line enables the prefix 'CHECK'",
        ),
        ("// RUN: true\n// RUN false %s", "did you mean `RUN:`?"),
    ] {
        let project = Project::new(&[("s/a.C", source)]);
        project.run(&["s"]).exits(0).says(warning);
        project.run(&["s", "--strict"]).exits(1).says("--strict");
    }
    let project = Project::new(&[
        ("s/a.C", "// RUN: echo a | %check\n// ONE: a"),
        (
            "s/warplit.toml",
            "substitutions.'%check' = 'FileCheck %s --check-prefix=ONE'",
        ),
    ]);
    project.run(&["s", "--strict"]).exits(0).lacks("warning");
}

#[test]
fn a_wrong_check_fails_at_its_own_line() {
    let project = Project::new(&[("s/a.C", "// RUN: echo 42 | FileCheck %s\n\n// CHECK: 43")]);
    project.run(&["s"]).exits(1).says("s/a.C:3: FileCheck: ");
    project.write("s/warplit.toml", "shell = 'bash'");
    project
        .run(&["s"])
        .exits(1)
        .says("\ns/a.C:3: bash: CHECK: ");
}
