//! Which commands reach the interpreter, and with which of the run's settings.

use crate::support::{Project, Run, WARPLIT};

#[test]
fn an_interpreter_behind_a_wrapper_gets_the_runs_settings() {
    let wrapper = format!("exec '{WARPLIT}' repl --nologo -x cuda < \"$1\"");
    let test = "// RUN: sh %S/wrap.sh %s | FileCheck %s\n\
        extern \"C\" char *getenv(const char *);\n\
        getenv(\"WARPLIT_DEVICE\")\n\
        // CHECK: \"cpu\"\n\
        __managed__ int answer;\n\
        __global__ void kernel() { answer = 42; }\n\
        kernel<<<1, 1>>>(); cudaDeviceSynchronize();\n\
        answer\n\
        // CHECK: (int) 42\n";
    let project = Project::new(&[("s/wrap.sh", &wrapper), ("s/a.C", test)]);
    project
        .run(&["--device", "cpu", "s"])
        .exits(0)
        .gives(&["PASS a.C"]);
}

#[test]
fn a_suite_keeps_its_own_cuda_path() {
    let project = Project::new(&[
        ("s/warplit.toml", "environment.CUDA_PATH = '/suites/own'"),
        ("s/a.C", "RUN: printenv CUDA_PATH | grep -x /suites/own"),
    ]);
    project.run(&["s"]).exits(0).gives(&["PASS a.C"]);
}

#[test]
fn a_folder_named_run_is_still_tested() {
    let project = Project::new(&[("run/a.C", "RUN: true"), ("other/b.C", "RUN: true")]);
    project.run(&["run"]).exits(0).gives(&["PASS a.C"]);
    project.run(&["-v", "run"]).exits(0).gives(&["PASS a.C"]);
    project
        .run(&["run", "-j1", "--filter-out=x.cu", "other/b.C"])
        .exits(0)
        .gives(&["PASS a.C", "PASS b.C"]);
    Run::of(project.command(&["run"]).env("LIT_OPTS", "--show-tests")).says("Available Tests");
    std::os::unix::fs::symlink(WARPLIT, project.path("lit")).unwrap();
    project.write("c.cu", "RUN: true");
    Run::of(&mut project.program(project.path("lit"), &["run", "c.cu"]))
        .exits(0)
        .gives(&["PASS a.C", "PASS c.cu"]);
}

#[test]
fn run_is_the_interpreter_with_a_flag_put_first() {
    let project = Project::new(&[]);
    let check = |args: &[&str]| {
        let routed = project.run(&[&["run"], args].concat());
        let direct = project.run(&[&["repl", "--run"], args].concat());
        assert_ne!(routed.status, 0, "{}", routed.text);
        assert_eq!((routed.status, routed.text), (direct.status, direct.text));
    };
    check(&[]);
    project.write("run/a.C", "RUN: true");
    for args in [
        &["absent.cu"][..],
        &["-O2", "absent.o"],
        &["-p", "absent"],
        &["@absent"],
    ] {
        check(args);
    }
    project.write("s/a.C", "RUN: %warplit run absent.cu");
    project
        .run(&["s"])
        .exits(1)
        .says("# warplit, stderr")
        .lacks("cannot find tests");
    project.run(&["--help"]).says("run [FLAGS] FILE...");
}
