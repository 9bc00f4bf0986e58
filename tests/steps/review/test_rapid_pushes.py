"""An author who pushes while the review is running."""

import threading

import pytest

from tests.faults.analysers import without_analysers
from tests.harness.scripts import FAULTY, finding, reporting, skill_of
from tests.standins.models import Call, Refuse

from .conftest import CHECK, reviews_run

POLICY = "review: {mode: blocking, skills: [correctness], contextTokens: 0}"
READ = Call("read_file", path="cart.py")
WAITING = "Waiting for the pushes to pause…"


@pytest.fixture(autouse=True)
def quick(warden):
    warden.restart(POLICY)
    with without_analysers():
        yield


@pytest.fixture
def pushing(warden, models, clock):
    """Has the author push during each of the next reviews' first call. The rest go to `then`."""

    def arrange(pr, times, then, first=READ, apart=5, noticed=True):
        def script(turn):
            if len(pr.commits) > times or turn.number > 1:
                return then(turn)
            clock.advance(apart)
            pr.push({"notes.txt": f"note {len(pr.commits)}\n"})
            if noticed:
                warden.validate_elsewhere()
            return first

        models.script = script

    return arrange


@pytest.mark.parametrize(("noticed", "calls"), [(True, 6), (False, 11)])
def test_after_five_pushes_the_last_head_gets_its_review(
    warden, models, pr, pushing, noticed, calls
):
    """If validation is too slow to stop a review, it runs to its end, and is still not counted."""
    pushing(pr, 5, reporting(), first=finding(), noticed=noticed)
    warden.settle()
    assert (len(pr.commits), reviews_run(models)) == (3, 2)  # The first push did not wait.
    for reviews in range(2, 6):
        assert (pr.check(CHECK).status, pr.check(CHECK).title) == ("in_progress", WAITING)
        warden.wait(14)
        assert reviews_run(models) == reviews
        warden.wait(1)

    *replaced, last = (it for it in pr.repo.runs if it.name == CHECK)
    assert [it.conclusion for it in replaced] == ["cancelled"] * 5
    assert (last.title, len(models.requests)) == ("1 open finding (1 major)", calls)
    assert [(it.line, it.commit_id) for it in pr.review_comments] == [(6, pr.head_sha)]
    warden.assert_at_rest()


def test_pushes_within_the_wait_buy_nothing_and_a_command_ends_it(warden, models, pr, pushing):
    pushing(pr, 2, reporting())
    warden.settle()
    for number in range(3):
        warden.wait(10)
        pr.push({"notes.txt": f"again {number}\n"})
        warden.settle()
    assert (reviews_run(models), pr.check(CHECK).title) == (2, WAITING)

    pr.comment("@pullwarden review")
    warden.settle()
    assert pr.check(CHECK).conclusion == "success"


def test_pushes_that_are_far_apart_do_not_wait(warden, models, pr, pushing):
    pushing(pr, 2, reporting(), apart=30)
    warden.settle()
    assert pr.check(CHECK).title == WAITING
    pushing(pr, 3, reporting(), apart=50)  # With the wait, that is over a minute.
    warden.wait(15)
    assert (reviews_run(models), pr.check(CHECK).conclusion) == (4, "success")


def test_an_author_who_never_stops_cannot_pass_the_cap(warden, models, pr, pushing):
    prices = '{"openai:flat": {"input": 0, "output": 25}}'
    policy = f"{POLICY}, budget: {{perPullRequestUsd: 0.4}}"
    warden.restart(policy, AGENT_MODEL="openai:flat", MODEL_PRICES=prices)
    models.usage = (100, 2_000)  # Five cents a call.
    pushing(pr, 1_000, reporting())
    for _ in range(12):
        warden.wait(15)
    assert len(models.requests) > 5  # More than `maxAutomatic`, so it is money that stopped it.
    assert warden.spent() == pytest.approx(0.05 * len(models.requests))
    assert warden.spent() <= 0.4
    assert pr.check(CHECK).conclusion == "action_required"
    assert "$0.40" in pr.check(CHECK).summary


@pytest.mark.parametrize(
    ("pushed", "rereads", "lines"),
    [
        ({"notes.txt": "second\n"}, False, [6]),
        ({"cart.py": FAULTY + "# More.\n"}, True, []),
        ({"notes.txt": None, "more.txt": "second\n"}, True, [6]),
    ],
    ids=["another file", "its file", "a file taken back"],
)
def test_a_skill_that_had_finished_reads_only_what_the_push_changed(
    warden, models, open_pull, pushed, rereads, lines
):
    warden.restart("review: {contextTokens: 0}")
    pr, first = open_pull({"cart.py": FAULTY, "notes.txt": "first\n"}), reporting(finding())
    has_finished = threading.Event()

    def script(turn):
        if skill_of(turn) == "correctness":
            if turn.results:
                has_finished.set()
            return first(turn)
        if turn.number == 2:
            assert has_finished.wait(60)
            pr.push(pushed)
            warden.validate_elsewhere()
            models.script = reporting()
        return READ

    models.script = script
    warden.settle()
    prompts = {skill_of(it): it.prompt for it in models.requests}
    assert ("def mean" in prompts["correctness"]) == rereads
    assert "def mean" in prompts["security-review"]  # It had not finished.
    assert [it.line for it in pr.review_comments] == lines
    assert "Read 2 files" in pr.check(CHECK).summary


def test_a_lost_database_takes_the_reading_with_the_findings(warden, models, open_pull):
    pr, first = open_pull({"cart.py": FAULTY, "notes.txt": "first\n"}), reporting(finding())

    def script(turn):
        if len(pr.commits) > 1:
            return Refuse(429)
        if turn.results:
            pr.push({"notes.txt": "second\n"})
        return first(turn)

    models.script = script
    warden.settle()
    assert "def mean" not in models.requests[-1].prompt
    warden.lose_database()
    models.script = reporting()
    warden.sweep()
    warden.wait(60)
    assert "def mean" in models.requests[-1].prompt
