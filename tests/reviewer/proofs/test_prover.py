"""Whole proofs, in the real sandbox."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from controller.domain.proof import Doubt, ProofStatus
from tests.reviewer.changes import Link
from tests.reviewer.proofs.conftest import change, commit, prover_for

RIGHT, WRONG = "#!/bin/sh\necho 3\n", "#!/bin/sh\necho 4\n"
PATH, TEST = "tests/total.sh", 'got=$(./total) || exit\necho "got $got"\n[ "$got" = 3 ]\n'


@pytest.fixture(scope="module")
def at(repository):
    return change(repository, {"total": RIGHT}, {"total": WRONG})


@pytest.fixture(scope="module")
def proof(sandbox, repository, at):
    with prover_for(sandbox, repository, at) as prover:
        return prover.prove(PATH, TEST, {"total": RIGHT.encode()})


def test_a_regression_is_reproduced_and_the_suggested_script_stays_executable(proof):
    assert (proof.status, proof.suggestion_passes) == (ProofStatus.REPRODUCED, True)
    assert proof.output == "got 4"


def test_a_fault_in_new_code_is_only_demonstrated(sandbox, repository):
    at = change(repository, {"README": ""}, {"total": WRONG})
    with prover_for(sandbox, repository, at) as prover:
        assert prover.prove(PATH, TEST, None).doubt is Doubt.FAILS_BEFORE
        fixed = prover.prove(PATH, TEST, {"total": RIGHT.encode()})
    assert (fixed.status, fixed.suggestion_passes) == (ProofStatus.DEMONSTRATED, True)


def test_threads_share_a_prover(sandbox, repository, at):
    tests = {
        TEST: ProofStatus.REPRODUCED,
        "./total": ProofStatus.PASSES,
        "false": Doubt.FAILS_BEFORE,
        "absent-program": Doubt.NO_COMMAND,
        "kill -9 $$": Doubt.KILLED,
    }
    with prover_for(sandbox, repository, at) as prover, ThreadPoolExecutor(5) as pool:
        proofs = list(pool.map(lambda test: prover.prove(PATH, test, None), tests))
    assert {it.test: it.doubt or it.status for it in proofs} == tests


def test_a_command_that_cannot_fail_clears_nothing(sandbox, repository, at):
    with prover_for(sandbox, repository, at, "sh {path} || true") as prover:
        assert prover.prove(PATH, TEST, None).doubt is Doubt.RIGGED


@pytest.mark.parametrize(
    ("pushed", "expected"),
    [
        ({"total": RIGHT}, "fixed"),
        ({"total": RIGHT, PATH: TEST}, "fixed"),
        ({"README": ""}, "still fails"),
        ({PATH: "true"}, "still fails"),
        ({"total": "#!/bin/sh\nkill -9 $$\n"}, Doubt.KILLED),
        ({PATH: Link("../total")}, Doubt.NOT_LOADED),
        ({"tests": Link(".")}, Doubt.NOT_LOADED),
    ],
)
def test_the_saved_test_decides_after_a_push(sandbox, repository, at, proof, pushed, expected):
    later = at.model_copy(update={"head": commit(repository, pushed, at.head)})
    with prover_for(sandbox, repository, later) as prover:
        recheck = prover.recheck(proof)
    assert (recheck.fixed, recheck.still_fails) == (expected == "fixed", expected == "still fails")
    assert recheck.doubt is (expected if isinstance(expected, Doubt) else None)


def test_a_push_that_rigs_the_runner_fixes_nothing(sandbox, repository, at, proof):
    later = at.model_copy(update={"head": commit(repository, {"run.sh": "exit 0"}, at.head)})
    with prover_for(sandbox, repository, later, "sh run.sh {path}") as prover:
        assert prover.recheck(proof).doubt is Doubt.RIGGED
