"""Puts a write to GitHub into words, for the audit trail."""

from typing import Any

from controller.domain.audit import Entry, Kind
from controller.domain.text import counted


def entry_for(method: str, path: str, body: Any, error: Exception | None) -> Entry:
    text = _words(method, path, body or {})
    details = {"request": f"{method} {path}", "confirmed": error is None}
    return Entry(
        Kind.WRITE, f"{text} GitHub did not confirm it: {error}" if error else text, details
    )


def _words(method: str, path: str, body: dict[str, Any]) -> str:
    if "output" in body:
        return (
            f"Set {body['name']} to {body.get('conclusion', 'running')}: {body['output']['title']}"
        )
    if path.endswith("/reviews"):
        return f"Posted a review with {counted(len(body['comments']), 'inline comment')}."
    if "/reactions" in path:
        return f"Reacted with {body['content']}." if body else "Took a reaction back."
    if path.startswith("/pulls/"):
        title = f" The title is now “{body['title']}”." if "title" in body else ""
        return f"Edited the {' and '.join(body)}.{title}"
    if path.startswith("/git/refs/"):
        return f"Moved the branch to {body['sha'][:7]}."
    if path.startswith("/git/"):
        return f"Made a {path.removeprefix('/git/').removesuffix('s')}."
    return "Resolved a thread." if "query" in body else f"Sent {method} {path}."
