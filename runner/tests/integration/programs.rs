//! Whole programs, where a test needs more than a suite can ask for.

use crate::support::Project;

const OPENMP: &str = "#include <omp.h>
int main() {
  int sum = 0;
#pragma omp parallel num_threads(4) reduction(+ : sum)
  sum += omp_get_thread_num();
  return sum;
}";

#[test]
fn openmp_runs_in_the_host_code_of_a_cuda_file() {
    let project = Project::new(&[("sum.cu", OPENMP)]);
    let run = project.run(&["run", "--device=none", "-Xcompiler", "-fopenmp", "sum.cu"]);
    assert_eq!(run.status, 6, "{}", run.text);
}

#[test]
fn strict_fails_a_script_whose_main_never_runs() {
    let script = "// RUN: cat %s | %cling\nint main() { return 1; }\n";
    let project = Project::new(&[("idle.C", script)]);
    project
        .run(&["idle.C"])
        .exits(0)
        .says("idle.C:2: warning: main is never called");
    project
        .run(&["--strict", "idle.C"])
        .exits(1)
        .says("--strict: main is never called");
}
