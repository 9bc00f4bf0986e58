"""After a push, a finding's saved test decides whether it is fixed, and no model is asked."""

from controller.domain.finding import Finding, Severity, still_open
from controller.reviewer.change import ReviewInput
from controller.reviewer.collector import Collector
from controller.reviewer.proofs.prover import Prover
from controller.reviewer.proofs.rules import NOT_RUN
from controller.reviewer.proofs.runs import Runs


def settle_earlier(inputs: ReviewInput, collector: Collector, prover: Prover, runs: Runs) -> None:
    """A finding that its test leaves undecided is verified as one that has no test."""
    review = collector.review
    settled = {*review.fixed, *review.rechecked, *collector.still_diagnosed}
    for finding in still_open(inputs.earlier):
        proof = finding.proof
        is_due = finding.id not in settled and finding.commit != inputs.change.head
        if not (is_due and proof and proof.holds and proof.test):  # A marker may have no room.
            continue
        result = prover.recheck(proof)
        runs.note_doubt(result.doubt, result.problem)
        # The change's own code could cheat the control too, so the gravest need more than a pass.
        if result.fixed and finding.severity is not Severity.CRITICAL:
            collector.mark_fixed(finding, f"Its test passes on {inputs.change.head[:7]}.")
        elif result.doubt not in NOT_RUN:
            _save(collector, finding, still_fails=result.still_fails)


def _save(collector: Collector, finding: Finding, *, still_fails: bool) -> None:
    collector.update(lambda it: it.changed(rechecked={**it.rechecked, finding.id: still_fails}))
