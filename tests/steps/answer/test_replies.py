"""Who gets a reply, where, and how often."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from uuid import uuid4

import pytest

from controller.domain.pause import Pause
from controller.reconcile import commands
from tests.harness.scripts import BASE, FAULTY, GOOD_BODY
from tests.harness.warden import COMMANDS, Crash, Warden

TYPO = "@pullwarden reveiw"
QUESTION = "@pullwarden is the mean safe?"
POSTS = r"/comments$"


@pytest.fixture
def first_settings():
    return {"AGENT_MODEL": "none"}


@pytest.fixture
def repo(github):
    return github.repo("acme/api", {"cart.txt": BASE})


@pytest.fixture
def pr(warden, repo):
    pr = repo.open_pull("feat: add a mean", GOOD_BODY, {"cart.txt": FAULTY}, author="bob")
    warden.settle()
    return pr


def replies(pr):
    said = (*pr.comments, *pr.review_comments)
    return [it.body for it in said if it.author == pr.hub.bot]


def begin_thread(pr, text="Hmm."):
    pr.post_review("A note.", comments=[{"path": "cart.txt", "line": 5, "body": text}])
    return pr.threads[-1]


def under_new_ids(deliveries):
    return [replace(it, id=str(uuid4())) for it in deliveries]


def assert_nothing_is_left(warden):
    warden.wait(60)
    assert warden.wait(100_000) == []
    assert not warden.endings.keys() & {"dead", "gone"}


def test_a_typo_gets_the_nearest_command_and_is_not_carried_out(warden, pr, models):
    warden.restart(ENABLE_REVIEW=True, AGENT_MODEL=None)
    warden.deliver(warden.delivered)
    asked = pr.comment(TYPO)
    warden.settle()
    [reply] = replies(pr)
    assert reply.startswith("Did you mean `@pullwarden review`? Nothing was done.")
    assert f"(#issuecomment-{asked.id})" in reply
    assert (pr.reviews, models.requests) == ([], [])
    warden.assert_at_rest()


def test_free_replies_need_no_model_and_call_no_one(warden, pr):
    for text in ("@pullwarden help", "@pullwarden frobnicate", QUESTION):
        pr.comment(text)
        warden.settle()
    pr.comment(QUESTION, by="mallory")
    warden.settle()
    helped, pointed, _, turned_down = replies(pr)
    assert "`alice`" in helped and "`@pullwarden review`" in helped
    assert "`@pullwarden help` lists" in pointed
    assert "only from people with write permission" in turned_down
    for reply in replies(pr):
        copied = reply.rpartition("<!--")[0]
        assert commands.parse(copied, COMMANDS) is None
        assert copied.count("@") == copied.count("`@pullwarden")


@pytest.mark.parametrize("age", [0, 60])
def test_a_free_reply_takes_at_most_four_requests(warden, github, pr, clock, age):
    pr.comment(TYPO)
    warden.settle()
    for _ in range(120):
        pr.comment("Talk.")
    clock.advance(5)
    pr.comment("@pullwarden help")
    github.requests.clear()
    warden.wait(age)
    assert len(replies(pr)) == 2
    assert len(github.requests) <= 4


def test_a_reply_goes_where_it_was_asked(warden, pr):
    begun, joined = begin_thread(pr, TYPO), begin_thread(pr)
    pr.reply(joined, TYPO)
    review = pr.post_review("@pullwarden help")
    warden.wait(60)
    assert [it.author for it in begun.comments] == ["alice", pr.hub.bot]
    assert [it.author for it in joined.comments] == ["alice", "alice", pr.hub.bot]
    [reply] = pr.comments
    assert f"(#pullrequestreview-{review.id})" in reply.body
    warden.assert_at_rest()


def test_bots_and_edits_get_nothing(warden, pr):
    warden.restart("validation: {botAuthors: [Renovate-User]}")
    pr.comment(TYPO, by="helper[bot]")
    pr.comment(TYPO, by="renovate-user")
    pr.edit_comment(pr.comment("Nothing yet."), TYPO)
    warden.settle()
    assert replies(pr) == []


def test_under_a_personal_token_its_owner_is_answered_and_we_are_not(warden, github, pr):
    app = {"GITHUB_APP_ID": None, "GITHUB_APP_PRIVATE_KEY": None}
    warden.restart(**app, GITHUB_TOKEN=github.personal_token("alice"), MARKER_SECRET="s" * 32)
    pr.comment("@pullwarden help")
    warden.settle()
    assert [it.author for it in pr.comments] == ["alice", "alice"]
    assert "pullwarden:reply" in pr.comments[1].body


@pytest.mark.parametrize("loses_store", [False, True])
def test_a_comment_that_comes_again_under_a_new_id_is_not_answered_again(warden, pr, loses_store):
    pr.comment(TYPO)
    pr.comment(TYPO, by="mallory")
    begin_thread(pr, TYPO)
    pr.post_review(TYPO)
    warden.settle()
    if loses_store:
        warden.lose_database()
    warden.deliver(under_new_ids(warden.delivered))
    pr.comment(TYPO, by="mallory")
    warden.settle()
    assert len(replies(pr)) == 4


def test_the_marker_keeps_its_released_form(warden, github, pr):
    asked = pr.comment(TYPO, by="mallory")
    marker = f"<!-- pullwarden:reply:comment{asked.id}:guests:ea5f775ff066 -->"
    pr.comment(f"Did you mean it?\n\n{marker}", by=github.bot)
    pr.comment(TYPO, by="Mallory")
    warden.lose_database()
    warden.settle()
    assert len(replies(pr)) == 1


def test_a_marker_is_believed_only_from_us(warden, github, pr):
    asked = pr.comment(TYPO)
    pr.comment(f"Done.\n\n<!-- pullwarden:reply:comment{asked.id}:notice:0 -->", by="mallory")
    warden.lose_database()
    warden.wait(60)
    assert len(replies(pr)) == 1


@pytest.mark.parametrize("is_inline", [False, True])
@pytest.mark.parametrize("arrives", [False, True])
def test_a_lost_response_leads_to_one_reply(warden, github, pr, is_inline, arrives):
    github.fail("POST", POSTS, status=None, after_effect=arrives)
    begin_thread(pr, TYPO) if is_inline else pr.comment(TYPO)
    assert warden.settle()[0].ending == "retrying"
    warden.wait(2)
    assert len(replies(pr)) == 1
    assert_nothing_is_left(warden)


def test_another_replica_finds_the_reply_of_one_that_died_after_posting(warden, pr, monkeypatch):
    def die(*_):
        raise Crash

    pr.comment(TYPO)
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr("controller.github.session.entry_for", die)
        warden.settle()
    assert len(replies(pr)) == 1
    warden.restart()
    assert warden.wait(61)
    assert len(replies(pr)) == 1


def test_two_replicas_reply_once_to_each(warden, github, models, clock, repo, tmp_path):
    pulls = [repo.open_pull("fix: x", GOOD_BODY) for _ in range(3)]
    warden.settle()
    for pr in pulls * 3:
        pr.comment(TYPO)
    deliveries = github.take_deliveries()

    def serve(replica):
        for delivery in under_new_ids(deliveries):
            replica.deliver([delivery])
            replica.work("answer")

    with closing(Warden(github, models, clock, tmp_path)) as other, ThreadPoolExecutor(2) as pool:
        list(pool.map(serve, (warden, other)))
        assert other.endings["done"] and warden.endings["done"]
    warden.settle()
    assert [len(replies(pr)) for pr in pulls] == [3, 3, 3]


@pytest.mark.parametrize(("text", "age"), [(TYPO, 60), (QUESTION, 0)])
def test_a_deleted_comment_gets_no_reply(warden, pr, text, age):
    pr.delete_comment(pr.comment(text))
    warden.wait(age)
    assert_nothing_is_left(warden)
    assert replies(pr) == []


def test_a_question_that_github_does_not_list_yet_is_waited_for(warden, pr):
    asked = pr.comment(QUESTION)
    pr.comments.remove(asked)
    warden.settle()
    pr.comments.append(asked)
    warden.wait(3)
    assert len(replies(pr)) == 1


OBSTACLES = {
    "deleted thread": lambda github, pr: pr.delete_thread(pr.threads[0]),
    "locked": lambda github, pr: setattr(pr, "locked", True),
    "locked meanwhile": lambda github, pr: github.before(
        "POST", POSTS, lambda: setattr(pr, "locked", True)
    ),
    "archived": lambda github, pr: setattr(pr.repo, "archived", True),
    "read-only": lambda github, pr: (
        github.permissions.update(pull_requests="read"),
        github.expire_tokens(),
    ),
    "no look-up": lambda github, pr: github.fail("GET", "/permission$", 403, times=None),
    "gone": lambda github, pr: github.fail("POST", POSTS, 410, times=None),
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_reply_that_cannot_be_posted_is_dropped(warden, github, pr, obstacle):
    begin_thread(pr, TYPO)
    if obstacle != "deleted thread":
        pr.comment(TYPO)
    OBSTACLES[obstacle](github, pr)
    assert_nothing_is_left(warden)
    assert replies(pr) == []


def test_a_limit_on_new_content_only_delays_a_reply(warden, github, pr):
    github.fail("POST", POSTS, 422, message="was submitted too quickly")
    pr.comment(TYPO)
    assert warden.settle()[0].ending == "rate_limited"
    warden.wait(61)
    assert len(replies(pr)) == 1


def test_a_question_on_a_closed_pull_request_is_told_so(warden, pr, models):
    warden.restart(ENABLE_REVIEW=True, AGENT_MODEL=None)
    pr.close()
    pr.comment(QUESTION)
    assert_nothing_is_left(warden)
    [reply] = replies(pr)
    assert "closed" in reply
    assert models.requests == []


@pytest.mark.parametrize(("is_fork", "expected"), [(False, 3), (True, 1)])
def test_an_author_without_permission_is_a_guest_only_on_a_fork(warden, repo, is_fork, expected):
    pr = repo.open_pull("fix: x", GOOD_BODY, author="bob", fork=is_fork)
    for _ in range(3):
        pr.comment(TYPO, by="bob")
        warden.settle()
    assert len(replies(pr)) == expected


def test_strangers_cannot_use_up_the_maintainers_replies(warden, pr):
    warden.restart("answers: {maxPerPullRequest: 6}")
    for number in range(20):
        pr.comment(QUESTION, by=f"stranger-{number}")
    warden.settle()
    assert len(replies(pr)) == 5
    for _ in range(6):
        pr.comment(TYPO)
    warden.settle()
    assert sum("Did you mean" in it for it in replies(pr)) == 6


def test_the_limit_is_told_once_even_if_the_store_is_lost(warden, pr):
    warden.restart("answers: {maxPerPullRequest: 2}")
    for _ in range(5):
        pr.comment(TYPO)
        warden.settle()
        warden.lose_database()
    assert ["limit on replies (2)" in it for it in replies(pr)] == [False, False, True]


def test_a_repository_cannot_raise_its_own_limit(warden, repo):
    warden.restart("answers: {maxPerPullRequest: 1}, repositoryOverrides: [answers]")
    repo.commit({".github/pullwarden.yaml": "answers: {maxPerPullRequest: 9}"})
    pr = repo.open_pull("fix: x", GOOD_BODY)
    for _ in range(4):
        pr.comment(TYPO)
    warden.settle()
    assert "maxPerPullRequest" in pr.check().summary
    assert len(replies(pr)) == 2


@pytest.mark.parametrize(
    "policy",
    ["answers: {enabled: false}", "review: {mode: observe}", "validation: {mode: observe}"],
)
def test_nothing_is_written_when_off_or_observing_nor_afterwards(warden, pr, policy):
    warden.restart(policy)
    for text in (TYPO, QUESTION, "@pullwarden undo"):
        pr.comment(text)
    warden.settle()
    warden.restart("answers: {enabled: true}")
    assert_nothing_is_left(warden)
    assert replies(pr) == []


def test_a_free_reply_goes_before_the_questions_that_wait(warden, pr):
    for _ in range(3):
        pr.comment(QUESTION)
    warden.deliver()
    warden.work("answer")
    pr.comment(TYPO)
    warden.settle("answer")
    assert ["Did you mean" in it for it in replies(pr)] == [False, True, False, False]


def test_free_replies_do_not_wait_for_a_pause_to_end(warden, pr, clock):
    warden.restart(ENABLE_REVIEW=True)
    warden.store.pauses.pause(Pause(pattern="*", by="ops", reason="", at=clock()))
    told = {
        TYPO: "Did you mean",
        QUESTION: "needs a model",
        "@pullwarden review": "has to wait. Whoever runs pullwarden has paused",
        "@pullwarden help": "is paused",
        "@pullwarden dismiss abcdef": "could not be carried out",
        "@pullwarden override": "could not be carried out",
    }
    for text, words in told.items():
        asked = pr.comment(text)
        warden.settle()
        assert [words in it for it in replies(pr) if f"-{asked.id})" in it] == [True], text
    warden.store.pauses.resume("*", "ops")
    warden.settle()
    assert len(replies(pr)) == len(told)


def test_a_command_in_a_reviews_body_is_carried_out_or_refused(warden, pr):
    warden.restart(ENABLE_REVIEW=True)
    review = pr.post_review("@pullwarden review", by="mallory")
    warden.settle()
    [refusal] = replies(pr)
    assert "write permission" in refusal and f"#pullrequestreview-{review.id}" in refusal
    waiting = pr.check("pullwarden/review").title
    pr.post_review("Looks fine to me.\n\n@pullwarden review")
    warden.settle()
    assert pr.check("pullwarden/review").title != waiting
    assert replies(pr) == [refusal]
