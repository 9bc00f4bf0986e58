"""Finding a pull request, and its timeline."""

import re
from http import HTTPStatus
from urllib.parse import quote

from controller.dashboard.page import Page, PageRequest, Redirect, not_found
from controller.domain.audit import Kind
from controller.domain.budget import micros
from controller.domain.work import REPOSITORY_PATTERN
from controller.store.audit import story_of

_PULL = re.compile(rf"(?:.*/)??({REPOSITORY_PATTERN})(?:#|/pull/)([0-9]{{1,9}})(?:[/?#].*)?")
_RECENT_SHOWN = 25
_ENTRIES_PER_PAGE = 100


def find(request: PageRequest) -> Page | Redirect:
    wanted = request.text("pull")
    if found := _PULL.fullmatch(wanted.casefold()):
        return Redirect(f"/pulls/{quote(found[1])}/{int(found[2])}")
    values = {"wanted": wanted, "recent": request.figures.recent_activity(_RECENT_SHOWN)}
    return Page("pulls.html", values, HTTPStatus.BAD_REQUEST if wanted else HTTPStatus.OK)


def timeline(request: PageRequest) -> Page:
    clients, kind = request.clients, request.choice("kind", Kind)
    repository, number = request.parts["repository"].casefold(), int(request.parts["number"])
    if (story := story_of(clients.store.audit, repository, number)) is None:
        raise not_found(f"The audit trail has nothing on {repository}#{number}.")
    rows = [row for row in story.timeline if not kind or row.kind == kind]
    paging = request.paging(len(rows), _ENTRIES_PER_PAGE)
    values = {
        "story": story,
        "rows": rows[paging.window],
        "paging": paging,
        "kind": kind,
        "kinds": [("", "Everything"), *((it, it.replace("-", " ").capitalize()) for it in Kind)],
        "cap": micros(clients.policies().resolve(repository).policy.budget.per_pull_request_usd),
    }
    return Page("timeline.html", values)


def transcript(request: PageRequest) -> Page:
    digest = request.parts["digest"]
    if (content := request.store.audit.transcript(digest)) is None:
        raise not_found("No transcript has this digest. They expire after TRANSCRIPT_DAYS.")
    return Page("transcript.html", {"digest": digest, "content": content})
