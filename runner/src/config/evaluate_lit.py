"""Evaluate lit configs with the `lit` package, and print their tests as JSON.

warplit runs this once per run, as `python -c SOURCE`, with a JSON request on stdin.
"""

import importlib
import inspect
import json
import os
import sys
from typing import Any

LIT_IS_MISSING = 3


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
        "params": request["params"],
        "config_prefix": request["prefix"],
    }
    # The parameters differ between versions of lit.
    known = inspect.signature(constructor).parameters
    return constructor(**{name: value for name, value in arguments.items() if name in known})


def describe_config(config: Any) -> dict[str, Any]:
    form = config.test_format
    is_sh_test = getattr(type(form), "execute", None) is module("formats").ShTest.execute
    captures = module("TestingConfig").SubstituteCaptures
    substitutions = [*getattr(form, "extra_substitutions", []), *config.substitutions]
    return {
        "refused_format": None if is_sh_test else type(form).__name__,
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


def describe(tests: list[Any], lit_config: Any) -> dict[str, Any]:
    suites: dict[Any, int] = {}
    configs: dict[tuple[Any, Any], int] = {}
    rows = []
    for test in tests:
        group = test.config.parallelism_group
        group = group(test) if callable(group) else group
        suite = suites.setdefault(test.suite, len(suites))
        config = configs.setdefault((test.config, group), len(configs))
        rows.append((suite, config, "/".join(test.path_in_suite)))
    return {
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
        discovery = module("discovery")
    except ImportError:
        sys.exit(LIT_IS_MISSING)
    accept_old_spellings()
    lit_config = make_lit_config(request)
    keep_timeouts_per_suite(lit_config)
    find = discovery.find_tests_for_inputs
    older = [False] * (len(inspect.signature(find).parameters) - 2)
    with answer:
        answer.write(json.dumps(describe(find(lit_config, request["inputs"], *older), lit_config)))


if __name__ == "__main__":
    main()
