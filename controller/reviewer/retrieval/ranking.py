"""Spends the budget: first on reaching every definition and caller, then on their code."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

CHARACTERS_PER_TOKEN = 4
_ROW = len("NNNNN \n")
_HEADING = len(":NNNNN-NNNNN ()\n\n")
_DETAIL_SHARE = 0.25  # Of the budget, at most.


class Hit(NamedTuple):
    path: str
    essence: Sequence[int]  # The lines to show when there is room for no more.
    detail: Sequence[int]  # What it takes to understand them.
    reason: str
    score: float


@dataclass(frozen=True)
class Piece:
    path: str
    start_line: int
    end_line: int
    reason: str


class Page:
    """Chosen lines, and what they cost once printed. Lines that touch share one heading."""

    def __init__(
        self, lengths: Mapping[str, Sequence[int]], shown: Mapping[str, set[int]], tokens: int
    ) -> None:
        self._lengths = lengths  # Of each file's lines.
        self._shown = shown
        self.room = tokens * CHARACTERS_PER_TOKEN
        # For each line, when it was chosen and why.
        self._chosen: dict[str, dict[int, tuple[int, str]]] = defaultdict(dict)
        self._count = 0

    def add(self, path: str, span: Iterable[int], reason: str, keeping: float = 0) -> None:
        """All of the span or none of it, and only if `keeping` characters would be left."""
        lengths, chosen, shown = self._lengths[path], self._chosen[path], self._shown.get(path, ())
        new = [n for n in span if 1 <= n <= len(lengths) and n not in chosen and n not in shown]
        cost = sum(lengths[n - 1] + _ROW for n in new)
        if not new or cost > self.room - keeping:
            return
        self._count += 1
        grown = chosen | dict.fromkeys(new, (self._count, reason))
        cost += _headings(path, grown) - _headings(path, chosen)
        if cost <= self.room - keeping:
            self.room -= cost
            self._chosen[path] = grown

    def pieces(self) -> tuple[Piece, ...]:
        """The file with the best hit comes first, and each file reads from top to bottom."""
        return tuple(
            Piece(path, run[0], run[-1], min(chosen[n] for n in run)[1])
            for path, chosen in self._chosen.items()
            for run in _runs(chosen)
        )


def pack(hits: Iterable[Hit], page: Page) -> tuple[Piece, ...]:
    """The budget is a ceiling: nothing is added to fill it."""
    ranked = sorted(hits, key=lambda it: (-it.score, it.path, it.essence[0], it.reason))
    for_detail = page.room * _DETAIL_SHARE
    for hit in ranked:
        page.add(hit.path, hit.essence, hit.reason)
    unspent = max(0, page.room - for_detail)
    for hit in ranked:
        page.add(hit.path, hit.detail, hit.reason, keeping=unspent)
    return page.pieces()


def _runs(numbers: Iterable[int]) -> list[list[int]]:
    groups = groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0])
    return [[number for _, number in group] for _, group in groups]


def _headings(path: str, chosen: Mapping[int, tuple[int, str]]) -> int:
    return sum(len(path) + _HEADING + len(min(chosen[n] for n in run)[1]) for run in _runs(chosen))
