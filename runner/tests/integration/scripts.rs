//! Tests whose RUN lines use the interpreter.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Project, Run, WARPLIT, interrupt, wait_until};

const RUN: &str = "// RUN: cat %s | %cling -Xclang -verify 2>&1 | FileCheck %s\n";
const CLEAN: &str = "// expected-no-diagnostics\n";

fn project(tests: &[(&str, &str)]) -> Project {
    let project = Project::new(&[]);
    tests
        .iter()
        .for_each(|(name, body)| project.write(&format!("s/{name}"), format!("{RUN}{body}")));
    project
}

#[test]
fn each_way_to_be_wrong_fails_at_its_line() {
    let project = project(&[
        ("right.C", &format!("6 * 7\n// CHECK: (int) 42\n{CLEAN}")),
        (
            "check.C",
            &format!("1\n6 * 7\n2\n// CHECK: (int) 43\n{CLEAN}"),
        ),
        (
            "unexpected.C",
            &format!("1\n// CHECK: 1\nnothing;\n{CLEAN}"),
        ),
        (
            "missing.C",
            "1\n// CHECK: 1\nint fine; // expected-error {{oops}}\n",
        ),
        (
            "crash.C",
            &format!("1\n// CHECK: 1\n*(volatile int *)8 = 1;\n{CLEAN}"),
        ),
    ]);
    let run = project.run(&["s"]);
    run.exits(1).gives(&[
        "PASS right.C",
        "FAIL check.C",
        "FAIL unexpected.C",
        "FAIL missing.C",
        "FAIL crash.C",
    ]);
    run.says("\ns/check.C:5: FileCheck")
        .says("printed by | check.C:3: 6 * 7");
    run.says("\ns/unexpected.C:4: ")
        .says("\ns/missing.C:4: ")
        .says("\ns/crash.C:4: ");
}

#[test]
fn the_interpreters_error_is_shown_when_the_filecheck_is_the_suites_own() {
    let test = format!(
        "{}nothing;\n{CLEAN}",
        RUN.replace("FileCheck %s", "%S/FileCheck")
    );
    let project = Project::new(&[
        ("s/a.C", &test),
        ("s/FileCheck", "#!/bin/sh\nexec cat > /dev/null"),
    ]);
    std::fs::set_permissions(
        project.path("s/FileCheck"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    project.run(&["s"]).exits(1).says("\ns/a.C:2: %cling: ");
}

#[test]
fn a_hang_is_reported_at_the_input_that_hangs() {
    let project = project(&[(
        "a.C",
        "int before;\nextern \"C\" int pause();\npause();\nint after;\n",
    )]);
    project
        .run(&["s", "--timeout=6"])
        .exits(1)
        .says("s/a.C:4: timed out after 6 s in `%cling`");
}

#[test]
fn a_script_finds_files_beside_it_in_any_shell_and_by_any_name() {
    let body = format!(".L include/f.h\nf()\n// CHECK: (int) 7\n{CLEAN}");
    let project = project(&[("a.C", &body), ("include/f.h", "int f() { return 7; }")]);
    project.write(
        "s/bash.C",
        format!(
            "// RUN: bash -c \"%cling < %s\" | FileCheck %s\n{}",
            body.replace(CLEAN, "")
        ),
    );
    project.write(
        "s/link.C",
        format!("{}{body}", RUN.replace("%cling", "%S/cling")),
    );
    symlink(WARPLIT, project.path("s/cling")).unwrap();
    project
        .run(&["s"])
        .exits(0)
        .gives(&["PASS a.C", "PASS bash.C", "PASS link.C"]);
}

#[test]
fn killing_the_warm_compilers_costs_no_later_test() {
    let passing = format!("1\n// CHECK: (int) 1\n{CLEAN}");
    let project = project(&[("a.C", &passing), ("c.C", &passing)]);
    project.write(
        "s/b.C",
        "RUN: sh -c 'touch \"$0.waiting\"; until test -e \"$0.go\"; do sleep 0.01; done' %s",
    );
    let mut child = project.start(&["s", "-j1"]);
    wait_until("the first test is over", || {
        project.path("s/b.C.waiting").exists()
    });
    let helpers = warplit_descendants(child.id());
    assert!(!helpers.is_empty());
    for pid in helpers {
        let pid = nix::unistd::Pid::from_raw(pid.cast_signed());
        let _ = nix::sys::signal::kill(pid, nix::sys::signal::Signal::SIGKILL);
    }
    project.write("s/b.C.go", "");
    assert_eq!(
        child.wait().unwrap().code(),
        Some(0),
        "{}",
        project.read("log")
    );
}

/// The descendants of `root` that run this executable.
fn warplit_descendants(root: u32) -> Vec<u32> {
    let parent = |pid: u32| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status
            .lines()
            .find_map(|line| line.strip_prefix("PPid:")?.trim().parse::<u32>().ok())
    };
    let executable = std::fs::canonicalize(WARPLIT).unwrap();
    let pids = std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let descendants = pids.filter(|&pid| {
        std::iter::successors(parent(pid), |&pid| parent(pid)).any(|pid| pid == root)
    });
    descendants
        .filter(|pid| {
            std::fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|path| path == executable)
        })
        .collect()
}

#[test]
fn new_writes_tests_that_pass_and_doctor_runs_one() {
    let project = Project::new(&[]);
    project
        .run(&["new", "s/host"])
        .exits(0)
        .says("warplit s/host.C");
    project.run(&["new", "s/kernel.C", "--cuda"]).exits(0);
    project
        .run(&["s", "--strict", "--device=none"])
        .exits(0)
        .gives(&["PASS host.C", "UNSUPPORTED kernel.C"]);
    project
        .run(&["doctor", "--device=none"])
        .exits(0)
        .says("ok  Clang")
        .says("ok  Host test");
    Run::of(
        project
            .command(&["doctor", "--device=gpu"])
            .env("CUDA_VISIBLE_DEVICES", ""),
    )
    .exits(1);
}

#[test]
fn update_records_a_run_and_then_changes_nothing() {
    let before = format!(
        "{RUN}int x = 4;\nx\n// CHECK: (int) 3\n&x\nx + 1\n// CHECK: (int) {{{{[0-9]}}}}\nnothing;\n{CLEAN}.q\n"
    );
    let project = Project::new(&[("real.txt", &before.replace('\n', "\r\n"))]);
    std::fs::set_permissions(project.path("real.txt"), PermissionsExt::from_mode(0o751)).unwrap();
    symlink("real.txt", project.path("a.C")).unwrap();
    project
        .run(&["--update", "a.C"])
        .exits(0)
        .gives(&["FIXED a.C"])
        .says("\n-// CHECK: (int) 3\n+// CHECK: (int) 4{{$}}\n");
    let after = before
        .replace("(int) 3", "(int) 4{{$}}")
        .replace("&x\n", "&x\n// CHECK: (int *) 0x{{[0-9a-f]+}}{{$}}\n")
        .replace(
            &format!("nothing;\n{CLEAN}"),
            "nothing; // expected-error {{use of undeclared identifier 'nothing'}}\n",
        );
    assert_eq!(project.read("real.txt"), after.replace('\n', "\r\n"));
    assert_eq!(
        project
            .path("real.txt")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o751
    );
    project
        .run(&["--update", "a.C"])
        .exits(0)
        .gives(&["PASS a.C"]);
    assert_eq!(project.read("real.txt"), after.replace('\n', "\r\n"));
}

#[test]
fn update_records_neither_a_crash_nor_output_that_varies() {
    let tests = [
        (
            "crash.C",
            &*format!("1\nnothing;\n*(volatile int *)8 = 1;\n{CLEAN}"),
        ),
        (
            "varies.C",
            &format!("extern \"C\" int getpid();\ngetpid()\n{CLEAN}"),
        ),
    ];
    let project = project(&tests);
    project
        .run(&["--update", "s"])
        .exits(1)
        .gives(&["FAIL crash.C", "FAIL varies.C"])
        .says("differs from run to run");
    tests.iter().for_each(|(name, body)| {
        assert_eq!(project.read(&format!("s/{name}")), format!("{RUN}{body}"))
    });
}

#[test]
fn watch_follows_headers_outside_the_suite() {
    let project = project(&[
        (
            "a.C",
            &format!("#include \"../value.h\"\nvalue\n// CHECK: (int) 1\n{CLEAN}"),
        ),
        ("b.C", &format!("1\n// CHECK: 1\n{CLEAN}")),
    ]);
    project.write("value.h", "int value = 1;");
    let mut child = project.start(&["--watch", "s"]);
    let rounds = |count| {
        wait_until("a round has ended", || {
            project.read("log").matches("Watching for changes").count() == count
        })
    };
    rounds(1);
    project.write("value.h", "int value = 2;");
    rounds(2);
    interrupt(&mut child);
    let log = project.read("log");
    assert_eq!(
        ["PASS: s :: a.C", "FAIL: s :: a.C", "PASS: s :: b.C"]
            .map(|line| log.matches(line).count()),
        [1; 3],
        "{log}"
    );
}
