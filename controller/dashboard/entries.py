"""Which of the trail's entries the timeline can interpret.

An entry is kept as some release wrote it, and any step may name its details as it likes. So the
page relies on a detail only if it has the type given here, and otherwise just lists the entry.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from controller.domain.audit import Kind
from controller.domain.proof import Proof
from controller.store.audit import Row


class _Decision(BaseModel):
    check: str = ""
    head: str = ""
    policy_sources: list[str] = []
    quotes: list[str] = []


class _Finding(BaseModel):
    id: str
    path: str
    line: int
    title: str
    fate: str
    severity: str
    confidence: Annotated[float, Field(strict=True)]
    rationale: str = ""
    closing_note: str = ""
    skills: list[str] = []
    proof: Proof | None = None


class _ModelCall(BaseModel):
    model: str
    cost_usd: Annotated[float, Field(strict=True, ge=0, le=1e9)]


_DETAILS: dict[str, type[BaseModel]] = {
    Kind.DECISION: _Decision,
    Kind.HUMAN: _Decision,
    Kind.FINDING: _Finding,
    Kind.MODEL_CALL: _ModelCall,
}


def understood(rows: Iterable[Row]) -> Iterator[Row]:
    """A finding also gains the details that an earlier release left out."""
    for row in rows:
        with suppress(ValidationError):
            shape = _DETAILS.get(row.kind)
            details = shape and shape.model_validate(row.details)
            if isinstance(details, _Finding):
                yield replace(row, details=row.details | details.model_dump(mode="json"))
            else:
                yield row
