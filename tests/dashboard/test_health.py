"""The verdict, from real failures to the overview, `status` and the metrics."""

from contextlib import closing
from functools import partial
from html import unescape

import pytest
import requests
from sqlalchemy import event

from controller.app.serve import Monitor
from controller.domain.failure import Component, Subject
from controller.domain.work import SweepKey, Work
from controller.reconcile.health import share
from controller.store.database import Database, StoreUnavailable
from controller.store.health import current_health
from tests.harness.environment import environment
from tests.harness.process import Server, eventually
from tests.harness.scripts import GOOD_BODY, GOOD_TITLE, proposing
from tests.harness.warden import Warden
from tests.rollout.conftest import operator as command  # noqa: F401 (a fixture)
from tests.standins.models import Refuse

AUTOFIX = "pullwarden/autofix"
DENIED = "Resource not accessible by integration"


def problems(warden):
    """Once the replica has shared what it saw. Time then moves on, so that events have an order."""
    share(warden.clients)
    warden.clock.advance(0.01)
    return current_health(warden.store).problems


def summary(warden):
    return [(it.area, it.state, it.who) for it in problems(warden)]


def pull(repo, warden, title=GOOD_TITLE, **options):
    pr = repo.open_pull(title, GOOD_BODY, **options)
    warden.settle()
    return pr


def to_fix(repo, warden):
    return pull(repo, warden, "stuff", labels=[AUTOFIX])


@pytest.fixture
def shown(client, warden, request):
    """Checks that the page, `status` and the metric all give this verdict, in these words."""
    run = request.getfixturevalue("command")

    def check(state, *words):
        problems(warden)
        page, printed = unescape(client.read("/")), run("status", exit_code=state == "failing")
        assert printed.startswith(f"{state.capitalize()}: ")
        assert f"Overview {printed.splitlines()[0].rstrip('.')}" in page
        for text in (page, " ".join(printed.split())):
            assert [it for it in words if it not in text] == []
        level = next(it for it in Monitor(warden.clients).collect() if it.name.endswith("health"))
        assert level.samples[0].value == ["healthy", "degraded", "failing"].index(state)
        return page

    return check


@pytest.mark.parametrize(
    ("refusal", "cause"), [(503, "the provider is in trouble"), (401, "Google credentials")]
)
def test_the_model_fails_and_then_answers(shown, warden, repo, models, refusal, cause):
    warden.restart(ENABLE_AUTOFIX=True)
    models.script = lambda _: Refuse(refusal, message=f"bad key {models.token}")
    to_fix(repo, warden)
    assert models.token not in shown("failing", "A model is failing", cause, "acme", "doctor")
    pull(repo, warden)
    assert summary(warden) == [("models", "failing", "acme")]
    models.script = proposing()
    to_fix(repo, warden)
    shown("healthy")


@pytest.mark.parametrize(("status", "cause"), [(502, "answered 502"), (None, "No reply came")])
def test_github_is_down_and_then_back(shown, warden, github, repo, status, cause):
    outage = github.fail("*", "", status, times=None)
    pull(repo, warden)
    began = warden.clock()
    shown("failing", "GitHub is failing our reads", cause, "acme", "status page")
    warden.wait(120)
    [problem] = problems(warden)
    assert (problem.since, problem.last_seen > began + 119) == (began, True)
    outage.times = 0
    warden.wait(5)
    shown("healthy")


def test_the_git_server_fails_and_then_serves(shown, warden, github, open_reviewed):
    outage = github.fail("*", r"\.git/", 502, times=None)
    open_reviewed()
    shown("failing", "Code cannot be fetched", "git server failed", "acme")
    assert "acme/api" not in str(warden.store.failures.all())  # `forget` would not find it.
    outage.times = 0
    warden.wait(60)
    shown("healthy")


def test_a_wrong_address_for_github_is_failing(warden, github):
    github.fail("*", "", 404, None, message="Not Found")
    warden.sweep()
    first = problems(warden)[0]
    assert (first.state, "GITHUB_API_URL" in first.remedy) == ("failing", True)


def test_failures_go_with_their_installation_or_their_image(warden, github, repo):
    github.repo("globex/web", installation=2)
    for installation in (1, 2):
        warden.clients.health.failed(Subject(Component.GIT, "", installation), "Refused.")
    for image in ("mistyped", "kept"):
        warden.clients.health.failed(Subject(Component.SANDBOX, image, 1), f"No image {image}.")
    problems(warden)
    github.installations[2].suspended = True
    warden.restart("sandbox: {image: kept}")
    warden.sweep()
    git, sandbox = problems(warden)
    assert (git.who, sandbox.cause.endswith("No image kept.")) == ("acme", True)


def test_the_app_id_is_wrong_and_then_right(shown, warden, github, repo):
    warden.restart(GITHUB_APP_ID=1)
    warden.sweep()
    words = "Integration not found", "GITHUB_APP_ID", "every organisation", "sweep cannot start"
    shown("failing", *words)
    warden.restart(GITHUB_APP_ID=github.app_id)
    warden.wait(30)
    shown("healthy")


def test_refused_writes_end_only_with_a_write_for_the_same_organisation(
    shown, warden, github, repo, request
):
    run = request.getfixturevalue("command")
    other, pr = github.repo("globex/web", installation=2), pull(repo, warden)
    refusals = [github.fail(it, "^/repos/", 403, None, message=DENIED) for it in ("POST", "PATCH")]
    pull(repo, warden), pull(other, warden)
    shown("failing", "write checks", DENIED, "acme, globex", "Checks: write", "gave up on 2 keys")

    for refusal in refusals:
        refusal.times = 0
    pr.label("only-read")
    assert warden.settle()
    pull(other, warden)
    refused, _dead = run("status", "--format", "json", exit_code=1)["health"]["problems"]
    assert (refused["area"], refused["affected"]) == ("permissions", ["acme", "globex"])
    assert summary(warden)[0] == ("permissions", "failing", "acme")
    run("queue", "retry", "--all")
    warden.settle()
    shown("healthy")


@pytest.mark.parametrize(
    ("limit", "words", "seconds"),
    [
        ("primary", "The hourly quota stopped a request to read pull requests", 3_600),
        ("secondary", "on bursts of requests, stopped a request to write checks", 60),
    ],
)
def test_a_rate_limit_names_the_organisation_the_action_and_its_end(
    shown, warden, github, repo, limit, words, seconds
):
    pull(repo, warden)
    limits = github.limits
    if limit == "primary":
        limits.enforce(**limits.used)
    else:
        limits.enforce()
        limits.secondary["creations a minute"] = 1
    pr = pull(repo, warden)
    assert limits.refused and not any(it.injected for it in github.requests)
    end = "10:00" if limit == "primary" else "09:01"
    page = shown("degraded", "rate-limited acme", words, "goes on by itself", end)
    assert f"Ends 2026-12-01 {end} UTC (in " in page
    warden.clock.advance(seconds - 1)
    assert summary(warden) == [("github", "degraded", "acme")]  # And the queue has not stalled.
    warden.clock.advance(1)
    shown("healthy")
    warden.settle()
    assert pr.check().conclusion == "success"


def test_an_organisation_is_named_before_any_of_its_repositories_is_known(warden, github, repo):
    github.limits.enforce(core=0)
    warden.sweep()
    assert summary(warden) == [("github", "degraded", "acme")]


def test_any_replica_ends_a_failure_whichever_shares_first(warden, github, repo, postgres):
    warden.restart(DATABASE_URL=postgres.new_database(migrated=True))
    parts = github, warden.models, warden.clock, warden.directory
    with closing(Warden(*parts, **warden.variables)) as other:
        for shares_late in (False, True):
            outage = github.fail("POST", "/check-runs", times=None)
            pull(repo, warden)
            if not shares_late:
                share(warden.clients)
                assert summary(other) == [("github", "failing", "acme")]
            outage.times = 0
            other.wait(2)
            assert summary(other) == []
            share(warden.clients)
            assert summary(other) == summary(warden) == []

        github.fail("POST", "/check-runs")  # The other's success came before this.
        pull(repo, warden)
        assert summary(warden) == summary(other) == [("github", "failing", "acme")]


def test_a_failure_that_no_one_retries_says_so_and_goes_in_the_end(shown, warden, github, repo):
    warden.restart(ENABLE_AUTOFIX=True)
    warden.models.script = proposing()
    github.fail("PATCH", "/pulls/", 403, message=DENIED)
    to_fix(repo, warden)
    shown("failing", "edit or review", "Pull requests: write")
    warden.clock.advance(2 * 3_600)
    shown("degraded", "2 h ago", "Nothing has tried since")
    warden.clock.advance(7 * 86_400)
    warden.sweep()
    assert (problems(warden), warden.store.failures.all()) == ((), [])


def test_a_missing_model_fails_until_it_is_no_longer_named(warden, repo, models):
    warden.restart("autofix: {model: claude-sonnet-5-5}", ENABLE_AUTOFIX=True)
    models.unknown = {"claude-sonnet-5-5"}
    to_fix(repo, warden)
    share(warden.clients)
    warden.clock.advance(7_200)
    warden.store.queue.enqueue([Work(SweepKey())])
    warden.settle("sweep")
    assert ("models", "failing", "acme") in summary(warden)
    warden.restart("")
    warden.store.queue.enqueue([Work(SweepKey())])
    warden.settle("sweep")
    assert "models" not in [it.area for it in problems(warden)]


def test_a_spent_budget_names_its_repository_until_it_resets_or_is_forgotten(warden, github, repo):
    warden.restart("budget: {perDayUsd: 0.0001}", ENABLE_AUTOFIX=True)
    other = github.repo("acme/web")
    to_fix(repo, warden), to_fix(other, warden)
    assert summary(warden) == [("budgets", "degraded", "acme/api, acme/web")]
    warden.store.erasures.forget(warden.store.erasures.scope(other.id), "dana")
    assert summary(warden) == [("budgets", "degraded", "acme/api")]
    warden.clock.advance(86_400)
    assert summary(warden) == []


def test_work_that_no_replica_takes_is_failing(warden, repo):
    warden.sweep()
    repo.open_pull(GOOD_TITLE, GOOD_BODY)
    warden.deliver()
    warden.clock.advance(901)
    assert summary(warden) == [("queue", "failing", "acme")]
    warden.clock.advance(900)
    assert summary(warden)[1:] == [("sweep", "failing", "every organisation")]
    warden.settle()
    assert summary(warden) == []


def test_noting_writes_nothing_while_healthy_and_survives_the_database(warden, repo, monkeypatch):
    statements, recorder = [], warden.clients.health
    pull(repo, warden)
    assert recorder.recent().successes
    event.listen(
        warden.database._engine, "before_cursor_execute", lambda *it: statements.append(it[2])
    )
    for _ in range(3):  # The last has nothing left to compare.
        share(warden.clients)
        warden.clock.advance(31)
    assert [it.split()[0] for it in statements] == ["SELECT", "SELECT"]

    def refuse(_database):
        raise StoreUnavailable("the database is busy")

    secret = warden.github.webhook_secret
    recorder.failed(Subject(Component.SWEEP), f"{secret}\0 ghs_{'a' * 36}")
    with monkeypatch.context() as patch:
        patch.setattr(Database, "write", refuse)
        assert summary(warden) == [("database", "failing", "every organisation")]
    [problem] = problems(warden)
    assert problem.cause.count("[masked]") == 2


def test_a_running_server_shares_what_it_sees(tmp_path, github, models, repo):
    outage = github.fail("*", "", times=None)
    variables = environment(github, models, tmp_path, RESYNC_SECONDS=1)
    failing = 'pullwarden_health_problems{area="github",state="failing"} 1.0'
    with Server(tmp_path, variables) as server:
        metrics = partial(requests.get, f"{server.admin_url}/metrics", timeout=30)
        eventually(lambda: failing in metrics().text)
        outage.times = 0
        eventually(lambda: "\npullwarden_health 0.0" in metrics().text)
