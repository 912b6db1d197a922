#!/usr/bin/env python3
"""Run many tests at -j 64, and report the runner's memory, descriptors and leftover processes.

Usage: many_tests.py WARPLIT

Every test starts a process in the background and prints; one in ten fails.
"""

import contextlib
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# An argument that only this benchmark's background processes have.
NAP = "987.654"


def survivors() -> int:
    count = 0
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            count += path.read_bytes() == f"sleep\0{NAP}\0".encode()
    return count


def run(warplit: str, folder: Path, tests: int, output_bytes: int) -> None:
    for index in range(tests):
        command = f"sleep {NAP} >/dev/null 2>&1 & head -c {output_bytes} {folder}/data"
        (folder / f"{index}.C").write_text(f"RUN: sh -c '{command}; exit {int(index % 10 == 0)}'\n")
    (folder / "data").write_text(("x" * 99 + "\n") * (output_bytes // 100))
    reports = ["-o", f"{folder}/r.json", f"--xunit-xml-output={folder}/r.xml"]
    arguments = [warplit, str(folder), "-j64", "--skip-test-time-recording", *reports]
    started = time.perf_counter()
    child = subprocess.Popen(arguments, stdout=subprocess.DEVNULL)
    peak_kib = descriptors = last_descriptors = 0
    while child.poll() is None:
        with contextlib.suppress(OSError):
            status = Path(f"/proc/{child.pid}/status").read_text()
            if peak := re.search(r"VmHWM:\s+(\d+)", status):
                last_descriptors = (
                    len(list(Path(f"/proc/{child.pid}/fd").iterdir())) or last_descriptors
                )
                peak_kib, descriptors = int(peak[1]), max(descriptors, last_descriptors)
        time.sleep(0.02)
    wall = time.perf_counter() - started
    codes = [test["code"] for test in json.loads((folder / "r.json").read_text())["tests"]]
    if (codes.count("PASS"), codes.count("FAIL")) != (tests * 9 // 10, tests // 10):
        sys.exit("the verdicts are wrong")
    print(
        f"| {tests:,} | {output_bytes:,} bytes | {wall:.1f} s | {peak_kib / 1024:.0f} MiB "
        f"| {descriptors} | {last_descriptors} | {survivors()} |",
        flush=True,
    )


def main(warplit: str) -> None:
    print(
        "| Tests | Output of each | Time | Peak memory "
        "| Descriptors, peak | At the end | Processes left |"
    )
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for tests, output_bytes in (
        (1_000, 100),
        (10_000, 100),
        (10_000, 100_000),
        (10_000, 1_000_000),
    ):
        with tempfile.TemporaryDirectory() as folder:
            run(warplit, Path(folder), tests, output_bytes)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
