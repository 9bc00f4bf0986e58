"""A fault that a review reports, and when two reports are of the same fault."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from enum import StrEnum
from itertools import product
from typing import Annotated, Self

from controller.domain.diff import Side
from controller.domain.frozen import Frozen, stored_as
from controller.domain.proof import Proof, ProofStatus
from controller.domain.pull_request import CiResult, digest
from controller.domain.terms import share

CATEGORIES = ("correctness", "security", "performance", "tests", "docs", "maintainability")
_SAME_WORDS = 0.3
_SAME_TITLE = 0.5
_RESTATED = 0.75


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


class FindingState(StrEnum):
    OPEN = "open"
    FIXED = "fixed"
    DISMISSED = "dismissed"


class Finding(Frozen, frozen=True):
    """Its title and rationale are already defused, and its code is already masked."""

    id: str = ""
    path: str
    start_line: int
    line: int
    side: Side = "RIGHT"  # On the left are deleted lines, numbered as in the merge base.
    old_path: str = ""  # On the left: the file's path in the merge base.
    head_line: int = 0  # On the left: the line of the head that follows the deleted ones.
    severity: Severity
    category: str
    confidence: float
    title: str
    rationale: str = ""
    quote: str  # The whole of its lines, as they stood in `commit` or were deleted by it.
    suggestion: str | None = None
    proof: Proof | None = None
    crlf: bool = False
    votes: dict[str, float]  # The confidence of each skill that reported it.
    diagnostic: str = ""  # The message, if an analyser is among those that reported it.
    retellings: tuple[str, ...] = ()  # How the reports that were merged into it put it.
    commit: str
    in_diff: bool  # Whether GitHub would take a comment on its lines.
    anchor: int = 0  # If it would not: a changed line close by, where the comment goes instead.
    function: str = ""  # The name of the function that its lines are in, if that is known.
    lesson: str = ""  # Defused: the text of the lesson that each of its reports has named.
    shown_by: str = ""  # Another check whose annotation says the same, so that ours need not.
    state: Annotated[FindingState, stored_as("fate")] = FindingState.OPEN
    closing_note: str = ""  # The evidence of a fix, or who dismissed it.
    thumbs: tuple[int, int] = (0, 0)  # Up, and down.
    lines_before: tuple[str, ...] = ()  # For a person who judges it away from the diff.
    lines_after: tuple[str, ...] = ()

    @property
    def skills(self) -> tuple[str, ...]:
        return tuple(self.votes)

    @property
    def is_reproduced(self) -> bool:
        return self.proof is not None and self.proof.status is ProofStatus.REPRODUCED

    @property
    def is_excusable(self) -> bool:
        """Whether a lesson may leave it out."""
        is_proved = self.proof is not None and self.proof.holds
        return not (is_proved or self.diagnostic or self.severity is Severity.CRITICAL)

    @property
    def is_excused(self) -> bool:
        return bool(self.lesson) and self.is_excusable

    @property
    def tellings(self) -> tuple[str, ...]:
        return f"{self.title} {self.rationale}", *self.retellings

    @property
    def place(self) -> str:
        lines = self.line if self.start_line == self.line else f"{self.start_line}-{self.line}"
        return f"{self.path}:{lines}{' (deleted)' if self.side == 'LEFT' else ''}"

    @property
    def comment_lines(self) -> tuple[int, int] | None:
        """The first and last line that its comment goes on. None leaves it to the check."""
        if self.shown_by:
            return None
        if self.in_diff:
            return self.start_line, self.line
        return (self.anchor, self.anchor) if self.anchor else None

    @property
    def head_lines(self) -> tuple[int, int]:
        """Its first and last line, for readers that know only the head."""
        return (self.head_line,) * 2 if self.side == "LEFT" else (self.start_line, self.line)

    @property
    def priority(self) -> tuple[int, float, str, int, str]:
        return self.severity.rank, -self.confidence, self.path, self.line, self.title

    def closed(self, state: FindingState, note: str) -> Self:
        return (
            self.changed(state=state, closing_note=note)
            if self.state is FindingState.OPEN
            else self
        )

    def identified(self) -> Self:
        return self.changed(id=digest(self.place, self.quote, self.title)[:6])


def still_open(findings: Iterable[Finding]) -> list[Finding]:
    """The weightiest first."""
    return sorted(
        (it for it in findings if it.state is FindingState.OPEN), key=lambda it: it.priority
    )


def squeezed(code: str) -> str:
    return " ".join(code.split())


def same_fault(one: Finding, other: Finding) -> bool:
    """For two reports on one commit. Different faults can share a line, so words must agree too."""
    if one.diagnostic and other.diagnostic:
        return one.diagnostic == other.diagnostic and _overlap(one, other)
    if _overlap(one, other) and (_explains(one, other) or _explains(other, one)):
        return True
    words, title = _wording_overlap(one, other), _title_overlap(one, other)
    if not one.votes.keys().isdisjoint(other.votes):
        # A skill that reports twice usually means two faults, so only a restatement is merged.
        return _overlap(one, other) and words >= _SAME_WORDS and title >= _RESTATED
    if _overlap(one, other):
        return words >= _SAME_WORDS and title >= _SAME_TITLE
    if _calls(one, other) or _calls(other, one):
        return words >= _SAME_WORDS and title >= 2 * _SAME_WORDS
    # One reviewer blames the line that makes a bad value, and another the line that uses it.
    is_near = one.path == other.path and abs(one.line - other.line) <= 3
    return is_near and words >= 2 * _SAME_WORDS


def repeats(new: Finding, earlier: Finding) -> bool:
    """Whether `new` says again, perhaps reworded or moved, what was said of an earlier commit."""
    if new.side != earlier.side:
        return new.path == earlier.path and _wording_overlap(new, earlier) >= 2 * _SAME_WORDS
    same_code = squeezed(new.quote) == squeezed(earlier.quote)
    same_words = _wording_overlap(new, earlier) >= _SAME_WORDS
    if earlier.state is FindingState.FIXED or new.path != earlier.path:
        return same_code and same_words
    is_no_graver = new.severity.rank >= earlier.severity.rank
    if same_code and new.category == earlier.category and is_no_graver:
        return True
    alike = SequenceMatcher(None, new.quote.split(), earlier.quote.split()).ratio() >= 0.6
    return (alike or _overlap(new, earlier)) and same_words


def only_repeats(finding: Finding, result: CiResult) -> bool:
    """Whether the result is on the finding's lines, and says what its title says."""
    shared = min(finding.line, result.line) - max(finding.start_line, result.start_line) + 1
    spanned = max(finding.line, result.line) - min(finding.start_line, result.start_line) + 1
    if (finding.path, finding.side) != (result.path, "RIGHT") or shared * 8 < spanned:
        return False
    title, message = finding.title, result.message
    said = max(share(title, message, finding.quote), share(message, title, finding.quote))
    return bool(message) and said >= 2 * _SAME_WORDS


def _explains(report: Finding, defect: Finding) -> bool:
    """An analyser is too terse for words to agree, so it is enough to speak of what it names."""
    if not defect.diagnostic or report.category != defect.category:
        return False
    names = (re.escape(it) for _, it in re.findall(r"([`'])(.+?)\1", defect.diagnostic)[:1])
    return all(re.search(rf"(?<!\w){name}(?!\w)", report.tellings[0]) for name in names)


def _overlap(one: Finding, other: Finding) -> bool:
    """A remark on one line is not about the whole of a long range that happens to hold it."""
    shared = min(one.line, other.line) - max(one.start_line, other.start_line) + 1
    spanned = max(one.line, other.line) - min(one.start_line, other.start_line) + 1
    return (one.path, one.side) == (other.path, other.side) and shared * 8 >= spanned


def _calls(caller: Finding, callee: Finding) -> bool:
    """Whether one is on a call of the function that the other is in."""
    call = rf"(?<!\w){re.escape(callee.function)}\s*\("
    is_elsewhere = (caller.path, caller.function) != (callee.path, callee.function)
    return bool(callee.function and is_elsewhere and re.search(call, caller.quote))


def _wording_overlap(one: Finding, other: Finding) -> float:
    """The share of the shorter report's words that the other uses too."""
    code, pairs = f"{one.quote} {other.quote}", product(one.tellings, other.tellings)
    return max(max(share(a, b, code), share(b, a, code)) for a, b in pairs)


def _title_overlap(one: Finding, other: Finding) -> float:
    """A title names the fault, while rationales on the same code share much of their setting."""
    code, both_ways = f"{one.quote} {other.quote}", ((one, other), (other, one))
    return max(share(a.title, telling, code) for a, b in both_ways for telling in b.tellings)
