"""Work that is no longer retried, and the form that retries it."""

from http import HTTPStatus
from typing import NamedTuple

import structlog

from controller.dashboard.page import Page, PageRequest, Redirect, bad_input
from controller.domain.audit import timeline_path
from controller.domain.work import (
    MAX_TRIES,
    CommitKey,
    MergeGroupKey,
    NotifyKey,
    PullKey,
    parse_key,
)

log = structlog.get_logger()
_SET_ASIDE_SHOWN = 20


class Link(NamedTuple):
    text: str
    to: str


def list_letters(request: PageRequest) -> Page:
    return _page(request, retried=request.count("retried", 0))


def retry(request: PageRequest) -> Page | Redirect:
    letters, by = request.store.dead_letters, request.viewer.name
    key = "" if "all" in request.form else request.form.get("key", "")
    if "all" in request.form:
        retried = letters.retry(by, search=request.text("search"))
    elif key and key.isprintable():
        retried = letters.retry(by, [key])
    else:
        raise bad_input("Choose a dead letter to retry.")
    if not retried:
        return _page(request, too_late_for=key)
    log.info("dead letters retried", count=len(retried), by=by)
    return Redirect(str(request.url.update_query(retried=len(retried))))


def _page(request: PageRequest, retried: int = 0, too_late_for: str | None = None) -> Page:
    """`too_late_for` is a key that was no longer dead when it was retried. Empty, it is all."""
    letters, search = request.store.dead_letters, request.text("search")
    paging = request.paging(letters.count(search))
    shown = letters.listed(search, paging.size, paging.offset)
    values = {
        "letters": [(letter, _links(request, letter.key)) for letter in shown],
        "paging": paging,
        "search": search,
        "retried": retried,
        "too_late_for": too_late_for,
        "earlier": letters.last_retry(too_late_for) if too_late_for else None,
        "max_tries": MAX_TRIES,
        "set_aside": request.store.overview.set_aside(_SET_ASIDE_SHOWN),
    }
    status = HTTPStatus.OK if too_late_for is None else HTTPStatus.CONFLICT
    return Page("dead_letters.html", values, status)


def _links(request: PageRequest, key: str) -> list[Link]:
    github = request.clients.github.web_url
    match parse_key(key):
        case PullKey(repository, number):
            return [
                Link("Timeline", timeline_path(repository, number)),
                Link("Open on GitHub", f"{github}/{repository}/pull/{number}"),
            ]
        case CommitKey(repository, sha) | MergeGroupKey(repository, sha):
            return [Link("Open on GitHub", f"{github}/{repository}/commit/{sha}")]
        case NotifyKey(name) if request.store.held.get(name):
            return [Link("Held review", f"/held/{name}")]
    return []
