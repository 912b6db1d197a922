#!/usr/bin/env python3
"""Time warplit-filecheck beside LLVM's FileCheck on the workloads of tools/workloads.py.

The two run in turns. Times are medians and include start-up; memory is the peak resident size.
Exits with 1 if a status is wrong or a target is missed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

# How many times faster than LLVM a workload must be. The others must be no slower.
SPEED_UPS = {"regex": 5, "captures": 5, "numeric": 5, "dag-20000": 5}
# Quick workloads get more rounds, up to this many seconds or this many rounds.
SECONDS_PER_WORKLOAD = 2.0
MAX_ROUNDS = 200


@dataclass(frozen=True)
class Sample:
    wall: float
    cpu: float


def run(command: list[str], workload: Path) -> Sample:
    """Run `command check ARGS < input`, and insist on the workload's exit status."""
    arguments = (workload / "args").read_text().splitlines()
    with (workload / "input").open("rb") as stdin:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*command, "check", *arguments], cwd=workload, stdin=stdin, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    expected = int((workload / "exit").read_text())
    if process.returncode != expected:
        sys.exit(f"{workload.name}: {command[-1]} exited with {process.returncode}, not {expected}")
    return Sample(wall, usage.ru_utime + usage.ru_stime)


def peak_megabytes(program: str, workload: Path) -> float:
    """Ask GNU time, since a child of this process inherits Python's own peak."""
    with tempfile.NamedTemporaryFile("r") as report:
        run(["time", "--quiet", "--format=%M", f"--output={report.name}", program], workload)
        return int(report.read()) / 1024


def median(samples: list[Sample]) -> Sample:
    return Sample(
        statistics.median(sample.wall for sample in samples),
        statistics.median(sample.cpu for sample in samples),
    )


def compare(ours: str, llvm: str, workload: Path, min_rounds: int) -> bool:
    """Print one row of the table, and return whether it meets the targets."""
    our_peak, llvm_peak = peak_megabytes(ours, workload), peak_megabytes(llvm, workload)
    rounds: list[tuple[Sample, Sample]] = []
    deadline = time.monotonic() + SECONDS_PER_WORKLOAD
    while len(rounds) < min_rounds or (time.monotonic() < deadline and len(rounds) < MAX_ROUNDS):
        rounds.append((run([ours], workload), run([llvm], workload)))
    mine, theirs = median([pair[0] for pair in rounds]), median([pair[1] for pair in rounds])
    speed_up = theirs.wall / mine.wall
    met = speed_up >= SPEED_UPS.get(workload.name, 1) and our_peak <= llvm_peak
    print(
        f"| {workload.name} | {mine.wall * 1000:,.1f} | {theirs.wall * 1000:,.1f} "
        f"| {speed_up:,.1f} | {theirs.cpu / mine.cpu:,.1f} | {our_peak:.0f} | {llvm_peak:.0f} |"
        f"{'' if met else ' MISSED'}",
        flush=True,
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="where tools/workloads.py wrote")
    parser.add_argument("names", nargs="*", help="the workloads to run (default: all)")
    parser.add_argument("--ours", type=Path, default=Path("target/release/warplit-filecheck"))
    parser.add_argument("--llvm", type=Path, default=Path("/usr/lib/llvm-22/bin/FileCheck"))
    parser.add_argument("--rounds", type=int, default=5, help="the least number of rounds")
    options = parser.parse_args()
    names = options.names or sorted(path.parent.name for path in options.directory.glob("*/check"))
    if not names:
        parser.error(f"no workloads in {options.directory}; run tools/workloads.py on it first")
    print("| Workload | ms | LLVM ms | Speed-up | In CPU time | MB | LLVM MB |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    ours, llvm = str(options.ours.resolve()), str(options.llvm.resolve())
    results = [compare(ours, llvm, options.directory / name, options.rounds) for name in names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
