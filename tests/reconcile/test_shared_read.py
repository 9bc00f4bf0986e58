"""Steps share one read of a pull request, and never write from a check that has since changed."""

from dataclasses import replace

import pytest

from controller.domain.pull_read import FRESH_SECONDS, packed, unpacked
from controller.domain.work import PullKey, Work
from tests.harness.scripts import GOOD_BODY

REVIEW = "pullwarden/review"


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


@pytest.mark.parametrize("is_reply_lost", [False, True])
def test_a_check_written_after_the_shared_read_is_not_written_twice(
    warden, github, repo, is_reply_lost
):
    pr = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle("validate")

    def validate_again():
        pr.label("triage")
        warden.settle("validate")

    github.before("POST", "/check-runs", validate_again)
    github.fail("POST", "/check-runs", after_effect=True, times=int(is_reply_lost))
    assert len(warden.settle("review")) == 2
    assert len(repo.check_runs(pr.head_sha, REVIEW)) == 1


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
