//! `--update` and `--watch` lose no work, and leave no test that passes when it should not.

use crate::support::{Project, interrupt, wait_until};

const RUN: &str = "// RUN: cat %s | %cling -DV=%{param:v} 2>&1 | FileCheck %s\n";

#[test]
fn what_is_recorded_matches_no_longer_value() {
    let printf = |format: &str| format!("{RUN}#include <cstdio>\nprintf(\"{format}\", V);\n");
    let project = Project::new(&[
        ("s/value.C", &format!("{RUN}V\n")),
        ("s/line.C", &printf("%d\\n")),
        ("s/padded.C", &printf("  %d \\n")),
        ("s/unended.C", &printf("%d")),
        ("s/continued.C", &(printf("%d") + "printf(\" and \");\n1\n")),
        ("s/cut.C", &format!("{RUN}V * 11\n// CHECK: (int) 4\n")),
    ]);
    project.run(&["--update", "-Dv=4", "s"]).exits(0);
    project.run(&["--strict", "-Dv=4", "s"]).exits(0);
    for longer in ["-Dv=42", "-Dv=14", "-Dv=-4"] {
        project.run(&[longer, "s"]).says("Failed: 6 ");
    }
}

#[test]
fn what_new_writes_matches_no_longer_value() {
    let project = Project::new(&[]);
    project.run(&["new", "a.C"]).exits(0);
    project.write("a.C", project.read("a.C").replace("20}", "398}"));
    project.run(&["a.C"]).gives(&["FAIL a.C"]).says("(int) 420");
}

#[test]
fn only_comments_change() {
    let tests = [
        (
            "block.C",
            "int a = 1;\na\n/* CHECK: (int) 2 */ a = 5;\n",
            "a = 5;",
        ),
        (
            "raw.C",
            "auto s = R\"(\nCHECK: keep me\n)\";\n1\n",
            "\nCHECK: keep me\n)",
        ),
        (
            "text.C",
            "auto s = \"expected-note {{keep}}\";\nx;\n1\n",
            "\"expected-note {{keep}}\"",
        ),
    ];
    let project = Project::new(&[]);
    for (name, code, _) in tests {
        let run = RUN.replace("-DV=%{param:v}", "-Xclang -verify");
        project.write(&format!("s/{name}"), run + code);
    }
    project
        .run(&["--update", "s"])
        .gives(&["FAIL block.C", "FAIL raw.C", "FIXED text.C"]);
    for (name, _, kept) in tests {
        assert!(project.read(&format!("s/{name}")).contains(kept), "{name}");
    }
}

#[test]
fn a_kill_leaves_the_old_file() {
    // The second line runs only once the first passes, which is in the revised test.
    let test = format!(
        "{RUN}// RUN: sh -c 'touch $0; while test -e $0; do sleep 0.05; done' %{{param:mark}}\n\
         #include \"../value.h\"\nvalue\n"
    );
    let project = Project::new(&[("s/a.C", &test), ("value.h", "int value = V;")]);
    let mark = format!("-Dmark={}", project.path("mark").display());
    let mut child = project.start(&["--update", "-Dv=1", &mark, "s"]);
    wait_until("the revision runs", || project.path("mark").exists());
    child.kill().unwrap();
    child.wait().unwrap();
    std::fs::remove_file(project.path("mark")).unwrap();
    assert_eq!(project.read("s/a.C"), test);
    assert_eq!(project.path("s").read_dir().unwrap().count(), 1);
}

#[test]
fn the_cpu_devices_own_detail_is_not_recorded() {
    let test = "// RUN: cat %s | %cling -x cuda -Xclang -verify 2>&1 | FileCheck %s\n\
                // REQUIRES: cuda-runtime\n__global__ void store(int *p) { *p = 1; }\n\
                store<<<1, 1>>>(nullptr);\ncudaDeviceSynchronize()\n";
    let project = Project::new(&[("a.C", test)]);
    project
        .run(&["--update", "--device=cpu", "a.C"])
        .gives(&["FIXED a.C"]);
    let recorded = project.read("a.C");
    assert!(
        recorded.contains("launched here faulted") && !recorded.contains("block"),
        "{recorded}"
    );
}

#[test]
fn variants_are_not_updated() {
    let test = format!("{RUN}// FOREACH: %{{param:v}} = 1, 2\nV\n");
    let project = Project::new(&[("a.C", &test)]);
    project
        .run(&["--update", "a.C"])
        .exits(1)
        .says("share their expectations");
    assert_eq!(project.read("a.C"), test);
}

#[test]
fn watch_sees_a_save_during_a_round() {
    let project = Project::new(&[
        ("s/a.C", &format!("{RUN}.L ../k.h\nk\n// CHECK: (int) 3\n")),
        ("k.h", "int k = 3;"),
        ("s/b.C", "RUN: grep 3 %S/Inputs/data"),
        ("s/Inputs/data", "3"),
        (
            "s/z.C",
            "RUN: sh -c 'until test -e $0; do sleep 0.05; done' %S/../go",
        ),
    ]);
    let mut child = project.start(&["--watch", "-j1", "--order=lexical", "-Dv=1", "s"]);
    let logs = |text| wait_until(text, || project.read("log").contains(text));
    logs("PASS: s :: b.C");
    project.write("k.h", "int k = 4;");
    project.write("s/Inputs/data", "4");
    project.write("go", "");
    logs("FAIL: s :: a.C");
    logs("FAIL: s :: b.C");
    interrupt(&mut child);
}

#[test]
fn watch_settles_when_a_test_writes_into_its_own_folder() {
    let project = Project::new(&[("s/a.C", "RUN: echo again >> %S/out.txt")]);
    let mut command = project.command(&["--watch", "s"]);
    let log = std::fs::File::create(project.path("log")).unwrap();
    let mut child = command
        .stdout(log.try_clone().unwrap())
        .stderr(log)
        .spawn()
        .unwrap();
    wait_until("it gives up on the file", || {
        project.read("log").contains("a test's own output")
    });
    interrupt(&mut child);
    assert_eq!(project.read("s/out.txt").lines().count(), 3);
}
