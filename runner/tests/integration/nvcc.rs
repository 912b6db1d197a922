//! `warplit export` and `--compiler nvcc`, on code that needs no GPU.

use crate::support::{Project, Run};

/// `tools/setup.sh test` puts it there.
const TOOLKIT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../.venv/nvcc/nvidia/cu13");
const RUN: &str = "// RUN: cat %s | %cling | FileCheck %s\n";

fn with_nvcc(project: &Project, args: &[&str]) -> Run {
    let own = ["--compiler=nvcc", "--device=none", "--cuda-path", TOOLKIT];
    project.run(&[&own, args].concat())
}

#[test]
fn values_print_as_the_interpreters_suite_expects() {
    let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/../suites/printing");
    let names = ["scalars.C", "containers.C", "library-types.C", "structs.C"];
    let paths = names.map(|name| format!("{suite}/{name}"));
    let run = with_nvcc(&Project::new(&[]), &paths.each_ref().map(String::as_str));
    run.exits(0).says("Passed: 4").says("Built by nvcc");
}

#[test]
fn each_kind_of_script_gets_its_verdict() {
    let cases = [
        (
            "PASS",
            "int n = 1;\n++n;\nint m = n * 21\n// CHECK: (int) 42",
        ),
        ("FAIL", "6 * 7\n// CHECK: (int) 43"),
        ("FAIL", "#ifndef __clang__\n#error\n#endif\n1\n// CHECK: 1"),
        ("FAIL", "missing;\n1\n// CHECK: 1"),
        ("UNSUPPORTED", "int n;\n.undo\n1\n// CHECK: 1"),
        (
            "UNSUPPORTED",
            "gClingOpts->AllowRedefinition = 1;\n1\n// CHECK: 1",
        ),
        ("UNSUPPORTED", "// UNSUPPORTED: compiler-nvcc"),
    ];
    let own_commands = [
        (
            "UNSUPPORTED",
            "// RUN: %cling -Xclang -verify < %s\nno; // expected-error {{no}}",
        ),
        ("UNSUPPORTED", "// RUN: not %cling < %s\nmissing;"),
        (
            "FAIL",
            "// RUN: not %cling < %s\n#ifndef __clang__\n#error\n#endif",
        ),
        (
            "PASS",
            "// RUN: not %cling < %s\n#include <cstdlib>\nexit(3);",
        ),
    ];
    let cases = cases.map(|(code, text)| (code, format!("{RUN}{text}\n")));
    let own_commands = own_commands.map(|(code, text)| (code, format!("{text}\n")));
    let (project, mut expected) = (Project::new(&[]), Vec::new());
    for (index, (code, text)) in cases.into_iter().chain(own_commands).enumerate() {
        project.write(&format!("s/{index}.C"), text);
        expected.push(format!("{code} {index}.C"));
    }
    with_nvcc(&project, &["s", "-a", "-o", "report.json"])
        .gives(&expected)
        .says("4.C:3: --compiler nvcc: only the interpreter has .undo")
        .says("printed by | 1.C:2: 6 * 7");
    assert_eq!(project.json("report.json")["compiler"], "nvcc");
}

#[test]
fn a_linked_file_is_built_by_nvcc_and_again_after_an_edit() {
    let unit = "#include \"n.h\"\nint n() {\n#ifdef __NVCC__\nreturn N;\n#endif\nreturn 0; }";
    let project = Project::new(&[("my tests/u.cpp", unit), ("my tests/n.h", "#define N 1")]);
    project.write("my tests/t.C", format!("{RUN}.link u.cpp\nint n();\nn()\n"));
    with_nvcc(&project, &["--update", "my tests"]).exits(0);
    assert!(
        project
            .read("my tests/t.C")
            .contains("n()\n// CHECK: (int) 1")
    );
    project.write("my tests/n.h", "#define N 2");
    with_nvcc(&project, &["my tests"]).exits(1).says("(int) 2");
}

#[test]
fn an_exported_test_builds_with_its_own_command() {
    let test = "// RUN: cat %s | %cling -x cuda -DN=6 | FileCheck %s\r\n// REQUIRES: cuda-runtime\r\n\
                #include <warplit/expect.h>\r\n__global__ void k() {}\r\nint got[] = {N * 7};\r\ngot\r\n\
                warplit::expect_equal(got, {41});";
    let project = Project::new(&[("t.C", test)]);
    project.run(&["export", "t.C", "-o", "t.cu"]).exits(0);
    let program = project.read("t.cu");
    let command = program.lines().find_map(|line| line.strip_prefix("//   "));
    let script = format!(
        "{TOOLKIT}/bin/{} -L{TOOLKIT}/lib && ./a.out",
        command.unwrap()
    );
    Run::of(&mut project.program("sh", &["-c", &script]))
        .exits(1)
        .says("(int[1]) { 42 }\n")
        .says("t.C:7: error: expect_equal");
}

#[test]
fn a_script_with_no_such_form_is_not_exported() {
    let project = Project::new(&[("t.C", "int n;\n.undo\n"), ("bad.C", "missing;\n")]);
    let run = project.run(&["export", "t.C", "-o", "t.cu"]);
    run.exits(1).says("t.C:2: error: it cannot be one program");
    let run = project.run(&["export", "bad.C", "-o", "t.cu"]);
    run.exits(1).says("undeclared identifier 'missing'");
    assert!(!project.path("t.cu").exists());
}
