"""Runs a scenario once to count its effects, then once for each point at which it can be killed."""

from contextlib import closing, contextmanager, suppress
from types import SimpleNamespace

from controller.steps.answer.record import AnswerRecord
from controller.steps.autofix.record import AutofixRecord
from controller.steps.review.record import ReviewRecord
from tests.harness.clock import Clock
from tests.harness.red_jobs import failing_test, lint_error
from tests.harness.requirements import program
from tests.harness.scripts import (
    GOOD_BODY,
    RIGHT_AREA,
    WRONG_AREA,
    answering,
    finding,
    proposing,
    reporting,
    verifying,
    wrong_area,
)
from tests.harness.warden import Crash, Warden
from tests.standins.github import GitHub

POLICY = "review: {mode: blocking, skills: [correctness], allowApply: true, contextTokens: 0}"
REVIEW = "pullwarden/review"
EVERY = slice(None)


def _reviewed(warden, repo, **fields):
    warden.models.script = reporting(finding(path="a.txt", line=1, quote="bad", **fields))
    return repo.open_pull("fix: x", GOOD_BODY, {"a.txt": "bad\n"}, labels=[REVIEW])


def validation(warden, repo):
    return repo.open_pull("stuff", GOOD_BODY)


def autofix(warden, repo):
    warden.models.script = proposing()
    return repo.open_pull("stuff", GOOD_BODY, labels=["pullwarden/autofix"])


def review(warden, repo):
    return _reviewed(warden, repo)


def follow_up(warden, repo):
    pr = _reviewed(warden, repo)
    warden.settle()
    warden.models.script = verifying("good")
    pr.push({"a.txt": "good\n"})
    return pr


def cancelled_by(change, tripwire):
    """A review whose pull request changes during its first model call."""

    def scenario(warden, repo):
        pr, script = _reviewed(warden, repo), warden.models.script

        def interrupting(turn):
            warden.models.script = script
            change(pr)
            with tripwire.sparing():
                warden.validate_elsewhere()
            return script(turn)

        warden.models.script = interrupting
        return pr

    return scenario


def holding(warden, repo):
    return _reviewed(warden, repo, severity="critical", category="security")


def releasing(warden, repo):
    pr = holding(warden, repo)
    warden.settle()
    [item] = warden.store.held.listed()
    warden.store.held.decide(item.hold.id, [it.id for it in item.hold.findings], "", "maintainer")
    return pr


def refused_release(warden, repo):
    warden.github.fail("POST", "/reviews", 403, times=None)
    return releasing(warden, repo)


def apply(warden, repo):
    pr = _reviewed(warden, repo, suggestion="good")
    warden.settle()
    warden.models.script = reporting()
    pr.comment("@pullwarden apply")
    return pr


def proof(warden, repo):
    """It is too unsure to be posted without its proof."""
    program("bwrap")
    warden.restart(f"{POLICY}, sandbox: {{test: 'sh {{path}}'}}", SANDBOX="bubblewrap")
    repo.commit({"area.sh": RIGHT_AREA})
    warden.models.script = reporting(wrong_area(confidence=0.3, suggestion=RIGHT_AREA))
    return repo.open_pull("fix: x", GOOD_BODY, {"area.sh": WRONG_AREA}, labels=[REVIEW])


def apply_with_test(warden, repo):
    """Its commit is a push that fixes the finding, as the saved test then shows."""
    pr = proof(warden, repo)
    warden.settle()
    warden.models.script = reporting()
    pr.comment("@pullwarden apply with tests")
    return pr


def lesson(warden, repo):
    pr = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    pr.comment("@pullwarden remember: Tabs are fine.")
    return pr


def _commented(warden, repo, text):
    pr = repo.open_pull("fix: x", GOOD_BODY, {"a.txt": "bad\n"})
    warden.settle()
    pr.comment(text)
    return pr


def free_reply(warden, repo):
    return _commented(warden, repo, "@pullwarden help")


def refusal(warden, repo):
    return _commented(warden, repo, "@pullwarden dismiss abcdef")


def answer(warden, repo):
    warden.models.script = answering()
    return _commented(warden, repo, "@pullwarden what is this for?")


def red_ci(warden, repo):
    warden.github.grant_ci()
    warden.restart("ci: {enabled: true}")
    pr = repo.open_pull("fix: x", GOOD_BODY, {"a.py": "bad\n"})
    warden.settle()
    repo.workflow_run("main", {"test": failing_test()})
    repo.workflow_run(pr, {"lint": lint_error("a.py", 1), "test": failing_test()})
    return pr


SCENARIOS = [validation, autofix, review, follow_up, holding, releasing, apply]


def check_every_point(scenario, tripwire, models, directory, has_saved_answer=None, part=EVERY):
    """`part` is a slice of the points, so that several tests can share a long scenario.

    Or it is a function that picks the points, given the effects.
    """
    has_saved_answer = has_saved_answer or _has_saved_answer
    with _staged(scenario, models, directory / "whole") as (warden, pr):
        with tripwire.armed():
            warden.settle()
        effects, expected, conversations = (
            tripwire.effects,
            _outcome(warden, pr),
            _conversations(models),
        )
    for point in part(effects) if callable(part) else range(len(effects) + 1)[part]:
        where = f"after {point} of {len(effects)} effects: {effects[max(0, point - 1) : point + 1]}"
        with _staged(scenario, models, directory / str(point)) as (warden, pr):
            with tripwire.armed(after=point), suppress(Crash):
                warden.settle()
            pull = SimpleNamespace(repository_id=pr.repo.id, number=pr.number)
            bought, is_saved = _conversations(models), has_saved_answer(warden, pull, pr)
            warden.restart()
            warden.deliver(warden.delivered)  # What was never acknowledged comes again.
            warden.wait(61)
            assert _outcome(warden, pr) == expected, where
            assert _conversations(models) <= (bought if is_saved else conversations + 1), where
    return effects


@contextmanager
def _staged(scenario, models, directory):
    clock, is_review = Clock(), scenario not in (validation, autofix)
    switches = {"ENABLE_AUTOFIX": scenario is autofix, "ENABLE_REVIEW": is_review}
    models.requests.clear()
    with (
        GitHub(directory, clock=clock) as github,
        closing(Warden(github, models, clock, directory, POLICY, **switches)) as warden,
    ):
        github.permissions["contents"] = "write"
        pr = scenario(warden, github.repo("acme/api"))
        warden.deliver()
        yield warden, pr


def _outcome(warden, pr):
    return {
        "text": (pr.title, pr.body, len(pr.edits)),
        "checks": sorted((run.name, run.conclusion, run.title) for run in pr.repo.runs),
        "annotations": sum(len(run.annotations) for run in pr.repo.runs),
        "causes": sum("A model's reading" in (run.summary or "") for run in pr.repo.runs),
        "reviews": (len(pr.reviews), [comment.body for comment in pr.review_comments]),
        "comments": [comment.body for comment in pr.comments],
        "resolved": [thread.resolved for thread in pr.threads],
        "commits": [commit.message for commit in pr.commits],
        "reactions": [reaction.content for reaction in pr.reactions],
        "pulls": [(it.title, len(it.commits)) for it in pr.repo.pulls],
        "lessons": [it.state for it in warden.store.lessons.of(pr.repo.id)],
        "held": warden.store.held.count(),
        "decisions": [
            it.decision and it.decision.outcome
            for it in (*warden.store.held.listed(), *warden.store.held.lately_decided(10))
        ],
    }


def _conversations(models):
    return sum(turn.number == 1 for turn in models.requests)


def _has_saved_answer(warden, pull, pr):
    records = warden.store.records
    fix = records.load(pull, "autofix", AutofixRecord) or AutofixRecord()
    review = (records.load(pull, "review", ReviewRecord) or ReviewRecord()).review
    is_reviewed = review and review.finished_skills and review.at.head == pr.head_sha
    is_applying = any("apply" in comment.body for comment in pr.comments) and len(pr.commits) == 1
    is_answered = (records.load(pull, "answer", AnswerRecord) or AnswerRecord()).answer
    return bool(fix.proposal or fix.edits or is_answered or (is_reviewed and not is_applying))
