#!/usr/bin/env python3
"""Print the licences of the crates that warplit's binaries are built from, each text once."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], text=True)


def license_texts(folder: Path) -> list[str]:
    starts = ("LICEN", "UNLICENSE", "COPYING", "COPYRIGHT", "NOTICE")
    files = (path for path in sorted(folder.iterdir()) if path.name.upper().startswith(starts))
    return [path.read_text("utf-8", "replace").strip() for path in files if path.is_file()]


def main() -> None:
    tree = cargo("tree", "--package=warplit", "--edges=normal", "--prefix=none")
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(cargo("metadata", "--format-version=1", "--filter-platform=host-tuple"))
    users = defaultdict(list)
    print("The Rust standard library: MIT OR Apache-2.0")
    for crate in metadata["packages"]:
        name = f"{crate['name']} v{crate['version']}"
        if crate["source"] and name in linked:
            print(f"{name}: {crate['license']}")
            for text in license_texts(Path(crate["manifest_path"]).parent):
                users[text].append(name)
    for text, names in users.items():
        print("", "=" * 80, *names, "=" * 80, "", text, sep="\n")


if __name__ == "__main__":
    main()
