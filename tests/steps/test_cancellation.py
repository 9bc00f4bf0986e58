"""Paid work stops once no one would read it. Another replica validates while the model thinks."""

from types import SimpleNamespace

import pytest
from prometheus_client import REGISTRY

from controller.steps.ci.record import CiRecord
from controller.store.audit import story_of
from tests.harness.scripts import (
    ANSWER,
    GOOD_BODY,
    GOOD_TITLE,
    RIGHT_AREA,
    WRONG_AREA,
    answering,
    finding,
    proposing,
    reporting,
    wrong_area,
)
from tests.standins.models import Call

from .ci.mending import (
    FIX,
    UNITTEST,
    configure,
    first_settings,
    is_cause,
    is_mend,
    red,
    repo,
    runs,
    scripted,
)
from .review.conftest import reviews_run

__all__ = ["first_settings", "repo", "runs"]

REVIEW = "pullwarden/review"
BAD = {"a.txt": "bad\n"}
FAULT = finding(path="a.txt", line=1, quote="bad")
READ = Call("read_file", path="shapes.py")


def meanwhile(warden, change, pr):
    change(pr)
    warden.validate_elsewhere()


def close(pr):
    pr.close()


def push(pr):
    pr.push({"b.txt": "new\n"})


@pytest.fixture
def interrupted(warden, models):
    """The next conversation would take 82 calls, and the change comes during the fourth."""

    def arrange(pr, change, then, first=READ, calls=82, at=4):
        before = len(models.requests)

        def script(turn):
            if turn.number != len(models.requests) - before or turn.number == calls:
                return then(turn)
            if turn.number == at:
                meanwhile(warden, change, pr)
            return first if turn.number == 1 else READ

        models.script = script

    return arrange


def cancellations(step, reason):
    labels = {"step": step, "reason": reason}
    return REGISTRY.get_sample_value("pullwarden_cancellations_total", labels) or 0


def turns(models):
    return [it.number for it in models.requests]


def test_closing_stops_a_review_which_goes_on_if_it_is_reopened(warden, repo, models, interrupted):
    configure(warden, review="maxAutomatic: 1")
    counted = cancellations("review", "closed")
    pr = repo.open_pull("fix: x", GOOD_BODY, BAD, labels=[REVIEW])
    interrupted(pr, close, reporting(), first=FAULT)
    warden.settle()

    assert (turns(models), pr.reviews, pr.reactions) == ([1, 2, 3, 4], [], [])
    check = pr.check(REVIEW)
    assert (check.conclusion, check.summary) == ("cancelled", "The pull request was closed.")
    assert cancellations("review", "closed") == counted + 1
    story = str(story_of(warden.store.audit, "acme/api", pr.number))
    assert story.count("The work was cancelled, because the pull request was closed.") == 1
    assert warden.spent() > 0

    pr.reopen()  # The model now finds nothing, so the finding is the one that was kept.
    warden.assert_at_rest()
    assert [it.path for it in pr.review_comments] == ["a.txt"]


def test_a_push_stops_a_review_and_the_new_head_gets_its_own(warden, repo, models, interrupted):
    configure(warden, review="maxAutomatic: 1")
    pr = repo.open_pull("fix: x", GOOD_BODY, BAD, labels=[REVIEW])
    old = pr.head_sha
    interrupted(pr, push, reporting())
    warden.assert_at_rest()

    assert turns(models) == [1, 2, 3, 4, 1]
    assert {it.head_sha: it.summary.splitlines()[0] for it in repo.runs if it.name == REVIEW}[
        old
    ] == "A newer commit has replaced this one."
    assert pr.check(REVIEW).conclusion == "success"


@pytest.mark.parametrize(
    ("withdraw", "ask_again"),
    [
        (lambda pr: pr.unlabel(REVIEW), lambda pr: pr.label(REVIEW)),
        (lambda pr: pr.to_draft(), lambda pr: pr.ready()),
    ],
    ids=["label", "draft"],
)
def test_a_review_that_could_no_longer_be_posted_stops(
    warden, repo, models, interrupted, withdraw, ask_again
):
    configure(warden, review="maxAutomatic: 1")
    pr = repo.open_pull("fix: x", GOOD_BODY, BAD, labels=[REVIEW])
    interrupted(pr, withdraw, reporting(), first=FAULT)
    warden.settle()
    assert (turns(models), pr.reviews, pr.reactions) == ([1, 2, 3, 4], [], [])
    assert pr.check(REVIEW).conclusion == "neutral"

    ask_again(pr)
    warden.assert_at_rest()
    assert [it.path for it in pr.review_comments] == ["a.txt"]


def rebase(pr):
    pr.repo.commit({"elsewhere.txt": "new\n"})
    pr.rebase()


@pytest.mark.parametrize(
    "change",
    [lambda pr: pr.label("triage"), lambda pr: pr.edit(title="fix: y"), rebase],
    ids=["label", "title", "rebase"],
)
def test_a_review_outlasts_what_leaves_its_patch_alone(
    warden, github, repo, models, interrupted, change
):
    configure(warden)
    pr = repo.open_pull("fix: x", GOOD_BODY, BAD, labels=[REVIEW])
    interrupted(pr, change, reporting(), first=FAULT, calls=9)
    script, asked = models.script, []

    def counting(turn):
        reply = script(turn)
        asked.append(sum(it.path.endswith(f"/pulls/{pr.number}") for it in github.requests))
        return reply

    models.script = counting
    warden.assert_at_rest()
    assert (reviews_run(models), len(models.requests), len(pr.review_comments)) == (1, 9, 1)
    assert (asked[2] - asked[0], asked[8] - asked[3]) == (0, 1)


def test_a_review_goes_on_while_github_cannot_say_what_changed(warden, github, repo, models):
    configure(warden)
    pr = repo.open_pull("fix: x", GOOD_BODY, BAD, labels=[REVIEW])

    def script(turn):
        if turn.number == 4:
            meanwhile(warden, close, pr)
            github.fail("GET", f"/pulls/{pr.number}$", 404)
        return READ

    models.script = script
    warden.settle()
    assert (len(models.requests), pr.check(REVIEW).conclusion) == (5, "cancelled")


def test_a_read_that_contradicts_the_closing_is_not_the_last(warden, repo, models, clock):
    configure(warden)
    pr = repo.open_pull("fix: x", GOOD_BODY, BAD, labels=[REVIEW])

    def script(turn):
        if turn.number in (1, 3):
            clock.advance(20)
            meanwhile(warden, close, pr)
        if turn.number == 1:
            pr.reopen()  # As GitHub would also show it, if it lagged.
        return READ if turn.number < 9 else reporting()(turn)

    models.script = script
    warden.settle()
    assert (len(models.requests), pr.check(REVIEW).conclusion) == (3, "cancelled")


def test_a_slow_github_is_not_asked_again_before_every_request(
    warden, github, repo, models, clock, interrupted
):
    """Thirty seconds a turn would use up the review's time, and leave it incomplete."""
    configure(warden)
    pr = repo.open_pull("fix: x", GOOD_BODY, BAD, labels=[REVIEW])

    def retitle(pr):
        pr.edit(title="fix: y")
        warden.validate_elsewhere()
        github.before("GET", f"/pulls/{pr.number}$", lambda: clock.advance(30), times=40)
        github.fail("GET", f"/pulls/{pr.number}$", times=40)

    def recover(turn):
        github.faults.clear()
        return reporting()(turn)

    interrupted(pr, retitle, recover, calls=40)
    warden.settle()
    assert (len(models.requests), pr.check(REVIEW).conclusion) == (40, "success")


def test_a_cancelled_review_starts_no_run_in_the_sandbox(warden, repo, models, runs):
    configure(warden, sandbox="test: 'sh {path}'")
    repo.commit({"area.sh": RIGHT_AREA})
    pr = repo.open_pull("fix: x", GOOD_BODY, {"area.sh": WRONG_AREA}, labels=[REVIEW])
    models.script = lambda turn: meanwhile(warden, close, pr) or wrong_area()
    warden.settle()
    assert (len(models.requests), runs, pr.check(REVIEW).conclusion) == (1, [], "cancelled")


@pytest.mark.parametrize("change", [close, lambda pr: pr.edit(title="Things")])
def test_autofix_stops_and_keeps_its_attempts(warden, repo, models, interrupted, change):
    warden.restart("autofix: {maxAttempts: 1}", ENABLE_AUTOFIX=True)
    pr = repo.open_pull("Stuff", GOOD_BODY, labels=["pullwarden/autofix"])
    interrupted(pr, change, proposing())
    warden.settle()
    if pr.state == "closed":
        pr.reopen()
    warden.assert_at_rest()
    assert (turns(models)[:5], pr.title) == ([1, 2, 3, 4, 1], GOOD_TITLE)


@pytest.mark.parametrize(("change", "calls", "reply"), [(close, 4, "closed"), (push, 6, ANSWER)])
def test_a_question_outlasts_a_push_but_not_the_pull_request(
    warden, repo, models, interrupted, change, calls, reply
):
    configure(warden)
    pr = repo.open_pull("fix: x", GOOD_BODY, BAD)
    warden.settle()
    pr.comment("@pullwarden why is this here?", by="walt")
    interrupted(pr, change, answering(), calls=6)
    warden.assert_at_rest()
    assert (len(models.requests), len(pr.comments)) == (calls, 2)
    assert reply in pr.comments[-1].body


def test_a_cause_stops_and_is_not_counted(warden, repo, models, interrupted):
    configure(warden, review="trigger: command")
    pr = red(warden, repo)
    pr.comment("@pullwarden ci", by="walt")
    untrue = Call("final_result", cause="Who knows?", quotes=["not in the log"])
    interrupted(pr, push, scripted(), first=untrue, at=1)
    warden.settle()
    assert [is_cause(it) for it in models.requests] == [True]
    assert remedies(warden, pr).causes_bought == 0


@pytest.mark.parametrize(("change", "tried"), [(close, 1), (push, 0)])
def test_a_mend_stops_before_its_next_run(warden, repo, models, runs, change, tried):
    configure(warden, {"test": UNITTEST}, review="trigger: command")
    pr = red(warden, repo)
    pr.comment("@pullwarden ci", by="walt")

    def script(turn):
        if is_cause(turn):
            return scripted()(turn)
        if turn.number < 4:
            return READ
        meanwhile(warden, change, pr)
        return Call("try_patch", edits=[FIX], summary="Multiply.")

    models.script = script
    warden.settle()
    assert (sum(map(is_mend, models.requests)), len(runs)) == (4, 1)  # The run that reproduced it.
    after = remedies(warden, pr)
    assert (after.mends_tried, [it.model_tries for it in after.mends]) == (tried, [0] * tried)


def remedies(warden, pr):
    pull = SimpleNamespace(repository_id=pr.repo.id, number=pr.number)
    return warden.store.records.load(pull, "ci", CiRecord).remedies
