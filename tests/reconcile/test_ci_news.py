"""How news of CI reaches a step that follows it: by an event, or else by the sweep."""

import pytest

from controller.app import wiring
from controller.domain.budget import SECONDS_PER_DAY
from controller.domain.ci import CiSeen
from controller.domain.work import Result
from controller.reconcile.step import Record, Step
from tests.harness.scripts import GOOD_BODY
from tests.standins.github import failed
from tests.standins.github.hub import PERMISSIONS


class Looked(Record, frozen=True):
    seen: CiSeen = CiSeen()


class Follower(Step[Looked]):
    name = "follower"
    record = Looked
    follows_ci = True

    def __init__(self):
        self.is_on, self._looks = True, []

    def is_enabled(self, policy):
        return self.is_on

    def reconcile(self, ctx):
        self._looks.append(ctx.pull.number)
        ctx.save(ctx.record.changed(seen=ctx.github.actions.results(ctx.pull.head_sha).seen))
        return Result()

    def ci_seen(self, record):
        return record.seen

    def take_looks(self):
        looks, self._looks = self._looks, []
        return sorted(looks)


@pytest.fixture(autouse=True)
def step(monkeypatch, github):
    github.grant_ci()
    shipped, follower = wiring.steps, Follower()
    monkeypatch.setattr(wiring, "steps", lambda *parts: [*shipped(*parts), follower])
    return follower


@pytest.fixture
def pr(warden, repo, step):
    pr = repo.open_pull("fix: x", GOOD_BODY, fork=True, author="stranger")
    warden.settle()
    step.take_looks()
    return pr


NEWS = {
    "workflow_run": lambda repo, pr: repo.workflow_run(pr, conclusion="startup_failure"),
    "check_suite": lambda repo, pr: repo.workflow_run(pr, {"test": "success"}),
    "check_run": lambda repo, pr: repo.foreign_check(pr.head_sha, "build", "failure"),
    "status": lambda repo, pr: repo.foreign_status(pr.head_sha, "jenkins", "failure"),
}


@pytest.mark.parametrize("event", NEWS)
def test_each_event_wakes_only_the_follower_of_a_fork(warden, github, repo, pr, step, event):
    github.events = [event]
    NEWS[event](repo, pr)
    assert (len(warden.settle()), step.take_looks()) == (1, [pr.number])


def test_a_burst_is_one_look_at_each_pull_request_on_the_commit(warden, repo, pr, step):
    repo.open_pull("fix: elsewhere", GOOD_BODY)
    twin = repo.open_pull("fix: x", GOOD_BODY, head_sha=pr.head_sha)
    warden.settle()
    step.take_looks()
    repo.workflow_run(pr, {f"test {n}": "failure" for n in range(10)})
    assert (len(warden.settle()), step.take_looks()) == (2, [pr.number, twin.number])


def test_in_a_run_only_a_job_that_fails_is_news(warden, repo, pr):
    run = repo.workflow_run(pr, {"a": None, "b": None, "c": None})
    warden.settle()
    run.finish({"a": "success"})
    assert warden.settle() == []
    run.finish({"b": "failure"})
    assert len(warden.settle()) == 1


def test_news_that_no_one_follows_is_not_even_queued(warden, github, repo, pr, step):
    step.is_on = False
    unfollowed = repo.open_pull("fix: y", GOOD_BODY)
    warden.settle()
    start = len(github.requests)
    for on in ("main", unfollowed):
        repo.workflow_run(on, {"test": "failure"})
    repo.foreign_status(pr.head_sha, "pullwarden/validate", "failure")
    repo.foreign_check(pr.head_sha, "Security", "failure", app_id=github.app_id)
    assert (warden.settle(), github.requests[start:]) == ([], [])


def test_news_that_comes_before_the_push_is_not_lost(warden, github, repo, pr, step):
    pr.push({"a.txt": "a"})
    pushed = github.take_deliveries()
    repo.workflow_run(pr, {"test": "failure"})
    assert warden.settle() == []
    warden.deliver(pushed)
    warden.settle()
    assert step.take_looks() == [pr.number]


@pytest.fixture
def swept(warden, github, step):
    def sweep():
        """Who is looked at, when every event has been lost."""
        github.take_deliveries()
        step.take_looks()
        warden.sweep()
        return step.take_looks()

    return sweep


def test_the_sweep_finds_a_re_run_with_one_request(warden, github, repo, pr, swept):
    run = repo.workflow_run(pr, {"test": "failure"})
    assert (swept(), swept()) == ([pr.number], [])
    run.rerun({"test": "success"})
    assert swept() == [pr.number]
    start = len(github.requests)
    assert (swept(), swept()) == ([], [])  # Once there is no news, it does not ask again.
    assert [it.status for it in github.requests[start:] if "/actions/" in it.path] == [304]


def test_the_sweep_awaits_pending_ci_for_a_day_and_then_looks_daily(
    warden, repo, pr, step, swept, clock
):
    repo.foreign_status(pr.head_sha, "jenkins", "pending")
    assert (swept(), swept()) == ([pr.number], [pr.number])
    clock.advance(SECONDS_PER_DAY)
    swept()
    looks = []
    for _ in range(4):
        clock.advance(SECONDS_PER_DAY / 4)
        looks += swept()
    assert looks == [pr.number]


def test_the_sweep_asks_nothing_about_ci_that_is_not_followed(warden, github, repo, step):
    step.is_on = False
    repo.workflow_run(repo.open_pull("fix: x", GOOD_BODY), {"test": "failure"})
    for _ in range(2):
        warden.sweep()
    assert [it.path for it in github.requests if "/actions/" in it.path] == []


def test_with_every_event_lost_the_sweep_keeps_the_ci_check_true(warden, github, repo):
    github.events = []
    warden.restart("ci: {enabled: true}")
    github.installations[1].approved = PERMISSIONS
    pr = repo.open_pull("fix: x", GOOD_BODY, fork=True, author="stranger")
    run = repo.workflow_run(pr, {"test": None})

    def after_a_sweep():
        warden.sweep()
        check = pr.check("pullwarden/ci")
        return check and check.summary

    assert after_a_sweep() is None
    run.finish({"test": failed("error: no such name")})
    assert "Actions: read" in after_a_sweep()
    github.installations[1].approved = None
    assert "no such name" in after_a_sweep()
    run.rerun({"test": "success"})
    assert "passed on attempt 2" in after_a_sweep()
    writes = len(github.writes)
    after_a_sweep()
    assert len(github.writes) == writes
