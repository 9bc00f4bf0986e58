"""A pull request's audit trail as one person may see it.

Someone with write permission sees all of it. A reader sees what GitHub shows them too, and what it
cost. Models that know of a held finding write parts of many entries, so a reader's entries are
built anew from what is listed here, and an entry that is not listed is left out.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from controller.domain.audit import Kind
from controller.domain.budget import in_dollars, micros
from controller.domain.check import REVIEW_CHECK
from controller.domain.hold import AWAITING, HoldReason
from controller.domain.proof import Proof
from controller.store.audit import PUBLIC, Row

# Earlier releases marked nothing as public. These details tell which decisions their checks showed.
_OF_SHOWN_DECISIONS = frozenset({"policy_sources", "wait", "fault"})
_DECISION_DETAILS = ("policy_sources", "check", "wait", "head", "fault", "cause", "quotes", "mend")
_FINDING_DETAILS = (
    "id", "path", "line", "severity", "confidence", "title", "rationale", "closing_note", "fate",
    "skills",
)  # fmt: skip
_SET_TO_HELD = re.compile(f"Set {REVIEW_CHECK} to .*{AWAITING}")
_EVENTS = {
    "pull_request.opened": "The pull request was opened",
    "pull_request.reopened": "The pull request was reopened",
    "pull_request.closed": "The pull request was closed or merged",
    "pull_request.edited": "The title, description or base was edited",
    "pull_request.synchronize": "Commits were pushed",
    "pull_request.labeled": "A label was added",
    "pull_request.unlabeled": "A label was removed",
    "pull_request.ready_for_review": "The pull request was marked as ready",
    "pull_request.converted_to_draft": "The pull request was made a draft",
    "issue_comment.created": "A comment was written",
    "pull_request_review_comment.created": "A comment was written in a thread",
    "check_run.rerequested": "A re-run of a check was asked for",
    "check_suite.rerequested": "A re-run of all checks was asked for",
    "check_run.requested_action": "A check's button was pressed",
}
_CI_EVENTS = {
    "workflow_run.requested": "A workflow was queued.",
    "workflow_run.in_progress": "A workflow began.",
    "workflow_run.completed": "A workflow finished.",
    "check_run.completed": "A check finished.",
    "check_suite.completed": "A set of checks finished.",
    "status": "A commit status was reported.",
}


def in_plain_words(row: Row) -> Row:
    """An event goes by what happened, where GitHub's name for it is jargon."""
    event, _, sender = row.text.removeprefix("Received ").removesuffix(".").partition(" from ")
    if row.kind is not Kind.DELIVERY or not (event in _EVENTS or event in _CI_EVENTS):
        return row
    text = _CI_EVENTS.get(event) or _EVENTS[event] + (f" by {sender}." if sender else ".")
    return replace(row, text=text, details=row.details | {"event": event})


def for_readers(rows: Iterable[Row]) -> Iterator[Row]:
    rows, posted = list(rows), set[str]()
    # Where reviews are only observed, GitHub never shows that one is held.
    shows_holds = any(
        it.details.get("confirmed") and _SET_TO_HELD.match(it.text)
        for it in rows
        if it.kind is Kind.WRITE
    )
    for row in rows:
        is_of_cap = row.details.get("reason") == HoldReason.COST_CAP
        if "hold" in row.details and not (shows_holds or is_of_cap):
            continue
        if row.kind is Kind.FINDING:
            # A held finding can be fixed or dismissed too, without ever having been posted.
            if row.details["fate"] == "posted":
                posted.add(row.details["id"])
            elif row.details["fate"] not in ("fixed", "dismissed"):
                posted.discard(row.details["id"])
            if row.details["id"] not in posted:
                continue
        if (rebuild := _FOR_READERS.get(row.kind)) and (shown := rebuild(row)):
            yield shown


def proof_of(finding: dict[str, Any]) -> Proof | None:
    return Proof.model_validate(finding["proof"]) if finding.get("proof") else None


def _saying(row: Row, text: str, **details: object) -> Row:
    return replace(row, text=text, details=details, actor="")


def _only(row: Row, names: Iterable[str]) -> dict[str, Any]:
    return {name: row.details[name] for name in names if name in row.details}


def _decision(row: Row) -> Row | None:
    if {"hold", "resolution"} <= row.details.keys():
        return _hold(row)
    was_shown = row.kind is Kind.DECISION and not _OF_SHOWN_DECISIONS.isdisjoint(row.details)
    if row.details.get(PUBLIC) or was_shown:
        return replace(row, details=_only(row, _DECISION_DETAILS))
    return None


def _hold(row: Row) -> Row | None:
    """Even the reason for a hold, or that a push has fixed it, would tell of a vulnerability."""
    is_over = row.details["resolution"] is not None
    text = "The review is no longer held." if is_over else "The review awaits a maintainer."
    if row.details.get("reason") == HoldReason.COST_CAP:
        return (
            None if is_over else _saying(row, HoldReason.COST_CAP.explanation, check=REVIEW_CHECK)
        )
    return _saying(row, text, check=REVIEW_CHECK)


def _model_call(row: Row) -> Row:
    """Not for which skill: one that takes more turns than the others has found something."""
    cost = in_dollars(micros(row.details["cost_usd"]))
    return _saying(row, f"Asked {row.details['model']}, at {cost}.")


def _finding(row: Row) -> Row:
    it, proof = _only(row, _FINDING_DETAILS), proof_of(row.details)
    if proof and proof.holds:  # Of any other, a pull request is told nothing.
        it["proof"] = proof.changed(problem="").model_dump(mode="json")
    place = f"{it['path']}:{it['line']}"
    return _saying(row, f"Finding {it['id']} at {place} is {it['fate']}: {it['title']}.", **it)


def _write(row: Row) -> Row:
    if row.details.get("confirmed"):
        return _saying(row, row.text, confirmed=True)
    return _saying(row, "GitHub did not confirm a write.")


_FOR_READERS: dict[str, Callable[[Row], Row | None]] = {
    Kind.DELIVERY: lambda row: _saying(row, row.text),
    Kind.DECISION: _decision,
    Kind.HUMAN: _decision,
    Kind.MODEL_CALL: _model_call,
    Kind.FINDING: _finding,
    Kind.WRITE: _write,
    Kind.ERASURE: lambda row: _saying(row, "Earlier entries were removed."),
}
KINDS_FOR_READERS = [kind for kind in Kind if kind in _FOR_READERS]
