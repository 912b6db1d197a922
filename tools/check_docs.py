#!/usr/bin/env python3
"""Run the examples in Markdown files.

Usage: check_docs.py WARPLIT PAGE... [-- OPTIONS FOR EACH RUN]

- A block with a `// RUN:` line and some code is a test, and must not fail.
- A `toml` block is a `warplit.toml`, and must load.
- Each `warplit` command in a `sh` or `console` block must have options that warplit accepts.

A comment on the line before a block changes that. `<!-- fails -->` is a test that must fail, and
`<!-- file: NAME -->` saves the block under that name, beside the page's tests.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

BLOCK = re.compile(
    r"^(?: *<!-- (?P<mark>.*) -->\n)?(?P<indent> *)```(?P<language>.*)\n(?P<text>(?s:.*?))^ *```$",
    re.MULTILINE,
)
COMMAND = re.compile(r"^(?:\$ )?warplit ([^|<>&;\n]*?)(?:\s+\d?[|<>&;].*)?$", re.MULTILINE)


@dataclass
class Example:
    line: int
    arguments: list[str]
    status: int = 0


def save(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def examples(page: str, folder: Path, options: list[str]) -> Iterator[Example]:
    """Write the page's examples into `folder`, and give the command line that checks each."""
    configs = Path("configs")
    for block in BLOCK.finditer(page):
        line = page.count("\n", 0, block.start("language")) + 1
        text = re.sub(f"(?m)^{block['indent']}", "", block["text"])
        mark = block["mark"] or ""
        if mark.startswith("file: "):
            save(folder / mark.removeprefix("file: "), text)
        if "// RUN:" in text and block["language"] in ("c", "cpp", "c++", "cuda"):
            if re.search(r"(?m)^\s*[^/\s]", text):
                save(folder / f"line-{line}.C", text)
                yield Example(line, [*options, f"line-{line}.C"], int(mark == "fails"))
        elif block["language"] == "toml":
            # A block with no name of its own is for a folder inside the page's last suite.
            is_suite = re.search(r"(?m)^name\b", text)
            configs = (Path("configs") if is_suite else configs) / str(line)
            save(folder / configs / "warplit.toml", text)
            save(folder / configs / "any.C", "// RUN: true\n")
            yield Example(line, ["--show-tests", str(configs / "any.C")])
        elif block["language"] in ("sh", "console"):
            for command in COMMAND.findall(text.replace("\\\n", " ")):
                # What follows `--` is for a program that warplit runs.
                words = [*shlex.split(command, comments=True), "--"]
                yield Example(line, [*words[: words.index("--")], "--help"])


def check(warplit: Path, page: Path, options: list[str]) -> Iterator[bool]:
    with tempfile.TemporaryDirectory() as folder:
        for example in list(examples(page.read_text("utf-8"), Path(folder), options)):
            run = subprocess.run(
                [warplit, *example.arguments], cwd=folder, input=b"", capture_output=True
            )
            output = (run.stdout + run.stderr).decode("utf-8", "replace")
            if run.returncode != example.status:
                command = shlex.join(["warplit", *example.arguments])
                print(f"{page}:{example.line}: `{command}` exited with {run.returncode}\n{output}")
            elif re.search(r"(?m)^UNSUPPORTED: ", output):
                print(f"{page}:{example.line}: not run on this machine\n{output}")
            yield run.returncode == example.status


def main() -> int:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    if split < 3:
        sys.exit(__doc__)
    warplit, *pages = map(Path, sys.argv[1:split])
    options = sys.argv[split + 1 :]
    results = [good for page in pages for good in check(warplit.resolve(), page, options)]
    print(f"{sum(results)} of {len(results)} examples hold")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
