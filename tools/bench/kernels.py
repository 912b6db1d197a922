#!/usr/bin/env python3
"""Time the kernels of kernels.cu in a script and as nvcc -O3 builds them, in turns, on a GPU."""

import argparse
import subprocess
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().with_suffix(".cu")


def times(command: list[str], script: str = "") -> dict[str, float]:
    done = subprocess.run(command, input=script, stdout=subprocess.PIPE, text=True, check=True)
    return {name: float(ms) for name, ms in map(str.split, done.stdout.splitlines())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warplit")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/kernels"
        subprocess.run(["nvcc", "-O3", "-arch=native", SOURCE, "-o", program], check=True)
        ours, peers = [], []
        for _ in range(args.rounds):
            script = f'.L "{SOURCE}"\nmain();\n'
            ours.append(times([args.warplit, "repl", "-x", "cuda", "--device=gpu", "-O3"], script))
            peers.append(times([program]))
    print("| Work | `nvcc -O3` | warplit | Times as long |\n| --- | --- | --- | --- |")
    for name in peers[0]:
        own, peer = (min(run[name] for run in runs) for runs in (ours, peers))
        print(f"| `{name}` | {peer:.2f} ms | {own:.2f} ms | {own / peer:.2f} |")


if __name__ == "__main__":
    main()
