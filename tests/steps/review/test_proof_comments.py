"""What people see of a proof that the real sandbox made, and how they commit its test."""

# ruff: noqa: F811

import pytest

from controller.store.audit import story_of
from tests.harness.scripts import (
    AREA_TEST,
    RIGHT_AREA,
    WEAK_AREA_TEST,
    WRONG_AREA,
    reporting,
    wrong_area,
)
from tests.standins.github.bare import git
from tests.standins.loopback import LoopbackServer, Response

from .conftest import CHECK
from .proving import configure, pr, repo, runs  # noqa: F401
from .test_apply import content
from .test_held import every_byte_sent
from .test_proof_text import AWKWARD, blocks_in

PATH = "tests/area_test.sh"
NOTES = {"path": "notes.txt", "quote": "a", "title": "Vague notes", "rationale": "Unclear."}


def test_the_comment_shows_what_ran_and_none_of_it_takes_effect(warden, pr, models):
    test = f"cat <<'END'\n{AWKWARD.replace(chr(13), '')}\nEND\n{AREA_TEST}"
    models.script = reporting(wrong_area(test=test, suggestion=RIGHT_AREA))
    warden.assert_at_rest()
    [comment] = pr.review_comments
    assert "and fails after it. The suggested fix makes it pass." in comment.body
    shown, (_, output), fix = blocks_in(comment.body)
    assert (shown, fix) == (("sh", test), ("suggestion", f"{RIGHT_AREA}\n"))
    assert output.endswith("<!-- pullwarden:finding:abcdef -->\ngot 5\n")
    assert pr.check(CHECK).title == "1 open finding (1 major), 1 reproduced"


def test_the_check_lists_what_was_withdrawn_and_what_was_left_out(warden, open_pull, models):
    configure(warden, "proofs: require")
    untested = wrong_area(test=None, test_path=None, **NOTES)
    models.script = reporting(wrong_area(test=WEAK_AREA_TEST), untested)
    pr = open_pull({"area.sh": f"{WRONG_AREA}\n", "notes.txt": "a\n"})
    warden.assert_at_rest()
    withdrawn, _, left_out = pr.check(CHECK).summary.partition("1 finding left out")
    assert ("1 finding withdrawn" in withdrawn, "sides are added" in withdrawn) == (True, True)
    assert ("`notes.txt:1`: Vague notes" in left_out, pr.reviews) == (True, [])
    told = story_of(warden.store.audit, "acme/api", 1).findings
    assert sorted(it["fate"] for it in told) == ["disproved", "unproved"]


@pytest.mark.parametrize("how", ["apply", "apply with tests", "button"])
def test_the_test_is_committed_only_when_asked_for(warden, github, pr, models, how):
    configure(warden, "allowApply: true")
    github.permissions["contents"] = "write"
    test = f"#!/bin/sh\n{AREA_TEST}"
    models.script = reporting(wrong_area(test=test, suggestion=RIGHT_AREA))
    warden.settle()
    assert "`@pullwarden apply with tests`" in pr.check(CHECK).summary
    models.script = reporting()
    pr.press(CHECK, "apply-with-tests") if how == "button" else pr.comment(f"@pullwarden {how}")
    warden.assert_at_rest()
    assert (content(pr, "area.sh"), len(pr.commits)) == (f"{RIGHT_AREA}\n", 2)
    summary = pr.check(CHECK).summary
    assert f"**Fixed.** Its test passes on {pr.head_sha[:7]}." in summary
    mode = git(pr.repo.path, "ls-tree", pr.head_sha, PATH).decode()[:6]
    if how == "apply":
        assert (mode, "Committed 1 suggestion as" in summary) == ("", True)
    else:
        assert (content(pr, PATH), mode) == (test, "100755")
        assert "Committed 1 suggestion and 1 test as" in summary
        assert (f"Added the test `{PATH}`" in summary, PATH in pr.commits[-1].message) == (
            True,
        ) * 2


def test_a_test_whose_path_was_taken_since_is_named_and_left_out(warden, github, pr, models):
    configure(warden, "allowApply: true")
    github.permissions["contents"] = "write"
    models.script = reporting(wrong_area(suggestion=RIGHT_AREA))
    warden.settle()
    models.script = reporting()
    pr.push({PATH: "true\n"})
    warden.settle()
    pr.comment("@pullwarden apply with tests")
    warden.settle()
    assert (content(pr, "area.sh"), content(pr, PATH)) == (f"{RIGHT_AREA}\n", "true\n")
    assert "Left out the test of `area.sh:1`: its path is taken." in pr.check(CHECK).summary


def test_a_held_proof_is_told_to_no_one_even_once_it_is_dismissed(
    warden, github, open_pull, models
):
    notices = []
    receiver = LoopbackServer(lambda request: notices.append(request) or Response(202))
    receiver.start()
    exploit = wrong_area(severity="critical", category="security", suggestion=RIGHT_AREA)
    retold = wrong_area(test=None, test_path=None, **NOTES)
    models.script = reporting(exploit, retold)
    configure(warden, "proofs: require", NOTIFY_URL=receiver.origin)
    pr = open_pull({"area.sh": f"{WRONG_AREA}\n", "notes.txt": "a\n"})
    warden.assert_at_rest()
    receiver.stop()
    [item] = warden.store.held.listed()
    assert (item.hold.findings[0].proof.status, len(notices)) == ("reproduced", 1)
    warden.store.held.decide(item.hold.id, [], "Told the author in private", "maintainer")
    warden.assert_at_rest()
    assert pr.check(CHECK).conclusion == "success"
    sent = every_byte_sent(github) + repr(notices)
    assert [it for it in ("area_test", "got", "eproduced", "Vague") if it in sent] == []
