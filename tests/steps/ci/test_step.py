"""How the CI check follows a pull request, and what it never does."""

import random
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from controller.domain.check import MAX_OUTPUT_BYTES
from controller.domain.policy import CiPolicy
from controller.domain.work import PullKey
from controller.reconcile.observe import Deployment
from controller.steps.ci import reading
from controller.steps.ci.record import CiRecord
from tests.harness.red_jobs import CART, failing_test, lint_error, printing
from tests.rollout.conftest import operator  # noqa: F401
from tests.standins.github import Job, failed

from .conftest import CHECK


def stored(warden):
    return b"".join(it.read_bytes() for it in warden.directory.glob("pullwarden.db*"))


def test_it_is_off_by_default(warden, github, repo, open_pull):
    warden.restart("")
    pr = open_pull()
    start = len(github.requests)
    repo.workflow_run(pr, {"lint": lint_error()})
    assert (warden.settle(), github.requests[start:]) == ([], [])


def test_ci_that_never_failed_gets_no_check(warden, repo, pr):
    run = repo.workflow_run(pr, {"a": "success", "b": None})
    warden.settle()
    run.finish({"b": Job("cancelled")})
    assert warden.settle()
    assert pr.check(CHECK) is None


def test_it_follows_a_re_run_and_doubles_no_annotation(warden, github, repo, pr, checked):
    run = repo.workflow_run(pr, {"lint": lint_error(), "slow": None})
    assert "had not finished" in checked().summary
    run.finish({"slow": "success"})
    assert "had not finished" not in checked().summary
    assert len(checked().annotations) == 1
    run.rerun({"lint": None})
    assert "a re-run began" in checked().title
    run.finish({"lint": "success"})
    assert (checked().title, checked().annotations) == ("lint failed, then passed on a re-run", [])
    assert "passed on attempt 2" in checked().summary
    assert max(len(it.annotations) for it in repo.check_runs(pr.head_sha, CHECK)) == 1
    warden.assert_at_rest(times=2)
    assert len(github.log_storage.requests) == 1


def test_a_cancelled_re_run_leaves_the_failure_standing(repo, pr, checked):
    repo.workflow_run(pr, {"lint": lint_error()}).rerun({"lint": Job("cancelled")})
    assert checked().title == "lint failed: probably this PR"


def test_a_failure_that_a_newer_run_replaces_is_taken_back(repo, pr, checked):
    repo.workflow_run(pr, {"lint": lint_error()})
    assert checked().annotations
    repo.workflow_run(pr, {"lint": "success"})
    assert checked().title == "The earlier failure is no longer listed"
    assert not checked().annotations


def test_a_push_in_mid_analysis_leaves_nothing_false(warden, github, repo, pr, checked):
    """The old commit's error is on a line that only the new commit changes."""
    old = pr.head_sha
    github.before("GET", "/logs$", lambda: pr.push({"shop/cart.py": CART.replace("= 5", "= v")}))
    repo.workflow_run(pr, {"lint": lint_error(line=5)})
    warden.settle()
    assert pr.head_sha != old
    assert [it for it in repo.runs if it.name == CHECK] == []
    repo.workflow_run(pr, {"test": failing_test()})
    assert checked().title == "test failed: fault unknown"


def test_the_sweep_makes_up_for_lost_events(warden, github, repo, pr):
    run = repo.workflow_run(pr, {"test": failing_test()})
    for change, title in [(None, "fault unknown"), ({"test": "success"}, "passed on a re-run")]:
        if change:
            run.rerun(change)
        github.take_deliveries()
        warden.sweep()
        assert pr.check(CHECK).title.endswith(title)


def test_a_merge_queues_commit_and_an_override_get_nothing_from_it(warden, repo, pr, checked):
    repo.collaborators["maria"] = "maintain"
    repo.workflow_run(pr, {"lint": lint_error()})
    pr.edit(title="stuff")
    before = checked().summary
    warden.wait(5)
    pr.comment("@pullwarden override: the outage", by="maria")
    queued = repo.merge_group(pr)
    assert checked().summary == before
    assert pr.check().title.startswith("Overridden")
    assert [it.name for it in repo.check_runs(queued)] == ["pullwarden/validate"]


def test_the_re_run_button_writes_the_check_again_from_what_was_read(
    warden, github, repo, pr, checked
):
    repo.workflow_run(pr, {"lint": lint_error()})
    first = checked()
    repo.announce_check(first, "rerequested", "alice")
    assert (checked().id != first.id, checked().summary) == (True, first.summary)
    assert len(github.log_storage.requests) == 1


def test_an_expired_or_oversized_log_is_asked_for_once(
    warden, github, repo, pr, checked, monkeypatch
):
    monkeypatch.setattr("controller.github.log_storage.MAX_LOG_BYTES", 100)
    repo.workflow_run(pr, {"old": lint_error()}, workflow="Old").expire_logs()
    repo.workflow_run(pr, {"large": lint_error()})
    assert "Its log has expired" in checked().summary
    assert "Its log is too large" in checked().summary
    warden.assert_at_rest()
    assert sum(it.path.endswith("/logs") for it in github.requests) == 2


@pytest.mark.parametrize("delay", [10, 3_600])
def test_a_missing_log_is_read_when_it_comes(warden, repo, pr, checked, delay):
    run = repo.workflow_run(pr, {"lint": failed(None)})
    assert "GitHub has no log for it yet" in checked().summary
    warden.wait(delay - 10)
    run.jobs["lint"].log = lint_error().log
    warden.wait(10) if delay == 10 else warden.sweep()
    assert checked().title == "lint failed: probably this PR"


def test_without_the_permission_it_says_so_until_that_is_granted(warden, github, repo, pr, checked):
    del github.permissions["actions"], github.permissions["statuses"]
    repo.workflow_run(pr, {f"lint ({n})": lint_error() for n in range(3)})
    assert checked().title == "lint (0) and 2 more jobs failed: fault unknown"
    assert "the permission Actions: read" in checked().summary.split("\n")[0]
    assert "Commit statuses: read" in checked().summary
    warden.assert_at_rest()
    github.grant_ci()
    warden.sweep()
    assert checked().title.endswith("probably this PR")
    assert ": read" not in checked().summary


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_JOBS", 2), ("MAX_BYTES", len(failing_test().log) + 1)]
)
def test_past_a_commits_allowance_no_log_is_read(
    warden, github, repo, pr, checked, monkeypatch, limit, value
):
    monkeypatch.setattr(reading, limit, value)
    matrix = {f"a ({n})": failing_test() for n in range(4)}
    repo.workflow_run(pr, {**matrix, "lint": lint_error()})
    assert "F821" in checked().summary  # The matrix did not use up the allowance.
    assert "and 2 more jobs **failed.** It was not read, since" in checked().summary
    warden.assert_at_rest()
    assert len(github.log_storage.requests) == 2


def test_secrets_reach_neither_the_check_nor_the_store(warden, repo, pr, checked):
    ours, theirs = "correct-horse-battery", "ghp_" + "a1B2" * 9
    warden.restart(MARKER_SECRET=ours)
    said = f"cannot use {ours} or {theirs}"
    note = {"path": "shop/cart.py", "start_line": 20, "end_line": 20, "annotation_level": "failure"}
    repo.workflow_run(pr, {f"lint ({ours})": lint_error(message=f"F821 {said}")})
    repo.foreign_check(pr.head_sha, "a", "failure", summary=said)
    repo.foreign_check(pr.head_sha, "b", "failure", annotations=[note | {"message": said}])
    repo.foreign_status(pr.head_sha, "c", "failure", said)
    assert checked().summary.count("cannot use [masked] or [masked]") >= 4
    rows = stored(warden)
    assert b"cannot use" in rows
    for secret in (ours, theirs):
        assert secret not in repr(checked()) and secret.encode() not in rows


def test_what_ci_says_stays_text(repo, pr, checked):
    markup = "`` <img src=x> [a](https://evil.example) </details> ``` @all"
    repo.workflow_run(pr, {f"x`]({markup}": printing(markup, f"error: {markup}", "```", "# big")})
    repo.foreign_check(pr.head_sha, markup, "failure", title=markup, summary=f"```\n{markup}")
    html = MarkdownIt("commonmark").render(checked().summary)
    outside_code = re.sub(r"(?s)<code.*?</code>", "", html)
    assert "evil.example" in html
    assert not re.search("evil|<img|@all|<h1", outside_code)
    assert outside_code.count("<details>") == outside_code.count("</details>") == 2


def test_forty_different_failures_fit(warden, repo, open_pull):
    chance, pr = random.Random(1), open_pull({"new.py": "x\n" * 400})

    def noise():
        return "".join(chr(chance.randrange(0x1F600, 0x1F640)) for _ in range(150))

    def job(n):
        errors = (f"new.py:{n * 10 + it + 1}:1: error: {noise()}" for it in range(10))
        return printing("mypy", *errors)

    repo.workflow_run(pr, {f"{n} {noise()[:80]}": job(n) for n in range(40)})
    warden.settle()
    check = pr.check(CHECK)
    assert check.title == "40 failures: 40 probably this PR"
    assert max(len(it.encode()) for it in (check.summary, check.text)) <= MAX_OUTPUT_BYTES
    assert "cut here" not in check.summary + check.text
    assert 0 < len(check.annotations) <= 50
    warden.assert_at_rest()


def test_observing_writes_nothing_and_explain_tells(warden, repo, pr, operator):  # noqa: F811
    warden.restart("ci: {enabled: true}, review: {mode: observe}")
    warden.sweep()
    repo.workflow_run(pr, {"lint": lint_error()})
    warden.assert_at_rest()
    assert pr.check(CHECK) is None
    told = " ".join(operator("explain", "acme/api#1").split())
    assert told.count("lint failed: probably this PR. shop/cart.py:20") == 1
    assert "Observed only. pullwarden/ci would say: lint failed" in told


def test_forgetting_removes_the_excerpts(warden, repo, pr, checked, operator):  # noqa: F811
    repo.workflow_run(pr, {"lint": lint_error()})
    checked()
    assert "F821" in operator("explain", "acme/api#1")
    erasures, pull = (
        warden.store.erasures,
        warden.clients.github.repository("acme/api").pulls.read(1),
    )
    erasures.forget(erasures.scope(repo.id), "dana")
    assert "F821" not in operator("explain", "acme/api#1")
    assert warden.store.records.load(pull, "ci", CiRecord) is None


def test_with_no_store_it_comes_to_the_same_check(warden, github, repo, pr, checked):
    repo.workflow_run("main", {"test": failing_test()})
    repo.workflow_run(pr, {"lint": lint_error(), "test": failing_test()})
    summary, writes = checked().summary, len(github.writes)
    warden.lose_database()
    warden.sweep()
    assert (len(github.log_storage.requests), len(github.writes)) == (6, writes)

    clients = replace(warden.clients, deployment=Deployment(stateless=True))
    ctx = replace(warden.worker.reconciler, clients=clients).dry_run(PullKey("acme/api", 1, "ci"))
    assert ctx.step.preview(ctx).summary == summary


def test_the_most_exact_command_is_chosen_whatever_the_order():
    policy = CiPolicy(commands={it: {"run": it} for it in ("*", "test*", "test (*)", "test")})
    chosen = [policy.command_for(it).run for it in ("lint", "test", "tests", "test (3.11)")]
    assert chosen == ["*", "test", "test*", "test (*)"]
    assert CiPolicy().command_for("lint") is None
