"""What the tests of proofs share: a pull request that breaks a script, and the real sandbox."""

from types import SimpleNamespace

import pytest

from controller.sandbox.bubblewrap import Bubblewrap
from controller.steps.review.record import ReviewRecord
from tests.faults.analysers import without_analysers
from tests.harness.scripts import RIGHT_AREA, WRONG_AREA, reporting, skill_of, wrong_area
from tests.standins.models import Call

RIGGED = "sh {path} || test -e lenient"  # A pull request rigs this runner by adding that file.


def configure(warden, review="", sandbox="", test="sh {path}", **variables):
    review = f"mode: blocking, contextTokens: 0, {review}"
    policy = f"review: {{{review}}}, sandbox: {{test: '{test}', {sandbox}}}"
    warden.restart(policy, **{"SANDBOX": "bubblewrap"} | variables)


@pytest.fixture(autouse=True)
def runs(enabled, sandbox, warden, models, monkeypatch):
    """Each run that reaches the sandbox."""
    made, run = [], Bubblewrap.run
    monkeypatch.setattr(Bubblewrap, "run", lambda self, it: made.append(it) or run(self, it))
    configure(warden)
    models.script = reporting(wrong_area())
    with without_analysers():
        yield made


@pytest.fixture
def repo(github):
    return github.repo("acme/api", {"area.sh": f"{RIGHT_AREA}\n", "tests/side_test.sh": "true\n"})


@pytest.fixture
def pr(open_pull):
    return open_pull({"area.sh": f"{WRONG_AREA}\n"})


def record(warden, pr):
    pull = SimpleNamespace(repository_id=pr.repo.id, number=pr.number)
    return warden.store.records.load(pull, "review", ReviewRecord)


def in_turns(*turns, **others):
    """The correctness skill makes a call a turn. `security` is the other skill's one call."""

    def script(turn):
        calls = turns if skill_of(turn) == "correctness" else list(others.values())
        call = calls[turn.number - 1] if turn.number <= len(calls) else Call("final_result")
        return call(turn) if callable(call) else call

    return script


def told(models):
    """The answers that the longest conversation was given."""
    return [text for _, text in max((turn.results for turn in models.requests), key=len)]
