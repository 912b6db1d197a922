#!/usr/bin/env python3
"""Time kernels under `--device cpu` beside the same loops in C++, and print a Markdown table.

Usage: cpu_device.py WARPLIT [ROUNDS]

The C++ is built by `clang++-22 -O2`, and shares its loop among as many threads as there are cores.
The two take turns. Each figure is the best time of all rounds, and both must give the same sum.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple


class Workload(NamedTuple):
    name: str
    size: int
    kernel: str
    launch: str
    # Does rows or elements `first` to `last`, of `parts`.
    loop: str
    parts: str


def elementwise(name: str, size: int, body: str) -> Workload:
    kernel = f"int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) {{ {body} }}"
    loop = f"for (int i = first; i < last; ++i) {{ {body} }}"
    return Workload(name, size, kernel, "(n + 255) / 256, 256", loop, "n")


TILED_KERNEL = """
  __shared__ float left[16][16], right[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 16 + ty, column = blockIdx.x * 16 + tx;
  float sum = 0;
  for (int tile = 0; tile < 512; tile += 16) {
    left[ty][tx] = x[row * 512 + tile + tx];
    right[ty][tx] = x[(tile + ty) * 512 + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  y[row * 512 + column] = sum;
"""
TILED_LOOP = """
  for (int top = first * 16; top < last * 16; top += 16)
    for (int side = 0; side < 512; side += 16) {
      float sums[16][16] = {};
      for (int tile = 0; tile < 512; tile += 16)
        for (int ty = 0; ty < 16; ++ty)
          for (int tx = 0; tx < 16; ++tx)
            for (int k = tile; k < tile + 16; ++k)
              sums[ty][tx] += x[(top + ty) * 512 + k] * x[k * 512 + side + tx];
      for (int ty = 0; ty < 16; ++ty)
        for (int tx = 0; tx < 16; ++tx) y[(top + ty) * 512 + side + tx] = sums[ty][tx];
    }
"""
WORKLOADS = [
    elementwise("saxpy", 1 << 24, "y[i] += 2 * x[i];"),
    elementwise("gather", 1 << 24, "y[i] = x[i ^ (int)x[i]];"),
    elementwise(
        "collatz",
        1 << 18,
        "int steps = 0; for (long v = i + 1; v > 1; ++steps) v = v % 2 ? 3 * v + 1 : v / 2;"
        "y[i] = steps;",
    ),
    Workload("tiled", 512 * 512, TILED_KERNEL, "dim3(32, 32), dim3(16, 16)", TILED_LOOP, "32"),
]

# `once` runs the workload. The first runs are where warplit compiles.
TIMER = """
void measure(const float *x, float *y, int n) {
  double best = 1e9, sum = 0;
  for (int run = 0; run < 20; ++run) {
    auto start = std::chrono::steady_clock::now();
    once(x, y, n);
    std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best = std::min(best, time.count());
  }
  for (int i = 0; i < n; ++i) sum += y[i];
  printf("%.9f %.0f\\n", best, sum);
}
"""
HEADERS = "".join(f"#include <{name}>\n" for name in ("chrono", "cstdio", "thread", "vector"))
FILL = "for (int i = 0; i < n; ++i) x[i] = i % 7, y[i] = 0;"


def script(workload: Workload) -> str:
    return f"""{HEADERS}
__global__ void kernel(const float *x, float *y, int n) {{ {workload.kernel} }}
void once(const float *x, float *y, int n) {{
  kernel<<<{workload.launch}>>>(x, y, n);
  cudaDeviceSynchronize();
}}
{TIMER}
int n = {workload.size};
float *x, *y;
cudaMallocManaged(&x, n * sizeof *x); cudaMallocManaged(&y, n * sizeof *y);
{FILL}
measure(x, y, n);
"""


def program(workload: Workload) -> str:
    return f"""{HEADERS}
void part(const float *x, float *y, int first, int last) {{ {workload.loop} }}
void once(const float *x, float *y, int n) {{
  static const long cores = std::thread::hardware_concurrency();
  long parts = {workload.parts};
  std::vector<std::thread> others;
  for (long core = 1; core < cores; ++core)
    others.emplace_back(part, x, y, parts * core / cores, parts * (core + 1) / cores);
  part(x, y, 0, parts / cores);
  for (auto &other : others) other.join();
}}
{TIMER}
int main() {{
  int n = {workload.size};
  float *x = new float[n], *y = new float[n];
  {FILL}
  measure(x, y, n);
}}
"""


def run(command: list[str], text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def compare(warplit: str, workload: Workload, peer: str, rounds: int) -> tuple[float, float]:
    """Return the best seconds of the C++ and of the kernel."""
    run(["clang++-22", "-O2", "-pthread", "-x", "c++", "-", "-o", peer], program(workload))
    repl = [warplit, "repl", "--nologo", "-x", "cuda", "--device", "cpu"]
    theirs, ours = [], []
    for _ in range(rounds):
        their_time, their_sum = run([peer]).split()
        our_time, our_sum = run(repl, script(workload)).split()
        if our_sum != their_sum:
            sys.exit(f"{workload.name}: the kernel's sum is {our_sum}, and the loop's {their_sum}")
        theirs.append(float(their_time))
        ours.append(float(our_time))
    return min(theirs), min(ours)


def main(warplit: str, rounds: int) -> None:
    print("| Workload | C++ | `--device cpu` | Times as long |")
    print("| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        for workload in WORKLOADS:
            theirs, ours = compare(warplit, workload, str(Path(folder, "peer")), rounds)
            print(
                f"| `{workload.name}` | {theirs * 1e3:.2f} ms | {ours * 1e3:.2f} ms "
                f"| {ours / theirs:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) == 3 else 3)
