"""`@pullwarden help`."""

import re

from controller.app import wiring
from controller.reconcile import commands
from tests.harness.requirements import ROOT
from tests.harness.scripts import FAULT, reporting
from tests.rollout.conftest import fault

DECLARED = [it for step in wiring.declared_steps() for it in step.commands]
REVIEWS = {"review", "review full", "dismiss", "apply", "apply with tests"}


def offered(reply):
    listed = re.findall(
        r"^- `@pullwarden ([a-z ]+?)(?: ID)?(?:: \w+)?`:", reply.split("not available")[0], re.M
    )
    return set(listed) & {*REVIEWS, "undo", "override"}


def test_each_person_is_shown_what_they_may_do(under, repo, models, open_pull, say):
    under("review: {mode: blocking, allowApply: true, skills: [correctness]}")
    repo.collaborators["alice"] = "read"
    models.script = reporting(fault(suggestion=f"{FAULT} if prices else 0"))
    pr = open_pull("Fix: a mean", labels=("pullwarden/review", "pullwarden/autofix"))
    shown = {login: say(pr, "help", by=login) for login in ("eve", "alice", "walt", "maria")}
    writers = {*REVIEWS, "undo"}
    assert {login: offered(it) for login, it in shown.items()} == {
        "eve": set(),
        "alice": {"undo"},
        "walt": writers,
        "maria": writers | {"override"},
    }
    assert "Only other people can give these: `@pullwarden override`" in shown["walt"]
    assert ["ask a question" in it for it in shown.values()] == [False, True, True, True]
    assert [commands.parse(it, DECLARED) for it in shown.values()] == [None] * 4


def test_it_follows_the_policy_and_the_pull_requests_state(under, open_pull, say):
    under("review: {}")
    pr = open_pull(labels=())
    assert offered(say(pr, "help", by="maria")) == {"review", "review full"}
    under("review: {enabled: false}")
    assert "Reviews are off for this repository" in say(pr, "help")
    pr.close()
    assert "This pull request is closed" in say(pr, "help")


def test_it_takes_four_requests_at_most(under, warden, github, open_pull):
    under("review: {mode: blocking}")
    pr = open_pull(labels=())
    warden.settle()
    before = len(github.requests)
    pr.comment("@pullwarden help", by="maria")
    warden.settle("answer")
    paths = [it.path for it in github.requests[before:]]
    assert "override" in offered(pr.comments[-1].body)
    assert (len(paths) <= 4, sum("/permission" in it for it in paths)) == (True, 1)


def test_every_command_is_described_and_documented_and_its_usage_parses():
    page = (ROOT / "docs" / "commands.md").read_text()
    for command in DECLARED:
        assert command.description.endswith(".")
        assert f"`{command.example}`" in page
        assert (
            commands.parse(command.example.replace("ID", "abc123"), DECLARED).kind == command.name
        )
