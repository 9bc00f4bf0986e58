"""Tests that showed nothing: whether the set-up is to blame, and another try once it is mended."""

from controller.domain.finding import Finding, still_open
from controller.domain.proof import Doubt, Proof
from controller.reviewer.proofs.testfile import TestFile
from controller.reviewer.proofs.tools import ProofTools


def obstacle(proofs: ProofTools) -> str:
    """Why even a sound test could not have been judged, and the remedy. Or "". Raises Stopped."""
    unjudged = [proof for _, proof in _unjudged(proofs)]
    for proof in unjudged:
        if problem := proofs.runs.problem_behind(proof.doubt, proof.problem):
            return problem
    tests = [TestFile(it.test_path, it.test) for it in unjudged] or proofs.prover.tried_in_vain()
    for test in tests:
        if failure := proofs.prover.smoke_failure(test):
            return proofs.runs.smoke_problem(failure.outcome, failure.problem)
    return ""


def prove_again(proofs: ProofTools) -> None:
    """The findings have their tests still, so this needs no model. Raises Stopped."""
    collector = proofs.collector
    judged = {key: it for key, it in collector.review.proofs.items() if not _is_unjudged(it)}
    collector.update(lambda it: it.changed(proofs=judged))
    again = {it.id: proofs.prove(it, old.test_path, old.test) for it, old in _unjudged(proofs)}
    findings = (it.changed(proof=again.get(it.id, it.proof)) for it in collector.review.findings)
    collector.update(lambda it: it.changed(findings=tuple(findings)))


def _unjudged(proofs: ProofTools) -> list[tuple[Finding, Proof]]:
    """Not those that were posted or held before, which no result would change now."""
    earlier = {it.id for it in still_open(proofs.inputs.earlier)}
    findings = (it for it in proofs.collector.review.findings if it.id not in earlier)
    return [(it, it.proof) for it in findings if it.proof and _is_unjudged(it.proof)]


def _is_unjudged(proof: Proof) -> bool:
    """A flaky test has both passed and failed, so the runner works."""
    return proof.doubt not in (None, Doubt.FLAKY)
