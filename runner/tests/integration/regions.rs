//! Seeded kernels give the same results, and draw the same reports, whether the CPU device runs a
//! warp in lockstep or a thread at a time.

use std::fmt::Write;

use fastrand::Rng;

use crate::support::{Project, Run};

/// Every kernel has the variables of `ENTER`, and has no race unless a bug is put in.
const PREAMBLE: &str = r#"#include <cstdio>
struct Three { unsigned x; short y; char z; };
__device__ __noinline__ unsigned apart(unsigned x) { return x * 3 + threadIdx.x; }
__device__ unsigned deep(unsigned x) { return x < 2 ? x + threadIdx.y : deep(x / 3) + deep(x / 5); }
#define KERNEL(name) __global__ void name(const unsigned *in, unsigned *out, unsigned *fresh, unsigned n)
#define ENTER \
  __shared__ unsigned s[256], rows[2][8], sum, lock, locked; \
  const unsigned size = blockDim.x * blockDim.y * blockDim.z; \
  const unsigned t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); \
  unsigned *own = out + 1 + blockIdx.x * size + t, a = in[t], b = t * blockIdx.x, l[4] = {a, b, 3, 4}; \
  s[t] = t; \
  if (t < 16) rows[t / 8][t % 8] = t; \
  if (t == 0) sum = lock = locked = 0; \
  __syncthreads();
#define LEAVE *own += a * 31 + b + l[a % 4];
void run(void (*kernel)(const unsigned *, unsigned *, unsigned *, unsigned), dim3 block) {
  static unsigned host[1024];
  unsigned *in, *out, *fresh, digest = 0;
  for (unsigned i = 0; i < 1024; ++i) host[i] = i * 2654435761u >> i % 27;
  cudaMalloc(&in, sizeof host), cudaMalloc(&out, sizeof host), cudaMalloc(&fresh, sizeof host);
  cudaMemcpy(in, host, sizeof host, cudaMemcpyDefault), cudaMemset(out, 0, sizeof host);
  kernel<<<3, block>>>(in, out, fresh, 3);
  int code = cudaMemcpy(host, out, sizeof host, cudaMemcpyDefault);
  for (unsigned word : host) digest = digest * 33 + word;
  printf("result %d %u\n", code, code ? 0 : digest);
  cudaDeviceReset();
}
"#;

const BLOCKS: [&str; 8] = ["32", "64", "96", "45", "16, 4", "8, 2, 3", "20, 3", "64, 2"];

/// In these lists `$` is any value, `?` a condition on it, and `@` statements that any lanes may run.
#[rustfmt::skip]
const VALUES: [&str; 27] = [
    "a", "b", "t", "n", "threadIdx.x", "threadIdx.y", "blockIdx.x", "l[$ % 4]", "in[t + n]",
    "in[$ % 1024]", "in[threadIdx.x + 64 * threadIdx.y]", "in[2 * t + 1]", "in[t / 8]",
    "((const uint4 *)in)[t].z", "((const unsigned char *)in)[t + b % 2]", "((const Three *)in)[t].y",
    "($ + $)", "($ * 5 ^ $)", "($ / ($ | 1))", "(unsigned)((int)$ % (int)($ % 9 + 2))",
    "($ >> $ % 32)", "min($, $)", "__popc($)", "(unsigned)(($ & 1023) * 0.5f)",
    "(unsigned)($ * 0x123456789ull / (n + 7) >> 9)", "apart($)", "deep($ % 40)",
];
#[rustfmt::skip]
const CONDITIONS: [&str; 7] = [
    "$ % 2", "$ % 5 == 1", "$ < $", "t < 19", "t % 32 == 0", "n > blockIdx.x + 1", "threadIdx.y",
];
#[rustfmt::skip]
const FOR_ANY_LANES: [&str; 17] = [
    "a += $;", "b ^= $;", "{ unsigned v = $; l[$ % 4] = v; }", "*own += $;", "atomicAdd(out, $);",
    "atomicAdd(&sum, $);", "if (?) { @ }", "if (?) { @ } else { @ }", "if (? && ?) { @ }",
    "for (unsigned i = 0, end = $ % 4; i < end; ++i) { b += i; @ }",
    "for (unsigned i = 0; i < n; ++i) { @ if (?) break; a += i; if (?) continue; @ }",
    "{ unsigned i = 0; do { @ } while (++i < n && ?); a += i; }",
    "switch ($ % 4) { case 0: @ case 1: @ break; case 2: @ }",
    "for (const unsigned *p = in + t; p < in + 200; p += size) a += *p;",
    "{ const unsigned *p = own; if (?) p = in; a += *p; }",
    "[&] { for (unsigned i = 0; i < n; ++i) for (unsigned j = 0; j < n; ++j) { if (?) return; b += j; } }();",
    "{ Three v = ((const Three *)in)[$ % 99]; b += v.x + v.z; }",
];
/// `#` is statements that all live threads run.
#[rustfmt::skip]
const FOR_ALL_THREADS: [&str; 19] = [
    "@", "@", "@",
    "s[t] = $; __syncthreads(); a += s[(t + 5) % size] + s[$ % size]; __syncthreads();",
    "s[t] += $; __syncthreads(); if (t >= n) b += s[t - n]; __syncthreads();",
    "__syncthreads(); a += sum; __syncthreads();",
    "a += __syncthreads_count(?);",
    "for (unsigned k = 0; k < n; ++k) { # }",
    "if (__syncthreads_or(?)) { # } else { # }",
    "if (t > 40 && ?) return;",
    "a += __shfl_down_sync(~0u, $, 3) + __shfl_up_sync(~0u, b, n, 16);",
    "b += __shfl_xor_sync(~0u, $, 1, 8) + __shfl_sync(~0u, a, $);",
    "a += __ballot_sync(~0u, ?) + __any_sync(~0u, ?) + 2 * __all_sync(~0u, ?);",
    "b += __reduce_add_sync(~0u, $) + __reduce_min_sync(~0u, (int)$) + __match_any_sync(~0u, $ % 3);",
    "{ bool c = ?; unsigned m = __ballot_sync(~0u, c); if (c) a += __shfl_sync(m, b, __ffs(m) - 1); }",
    "a += __reduce_max_sync(0xffu << (t & 24), $);",
    // In each of these, the lanes of a warp must part.
    "if (?) { @ a += __shfl_xor_sync(~0u, b, 1); } else { b += __shfl_xor_sync(~0u, a, 1); @ }",
    "s[t] = $; if (?) { __barrier_sync(0); a += s[0]; } else { @ __barrier_sync(0); } __syncthreads();",
    "if (t < 3) { while (atomicCAS(&lock, 0, 1)) {} __threadfence(); locked += t; __threadfence(); \
     atomicExch(&lock, 0); } __syncthreads(); b += locked; __syncthreads();",
];

/// Each with words of its report.
#[rustfmt::skip]
const BUGS: [(&str, &str); 14] = [
    ("a += in[1024 - 20 + t];", "past the end of the 4096-byte allocation"),
    ("if (t == 7) out[(int)(t - 8 * n)] = a;", "before the start of the 4096-byte allocation"),
    ("(s + 1)[t + 250] = a;", "past the end of the 1024-byte __shared__ variable 's'"),
    ("a += (l + 1)[t == 9 ? n : 0];", "past the end of a 16-byte local variable"),
    ("a += *(const unsigned *)((const char *)in + t + n - 3);", "misaligned address"),
    ("if (t < 9) { __syncthreads(); a += n; } else { b += n; __syncthreads(); }", "waits at a different one"),
    ("if (t != 3) __syncthreads();", "never reach"),
    ("if (t % 2) __syncwarp(); __syncthreads();", "waits at a warp instruction"),
    ("s[t] = a + 1; b += s[t ^ 1];", "has a data race"),
    ("if (t < 20) locked += 1;", "has a data race"),
    ("if (t == 5) out[1000] = blockIdx.x;", "has a data race"),
    ("if (fresh[t] > 5) *own = 1;", "unset"),
    ("atomicAdd(fresh + n, 1);", "unset"),
    ("a += rows[0][t == 4 ? 3 * n : 0];", "used the index 9 in an array of 8"),
];

fn expand(rng: &mut Rng, template: &str, depth: usize) -> String {
    let mut text = String::new();
    for letter in template.chars() {
        // The simplest come first in each list.
        let (choices, simple, count): (&[&str], _, _) = match letter {
            '$' => (&VALUES, 7, 1),
            '?' => (&CONDITIONS, 7, 1),
            '@' => (&FOR_ANY_LANES, 2, rng.usize(1..3)),
            '#' => (&FOR_ALL_THREADS, 7, 2),
            _ => {
                text.push(letter);
                continue;
            }
        };
        for _ in 0..count {
            let choice = choices[rng.usize(..if depth == 0 { simple } else { choices.len() })];
            let inner = expand(rng, choice, depth.saturating_sub(1));
            match letter {
                '?' => write!(text, "({inner})").unwrap(),
                _ => text += &inner,
            }
        }
    }
    text
}

/// What a program with these kernels prints: the results, and a line for each report.
fn run_both_ways(bodies: &[String], rng: &mut Rng, checks: &str) -> [Vec<String>; 2] {
    let (mut source, mut calls) = (PREAMBLE.to_owned(), String::new());
    for (index, body) in bodies.iter().enumerate() {
        writeln!(source, "KERNEL(k{index}) {{ ENTER {body} LEAVE }}").unwrap();
        let block = BLOCKS[rng.usize(..BLOCKS.len())];
        writeln!(calls, "run(k{index}, dim3({block}));").unwrap();
    }
    writeln!(source, "int main() {{\n{calls}}}").unwrap();
    let project = Project::new(&[("all.cu", &source), ("trace/.keep", "")]);
    let outputs = ["never", "always"].map(|lockstep| {
        let mut command =
            project.command(&["run", "--device=cpu", "-arch=sm_90", checks, "all.cu"]);
        command.env("WARPLIT_LOCKSTEP", lockstep);
        command.env("WARPLIT_TRACE_DIR", project.path("trace"));
        let run = Run::of(&mut command);
        let is_told = |line: &&str| line.starts_with("result ") || line.contains("error: ");
        let lines: Vec<_> = run.text.lines().filter(is_told).map(String::from).collect();
        let results = lines.iter().filter(|line| line.starts_with("result "));
        assert_eq!(results.count(), bodies.len(), "{}\n{source}", run.text);
        lines
    });
    let traces = std::fs::read_dir(project.path("trace")).unwrap();
    let traces = traces.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    let widened: usize = traces.map(|it| it.matches("widen a kernel").count()).sum();
    assert_eq!(
        widened,
        bodies.len(),
        "some never ran in lockstep:\n{source}"
    );
    outputs
}

/// `WARPLIT_SEEDS=100` tries more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("WARPLIT_SEEDS").map_or(1, |count| count.parse().unwrap())
}

#[test]
fn correct_kernels_give_the_same_results_and_no_report() {
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        for (depth, checks) in [(3, "--checks=bounds"), (2, "--checks=all")] {
            // Each statement for all threads is in some kernel.
            let body = |three: &[&str]| expand(rng, &format!("{} #", three.join(" ")), depth);
            let bodies: Vec<_> = FOR_ALL_THREADS.chunks(3).map(body).collect();
            let [apart, together] = run_both_ways(&bodies, rng, checks);
            for (index, (apart, together)) in apart.iter().zip(&together).enumerate() {
                let context = format!("seed {seed}, {checks}: {:?}", bodies.get(index));
                assert_eq!(apart, together, "{context}");
            }
            let is_clean = |line: &String| line.starts_with("result 0 ");
            assert!(
                apart.iter().chain(&together).all(is_clean),
                "seed {seed}: {apart:?} {together:?}"
            );
        }
    }
}

#[test]
fn each_bug_draws_the_same_report() {
    for seed in seeds() {
        let rng = &mut Rng::with_seed(seed);
        let body = |(bug, _): (&str, _)| format!("{} __syncthreads(); {bug}", expand(rng, "@", 2));
        let bodies = BUGS.map(body);
        for lines in run_both_ways(&bodies, rng, "--checks=all") {
            let wrong = BUGS
                .into_iter()
                .enumerate()
                .filter_map(|(index, (bug, words))| {
                    let name = format!("kernel 'k{index}(");
                    let reports: Vec<_> = lines.iter().filter(|it| it.contains(&name)).collect();
                    let is_right = matches!(reports[..], [report] if report.contains(words));
                    (!is_right).then(|| format!("`{bug}` drew {reports:?}"))
                });
            assert_eq!(wrong.collect::<Vec<_>>(), [""; 0], "seed {seed}");
        }
    }
}
