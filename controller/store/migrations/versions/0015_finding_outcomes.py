"""Lists what became of each finding, and tallies the stored ones by proof and those held."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, Text, column, table, text

revision = "0015"
down_revision = "0014"

# The trail's last word on any of a pull request's findings is the best date that they have.
_REVIEWS = text(
    "SELECT repository_id, number, payload, (SELECT coalesce(max(at), 0) FROM audit"
    " WHERE audit.repository_id = records.repository_id AND audit.number = records.number"
    " AND kind = 'finding') AS at FROM records"
    " WHERE step = 'review' AND (repository_id, number) > (:repository_id, :number)"
    " ORDER BY repository_id, number LIMIT 500"
)
_TALLIES = table("tallies", *map(column, ("name", "day", "key", "amount")))


def upgrade() -> None:
    finding_outcomes = op.create_table(
        "finding_outcomes",
        Column("repository_id", BigInteger, primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("finding", Text, primary_key=True),
        Column("counted_in", Text, nullable=False),
        Column("outcome", Text, nullable=False),
        Column("at", Double, nullable=False, index=True),
    )
    op.create_index("finding_outcomes_repository", "finding_outcomes", ["repository_id", "at"])
    tallied, pull = Counter[str](), {"repository_id": -1, "number": 0}
    while records := op.get_bind().execute(_REVIEWS, pull).all():
        rows = []
        for repository_id, number, payload, at in records:
            pull = {"repository_id": repository_id, "number": number}
            for name, (finding, outcome) in _outcomes(json.loads(payload)).items():
                groups = list(_groups(finding))
                row = {"finding": name, "counted_in": json.dumps(groups), "outcome": outcome}
                rows.append(pull | row | {"at": at})
                # A posted finding is already tallied in every group but its proof's.
                new = groups if outcome.startswith("held-") else groups[-1:]
                tallied.update(f"{group} {outcome}" for group in new)
        op.bulk_insert(finding_outcomes, rows)
    totals = [{"name": "acceptance", "day": 0, "key": it, "amount": tallied[it]} for it in tallied]
    op.bulk_insert(_TALLIES, totals)


def _outcomes(record: dict[str, Any]) -> dict[str, tuple[dict[str, Any], str]]:
    held = (it for hold in record.get("holds", ()) for it in hold.get("findings", ()))
    closed = (it for it in held if it.get("fate", "open") != "open")
    found = {it["id"]: (it, f"held-{it['fate']}") for it in closed}
    for it in record.get("findings", ()):
        if it["id"] not in record.get("observed", ()):
            outcome, (up, down) = it.get("fate", "open"), it.get("thumbs", (0, 0))
            if outcome == "open" and up != down:
                outcome = "liked" if up > down else "disliked"
            found[it["id"]] = it, outcome
    return found


def _groups(finding: dict[str, Any]) -> Iterator[str]:
    yield from (f"skill {name}" for name in finding["votes"])
    yield f"band {min(9, int(round(finding['confidence'] * 10, 6))) / 10:.1f}"
    is_reproduced = (finding.get("proof") or {}).get("status") == "reproduced"
    yield "proof reproduced" if is_reproduced else "proof other"
