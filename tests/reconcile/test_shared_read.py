"""Steps share one read of a pull request, and never write from a check that has since changed."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from controller.domain.pull_read import FRESH_SECONDS, packed, unpacked
from controller.domain.work import PullKey, Work
from controller.reconcile.loop import Reconciler
from controller.steps.autofix.record import AutofixRecord
from tests.harness.scripts import GOOD_BODY, GOOD_TITLE, proposing

REVIEW = "pullwarden/review"
AUTOFIX = "pullwarden/autofix"


@pytest.fixture
def first_settings():
    return {"ENABLE_REVIEW": True}


@pytest.fixture
def pr(warden, repo):
    opened = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    return opened


def test_an_event_that_changes_no_verdict_costs_one_query_in_any_process(warden, github, clock, pr):
    clock.advance(600)
    github.requests.clear()
    pr.label("triage")
    warden.settle("validate")
    assert [it.path for it in github.requests] == ["/graphql"]
    warden.restart()
    github.requests.clear()
    assert len(warden.settle("review")) == 1
    # A new process needs a token, and the base branch's files.
    assert [it.path.split("/")[-2] for it in github.requests] == ["1", "trees"]


@pytest.mark.parametrize("reason", ["old", "woken", "unreadable"])
def test_a_step_reads_for_itself_when_the_shared_read_may_mislead(
    warden, github, clock, pr, reason
):
    pr.push({"a": "b"})
    warden.settle("validate")
    key = PullKey("acme/api", pr.number, "review")
    pr.push({"a": "c"})
    github.take_deliveries()
    if reason == "old":
        clock.advance(FRESH_SECONDS + 1)
    else:
        text = '{"pull": "of a later release"}' if reason == "unreadable" else None
        warden.store.queue.enqueue([Work(key, 1, pull_read=text)])
    warden.settle("review")
    assert pr.check(REVIEW) is not None


@pytest.fixture
def overtaking(warden, clock, monkeypatch):
    """Validates again, and lets a step run between that read and its being handed on."""

    def validate(pr, step):
        reconcile = Reconciler.reconcile

        def then_the_step(*arguments):
            monkeypatch.setattr(Reconciler, "reconcile", reconcile)
            result = reconcile(*arguments)
            warden.work(step)
            return result

        monkeypatch.setattr(Reconciler, "reconcile", then_the_step)
        clock.advance(1)
        pr.label("triage")
        warden.deliver()
        warden.work("validate")

    return validate


@pytest.mark.parametrize("is_reply_lost", [False, True])
def test_a_check_written_after_the_shared_read_is_not_written_twice(
    warden, github, repo, overtaking, is_reply_lost
):
    pr = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle("validate")
    github.fail("POST", "/check-runs", after_effect=True, times=int(is_reply_lost))
    overtaking(pr, "review")
    assert len(warden.settle("review")) == 1
    assert len(repo.check_runs(pr.head_sha, REVIEW)) == 1


@pytest.mark.parametrize(("when", "seconds"), [("running", 0), ("ended", 2), ("failed", 0)])
def test_autofix_is_not_handed_a_read_from_before_its_own_edit(
    warden, github, repo, models, clock, overtaking, when, seconds
):
    """It would pay for a second title, forget its edit, or take that to have been undone."""
    warden.restart(ENABLE_AUTOFIX=True)
    pr, script = repo.open_pull("Stuff", GOOD_BODY, labels=[AUTOFIX]), proposing()
    warden.settle("validate")

    def thinking(turn):
        if when == "running" and len(models.requests) == 1:
            clock.advance(1)
            pr.label("triage")
            warden.validate_elsewhere()
        clock.advance(seconds)
        return script(turn)

    models.script = thinking
    github.fail("PATCH", "/pulls/", after_effect=True, times=int(when == "failed"))
    if when == "running":
        warden.work("autofix")
    else:
        overtaking(pr, "autofix")
    warden.work("autofix")
    warden.settle()
    record = warden.store.records.load(
        SimpleNamespace(repository_id=repo.id, number=pr.number), "autofix", AutofixRecord
    )
    assert (pr.title, record.lifetime_attempts) == (GOOD_TITLE, 1)
    assert (len(record.edits), record.reverted) == (1, False)


def test_autofix_does_not_pay_for_a_label_that_has_gone_since_the_read(warden, repo, models):
    warden.restart(ENABLE_AUTOFIX=True)
    pr = repo.open_pull("Stuff", GOOD_BODY, labels=[AUTOFIX])
    warden.settle("validate")
    pr.unlabel(AUTOFIX)
    models.script = proposing()
    warden.settle()
    assert (models.requests, pr.title) == ([], "Stuff")


def test_a_verdict_written_between_a_read_and_its_turn_is_kept(warden, github, repo, monkeypatch):
    good = repo.open_pull("fix: x", GOOD_BODY)
    bad = repo.open_pull("stuff", GOOD_BODY)
    bad.synchronize(good.head_sha, None)
    warden.deliver()
    recall = type(warden.store.inventory).recall

    def other_goes_first(inventory, pull):
        if pull.number == good.number:
            warden.work("validate")
        return recall(inventory, pull)

    monkeypatch.setattr(type(warden.store.inventory), "recall", other_goes_first)
    warden.work("validate")
    runs = repo.check_runs(good.head_sha, "pullwarden/validate")
    assert [(run.conclusion, run.external_id) for run in runs] == [("failure", "2,1")]


def test_any_description_survives_being_packed(warden, pr):
    read = warden.clients.github.repository("acme/api").read_pull(pr.number, [REVIEW])
    read = replace(read, pull=replace(read.pull, body="Half an emoji: \ud83d\0"))
    assert unpacked(packed(read).encode().decode()) == read
