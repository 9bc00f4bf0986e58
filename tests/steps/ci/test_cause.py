"""A scripted model shows that causes are checked, paid for and shown. It says nothing of skill."""

import pytest

from controller.app import wiring
from controller.git.folders import locked
from controller.steps.ci import cause
from tests.commands.conftest import say
from tests.harness.scripts import finding, reporting
from tests.standins.github import failed
from tests.standins.models import Refuse

from .mending import (
    CI,
    ERROR,
    LABEL,
    TEST_LOG,
    WRONG,
    configure,
    conversations,
    first_settings,
    in_marker,
    is_cause,
    log_of,
    red,
    repo,
    runs,
    scripted,
)

__all__ = ["first_settings", "repo", "runs", "say"]

READING = "A model's reading"


@pytest.fixture(autouse=True)
def enabled(warden, models):
    configure(warden)
    models.script = scripted()


def test_the_label_buys_one_cause_which_follows_the_verdict_defused(warden, repo, models):
    token = "ghp_" + "a" * 36
    models.script = scripted(
        cause="Ask @alice.\n# Flaky ![x](http://x.test)", quotes=["Error:  5 != 6"]
    )
    log = TEST_LOG.replace("FAIL:", f"{token} FAIL:")
    pr = repo.open_pull("fix: x", files={"shapes.py": WRONG}, labels=[LABEL])
    warden.settle()
    run = repo.workflow_run(pr, {"test (1)": failed(log), "test (2)": failed(log)})
    warden.assert_at_rest()
    _, verdict, _, reading, _, quote, *_ = pr.check(CI).summary.split("\n\n")
    assert verdict.startswith("**Whose fault is unknown.**")
    assert READING in reading
    assert reading.endswith("Ask @\u200balice. # Flaky x")
    assert quote == f"```text\n{ERROR}\n```"
    run.rerun({"test (1)": failed(log)})
    warden.lose_database()
    warden.sweep()
    assert (conversations(models, is_cause), READING in pr.check(CI).summary) == (1, True)
    assert not any(token in turn.text for turn in models.requests)


@pytest.mark.parametrize("quotes", [["KeyError: 'area'"], [ERROR, "and an invented line"], ["5"]])
def test_no_cause_is_shown_without_true_quotes_nor_bought_again(warden, repo, models, say, quotes):
    models.script = scripted(quotes=quotes)
    pr = red(warden, repo)
    assert say(pr, "ci") is None
    assert "is not in the log" in models.requests[-1].results[-1][1]
    assert READING not in pr.check(CI).summary
    assert "Nothing more can be had" in say(pr, "ci")
    assert conversations(models, is_cause) == 1


def test_nothing_is_bought_unasked_and_each_refusal_says_why(warden, repo, models, say):
    pr = red(warden, repo)
    assert "needs write permission" in say(pr, "ci", by="eve")
    assert "- `@pullwarden ci`: Look for the cause" in say(pr, "help")
    configure(warden, ENABLE_REVIEW=False)
    assert "needs a model and `ENABLE_REVIEW`" in say(pr, "ci")
    configure(warden)
    pr.push({"shapes.py": f"{WRONG}\n"})
    assert "has to wait. No job on this commit has failed" in say(pr, "ci")
    assert models.requests == []
    repo.workflow_run(pr, {"test": failed(TEST_LOG)})
    warden.settle()
    assert READING in pr.check(CI).summary


def test_a_fork_needs_a_request_for_each_commit(warden, repo, models, say):
    pr = red(warden, repo, fork=True)
    pr.label(LABEL)
    warden.settle()
    assert READING in pr.check(CI).summary
    pr.push({"shapes.py": f"{WRONG}\n"})
    repo.workflow_run(pr, {"test": failed(TEST_LOG)})
    warden.settle()
    assert conversations(models, is_cause) == 1
    assert (say(pr, "ci"), conversations(models, is_cause)) == (None, 2)


def test_causes_are_bounded_for_a_commit_and_for_a_pull_request(warden, repo, models, monkeypatch):
    monkeypatch.setattr(cause, "MAX_CAUSES", 4)
    jobs = {it: failed(log_of(it, f"{it}Error: no {it}", ERROR)) for it in ("Aa", "Bb", "Cc", "Dd")}
    pr = repo.open_pull("fix: x", labels=[LABEL])
    for bought in (3, 4):
        pr.push({"a.txt": str(bought)})
        warden.settle()
        repo.workflow_run(pr, jobs)
        warden.settle()
        assert conversations(models, is_cause) == bought


def test_a_provider_that_refuses_delays_the_cause_but_not_the_evidence(warden, repo, models, say):
    pr = red(warden, repo)
    models.script = lambda turn: Refuse(429, retry_after=600)
    assert "has to wait" in say(pr, "ci")
    assert (ERROR in pr.check(CI).summary, warden.spent()) == (True, 0)
    models.script = scripted()
    warden.wait(601)
    assert READING in pr.check(CI).summary
    assert "has stopped" not in pr.check(CI).summary


GRAVE = finding(
    path="shapes.py", line=2, quote="    return a + b", severity="critical", category="security"
)


def test_no_model_is_asked_while_a_review_is_held(warden, repo, models, say):
    models.script = scripted(review=reporting(GRAVE))
    pr = red(warden, repo, labels=[LABEL])
    assert "awaits a maintainer" in say(pr, "ci")
    assert conversations(models, is_cause) == 0
    [item] = warden.store.held.listed()
    warden.store.held.decide(item.hold.id, [], "Not a fault", "maintainer")
    warden.settle()
    warden.sweep()
    assert READING in pr.check(CI).summary


def test_a_cause_is_kept_back_if_a_review_is_held_meanwhile(warden, repo, models):
    script = scripted(cause="SECRET-CAUSE", review=reporting(GRAVE))
    pr = repo.open_pull("fix: x", files={"shapes.py": WRONG}, labels=[LABEL])
    warden.settle("validate")
    repo.workflow_run(pr, {"test": failed(TEST_LOG)})

    def reviewed_while_thinking(turn):
        if is_cause(turn):
            warden.work("review")
        return script(turn)

    models.script = reviewed_while_thinking
    warden.settle("ci")
    assert (conversations(models, is_cause), warden.store.held.count()) == (1, 1)
    assert ("SECRET-CAUSE" in pr.check(CI).summary, in_marker(pr).causes) == (False, ())
    assert "SECRET-CAUSE" not in str(warden.store.audit.story(repo.id, 1))


def test_a_cause_waits_for_a_busy_clone_and_says_when_the_fetch_fails(warden, github, repo, models):
    pr = repo.open_pull("fix: x", files={"shapes.py": WRONG}, labels=[LABEL])
    warden.settle()
    warden.restart(CACHE_DIR=warden.directory / "empty")
    clone = wiring.source_cache(warden.settings).path(repo.id)
    clone.parent.mkdir(parents=True)
    repo.workflow_run(pr, {"test": failed(TEST_LOG)})
    with locked(clone, "writing"):
        assert [it.ending for it in warden.settle("ci")] == ["busy"]
    github.fail("GET", "/info/refs")
    warden.wait(30)
    assert "could not be fetched. GitHub's git server failed" in pr.check(CI).summary
    warden.wait(30)
    assert "fetched" not in pr.check(CI).summary
    assert (conversations(models, is_cause), READING in pr.check(CI).summary) == (1, True)
