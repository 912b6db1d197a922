#!/usr/bin/env python3
"""Time warplit beside lit on the lit workloads, taking turns, and print a Markdown table.

Usage: lit.py WARPLIT WORKLOADS [RUNS]

WORKLOADS is a folder that tools/workloads.py wrote. `lit` and LLVM's `FileCheck` must be on PATH.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(program: str, suite: Path) -> tuple[float, float]:
    """Return the wall and CPU seconds of one run, in which every test must pass."""
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        child = subprocess.Popen([program, str(suite)], stdout=output)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        output.seek(0)
        if status != 0 or not re.search(r"Passed: 1000 ", output.read()):
            sys.exit(f"{program} did not pass all of {suite}")
    return wall, usage.ru_utime + usage.ru_stime


def main(warplit: str, workloads: Path, runs: int) -> None:
    print("| Workload | lit | warplit | Times faster | CPU time, lit | CPU time, warplit |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in ("lit-direct", "lit-internal", "lit-external", "lit-noop"):
        rounds = [
            [measure(tool, workloads / name) for tool in ("lit", warplit)] for _ in range(runs)
        ]
        (their_wall, their_cpu), (our_wall, our_cpu) = (
            [statistics.median(column) for column in zip(*tool, strict=True)]
            for tool in zip(*rounds, strict=True)
        )
        print(
            f"| `{name}` | {their_wall:.2f} s | {our_wall:.3f} s | {their_wall / our_wall:.1f} "
            f"| {their_cpu:.2f} s | {our_cpu:.3f} s |",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) == 4 else 3)
