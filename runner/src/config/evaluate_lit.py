"""Evaluate lit configs with the `lit` package, and print their tests as JSON.

warplit runs this once per run, as `python -c SOURCE`, with a JSON request on stdin.
"""

import importlib
import inspect
import json
import os
import pickle
import subprocess
import sys
from typing import Any

LIT_IS_MISSING = 3
SAVED_RUN = "run.pickle"

# One of lit's tests, its path in the suite, and the GoogleTest case that it stands for, or "".
Entry = tuple[Any, str, str]


def module(name: str) -> Any:
    return importlib.import_module(f"lit.{name}")


def accept_old_spellings() -> None:
    """Restore what recent versions of lit dropped, so that older configs load."""
    sh_test = module("formats").ShTest
    original = sh_test.__init__

    def init(self: Any, execute_external: object = False, *args: Any, **kwargs: Any) -> None:
        original(self, False, *args, **kwargs)
        self.execute_external = execute_external

    def set_timeout(self: Any, seconds: int | None) -> None:
        self.suite_timeout = seconds

    sh_test.__init__ = init
    lit_config = module("LitConfig").LitConfig
    lit_config.quiet = False
    lit_config.suite_timeout = None
    lit_config.maxIndividualTestTime = property(lambda self: self.suite_timeout or 0, set_timeout)
    lit_config.maxIndividualTestTimeIsSupported = (True, "")
    dropped = {
        "to_bytes": lambda text: text if isinstance(text, bytes) else text.encode(),
        "to_string": lambda text: text.decode() if isinstance(text, bytes) else text,
        "is_string": lambda value: isinstance(value, str),
        "mkdir_p": lambda path: os.makedirs(path, exist_ok=True),
    }
    for name, function in dropped.items():
        vars(module("util")).setdefault(name, function)


def keep_timeouts_per_suite(lit_config: Any) -> None:
    """An old config sets its timeout on `lit_config`: move it to the config that set it."""
    testing_config = module("TestingConfig").TestingConfig

    def finish(self: Any, _: Any, original: Any = testing_config.finish) -> None:
        timeout = lit_config.suite_timeout or getattr(self, "maxIndividualTestTime", 0)
        self.maxIndividualTestTime = lit_config.suite_timeout = 0
        original(self, lit_config)
        self.maxIndividualTestTime = timeout

    testing_config.finish = finish


def make_lit_config(request: dict[str, Any]) -> Any:
    constructor = module("LitConfig").LitConfig
    arguments = {
        "progname": "warplit",
        "path": request["path"],
        "quiet": request["quiet"],
        "diagnostic_level": "error" if request["quiet"] else "note",
        "useValgrind": False,
        "valgrindLeakCheck": False,
        "valgrindArgs": [],
        "noExecute": False,
        "debug": False,
        "isWindows": False,
        "order": "smart",
        "gtest_sharding": True,
        "params": request["params"],
        "config_prefix": request["prefix"],
    }
    # The parameters differ between versions of lit.
    known = inspect.signature(constructor).parameters
    return constructor(**{name: value for name, value in arguments.items() if name in known})


def list_gtest_cases() -> dict[str, list[str]]:
    """Make the GoogleTest format give one shard a program, and note each program's cases.

    lit names the cases only once they have run, and warplit schedules them one by one.
    """
    cases: dict[str, list[str]] = {}

    def get_num_tests(self: Any, path: str, lit_config: Any, config: Any) -> int | None:
        command = self.prepareCmd([path, "--gtest_list_tests", "--gtest_filter=-*DISABLED_*"])
        listing = subprocess.run(command, env=config.environment, stdout=subprocess.PIPE)
        if listing.returncode != 0:
            lit_config.warning(f"{path} --gtest_list_tests exited with {listing.returncode}")
            return None
        suite, cases[path] = "", []
        for line in listing.stdout.decode(errors="replace").splitlines():
            name = line.partition("#")[0].strip()
            if line.startswith("  ") and suite:
                cases[path].append(suite + name)
            elif name.endswith("."):
                suite = name
        return min(len(cases[path]), 1)

    module("formats").GoogleTest.get_num_tests = get_num_tests
    return cases


def find_tests(request: dict[str, Any]) -> tuple[Any, list[Entry]]:
    lit_config = make_lit_config(request)
    keep_timeouts_per_suite(lit_config)
    cases = list_gtest_cases()
    find = module("discovery").find_tests_for_inputs
    older = [False] * (len(inspect.signature(find).parameters) - 2)
    entries = []
    for test in find(lit_config, request["inputs"], *older):
        if getattr(test, "gtest_json_file", None) and test.file_path in cases:
            for case in cases[test.file_path]:
                path = (*test.path_in_suite[:-2], *case.split(".", 1))
                entries.append((test, "/".join(path), case))
        else:
            entries.append((test, "/".join(test.path_in_suite), ""))
    return lit_config, entries


def is_sh_test(config: Any) -> bool:
    return getattr(type(config.test_format), "execute", None) is module("formats").ShTest.execute


def save_run(request: dict[str, Any], lit_config: Any, entries: list[Entry]) -> None:
    """Save what `run_lit_test.py` needs, so that it need not load the configs for each test."""
    try:
        tests = pickle.dumps((lit_config, entries))
    except (pickle.PicklingError, AttributeError, TypeError):
        tests = b""
    with open(os.path.join(request["folder"], SAVED_RUN), "wb") as file:
        pickle.dump((request, sys.path, dict(os.environ), tests), file)


def describe_config(config: Any) -> dict[str, Any]:
    form = config.test_format
    captures = module("TestingConfig").SubstituteCaptures
    substitutions = [*getattr(form, "extra_substitutions", []), *config.substitutions]
    return {
        "format": None if is_sh_test(config) else type(form).__name__,
        "bash": bool(getattr(form, "execute_external", False)),
        "preamble": list(getattr(form, "preamble_commands", [])),
        "substitutions": [
            (getattr(pattern, "pattern", pattern), str(value), isinstance(value, captures))
            for pattern, value in substitutions
        ],
        "recursion_limit": config.recursiveExpansionLimit,
        "features": [str(feature) for feature in config.available_features],
        "limit_to_features": list(config.limit_to_features),
        "unsupported": bool(config.unsupported),
        "environment": {name: str(value) for name, value in config.environment.items()},
        "timeout": config.maxIndividualTestTime or None,
        "retries": getattr(config, "test_retry_attempts", None),
        "pipefail": bool(config.pipefail),
    }


def describe(entries: list[Entry], lit_config: Any) -> dict[str, Any]:
    suites: dict[Any, int] = {}
    configs: dict[tuple[Any, Any], int] = {}
    rows = []
    for test, path, _ in entries:
        group = test.config.parallelism_group
        group = group(test) if callable(group) else group
        suite = suites.setdefault(test.suite, len(suites))
        config = configs.setdefault((test.config, group), len(configs))
        rows.append((suite, config, path))
    return {
        "python": sys.executable,
        "suites": [(suite.name, str(suite.source_root), str(suite.exec_root)) for suite in suites],
        "configs": [{**describe_config(config), "group": group} for config, group in configs],
        "groups": {name: limit for name, limit in lit_config.parallelism_groups.items() if limit},
        "tests": rows,
    }


def main() -> None:
    # Configs print, and so do the programs they start: keep stdout for the answer.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.dont_write_bytecode = True
    if "" in sys.path:
        sys.path.remove("")
    request = json.load(sys.stdin)
    try:
        module("discovery")
    except ImportError:
        sys.exit(LIT_IS_MISSING)
    accept_old_spellings()
    lit_config, entries = find_tests(request)
    others = [entry for entry in entries if not is_sh_test(entry[0].config)]
    if others:
        save_run(request, lit_config, others)
    with answer:
        answer.write(json.dumps(describe(entries, lit_config)))


if __name__ == "__main__":
    main()
