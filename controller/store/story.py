"""One pull request's story, put together from the audit trail."""

from dataclasses import dataclass
from typing import Any

from controller.domain.audit import Kind
from controller.store.audit import AuditTrail, Row


@dataclass(frozen=True)
class Story:
    repository: str
    number: int
    timeline: list[Row]
    findings: list[dict[str, Any]]  # Each as it last stood, with its `fate`.
    policy: str  # The digest of the last that applied.
    policy_sources: list[str]
    cost: int


def story_of(trail: AuditTrail, repository: str, number: int) -> Story | None:
    repository_id = trail.repository_id(repository)
    rows = [] if repository_id is None else trail.story(repository_id, number)
    if repository_id is None or not rows:
        return None
    findings = {row.details["id"]: row.details for row in rows if row.kind is Kind.FINDING}
    sources = [row.details["policy_sources"] for row in rows if "policy_sources" in row.details]
    return Story(
        repository=repository,
        number=number,
        timeline=_each_delivery_once(rows),
        findings=list(findings.values()),
        policy=rows[-1].policy,
        policy_sources=sources[-1] if sources else [],
        cost=trail.cost(repository_id, number),
    )


def _each_delivery_once(rows: list[Row]) -> list[Row]:
    """Each step and each try that a delivery led to has recorded it, and what it asked for."""
    told, once = set(), []
    for row in rows:
        telling = (row.kind, row.details.get("delivery", row.id))
        if telling not in told:
            told.add(telling)
            once.append(row)
    return once
