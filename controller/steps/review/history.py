"""What a change to a review record means for the audit trail and the tallies."""

from collections import Counter
from collections.abc import Iterable, Iterator

from controller.domain.acceptance import FindingOutcome
from controller.domain.audit import Entry, Kind
from controller.domain.decision import Decision
from controller.domain.finding import Finding, FindingState
from controller.domain.hold import Hold
from controller.steps.review.record import ReviewRecord
from controller.store.tallies import ACCEPTANCE, REVIEWS


def entries(old: ReviewRecord, new: ReviewRecord) -> Iterator[Entry]:
    before, after = _states(old), _states(new)
    known = {name: (state, it.thumbs, it.proof) for name, (it, state) in before.items()}
    for finding, state in after.values():
        if known.get(finding.id) != (state, finding.thumbs, finding.proof):
            yield _finding_entry(finding, state)
    # After a push, a security hold keeps only its vulnerabilities.
    for finding, state in before.values():
        if state == "held" and finding.id not in after:
            yield _finding_entry(finding, "superseded")
    earlier = {hold.id: hold for hold in old.holds}
    for hold in new.holds:
        is_news = hold.id not in earlier or earlier[hold.id].resolution != hold.resolution
        if is_news and not hold.decided_by:
            yield _hold_entry(hold)
    for settled in new.decisions_since(old):
        yield _decision_entry(settled, new)


def tallies(old: ReviewRecord, new: ReviewRecord) -> Counter[tuple[str, str]]:
    """How much to add to each (name, key). Some amounts are negative."""
    changes = Counter[tuple[str, str]]()
    before = _outcomes(old)
    for name, after in changed_outcomes(old, new).items():
        changes.update((ACCEPTANCE, key) for key in after.tally_keys)
        if name in before:
            changes.subtract((ACCEPTANCE, key) for key in before[name].tally_keys)
    if new.published > old.published and new.review and new.review.coverage.files:
        changes[REVIEWS, "held" if new.is_held else "passed"] += 1
    return changes


def changed_outcomes(old: ReviewRecord, new: ReviewRecord) -> dict[str, FindingOutcome]:
    before = _outcomes(old)
    return {name: it for name, it in _outcomes(new).items() if it != before.get(name)}


def _outcomes(record: ReviewRecord) -> dict[str, FindingOutcome]:
    """By id. No one has seen an observed finding, so it is neither accepted nor ignored."""
    held = (finding for hold in record.holds for finding in hold.findings)
    closed = {it.id: FindingOutcome.of_held(it) for it in held if it.state is not FindingState.OPEN}
    posted = (finding for finding in record.findings if finding.id not in record.observed)
    return closed | {it.id: FindingOutcome.of_posted(it) for it in posted}


def _states(record: ReviewRecord) -> dict[str, tuple[Finding, str]]:
    """By id. Where a finding is listed twice, the later is the truth."""
    listed: list[tuple[Finding, str]] = []
    if record.review:
        listed += ((finding, "withheld") for finding in record.review.withheld)
        listed += ((finding, "refuted") for finding in record.review.refuted)
        listed += ((finding, "disproved") for finding in record.review.disproved)
        listed += ((finding, "unproved") for finding in record.review.unproved)
        listed += ((finding, "excused") for finding in record.review.excused)
    for hold in record.holds:
        if hold.resolution:
            listed += _unless_closed(hold.findings, "superseded")
    for finding in record.findings:
        listed += _unless_closed(
            [finding], "observed" if finding.id in record.observed else "posted"
        )
    for hold in record.holds:
        if not hold.resolution:
            listed += _unless_closed(hold.findings, "held")
    return {finding.id: (finding, state) for finding, state in listed}


def _unless_closed(findings: Iterable[Finding], state: str) -> list[tuple[Finding, str]]:
    return [(it, state if it.state is FindingState.OPEN else it.state) for it in findings]


def _finding_entry(finding: Finding, state: str) -> Entry:
    shown = {"id", "path", "line", "severity", "category", "confidence", "title", "rationale"}
    details = finding.model_dump(mode="json", include={*shown, "closing_note", "thumbs", "proof"})
    up, down = finding.thumbs
    thumbs = f" It has {up} thumbs up and {down} down." if up or down else ""
    tested = f" Its test's result: {finding.proof.status}." if finding.proof else ""
    text = f"Finding {finding.id} at {finding.place} is {state}: {finding.title}.{tested}{thumbs}"
    if state == "excused":
        text += f" Lesson: {finding.lesson}"
        details["lesson"] = finding.lesson
    return Entry(Kind.FINDING, text, details | {"fate": state, "skills": finding.skills})


def _hold_entry(hold: Hold) -> Entry:
    details = {"hold": hold.id, "reason": hold.reason, "resolution": hold.resolution}
    if hold.resolution is None:
        text = f"Listed as held item {hold.id}. {hold.reason.explanation}"
        return Entry(Kind.DECISION, text, details)
    return Entry(Kind.DECISION, f"Held item {hold.id} is {hold.resolution}.", details)


def _decision_entry(settled: Decision, record: ReviewRecord) -> Entry:
    if settled.has_failed:
        text = f"The decision on held item {settled.hold} was not carried out. {settled.result}"
        # If this repository has just taken another's name, the item and the reason are not its own.
        is_ours = any(hold.id == settled.hold for hold in record.holds)
        return Entry(Kind.HUMAN, text, settled.details if is_ours else {}, settled.by)
    ended = next(hold for hold in record.holds if hold.id == settled.hold)
    details = settled.details | {"reason": ended.reason, "resolution": ended.resolution}
    text = f"Held item {ended.id} is {settled.outcome}. {settled.result}"
    return Entry(Kind.HUMAN, text, details, settled.by)
