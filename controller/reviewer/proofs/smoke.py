"""Makes a smoke test: one at the same path that asserts nothing.

A test that shows nothing may be a poor one. If its smoke test does no better, the fault lies with
the command, the sandbox's dependencies or the change, and a better test would not have helped.
"""

import ast
import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from controller.reviewer.proofs.control import SCRIPT_SUFFIXES
from controller.reviewer.proofs.rules import Outcome, Verdict
from controller.reviewer.proofs.testfile import TestFile

# pytest runs a TestCase too.
_PYTHON = "import unittest\nclass TestSmoke(unittest.TestCase):\n    def test_smoke(self): pass\n"
_SCRIPT = 'import("node:test").then(({ test }) => test("smoke", () => {}));\n'
_GO = 'import "testing"\n\nfunc TestPullwardenSmoke(*testing.T) {}\n'


def smoke_test_for(test: TestFile, paths: Collection[str]) -> TestFile:
    """In Python it imports what the test imports of the project, whose files are `paths`."""
    if test.path.endswith(".py"):
        modules = sorted(set(_imported(test.text)).intersection(_modules(paths)))
        return TestFile(test.path, "".join(f"import {it}\n" for it in modules) + _PYTHON)
    if test.path.endswith(".go"):
        package = re.search(r"^package \w+", test.text, re.MULTILINE)
        return TestFile(test.path, f"{package[0] if package else 'package main'}\n\n{_GO}")
    return TestFile(test.path, _SCRIPT if test.path.endswith(SCRIPT_SUFFIXES) else "exit 0;\n")


def shows_runner_works(test: TestFile, outcome: Outcome) -> bool:
    """Elsewhere we cannot write a test that every runner passes, so any verdict will do."""
    must_pass = test.path.endswith((".py", ".go", ".sh"))
    return outcome is Verdict.PASSED or (outcome is Verdict.FAILED and not must_pass)


def _imported(source: str) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, RecursionError, MemoryError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (it.name for it in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield from (node.module, *(f"{node.module}.{it.name}" for it in node.names))


def _modules(paths: Collection[str]) -> Iterator[str]:
    """Each name that a file could be imported by, from a folder that is not itself a package."""
    for path in (it for it in paths if it.endswith(".py")):
        parts = PurePosixPath(path.removesuffix(".py").removesuffix("/__init__")).parts
        for start in range(len(parts)):
            if not start or "/".join((*parts[:start], "__init__.py")) not in paths:
                yield ".".join(parts[start:])
