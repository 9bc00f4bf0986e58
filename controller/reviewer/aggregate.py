"""Merges the reports of several skills into one finding for each fault."""

import math
from collections.abc import Sequence

from controller.domain.defuse import defuse_line
from controller.domain.finding import Finding, same_fault
from controller.domain.markdown import code
from controller.domain.proof import Doubt, Proof, ProofStatus
from controller.domain.terms import share


def aggregated(findings: Sequence[Finding], report: Finding) -> tuple[Finding, ...]:
    """The findings with one more report among them, the weightiest first."""
    twins = [it for it in findings if it.id == report.id or same_fault(it, report)]
    merged, others = report, list(findings)
    witnesses: set[str] = set()
    for twin in sorted(twins, key=lambda it: (it.id != report.id, abs(it.line - report.line))):
        # Two findings that one skill reported apart are two faults, whatever resembles both.
        if witnesses.isdisjoint(twin.votes):
            witnesses.update(twin.votes)
            merged = _merged(twin, merged)
            others.remove(twin)
    return tuple(sorted((*others, merged), key=lambda finding: finding.priority))


def with_votes(finding: Finding, votes: dict[str, float]) -> Finding:
    """Skills that agree are separate witnesses, combined by noisy-OR."""
    confidence = round(1 - math.prod(1 - vote for vote in votes.values()), 4)
    return finding.changed(votes=dict(sorted(votes.items())), confidence=confidence)


def _merged(one: Finding, other: Finding) -> Finding:
    """`other` is the later report. A skill is one witness, however often it speaks."""
    votes = dict(one.votes)
    for name, confidence in other.votes.items():
        votes[name] = max(confidence, votes.get(name, 0))
    tested = _better_tested(one, other)
    proof = tested.proof
    needs_its_suggestion = proof is not None and proof.status is ProofStatus.DEMONSTRATED
    # Security wins at equal severity, so that no merge can strip a finding of that category.
    primary = min(
        one,
        other,
        key=lambda it: (
            needs_its_suggestion and it is not tested,
            it.comment_lines is None,  # Of a call and a definition, the one that is in the diff.
            it.severity.rank,
            it.category != "security",
            proof is not None and it is not tested,
            bool(it.diagnostic) and len(it.votes) == 1,  # A model explains more than an analyser.
            -max(it.votes.values()),
            it.suggestion is None,
        ),
    )
    rationale, secondary = primary.rationale, other if primary is one else one
    if (
        secondary.diagnostic
        and not primary.diagnostic
        and secondary.diagnostic not in primary.tellings[0]
    ):
        rationale += f"\n\nStatic analysis: {defuse_line(secondary.diagnostic)}"
    is_apart = primary.path != secondary.path or primary.function != secondary.function
    # Words can mislead. Should these be two faults after all, the author still hears of both.
    is_said = (
        secondary.diagnostic or share(secondary.title, f"{primary.title} {rationale}", "") == 1
    )
    if is_apart or not is_said:
        where = f"at {code(secondary.place)} " if is_apart else ""
        rationale += f"\n\nAlso reported {where}as: {secondary.title}"
    category = "security" if "security" in (one.category, other.category) else primary.category
    retellings = tuple(sorted({*one.tellings, *other.tellings} - {primary.tellings[0]}))[:4]
    if proof and _fix(primary) != _fix(tested):
        proof = proof.changed(suggestion_passes=None)
    return with_votes(primary, votes).changed(
        proof=proof,
        severity=min(one.severity, other.severity, key=lambda it: it.rank),
        category=category,
        retellings=retellings,
        rationale=rationale,
        diagnostic=primary.diagnostic or secondary.diagnostic,
        lesson=secondary.lesson and primary.lesson,  # One report without a lesson is enough.
    )


def _better_tested(earlier: Finding, later: Finding) -> Finding:
    """A skill may mend its own test, but no weaker test undoes one that showed the fault."""
    is_mended = later.proof and later.votes.keys() <= earlier.votes.keys()
    if is_mended and not (earlier.proof and earlier.proof.holds):
        return later
    return max(later, earlier, key=lambda it: _strength(it.proof))


def _strength(proof: Proof | None) -> int:
    if proof is None:
        return 0
    if proof.holds:
        return 5 if proof.status is ProofStatus.REPRODUCED else 4
    if proof.doubt in (Doubt.FAILS_BEFORE, Doubt.FLAKY):
        return 3  # It did fail on the head, which another test's pass does not explain.
    return 2 if proof.status is ProofStatus.PASSES else 1


def _fix(finding: Finding) -> tuple[str, int, int, str | None]:
    return finding.path, finding.start_line, finding.line, finding.suggestion
