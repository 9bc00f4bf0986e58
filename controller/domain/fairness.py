"""Whose turn it is, and who already holds so many of a step's workers that others come first."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from controller.domain.work import UNKNOWN_INSTALLATION, RepositoryKey, Work

_REPOSITORY_SHARE = 0.75


class Subqueue(NamedTuple):
    """One installation's due keys for a step: those from events, or its background ones."""

    background: bool
    installation: int
    has_several: bool


def in_turn(subqueues: Iterable[Subqueue], last_served: int) -> list[Subqueue]:
    """Events before background work. Installations go round, so that none starves another."""
    return sorted(
        subqueues, key=lambda it: (it.background, it.installation <= last_served, it.installation)
    )


@dataclass(frozen=True)
class AtLimit:
    """Who may take no further worker. Each limit is half or more, so at most one has reached it."""

    repository: str | None = None
    installation: int | None = None

    @classmethod
    def among(cls, running: Sequence[Work], workers: int) -> Self:
        keys = (it.key for it in running)
        repositories = Counter(it.repository for it in keys if isinstance(it, RepositoryKey))
        installations = Counter(it.installation for it in running)
        del installations[UNKNOWN_INSTALLATION]
        share = math.floor(workers * _REPOSITORY_SHARE)
        return cls(
            next((it for it, held in repositories.items() if held >= share), None),
            next((it for it, held in installations.items() if held >= workers - 1), None),
        )

    def __bool__(self) -> bool:
        return self != AtLimit()
