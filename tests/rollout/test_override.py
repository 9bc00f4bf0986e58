"""`@pullwarden override: reason`."""

import pytest

from tests.harness.scripts import FAULTY

from .conftest import REVIEW

PASSED, BLOCKED = ("success", "success"), ("failure", "failure")


def conclusions(pr):
    return pr.check().conclusion, pr.check(REVIEW).conclusion


@pytest.fixture
def pr(under, warden, clock, open_pull):
    """Both of its checks fail."""
    under("review: {mode: blocking}")
    pr = open_pull("hotfix")
    warden.settle()
    clock.advance(5)
    assert conclusions(pr) == BLOCKED
    return pr


@pytest.fixture
def override(pr, warden, clock):
    def comment(by="maria", text="@pullwarden override: checkout is down, see <b>@ops</b>"):
        pr.comment(text, by=by)
        warden.settle()
        clock.advance(5)

    return comment


def test_it_passes_both_checks_on_the_record(pr, override, warden, operator):
    override()

    assert conclusions(pr) == PASSED
    for check in (pr.check(), pr.check(REVIEW)):
        assert check.title.startswith("Overridden by maria: ")
        assert "`checkout is down, see <b>@ops</b>`" in check.summary
    assert "An empty cart" in pr.check(REVIEW).summary
    assert "maria: Overrode the blocking checks" in operator("explain", "acme/api#1")
    warden.assert_at_rest()


def test_it_outlives_reruns_refusals_and_the_database(pr, override, warden):
    override()
    override(by="walt")
    pr.rerun_suite()
    warden.settle()
    warden.lose_database()
    warden.sweep()
    assert conclusions(pr) == PASSED


def test_it_passes_a_review_that_never_ran(under, warden, open_pull):
    under("review: {mode: blocking}, budget: {perDayUsd: 0}")
    pr = open_pull()
    warden.settle()
    assert pr.check(REVIEW).conclusion != "success"
    pr.comment("@pullwarden override: out of budget", by="ada")
    warden.settle()

    assert conclusions(pr) == PASSED
    assert "verridden" not in pr.check().title  # It passed by itself.


def test_it_carries_into_the_merge_queue(pr, override, warden, repo):
    override()
    sha = repo.merge_group(pr)
    warden.settle()
    assert {run.conclusion for run in repo.check_runs(sha)} == {"success"}


def test_a_push_ends_it_even_if_the_commit_comes_back(pr, override, warden, clock):
    override()
    overridden = pr.head_sha
    pr.push({"cart.txt": f"{FAULTY}# more\n"})
    warden.settle()
    assert conclusions(pr) == BLOCKED

    clock.advance(5)
    pr.synchronize(overridden, "alice")
    warden.settle()
    assert conclusions(pr) == BLOCKED


def test_a_change_of_base_ends_it(pr, override, warden, repo):
    override()
    repo.move_branch("stable", repo.branches["main"])
    pr.retarget("stable")
    warden.settle()
    assert conclusions(pr) == BLOCKED


def test_an_edit_ends_it_for_validation_only(pr, override, warden):
    override()
    pr.edit(title="another hotfix")
    warden.settle()
    assert conclusions(pr) == ("failure", "success")


@pytest.mark.parametrize("seconds_between", [0, 3])
@pytest.mark.parametrize("push_arrives_first", [False, True])
def test_it_is_refused_if_the_head_moved_after_the_comment(
    pr, warden, github, clock, seconds_between, push_arrives_first
):
    pr.comment("@pullwarden override: fine", by="maria")
    late = github.take_deliveries() if push_arrives_first else []
    clock.advance(seconds_between)
    pr.push({"cart.txt": f"{FAULTY}evil()\n"})
    warden.settle()
    warden.deliver(late)
    warden.wait(30)

    assert conclusions(pr) == BLOCKED
    assert "may have changed after the comment was written" in pr.check(REVIEW).summary


@pytest.mark.parametrize(
    ("by", "text", "why"),
    [
        ("walt", "@pullwarden override: fine", "does not include their role"),
        ("alice", "@pullwarden override: fine", "does not let an author"),
        ("maria", "@pullwarden override", "needs a reason"),
    ],
)
def test_a_refusal_says_why(pr, override, repo, by, text, why):
    repo.collaborators["alice"] = "admin"
    override(by, text)
    assert conclusions(pr) == BLOCKED
    assert why in pr.check().summary


def test_a_stranger_changes_nothing_and_is_told_why(pr, override, github, operator):
    writes = len(github.writes)
    override(by="mallory")
    assert [it.path for it in github.writes[writes:]] == ["/repos/acme/api/issues/1/comments"]
    assert "does not include your role" in pr.comments[-1].body
    assert "mallory: Asked for an override, which was refused" in operator("explain", "acme/api#1")


@pytest.mark.parametrize(
    ("rule", "by", "expected"),
    [
        ("roles: [write], allowAuthor: true", "alice", PASSED),
        ("roles: [write]", "ada", PASSED),
        ("roles: [admin]", "maria", BLOCKED),
        ("roles: []", "ada", BLOCKED),
    ],
)
def test_the_policy_says_who_may(pr, override, under, rule, by, expected):
    under(f"review: {{mode: blocking}}, override: {{{rule}}}")
    override(by)
    assert conclusions(pr) == expected


def test_it_does_not_pass_another_pull_request_on_the_commit(pr, override, warden, open_pull):
    override()
    open_pull("also wrong", labels=(), head_sha=pr.head_sha)
    warden.settle()
    assert pr.check().conclusion == "failure"


def test_it_does_not_wait_for_a_review_that_keeps_failing(pr, warden, github):
    github.fail("GET", "/info/refs", status=502, times=100)
    warden.restart(CACHE_DIR=warden.directory / "empty")
    pr.comment("@pullwarden review full", by="maria")
    pr.comment("@pullwarden override: git is down", by="maria")
    endings = [outcome.ending for outcome in warden.settle()]
    assert ("retrying" in endings, conclusions(pr)) == (True, PASSED)


def test_it_does_not_wait_for_a_review_that_cannot_fetch_the_code(
    under, warden, github, clock, open_pull
):
    under("review: {mode: blocking}")
    github.fail("GET", "/info/refs", status=502, times=100)
    pr = open_pull()
    warden.settle()
    clock.advance(5)
    pr.comment("@pullwarden override: let me in", by="mallory")
    warden.settle()
    assert pr.check(REVIEW).conclusion is None

    pr.comment("@pullwarden override: git is down", by="maria")
    warden.settle()
    assert conclusions(pr) == PASSED
    assert "GitHub's git server failed" in pr.check(REVIEW).summary


def test_under_a_pause_the_last_one_stays_until_a_push_ends_it(pr, override, warden, operator):
    operator("pause")
    pr.comment("@pullwarden review full", by="maria")
    override(by="maria")
    override(by="ada")
    warden.assert_at_rest()
    assert pr.check(REVIEW).title.startswith("Overridden by ada: ")

    pr.push({"other.txt": "More.\n"})
    warden.settle()
    assert pr.check(REVIEW).conclusion == "action_required"
    assert "refused" not in pr.check(REVIEW).summary + operator("explain", "acme/api#1")
