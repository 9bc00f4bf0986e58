"""A fault that a review reports, and when two reports are of the same fault."""

import re
from difflib import SequenceMatcher
from enum import StrEnum
from typing import Self

from controller.domain.frozen import Changeable
from controller.domain.pull_request import digest

CATEGORIES = ("correctness", "security", "performance", "tests", "docs", "maintainability")
_COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        """the and for this that with when not can are but its from will would should could
        which into than then there here has have was were been does because instead line code""",
    )
)


class Severity(StrEnum):
    CRITICAL = "critical"
    MAJOR = "major"
    MINOR = "minor"
    NIT = "nit"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)

    @property
    def blocks(self) -> bool:
        return self in (Severity.CRITICAL, Severity.MAJOR)


class Fate(StrEnum):
    OPEN = "open"
    FIXED = "fixed"
    DISMISSED = "dismissed"


class Finding(Changeable, frozen=True):
    """Its title and rationale are already defused, and its code is already masked."""

    id: str = ""
    path: str
    start_line: int
    line: int
    severity: Severity
    category: str
    confidence: float
    title: str
    rationale: str = ""
    quote: str  # The whole of its lines, as they stood in `commit`.
    suggestion: str | None = None
    crlf: bool = False
    skills: tuple[str, ...]
    commit: str
    in_diff: bool  # Whether GitHub would take a comment on its lines.
    fate: Fate = Fate.OPEN
    closing_note: str = ""  # The evidence of a fix, or who dismissed it.

    @property
    def place(self) -> str:
        lines = self.line if self.start_line == self.line else f"{self.start_line}-{self.line}"
        return f"{self.path}:{lines}"

    @property
    def priority(self) -> tuple[int, float, str, int, str]:
        return self.severity.rank, -self.confidence, self.path, self.line, self.title

    def identified(self) -> Self:
        return self.changed(id=digest(self.place, self.quote, self.title)[:6])


def squeezed(code: str) -> str:
    return " ".join(code.split())


def same_fault(one: Finding, other: Finding) -> bool:
    """For two reports on one commit. Different faults can share a line, so words must agree too."""
    return _overlap(one, other) and _wording_overlap(one, other) >= 0.4


def repeats(new: Finding, earlier: Finding) -> bool:
    """Whether `new` says again, perhaps reworded or moved, what was said of an earlier commit."""
    same_code = squeezed(new.quote) == squeezed(earlier.quote)
    same_words = _wording_overlap(new, earlier) >= 0.4
    if earlier.fate is Fate.FIXED or new.path != earlier.path:
        return same_code and same_words
    if (
        same_code
        and new.category == earlier.category
        and new.severity.rank >= earlier.severity.rank
    ):
        return True
    alike = SequenceMatcher(None, new.quote.split(), earlier.quote.split()).ratio() >= 0.6
    return (alike or _overlap(new, earlier)) and same_words


def _overlap(one: Finding, other: Finding) -> bool:
    """A remark on one line is not about the whole of a long range that happens to hold it."""
    shared = min(one.line, other.line) - max(one.start_line, other.start_line) + 1
    spanned = max(one.line, other.line) - min(one.start_line, other.start_line) + 1
    return one.path == other.path and shared * 8 >= spanned


def _wording_overlap(one: Finding, other: Finding) -> float:
    """The share of the shorter report's words that the other uses too."""
    ours, theirs = _stems(one), _stems(other)
    return len(ours & theirs) / min(len(ours), len(theirs)) if ours and theirs else 1


def _stems(finding: Finding) -> set[str]:
    words = re.findall(r"\w{3,}", f"{finding.title} {finding.rationale}".casefold())
    return {word[:5] for word in words if word not in _COMMON_WORDS}
