#!/usr/bin/env python3
"""Run lit suites with lit and with warplit, and list the tests whose results differ.

Usage: lit_suites.py WARPLIT SUITE... [-- OPTIONS FOR BOTH]

Run it with a Python that has the `lit` package. lit writes into the suites: give it copies.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# lit 23 refuses `ShTest(True)`, and the published suites are older than that.
LIT = """
import lit.formats, lit.main
def init(self, execute_external=False, *args, original=lit.formats.ShTest.__init__, **more):
    original(self, False, *args, **more)
    self.execute_external = execute_external
lit.formats.ShTest.__init__ = init
lit.main.main()
"""


def results(command: list[str]) -> dict[str, str]:
    """Return each test's result code, or nothing if the suite does not load."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        environment = {**os.environ, "WARPLIT_PYTHON": sys.executable}
        command = [*command, "-o", str(report)]
        subprocess.run(command, env=environment, capture_output=True, check=False)
        tests = json.loads(report.read_text())["tests"] if report.exists() else []
    return {test["name"]: test["code"] for test in tests}


def main(arguments: list[str]) -> None:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    (warplit, *suites), options = arguments[:end], arguments[end + 1 :]
    same = total = 0
    for suite in suites:
        ours = results([warplit, suite, *options])
        theirs = results([sys.executable, "-c", LIT, suite, *options])
        if not ours and not theirs:
            print(f"{suite}: neither runs it")
        for name in sorted(ours.keys() | theirs.keys()):
            total += 1
            if ours.get(name) == theirs.get(name):
                same += 1
            else:
                print(f"{suite}: {name}: lit {theirs.get(name)}, warplit {ours.get(name)}")
    print(f"{same} of {total} tests have the same result")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(sys.argv[1:])
