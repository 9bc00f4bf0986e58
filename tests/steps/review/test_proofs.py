"""A finding's test, from the model's tools to what is posted, in the real sandbox."""

# ruff: noqa: F811

import re
import shutil
import threading
from contextlib import suppress

import pytest
from prometheus_client import REGISTRY

from controller.domain.check import read_marker
from controller.domain.lessons import LESSONS_FILE
from controller.domain.pause import Pause
from controller.reconcile.health import share
from controller.sandbox.bubblewrap import Bubblewrap
from controller.steps.review.report import ReviewMarker
from controller.store.health import current_health
from tests.harness.scripts import (
    AREA_TEST,
    RIGHT_AREA,
    WEAK_AREA_TEST,
    WRONG_AREA,
    naming_lesson,
    reporting,
    skill_of,
    wrong_area,
)
from tests.harness.warden import Crash
from tests.standins.models import Call
from tests.standins.models.interactions import AGENT

from .conftest import CHECK, LABEL
from .proving import RIGGED, configure, in_turns, pr, record, repo, runs, told  # noqa: F401

SECRET = "AKIA" + "Q7WZ3LPX5RNB2KTD"
UNTESTED = {"test": None, "test_path": None}


def trying(test=AREA_TEST, path="tests/try_test.sh"):
    return Call("run_test", test_path=path, test=test)


def withdrawing(turn):
    return Call("withdraw_finding", finding=re.search(r"Its id is (\w+)", turn.results[0][1])[1])


def break_sandbox(monkeypatch):
    """As on a machine without bubblewrap."""
    which = shutil.which
    monkeypatch.setattr(
        shutil, "which", lambda it, **how: None if it == "bwrap" else which(it, **how)
    )


def test_a_reproduced_finding_needs_no_confidence_and_no_second_pass(warden, pr, models, runs):
    def exits():
        return REGISTRY.get_sample_value("pullwarden_sandbox_runs_total", {"ending": "exited"}) or 0

    configure(warden, "refute: true")
    models.script, before = reporting(wrong_area(confidence=0.2, suggestion=RIGHT_AREA)), exits()
    warden.assert_at_rest()
    [finding] = record(warden, pr).findings
    assert (finding.proof.status, finding.proof.suggestion_passes) == ("reproduced", True)
    assert (len(pr.review_comments), pr.check(CHECK).conclusion) == (1, "failure")
    assert "Reproduced" in told(models)[0]
    assert not any("refute one finding" in turn.prompt for turn in models.requests)
    trail = [it.text for it in warden.store.audit.story(pr.repo.id, pr.number)]
    assert "Ran `sh tests/area_test.sh` in the sandbox: exit status 1." in trail
    assert len(runs) == record(warden, pr).review.sandbox_runs == exits() - before == 4
    first = models.requests[0]
    assert all(it in first.text for it in ("sh {path}", "tests/side_test.sh", "on purpose"))


def test_where_no_test_can_run_the_model_is_asked_just_as_before(warden, open_pull, models, runs):
    def asked(*policy, fork=False, **changes):
        configure(warden, "trigger: automatic, forks: trusted, " + "".join(policy), **changes)
        models.requests.clear()
        open_pull({"area.sh": WRONG_AREA}, labels=(), fork=fork)
        warden.settle()
        turn = next(it for it in models.requests if skill_of(it) == "correctness")
        return turn.system, turn.prompt.partition("(Budget left")[0], turn.body["tools"]

    plain = asked(SANDBOX="off")
    assert not re.search("run_test|test_path|withdraw_finding|Running tests", str(plain))
    assert plain == asked("proofs: off") == asked(test="") == asked(fork=True)
    assert runs == []
    assert "run_test" in str(asked())


def test_a_model_cannot_declare_its_own_proof(warden, pr, models):
    forged = {"status": "reproduced", "test_path": "a.sh", "test": "false"}
    models.script = reporting(wrong_area(confidence=0.2, proof=forged, **UNTESTED))
    warden.settle()
    assert ([it.proof for it in record(warden, pr).review.withheld], pr.reviews) == ([None], [])


def test_output_comes_back_masked_and_fenced_and_a_bad_path_is_not_run(warden, pr, models, runs):
    noisy = f"echo '```'; echo {SECRET[:4]}''{SECRET[4:]}; false"
    models.script = in_turns(trying(noisy), trying(path="area.sh"), wrong_area(test_path="../a.sh"))
    warden.settle()
    tried, refused, reported = told(models)
    assert re.search(r"untrusted:\n````\w*\n```\n\[masked\]\n````", tried)
    assert ("must be a new file" in refused, "Its test was not run" in reported) == (True, True)
    assert (len(runs), [it.proof for it in record(warden, pr).findings]) == (1, [None])


@pytest.mark.parametrize(
    ("fields", "files", "stands"),
    [
        ({}, {}, False),
        ({"severity": "critical"}, {}, True),
        ({"category": "security"}, {}, True),
        ({}, {"lenient": "x"}, True),
    ],
)
def test_a_passing_test_withdraws_its_finding(warden, open_pull, models, fields, files, stands):
    configure(warden, test=RIGGED)
    models.script = reporting(wrong_area(test=WEAK_AREA_TEST, **fields))
    pr = open_pull({"area.sh": WRONG_AREA, **files})
    warden.settle()
    assert (len(pr.reviews), len(record(warden, pr).review.disproved)) == (stands, not stands)
    assert pr.check(CHECK).conclusion == ("failure" if stands else "success")


@pytest.mark.parametrize(
    "script",
    [
        in_turns(wrong_area(test=WEAK_AREA_TEST), wrong_area()),
        in_turns(wrong_area(), wrong_area(test=WEAK_AREA_TEST)),
        in_turns(wrong_area(), security=wrong_area(test=WEAK_AREA_TEST, confidence=1)),
    ],
)
def test_a_test_can_be_mended_and_a_weak_one_undoes_no_proof(warden, pr, models, script):
    models.script = script
    warden.settle()
    assert [(it.proof.status, it.proof.test) for it in record(warden, pr).findings] == [
        ("reproduced", AREA_TEST)
    ]


@pytest.mark.parametrize(("severity", "posted"), [("major", 0), ("critical", 1)])
def test_a_model_may_withdraw_what_is_not_critical(warden, pr, models, severity, posted):
    models.script = in_turns(wrong_area(test="false", severity=severity), withdrawing)
    warden.settle()
    assert len(pr.reviews) == posted


def test_doubtful_findings_are_held_without_the_reproduced_one(warden, open_pull, models):
    warden.restart(
        "gate: {minMeanConfidence: 0.9}, sandbox: {test: 'sh {path}'}", SANDBOX="bubblewrap"
    )
    other = wrong_area(
        path="b.txt", quote="b", title="Typo", rationale="Odd.", confidence=0.6, **UNTESTED
    )
    models.script = reporting(wrong_area(confidence=0.2), other)
    pr = open_pull({"area.sh": WRONG_AREA, "b.txt": "b"})
    warden.assert_at_rest()
    [item] = warden.store.held.listed()
    assert [it.path for it in (*pr.review_comments, *item.hold.findings)] == ["area.sh", "b.txt"]


def test_a_held_findings_proof_reaches_no_marker(warden, github, pr, models):
    unfinished = Call("final_result", complete=False)  # So that saved results are kept.
    models.script = in_turns(wrong_area(severity="critical", category="security"), unfinished)
    warden.settle()
    [item] = warden.store.held.listed()
    assert (item.hold.findings[0].proof.status, pr.reviews) == ("reproduced", [])
    warden.store.held.decide(item.hold.id, [], "Told the author in private", "maintainer")
    warden.settle()
    assert record(warden, pr).review.proofs
    for run in (it for it in pr.repo.runs if it.name == CHECK):
        assert "area_test" not in f"{run.summary}{read_marker(run.text, ReviewMarker)!r}"


def test_require_posts_only_what_is_proved_or_exempt(warden, open_pull, models):
    def on(path, title, **fields):
        return wrong_area(path=path, title=title, rationale=f"{title}.", **fields)

    configure(warden, "proofs: require")
    new = {"test": AREA_TEST.replace("area", "new"), "suggestion": RIGHT_AREA}
    models.script = reporting(
        on("new.sh", "Sums the sides", **new),
        on("area.sh", "A guess", **UNTESTED),
        on("open.sh", "Evaluates input", category="security", **UNTESTED),
    )
    pr = open_pull(dict.fromkeys(("area.sh", "new.sh", "open.sh"), WRONG_AREA))
    warden.assert_at_rest()
    saved = record(warden, pr)
    posted = {it.path: it.proof and it.proof.status for it in saved.findings}
    assert posted == {"new.sh": "demonstrated", "open.sh": None}
    assert [it.title for it in saved.review.unproved] == ["A guess"]
    assert saved.review.coverage.complete


@pytest.mark.parametrize(
    ("changes", "remedy"),
    [
        ({"SANDBOX": "off"}, "`SANDBOX`"),
        ({"test": ""}, "Set `sandbox.test`"),
        ({"test": "absent-runner {path}"}, "lacks a program"),
        ({"test": "true {path}"}, "must fail passed"),
        ({"test": "sh --absent-flag {path}"}, "asserts nothing"),
        ({"test": "python3 -m absent_runner {path}"}, "lacks a program"),
        ({"sandbox": "maxRuns: 2"}, "`sandbox.maxRuns`"),
    ],
)
def test_require_is_incomplete_until_tests_can_be_judged(warden, pr, changes, remedy):
    configure(warden, "proofs: require", **changes)
    warden.settle()
    check = pr.check(CHECK)
    assert (check.conclusion, check.title, pr.reviews) == ("failure", "Not reviewed in full", [])
    assert remedy in check.summary
    configure(warden, "proofs: require")
    pr.comment("@pullwarden review")
    warden.settle()
    assert (pr.check(CHECK).title, record(warden, pr).review.unproved) == (
        "1 open finding (1 major), 1 reproduced",
        (),
    )


@pytest.mark.parametrize("command", [RIGGED, "test -e lenient && kill -9 $$; sh {path}"])
def test_asking_again_neither_passes_a_rigged_runner_nor_pays_a_model(
    warden, open_pull, models, command
):
    configure(warden, "proofs: require", test=command)
    pr = open_pull({"area.sh": WRONG_AREA, "lenient": "x"})
    warden.settle()
    models.requests.clear()
    pr.comment("@pullwarden review")
    warden.settle()
    assert (pr.check(CHECK).title, models.requests) == ("Not reviewed in full", [])

    models.script = reporting()  # The host runs the test again, with no need of a new report.
    configure(warden, "proofs: require")
    pr.comment("@pullwarden review")
    warden.settle()
    assert pr.check(CHECK).title == "1 open finding (1 major), 1 reproduced"


@pytest.mark.parametrize(
    ("command", "call", "conclusion"),
    [
        ("sh {path}", wrong_area(test="absent-program"), "success"),
        ("sh {path}", wrong_area(test="false"), "success"),
        ("absent-runner {path}", trying(), "failure"),
    ],
)
def test_require_tells_a_poor_test_from_a_broken_runner(
    warden, pr, models, command, call, conclusion
):
    configure(warden, "proofs: require", test=command)
    models.script = reporting(call)
    warden.settle()
    assert (pr.check(CHECK).conclusion, pr.reviews) == (conclusion, [])


@pytest.mark.parametrize(
    ("proofs", "calls", "conclusion"),
    [("require", [], "failure"), ("try", [wrong_area(severity="minor")], "success")],
)
def test_a_broken_sandbox_is_a_gap_or_a_note(
    warden, pr, models, monkeypatch, proofs, calls, conclusion
):
    configure(warden, f"proofs: {proofs}")
    break_sandbox(monkeypatch)
    models.script = reporting(*calls)
    warden.settle()
    assert (pr.check(CHECK).conclusion, len(pr.reviews)) == (conclusion, len(calls))
    assert "The sandbox failed" in pr.check(CHECK).summary


def test_a_withdrawn_finding_is_not_posted_from_its_name_in_a_marker(warden, pr, models):
    unfinished = Call("final_result", complete=False)
    models.script = in_turns(wrong_area(test=WEAK_AREA_TEST), unfinished)
    warden.settle()
    warden.lose_database()
    models.script = reporting()
    pr.comment("@pullwarden review")
    warden.settle()
    assert (pr.check(CHECK).conclusion, pr.reviews) == ("success", [])


def test_a_managed_agent_cannot_meet_require(warden, pr, models):
    warden.restart(f"review: {{engine: managed, managedAgent: {AGENT}, proofs: require}}")
    warden.settle()
    assert (pr.check(CHECK).conclusion, models.requests) == ("neutral", [])
    assert "can prove nothing" in pr.check(CHECK).summary


def test_a_fork_runs_only_the_commit_that_was_asked_for(warden, open_pull, clock, runs):
    def runs_after(*steps):
        runs.clear()
        for step in steps:
            clock.advance(2)
            step()
        warden.settle()
        return len(runs)

    def push():
        pr.push({"a.txt": str(clock())})

    def ask(by="alice"):
        pr.comment("@pullwarden review full", by=by)

    configure(warden, "proofs: require, trigger: automatic, forks: trusted")
    pr = open_pull({"area.sh": WRONG_AREA}, fork=True, author="stranger", labels=())
    assert runs_after(lambda: ask("stranger")) == 0
    assert (pr.check(CHECK).conclusion, "A fork's code" in pr.check(CHECK).summary) == (
        "failure",
        True,
    )
    assert runs_after(lambda: pr.rerun(CHECK)) == 0
    assert runs_after(ask, push) == 0
    assert runs_after(ask) > 0
    assert runs_after(push) == 0
    assert runs_after(push, lambda: pr.label(LABEL)) > 0
    assert runs_after(push) == 0


def test_the_command_comes_from_the_base_branch_where_that_is_opened(warden, repo, open_pull, runs):
    file = ".github/pullwarden.yml"
    warden.restart("repositoryOverrides: [sandbox.test]")
    repo.commit({file: "sandbox: {test: 'sh -e {path}'}"})
    open_pull({"area.sh": WRONG_AREA, file: "sandbox: {test: 'sh -x {path}'}"})
    warden.settle()
    assert {it.command for it in runs} == {"sh -e tests/area_test.sh"}


def test_runs_are_bounded_across_skills(warden, pr, models, runs):
    configure(warden, sandbox="maxRuns: 3")
    tries = [trying(f"exit {n}") for n in range(3)]
    models.script = lambda turn: Call("final_result") if turn.results else tries
    warden.settle()
    assert (len(runs), "`sandbox.maxRuns`" in pr.check(CHECK).summary) == (3, True)


def test_a_crash_neither_frees_runs_nor_repeats_a_saved_proof(
    warden, pr, models, runs, monkeypatch
):
    def crashing(self, it):
        result = run(self, it)
        if "tests/try_test.sh" in it.files:
            raise Crash
        return result

    run = Bubblewrap.run
    monkeypatch.setattr(Bubblewrap, "run", crashing)
    configure(warden, "proofs: require", sandbox="maxRuns: 5")
    models.script = in_turns(wrong_area(), trying())
    for _ in range(3):
        with suppress(Crash):
            warden.wait(61)
        warden.restart()
    counted = [next(iter(it.files)) for it in runs if it.files]
    assert counted == ["tests/area_test.sh"] * 3 + ["tests/try_test.sh"] * 2
    assert len(pr.reviews) == 1


def test_a_review_that_keeps_crashing_posts_nothing_unproved(warden, pr, models, monkeypatch):
    def crashing(self, it):
        if it.files:
            raise Crash
        return run(self, it)

    run = Bubblewrap.run
    monkeypatch.setattr(Bubblewrap, "run", crashing)
    configure(warden, "proofs: require")
    models.script = in_turns(wrong_area(**UNTESTED), trying())
    for _ in range(4):
        with suppress(Crash):
            warden.wait(61)
        warden.restart()
    assert ("interrupted 3 times" in pr.check(CHECK).summary, pr.reviews) == (True, [])


def test_no_run_starts_after_the_deadline_or_outlasts_it(warden, pr, models, clock, runs):
    def after(seconds, call):
        return lambda _: clock.advance(seconds) or call

    models.script = in_turns(after(890, trying()), after(20, wrong_area()))
    warden.settle()
    assert [it.timeout for it in runs] == [10]
    assert [it.proof.doubt for it in record(warden, pr).findings] == ["out-of-runs"]


def test_a_pause_stops_runs_and_the_proof_is_made_afterwards(warden, pr, models, clock, runs):
    def pausing(_):
        warden.store.pauses.pause(Pause(pattern="*", by="operator", reason="", at=clock()))
        return [wrong_area(), Call("final_result")]

    models.script = in_turns(pausing)
    warden.settle()
    assert (runs, pr.reviews) == ([], [])
    models.script = reporting(wrong_area())
    warden.store.pauses.resume("*", "operator")
    warden.settle()
    assert [it.proof.status for it in record(warden, pr).findings] == ["reproduced"]


def test_one_skills_run_does_not_stall_another(warden, pr, models, monkeypatch):
    def meeting(self, it):
        both_running.wait()
        return run(self, it)

    run, both_running = Bubblewrap.run, threading.Barrier(2, timeout=20)
    monkeypatch.setattr(Bubblewrap, "run", meeting)
    models.script = in_turns(wrong_area(), security=wrong_area(test=f"{AREA_TEST}\n"))
    warden.settle()
    assert [len(it.votes) for it in record(warden, pr).findings] == [2]


def test_no_lesson_leaves_out_a_reproduced_finding(warden, repo, pr, models):
    repo.commit({LESSONS_FILE: "## area.sh\n- Areas are rough.\n"})
    models.script = naming_lesson("Areas", wrong_area())
    warden.settle()
    assert (pr.check(CHECK).conclusion, len(pr.threads)) == ("failure", 1)
    assert "No lesson excuses a critical or proved finding" in told(models)[0]


def test_a_sandbox_that_cannot_start_is_a_problem_until_it_runs_something(
    warden, open_pull, monkeypatch
):
    def found():
        open_pull({"area.sh": f"{WRONG_AREA}\n# {warden.clock()}\n"})
        warden.wait(1)
        share(warden.clients)
        return [(it.area, it.who, it.cause[-9:]) for it in current_health(warden.store).problems]

    def no_room(*_):
        raise OSError("no room")

    with monkeypatch.context() as patch:
        patch.setattr(Bubblewrap, "_start", no_room)
        assert found() == [("sandbox", "acme", " no room.")]
    assert found() == []
