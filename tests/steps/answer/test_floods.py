"""Loops and floods of mentions end in a bounded number of replies and dollars."""

import pytest

from tests.harness.scripts import GOOD_BODY, answering, is_question

LIMIT = 3
QUESTION = "@pullwarden is this safe?"


@pytest.fixture
def first_settings():
    return {"ENABLE_REVIEW": True, "policy": f"answers: {{maxPerPullRequest: {LIMIT}}}"}


@pytest.fixture
def pr(warden, models, repo):
    models.script, models.usage = answering(), (500, 4_000)
    repo.collaborators |= {"ping": "write", "pong": "write"}
    pr = repo.open_pull("fix: x", GOOD_BODY)
    warden.settle()
    return pr


def replies(pr):
    return [it.body for it in pr.comments if it.author == pr.hub.bot]


def answers_bought(models):
    return sum(is_question(turn) and turn.number == 1 for turn in models.requests)


@pytest.mark.parametrize(
    ("bots", "posted", "bought"),
    [
        (("ping[bot]", "pong[bot]"), 0, 0),
        (("echo", "parrot"), 2, 0),  # Ordinary accounts, with no permission.
        (("ping", "pong"), LIMIT + 1, LIMIT),
    ],
)
def test_bots_that_echo_every_comment_and_mention_each_other(
    warden, models, pr, bots, posted, bought
):
    """They never tire of each other, so it is pullwarden that has to stop."""
    pr.comment("Good morning.")
    heard = 0
    for _ in range(5):
        news, heard = pr.comments[heard:], len(pr.comments)
        for bot, other in (bots, bots[::-1]):
            for comment in (it for it in news if it.author != bot):
                pr.comment(f"{comment.body}\n\n@{other}, {QUESTION}", by=bot)
        warden.settle()
    assert (len(replies(pr)), answers_bought(models)) == (posted, bought)
    assert bool(warden.spent()) == bool(bought)
    assert warden.spent() <= bought * 0.5


def test_a_hundred_mentions_in_a_minute(warden, github, models, pr):
    github.requests.clear()
    for number in range(100):
        pr.comment(QUESTION, by=("alice", f"stranger-{number}")[number % 2])
        if number % 10 == 9:
            warden.wait(6)
    assert len(replies(pr)) == LIMIT + 1 + LIMIT  # The members', the notice, and the strangers'.
    assert sum("limit on replies" in it for it in replies(pr)) == 1
    assert answers_bought(models) == LIMIT
    assert 0 < warden.spent() <= LIMIT * 0.5
    assert len(github.requests) < 50
    warden.assert_at_rest()


def test_the_pull_requests_budget_stops_a_flood_before_a_high_limit_does(warden, models, pr):
    warden.restart("answers: {maxPerPullRequest: 200}, budget: {perPullRequestUsd: 0.15}")
    for _ in range(10):
        pr.comment(QUESTION)
    warden.settle()
    assert len(replies(pr)) == 10
    assert 0 < answers_bought(models) < 10
    assert warden.spent() <= 0.15
