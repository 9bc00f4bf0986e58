"""Collects the findings of one review. None is believed until it is checked against the source."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from controller.domain.defuse import defuse_comment, defuse_line
from controller.domain.diff import FileDiff
from controller.domain.finding import (
    CATEGORIES,
    Finding,
    FindingState,
    Severity,
    repeats,
    same_fault,
    squeezed,
)
from controller.domain.markdown import printable
from controller.domain.policy_values import AnyCase
from controller.domain.proof import Proof
from controller.domain.secrets import MASK
from controller.domain.text import shorten
from controller.llm.tools import Refusal
from controller.reviewer.aggregate import aggregated, with_votes
from controller.reviewer.analysis.analyse import Analysis
from controller.reviewer.analysis.analyser import PUBLIC_KEY
from controller.reviewer.change import ReviewInput
from controller.reviewer.lessons import Lessons, NamesLesson
from controller.reviewer.result import Review
from controller.reviewer.skill import Skill
from controller.reviewer.source import (
    Source,
    deleted_part,
    is_quoted,
    locate,
    locate_deleted,
    on_the_left,
    on_the_right,
    unique_nearby,
)
from controller.reviewer.suggestions import Patch

MAX_FINDINGS = 24
_MAX_LINES = 60
_MAX_QUOTE = 4_000
_IS_CODE = re.compile(r"\s*+(?!#|//|/\*|\* |--).*\w")
_OF_A_KEY = re.compile(r"\b(api.?)?(key|secret|credential|token)s?\b", re.IGNORECASE)


class Report(BaseModel, frozen=True):
    path: str
    line: int = Field(description="The last line of the fault, numbered as in the diff.")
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


class Collector:
    """Shared by the skills of one review. Each thing accepted is saved before it is answered."""

    def __init__(
        self,
        inputs: ReviewInput,
        source: Source,
        analysis: Analysis,
        review: Review,
        save: Callable[[Review], None],
        lessons: Lessons,
    ) -> None:
        self.review = review
        self.lessons = lessons
        self.verified: set[str] = set(review.fixed)
        self.overflowed = False
        self.still_diagnosed: set[str] = set()  # Earlier findings that no model may close.
        self._analysis = analysis
        self._inputs = inputs
        self._source = source
        self._save = save
        self._lock = threading.RLock()

    def update(self, change: Callable[[Review], Review]) -> None:
        with self._lock:
            self.review = change(self.review)
            self._save(self.review)

    def report(
        self, skill: Skill, report: Report, prove: Callable[[Finding], Proof | None] | None = None
    ) -> str:
        finding = self._checked(skill, report)
        self._check_scope(finding)
        self._check_is_no_public_key(finding)
        if flaw := self._flaw_in_suggestion(finding):
            finding = finding.changed(suggestion=None)
        if any(it.id == finding.id for it in self.review.refuted):
            raise Refusal("This was reported in an earlier try, and refuted.")
        if prove:  # Outside the lock, since it can take minutes. A repeat is worth no run.
            finding = finding.changed(proof=prove(self._unless_repeated(finding)))
        finding, ruling = self._with_lesson(finding, report)
        with self._lock:
            own = [it for it in self.review.findings if skill.name in it.votes]
            restated = next((it for it in own if same_fault(it, finding)), None)
            self._accept(finding)
        return " ".join((*_receipt(report, finding, restated, flaw), ruling)).rstrip()

    def report_defect(self, analyser: str, report: Report) -> None:
        """It may be on any line, since an edit elsewhere in the file can be its cause."""
        finding = self._checked(Skill(analyser, ""), report).changed(diagnostic=report.title)
        with self._lock:
            self._accept(finding)

    def withdraw(self, skill: Skill, finding_id: str) -> None:
        """Takes back one skill's report. The finding stands if another made it too."""
        with self._lock:
            own = {it.id: it for it in self.review.findings if skill.name in it.votes}
            if (finding := own.get(finding_id)) is None:
                listed = ", ".join(f"{it.id} at line {it.line}" for it in own.values()) or "none"
                raise Refusal(f"None of your findings has that id. Yours are: {listed}.")
            # The change's own code writes a test's output, and could talk a model out of it.
            if finding.severity is Severity.CRITICAL:
                raise Refusal("A critical finding cannot be withdrawn.")
            votes = {name: it for name, it in finding.votes.items() if name != skill.name}
            kept = [it for it in self.review.findings if it is not finding]
            kept += [with_votes(finding, votes)] if votes else []
            findings = tuple(sorted(kept, key=lambda it: it.priority))
            self.update(lambda review: review.changed(findings=findings))

    def _with_lesson(self, finding: Finding, report: Report) -> tuple[Finding, str]:
        """A wrong lesson is no reason to refuse a report, since the finding might then be lost."""
        if not (isinstance(report, NamesLesson) and report.lesson):
            return finding, ""
        lesson, ruling = self.lessons.ruling(report.lesson, finding)
        return finding.changed(lesson=self._line(lesson.text, 300) if lesson else ""), ruling

    def _accept(self, finding: Finding) -> None:
        kept = self._merged(self._unless_repeated(finding))
        self.update(lambda review: review.changed(findings=kept))

    def _unless_repeated(self, finding: Finding) -> Finding:
        if earlier := self._said_before(finding):
            if earlier.state is not FindingState.FIXED:
                self.verified.add(earlier.id)
                raise Refusal(
                    f"This repeats finding {earlier.id}, which the author has already seen. If"
                    " that is fixed and this is another fault, call verify_finding first."
                )
            lesson = finding.lesson if earlier.is_excusable else ""
            return finding.changed(id=earlier.id, lesson=lesson)  # The fault has come back.
        return finding

    def verify(self, verification: Verification) -> str:
        finding = next((it for it in self._inputs.earlier if it.id == verification.finding), None)
        if finding is None or finding.state is not FindingState.OPEN:
            raise Refusal("No open finding has that id.")
        if verification.fixed:
            if finding.id in self.still_diagnosed:
                raise Refusal("Static analysis still finds it.")
            if self.review.still_fails(finding):
                raise Refusal("Its test still fails.")
            self._check_evidence(finding, verification)
            self.mark_fixed(finding, self._line(verification.reason, 300))
        self.verified.add(finding.id)
        return "Recorded."

    def mark_fixed(self, finding: Finding, evidence: str) -> None:
        self.update(lambda review: review.changed(fixed={**review.fixed, finding.id: evidence}))

    def rule_on(self, finding: Finding, refutation: str | None) -> None:
        def ruled(review: Review) -> Review:
            review = review.changed(challenged=(*review.challenged, finding.id))
            if refutation is None:
                return review
            refuted = finding.changed(closing_note=self._line(refutation, 300))
            standing = tuple(it for it in review.findings if it.id != finding.id)
            return review.changed(findings=standing, refuted=(*review.refuted, refuted))

        self.update(ruled)

    def _checked(self, skill: Skill, report: Report) -> Finding:
        inputs = self._inputs
        lines, place, deleted_from = self._place(report)
        start, end = place[0], place[-1]
        if report.category not in (allowed := (*CATEGORIES, *skill.categories)):
            raise Refusal(f"The category is one of: {', '.join(allowed)}.")
        quote = "\n".join(line.removesuffix("\r") for line in lines[start - 1 : end])
        if end - start >= _MAX_LINES:
            raise Refusal(f"Point at the fault itself, in {_MAX_LINES} lines or fewer.")
        finding = Finding(
            path=report.path,
            start_line=start,
            line=end,
            severity=report.severity,
            category=report.category,
            confidence=report.confidence,
            title=self._line(report.title, 150),
            rationale=defuse_comment(shorten(self._source.masked(report.rationale).strip(), 1_500)),
            quote=shorten(quote, _MAX_QUOTE),
            suggestion=None if deleted_from else self._suggestion(report, quote),
            lines_before=tuple(
                shorten(it.rstrip(), 200) for it in lines[max(0, start - 5) : start - 1]
            ),
            lines_after=tuple(shorten(it.rstrip(), 200) for it in lines[end : end + 4]),
            crlf=lines[start - 1].endswith("\r"),
            votes={skill.name: report.confidence},
            commit=inputs.change.head,
            in_diff=False,
        )
        if deleted_from:
            return on_the_left(finding, deleted_from, place).identified()
        function = self._source.function_at(inputs.change.head, report.path, end)
        return on_the_right(finding.changed(function=function), inputs.change, place).identified()

    def _place(self, report: Report) -> tuple[Sequence[str], range, FileDiff | None]:
        """The text that is quoted, where in it, and the diff if that text is the base's."""
        change, source = self._inputs.change, self._source
        try:
            place, file = self._find(report, source.lines)
        except Refusal:
            place, file = self._find(report, source.shown)
        where = (change.merge_base, file.old_path) if file else (change.head, report.path)
        return source.lines(*where) or [], place, file

    def _find(
        self, report: Report, read: Callable[[str, str], Sequence[str] | None]
    ) -> tuple[range, FileDiff | None]:
        change, quote = self._inputs.change, report.quote.strip("\n")
        start, end = report.start_line or report.line, report.line
        head = read(change.head, report.path)
        if head and is_quoted(head, start, end, quote):
            return range(start, end + 1), None
        nearby = unique_nearby(head or [], start, end, quote)
        found = locate(head or [], quote, start) if quote.strip() else None
        file = change.file_named(report.path)
        if file and file.deleted and quote.strip():
            base = read(change.merge_base, file.old_path) or []
            place = None
            if is_quoted(base, start, end, quote):
                place = deleted_part(file, range(start, end + 1))
            # A follow-up's diff numbers deleted lines as in the last commit that was reviewed.
            if not place and (not found or self._is_newly_deleted(file.path, quote)):
                place = locate_deleted(base, file, quote, start)
            if place:
                return place, file
        if nearby:
            return nearby, None
        if head is None and file is None:
            raise Refusal("The head commit has no such text file. Use a path as the diff gives it.")
        hint = f" It is on lines {found[0]} to {found[-1]}." if found else ""
        raise Refusal(f"The quote is not on lines {start} to {end} of that file.{hint}")

    def _is_newly_deleted(self, path: str, quote: str) -> bool:
        """Whether a follow-up's diff shows any of it as deleted."""
        files = (it for it in self._inputs.scope if self._inputs.follow_up and it.path == path)
        deleted = self._source.masked(
            "\n".join(it.text for f in files for it in f.deleted.values())
        )
        shown = set(map(squeezed, deleted.split("\n"))) - {""}
        return not shown.isdisjoint(map(squeezed, quote.split("\n")))

    def _check_scope(self, finding: Finding) -> None:
        inputs, path = self._inputs, finding.path
        lines = range(finding.start_line, finding.line + 1)
        file = inputs.change.by_path.get(path)
        if file and not file.hunks:
            raise Refusal("This change leaves that file's content as it was.")
        if any(skipped.path == path for skipped in inputs.change.excluded):
            raise Refusal("That file is left out of reviews.")
        is_new = any(it.path == path and not it.touched.isdisjoint(lines) for it in inputs.scope)
        if finding.side == "LEFT":
            shown = self._source.shown(inputs.change.merge_base, finding.old_path) or []
            is_new = self._is_newly_deleted(path, "\n".join(shown[lines[0] - 1 : lines[-1]]))
        if inputs.follow_up and not is_new:
            raise Refusal(
                "Those lines were reviewed before and have not changed. Report only what the new"
                " changes cause, on the lines that cause it."
            )

    def _check_is_no_public_key(self, finding: Finding) -> None:
        """To a model, a masked key looks like a secret whatever its kind."""
        rules = {
            it.rule
            for it in self._analysis.diagnostics
            if (it.path, "RIGHT") == (finding.path, finding.side)
            and finding.start_line <= it.line <= finding.line
        }
        is_alarm = finding.severity.blocks or re.search("(?i)revo[kc]|rotat", finding.tellings[0])
        is_of_a_key = finding.category == "security" and _OF_A_KEY.search(finding.title)
        if rules == {PUBLIC_KEY} and is_alarm and is_of_a_key:
            raise Refusal("That key is public by design. It is not a leak, and needs no revoking.")

    def _flaw_in_suggestion(self, finding: Finding) -> str | None:
        """As `apply` judges it. One for a protected file is kept, to be copied by hand."""
        if finding.suggestion is None:
            return None
        inputs = self._inputs
        patch = Patch(
            self._source.repository, inputs.reader.base, inputs.change.head, keeps_protected=True
        )
        patch.consider(finding)
        return patch.left_out.get(finding.id)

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
            it.changed(state=FindingState.FIXED) if it.id in self.review.fixed else it
            for it in self._inputs.earlier
        )
        repeated = [it for it in earlier if repeats(finding, it)]
        return min(repeated, key=lambda it: it.state is FindingState.FIXED, default=None)

    def _merged(self, finding: Finding) -> tuple[Finding, ...]:
        """Excused findings take no other's place. Those past their own limit stand."""
        kept = aggregated(self.review.findings, finding)
        surplus = [it for it in kept if it.is_excused][MAX_FINDINGS:]
        kept = tuple(it.changed(lesson="") if it in surplus else it for it in kept)
        if dropped := [it for it in kept if not it.is_excused][MAX_FINDINGS:]:
            self.overflowed = True
            if dropped[-1] is finding:
                raise Refusal(f"The review has its limit of {MAX_FINDINGS} weightier findings.")
        return tuple(it for it in kept if it not in dropped)

    def _check_evidence(self, finding: Finding, claim: Verification) -> None:
        """Something must have changed: the faulty code is gone, or the quoted code is new."""
        head, path = self._inputs.change.head, claim.path or finding.path
        quote = self._source.as_stored(head, path, claim.quote)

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
        if finding.side == "LEFT" and not (is_whole and is_new):
            raise Refusal("Quote a whole line of new code that makes up for what was deleted.")
        if remains and not (is_whole and is_new):
            raise Refusal(
                "The faulty code is still there, and you quote no whole line of new code."
            )

    def _line(self, text: str, limit: int) -> str:
        return defuse_line(shorten(squeezed(self._source.masked(text)), limit))


def _receipt(
    report: Report, finding: Finding, restated: Finding | None, flaw: str | None
) -> Iterator[str]:
    """Tells the model of each way in which what was kept differs from what it sent."""
    if finding.comment_lines:
        yield "Recorded."
    else:
        yield "Recorded for the check's summary: these lines are not inside one hunk of the diff."
    if finding.line != report.line:
        yield f"The quote is on lines {finding.start_line} to {finding.line}, so it was put there."
    if restated and restated.id != finding.id:
        yield (
            "It was merged with your earlier report on those lines. If it is another fault,"
            " report it again with a title that says what differs."
        )
    if flaw:
        yield f"Its suggestion is left out: {flaw}."
