from unittest.mock import patch

import pytest

from controller.domain.work import SweepKey, Work
from tests.harness.scripts import GOOD_BODY, proposing, reporting
from tests.harness.warden import Crash

REVIEW = "pullwarden/review"


@pytest.fixture(autouse=True)
def no_webhooks(github, models):
    github.events = []
    models.script = lambda turn: (reporting() if "report_finding" in turn.tools else proposing())(
        turn
    )


@pytest.mark.parametrize("outage", [None, (502, "Bad Gateway"), (200, "RATE_LIMITED")])
def test_with_no_events_the_sweep_alone_keeps_checks_true(warden, github, repo, outage):
    if outage:
        github.fail("POST", "/graphql", outage[0], message=outage[1], times=None)
    pr = repo.open_pull("bad", GOOD_BODY)
    warden.sweep()
    assert pr.check().conclusion == "failure"
    pr.edit(title="fix: x")
    warden.wait(899)
    assert pr.check().conclusion == "failure"
    warden.wait(1)
    assert pr.check().conclusion == "success"
    warden.wait(900)
    repo.commit({".github/pullwarden.yaml": "validation: {types: [feat]}"})
    warden.sweep()
    assert pr.check().conclusion == "failure"
    pr.close()
    warden.sweep()
    assert warden.store.overview.open_pull_count() == 0


def test_one_sweep_ends_a_check_left_running(warden, repo, monkeypatch):
    def crash(*_):
        raise Crash

    warden.restart(ENABLE_REVIEW=True)
    pr = repo.open_pull("fix: x", GOOD_BODY, labels=[REVIEW])
    with monkeypatch.context() as patched, pytest.raises(Crash):
        patched.setattr("controller.reviewer.pipeline.run", crash)
        warden.sweep()
    assert pr.check(REVIEW).status == "in_progress"
    warden.lose_database()
    warden.sweep()
    assert pr.check(REVIEW).conclusion == "success"


def test_the_sweep_revives_what_died_in_an_outage(warden, github, repo):
    pr = repo.open_pull("fix: x", GOOD_BODY)
    github.fail("GET", "/pulls/1$", times=10)
    warden.restart(RESYNC_SECONDS=10**6)
    warden.sweep()
    assert [it.ending for _ in range(9) for it in warden.wait(1_000)][-1] == "dead"
    warden.sweep()
    assert pr.check().conclusion == "success"


def test_a_thousand_unchanged_pull_requests_cost_no_write_and_no_request_each(warden, github, repo):
    pulls = [repo.open_pull("fix: x", GOOD_BODY) for _ in range(1_000)]
    warden.sweep()
    assert {pr.check().conclusion for pr in pulls} == {"success"}
    github.requests.clear()
    warden.sweep()
    assert [(it.path, it.status) for it in github.requests] == [
        ("/app/installations", 200),
        ("/installation/repositories", 304),
        *[("/graphql", 200)] * 10,
    ]


def test_a_replica_that_is_new_to_the_sweep_asks_nothing_of_single_repositories(warden, github):
    repositories = [github.repo(f"acme/r{index}") for index in range(60)]
    for repo in repositories[::20]:
        repo.commit({".github/pullwarden.yaml": "validation: {types: [fix]}"})
        for _ in range(3):
            repo.open_pull("fix: x", GOOD_BODY, labels=["b", "a"], draft=True)
    warden.sweep()
    warden.sweep()
    repositories[0].commit({"elsewhere.txt": "It cannot change a verdict."})
    warden.restart()
    github.requests.clear()
    github.limits.used.clear()
    warden.sweep()
    assert github.limits.used == {"core": 1, "graphql": 2}


def test_another_replica_goes_on_from_the_last_batch(warden, github, clock):
    pulls = [github.repo(f"acme/r{index}").open_pull("fix: x", GOOD_BODY) for index in range(3)]
    warden.store.queue.enqueue([Work(SweepKey())])
    with patch("controller.reconcile.sweep._BATCH", 2):
        warden.work("sweep"), warden.work("sweep")
        warden.restart()
        warden.settle("sweep")
    asked = [it.body["variables"] for it in github.requests if it.path == "/graphql"]
    assert [[it.get("name0"), it.get("name1")] for it in asked] == [["r0", "r1"], ["r2", None]]
    warden.settle()
    assert all(pr.check() for pr in pulls)


def test_what_was_open_before_the_app_came_gets_no_paid_work_until_it_is_asked_for(
    warden, github, repo, models, clock
):
    warden.restart("review: {trigger: automatic}", ENABLE_REVIEW=True, ENABLE_AUTOFIX=True)
    old = repo.open_pull("stuff", GOOD_BODY, labels=["pullwarden/autofix"])
    clock.advance(60)
    github.installations[1].created_at = clock()
    new = repo.open_pull("fix: x", GOOD_BODY)
    warden.sweep()
    old.push({"a.txt": "b\n"})
    warden.sweep()
    assert (old.check().conclusion, old.check(REVIEW).conclusion) == ("failure", "neutral")
    assert (new.check(REVIEW).conclusion, len(models.requests)) == ("success", 2)

    old.unlabel("pullwarden/autofix")
    warden.sweep()
    old.label("pullwarden/autofix")
    old.label(REVIEW)
    warden.sweep()
    assert (old.check().conclusion, old.check(REVIEW).conclusion) == ("success", "success")


def test_a_change_of_policy_buys_no_review_until_the_next_push(warden, repo, models):
    warden.restart(ENABLE_REVIEW=True)
    pr = repo.open_pull("fix: x", GOOD_BODY)
    warden.sweep()
    warden.restart("review: {trigger: automatic}")
    warden.sweep()
    assert (models.requests, "before the set-up" in pr.check(REVIEW).title) == ([], True)
    pr.push({"a.txt": "b\n"})
    warden.sweep()
    assert pr.check(REVIEW).conclusion == "success"


def test_suspending_stops_edits_and_paid_work_until_it_is_lifted(warden, repo, models):
    warden.restart("suspend: true", ENABLE_REVIEW=True, ENABLE_AUTOFIX=True)
    pr = repo.open_pull("Fix:x", GOOD_BODY, labels=[REVIEW, "pullwarden/autofix"])
    warden.sweep()
    assert (pr.check().conclusion, pr.edits, models.requests) == ("failure", [], [])
    warden.restart("suspend: false")
    warden.sweep()
    assert (pr.title, pr.check(REVIEW).conclusion) == ("fix: x", "success")


def test_the_sweep_leaves_the_last_of_the_quota_to_events(warden, github, repo):
    github.limits.enforce(core=20)
    pulls = [repo.open_pull("fix: x", GOOD_BODY) for _ in range(20)]
    warden.sweep()
    assert 0 < sum(pr.check() is not None for pr in pulls) < 20
    github.events = ["pull_request"]
    live = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    assert live.check()
    github.limits.enforce(core=5_000)
    warden.wait(3_600)
    assert all(pr.check() for pr in pulls)


def test_a_quota_too_small_for_one_sweep_still_reaches_every_repository(warden, github):
    github.limits.enforce(core=10)
    github.fail("POST", "/graphql", times=None)
    repositories = [github.repo(f"acme/r{index}") for index in range(15)]
    warden.sweep()
    for _ in range(3):
        warden.wait(3_600)
    listed = {exchange.path for exchange in github.requests}
    assert [it for it in repositories if f"/repos/{it.full_name}/pulls" not in listed] == []


def test_installations_come_pause_and_go(warden, github, repo):
    warden.sweep()
    other = github.repo("other/web", installation=2).open_pull("fix: x", GOOD_BODY)
    github.installations[2].suspended = True
    warden.sweep()
    assert other.check() is None
    github.installations[2].suspended = False
    github.deliver("installation", "alice", {"action": "unsuspend"})
    warden.settle()
    assert other.check().conclusion == "success"
    github.uninstall(2)
    warden.settle()
    assert warden.store.inventory.repository_names() == ["acme/api"]


def test_a_transferred_repository_keeps_its_history_and_an_archived_one_is_let_be(
    warden, github, repo, models
):
    warden.restart(ENABLE_REVIEW=True)
    github.repo("other/web", installation=2)
    pr = repo.open_pull("fix: x", GOOD_BODY, labels=[REVIEW])
    warden.sweep()
    repo.rename("other/api")
    repo.installation = 2
    pr.edit(title="bad")
    warden.sweep()
    assert (pr.check().conclusion, len(models.requests)) == ("failure", 2)
    repo.archived = True
    pr.edit(title="fix: x")
    assert {outcome.ending for outcome in warden.sweep()} == {"done"}
    assert warden.store.inventory.repository_names() == ["other/web"]


def test_one_failing_repository_does_not_stop_the_sweep(warden, github, repo):
    pr = github.repo("acme/web").open_pull("fix: x", GOOD_BODY)
    github.fail("GET", "/app/installations$")
    github.fail("POST", "/graphql")
    github.fail("GET", "/acme/api/pulls", times=None)
    warden.sweep()
    warden.wait(30)
    assert pr.check().conclusion == "success"
    assert warden.work("sweep") is None


def test_a_gap_in_graphqls_answer_leaves_the_batch_to_rest(warden, repo):
    """The schema lets a list or any of its items be null."""
    pr = repo.open_pull("fix: x", GOOD_BODY)
    with patch("tests.standins.github.graph_lists.pulls") as listed:
        page = {"hasNextPage": False, "endCursor": None}
        listed.return_value = {"totalCount": 1, "pageInfo": page, "nodes": [None]}
        warden.sweep()
    assert listed.called
    assert pr.check().conclusion == "success"


def test_a_suspension_does_not_make_open_pull_requests_older_than_the_app(
    warden, github, repo, clock
):
    warden.restart(ENABLE_REVIEW=True)
    pr = repo.open_pull("fix: x", GOOD_BODY, labels=[REVIEW])
    for suspended in (False, True, False):
        github.installations[1].suspended = suspended
        clock.advance(60)
        warden.sweep()
    pr.push({"a.txt": "b\n"})
    warden.sweep()
    assert pr.check(REVIEW).conclusion == "success"
