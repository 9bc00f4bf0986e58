"""The part of the prompt that every skill shares. It comes first, so providers can cache it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from controller.domain.finding import CATEGORIES, FindingState
from controller.domain.text import shorten, without_comments
from controller.llm.tools import render
from controller.reviewer import ci, evidence
from controller.reviewer.analysis.analyse import Analysis
from controller.reviewer.category import Classification
from controller.reviewer.change import ReviewInput
from controller.reviewer.guidelines import Guidelines
from controller.reviewer.retrieval.ranking import Piece
from controller.reviewer.retrieval.retriever import Retriever
from controller.reviewer.source import Source

_INLINE_DIFF = 32_000
_PAGE = 30_000
_SECTION = 12_000


@dataclass(frozen=True)
class RelatedCode:
    """The unchanged code that is shown beside the diff."""

    pieces: tuple[Piece, ...] = ()
    notes: tuple[str, ...] = ()
    secrets: frozenset[str] = frozenset()

    def rows(self, source: Source, head: str) -> list[str]:
        """A run of pieces with one file and one reason, such as many calls, gets one heading."""
        rows = []
        for (path, reason), run in groupby(self.pieces, lambda it: (it.path, it.reason)):
            pieces, lines = list(run), source.lines(head, path) or []
            span = f"{pieces[0].start_line}-{pieces[0].end_line}"
            where = f" {len(pieces)} places" if len(pieces) > 1 else span
            rows.append(f"{path}:{where} ({reason})")
            for piece in pieces:
                shown = lines[piece.start_line - 1 : piece.end_line]
                rows += (f"{n:>5} {it.rstrip()}" for n, it in enumerate(shown, piece.start_line))
        return rows


def related_code(inputs: ReviewInput, retriever: Retriever) -> RelatedCode:
    reader, change, tokens = inputs.reader, inputs.change, inputs.policy.context_tokens
    if not tokens:
        return RelatedCode()
    found = retriever.retrieve(
        reader.repository, change, inputs.scope, exclusions=reader.exclusions, tokens=tokens
    )
    secrets = evidence.secrets_in(reader.repository, change.head, {it.path for it in found.pieces})
    return RelatedCode(found.pieces, found.notes, secrets)


@dataclass(frozen=True)
class SharedPrompt:
    instructions: str
    text: str
    pages: Sequence[str]  # One page means that the diff is in `text`.
    # For the skills that have read some of the files already.
    shorter: Mapping[str, "SharedPrompt"] = field(default_factory=dict)


def shared_prompt(
    inputs: ReviewInput,
    source: Source,
    analysis: Analysis,
    kind: Classification,
    related: RelatedCode,
    guidelines: Guidelines,
    *,
    in_sandbox: bool = False,
    already_read: Collection[str] = (),
) -> SharedPrompt:
    unread = [it for it in inputs.scope if it.path not in already_read]
    pages = source.pages(unread, _PAGE, whole_up_to=_INLINE_DIFF)
    change, discussion = inputs.change, inputs.discussion

    def said(text: str, limit: int) -> str:
        return shorten(source.masked(without_comments(text)).strip(), limit)

    # A whole diff in the prompt names its own files.
    paths = [file.heading for file in change.files if len(pages) > 1 or inputs.follow_up]
    heading = "Changed paths" if paths else "Changed paths that the diff leaves out"
    paths += [f"{it.path} (not shown: {it.reason})" for it in (*change.excluded, *change.uncovered)]
    paths += [f"{it} (not shown: reviewed already, and unchanged)" for it in sorted(already_read)]
    before_diff = {
        "Linked issues": [said(issue, 3_000) for issue in discussion.issues],
        heading: paths,
    }
    evidence_rows = {
        "CI": discussion.checks,
        "Static analysis": [
            f"{it.path}:{it.line} {'/'.join(it.analysers)} {it.rule}: {it.message}"
            + " (already reported)" * it.likely_defect
            for it in analysis.diagnostics
        ],
        "CI results": ci.rows(inputs, source),
        "Earlier comments": [said(comment, 600) for comment in discussion.comments],
        "Findings already raised, not to be raised again": [
            f"{it.place}: {it.title}"
            for it in inputs.earlier
            if it.state is not FindingState.FIXED and it.id not in inputs.confidential
        ],
    }
    text = render(
        __package__,
        "change.md",
        guidelines=guidelines.shown,
        guidelines_left_out=_fitted(guidelines.left_out),
        title=said(discussion.title, 300),
        body=said(discussion.body, 8_000),
        before_diff=[(name, _fitted(rows)) for name, rows in before_diff.items()],
        after_diff=[
            (
                "Unchanged code that the change may break or rely on",
                related.rows(source, change.head),
            ),
            *((name, _fitted(rows)) for name, rows in evidence_rows.items()),
        ],
        follow_up=inputs.follow_up,
        pages=pages,
        in_sandbox=in_sandbox,
        kind=kind,
    )
    instructions = render(__package__, "instructions.md", categories=CATEGORIES)
    return SharedPrompt(instructions, source.masked(text), pages)


def _fitted(rows: Sequence[str]) -> list[str]:
    size = 0
    for index, row in enumerate(rows):
        size += len(row)
        if size > _SECTION:
            return [*rows[:index], f"({len(rows) - index} more are not shown.)"]
    return list(rows)
