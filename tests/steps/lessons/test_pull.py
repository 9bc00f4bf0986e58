"""The one pull request of lessons, and what people do to it."""

import pytest

from controller.domain.lessons import LESSONS_FILE, MAX_BYTES
from controller.domain.pause import Pause
from controller.domain.policy import ValidationPolicy
from controller.domain.validation import Validator
from controller.domain.work import PullKey
from controller.steps.lessons import text
from tests.harness.scripts import GOOD_BODY
from tests.standins.github.objects import Symlink

from .conftest import file_at, our_pulls, replies, states, texts_in


def rewrite(pull, change):
    pull.push({LESSONS_FILE: change(file_at(pull.repo, pull.head_sha))}, "Tidy", by="alice")


def without(word):
    return lambda file: "".join(it for it in file.splitlines(True) if word not in it)


def test_new_lessons_join_it_and_undo_nothing_that_people_did(warden, repo, pr, remember):
    remember("One")
    remember("Two")
    [pull] = our_pulls(repo)
    pull.edit(title="docs: our rules", body="As we agreed on Monday.", by="alice")
    rewrite(pull, lambda file: without("Two")(file).replace("One", "Uno"))
    remember("Two")
    remember("Three")
    assert our_pulls(repo) == [pull]
    assert (pull.title, pull.body) == ("docs: our rules", "As we agreed on Monday.")
    assert texts_in(pull) == ["Uno", "Three"]
    assert [it.message for it in pull.commits][2:] == ["Tidy", "docs: add review lessons"]

    pull.merge()
    warden.settle()
    assert states(warden, repo) == {"One": "adopted", "Two": "declined", "Three": "adopted"}
    repo.commit({LESSONS_FILE: without("Three")(file_at(repo, pull.head_sha))})
    remember("Three")
    assert "was adopted before" in replies(pr)[-1]
    remember("Four")
    assert texts_in(our_pulls(repo)[1]) == ["Uno", "Four"]


def test_a_closed_ones_lessons_are_not_proposed_again(warden, github, repo, pr, remember):
    remember("One")
    [closed] = our_pulls(repo)
    closed.close("alice")
    github.take_deliveries()  # Even if that event is lost.
    remember("one!")
    assert f"was declined in #{closed.number}" in replies(pr)[-1]
    closed.reopen("alice")
    warden.settle()
    assert states(warden, repo) == {"One": "proposed"}
    closed.close("alice")
    remember("Two")
    assert [texts_in(it) for it in our_pulls(repo)] == [["One"], ["Two"]]


@pytest.mark.parametrize("race", ["push", "merge"])
def test_what_someone_does_as_a_lesson_is_added_loses_neither(warden, github, repo, remember, race):
    remember("One")
    [pull] = our_pulls(repo)
    act = pull.merge if race == "merge" else lambda: rewrite(pull, lambda it: f"{it}- Mine\n")
    github.before("PATCH", "/git/refs/", act)
    remember("Two")
    warden.wait(5)
    assert texts_in(our_pulls(repo)[-1]) == ["One", *["Mine"] * (race == "push"), "Two"]
    assert states(warden, repo)["Two"] == "proposed"


@pytest.mark.parametrize("write", ["POST /git/refs$", "POST /pulls$", "PATCH /git/refs/"])
def test_a_lost_reply_repeats_nothing(warden, github, repo, pr, remember, write):
    github.fail(*write.split(), None, after_effect=True)
    for rule in ("One", "Two"):
        remember(rule)
        warden.wait(5)
    [pull] = our_pulls(repo)
    assert (texts_in(pull), len(pull.commits), len(replies(pr))) == (["One", "Two"], 2, 2)
    assert warden.endings["retrying"] == 1


def test_a_lesson_deleted_while_its_push_was_in_doubt_stays_out(warden, github, repo, remember):
    remember("One")
    [pull] = our_pulls(repo)
    github.fail("PATCH", "/git/refs/", None, after_effect=True)
    remember("Two")
    rewrite(pull, without("Two"))
    warden.wait(5)
    assert (texts_in(pull), states(warden, repo)["Two"]) == (["One"], "declined")


def test_two_workers_take_turns(warden, github, repo, pr, monkeypatch):
    monkeypatch.setattr("controller.store.locks._PATIENCE_SECONDS", 0)
    pr.comment("@pullwarden remember: One")
    repo.open_pull("fix: y", GOOD_BODY).comment("@pullwarden remember: Two")
    warden.settle("validate")
    github.before("POST", "/git/trees", lambda: warden.work("lessons"))
    warden.settle()
    assert states(warden, repo) == {"One": "proposed"}
    warden.wait(5)
    assert texts_in(*our_pulls(repo)) == ["One", "Two"]


def test_a_worker_that_was_taken_for_dead_opens_no_second_one(warden, github, repo, pr, clock):
    other = repo.open_pull("fix: y", GOOD_BODY)
    pr.comment("@pullwarden remember: One")
    other.comment("@pullwarden remember: Two")
    warden.settle("validate")

    def overtake():
        clock.advance(61)
        lease = warden.store.queue.claim_key(PullKey("acme/api", other.number, "lessons"))
        warden.worker.process(lease)

    github.before("POST", "/git/refs$", overtake)
    warden.worker.process(warden.store.queue.claim_key(PullKey("acme/api", pr.number, "lessons")))
    warden.settle()
    assert warden.store.dead_letters.listed() == []
    [pull] = our_pulls(repo)
    assert sorted(texts_in(pull)) == ["One", "Two"]
    assert (len(replies(pr)), len(replies(other))) == (1, 1)


def test_without_permission_it_waits_for_the_next_lesson(warden, github, repo, pr, remember):
    github.permissions["contents"] = "read"
    remember("One")
    assert "`pullwarden lessons acme/api`" in replies(pr)[0]
    assert (states(warden, repo), warden.wait(86_400)) == ({"One": "waiting"}, [])
    repo.commit({LESSONS_FILE: "- One\n"})
    remember("Two")
    assert states(warden, repo) == {"One": "adopted", "Two": "waiting"}
    github.permissions["contents"] = "write"
    warden.restart()
    remember("Three")
    assert sorted(texts_in(*our_pulls(repo))) == ["One", "Three", "Two"]


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (Symlink("../../README.md"), "not a plain file"),
        ("- Café\n".encode("cp1252"), "not a plain file"),
        ("- A rule\n".encode("utf-16"), "not a plain file"),
        (f"- {'x' * (MAX_BYTES - 10)}\n", "size limit"),
    ],
    ids=["link", "cp1252", "utf-16", "full"],
)
def test_a_file_that_cannot_be_added_to_is_left_alone(repo, pr, remember, content, told):
    repo.commit({LESSONS_FILE: content})
    remember("One")
    assert told in replies(pr)[0]
    assert our_pulls(repo) == []


def test_the_file_keeps_its_name_and_bytes(repo, remember):
    path, saved = ".github/pullwarden/Lessons.MD", "\ufeff# Lessons\r\n\r\n- Café\r\n"
    repo.commit({path: saved})
    remember("One")
    [pull] = our_pulls(repo)
    assert list(pull.diff()) == [path]
    assert repo.git.read("show", f"{pull.head_sha}:{path}").decode().startswith(saved)


@pytest.mark.parametrize("policy", ["review: {mode: observe}", "lessons: {propose: list}"])
def test_a_policy_can_keep_them_to_the_list(warden, github, repo, remember, policy):
    warden.restart(policy)
    remember("One")
    assert states(warden, repo) == {"One": "waiting"}
    assert [it for it in github.writes if "/git/" in it.path] == []


def test_it_waits_under_a_pause(warden, repo, remember):
    warden.store.pauses.pause(Pause(pattern="*", by="dana", reason="", at=0))
    remember("One")
    assert (states(warden, repo), our_pulls(repo)) == ({"One": "waiting"}, [])
    warden.store.pauses.resume("*", "dana")
    warden.settle()
    assert texts_in(*our_pulls(repo)) == ["One"]


def test_it_passes_our_own_validation_and_buys_no_review(warden, models, repo, pr, remember):
    pr.close()
    warden.restart("review: {trigger: automatic}, validation: {bots: enforce}")
    rules = "validation: {types: [feat, chore], scopes: [api], requireScope: true}"
    repo.commit({".github/pullwarden.yaml": rules})
    remember("One")
    [pull] = our_pulls(repo)
    assert (pull.title, pull.check().conclusion) == ("chore(api): add review lessons", "success")
    assert models.requests == []


@pytest.mark.parametrize(
    ("rules", "title"),
    [
        ({"max_title_length": 20}, "docs: lessons"),
        ({"types": ["task"], "require_scope": True}, "task(lessons): add review lessons"),
        ({"prefix": "emoji", "require_prefix": True}, "📝 docs: add review lessons"),
        ({"prefix": "JIRA-1 ", "require_prefix": True}, "docs: add review lessons"),
    ],
)
def test_the_title_follows_the_rules_where_it_can(rules, title):
    assert text.title(Validator(ValidationPolicy(**rules))) == title
