#!/usr/bin/env python3
"""Compare our FileCheck and -verify verdicts with LLVM 22's, on other projects' tests.

    verdicts.py filecheck CHECKOUT   a checkout of mull-project/FileCheck.py
    verdicts.py verify CHECKOUT      a checkout of llvm-mirror/clang

Every RUN line is run with a stand-in for the tool under test. The stand-in runs ours and LLVM's on
the same arguments and input, and logs both exit statuses. What a test itself expects is ignored,
since it was written for another version. Exits with 1 if any two statuses differ.
"""

import argparse
import collections
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

STAND_IN = """\
#!/bin/bash
case " $* " in {wanted}) ;; *) exec {llvm} "$@" ;; esac
input=$(mktemp -p {scratch})
cat > "$input"
{ours} "$@" < "$input" > /dev/null 2>&1
ours=$?
{llvm} "$@" < "$input"
llvm=$?
echo "$ours $llvm $*" >> {scratch}/log
exit $llvm
"""


@dataclass(frozen=True)
class Suite:
    tests: list[Path]
    ours: list[str]
    llvm: list[str]
    # A shell pattern for the command lines to compare.
    wanted: str
    # The substitutions that name the tool under test, and the others.
    tool_names: list[str]
    substitutions: dict[str, str]
    # Whether exit statuses 1 and 2 are the same verdict.
    pass_or_fail: bool = False


def filecheck_suite(checkout: Path, binaries: Path, llvm: Path) -> Suite:
    root = checkout / "tests/integration"
    return Suite(
        tests=sorted(path for path in root.rglob("*") if path.suffix in {".itest", ".c"}),
        ours=[str(binaries / "warplit-filecheck")],
        llvm=[str(llvm / "FileCheck")],
        wanted="*",
        tool_names=["%FILECHECK_EXEC", "%FILECHECK_TESTER_EXEC"],
        substitutions={
            "%cat": "cat",
            "%expect_exit": shlex.join([sys.executable, str(root / "tools/expect_exit.py")]),
            "%printf": shlex.join([sys.executable, str(root / "tools/printf.py")]),
        },
    )


def verify_suite(checkout: Path, binaries: Path, llvm: Path) -> Suite:
    root = checkout / "test"
    clang = str(llvm / "clang")
    resources = subprocess.check_output([clang, "-print-resource-dir"], text=True).strip()
    flags = ["-cc1", "-internal-isystem", f"{resources}/include", "-nostdsysteminc"]
    return Suite(
        tests=sorted([*root.glob("SemaCUDA/*.*"), *root.glob("Frontend/verify*")]),
        ours=[str(binaries / "warplit"), "repl", *flags],
        llvm=[clang, *flags],
        wanted='*" -verify"*',
        tool_names=["%clang_cc1"],
        substitutions={"not ": "", "FileCheck": "cat > /dev/null #"},
        pass_or_fail=True,
    )


def run_lines(test: Path) -> Iterator[str]:
    pending = ""
    for line in re.findall(r"RUN:(.*)", test.read_text(errors="replace")):
        pending += line.strip()
        if pending.endswith("\\"):
            pending = pending[:-1] + " "
        else:
            yield pending
            pending = ""


def statuses(suite: Suite, scratch: Path) -> list[tuple[str, str, str]]:
    """Run the suite, and return our status, LLVM's and the arguments of each command."""
    stand_in = scratch / "stand-in"
    stand_in.write_text(
        STAND_IN.format(
            wanted=suite.wanted,
            ours=shlex.join(suite.ours),
            llvm=shlex.join(suite.llvm),
            scratch=shlex.quote(str(scratch)),
        )
    )
    stand_in.chmod(0o755)
    (scratch / "log").touch()
    for test in suite.tests:
        paths = {"%s": test, "%S": test.parent, "%t": scratch / "temporary"}
        paths |= dict.fromkeys(suite.tool_names, stand_in)
        table = suite.substitutions | {name: str(path) for name, path in paths.items()}
        for command in run_lines(test):
            for name, value in table.items():
                command = command.replace(name, value)
            subprocess.run(
                ["bash", "-c", command], cwd=scratch, input=b"", capture_output=True, check=False
            )
    rows = (line.split(" ", 2) for line in (scratch / "log").read_text().splitlines())
    # Clang exits with 1 on a bad flag, and warplit with 2. A crash stays a difference.
    same = {"2": "1"} if suite.pass_or_fail else {}
    return [(same.get(ours, ours), llvm, arguments) for ours, llvm, arguments in rows]


def main() -> int:
    suites = {"filecheck": filecheck_suite, "verify": verify_suite}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite", choices=suites)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--binaries", type=Path, default=Path("target/debug"))
    parser.add_argument("--llvm", type=Path, default=Path("/usr/lib/llvm-22/bin"))
    options = parser.parse_args()
    folders = (folder.resolve() for folder in (options.checkout, options.binaries, options.llvm))
    suite = suites[options.suite](*folders)
    with tempfile.TemporaryDirectory() as scratch:
        rows = statuses(suite, Path(scratch))
    if not rows:
        parser.error(f"no test in {options.checkout} ran the tool")
    different = [row for row in rows if row[0] != row[1]]
    for ours, llvm, arguments in different:
        print(f"ours {ours}, LLVM {llvm}: {arguments}")
    by_status = sorted(collections.Counter(llvm for _, llvm, _ in rows).items())
    print(
        f"{len(rows) - len(different)} of {len(rows)} commands agree, in {len(suite.tests)} files"
    )
    print(", ".join(f"LLVM exited with {status} on {count}" for status, count in by_status))
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())
