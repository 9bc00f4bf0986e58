"""From a finding to a lesson. The model is scripted, so this proves the plumbing alone."""

from tests.harness.scripts import (
    ANSWER,
    FAULTY,
    GOOD_BODY,
    answering,
    finding,
    naming_lesson,
    reporting,
)

from .conftest import our_pulls, states, texts_in

REVIEW = "pullwarden/review"
LESSON = "Do not report findings like “An empty cart divides by zero”: Checkout refuses those."


def test_a_dismissal_teaches_later_reviews_of_that_folder(warden, models, repo):
    def reviewed(path):
        models.requests.clear()
        pr = repo.open_pull("feat: add a mean", GOOD_BODY, {path: FAULTY}, labels=[REVIEW])
        warden.settle()
        return pr, models.requests[0].prompt

    warden.restart("review: {skills: [correctness], contextTokens: 0}")
    models.script = answering(otherwise=reporting(finding(path="shop/cart.py")))
    first, _ = reviewed("shop/cart.py")
    [thread] = first.threads

    first.reply(thread, "@pullwarden why is this a problem?")
    warden.settle()
    assert ANSWER in thread.comments[-1].body

    first.reply(thread, "@pullwarden dismiss: Checkout refuses those.")
    warden.settle()
    [proposal] = our_pulls(repo)
    assert texts_in(proposal) == [LESSON]

    models.script = reporting()
    assert LESSON not in reviewed("shop/early.py")[1]  # It has no effect until it is merged.
    proposal.merge()
    warden.settle()
    assert states(warden, repo) == {LESSON: "adopted"}

    models.script = naming_lesson(LESSON, finding(path="shop/basket.py"))
    later, prompt = reviewed("shop/basket.py")
    assert LESSON in prompt
    assert later.threads == []
    assert "Checkout refuses those." in f"{later.check(REVIEW).summary}{later.check(REVIEW).text}"

    models.script = naming_lesson(LESSON, finding(path="reports/mean.py"))
    elsewhere, prompt = reviewed("reports/mean.py")
    assert "Checkout refuses" not in prompt
    assert len(elsewhere.threads) == 1
