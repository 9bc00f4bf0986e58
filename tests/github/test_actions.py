"""Reading a commit's CI, and its logs."""

import gzip
import traceback

import pytest
import requests

from controller.app import logs
from controller.domain.ci import LogProblem, NoLog, Source, State
from controller.github import log_storage
from tests.harness.scripts import GOOD_BODY
from tests.standins.github import Job, failed
from tests.standins.loopback import Response

NOTE = {"path": "a.py", "start_line": 3, "end_line": 3, "annotation_level": "failure"}


@pytest.fixture
def pr(github, repo):
    github.grant_ci()
    return repo.open_pull("fix: x", GOOD_BODY, fork=True, author="stranger")


@pytest.fixture
def client(warden, pr):
    return warden.clients.github.repository("acme/api")


def states(ci):
    return {job.name: job.state for job in ci.jobs}


def test_every_source_is_read_and_ours_are_left_out(warden, repo, pr, client):
    warden.settle()
    repo.workflow_run(pr, {"lint": "success", "test": failed(), "pullwarden": "failure"})
    repo.workflow_run(pr, {"trigger": None}, workflow="pullwarden trigger")
    notes = [NOTE | {"message": "boom"}]
    repo.foreign_check(pr.head_sha, "build", "failure", title="Red", text="x", annotations=notes)
    repo.foreign_check(pr.head_sha, "Security", "failure", text=pr.check().text)
    for context in ("jenkins", "Security", "pullwarden/validate"):
        repo.foreign_status(pr.head_sha, context, "error", "3 tests failed")
    ci = client.actions.results(pr.head_sha)
    build, jenkins, test = ci.failed
    assert (list(states(ci)), ci.seen.is_settled) == (["build", "jenkins", "lint", "test"], True)
    assert (build.source, build.output, jenkins.output) == ("check", "Red\n\nx", "3 tests failed")
    assert (test.source, test.workflow, test.failed_step) == (Source.JOB, "CI", "Run tests")
    assert [(it.path, it.message) for it in client.actions.annotations(build)] == [("a.py", "boom")]


def test_a_green_commit_costs_two_requests_and_then_none(github, repo, pr, client):
    assert not client.actions.results(pr.head_sha).seen.is_settled  # As after the push.
    repo.workflow_run(pr, {f"test {n}": "success" for n in range(3)})
    repo.workflow_run(pr, {"lint": "skipped"}, workflow="Lint")
    for cost in (2, 0):
        start = len(github.requests)
        ci = client.actions.results(pr.head_sha)
        assert sum(it.status != 304 for it in github.requests[start:]) == cost
        assert (len(ci.jobs), ci.failed, ci.seen.is_settled) == (4, (), True)


def test_a_matrix_costs_no_request_for_each_job(github, repo, pr, client):
    github.events = []
    pull = client.pulls.read(pr.number)
    for on in ("main", pr):
        repo.workflow_run(on, {f"test {n}": "failure" for n in range(40)})
    start = len(github.requests)
    failures = client.actions.results(pr.head_sha).failed
    on_base = [client.actions.on_base(job, pull).state for job in failures]
    assert not any(map(client.actions.annotations, failures))
    assert (on_base, len(github.requests) - start) == ([State.FAILED] * 40, 6)


@pytest.mark.parametrize("copies", [False, True])
def test_a_re_run_keeps_the_other_jobs_and_the_earlier_attempts(repo, pr, client, copies):
    run = repo.workflow_run(pr, {"a": "failure", "b": failed("first"), "c": "success"})
    before = client.actions.results(pr.head_sha).seen
    run.rerun({"a": None}, copies=copies)
    assert client.actions.results(pr.head_sha).is_running
    run.finish({"a": "success"})
    ci = client.actions.results(pr.head_sha)
    a, b, c = ci.jobs
    assert (a.state, a.attempt, [it.state for it in a.earlier]) == ("passed", 2, ["failed"])
    assert (b.state, b.attempt, b.earlier, c.state) == ("failed", 1, (), "passed")
    assert b"".join(client.actions.log(b)).endswith(b"first")
    assert ci.seen.runs != before.runs


def test_a_namesake_that_passed_does_not_hide_a_failure(github, repo, pr, client):
    repo.workflow_run(pr, {"test": "failure"}, workflow="One")
    repo.workflow_run(pr, {"test": "success"}, workflow="Two")
    repo.workflow_run(pr, [("e2e", "failure"), ("e2e", "success")], workflow="Three")
    assert [job.name for job in client.actions.results(pr.head_sha).failed] == ["test", "e2e"]
    del github.permissions["actions"]
    assert [job.name for job in client.actions.results(pr.head_sha).failed] == ["e2e", "test"]


def test_a_newer_run_of_a_workflow_replaces_the_older(repo, pr, client):
    repo.workflow_run(pr, {"test": "cancelled"})
    repo.workflow_run(pr, {"test": "success"})
    assert [job.state for job in client.actions.results(pr.head_sha).jobs] == [State.PASSED]


@pytest.mark.parametrize(
    ("conclusion", "state"),
    [
        ("startup_failure", State.STARTUP_FAILURE),
        ("failure", State.FAILED),
        ("action_required", State.AWAITING_APPROVAL),
    ],
)
def test_a_run_with_no_job_is_a_result(repo, pr, client, conclusion, state):
    repo.workflow_run(pr, conclusion=conclusion)
    [run] = client.actions.results(pr.head_sha).jobs
    assert (run.source, run.name, run.state) == (Source.RUN, "CI", state)


def test_the_base_branch_speaks_through_its_last_verdict_on_a_push(warden, repo, pr, client):
    repo.workflow_run(pr, {"new": "failure", "test": "failure"})
    repo.foreign_status(pr.head_sha, "jenkins", "failure")
    repo.foreign_check(pr.head_sha, "build", "failure")
    pull, failures = client.pulls.read(pr.number), client.actions.results(pr.head_sha).failed

    def on_base():
        actions = warden.clients.github.repository("acme/api").actions
        return {job.name: it.state for job in failures if (it := actions.on_base(job, pull))}

    assert on_base() == {}
    repo.workflow_run("main", {"test": "failure", "new": "skipped"})
    repo.workflow_run("main", {"test": "cancelled"})
    repo.workflow_run("main", {"test": "success"}, event="pull_request")  # From a fork's main.
    repo.workflow_run("main", {"test": None})
    repo.foreign_status(pr.base_sha, "jenkins", "success")
    repo.foreign_check(pr.base_sha, "build", "failure")
    assert on_base() == {"test": "failed", "jenkins": "passed", "build": "failed"}


def test_without_the_permissions_jobs_are_known_from_their_checks(warden, github, repo):
    pr = repo.open_pull("fix: x", GOOD_BODY)
    repo.workflow_run(pr, {"test": failed("log", annotations=[NOTE | {"message": "boom"}])})
    actions = warden.clients.github.repository("acme/api").actions
    ci = actions.results(pr.head_sha)
    assert (ci.can_read_actions, ci.can_read_statuses) == (False, False)
    assert [it.message for it in actions.annotations(ci.failed[0])] == ["boom"]
    assert refusal(actions, ci.failed[0]) is LogProblem.NO_PERMISSION
    assert [it.body for it in github.requests if it.path.endswith("access_tokens")] == [None]


def refusal(actions, job):
    with pytest.raises(NoLog) as raised:
        list(actions.log(job))
    assert (raised.value.__cause__, "sig=" in repr(raised.value.__context__)) == (None, False)
    assert "sig=" not in "".join(traceback.format_exception(raised.value))
    return raised.value.problem


@pytest.fixture
def run(repo, pr):
    return repo.workflow_run(pr, {"test": Job("timed_out", "é" * 100_000)})


@pytest.fixture
def job(run, pr, client):
    return client.actions.results(pr.head_sha).failed[0]


def test_a_log_is_streamed_with_no_credential(github, client, job, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password something")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    chunks = list(client.actions.log(job))
    assert (b"".join(chunks).decode("utf-8-sig"), len(chunks) > 3) == ("é" * 100_000, True)
    assert "Authorization" not in github.log_storage.requests[0].headers


def test_the_storage_refuses_a_token_and_an_old_link(github, run, clock):
    link = github.log_storage.link(run.jobs["test"])
    assert not link.startswith(github.origin + "/")
    assert requests.get(link, headers={"Authorization": "Bearer x"}, timeout=5).status_code == 401
    assert requests.get(link, timeout=5).status_code == 200
    clock.advance(60)
    assert requests.get(link, timeout=5).status_code == 403


def test_a_log_may_be_expired_or_missing(client, run, job):
    run.expire_logs()
    assert refusal(client.actions, job) is LogProblem.EXPIRED
    run.jobs["test"].log = None
    assert refusal(client.actions, job) is LogProblem.MISSING


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (None, LogProblem.UNREACHABLE),
        (Response(403), LogProblem.UNREACHABLE),
        (Response(302, None, {"Location": "/elsewhere"}), LogProblem.UNREACHABLE),
        (Response(200, b"not gzip", {"Content-Encoding": "gzip"}), LogProblem.UNREACHABLE),
        (Response(404), LogProblem.MISSING),
        (Response(200, b"x" * 1001), LogProblem.TOO_LARGE),
        (Response(200, gzip.compress(b"x" * 1001), {"Content-Encoding": "gzip"}), "too-large"),
    ],
)
def test_the_storages_failures_are_typed(github, client, job, monkeypatch, answer, problem):
    monkeypatch.setattr(log_storage, "MAX_LOG_BYTES", 1000)
    github.log_storage.answer = lambda _: answer
    assert (refusal(client.actions, job), len(github.log_storage.requests)) == (problem, 1)


def test_the_deadline_is_for_the_whole_log(client, job, clock):
    chunks = client.actions.log(job)
    for _ in range(2):
        next(chunks)
        clock.advance(log_storage.DEADLINE_SECONDS / 2)
    with pytest.raises(NoLog, match="unreachable"):
        next(chunks)


def test_a_malformed_reply_does_not_put_the_link_in_our_log(github, client, job, capsys):
    logs.configure("debug", [])
    github.log_storage.answer = lambda _: Response(200, b"log", {"Content-Length": 3, "a b": "c"})
    assert b"".join(client.actions.log(job)) == b"log"
    assert "sig=" not in capsys.readouterr().err
