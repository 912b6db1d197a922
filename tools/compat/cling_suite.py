#!/usr/bin/env python3
"""Run tests of a cling checkout, unchanged and with their own lit.cfg, through warplit.

Usage: cling_suite.py WARPLIT CHECKOUT [--only LIST] [WARPLIT OPTIONS...]

LIST names one test a line, relative to the checkout's test folder. Python must have `lit`.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# What cling's build would have written.
SITE_CONFIG = """\
import lit.llvm

config.llvm_obj_root = config.cling_obj_root = {build!r}
config.llvm_tools_dir = {tools!r}
config.cling_src_root = {checkout!r}
config.target_triple = config.host_triple = "x86_64-unknown-linux-gnu"
config.shlibext = ".so"
config.cxx_standard = "17"
lit.llvm.initialize(lit_config, config)
lit_config.load_config(config, {checkout!r} + "/test/lit.cfg")
"""


def lay_out_build(build: Path, warplit: Path, checkout: Path) -> None:
    tools = build / "bin"
    tools.mkdir()
    for name in ("cling", "FileCheck", "not", "count"):
        (tools / name).symlink_to(warplit)
    for name in ("clang", "clang++"):
        # The config insists on finding one, though the CUDA tests never run it.
        if found := shutil.which(f"{name}-22") or shutil.which(name) or shutil.which("echo"):
            (tools / name).symlink_to(found)
    (build / "test").mkdir()
    site = SITE_CONFIG.format(build=str(build), tools=str(tools), checkout=str(checkout))
    (build / "test/lit.site.cfg").write_text(site)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warplit", type=Path)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--only", type=Path)
    arguments, rest = parser.parse_known_args()
    if arguments.only:
        names = "|".join(map(re.escape, arguments.only.read_text().split()))
        rest += ["--filter", f":: ({names})$"]
    with tempfile.TemporaryDirectory() as folder:
        build, warplit = Path(folder), arguments.warplit.resolve()
        lay_out_build(build, warplit, arguments.checkout.resolve())
        environment = {"WARPLIT_PYTHON": sys.executable, **os.environ}
        command = [str(warplit), str(build / "test"), *rest]
        return subprocess.run(command, env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
