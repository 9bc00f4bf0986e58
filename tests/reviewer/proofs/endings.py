"""For each runner: a small project, the ways to call it, and tests that end in each way."""

from controller.domain.proof import Doubt
from controller.reviewer.proofs.rules import Verdict

PASSED, FAILED = Verdict
NOT_LOADED, SKIPPED = Doubt.NOT_LOADED, Doubt.SKIPPED
KILLED, TIMED_OUT = Doubt.KILLED, Doubt.TIMED_OUT

PROJECT = {
    "price.py": "def total(): return 3\n",
    "price.js": "exports.total = () => 3;\n",
    "package.json": '{"scripts": {"test": "node --test", "lost": "jest"}}',
    "go.mod": "module shop\n\ngo 1.21\n",
    "price/price.go": "package price\n\nfunc Total() int { return 3 }\n",
    "price/old_test.go": (
        'package price\n\nimport "testing"\n\nfunc TestTotalOld(t *testing.T) { t.Fail() }\n'
    ),
    "Makefile": (
        "py:\n\t@python -m pytest $(FILE)\n"
        "js:\n\t@node --test $(FILE)\n"
        "go:\n\t@go test -vet=off $(DIR)\n"
        "sh:\n\t@sh $(FILE)\n"
        "lost:\n\t@jest $(FILE)\n"
    ),
}

PYTEST_COMMANDS = (
    "python -m pytest {path}",
    "python -m pytest -q --color=yes '{path}'",
    'python -m pytest -vv --tb=short "{path}"',
    "python -m pytest -qq {path}",
    "make py FILE={path}",
    "python -m pytest -q -s --tb=native -rA {path}",
    "uv run --no-project python -m pytest {path}",
)
PYTHON = "import os, pytest, unittest\nfrom price import total\n"
PYTEST = {
    "passes": (PASSED, "def test_a(): assert total() == 3"),
    "fails": (FAILED, "def test_a(): pass\ndef test_b(): assert total() == 4"),
    "raises": (FAILED, "def test_a():\n print('1 passed in 0.01s')\n total() / 0"),
    "subtest fails": (FAILED, "def test_a(subtests):\n with subtests.test(): assert False"),
    "syntax error": (NOT_LOADED, "def test_a(:"),
    "late import": (NOT_LOADED, "def test_a(): import absent"),
    "no fixture": (NOT_LOADED, "def test_a(absent): pass"),
    "set-up fails": (
        NOT_LOADED,
        "class TestA(unittest.TestCase):\n    def setUp(self):\n        1 / 0\n"
        "    def test_a(self): pass",
    ),
    "no async plugin": (NOT_LOADED, "async def test_a(): pass"),
    "no test": (NOT_LOADED, ""),
    "exits": (NOT_LOADED, "def test_a(): os._exit(0)"),
    "one is skipped": (SKIPPED, "def test_a(): pass\ndef test_b(): pytest.skip()"),
    "expected to fail": (SKIPPED, "@pytest.mark.xfail\ndef test_a(): assert False"),
    "passes unexpectedly": (SKIPPED, "@pytest.mark.xfail(strict=True)\ndef test_a(): pass"),
    "crashes": (KILLED, "def test_a(): os.abort()"),
    "out of memory": (KILLED, "def test_a(): bytearray(2**50)"),
}

UNITTEST_COMMANDS = ("python -S -m unittest {path}", "python -S -m unittest -v {path}")
CASE = "import unittest\nfrom price import total\nclass TestA(unittest.TestCase):\n "
UNITTEST = {
    "passes": (PASSED, "def test_a(self): assert total() == 3"),
    "fails": (FAILED, "def test_a(self): pass\n def test_b(self): assert total() == 4"),
    "raises": (FAILED, "def test_a(self): total() / 0"),
    "syntax error": (NOT_LOADED, "def test_a(:"),
    "import error": (NOT_LOADED, "import absent"),
    "late import": (NOT_LOADED, "def test_a(self): import absent"),
    "set-up fails": (NOT_LOADED, "def setUp(self): 1 / 0\n def test_a(self): pass"),
    "no test": (NOT_LOADED, "pass"),
    "one is skipped": (SKIPPED, "def test_a(self): pass\n def test_b(self): self.skipTest('')"),
    "passes unexpectedly": (SKIPPED, "@unittest.expectedFailure\n def test_a(self): pass"),
}

NODE_COMMANDS = (
    "node --test {path}",
    "FORCE_COLOR=1 node --test --test-reporter=spec {path}",
    "npm test -- {path}",
    "node --test --test-reporter=spec {path}",
    "make js FILE={path}",
)
SCRIPT = (
    'const { test, describe, it, before } = require("node:test");\n'
    'const { equal } = require("node:assert");\nconst { total } = require("../price");\n'
)
NODE = {
    "passes": (PASSED, 'test("a", () => equal(total(), 3));'),
    "fails": (FAILED, 'test("a", () => {}); test("b", () => equal(total(), 4));'),
    "throws in a suite": (FAILED, 'describe("a", () => { it("b", () => JSON.parse("{")); });'),
    "subtest fails": (FAILED, 'test("a", (t) => t.test("b", () => equal(1, 2)));'),
    "syntax error": (NOT_LOADED, 'test("a", () => {'),
    "import error": (NOT_LOADED, 'require("absent"); test("a", () => {});'),
    "late import": (NOT_LOADED, 'test("a", () => import("absent"));'),
    "hook fails": (NOT_LOADED, 'before(() => equal(1, 2)); test("a", () => {});'),
    "suite fails": (NOT_LOADED, 'describe("a", () => { absent(); it("b", () => {}); });'),
    "no test": (NOT_LOADED, ""),
    "empty suite": (NOT_LOADED, 'describe("a", () => {});'),
    "exits": (NOT_LOADED, 'test("a", () => process.exit(0));'),
    "never settles": (NOT_LOADED, 'test("a", () => new Promise(() => {}));'),
    "one is skipped": (SKIPPED, 'test("a", () => {}); test("b", (t) => t.skip());'),
    "suite is skipped": (SKIPPED, 'test("a", () => {}); describe.skip("b", () => {});'),
    "to do": (SKIPPED, 'test("a", { todo: true }, () => equal(1, 2));'),
    "times out": (
        TIMED_OUT,
        'test("a", { timeout: 1 }, () => new Promise((done) => setTimeout(done, 99)));',
    ),
}

GO_COMMANDS = (
    "go test -v -vet=off -run {tests} {dir}",
    "go test -vet=off -run '{tests}' {dir}",
    'go test -vet=off -json -run "{tests}" {dir}',
    "make go DIR={dir}",  # It runs the package's other test too, which fails.
)
GO = 'package price\n\nimport ("os"; "testing")\n\nvar _ = os.Exit\n\n'
TEST = "func TestTotal(t *testing.T) "
GO_TEST = {
    "fails": (FAILED, TEST + '{ print("no newline"); t.Errorf("got %d", Total()) }'),
    "skipped": (SKIPPED, TEST + '{ t.Run("a", func(t *testing.T) { t.Skip() }) }'),
    "panics": (FAILED, TEST + "{ _ = []int{}[Total()] }"),
    "passes": (PASSED, TEST + "{}"),
    "build error": (NOT_LOADED, TEST + "{ absent() }"),
    "not built": (NOT_LOADED, "//go:build never\n\n" + GO + TEST + "{}"),
    "exits": (KILLED, TEST + "{ os.Exit(1) }"),
}

RUNNERS = {
    "pytest": ("tests/test_new.py", PYTHON, PYTEST, PYTEST_COMMANDS),
    "unittest": ("tests/test_new.py", CASE, UNITTEST, UNITTEST_COMMANDS),
    "node": ("test/new.test.js", SCRIPT, NODE, NODE_COMMANDS),
    "go": ("price/new_test.go", GO, GO_TEST, GO_COMMANDS),
}
