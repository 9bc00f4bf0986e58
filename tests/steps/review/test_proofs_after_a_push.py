"""A finding's saved test decides whether a push has fixed it."""

# ruff: noqa: F811

import pytest

from controller.domain.pause import Pause
from tests.harness.scripts import RIGHT_AREA, WRONG_AREA, reporting, verifying, wrong_area
from tests.standins.models import Call

from .conftest import CHECK
from .proving import RIGGED, configure, pr, record, repo, runs, told  # noqa: F401

FIXED = {"area.sh": "echo $(($2 * $1))\n"}
STILL_WRONG = "echo $(($2 + $1))"


@pytest.fixture
def proved(warden, pr, models, runs):
    warden.settle()
    assert [it.proof.status for it in record(warden, pr).open_findings] == ["reproduced"]
    models.script = reporting()
    models.requests.clear()
    runs.clear()
    return pr


def was_asked_to_verify(models):
    return any("Open findings to verify" in turn.prompt for turn in models.requests)


@pytest.mark.parametrize("model", [{}, {"AGENT_MODEL": "none"}])
def test_a_passing_test_closes_it_and_no_model_is_asked(warden, proved, models, runs, model):
    configure(warden, **model)
    proved.push(FIXED)
    warden.assert_at_rest()
    assert (proved.check(CHECK).conclusion, len(runs)) == ("success", 2)
    assert "Its test passes on" in proved.check(CHECK).summary
    assert not was_asked_to_verify(models)


def test_no_model_closes_it_while_its_test_fails(warden, proved, models):
    [finding] = record(warden, proved).findings
    claim = {"finding": finding.id, "fixed": True, "reason": "Mended.", "quote": STILL_WRONG}
    models.script = reporting(Call("verify_finding", **claim))
    proved.push({"area.sh": STILL_WRONG, "tests/area_test.sh": "true\n"})
    warden.settle()
    assert (proved.check(CHECK).conclusion, was_asked_to_verify(models)) == ("failure", False)
    assert "Its test still fails" in told(models)[0]


def test_deleting_its_file_does_not_close_it_while_its_test_fails(warden, proved):
    proved.push({"area.sh": None, "other.txt": "x"})
    warden.settle()
    assert proved.check(CHECK).conclusion == "failure"


def test_a_rigged_pass_leaves_it_to_the_model(warden, proved, models):
    configure(warden, test=RIGGED)
    proved.push({"lenient": "x"})
    warden.settle()
    assert (proved.check(CHECK).conclusion, was_asked_to_verify(models)) == ("failure", True)
    models.script = verifying(FIXED["area.sh"])
    proved.push(FIXED)
    warden.settle()
    assert proved.check(CHECK).conclusion == "success"


def test_a_pass_never_closes_a_critical_finding(warden, pr, models):
    models.script = reporting(wrong_area(severity="critical"))
    warden.settle()
    models.script = reporting()
    pr.push(FIXED)
    warden.settle()
    assert (pr.check(CHECK).conclusion, was_asked_to_verify(models)) == ("failure", True)


def test_a_demonstrated_finding_goes_with_its_code(warden, open_pull, models):
    test = '[ "$(sh new.sh 2 3)" = 6 ]'
    models.script = reporting(wrong_area(path="new.sh", test=test, suggestion=RIGHT_AREA))
    pr = open_pull({"new.sh": WRONG_AREA, "a.txt": "a"})
    warden.settle()
    pr.push({"new.sh": None})
    warden.settle()
    [finding] = record(warden, pr).findings
    assert (finding.proof.status, finding.state) == ("demonstrated", "fixed")


def test_a_proof_survives_a_rebase_and_the_loss_of_the_store(warden, repo, proved, models, runs):
    repo.commit({"unrelated.txt": "x"})
    proved.rebase()
    warden.settle()
    assert (runs, models.requests) == ([], [])
    warden.lose_database()
    proved.push(FIXED)
    warden.settle()
    assert "Its test passes on" in proved.check(CHECK).summary


def test_past_the_cap_the_test_still_decides(warden, proved, models, clock, runs):
    configure(warden, "maxAutomatic: 1")
    proved.push({"area.sh": STILL_WRONG})
    warden.assert_at_rest()
    assert (len(runs), len(record(warden, proved).open_findings)) == (2, 1)

    warden.store.pauses.pause(Pause(pattern="*", by="operator", reason="", at=clock()))
    proved.push(FIXED)
    warden.settle()
    assert len(runs) == 2
    warden.store.pauses.resume("*", "operator")
    warden.assert_at_rest()
    assert (len(runs), record(warden, proved).open_findings, models.requests) == (4, [], [])
    assert proved.check(CHECK).conclusion == "action_required"

    proved.push({"area.sh": f"{WRONG_AREA}\n"})  # The very patch that was reviewed.
    warden.settle()
    assert proved.check(CHECK).conclusion == "action_required"
