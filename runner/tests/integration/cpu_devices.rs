//! The runner shares tests among emulated devices as it does among GPUs.

use crate::support::{Project, Run};

/// Holds its device until the test called `other` has one too, and notes which it has.
fn meeting(own: &str, other: &str) -> String {
    format!(
        "// REQUIRES: exclusive-gpu
// RUN: cat %s | %cling -x cuda > %S/{own}.part && mv %S/{own}.part %S/{own}.txt
// RUN: sh -c 'until test -e %S/{other}.txt; do sleep 0.1; done'
int count; cudaDeviceProp found;
cudaGetDeviceCount(&count); cudaGetDeviceProperties(&found, 0);
count * 100 + found.pciBusID
"
    )
}

fn run(project: &Project, args: &[&str], visible: &str) -> Run {
    Run::of(project.command(args).env("CUDA_VISIBLE_DEVICES", visible))
}

#[test]
fn tests_are_shared_among_the_visible_devices() {
    let every = "// REQUIRES: multi-gpu
// RUN: cat %s | %cling -x cuda | FileCheck %s
int count; cudaGetDeviceCount(&count);
count
// CHECK: (int) 2
";
    let project = Project::new(&[
        ("s/a.C", &meeting("a", "b")),
        ("s/b.C", &meeting("b", "a")),
        ("m/every.C", every),
    ]);
    let options = ["--device=cpu", "--cpu-devices=3", "-j2", "--timeout=120"];
    run(&project, &[&options[..], &["s"]].concat(), "2,0").exits(0);
    let mut seen = ["s/a.txt", "s/b.txt"].map(|name| project.read(name));
    seen.sort();
    assert_eq!(seen, ["(int) 101\n", "(int) 103\n"]);
    let options = [&options[..], &["m"]].concat();
    run(&project, &options, "2,0").gives(&["PASS every.C"]);
    run(&project, &options, "1").gives(&["UNSUPPORTED every.C"]);
    run(&project, &options, "")
        .exits(2)
        .says("--cpu-devices: CUDA_VISIBLE_DEVICES names none of them");
    run(&project, &["--cpu-devices=2", "m"], "0")
        .exits(2)
        .says("--cpu-devices: the run does not have --device cpu");
}
