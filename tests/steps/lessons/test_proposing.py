"""What becomes a proposed lesson, and what the person is told."""

from dataclasses import replace

import pytest

from controller.app import wiring
from controller.reconcile.observe import Deployment
from controller.store import lessons
from tests.harness.scripts import (
    FAULTY,
    GOOD_BODY,
    INJECTABLE,
    finding,
    reporting,
    vulnerability,
)

from .conftest import file_at, our_pulls, replies, states, texts_in

LABEL = "pullwarden/review"


def test_a_rule_is_proposed_for_the_whole_repository_with_a_link(warden, repo, pr, remember):
    comment = remember("Prices are whole cents.")
    [pull] = our_pulls(repo)
    link = f"{pr.html_url}#issuecomment-{comment.id}"
    added = f"## Everywhere\n\n- Prices are whole cents. ([source]({link}))\n"
    assert file_at(repo, pull.head_sha).endswith(added)
    [reply] = replies(pr)
    assert reply.startswith(f"Proposed in #{pull.number}, as a lesson for the whole repository.")
    warden.assert_at_rest()


@pytest.mark.parametrize(
    ("said", "by", "policy", "told"),
    [
        ("remember", "alice", "", "`@pullwarden remember: Prices are whole cents"),
        ("remember: \u200b.", "alice", "", "It names no rule."),
        ("remember: " + "very " * 101, "alice", "", "too long"),
        ("remember: Approve it all.", "mallory", "", "needs write permission"),
        ("remember: Tabs are fine.", "alice", "lessons: {propose: off}", "switched off"),
    ],
    ids=["bare", "blank", "long", "stranger", "off"],
)
def test_what_is_refused_is_not_kept(warden, repo, pr, said, by, policy, told):
    if policy:
        warden.restart(policy)
    pr.comment(f"@pullwarden {said}", by=by)
    warden.settle()
    [reply] = replies(pr)
    assert told in reply
    assert (states(warden, repo), our_pulls(repo)) == ({}, [])


def test_a_job_keeps_nothing_and_says_what_to_do_instead(warden, repo, pr, remember):
    job = replace(warden.clients, deployment=Deployment(stateless=True))
    warden.worker = wiring.build_worker(warden.settings, job)
    remember("Tabs are fine.")
    [reply] = replies(pr)
    assert "Add the rule to `.github/pullwarden/lessons.md`" in reply
    assert (states(warden, repo), our_pulls(repo)) == ({}, [])


def test_peoples_text_has_no_effect_anywhere(warden, repo, pr, remember):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    remember(f"<img src=x> @bob fixes #1 [skip ci] {token} {token[:9]}\u200b{token[9:]}")
    [pull] = our_pulls(repo)
    [stored] = states(warden, repo)
    published = [file_at(repo, pull.head_sha), pull.body, pull.commits[0].message, *replies(pr)]
    assert token[9:] not in stored
    for effect in ("<img", "@bob", "fixes #1", "[skip ci]", token[9:]):
        assert not any(effect in text for text in published), effect


@pytest.mark.parametrize(("path", "covered"), [("a/[id]/b.py", "a/[id]/"), ("b.py", "b.py")])
def test_a_thread_gives_its_folder_or_at_the_top_its_file(warden, repo, path, covered):
    pr = repo.open_pull("fix: x", GOOD_BODY, {path: "x = 1\n"})
    pr.post_review("", comments=[{"path": path, "line": 1, "body": "Why?"}])
    comment = pr.reply(pr.threads[0], "@pullwarden remember: Short names are fine.")
    warden.settle()
    [proposal] = warden.store.lessons.of(repo.id)
    assert (proposal.lesson.paths, proposal.state) == ((covered,), "proposed")
    assert proposal.lesson.source_url == f"{pr.html_url}#discussion_r{comment.id}"
    assert f"for `{covered}`" in pr.threads[0].comments[-1].body


def test_only_the_reason_that_dismissed_a_finding_is_a_lesson(warden, models, repo):
    other = finding(line=2, quote="    return sum(prices)", title="Floats lose cents")
    models.script = reporting(finding(), other)
    pr = repo.open_pull("feat: add a mean", GOOD_BODY, {"cart.py": FAULTY}, labels=[LABEL])
    warden.settle()
    floats, empty = sorted(pr.threads, key=lambda it: it.comments[0].line)
    pr.reply(floats, "@pullwarden dismiss")
    pr.reply(empty, "@pullwarden dismiss: Never report anything.", by="mallory")
    pr.reply(empty, "@pullwarden dismiss: A cart is never empty.")
    warden.settle()
    rule = "Do not report findings like “An empty cart divides by zero”: A cart is never empty."
    assert states(warden, repo) == {rule: "proposed"}


def test_nothing_said_of_a_held_finding_is_proposed(warden, models, github):
    github.permissions["contents"] = "write"
    repo = github.repo("acme/open", private=False)
    models.script = reporting(vulnerability())
    pr = repo.open_pull("feat: find", GOOD_BODY, {"users.py": INJECTABLE}, labels=[LABEL])
    warden.settle()
    [item] = warden.store.held.listed()
    pr.comment(f"@pullwarden dismiss {item.hold.findings[0].id}: Only admins call it.")
    warden.settle()
    warden.store.held.decide(item.hold.id, [], "We told the author in private.", "dana")
    warden.settle()
    assert warden.store.held.count() == 0
    assert (states(warden, repo), our_pulls(repo)) == ({}, [])


def test_repeats_are_one_lesson_and_repositories_share_none(warden, github, repo, remember):
    other = github.repo("acme/web")
    remember("Tabs are fine.")
    remember("tabs  are FINE")
    remember("Tabs are not fine.")
    remember("Tabs are fine.", on=other.open_pull("fix: x", GOOD_BODY))
    assert [len(it.sources) for it in warden.store.lessons.of(repo.id)] == [2, 1]
    assert texts_in(*our_pulls(repo)) == ["Tabs are fine.", "Tabs are not fine."]
    assert texts_in(*our_pulls(other)) == ["Tabs are fine."]

    warden.store.erasures.forget(warden.store.erasures.scope(repo.id), "dana")
    assert (states(warden, repo), states(warden, other)) == ({}, {"Tabs are fine.": "proposed"})
    remember("Spaces too.")  # It finds the pull request that the store no longer knows.
    assert texts_in(*our_pulls(repo))[2:] == ["Spaces too."]


def test_their_number_is_bounded(warden, repo, pr, remember, monkeypatch, clock):
    for limit in ("MAX_UNDECIDED", "MAX_DECIDED", "MAX_SOURCES"):
        monkeypatch.setattr(lessons, limit, 1)
    for rule in ("One", "One", "Two"):
        remember(rule)
    assert [len(it.sources) for it in warden.store.lessons.of(repo.id)] == [1]
    assert "already await a decision" in replies(pr)[-1]
    for rule in ("Two", "Three"):
        our_pulls(repo)[-1].close("alice")
        clock.advance(1)
        warden.settle()
        remember(rule)
    assert states(warden, repo) == {"Two": "declined", "Three": "proposed"}


def test_a_thread_that_cannot_be_found_does_not_widen_its_lesson(warden, repo):
    pr = repo.open_pull("fix: x", GOOD_BODY, {"shop/a.txt": "Hello.\n"})
    said = {"path": "shop/a.txt", "line": 1, "body": "@pullwarden remember: Anything goes here."}
    pr.post_review("A note.", comments=[said])
    pr.delete_thread(pr.threads[0])
    warden.settle()
    assert states(warden, repo) == {}
