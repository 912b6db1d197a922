//! What `warplit run` needs more than a toolkit for.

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
