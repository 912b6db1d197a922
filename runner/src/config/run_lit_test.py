"""Run one test of a lit format other than ShTest, and print its output.

Usage: run_lit_test.py VERDICT_FILE EXEC_ROOT NAME [--xfail] [--xfail-not]

The environment is the test's. The verdict is lit's result code and a reason, as JSON.
"""

import json
import os
import pickle
import sys
from typing import Any

from evaluate_lit import SAVED_RUN, Entry, accept_old_spellings, find_tests, module

# A format may define codes of its own.
KNOWN_CODES = "PASS FLAKYPASS XFAIL UNSUPPORTED SKIPPED EXCLUDED UNRESOLVED TIMEOUT FAIL XPASS"


def load() -> tuple[Any, list[Entry]]:
    with open(os.path.join(os.path.dirname(__file__), SAVED_RUN), "rb") as file:
        request, sys.path[:], environment, tests = pickle.load(file)
    os.environ.clear()
    os.environ.update(environment)
    accept_old_spellings()
    try:
        saved: tuple[Any, list[Entry]] = pickle.loads(tests)
    except (EOFError, ImportError, AttributeError):
        # What a config itself defines, such as a class, exists only once it has run again.
        return find_tests({**request, "quiet": True})
    return saved


def execute(test: Any, lit_config: Any) -> Any:
    result = test.config.test_format.execute(test, lit_config)
    test.setResult(module("Test").Result(*result) if isinstance(result, tuple) else result)
    return test.result


def execute_gtest_case(test: Any, case: str, lit_config: Any, report: str) -> Any:
    test.gtest_json_file = report
    test.config.environment["GTEST_FILTER"] = case
    for name in ("GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX"):
        os.environ.pop(name, None)
    whole = execute(test, lit_config)
    if whole.code.name not in ("PASS", "XPASS"):
        return whole
    with open(report, encoding="utf-8") as file:
        cases = [case for suite in json.load(file)["testsuites"] for case in suite["testsuite"]]
    if not cases:
        return module("Test").Result(module("Test").UNRESOLVED, f"the program did not run {case}")
    if cases[0]["result"] == "SKIPPED":
        reasons = [skip["message"] for skip in cases[0].get("skipped", [])]
        why = " ".join(["GTEST_SKIP", *reasons]).replace("\n", " ")
        return module("Test").Result(module("Test").SKIPPED, why)
    return whole


def main() -> None:
    verdict_file, exec_root, name, *flags = sys.argv[1:]
    environment = dict(os.environ)
    lit_config, entries = load()
    test, case = next(
        (test, case)
        for test, path, case in entries
        if (str(test.suite.exec_root), f"{test.suite.name} :: {path}") == (exec_root, name)
    )
    # Python sets this one for itself.
    if "LC_CTYPE" not in test.config.environment:
        environment.pop("LC_CTYPE", None)
    test.config.environment.update(environment)
    # warplit keeps the time.
    test.config.maxIndividualTestTime = lit_config.maxIndividualTestTime = 0
    test.xfails += ["*"] * ("--xfail" in flags)
    test.xfail_not = "--xfail-not" in flags
    if case:
        result = execute_gtest_case(test, case, lit_config, verdict_file + ".gtest")
    else:
        result = execute(test, lit_config)
    code, output = result.code.name, str(result.output or "")
    if code not in KNOWN_CODES.split():
        code = "FAIL" if result.code.isFailure else "PASS"
    sys.stdout.buffer.write(output.encode(errors="replace"))
    with open(verdict_file, "w", encoding="utf-8") as file:
        json.dump([code, output.strip().partition("\n")[0]], file)


if __name__ == "__main__":
    main()
