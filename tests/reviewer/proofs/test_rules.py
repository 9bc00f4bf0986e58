"""Which runs are made, and what they prove. The sandbox's answers are scripted here."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from controller.domain.proof import Doubt, ProofStatus
from controller.git import repository as git_repository
from controller.reviewer.proofs.rules import Trial, Verdict, decide
from controller.sandbox.run import Ending, RunResult
from tests.reviewer.proofs.conftest import change, prover_for

PASS, FAIL = RunResult(Ending.EXITED, 0), RunResult(Ending.EXITED, 1, "wrong total")
SLOW, KILL = RunResult(Ending.TIMED_OUT), RunResult(Ending.KILLED)
FAULT = RunResult(Ending.FAULT, problem="bwrap is missing. Install it.")
MISSING = RunResult(Ending.EXITED, 127)
PATH, TEST, FIX = "tests/total.sh", "grep -q right total.txt\n", {"total.txt": b"right"}


class Scripted:
    def __init__(self, *results):
        self.results, self.runs = list(results), []

    def run(self, run):
        self.runs.append(run)
        return self.results.pop(0)


@pytest.fixture(scope="module")
def at(repository):
    return change(repository, {"total.txt": "right"}, {"total.txt": "wrong"})


@settings(max_examples=600)
@given(
    st.lists(
        st.sampled_from(Verdict) | st.sampled_from(Verdict) | st.sampled_from(Doubt),
        min_size=8,
        max_size=8,
    ),
    st.integers(0, 3),
    st.booleans(),
)
def test_only_fail_fail_pass_is_reproduced(outcomes, tried_before, has_suggestion):
    made = [(Trial.HEAD, it) for it in outcomes[:tried_before]]
    while isinstance(
        answer := decide({t: [o for on, o in made if on is t] for t in Trial}, has_suggestion),
        Trial,
    ):
        made.append((answer, outcomes[len(made)]))

    failures = [(Trial.HEAD, Verdict.FAILED)] * max(2, tried_before)
    passes = [(Trial.HEAD, Verdict.PASSED)] * max(1, tried_before)
    is_reproduced = made[: len(failures) + 1] == [*failures, (Trial.BASE, Verdict.PASSED)]
    assert (answer.result is ProofStatus.REPRODUCED) == is_reproduced
    assert (answer.result is ProofStatus.PASSES) == (
        made == [*passes, (Trial.CONTROL, Verdict.FAILED)]
    )
    if answer.result is ProofStatus.DEMONSTRATED:
        assert made[:-2] == failures
        assert made[-1] == (Trial.SUGGESTION, Verdict.PASSED)
    assert len(made) <= max(2, tried_before) + 2


@pytest.mark.parametrize(
    ("results", "fixed", "expected", "suggestion_passes"),
    [
        ((FAIL, FAIL, PASS), None, ProofStatus.REPRODUCED, None),
        ((FAIL, FAIL, PASS, PASS), FIX, ProofStatus.REPRODUCED, True),
        ((FAIL, FAIL, PASS, FAIL), FIX, ProofStatus.REPRODUCED, False),
        ((FAIL, FAIL, PASS, SLOW), FIX, ProofStatus.REPRODUCED, False),
        ((FAIL, FAIL, PASS, FAULT), FIX, ProofStatus.REPRODUCED, None),
        ((FAIL, FAIL, FAIL, PASS), FIX, ProofStatus.DEMONSTRATED, True),
        ((FAIL, FAIL, MISSING, PASS), FIX, ProofStatus.DEMONSTRATED, True),
        ((FAIL, FAIL, FAIL, FAIL), FIX, Doubt.FAILS_BEFORE, False),
        ((FAIL, FAIL, FAIL, FAULT), FIX, Doubt.SANDBOX_FAULT, None),
        ((FAIL, FAIL, FAIL), None, Doubt.FAILS_BEFORE, None),
        ((FAIL, FAIL, SLOW), FIX, Doubt.TIMED_OUT, None),
        ((FAIL, FAIL, FAULT), FIX, Doubt.SANDBOX_FAULT, None),
        ((FAIL, PASS), FIX, Doubt.FLAKY, None),
        ((FAIL, KILL), FIX, Doubt.KILLED, None),
        ((SLOW,), FIX, Doubt.TIMED_OUT, None),
        ((MISSING,), FIX, Doubt.NO_COMMAND, None),
        ((PASS, FAIL), FIX, ProofStatus.PASSES, None),
        ((PASS, PASS), FIX, Doubt.RIGGED, None),
        ((PASS, MISSING), FIX, Doubt.RIGGED, None),
        ((PASS, FAULT), FIX, Doubt.SANDBOX_FAULT, None),
    ],
)
def test_what_runs_prove(repository, at, results, fixed, expected, suggestion_passes):
    sandbox = Scripted(*results)
    with prover_for(sandbox, repository, at) as prover:
        proof = prover.prove(PATH, TEST, fixed)

    assert (proof.doubt or proof.status, proof.suggestion_passes) == (expected, suggestion_passes)
    assert (proof.status is ProofStatus.INCONCLUSIVE) == isinstance(expected, Doubt)
    assert proof.problem == (FAULT.problem if FAULT in results else "")
    assert sandbox.results == []


def test_a_trial_run_counts_and_a_mended_suggestion_costs_one_run(repository, at):
    sandbox = Scripted(FAIL, FAIL, FAIL, FAIL, PASS)
    with prover_for(sandbox, repository, at) as prover:
        assert prover.try_on_head(PATH, TEST).outcome is Verdict.FAILED
        assert prover.prove(PATH, TEST, {"total.txt": b"no"}).doubt is Doubt.FAILS_BEFORE
        assert prover.prove(PATH, TEST, FIX).status is ProofStatus.DEMONSTRATED
        assert prover.prove(PATH, TEST, FIX).status is ProofStatus.DEMONSTRATED


def test_offering_a_flaky_test_again_does_not_prove_it(repository, at):
    with prover_for(Scripted(FAIL, PASS, FAIL, FAIL), repository, at) as prover:
        assert prover.prove(PATH, TEST, None).doubt is Doubt.FLAKY
        assert [prover.try_on_head(PATH, TEST).outcome for _ in range(2)] == [Verdict.FAILED] * 2
        assert prover.prove(PATH, TEST, None).doubt is Doubt.FLAKY


def test_a_fault_is_not_held_against_the_test(repository, at):
    with prover_for(Scripted(FAIL, FAULT, FAIL, PASS), repository, at) as prover:
        assert prover.prove(PATH, TEST, None).doubt is Doubt.SANDBOX_FAULT
        assert prover.prove(PATH, TEST, None).status is ProofStatus.REPRODUCED


@pytest.mark.parametrize("allowed", range(3))
def test_each_run_is_counted_before_it_starts(repository, at, allowed):
    sandbox, started = Scripted(FAIL, FAIL, PASS), []

    def count_run():
        started.append(len(sandbox.runs))
        return len(started) <= allowed

    with prover_for(sandbox, repository, at, count_run=count_run) as prover:
        assert prover.prove(PATH, TEST, None).doubt is Doubt.OUT_OF_RUNS
    assert (started, len(sandbox.runs)) == (list(range(allowed + 1)), allowed)


def test_runs_take_the_policys_values_and_leave_no_archive(repository, at):
    sandbox = Scripted(FAIL, FAIL, PASS)
    with prover_for(sandbox, repository, at, image="acme/ci:1", timeout_seconds=7) as prover:
        proof = prover.prove(PATH, TEST, None)

    assert (proof.command, proof.output, proof.commit) == (f"sh {PATH}", "wrong total", at.head)
    assert {(it.image, it.timeout) for it in sandbox.runs} == {("acme/ci:1", 7)}
    assert not any(it.tree.parent.exists() for it in sandbox.runs)


def test_the_test_that_is_run_is_the_masked_one_that_is_shown(repository, at):
    sandbox = Scripted(SLOW)
    with prover_for(sandbox, repository, at) as prover:
        proof = prover.prove(PATH, f"echo ghp_{'a' * 36}\n", None)
    assert sandbox.runs[0].files[PATH].decode() == proof.test == "echo [masked]\n"


def test_a_tree_that_is_too_large_is_a_fault_and_uses_no_run(repository, at, monkeypatch):
    monkeypatch.setattr(git_repository, "MAX_TREE_BYTES", 1)
    with prover_for(Scripted(), repository, at, count_run=pytest.fail) as prover:
        proof = prover.prove(PATH, TEST, None)
    assert proof.doubt is Doubt.SANDBOX_FAULT
    assert proof.problem.startswith("The tree is larger than")


def test_git_failing_is_a_fault_and_not_the_tests(repository, at):
    lost = at.model_copy(update={"merge_base": "1" * 40})
    with prover_for(Scripted(), repository, lost) as prover:
        assert prover.problem_with(PATH, TEST) is None
        attempt = prover.try_on_head(PATH, TEST)
    assert attempt.outcome is Doubt.SANDBOX_FAULT
    assert "git ls-tree failed" in attempt.problem


def test_a_refused_test_never_runs(repository, at):
    with prover_for(Scripted(), repository, at) as prover:
        proof = prover.prove("a b.sh", TEST, None)
        assert proof.problem == prover.problem_with("a b.sh", TEST)
        assert proof.doubt is prover.recheck(proof).doubt is Doubt.NOT_LOADED
        assert prover.try_on_head("total.txt", TEST).outcome is Doubt.NOT_LOADED
