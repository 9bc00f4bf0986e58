"""The text of a review on GitHub: its summary, its inline comments, and their markers."""

import re
from collections.abc import Sequence

from controller.domain.finding import Finding
from controller.domain.markdown import fenced, folded, paragraphs
from controller.domain.pull_request import NewComment, PullRequest
from controller.domain.text import counted, fit_bytes
from controller.reviewer import proof_wording, wording
from controller.reviewer.result import Review
from controller.reviewer.suggestions import is_protected

_MAX_BODY_BYTES = 60_000  # GitHub takes 65,536 characters, and the marker must fit too.
_MAX_COPY_BYTES = 20_000
_FRAME_BYTES = 700  # A fold, and the longest pair of fences.
_MAX_EXHIBIT_BYTES = 40_000
_FINDING_MARKER = re.compile(r"^<!-- pullwarden:finding:(\w+) -->\Z", re.MULTILINE)


def review_marker(name: str) -> str:
    return f"<!-- pullwarden:review:{name} -->"


def finding_in(comment: str) -> str | None:
    """The id in the marker that ends one of our inline comments."""
    found = _FINDING_MARKER.search(comment.rstrip())
    return found[1] if found else None


def inline_comment(finding: Finding, pull: PullRequest, head: str) -> NewComment:
    assert finding.comment_lines is not None
    fix = ""
    if finding.suggestion is not None:
        # Applying a suggestion in the browser can turn a file's CRLF into LF.
        # On another line than the finding's, it would replace the wrong code.
        is_by_hand = finding.crlf or is_protected(finding.path) or not finding.in_diff
        fix = fenced(finding.suggestion, "text" if is_by_hand else "suggestion")
    proof = proof_wording.holding(finding)
    body = paragraphs(
        f"**{finding.severity.capitalize()}:** {wording.literal(finding.title)}",
        "" if finding.in_diff else _true_place(finding, pull, head),
        wording.contained(finding.rationale),
        proof_wording.claim(proof) if proof else "",
        proof_wording.exhibit(proof, _MAX_EXHIBIT_BYTES) if proof else "",
        fix,
        f"<sub>{wording.facts(finding)}</sub>",
        f"<!-- pullwarden:finding:{finding.id} -->",
    )
    return NewComment(finding.path, *finding.comment_lines, body, finding.side)


def _true_place(finding: Finding, pull: PullRequest, head: str) -> str:
    first, last = finding.start_line, finding.line
    words = f"line {last}" if first == last else f"lines {first} to {last}"
    url = pull.link_to(head, finding.path, first, last)
    return f"This is about [{words}]({url}), where the diff takes no comment."


def summary(review: Review, inline: Sequence[Finding], marker: str) -> str:
    rest = [it for it in review.findings if it.comment_lines and it not in inline]
    unsaid = [finding for finding in review.findings if not finding.shown_by]
    outside = sum(not finding.comment_lines for finding in unsaid)
    found = counted(len(review.findings), "new finding" if review.since else "finding")
    opening = f"**{found}** in {review.at.head[:7]}: {wording.severities(review.findings)}."
    if proved := wording.proved(review.findings):
        opening += f" By a test: {proved}."
    if review.fixed:
        opening += f" {counted(len(review.fixed), 'earlier finding')} verified as fixed."
    if outside:
        opening += f" See the check for {outside} outside the diff."
    if annotated := len(review.findings) - len(unsaid):
        opening += f" See the check for {annotated} that another check has annotated."
    if not review.coverage.complete:
        opening += " **This review is incomplete.**"
    start = paragraphs(
        wording.category(review), opening, "Not shown inline:" if rest and inline else ""
    )
    account = folded(
        "Coverage and cost", paragraphs(wording.coverage(review), wording.spend(review.spend))
    )
    # The findings' own words get room first, then the copy of them, and then their tests.
    words = wording.bullets(rest, rest, room=0)
    copy = _for_agents(unsaid, min(_room_beside(start, words, account), _MAX_COPY_BYTES))
    listed = wording.bullets(rest, rest, _room_beside(start, copy, account))
    body = paragraphs(start, listed, copy, account)
    if (fitted := fit_bytes(body, _MAX_BODY_BYTES, "")) != body:
        # Between lines, since half of a code span is live text.
        body = paragraphs(fitted.rpartition("\n")[0], "… cut to fit GitHub's limit.")
    return paragraphs(body, marker)


def _room_beside(*blocks: str) -> int:
    return _MAX_BODY_BYTES - len(paragraphs(*blocks).encode()) - _FRAME_BYTES


def _for_agents(findings: Sequence[Finding], room: int) -> str:
    entries = (
        f"{it.place} [{it.severity}, {it.category}] {it.title}\n{it.rationale}"
        + (f"\nReplace those lines with:\n{it.suggestion}" if it.suggestion is not None else "")
        for it in findings
    )
    advice = "Check each finding against the current code, and fix only those that hold."
    text = fit_bytes(paragraphs(advice, *entries), max(room, _FRAME_BYTES), "\n(The rest is cut.)")
    return folded("Copy all findings for a coding agent", fenced(text))
