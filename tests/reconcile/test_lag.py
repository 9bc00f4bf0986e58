"""GitHub's API can be behind its own webhooks."""

import pytest

from controller.domain.pull_read import FRESH_SECONDS
from tests.harness.scripts import GOOD_BODY, reporting


def reads(github):
    return sum(it.path in ("/graphql", "/repos/acme/api/pulls/1") for it in github.requests)


def wait(warden, seconds):
    for _ in range(seconds):
        warden.wait(1)


@pytest.fixture
def pr(warden, repo):
    opened = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    return opened


@pytest.mark.parametrize("graphql_failures", [0, None], ids=["GraphQL", "REST"])
@pytest.mark.parametrize("later", [0, 5], ids=["in the same second", "later"])
@pytest.mark.parametrize("change", ["title", "head"])
def test_a_read_that_lags_is_reported_and_then_repeated(
    warden, github, clock, pr, change, later, graphql_failures
):
    github.fail("POST", "/graphql", times=graphql_failures)
    clock.advance(later)
    pr.lag(10)
    pr.edit(title="stuff") if change == "title" else pr.push({"a": "b"})
    warden.settle()
    assert [run.conclusion for run in pr.repo.runs] == ["success"]
    wait(warden, 15)
    assert pr.check().conclusion == ("failure" if change == "title" else "success")


def test_an_older_event_does_not_end_the_wait(warden, github, clock, pr):
    clock.advance(5)
    pr.lag(10)
    pr.edit(title="stuff")
    warden.settle()
    warden.deliver(warden.delivered[:1])
    wait(warden, 30)
    assert pr.check().conclusion == "failure"


def test_an_event_that_never_comes_true_is_not_believed(warden, github, clock, pr):
    clock.advance(5)
    pr.edit(title="stuff")
    pr.title, pr.updated_at, before = "fix: x", pr.created_at, reads(github)
    wait(warden, 120)
    assert (pr.check().conclusion, 3 <= reads(github) - before <= 6) == ("success", True)


def test_a_read_that_is_current_is_not_repeated(warden, github, clock, pr):
    before = reads(github)
    for title in ("fix: y", "fix: z"):
        clock.advance(1)
        pr.edit(title=title)
    wait(warden, 30)
    assert reads(github) - before == 1


def test_autofix_writes_nothing_over_text_that_it_cannot_see_yet(warden, clock, repo):
    warden.restart(ENABLE_AUTOFIX=True)
    pr = repo.open_pull("Fix:x", GOOD_BODY, labels=["pullwarden/autofix"])
    warden.settle("validate")
    clock.advance(1)
    pr.lag(5)
    pr.edit(title="fix: what the author wants")
    wait(warden, 30)
    assert (pr.title, pr.edits) == ("fix: what the author wants", [])


def test_a_review_whose_own_read_lags_looks_again(warden, github, models, clock, repo):
    warden.restart("review: {trigger: automatic}", ENABLE_REVIEW=True)
    models.script = reporting()
    pr = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    clock.advance(1)
    pr.lag(FRESH_SECONDS + 5)
    stale, pr.stale = pr.stale, (0, None)
    pr.push({"a": "b"})
    warden.settle("validate")
    pr.stale = stale
    clock.advance(FRESH_SECONDS + 1)  # What validation read is now too old to share.
    wait(warden, 15)
    assert pr.check("pullwarden/review").conclusion == "success"


def test_a_commit_that_github_does_not_know_yet_gets_its_check(warden, clock, repo):
    pr = repo.open_pull("fix: x", GOOD_BODY, fork=True)
    repo.unseen_commits[pr.head_sha] = clock() + 3
    wait(warden, 12)
    assert pr.check().conclusion == "success"
