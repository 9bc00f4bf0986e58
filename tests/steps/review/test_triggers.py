import pytest

from controller.reconcile import commands
from tests.harness.scripts import ANSWER, FAULT, FAULTY, answering, finding, reporting
from tests.harness.warden import COMMANDS
from tests.standins.models import Call

from .conftest import CHECK, LABEL, reviews_run


@pytest.mark.parametrize(
    ("mode", "conclusion"), [("advisory", "neutral"), ("blocking", "action_required")]
)
@pytest.mark.parametrize(
    ("policy", "options", "advice"),
    [
        ("trigger: label", {"labels": ()}, f"Add the label `{LABEL}`"),
        ("trigger: command", {}, "`@pullwarden review`"),
        ("trigger: automatic", {"draft": True}, "marked ready"),
        ("trigger: automatic", {"fork": True, "labels": ()}, "Add the label"),
        ("maxAutomatic: 0", {}, "write permission"),
    ],
)
def test_a_review_that_waits_says_how_to_proceed(
    warden, open_pull, models, mode, conclusion, policy, options, advice
):
    warden.restart(f"review: {{mode: {mode}, {policy}}}")
    pr = open_pull(**options)
    warden.settle()
    assert (pr.check(CHECK).conclusion, models.requests) == (conclusion, [])
    assert advice in pr.check(CHECK).summary


def test_the_master_switch_and_the_policy_must_both_allow_it(warden, pr):
    for policy, switch in (("true", False), ("false", True)):
        warden.restart(f"review: {{enabled: {policy}}}", ENABLE_REVIEW=switch)
        pr.push({"a": policy})
        warden.settle()
        assert pr.check(CHECK) is None


def test_a_draft_gets_exactly_one_review_when_it_is_ready(warden, open_pull, models):
    pr = open_pull(draft=True)
    warden.settle()
    pr.ready()
    warden.assert_at_rest()
    assert (reviews_run(models), len(pr.reviews)) == (1, 1)


def test_on_a_fork_a_label_covers_one_commit(warden, open_pull, models):
    pr = open_pull(fork=True, author="stranger", labels=())
    pr.label(LABEL)
    warden.settle()
    pr.push({"a.txt": "b"})
    warden.assert_at_rest()
    assert (reviews_run(models), pr.check().conclusion) == (1, "success")
    assert "covers only the commit" in pr.check(CHECK).summary
    pr.press(CHECK, "review")
    warden.assert_at_rest()
    assert reviews_run(models) == 2


def test_a_push_that_beats_the_labels_event_is_not_covered(warden, open_pull, models):
    pr = open_pull(fork=True, author="stranger", labels=())
    pr.label(LABEL)
    pr.push({"a.txt": "b"})
    warden.settle()
    assert models.requests == []


def test_a_push_that_follows_a_command_on_a_fork_is_not_covered(warden, open_pull, models):
    pr = open_pull(fork=True, author="stranger", labels=())
    pr.comment("@pullwarden review")
    warden.settle("validate")
    pr.push({"a.txt": "b"})
    warden.settle()
    assert models.requests == []


def test_removing_the_label_stops_queued_work(warden, pr, models):
    warden.settle("validate")
    pr.unlabel(LABEL)
    warden.settle()
    assert models.requests == []


def test_after_five_automatic_reviews_a_writer_must_ask(warden, open_pull, models):
    pr = open_pull({"a.txt": "a\n"})
    models.script = reporting()
    for push in range(7):
        warden.settle()
        pr.push({"a.txt": f"{push}\n"})
    pr.comment("@pullwarden review", by="stranger")
    warden.settle()
    assert reviews_run(models) == 5
    assert "used up" in pr.check(CHECK).title
    pr.comment("Thanks!\n\n@Pullwarden  Review please")
    warden.assert_at_rest()
    assert (reviews_run(models), pr.check(CHECK).conclusion) == (6, "success")


def test_asking_again_buys_nothing_unless_it_is_in_full_or_the_rules_changed(warden, pr, models):
    warden.settle()
    pr.comment("@pullwarden review")
    pr.edit(title="feat: another title")
    pr.rerun_suite()
    warden.settle()
    warden.restart("review: {effort: high}")
    pr.edit(title="feat: a third title")
    warden.assert_at_rest()
    assert reviews_run(models) == 1
    pr.comment("@pullwarden review")
    warden.settle()
    pr.comment("@pullwarden review full")
    warden.assert_at_rest()
    assert (reviews_run(models), len(pr.reviews)) == (3, 1)


@pytest.mark.parametrize("meddle", ["push", "close"])
def test_a_change_during_the_review_posts_nothing_and_ends_the_check(
    warden, repo, pr, models, meddle
):
    old, script = pr.head_sha, models.script

    def meddling(turn):
        if turn.results and pr.head_sha == old and pr.state == "open":
            pr.push({"cart.py": f"\n{FAULTY}"}) if meddle == "push" else pr.close()
        return script(turn) if turn.results or pr.head_sha == old else Call("final_result")

    models.script = meddling
    warden.settle()
    assert (pr.reviews, repo.check_runs(old, CHECK)[-1].conclusion) == ([], "cancelled")
    assert reviews_run(models) == (2 if meddle == "push" else 1)
    assert "eyes" not in [reaction.content for reaction in pr.reactions]


@pytest.mark.parametrize(
    ("comment", "command"),
    [
        ("@pullwarden review full", ("full-review", "", "")),
        ("@Pullwarden,  REVIEW   full, please.", ("full-review", "", "")),
        ("@pullwarden: undo.", ("undo", "", "")),
        ("@pullwarden dismiss `0A1b2c`: It is guarded\r\n", ("dismiss", "0a1b2c", "It is guarded")),
        ("@pullwarden dismiss: wrong", ("dismiss", "", "wrong")),
        ("@pullwarden dismiss: 100000 rows never come", ("dismiss", "", "100000 rows never come")),
        ("@pullwarden apply would break this", None),
        ("@pullwarden apply?", None),
        ("@pullwarden apply 0a1b2c", None),
        ("@pullwarden apply. Or rather not", None),
        ("@pullwarden review later?", None),
        ("@pullwarden review fully", None),
        ("@pullwarden undo what?", None),
        ("@pullwarden dismiss 100000 rows", None),
        ("@pullwarden revıew", None),
        ("> @pullwarden review", None),
        ("```\n@pullwarden review\n```", None),
        ("<!--\n@pullwarden review\n-->", None),
        ("Try `@pullwarden review`", None),
        ("@pullwarden reviewed this", None),
    ],
)
def test_what_counts_as_a_command(comment, command):
    intent = commands.parse(comment, COMMANDS)
    if intent and intent.kind in tuple(commands.Talk):
        intent = None
    assert (intent and (intent.kind, intent.subject, intent.note)) == command


def test_talk_that_starts_like_a_command_commits_nothing(warden, github, pr, models):
    warden.restart("review: {allowApply: true}")
    github.permissions["contents"] = "write"
    models.script = reporting(finding(suggestion=f"{FAULT} if prices else 0"))
    warden.settle()
    models.script = answering()
    pr.comment("@pullwarden apply would break this")
    warden.settle()
    assert ANSWER in pr.comments[-1].body
    assert len(pr.commits) == 1
    pr.comment("@pullwarden apply")
    warden.settle()
    assert len(pr.commits) == 2


def test_a_command_reviews_a_draft_once(warden, open_pull, models):
    pr = open_pull(draft=True)
    warden.settle()
    assert "comment `@pullwarden review`" in pr.check(CHECK).summary
    pr.comment("@pullwarden review")
    warden.assert_at_rest()
    assert (reviews_run(models), len(pr.reviews)) == (1, 1)
    pr.push({"a.txt": "b"})
    warden.settle()
    assert (reviews_run(models), pr.check(CHECK).title) == (1, "Not reviewed: this is a draft")
