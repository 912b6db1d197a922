//! Reports name source lines, and gdb sees them too.

use crate::support::{Project, Run, WARPLIT};

const HOST: &str = "#include <cstdlib>
#include <vector>
int peek(int *p) {
\treturn *p;
}
int outer(int *p) { return peek(p) + 1; }
int at(std::vector<int> v) { return v.at(3); }
void quit() { abort(); }
void spin() { for (volatile int i = 0;; i = 0) {} }
";

const KERNELS: &str = "__device__ void store(int *p, int i) {
  p[i] = i;
}
__global__ void fill(int *p, int n) {
  int twice = 2 * threadIdx.x;
  if (threadIdx.x < n) store(p, twice);
}
__global__ void hang(volatile int *flag) {
  if (threadIdx.x == 0)
    while (*flag == 0) {}
  __syncthreads();
}
int *make(int n) {
  int *p;
  cudaMalloc(&p, n * sizeof(int));
  return p;
}
void drop(int *p) { cudaFree(p); }
";

fn project(flags: &str, lines: &str) -> Project {
    let file = if flags.contains("cuda") {
        "k.cu"
    } else {
        "my lib.h"
    };
    let test = format!("// RUN: cat %s | %cling {flags}\n#include \"{file}\"\n{lines}\n");
    let host = HOST.replace('\n', "\r\n");
    Project::new(&[("t.C", &test), ("my lib.h", &host), ("k.cu", KERNELS)])
}

fn on_host(flags: &str, lines: &str) -> Run {
    project(flags, lines).run(&["t.C"])
}

fn on_cpu_device(lines: &str) -> Run {
    project("-x cuda", lines).run(&["--device=cpu", "t.C"])
}

#[test]
fn a_crash_has_a_backtrace() {
    on_host("", "outer(nullptr);")
        .exits(1)
        .says("my lib.h:4:9: note: in 'peek'")
        .says("    4 |     return *p;")
        .says("      |            ^")
        .says("my lib.h:6:28: note: called from 'outer'");
}

#[test]
fn an_exception_shows_where_it_was_thrown() {
    on_host("", "at({1});")
        .exits(1)
        .says("std::out_of_range")
        .says("my lib.h:7:39: note: in 'at'");
}

#[test]
fn an_abort_has_a_backtrace() {
    on_host("", "quit();")
        .exits(1)
        .says("my lib.h:8:15: note: in 'quit'");
}

#[test]
fn a_timeout_has_a_backtrace() {
    let run = project("", "spin();").run(&["--timeout=8", "t.C"]);
    run.exits(1)
        .says("still running when it was stopped")
        .says("note: in 'spin'");
}

#[test]
fn an_overrun_names_its_line_its_callers_and_its_allocation() {
    on_cpu_device("fill<<<1, 4>>>(make(4), 4);")
        .exits(1)
        .says("k.cu:2:8: note: in 'store'")
        .says("    2 |   p[i] = i;")
        .says("k.cu:6:24: note: called from 'fill'")
        .says("k.cu:15:3: note: the memory was allocated in 'make'");
}

#[test]
fn a_use_after_free_names_the_free() {
    on_cpu_device("int *p = make(4);\ndrop(p);\nfill<<<1, 1>>>(p, 1);")
        .exits(1)
        .says("after it was freed at")
        .says("k.cu:18:21: note: the memory was freed in 'drop'");
}

#[test]
fn a_kernel_that_hangs_says_where_its_threads_wait() {
    let lines =
        "int *p = make(1);\ncudaMemset(p, 0, 4);\nhang<<<1, 4>>>(p);\ncudaDeviceSynchronize();";
    let run = project("-x cuda", lines).run(&["--device=cpu", "--timeout=20", "t.C"]);
    run.exits(1)
        .says("thread (0,0,0) of block (0,0,0) waits")
        .says("   10 |     while (*flag == 0) {}")
        .says("thread (1,0,0) of block (0,0,0) and 2 more wait")
        .says("   11 |   __syncthreads();");
}

#[test]
fn gdb_stops_in_host_code_and_in_a_kernel() {
    let project = project("-x cuda", "fill<<<1, 4>>>(make(8), 4);");
    let commands = "set breakpoint pending on\nbreak k.cu:15\nbreak k.cu:6 if threadIdx.x == 3
run repl -g -x cuda --device cpu < t.C\nprint n\ncontinue\nprint threadIdx\nprint twice\n";
    project.write("commands", commands);
    let arguments = ["-batch", "-nx", "-x", "commands", WARPLIT];
    Run::of(&mut project.program("gdb", &arguments))
        .says("$1 = 8")
        .says("$2 = {x = 3, y = 0, z = 0}")
        .says("$3 = 6");
}

#[test]
fn the_address_sanitizer_fails_an_overrun_alone() {
    let read = |index| format!("int *p = new int[2]();\nouter(p + {index});");
    on_host("-fsanitize=address", &read(1)).exits(0);
    on_host("-fsanitize=address", &read(2))
        .exits(1)
        .says("heap-buffer-overflow")
        .says("my lib.h:4:9: note: in 'peek'");
}

#[test]
fn the_undefined_sanitizer_fails_an_overflow_alone() {
    on_host("-fsanitize=undefined", "int n = 1;\nouter(&n);").exits(0);
    on_host("-fsanitize=undefined", "int n = 2147483647;\nouter(&n);")
        .exits(1)
        .says("my lib.h:6:36: runtime error: signed integer overflow");
}

#[test]
fn a_flag_that_cannot_work_is_refused_by_name() {
    for flag in ["--coverage", "-fsanitize=thread", "-fprofile-generate"] {
        on_host(flag, "1 + 1")
            .exits(1)
            .says(&format!("{flag} is not supported"));
    }
}

#[test]
fn plain_arithmetic_keeps_its_lines_if_it_can_trap() {
    on_host("", "int share(int n) { return 6 / n; }\nshare(0);")
        .exits(1)
        .says("t.C:3:29: note: in 'share'");
}
