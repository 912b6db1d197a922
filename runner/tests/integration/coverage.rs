//! `--coverage`, checked with lcov's and LLVM's own tools.

use std::collections::BTreeMap;

use crate::support::{Project, Run, llvm_tool};

const KERNELS: &str = "__global__ void used(int *p) {
  if (threadIdx.x < 3)
    p[threadIdx.x] = 1;
}
static __global__ void unused(int *p) {
  *p = 2;
}
";

const PROGRAM: &str = "int odd_sum(int n) {
  int total = 0;
  for (int i = 0; i < n; ++i)
    if (i % 2)
      total += i;
  return total;
}
int never() { return 1; }
int main() {
  int result = odd_sum(5) + odd_sum(2);
  if (result != 5)
    return never();
  return 0;
}
";

/// The count of each line of the file with that name.
fn lines(tracefile: &str, name: &str) -> BTreeMap<u32, u64> {
    let mut records = tracefile.split("end_of_record");
    let record = records
        .find(|record| record.contains(&format!("/{name}\n")))
        .unwrap();
    let parse = |line: &str| {
        let mut fields = line.strip_prefix("DA:")?.split(',');
        Some((fields.next()?.parse().ok()?, fields.next()?.parse().ok()?))
    };
    record.lines().filter_map(parse).collect()
}

#[test]
fn kernel_lines_are_summed_over_tests_and_shards() {
    let test = |threads, end| {
        format!(
            "// RUN: cat %s | %cling -x cuda\n#include \"my k.cu\"\nint *p;\ncudaMalloc(&p, 16);\nused<<<1, {threads}>>>(p);\n{end}"
        )
    };
    let project = Project::new(&[
        ("my k.cu", KERNELS),
        ("a.C", &test(4, "")),
        ("b.C", &test(2, ".undo 4\n")),
    ]);
    let run = |file, tests: &[&str]| {
        project.run(&[&["--device=cpu", "--coverage", file], tests].concat())
    };
    run("all.info", &["a.C", "b.C"])
        .exits(0)
        .says("4/7  57%        1/2  50%        2/2 100%  my k.cu");
    let expected = BTreeMap::from([(1, 6), (2, 6), (3, 5), (4, 6), (5, 0), (6, 0), (7, 0)]);
    assert_eq!(lines(&project.read("all.info"), "my k.cu"), expected);

    run("a.info", &["a.C"]).exits(0);
    run("b.info", &["b.C"]).exits(0);
    let join = ["-a", "a.info", "-a", "b.info", "-o", "joined.info"];
    Run::of(&mut project.program("lcov", &join)).exits(0);
    assert_eq!(lines(&project.read("joined.info"), "my k.cu"), expected);
    Run::of(&mut project.program("genhtml", &["--branch-coverage", "-o", "html", "all.info"]))
        .exits(0)
        .lacks("WARNING");
}

#[test]
fn host_counts_are_those_of_llvm_cov() {
    let project = Project::new(&[
        ("p.cpp", PROGRAM),
        ("t.C", "// RUN: %warplit run %S/p.cpp\n"),
    ]);
    project.run(&["--coverage=ours.info", "t.C"]).exits(0);
    let tool = |name, arguments: &str| {
        let arguments: Vec<_> = arguments.split(' ').collect();
        let run = Run::of(&mut project.program(llvm_tool(name), &arguments));
        run.exits(0).text.clone()
    };
    tool(
        "clang++",
        "-fprofile-instr-generate=p.profraw -fcoverage-mapping p.cpp -o p",
    );
    Run::of(&mut project.program(project.path("p"), &[])).exits(0);
    tool("llvm-profdata", "merge p.profraw -o p.profdata");
    let mut theirs = lines(
        &tool(
            "llvm-cov",
            "export -format=lcov -instr-profile=p.profdata p",
        ),
        "p.cpp",
    );
    // A closing brace after a `return` has no code.
    theirs.remove(&7);
    assert_eq!(lines(&project.read("ours.info"), "p.cpp"), theirs);
}

#[test]
fn a_file_that_cannot_be_written_is_refused_at_once() {
    let project = Project::new(&[("t.C", "// RUN: true\n")]);
    let run = project.run(&["--coverage", "missing/c.info", "t.C"]);
    run.exits(2)
        .says("--coverage: cannot write missing/c.info")
        .lacks("PASS");
}
