"""Whether findings are right as often as their confidence says."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from pydantic import BaseModel

BINS = 5  # A run has tens of findings, not thousands.


class Bin(BaseModel, frozen=True):
    findings: int
    confidence: float
    accuracy: float


def binned(outcomes: Iterable[tuple[float, bool]]) -> list[Bin]:
    groups = defaultdict(list)
    for confidence, right in outcomes:
        groups[min(int(confidence * BINS), BINS - 1)].append((confidence, right))
    return [
        Bin(
            findings=len(group),
            confidence=fmean(confidence for confidence, _ in group),
            accuracy=fmean(right for _, right in group),
        )
        for _, group in sorted(groups.items())
    ]


def expected_error(bins: Sequence[Bin]) -> float | None:
    gaps = [abs(it.accuracy - it.confidence) for it in bins]
    return fmean(gaps, [it.findings for it in bins]) if bins else None
