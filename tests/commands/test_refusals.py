"""A command that cannot be carried out gets one reply, and one that works gets none."""

import re
from datetime import UTC, datetime

import pytest

from controller.domain.budget import next_day
from tests.faults.crashes import check_every_point
from tests.harness.scripts import FAULT, FAULTY, GOOD_BODY, reporting
from tests.rollout.conftest import AUTOFIX, REVIEW, fault
from tests.standins.models import Refuse

from .conftest import replies

ONE_SKILL = "skills: [correctness], contextTokens: 0"


def finding_id(pr):
    return re.search(r"\b[0-9a-f]{6}\b", pr.review_comments[0].body)[0]


def test_without_permission_each_command_names_who_may(under, open_pull, say, models):
    under("review: {}")
    pr = open_pull(labels=())
    assert say(pr, "review full", by="eve").startswith(
        "`@pullwarden review full` could not be carried out. It needs write permission on this"
        " repository.\n\nAsk someone who has that permission to give the command."
    )
    assert "needs write permission" in say(pr, "apply with tests", by="mallory")
    assert "needs write permission" in say(pr, "dismiss abcdef", by="trudy")
    assert "this pull request's author" in say(pr, "undo", by="oscar")
    assert "does not include your role" in say(pr, "override: why not", by="sybil")
    assert models.requests == []


def test_reviews_that_are_off_say_where(under, warden, open_pull, say):
    pr = open_pull(labels=())
    assert "`ENABLE_REVIEW`" in say(pr, "review")
    under("review: {enabled: false}")
    for command in ("review", "dismiss", "apply"):
        assert "Reviews are off for this repository" in say(pr, command)
    assert "needs write permission" in say(pr, "review", by="eve")
    warden.assert_at_rest()


@pytest.mark.parametrize("labels", [(), (REVIEW,)])
def test_a_closed_pull_request_takes_no_review_or_override(under, warden, open_pull, say, labels):
    under(f"review: {{{ONE_SKILL}}}")
    pr = open_pull(labels=labels)
    warden.settle()
    pr.close()
    for command in ("review", "apply", "override: late"):
        assert "This pull request is closed" in say(pr, command, by="maria")


def test_a_review_that_works_is_not_answered_but_one_of_nothing_new_is(under, open_pull, say):
    under(f"review: {{{ONE_SKILL}}}")
    pr = open_pull(labels=())
    assert (say(pr, "review"), len(pr.reviews)) == (None, 1)
    assert "Nothing has changed since the last review" in say(pr, "review")
    assert say(pr, "review full") is None


def test_a_forks_command_does_not_cover_a_later_push(under, warden, open_pull, models):
    under("review: {}")
    pr = open_pull(labels=(), fork=True)
    warden.settle()
    pr.comment("@pullwarden review", by="walt")
    warden.settle("validate")
    pr.push({"cart.txt": f"{FAULTY}evil()\n"})
    warden.settle()
    [reply] = replies(pr)
    assert ("another has been pushed since" in reply, models.requests) == (True, [])


def test_buttons_and_reruns_get_no_reply(under, warden, open_pull):
    under(f"review: {{{ONE_SKILL}}}")
    pr = open_pull(labels=())
    warden.settle()
    pr.press(REVIEW, "review", by="eve")
    pr.rerun_suite()
    warden.settle()
    assert (replies(pr), pr.reviews) == ([], [])


def test_a_pause_is_told_once_without_its_reason(under, warden, open_pull, say, operator):
    under(f"review: {{{ONE_SKILL}}}")
    pr = open_pull()
    warden.settle()
    operator("pause", "--reason", "Leaked key", "--by", "dana")
    assert say(pr, "review full") == (
        "`@pullwarden review full` has to wait. Whoever runs pullwarden has paused its work.\n\n"
        "The command will run by itself when that is lifted."
    )
    assert say(pr, f"dismiss {finding_id(pr)}") is None  # It works, though its pass is stopped.
    warden.wait(3_601)
    asked = len(warden.models.requests)
    operator("resume")
    warden.assert_at_rest()
    assert (len(replies(pr)), len(warden.models.requests) > asked) == (1, True)


def test_under_a_suspended_policy_a_review_waits_and_apply_does_not(under, warden, open_pull, say):
    under("suspend: true, review: {allowApply: true}")
    pr = open_pull(labels=())
    assert "will run by itself" in say(pr, "review")
    assert "Ask again when that is lifted" in say(pr, "apply")
    under(f"review: {{{ONE_SKILL}}}")
    warden.sweep()
    assert (len(pr.reviews), len(replies(pr))) == (1, 2)


def test_a_spent_budget_is_named_with_its_reset(under, warden, clock, open_pull, say):
    under(f"review: {{{ONE_SKILL}}}")
    pr = open_pull()
    warden.settle()
    under(f"review: {{{ONE_SKILL}}}, budget: {{perDayUsd: 0.000001}}")
    reply, midnight = say(pr, "review full"), datetime.fromtimestamp(next_day(clock()), UTC)
    assert "has to wait. The budget for this repository today" in reply
    assert f"at 00:00 UTC on {midnight:%Y-%m-%d}, when that budget resets" in reply


def test_a_budget_that_never_resets_says_who_can_raise_it(under, open_pull, say):
    under("budget: {perPullRequestUsd: 0}")
    reply = say(open_pull(labels=()), "review")
    assert "could not be carried out. The budget for this pull request" in reply
    assert "can raise it under `budget` in the policy" in reply


def test_a_providers_hiccup_is_not_worth_a_reply(under, warden, models, open_pull, say):
    under(f"review: {{{ONE_SKILL}}}")
    pr, working = open_pull(labels=()), models.script
    models.script = lambda turn: Refuse(503)
    assert (say(pr, "review"), pr.reviews) == (None, [])
    models.script = working
    warden.wait(10)
    assert (replies(pr), len(pr.reviews)) == ([], 1)


def test_a_dismissal_must_name_an_open_finding(under, warden, open_pull, say):
    under(f"review: {{{ONE_SKILL}}}")
    pr = open_pull()
    assert "does not say which finding" in say(pr, "dismiss: wrong")
    assert "no finding with that id" in say(pr, "dismiss 000000")
    assert say(pr, f"dismiss {finding_id(pr)}") is None
    pr.reply(pr.threads[0], "@pullwarden dismiss", by="walt")
    warden.settle()
    assert "closed already" in pr.threads[0].comments[-1].body


def test_a_held_finding_reads_as_if_there_were_none(under, warden, models, open_pull, say):
    under(f"review: {{{ONE_SKILL}, allowApply: true}}")
    models.script = reporting()
    clean = open_pull()
    warden.settle()
    models.script = reporting(fault(severity="critical", category="security", suggestion="    1"))
    held = open_pull()
    warden.settle()
    [[secret]] = (item.hold.findings for item in warden.store.held.listed())
    for command in (f"dismiss {secret.id}", "dismiss", "apply", "review", "help"):
        assert say(held, command) == say(clean, command) is not None
    assert say(held, f"dismiss {secret.id}") == say(held, "dismiss 000000")


def test_apply_says_what_is_in_its_way(under, github, models, open_pull, say):
    under(f"review: {{{ONE_SKILL}}}")
    pr = open_pull(labels=())
    assert "`review.allowApply` does not allow it" in say(pr, "apply")
    under(f"review: {{{ONE_SKILL}, allowApply: true}}")
    assert "This commit has not been reviewed" in say(pr, "apply with tests")
    models.script = reporting(fault(suggestion=f"{FAULT} if prices else 0"))
    say(pr, "review")
    assert "GitHub refused the commit" in say(pr, "apply")
    github.permissions["contents"] = "write"
    under(f"review: {{{ONE_SKILL}, allowApply: true}}")
    assert (say(pr, "apply"), len(pr.commits)) == (None, 2)
    say(pr, "review")
    assert "ours already" in say(pr, "apply")


def test_undo_needs_an_edit_to_take_back(under, warden, open_pull, say):
    under("review: {}")
    assert "hold no edit" in say(open_pull(labels=()), "undo", by="alice")
    pr = open_pull("Fix: a mean", labels=(AUTOFIX,))
    assert (say(pr, "undo", by="alice"), len(pr.edits), pr.title) == (None, 2, "Fix: a mean")
    assert "hold no edit" in say(pr, "undo", by="alice")


def test_two_checks_refuse_an_override_with_one_reply(under, repo, open_pull, say):
    under("review: {mode: blocking}")
    repo.collaborators["alice"] = "admin"
    pr = open_pull("hotfix", labels=())
    assert "does not include your role" in say(pr, "override: now")
    assert "their own pull request" in say(pr, "override: now", by="alice")
    assert "needs a reason" in say(pr, "override", by="maria")
    assert (say(pr, "override: now", by="maria"), pr.check().conclusion) == (None, "success")


def test_an_override_from_before_a_push_is_refused(under, warden, clock, open_pull):
    under("review: {}")
    pr = open_pull("hotfix", labels=())
    warden.settle()
    clock.advance(5)
    pr.comment("@pullwarden override: now", by="maria")
    pr.push({"more.txt": "More.\n"})
    warden.settle()
    [reply] = replies(pr)
    assert "may have changed after your comment" in reply


def test_an_override_with_nothing_to_pass_passes_nothing_later(under, models, open_pull, say):
    under(f"review: {{{ONE_SKILL}, mode: blocking}}")
    models.script, finding = reporting(), models.script
    pr = open_pull()
    assert "None of pullwarden's checks blocks" in say(pr, "override: in case", by="maria")
    models.script = finding
    say(pr, "review full")
    assert pr.check(REVIEW).conclusion == "failure"


def test_a_key_that_is_given_up_says_so(under, warden, github, repo, say):
    under("review: {}")
    github.fail("GET", "/info/refs", status=502, times=100)
    pr = repo.open_pull("fix: x", GOOD_BODY)
    assert say(pr, "review") is None
    while not replies(pr):
        assert warden.wait(3_600)
    assert "GitHub's git server failed" in replies(pr)[0]


def test_a_crash_at_any_point_refuses_once(tripwire, models, tmp_path):
    def dismissing_nothing(warden, repo):
        pr = repo.open_pull("fix: x", GOOD_BODY)
        warden.settle()
        pr.comment("@pullwarden dismiss 000000")
        return pr

    effects = check_every_point(dismissing_nothing, tripwire, models, tmp_path)
    assert effects.count("POST /repos/acme/api/issues/1/comments") == 1
