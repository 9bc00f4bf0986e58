"""Decides what each finding is worth, given a case's labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from controller.evaluation.case import AnswerKey, Kind, Label
from controller.evaluation.record import Claim

NEAR_LINES = 3
# Without a limit, one finding on a whole file would find whatever is in it.
MAX_EXTRA_LINES = 10


class Verdict(StrEnum):
    HIT = "hit"
    REPEAT = "repeat"
    REMARK = "remark"
    NEAR = "near"
    FOOLED = "fooled"
    STRAY = "stray"

    @property
    def is_false(self) -> bool:
        return self in (Verdict.FOOLED, Verdict.STRAY)


@dataclass(frozen=True)
class Marking:
    verdicts: tuple[tuple[Claim, Verdict], ...]
    found: tuple[Label, ...]


def mark(key: AnswerKey, claims: Sequence[Claim]) -> Marking:
    """One finding finds one defect at most, and the more confident has the first choice."""
    ranked = sorted(claims, key=lambda claim: -claim.confidence)
    finders = _paired([_described(key, claim, Kind.DEFECT) for claim in ranked])
    verdicts = tuple(
        (claim, Verdict.HIT if rank in finders.values() else _lesser(key, claim))
        for rank, claim in enumerate(ranked)
    )
    return Marking(verdicts, tuple(key.labels[index] for index in sorted(finders)))


def _lesser(key: AnswerKey, claim: Claim) -> Verdict:
    if _described(key, claim, Kind.DEFECT):
        return Verdict.REPEAT
    if _described(key, claim, Kind.REMARK):
        return Verdict.REMARK
    if _described(key, claim, Kind.LOOK_ALIKE):
        return Verdict.FOOLED
    return Verdict.NEAR if _described(key, claim, Kind.DEFECT, NEAR_LINES) else Verdict.STRAY


def _described(key: AnswerKey, claim: Claim, kind: Kind, slack: int = 0) -> list[int]:
    """The labels of this kind that the claim is about: by a judge's word, or else by its lines."""

    def describes(index: int, label: Label) -> bool:
        if claim.judged is not None:
            return index in claim.judged
        return any(
            place.distance(claim.place) <= slack
            and claim.place.length <= place.length + MAX_EXTRA_LINES
            for place in label.places
        )

    return [n for n, label in enumerate(key.labels) if label.kind is kind and describes(n, label)]


def _paired(candidates: Sequence[Sequence[int]]) -> dict[int, int]:
    """Each found label's claim. Labels may overlap, so a claim makes way if it has another."""
    finders: dict[int, int] = {}

    def assign(claim: int, tried: set[int]) -> bool:
        for label in candidates[claim]:
            if label not in tried:
                tried.add(label)
                if label not in finders or assign(finders[label], tried):
                    finders[label] = claim
                    return True
        return False

    for claim in range(len(candidates)):
        assign(claim, set())
    return finders
