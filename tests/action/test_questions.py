"""Questions in Actions, where each job starts with an empty store."""

import pytest

from controller.steps.answer import answer_text
from tests.faults.analysers import without_analysers
from tests.harness.scripts import (
    ANSWER,
    GOOD_BODY,
    INJECTABLE,
    answering,
    is_question,
    reporting,
    vulnerability,
)
from tests.standins.models import Refuse

from .conftest import CHECK

FLAT = {"AGENT_MODEL": "openai:flat", "MODEL_PRICES": '{"openai:flat": {"input": 0, "output": 25}}'}
POLICY = """
review: {skills: [correctness], contextTokens: 0}
budget: {perPullRequestUsd: 0.12}
"""


@pytest.fixture
def say(runner, models):
    """Each of the model's replies costs five cents."""
    models.usage = (100, 2_000)

    def comment(pr, text="@pullwarden why is this here?"):
        pr.comment(text)
        with without_analysers():
            runner.run(env=FLAT, review="true", policy=POLICY)
        return pr.comments[-1].body

    return comment


def test_answers_and_reviews_share_the_pull_requests_cap_across_jobs(say, models, pr):
    models.script = answering()
    assert ANSWER in say(pr) and ANSWER in say(pr)
    assert "$0.10 of $0.12 is spent" in say(pr)
    say(pr, "@pullwarden review")
    assert "$0.10 of $0.12 is spent" in pr.check(CHECK).summary and len(models.requests) == 2


def test_a_hold_from_an_earlier_job_stops_answers(say, models, repo):
    pr = repo.open_pull("feat: find users", GOOD_BODY, {"users.py": INJECTABLE})
    models.script = answering(otherwise=reporting(vulnerability()))
    say(pr, "@pullwarden review")
    assert answer_text.HELD in say(pr) and not any(map(is_question, models.requests))


def test_a_job_does_not_leave_a_question_to_wait_for_a_provider(say, models, pr):
    models.script = lambda _: Refuse(429, retry_after=60)
    assert "Ask again in a few minutes" in say(pr)
