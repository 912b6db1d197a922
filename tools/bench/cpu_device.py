#!/usr/bin/env python3
"""Time kernels under `--device cpu` beside a peer on the same cores, and print a Markdown table.

Usage: cpu_device.py WARPLIT [ROUNDS [WORKLOAD...]]

The peer is PoCL, which runs the same kernel as OpenCL C (Debian: pocl-opencl-icd and
ocl-icd-opencl-dev), or a loop that `clang++-22 -O2` builds and that all cores share.
They take turns. Each figure is the best time of all rounds, and all must give the same digest.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from cpu_workloads import WORKLOADS, Workload

# The default checks stop following a kernel that has cost enough, and these never do.
CHECKS = ["--checks=bounds", "--checks=barriers,races,unset,sync"]
HEADERS = "".join(f"#include <{name}>\n" for name in ("chrono", "cstdio", "thread", "vector"))
FILL = "for (int i = 0; i < n; ++i) x[i] = i % 7, y[i] = 0;"
# `once` runs the workload. The first runs are where a kernel is compiled.
TIMER = """
template <class Once, class Fetch> void measure(int n, Once once, Fetch fetch) {
  double best = 1e9, digest = 0;
  for (int run = 0; run < 12; ++run) {
    auto start = std::chrono::steady_clock::now();
    once();
    std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best = std::min(best, time.count());
  }
  const T *y = fetch();
  for (int i = 0; i < n; ++i) digest += y[i] * (i % 5 + 1.0);
  printf("%.9f %.0f\\n", best, digest);
}
"""
OPENCL_NAMES = {
    "threadIdx": "get_local_id",
    "blockIdx": "get_group_id",
    "blockDim": "get_local_size",
}
OPENCL_MACROS = """
#define __shared__ __local
#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE)
#define atomicAdd atomic_add
"""


def prelude(workload: Workload) -> str:
    return f"{HEADERS}using T = {workload.element};\nconst int n = {workload.size};\n{TIMER}"


def cuda_program(workload: Workload) -> str:
    return f"""{prelude(workload)}
__global__ void kernel(const T *x, T *y, int n) {{ {workload.kernel} }}
int main() {{
  std::vector<T> x(n), y(n);
  {FILL}
  T *in, *out;
  cudaMalloc(&in, n * sizeof(T)), cudaMalloc(&out, n * sizeof(T));
  cudaMemcpy(in, x.data(), n * sizeof(T), cudaMemcpyDefault);
  cudaMemcpy(out, y.data(), n * sizeof(T), cudaMemcpyDefault);
  auto once = [&] {{
    kernel<<<dim3{workload.grid}, dim3{workload.block}>>>(in, out, n);
    cudaDeviceSynchronize();
  }};
  measure(n, once, [&] {{
    cudaMemcpy(y.data(), out, n * sizeof(T), cudaMemcpyDefault);
    return y.data();
  }});
}}
"""


def opencl_program(workload: Workload) -> str:
    body = re.sub(
        rf"({'|'.join(OPENCL_NAMES)})\.([xy])",
        lambda found: f"(unsigned){OPENCL_NAMES[found[1]]}({'xy'.index(found[2])})",
        workload.kernel,
    )
    pointer = f"__global {workload.element} *"
    kernel = f"{OPENCL_MACROS}__kernel void run(const {pointer}x, {pointer}y, int n) {{ {body} }}"
    (columns, rows), (width, height) = workload.grid, workload.block
    return f"""#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <cstdlib>
{prelude(workload)}
void check(cl_int code) {{
  if (code) fprintf(stderr, "OpenCL gave the error %d\\n", code), exit(1);
}}
int main() {{
  std::vector<T> x(n), y(n);
  {FILL}
  cl_platform_id platform;
  cl_device_id device;
  check(clGetPlatformIDs(1, &platform, 0));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, 0));
  cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, 0);
  const char *source = R"cl({kernel})cl";
  cl_program program = clCreateProgramWithSource(context, 1, &source, 0, 0);
  check(clBuildProgram(program, 1, &device, "", 0, 0));
  cl_kernel kernel = clCreateKernel(program, "run", 0);
  cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, n * sizeof(T), x.data(), 0);
  cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, n * sizeof(T), y.data(), 0);
  check(clSetKernelArg(kernel, 0, sizeof in, &in));
  check(clSetKernelArg(kernel, 1, sizeof out, &out));
  check(clSetKernelArg(kernel, 2, sizeof n, &n));
  size_t all[] = {{{columns * width}, {rows * height}}}, group[] = {{{width}, {height}}};
  auto once = [&] {{
    check(clEnqueueNDRangeKernel(queue, kernel, 2, 0, all, group, 0, 0, 0));
    clFinish(queue);
  }};
  measure(n, once, [&] {{
    check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, n * sizeof(T), y.data(), 0, 0, 0));
    return y.data();
  }});
}}
"""


def loop_program(workload: Workload) -> str:
    return f"""{prelude(workload)}
void part(const T *x, T *y, int first, int last) {{ {workload.loop} }}
int main() {{
  std::vector<T> x(n), y(n);
  {FILL}
  long cores = std::thread::hardware_concurrency(), parts = {workload.parts};
  auto once = [&] {{
    std::vector<std::thread> others;
    for (long i = 1; i < cores; ++i)
      others.emplace_back(part, x.data(), y.data(), parts * i / cores, parts * (i + 1) / cores);
    part(x.data(), y.data(), 0, parts / cores);
    for (auto &other : others) other.join();
  }};
  measure(n, once, [&] {{ return y.data(); }});
}}
"""


def run(command: list[str], text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def compare(warplit: str, workload: Workload, folder: Path, rounds: int) -> list[float]:
    """Return the best seconds of the peer, and of the kernel under each of CHECKS."""
    peer, source = str(folder / "peer"), folder / "kernel.cu"
    build = ["clang++-22", "-O2", "-pthread", "-x", "c++", "-", "-o", peer]
    if workload.loop:
        run(build, loop_program(workload))
    else:
        run([*build, "-lOpenCL"], opencl_program(workload))
    source.write_text(cuda_program(workload))
    commands = [[peer]] + [[warplit, "run", "--device=cpu", it, str(source)] for it in CHECKS]
    results = [[run(command).split() for command in commands] for _ in range(rounds)]
    digests = [digest for turn in results for _, digest in turn]
    if len(set(digests)) > 1:
        sys.exit(f"{workload.name}: the results differ, with the digests {digests}")
    return [min(float(time) for time, _ in column) for column in zip(*results, strict=True)]


def main(warplit: str, rounds: int, names: list[str]) -> None:
    if unknown := set(names) - {workload.name for workload in WORKLOADS}:
        sys.exit(f"there is no workload {', '.join(sorted(unknown))}")
    print(
        "| Workload | What it is | Peer | `bounds` | To the peer | Default checks | To `bounds` |"
    )
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        for workload in (it for it in WORKLOADS if it.name in names or not names):
            peer, bounds, default = compare(warplit, workload, Path(folder), rounds)
            print(
                f"| `{workload.name}` | {workload.what} "
                f"| {'C++' if workload.loop else 'PoCL'}, {peer * 1e3:.1f} ms "
                f"| {bounds * 1e3:.1f} ms | {bounds / peer:.2f} "
                f"| {default * 1e3:.1f} ms | {default / bounds:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 3, sys.argv[3:])
