import pytest

from controller.domain.policy import BudgetPolicy
from tests.harness.scripts import reporting
from tests.harness.warden import Crash
from tests.standins.models import Call

from .conftest import CHECK

# A request's worst case is then its 32,000 output tokens: $0.40.
PRICED = {
    "AGENT_MODEL": "anthropic:flat",
    "MODEL_PRICES": '{"anthropic:flat": {"input": 0, "output": 12.5}}',
}


@pytest.fixture(autouse=True)
def priced(warden, enabled, models):
    warden.restart(**PRICED)
    models.script = reporting()


def test_an_attempts_allowance_grows_with_the_patch_up_to_the_cap():
    allowed = [BudgetPolicy().for_review(size).per_attempt_usd for size in (0, 50_000, 10**7)]
    assert allowed == [1, 1.5, 2.5]


def test_a_pull_requests_cap_holds_across_pushes_and_restarts(warden, open_pull, models):
    pr = open_pull({"a.txt": "a\n"})
    warden.restart("review: {maxAutomatic: 20}, budget: {perPullRequestUsd: 0.82}")
    models.usage = (5_000, 32_000)
    for push in range(10):
        warden.settle()
        pr.push({"a.txt": f"{push}\n"})
        warden.restart()
    warden.assert_at_rest()
    assert (len(models.requests), warden.spent()) == (2, 0.8)
    assert "$0.80 of $0.82 is spent" in pr.check(CHECK).summary
    assert "can raise it" in pr.check(CHECK).summary


def test_a_request_that_does_not_fit_waits_for_the_others_to_settle(warden, pr, models):
    warden.restart("budget: {perAttemptUsd: 0.5}")
    warden.settle()
    assert [turn.max_tokens for turn in models.requests] == [32_000] * 2
    assert pr.check(CHECK).conclusion == "success"


def test_the_output_allowance_shrinks_to_what_is_left(warden, pr, models):
    warden.restart("review: {skills: [correctness]}, budget: {perAttemptUsd: 0.1}")
    warden.settle()
    assert 7_990 < models.requests[0].max_tokens <= 8_000


def test_a_daily_cap_defers_the_work_until_midnight(warden, pr, open_pull, models):
    warden.restart("budget: {perDayUsd: 0.8}")
    models.usage = (5_000, 32_000)
    warden.settle()
    later = open_pull({"b.txt": "b\n"})
    warden.assert_at_rest()
    assert "by itself at 00:00 UTC on 2026-12-02" in later.check(CHECK).summary
    warden.wait(15 * 3_600)
    assert (later.check(CHECK).conclusion, len(models.requests)) == ("success", 4)


def test_an_interrupted_review_keeps_its_charge_and_is_tried_three_times(
    warden, pr, models, monkeypatch
):
    def crash(*_):
        raise Crash

    warden.restart("review: {skills: [correctness], mode: blocking}")
    monkeypatch.setattr("controller.store.ledger.AttemptMeter.settle", crash)
    models.script = lambda turn: Call("list_files")
    for _ in range(3):
        with pytest.raises(Crash):
            warden.wait(61)
    warden.wait(61)
    assert (len(models.requests), warden.spent()) == (3, 1.2)
    assert (pr.check(CHECK).conclusion, "interrupted" in pr.check(CHECK).summary) == (
        "failure",
        True,
    )


def test_a_review_that_keeps_failing_ends_its_check(warden, github, pr):
    warden.restart("review: {mode: blocking}")
    github.fail("*", "git-upload-pack", times=None)
    for _ in range(10):
        warden.wait(1_000)
    assert pr.check(CHECK).conclusion == "action_required"
    assert "GitHub's git server failed" in pr.check(CHECK).summary
    github.faults.clear()
    pr.rerun(CHECK)
    warden.settle()
    assert pr.check(CHECK).conclusion == "success"
