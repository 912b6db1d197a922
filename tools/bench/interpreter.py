#!/usr/bin/env python3
"""Time warplit beside each peer, in turns, and print medians, ratios and peak memory.

A row is skipped, with the reason, if a peer is not on PATH: lit, FileCheck, cling, clang-repl
or nvcc. Every test differs from every other, and every run must pass.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

LIT_CFG = """\
import lit.formats, os
config.name = "peer"
config.suffixes = [".C"]
config.test_format = lit.formats.ShTest()
config.environment.update(os.environ)
config.substitutions.append(("%cling", "cling --nologo"))
"""
SCRIPT_RUN = "// RUN: cat %s | %cling {} | FileCheck %s\n"
NVCC_RUN = "// RUN: nvcc -x cu -arch=native %s -o %t && %t | FileCheck %s\n"


@dataclass
class Program:
    """The same code as a script and as one file for a compiler."""

    definitions: str
    statements: str
    expected: str

    def script(self, cuda: bool) -> str:
        head = SCRIPT_RUN.format("-x cuda" if cuda else "")
        head += "// REQUIRES: cuda-runtime\n" * cuda
        return f"{head}{self.definitions}\n{self.statements}\n// CHECK: {self.expected}\n"

    def compiled(self) -> str:
        main = f"int main() {{\n{self.statements}\n}}"
        return f"{NVCC_RUN}{self.definitions}\n{main}\n// CHECK: {self.expected}\n"


def host_test(n: int) -> Program:
    return Program(
        f"#include <iostream>\n#include <vector>\nint scale{n}(int x) {{ return x * {n + 2}; }}",
        f"std::vector<int> values;\nfor (int i = 0; i < 10; ++i) values.push_back(scale{n}(i));\n"
        "int sum = 0;\nfor (int value : values) sum += value;\n"
        'std::cout << "sum " << sum << std::endl;',
        f"sum {45 * (n + 2)}",
    )


def kernel_test(n: int) -> Program:
    return Program(
        "#include <cstdio>\n"
        f"__global__ void fill{n}(int *out) {{ out[threadIdx.x] = threadIdx.x * {n + 2}; }}",
        "int *cells;\ncudaMalloc(&cells, 32 * sizeof(int));\n"
        f"fill{n}<<<1, 32>>>(cells);\nint last = 0;\n"
        "cudaMemcpy(&last, cells + 31, sizeof last, cudaMemcpyDeviceToHost);\n"
        'printf("last %d\\n", last);',
        f"last {31 * (n + 2)}",
    )


def thrust_test(n: int) -> Program:
    headers = ("device_vector", "reduce", "sequence", "sort")
    return Program(
        "#include <cstdio>\n" + "\n".join(f"#include <thrust/{name}.h>" for name in headers),
        f"thrust::device_vector<int> v(100);\nthrust::sequence(v.begin(), v.end(), {n + 99}, -1);\n"
        "thrust::sort(v.begin(), v.end());\n"
        'printf("sum %d\\n", thrust::reduce(v.begin(), v.begin() + 10));',
        f"sum {45 + 10 * n}",
    )


def long_script(inputs: int) -> str:
    lines = ['extern "C" int printf(const char *, ...);', "long total = 0;"]
    for n in range(inputs // 3):
        lines += [
            f"int f{n}(int x) {{ return x + {n}; }}",
            f"int v{n} = f{n}(1);",
            f"total += v{n};",
        ]
    return "\n".join([*lines, 'printf("%ld\\n", total);', ""])


Command = Callable[[int], str]


@dataclass
class Row:
    """Two shell commands, each made anew from the number of the round."""

    name: str
    peer_name: str
    needs: tuple[str, ...]
    ours: Command
    peer: Command


class Bench:
    def __init__(self, root: Path, warplit: Path, jobs: int) -> None:
        self.root, self.warplit, self.jobs = root, warplit, jobs

    def write(self, name: str, text: str) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def suite(self, name: str, texts: list[str], lit: bool = False) -> Path:
        for number, text in enumerate(texts):
            self.write(f"{name}/t{number}.C", text)
        if lit:
            self.write(f"{name}/lit.cfg", LIT_CFG)
        return self.root / name

    def ours(self, arguments: str, cold: bool = False) -> str:
        cache = self.root / (f"cache-{uuid.uuid4()}" if cold else "cache")
        # The driver has a cache of compiled PTX too.
        caches = f"WARPLIT_CACHE_DIR={cache} CUDA_CACHE_PATH={cache}-driver"
        return f"{caches} {self.warplit} {arguments}"

    def alone(self, make: Callable[[int], Program], cuda: bool, edited: bool) -> Command:
        """With `edited`, each round has a test that the cache has never seen."""
        return lambda n: self.ours(str(self.write("alone/t.C", make(n * edited).script(cuda))))

    def nvcc(self, make: Callable[[int], Program]) -> Command:
        return lambda n: f"nvcc -arch=native {self.write('one.cu', make(n).compiled())} && ./a.out"

    def host_rows(self) -> list[Row]:
        texts = [host_test(n).script(False) for n in range(200)]
        ours, peer = self.suite("host", texts), self.suite("host-lit", texts, lit=True)
        script = self.write("long.txt", long_script(1000))
        jobs = f"-j {self.jobs}"
        long_rows = [
            Row(
                "A 1,000-input script",
                repl,
                (repl,),
                lambda _: self.ours(f"repl < {script}"),
                lambda _, repl=repl: f"{repl} < {script}",  # type: ignore[misc]
            )
            for repl in ("cling", "clang-repl")
        ]
        return [
            Row(
                "200 host tests, cache empty",
                "lit + cling + FileCheck",
                ("lit", "cling", "FileCheck"),
                lambda _: self.ours(f"{jobs} {ours}", cold=True),
                lambda _: f"lit {jobs} {peer}",
            ),
            Row(
                "One host test, new to a warm cache",
                "cling",
                ("cling",),
                self.alone(host_test, cuda=False, edited=True),
                lambda n: f"cling --nologo < {self.write('one.C', host_test(n).script(False))}",
            ),
            *long_rows,
        ]

    def scaling_rows(self) -> list[Row]:
        few, many = (
            self.suite(f"host{count}", [host_test(n).script(False) for n in range(count)])
            for count in (100, 1000)
        )
        short, long = (self.write(f"long{n}.txt", long_script(n)) for n in (1000, 10000))
        return [
            Row(
                "Scaling: 100 host tests",
                "warplit on 1,000",
                (),
                lambda _: self.ours(f"-j {self.jobs} {few}"),
                lambda _: self.ours(f"-j {self.jobs} {many}"),
            ),
            Row(
                "Scaling: 1,000 inputs",
                "warplit on 10,000",
                (),
                lambda _: self.ours(f"repl < {short}"),
                lambda _: self.ours(f"repl < {long}"),
            ),
        ]

    def gpu_rows(self) -> list[Row]:
        programs = [kernel_test(n) for n in range(100)]
        ours = self.suite("kernels", [program.script(True) for program in programs])
        peer = self.suite("kernels-lit", [program.compiled() for program in programs], lit=True)
        run = f"--device gpu -j {self.jobs} {ours}"
        alone = [
            Row(
                f"One {name} test, {'new to a warm cache' if edited else 'run before'}",
                "nvcc, then run",
                ("nvcc",),
                self.alone(make, cuda=True, edited=edited),
                self.nvcc(make),
            )
            for name, make in (("kernel", kernel_test), ("Thrust", thrust_test))
            for edited in (False, True)
        ]
        return [
            *alone,
            Row(
                "100 kernel tests",
                "100 bare contexts",
                ("nvcc",),
                lambda _: self.ours(run),
                lambda _: f"seq 100 | xargs -P {self.jobs} -n 1 {self.bare_context()}",
            ),
            Row(
                "100 kernel tests, `--reuse-context`, cache empty",
                "lit + nvcc + FileCheck",
                ("lit", "nvcc", "FileCheck"),
                lambda _: self.ours(f"--reuse-context {run}", cold=True),
                lambda _: f"lit -j {self.jobs} {peer}",
            ),
        ]

    def bare_context(self) -> Path:
        program = self.root / "bare"
        if not program.exists():
            source = self.write("bare.cu", "int main() { return cudaFree(0); }")
            subprocess.run(["nvcc", source, "-o", program], check=True)
        return program

    def output(self, command: str) -> str:
        done = subprocess.run(
            command, shell=True, cwd=self.root, capture_output=True, text=True, check=False
        )
        if done.returncode or re.search("Unsupported|error", done.stdout + done.stderr):
            sys.exit(f"failed: {command}\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
        return done.stdout

    def seconds(self, command: str) -> float:
        start = time.perf_counter()
        self.output(command)
        return time.perf_counter() - start

    def peak_mebibytes(self, command: str) -> float:
        """The largest sum of proportional set sizes over all of the command's processes."""
        mark = uuid.uuid4().hex
        environment = {**os.environ, "BENCHMARK_MARK": mark}
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(
            command, shell=True, cwd=self.root, env=environment, stdout=quiet, stderr=quiet
        )
        peak = 0
        while process.poll() is None:
            peak = max(peak, sum(kibibytes(pid, mark) for pid in Path("/proc").glob("[0-9]*")))
            time.sleep(0.005)
        return peak / 1024

    def measure(self, row: Row, rounds: int) -> str:
        # Round 0 warms the caches, and the last is slowed by the watch on memory.
        self.output(row.ours(0))
        times = [
            (self.seconds(row.ours(n)), self.seconds(row.peer(n))) for n in range(1, rounds + 1)
        ]
        ours, peer = (statistics.median(side) for side in zip(*times, strict=True))
        memory = [
            f"{self.peak_mebibytes(side(rounds + 1)):,.0f} MiB" for side in (row.ours, row.peer)
        ]
        cells = [row.name, row.peer_name, f"{ours:.3f} s", f"{peer:.3f} s", f"{peer / ours:.2f}"]
        return "| " + " | ".join(cells + memory) + " |"


def kibibytes(process: Path, mark: str) -> int:
    try:
        if mark.encode() not in (process / "environ").read_bytes():
            return 0
        found = re.search(r"^Pss: +(\d+)", (process / "smaps_rollup").read_text(), re.MULTILINE)
    except OSError:
        return 0
    return int(found[1]) if found else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warplit", type=Path)
    parser.add_argument("--rows", default="", help="a regex that picks rows by name")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("-j", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    print("| Work | Peer | warplit | Peer | Times faster | Memory, warplit | Memory, peer |")
    print("| --- " * 7 + "|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.warplit.resolve(), arguments.j)
        for row in [*bench.host_rows(), *bench.scaling_rows(), *bench.gpu_rows()]:
            if not re.search(arguments.rows, row.name):
                continue
            if missing := [tool for tool in row.needs if not shutil.which(tool)]:
                print(f"skipped {row.name}: no {', '.join(missing)}", file=sys.stderr)
            else:
                print(bench.measure(row, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
