"""What the tests of causes and mends share: a change that breaks a test, and CI's log of that."""

import json

import pytest

from controller.domain.check import read_marker
from controller.sandbox.bubblewrap import Bubblewrap
from controller.steps.ci.report import CiMarker
from tests.faults.analysers import without_analysers
from tests.harness.sandbox import VENV
from tests.harness.scripts import GOOD_BODY, reporting
from tests.standins.github import failed
from tests.standins.models import Call

CI, LABEL = "pullwarden/ci", "pullwarden/review"
RIGHT, WRONG = "def area(a, b):\n    return a * b\n", "def area(a, b):\n    return a + b\n"
ASSERTION = "self.assertEqual(area(2, 3), 6)"
TEST = f"""import unittest

from shapes import area


class Shapes(unittest.TestCase):
    def test_area(self):
        {ASSERTION}
"""
BASE = {"shapes.py": RIGHT, "test_shapes.py": TEST}
UNITTEST = {"run": "python -S -m unittest"}
ERROR = "AssertionError: 5 != 6"
FIX = {"path": "shapes.py", "old": "a + b", "new": "a * b"}
# A job that is as quick as one can be: no file may say "bad".
WORDS = {"run": "! grep bad *.txt", "fixer": "sed -i s/bad/good/ *.txt"}


def log_of(command, *lines):
    ending = "##[error]Process completed with exit code 1."
    rows = (f"##[group]Run {command}", command, "##[endgroup]", *lines, ending)
    return "".join(f"2026-01-05T10:00:00.0000000Z {row}\n" for row in rows)


TEST_LOG = log_of("python -m unittest", "FAIL: test_area (test_shapes.Shapes.test_area)", ERROR)
WORDS_LOG = log_of("make words", "error: a file has a forbidden word")


def configure(warden, commands=None, review="", sandbox="", **variables):
    ci = json.dumps({"enabled": True, "fix": commands is not None, "commands": commands or {}})
    review = f"allowApply: true, skills: [correctness], contextTokens: 0, {review}"
    warden.github.grant_ci()
    warden.github.permissions["contents"] = "write"
    switches = {"SANDBOX": "bubblewrap", "SANDBOX_VENV": VENV, "ENABLE_REVIEW": True} | variables
    warden.restart(f"ci: {ci}, review: {{{review}}}, sandbox: {{{sandbox}}}", **switches)


@pytest.fixture(autouse=True)
def runs(sandbox, monkeypatch):
    """Each run that reaches the sandbox."""
    made, run = [], Bubblewrap.run
    monkeypatch.setattr(Bubblewrap, "run", lambda self, it: made.append(it) or run(self, it))
    with without_analysers():
        yield made


@pytest.fixture
def first_settings():
    return {}


@pytest.fixture
def repo(github):
    repo = github.repo("acme/api", BASE)
    repo.collaborators["walt"] = "write"
    return repo


def red(warden, repo, files=None, log=TEST_LOG, job="test", **options):
    pr = repo.open_pull("fix: x", GOOD_BODY, files or {"shapes.py": WRONG}, **options)
    warden.settle()
    repo.workflow_run(pr, {job: failed(log)})
    warden.settle()
    return pr


def is_cause(turn):
    return "you tell its author why" in turn.system


def is_mend(turn):
    return "try_patch" in turn.tools


def scripted(*patches, cause="It adds, and should multiply.", quotes=(ERROR,), review=None):
    """A model that gives this cause, and tries a patch a turn. A patch is a list of edits."""

    def script(turn):
        if is_cause(turn):
            return Call("final_result", cause=cause, quotes=list(quotes))
        if not is_mend(turn):
            return (review or reporting())(turn)
        if turn.number > len(patches):
            return Call("final_result")
        return Call("try_patch", edits=patches[turn.number - 1], summary="Multiply, @alice.")

    return script


def conversations(models, kind):
    return sum(turn.number == 1 and kind(turn) for turn in models.requests)


def in_marker(pr):
    return read_marker(pr.check(CI).text, CiMarker).pulls[0].remedies
