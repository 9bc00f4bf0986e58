"""Where reviewers hand in findings. The host believes none until it has checked it."""

import re
import threading
from collections.abc import Callable
from typing import Annotated

from pydantic import BaseModel, Field

from controller.domain.aggregate import aggregated
from controller.domain.defuse import defuse
from controller.domain.finding import (
    CATEGORIES,
    Fate,
    Finding,
    Severity,
    repeats,
    squeezed,
)
from controller.domain.markdown import printable
from controller.domain.policy_values import AnyCase
from controller.domain.quotes import is_quoted, locate
from controller.domain.review import Review
from controller.domain.secrets import MASK
from controller.domain.text import shorten
from controller.llm.tools import Refusal
from controller.review.skill import Skill
from controller.review.source import Source
from controller.review.subject import Subject

MAX_FINDINGS = 24
_MAX_LINES = 60
_MAX_QUOTE = 4_000
_IS_CODE = re.compile(r"\s*+(?!#|//|/\*|\* |--).*\w")


class Report(BaseModel, frozen=True):
    path: str
    line: int = Field(description="The last line of the fault, numbered as in the head commit.")
    severity: Annotated[Severity, AnyCase]
    category: Annotated[str, AnyCase]
    confidence: float = Field(ge=0, le=1, description="The chance that the author would agree.")
    title: str = Field(min_length=1, description="The fault in one short sentence.")
    rationale: str = Field(min_length=1, description="What triggers it, and what then goes wrong.")
    quote: str = Field(description="The code on those lines, exactly, without numbers or signs.")
    start_line: int | None = Field(
        default=None, description="The first line, if there are several."
    )
    suggestion: str | None = Field(
        default=None, description="What replaces those whole lines, only if that is the whole fix."
    )


class Verification(BaseModel, frozen=True):
    finding: str = Field(description="The id of an open finding.")
    fixed: bool
    reason: str
    path: str = Field(default="", description="If fixed: the file that shows it.")
    quote: str = Field(
        default="", description="If fixed: whole lines of today's code that show it."
    )


class Desk:
    """Shared by the skills of one review. Each thing accepted is saved before it is answered."""

    def __init__(
        self, subject: Subject, source: Source, review: Review, save: Callable[[Review], None]
    ) -> None:
        self.review = review
        self.verified: set[str] = set(review.fixed)
        self.overflowed = False
        self._subject = subject
        self._source = source
        self._save = save
        self._lock = threading.RLock()

    def update(self, change: Callable[[Review], Review]) -> None:
        with self._lock:
            self.review = change(self.review)
            self._save(self.review)

    def report(self, skill: Skill, report: Report) -> str:
        finding = self._checked(skill, report)
        with self._lock:
            if any(it.id == finding.id for it in self.review.refuted):
                raise Refusal("This was reported in an earlier try, and refuted.")
            if earlier := self._said_before(finding):
                if earlier.fate is not Fate.FIXED:
                    self.verified.add(earlier.id)
                    raise Refusal(
                        f"This repeats finding {earlier.id}, which the author has already seen. If"
                        " that is fixed and this is another fault, call verify_finding first."
                    )
                finding = finding.changed(id=earlier.id)  # The fault has come back.
            kept = self._merged(finding)
            self.update(lambda review: review.changed(findings=kept))
        if finding.in_diff:
            return "Recorded."
        return "Recorded for the check's summary: these lines are not inside one hunk of the diff."

    def verify(self, verification: Verification) -> str:
        finding = next((it for it in self._subject.earlier if it.id == verification.finding), None)
        if finding is None or finding.fate is not Fate.OPEN:
            raise Refusal("No open finding has that id.")
        if verification.fixed:
            self._check_evidence(finding, verification)
            self.mark_fixed(finding, self._prose(verification.reason, 300))
        self.verified.add(finding.id)
        return "Recorded."

    def mark_fixed(self, finding: Finding, evidence: str) -> None:
        self.update(lambda review: review.changed(fixed={**review.fixed, finding.id: evidence}))

    def rule_on(self, finding: Finding, refutation: str | None) -> None:
        def ruled(review: Review) -> Review:
            review = review.changed(challenged=(*review.challenged, finding.id))
            if refutation is None:
                return review
            refuted = finding.changed(closing_note=self._prose(refutation, 300))
            standing = tuple(it for it in review.findings if it.id != finding.id)
            return review.changed(findings=standing, refuted=(*review.refuted, refuted))

        self.update(ruled)

    def _checked(self, skill: Skill, report: Report) -> Finding:
        subject, start, end = self._subject, report.start_line or report.line, report.line
        lines = self._source.lines(subject.change.head, report.path)
        if lines is None:
            raise Refusal("The head commit has no such text file. Use a path as the diff gives it.")
        if report.category not in (allowed := (*CATEGORIES, *skill.categories)):
            raise Refusal(f"The category is one of: {', '.join(allowed)}.")
        if not is_quoted(lines, start, end, report.quote):
            found = locate(lines, report.quote.strip("\n"), start) if report.quote.strip() else None
            hint = f" It is on lines {found[0]} to {found[-1]}." if found else ""
            raise Refusal(f"The quote is not on lines {start} to {end} of that file.{hint}")
        quote = "\n".join(line.removesuffix("\r") for line in lines[start - 1 : end])
        if end - start >= _MAX_LINES:
            raise Refusal(f"Point at the fault itself, in {_MAX_LINES} lines or fewer.")
        self._check_scope(report.path, range(start, end + 1))
        file = subject.change.by_path.get(report.path)
        return Finding(
            path=report.path,
            start_line=start,
            line=end,
            severity=report.severity,
            category=report.category,
            confidence=report.confidence,
            title=self._prose(squeezed(report.title), 150),
            rationale=self._prose(report.rationale, 1_500),
            quote=shorten(quote, _MAX_QUOTE),
            suggestion=self._suggestion(report, quote),
            lines_before=tuple(
                shorten(it.rstrip(), 200) for it in lines[max(0, start - 5) : start - 1]
            ),
            lines_after=tuple(shorten(it.rstrip(), 200) for it in lines[end : end + 4]),
            crlf=lines[start - 1].endswith("\r"),
            votes={skill.name: report.confidence},
            commit=subject.change.head,
            in_diff=file is not None and file.takes_comment(start, end),
        ).identified()

    def _check_scope(self, path: str, lines: range) -> None:
        subject = self._subject
        file = subject.change.by_path.get(path)
        if file and not file.hunks:
            raise Refusal("This change leaves that file's content as it was.")
        if any(skipped.path == path for skipped in subject.change.excluded):
            raise Refusal("That file is left out of reviews.")
        is_new = any(it.path == path and not it.touched.isdisjoint(lines) for it in subject.scope)
        if subject.follow_up and not is_new:
            raise Refusal(
                "Those lines were reviewed before and have not changed. Report only what the new"
                " changes cause, on the lines that cause it."
            )

    def _suggestion(self, report: Report, quote: str) -> str | None:
        """It replaces whole lines, so it is kept only if the model saw them whole and true."""
        if report.suggestion is None or len(report.suggestion) > _MAX_QUOTE:
            return None
        text = self._source.masked(report.suggestion).replace("\r\n", "\n").removesuffix("\n")
        lossy = any(sign in quote + text for sign in (MASK, "\ufffd", "\ufeff", "\r"))
        lossy = lossy or printable(text) != text
        whole = squeezed(report.quote) == squeezed(quote) and len(quote) <= _MAX_QUOTE
        return text if whole and not lossy and text != quote else None

    def _said_before(self, finding: Finding) -> Finding | None:
        earlier = (
            it.changed(fate=Fate.FIXED) if it.id in self.review.fixed else it
            for it in self._subject.earlier
        )
        repeated = [it for it in earlier if repeats(finding, it)]
        return min(repeated, key=lambda it: it.fate is Fate.FIXED, default=None)

    def _merged(self, finding: Finding) -> tuple[Finding, ...]:
        kept = aggregated(self.review.findings, finding)
        if len(kept) > MAX_FINDINGS:
            self.overflowed = True
            if kept[-1] is finding:
                raise Refusal(f"The review has its limit of {MAX_FINDINGS} weightier findings.")
        return kept[:MAX_FINDINGS]

    def _check_evidence(self, finding: Finding, claim: Verification) -> None:
        """Something must have changed: the faulty code is gone, or the quoted code is new."""
        head, path, quote = self._subject.change.head, claim.path or finding.path, claim.quote

        def shows(commit: str, path: str, quote: str) -> bool:
            lines = self._source.lines(commit, path) or []
            return is_quoted(lines, 1, len(lines), quote)

        if not shows(head, path, quote):
            raise Refusal("Quote the code at the head commit that shows the fix.")
        remains = locate(self._source.lines(head, finding.path) or [], finding.quote, finding.line)
        could_compare = self._source.repository.has(finding.commit)
        code = "\n".join(line for line in quote.split("\n") if _IS_CODE.match(line))
        is_whole = locate(self._source.lines(head, path) or [], quote.strip("\n"), 1) is not None
        is_new = could_compare and bool(code) and not shows(finding.commit, path, code)
        if remains and not (is_whole and is_new):
            raise Refusal(
                "The faulty code is still there, and you quote no whole line of new code."
            )

    def _prose(self, text: str, limit: int) -> str:
        return defuse(shorten(self._source.masked(text).strip(), limit))
