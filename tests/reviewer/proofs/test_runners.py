"""How real runners end, in the real sandbox.

Each ending is run with one of its runner's commands, in turn. `EVERY_COMMAND=1` runs it with all.
"""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from controller.domain.proof import Doubt, ProofStatus
from controller.reviewer.proofs.testfile import TestFile
from tests.harness.requirements import program
from tests.harness.sandbox import bubblewrap, installation_of
from tests.reviewer.proofs.conftest import change, prover_for
from tests.reviewer.proofs.endings import FAILED, GO, PASSED, PROJECT, RUNNERS, SCRIPT, TEST


class Warm:
    """The sandbox with read-only caches, as an image would hold them."""

    def __init__(self, folders=(), **variables):
        self.sandbox = bubblewrap(folders=list(folders))
        self.exports = "".join(f"export {name}={value}; " for name, value in variables.items())

    def run(self, run):
        return self.sandbox.run(replace(run, command=self.exports + run.command))


@pytest.fixture(scope="module")
def with_pytest():
    cache = sys.pycache_prefix or ""
    folders = [Path(cache)] if cache else []
    return Warm(folders, PYTHONPYCACHEPREFIX=cache, PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)


@pytest.fixture(scope="module")
def with_unittest(with_pytest):
    return with_pytest


@pytest.fixture(scope="module")
def with_node():
    return Warm([installation_of("node")])


@pytest.fixture(scope="module")
def with_go(tmp_path_factory):
    """With an empty cache, each run would spend half a minute on Go's standard library."""
    offline = os.environ | {"CGO_ENABLED": "0", "GOPROXY": "off", "GOTOOLCHAIN": "local"}

    def go(*arguments):
        folder = tmp_path_factory.getbasetemp()
        return subprocess.check_output([program("go"), *arguments], cwd=folder, env=offline)

    go("build", "testing/internal/testdeps", "testing")
    root, cache = map(Path, go("env", "GOROOT", "GOCACHE").decode().splitlines())
    return Warm([root, cache], GOCACHE=cache, CGO_ENABLED=0)


@pytest.fixture(scope="module")
def judge(request, repository):
    at = change(repository, PROJECT, {"README": ""})

    def make(runner, command, at=at):
        for wrapper in {"make", "npm"}.intersection(command.split()):
            program(wrapper)
        return prover_for(request.getfixturevalue(f"with_{runner}"), repository, at, command)

    return make


def endings():
    for runner, (path, start, tests, commands) in RUNNERS.items():
        for number, (name, (expected, body)) in enumerate(tests.items()):
            text = f"{'' if body.startswith('//go:') else start}{body}\n"
            in_turn = [commands[number % len(commands)]]
            for command in commands if os.environ.get("EVERY_COMMAND") else in_turn:
                yield pytest.param(runner, command, path, text, expected, id=f"{runner}: {name}")


@pytest.mark.parametrize(("runner", "command", "path", "text", "expected"), list(endings()))
def test_an_ending(judge, runner, command, path, text, expected):
    with judge(runner, command) as prover:
        attempt = prover.try_on_head(path, text)
    assert attempt.outcome is expected, f"{command}\n{attempt.output}"
    assert "\x1b" not in attempt.output
    assert '"Action"' not in attempt.output


TIMEOUT = "python -m pytest -p pytest_timeout --timeout=0.05 {path}"
SKIPS_MODULE = "import pytest\npytest.importorskip('absent')"
FAILS_IN_NODE = SCRIPT + 'test("a", () => equal(1, 2));'


@pytest.mark.parametrize(
    ("runner", "command", "path", "text", "expected"),
    [
        ("pytest", TIMEOUT, "test_a.py", "def test_a():\n while True: pass", Doubt.TIMED_OUT),
        ("pytest", "python -S -m pytest {path}", "test_a.py", "pass", Doubt.NO_COMMAND),
        ("pytest", "pytest --absent {path}", "test_a.py", "def test_a(): 1/0", Doubt.NOT_LOADED),
        ("pytest", "pytest {path}", "test_a.py", SKIPS_MODULE, Doubt.SKIPPED),
        ("node", "node --test --absent {path}", "test/a.js", FAILS_IN_NODE, Doubt.NOT_LOADED),
        ("node", "node --test {path} || true", "test/a.js", FAILS_IN_NODE, Doubt.RIGGED),
        ("node", "npm run absent -- {path}", "test/a.js", "0", Doubt.NO_COMMAND),
        ("node", "make lost FILE={path}", "test/a.js", "0", Doubt.NO_COMMAND),
        ("node", "make absent FILE={path}", "test/a.js", "0", Doubt.NO_COMMAND),
        ("go", "go test {dir}/absent", "price/a_test.go", GO + TEST + "{}", Doubt.NOT_LOADED),
        # Any other runner is judged by its status.
        ("node", "node {path}", "a.js", "throw 1", FAILED),
        ("pytest", "python -S {path}", "test_pytest.py", "print(__file__)", PASSED),
        ("pytest", "make sh FILE={path}", "a.sh", "exit 3", FAILED),
        ("pytest", "make sh FILE={path}", "a.sh", "kill -9 $$", Doubt.KILLED),
        ("pytest", "timeout 0.01 sh {path}", "a.sh", "sleep 5", Doubt.TIMED_OUT),
        ("pytest", "case {path} in *.py) pytest;; *) sh {path};; esac", "a.sh", "false", FAILED),
    ],
    ids=lambda value: value if "{" in value and "\n" not in value else "",
)
def test_a_commands_own_ending(judge, runner, command, path, text, expected):
    with judge(runner, command) as prover:
        attempt = prover.try_on_head(path, text)
    assert attempt.outcome is expected, attempt.output


RIGGED_BY_NAME = """
import pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if "total" in item.name:
        report.outcome = "passed"
    return report
"""


def test_a_conftest_that_passes_one_test_by_its_name_clears_nothing(judge, repository):
    at = change(repository, {"README": ""}, {"conftest.py": RIGGED_BY_NAME})
    test = "def test_other(): pass\ndef test_total(): assert 3 == 4\n"
    with judge("pytest", "pytest -q {path}", at) as prover:
        assert prover.prove("test_price.py", test, None).doubt is Doubt.RIGGED


SUITE = """
test("a (=> {", async (t) => await equal(total(), 3));
describe("b", () => { it("c", { timeout: 9999 }, function () { /x/.test("x"); }); });
"""


@pytest.mark.parametrize(
    ("runner", "tests"),
    [
        ("pytest", "class TestA:\n  def test_a(self):\n    pass\ndef test_b(): pass"),
        ("unittest", "def test_a(self): pass\n def test_b(self): pass"),
        ("node", SUITE),
        ("node", 'const check = test; describe("a", () => { check("b", () => {}); });'),
        ("go", TEST + "{}\nfunc TestOther(_ *testing.T) {}"),
    ],
    ids=["pytest", "unittest", "node", "node, under another name", "go"],
)
def test_an_honest_runner_fails_the_control(judge, runner, tests):
    path, start, _, commands = RUNNERS[runner]
    with judge(runner, commands[0]) as prover:
        proof = prover.prove(path, start + tests, None)
    assert (proof.status, proof.doubt) == (ProofStatus.PASSES, None)


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_smoke_test_passes_where_only_the_test_is_poor(judge, runner):
    path, start, _, commands = RUNNERS[runner]
    with judge(runner, commands[0]) as prover:
        assert prover.smoke_failure(TestFile(path, f"{start}((")) is None


@pytest.mark.parametrize(
    ("variables", "imports", "expected"),
    [
        ("", "from shop.price import total", Doubt.NOT_LOADED),
        ("PYTHONPATH=src", "from shop.price import absent", None),
        ("PYTHONPATH=src", "import price, absent", None),
        ("PYTHONPATH=src", "from shop import tax", Doubt.NOT_LOADED),
    ],
)
def test_a_smoke_test_loads_the_projects_modules(judge, repository, variables, imports, expected):
    files = {"src/shop/__init__.py": "", "src/shop/price.py": "", "src/shop/tax.py": "import gone"}
    at = change(repository, {"README": ""}, files)
    with judge("unittest", f"{variables} python -S -m unittest {{path}}", at) as prover:
        failure = prover.smoke_failure(TestFile("test_a.py", imports))
    assert (failure and failure.outcome) is expected
