"""What a change to a review record means for the audit trail and the tallies."""

from collections import Counter
from collections.abc import Iterator

from controller.domain.audit import Entry, Kind
from controller.domain.finding import Fate, Finding
from controller.domain.hold import Hold, Resolution
from controller.domain.review import ReviewRecord

ACCEPTANCE, REVIEWS = "acceptance", "reviews"
OUTCOMES = ("fixed", "liked", "dismissed", "disliked", "open")


def entries(old: ReviewRecord, new: ReviewRecord) -> Iterator[Entry]:
    known = {finding.id: (fate, finding.thumbs) for finding, fate in _fates(old)}
    for finding, fate in {it.id: (it, fate) for it, fate in _fates(new)}.values():
        if known.get(finding.id) != (fate, finding.thumbs):
            yield _finding_entry(finding, fate)
    earlier = {hold.id: hold for hold in old.holds}
    for hold in new.holds:
        if hold.id not in earlier or earlier[hold.id].resolution != hold.resolution:
            yield _hold_entry(hold)


def tallies(old: ReviewRecord, new: ReviewRecord) -> Counter[tuple[str, str]]:
    """How much to add to each (name, key). Some amounts are negative."""
    changes = Counter[tuple[str, str]]()
    before = {finding.id: finding for finding in old.findings}
    for finding in new.findings:
        changes.update(_acceptance(finding))
        if finding.id in before:
            changes.subtract(_acceptance(before[finding.id]))
    if new.published > old.published and new.review and new.review.coverage.files:
        changes[REVIEWS, "held" if new.is_held else "passed"] += 1
    return changes


def outcome(finding: Finding) -> str:
    if finding.fate is not Fate.OPEN:
        return finding.fate
    up, down = finding.thumbs
    if up == down:
        return "open"
    return "liked" if up > down else "disliked"


def _acceptance(finding: Finding) -> list[tuple[str, str]]:
    band = min(9, int(round(finding.confidence * 10, 6))) / 10
    groups = (*(f"skill {name}" for name in finding.skills), f"band {band:.1f}")
    return [(ACCEPTANCE, f"{group} {outcome(finding)}") for group in groups]


def _fates(record: ReviewRecord) -> Iterator[tuple[Finding, str]]:
    """Where a finding is listed twice, the later is the truth."""
    if record.review:
        yield from ((finding, "withheld") for finding in record.review.withheld)
        yield from ((finding, "refuted") for finding in record.review.refuted)
    for hold in record.holds:
        waiting = "superseded" if hold.resolution is Resolution.SUPERSEDED else "held"
        yield from ((it, waiting if it.fate is Fate.OPEN else it.fate) for it in hold.findings)
    yield from ((it, "posted" if it.fate is Fate.OPEN else it.fate) for it in record.findings)


def _finding_entry(finding: Finding, fate: str) -> Entry:
    shown = {"id", "path", "line", "severity", "category", "confidence", "title", "rationale"}
    details = finding.model_dump(mode="json", include={*shown, "closing_note", "thumbs"})
    up, down = finding.thumbs
    thumbs = f" It has {up} thumbs up and {down} down." if up or down else ""
    text = f"Finding {finding.id} at {finding.place} is {fate}: {finding.title}.{thumbs}"
    return Entry(Kind.FINDING, text, details | {"fate": fate, "skills": finding.skills})


def _hold_entry(hold: Hold) -> Entry:
    details = {"hold": hold.id, "reason": hold.reason, "resolution": hold.resolution}
    if hold.resolution is None:
        return Entry(
            Kind.DECISION, f"Listed as held item {hold.id}. {hold.reason.explanation}", details
        )
    text = f"Held item {hold.id} is {hold.resolution}. {hold.note}".strip()
    return Entry(Kind.HUMAN if hold.decided_by else Kind.DECISION, text, details, hold.decided_by)
