//! Checkpoints and the disk cache save work, and never change a result.

use std::fs;

use crate::support::{Project, Run};

fn test(flags: &str, code: &str, expected: &str) -> String {
    format!("// RUN: cat %s | %cling {flags} 2>&1 | FileCheck %s\n{code}\n// CHECK: {expected}\n")
}

/// Runs the folder `s`, which must pass, and counts the spans with these names in its trace.
#[track_caller]
fn count<const N: usize>(project: &Project, flags: &[&str], names: [&str; N]) -> [usize; N] {
    project
        .run(&[&["s", "-v", "--time-trace", "trace.json"], flags].concat())
        .exits(0);
    let trace = project.read("trace.json");
    names.map(|name| trace.matches(&format!("\"{name}\"")).count())
}

const WORK: [&str; 3] = [
    "parse prelude",
    "parse shared header",
    "load precompiled header",
];

#[test]
fn the_cuda_headers_are_parsed_once_a_side_and_then_never() {
    let project = Project::new(&[]);
    for n in 0..3 {
        let flags = format!("-x cuda -DTEST_NUMBER={n} -I%S/folder{n}");
        project.write(
            &format!("s/{n}.C"),
            test(
                &flags,
                "dim3(TEST_NUMBER).x",
                &format!("(unsigned int) {n}"),
            ),
        );
    }
    assert_eq!(count(&project, &[], WORK), [2, 0, 0]);
    assert_eq!(count(&project, &[], WORK), [0, 0, 2]);
    assert_eq!(count(&project, &["--no-cache"], WORK), [6, 0, 0]);
}

#[test]
fn a_reserved_macro_does_not_keep_tests_with_other_folders_apart() {
    let project = Project::new(&[]);
    for (n, value) in [1, 1, 2].into_iter().enumerate() {
        let flags = format!("-D_SETTING={value} -I%S/folder{n}");
        let script = test(&flags, "_SETTING", &format!("(int) {value}"));
        project.write(&format!("s/{n}.C"), script);
    }
    assert_eq!(count(&project, &[], WORK), [2, 0, 0]);
}

#[test]
fn headers_of_the_tests_own_do_not_split_the_cuda_checkpoint() {
    let project = Project::new(&[]);
    for n in 0..2 {
        project.write(
            &format!("s/{n}/own.h"),
            format!("#include <cstdio>\nint own = {n};"),
        );
        project.write(
            &format!("s/{n}/t.C"),
            test("-x cuda", "#include \"own.h\"\nown", &format!("(int) {n}")),
        );
    }
    assert_eq!(count(&project, &[], WORK), [2, 6, 0]);
    assert_eq!(count(&project, &[], WORK), [0, 0, 4]);
}

#[test]
fn a_macro_or_folder_that_matters_to_a_shared_header_splits_the_checkpoint() {
    let code = "#include <cassert>\nint checked = 0;\nassert(++checked);\nchecked";
    let project = Project::new(&[
        ("s/plain.C", &test("", code, "(int) 1")),
        ("s/macro.C", &test("-DNDEBUG", code, "(int) 0")),
        ("s/folder.C", &test("-I%S/Inputs", code, "(int) 7")),
        ("s/Inputs/assert.h", "#define assert(condition) checked = 7"),
    ]);
    for _cold_then_warm in 0..2 {
        project.run(&["s", "-v"]).exits(0);
    }
}

#[test]
fn an_edited_or_shadowed_header_is_read_again() {
    let project = Project::new(&[
        ("s/Inputs/late/value.h", "#include <inner.h>"),
        ("s/Inputs/early/other.h", ""),
    ]);
    let expect = |value: u8, work| {
        let flags = "-I%S/Inputs/early -I%S/Inputs/late";
        project.write(
            "s/t.C",
            test(
                flags,
                "#include <value.h>\nvalue",
                &format!("(int) {value}"),
            ),
        );
        assert_eq!(count(&project, &[], ["parse shared header"]), [work]);
    };
    project.write("s/Inputs/late/inner.h", "int value = 1;");
    expect(1, 1);
    expect(1, 0);
    project.write("s/Inputs/late/inner.h", "int value = 2;");
    expect(2, 1);
    project.write("s/Inputs/early/inner.h", "int value = 3;");
    expect(3, 1);
    expect(3, 0);
}

#[test]
fn a_header_that_a_test_rewrites_is_read_again_within_the_run() {
    // The word in the comment makes the header worth sharing.
    let run = |n| {
        format!(
            "// RUN: echo 'int value = {n}; // include' > %t.dir/value.h\n// RUN: %cling -I%t.dir < %s | FileCheck %s -DN={n}\n"
        )
    };
    let source = format!(
        "// RUN: mkdir -p %t.dir\n{}{}#include \"value.h\"\nvalue\n// CHECK: (int) [[N]]\n",
        run(1),
        run(2)
    );
    Project::new(&[("s/t.C", &source)])
        .run(&["s", "-v"])
        .exits(0);
}

#[test]
fn checkpoints_past_the_cap_are_dropped_and_loaded_again() {
    let project = Project::new(&[]);
    (0..4).for_each(|n| project.write(&format!("s/{n}.C"), test("", "1", "(int) 1")));
    assert_eq!(count(&project, &["-j1"], WORK), [1, 0, 0]);
    assert_eq!(count(&project, &["-j1"], WORK), [0, 0, 1]);
    let mut command = project.command(&["s", "-j1", "--time-trace", "trace.json"]);
    Run::of(command.env("WARPLIT_CHECKPOINT_MB", "1")).exits(0);
    assert_eq!(project.read("trace.json").matches(WORK[2]).count(), 2);
}

#[test]
fn a_script_recovers_from_an_error_after_its_checkpoint_was_dropped() {
    // Each interpreter that it starts makes the fork server drop checkpoints past the memory cap.
    let script = r#"// RUN: cat %s | env OTHER="%cling" %cling -Xclang -verify | FileCheck %s
#include <cstdlib>
int kept = system("for n in 17 20; do echo 0 | eval $OTHER -std=c++$n; done");
missing; // expected-error {{undeclared}}
kept + 7
// CHECK: (int) 0
// CHECK-NEXT: (int) 0
// CHECK-NEXT: (int) 7
"#;
    let project = Project::new(&[("s/t.C", script)]);
    let mut command = project.command(&["s", "-v"]);
    Run::of(command.env("WARPLIT_CHECKPOINT_MB", "1")).exits(0);
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    let project = Project::new(&[(
        "s/t.C",
        &test("", "#include <vector>\nstd::vector<int>(1)", "{ 0 }"),
    )]);
    assert_eq!(count(&project, &[], ["parse shared header"]), [1]);
    for entry in fs::read_dir(project.path("cache/warplit/entries-v1"))
        .unwrap()
        .flatten()
    {
        let mut bytes = fs::read(entry.path()).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 0xff;
        fs::write(entry.path(), bytes).unwrap();
    }
    assert_eq!(count(&project, &[], ["parse shared header"]), [1]);
    assert_eq!(count(&project, &[], ["parse shared header"]), [0]);
}

#[test]
fn a_shared_header_says_and_does_the_same_from_any_source() {
    let header = "#warning from the header\n#include <cstdio>\nint greeted = puts(\"initialised\");\nvoid takes(int);\n";
    let project = Project::new(&[
        ("noisy.h", header),
        ("script.C", "// comment\n#include \"noisy.h\"\ntakes();\n"),
    ]);
    let runs = [&["--no-cache"][..], &[], &[]]
        .map(|flags| project.run(&[&["repl", "script.C"], flags].concat()).text);
    assert!(
        runs[0].starts_with("initialised\nIn file included from script.C:2:\n"),
        "{}",
        runs[0]
    );
    assert_eq!([&runs[1], &runs[2]], [&runs[0]; 2]);
}

#[test]
fn variants_share_their_checkpoints() {
    let code = "// FOREACH: %{T} = int, float\n// FOREACH: %{N} = 1, 33\n#include <vector>\n\
                std::vector<ELEMENT>(COUNT).size() == COUNT";
    let project = Project::new(&[(
        "s/t.C",
        &test("-DELEMENT=%{T} -DCOUNT=%{N}", code, "(bool) true"),
    )]);
    assert_eq!(count(&project, &[], WORK), [1, 1, 0]);
}

const UNITS: [&str; 2] = ["compile unit", "take cached unit"];

fn unit_project(expected: i32) -> Project {
    let script = ".link Inputs/a.cpp Inputs/b.cpp\nint a(), b();\na() + b()";
    let script = test("", script, &format!("(int) {expected}{{{{$}}}}"));
    Project::new(&[
        ("s/one.C", &script),
        ("s/two.C", &script),
        ("s/Inputs/a.cpp", "#include \"a.h\"\nint a() { return A; }"),
        ("s/Inputs/a.h", "#define A 40"),
        (
            "s/Inputs/b.cpp",
            "#include \"stddef.h\"\nint b() { return 2; }",
        ),
    ])
}

#[test]
fn a_unit_is_compiled_once_and_again_only_if_what_it_read_changes() {
    let project = unit_project(42);
    assert_eq!(count(&project, &["-j2"], UNITS), [2, 2]);
    assert_eq!(count(&project, &["-j2"], UNITS), [0, 4]);
    project.write("s/Inputs/a.h", "#define A (4 * 10)");
    assert_eq!(count(&project, &["-j2"], UNITS), [1, 3]);
    assert!(project.read("trace.json").contains("a.h changed"));
}

#[test]
fn an_edit_of_any_kind_reaches_a_cached_unit() {
    for (file, text) in [
        (
            "s/Inputs/a.cpp",
            "#include \"a.h\"\nint a() { return A + 1; }",
        ),
        ("s/Inputs/a.h", "#define A 41"),
        ("s/Inputs/stddef.h", "#define return return 1 +"),
    ] {
        let project = unit_project(42);
        project.run(&["s"]).exits(0);
        project.write(file, text);
        project.run(&["s"]).exits(1).says("(int) 43");
    }
}

#[test]
fn a_file_that_a_script_loads_first_is_parsed_once() {
    let script = test("", ".L Inputs/lib.cpp\nnext(), next()", "(int) 2");
    let library = "#include <vector>\nstatic std::vector<int> all;\n\
                   int next() { all.push_back(0); return all.size(); }";
    let project = Project::new(&[("s/one.C", &script), ("s/Inputs/lib.cpp", library)]);
    assert_eq!(count(&project, &[], WORK), [1, 2, 0]);
    project.write("s/one.C", script.replace("next(), ", "next(); "));
    assert_eq!(count(&project, &[], WORK), [0, 0, 1]);
}

#[test]
fn thrust_is_precompiled_and_keeps_nvccs_macros() {
    let code = ".L Inputs/lib.cu\nsize();\n#include \"Inputs/late.h\"\nsize() + __CUDA__";
    let library = "#include <thrust/host_vector.h>\n\
                   int size() { return thrust::host_vector<int>(2).size(); }";
    let project = Project::new(&[
        ("s/t.C", &test("-x cuda", code, "(int) 3")),
        ("s/Inputs/lib.cu", library),
        (
            "s/Inputs/late.h",
            "#if !__NVCC__ || defined __CUDA__\n#error\n#endif",
        ),
    ]);
    assert_eq!(count(&project, &[], WORK), [2, 4, 0]);
    assert_eq!(count(&project, &[], WORK), [0, 0, 2]);
    project.run(&["doctor"]).says(" of precompiled headers");
}

#[test]
fn headers_are_shared_in_any_order_and_from_inside_files() {
    let guarded =
        "// A comment.\n#ifndef LIB_H\n#define LIB_H\n#include <map>\n#include <vector>\n#endif";
    let starts = [
        "#include <vector>\n#include <map>",
        "#include <map>\n#include <vector>",
        "#include \"Inputs/lib.h\"",
    ];
    let project = Project::new(&[("s/Inputs/lib.h", guarded)]);
    for (n, start) in starts.iter().enumerate() {
        let code = format!("{start}\nstd::map<int, std::vector<int>>().size()");
        project.write(&format!("s/{n}.C"), test("", &code, "0"));
    }
    assert_eq!(count(&project, &[], WORK), [1, 3, 0]);
}

#[test]
fn a_header_that_came_with_a_file_goes_with_it() {
    let code = ".L Inputs/lib.cpp\n.undo\nstd::vector<int> gone;";
    let script = test("", code, "error:").replace("%cling", "not %cling");
    Project::new(&[
        ("s/t.C", &script),
        ("s/Inputs/lib.cpp", "#include <vector>\n"),
    ])
    .run(&["s", "-v"])
    .exits(0);
}

#[test]
fn a_slow_file_that_is_loaded_late_is_parsed_once() {
    let code = "int base = 40;\n++base;\n.L Inputs/lib.cpp\nmissing; // expected-error {{missing}}\nnext()";
    let script = test("-Xclang -verify", code, "(int) 42");
    let library = |step| format!("#include <map>\nint next() {{ return base + {step}; }}");
    let project = Project::new(&[("s/t.C", &script), ("s/Inputs/lib.cpp", &library(1))]);
    assert_ne!(count(&project, &[], ["parse shared header"]), [0]);
    project.write("s/t.C", script.replace("next()", "next() + 0"));
    assert_eq!(count(&project, &[], WORK), [0, 0, 2]);
    project.write("s/Inputs/lib.cpp", library(2));
    project.run(&["s"]).exits(1).says("(int) 43");
}

#[test]
fn a_function_may_be_defined_after_a_cached_header_that_calls_it() {
    let code = ".L Inputs/lib.cpp\ninline int late() { return 7; }\nearly()";
    let library = "#include <new>\ninline int late();\nint early() { return late(); }";
    let project = Project::new(&[
        ("s/t.C", &test("", code, "(int) 7")),
        ("s/Inputs/lib.cpp", library),
    ]);
    for _cold_then_warm in 0..2 {
        project.run(&["s", "-v"]).exits(0);
    }
}

#[test]
fn a_reserved_macro_costs_no_second_parse() {
    let code = "#include <vector>\n_GLIBCXX_ASSERTIONS";
    let project = Project::new(&[("s/t.C", &test("-D_GLIBCXX_ASSERTIONS=1", code, "(int) 1"))]);
    assert_eq!(count(&project, &[], WORK)[1], 1);
}
