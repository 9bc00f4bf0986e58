"""Every page and form of the dashboard, with who may reach it."""

from typing import NamedTuple

from controller.dashboard.access import Audience, Viewer
from controller.dashboard.page import Page, PageRequest, View, not_found
from controller.dashboard.pages import (
    acceptance,
    dead_letters,
    held,
    lessons,
    overview,
    pulls,
    repository,
    sign_in,
    spend,
    timeline,
)
from controller.domain.work import REPOSITORY_PATTERN
from controller.github.app import CALLBACK_PATH

_HELD_ITEM = r"/held/{id:[\w-]+}"
_REPOSITORY = f"/repositories/{{repository:{REPOSITORY_PATTERN}}}"
_PULL = f"/pulls/{{repository:{REPOSITORY_PATTERN}}}/{{number:[0-9]{{1,9}}}}"


class Route(NamedTuple):
    method: str
    path: str
    view: View
    audience: Audience = Audience.OPERATORS


def _no_such_page(_request: PageRequest) -> Page:
    raise not_found("There is no page at this address.")


ROUTES = (
    Route("GET", sign_in.SIGN_IN, sign_in.show, Audience.ANYONE),
    Route("POST", sign_in.SIGN_IN, sign_in.with_token, Audience.ANYONE),
    Route("GET", sign_in.WITH_GITHUB, sign_in.to_github, Audience.ANYONE),
    Route("GET", CALLBACK_PATH, sign_in.from_github, Audience.ANYONE),
    Route("GET", "/sign-in/done", sign_in.done, Audience.SIGNED_IN),
    Route("POST", "/sign-out", sign_in.sign_out, Audience.ANYONE),
    Route("GET", "/", overview.show),
    Route("POST", "/pause", overview.pause),
    Route("POST", "/resume", overview.resume),
    Route("GET", "/held", held.list_items, Audience.SIGNED_IN),
    Route("GET", _HELD_ITEM, held.show, Audience.SIGNED_IN),
    Route("POST", _HELD_ITEM, held.decide, Audience.SIGNED_IN),
    Route("GET", "/pulls", pulls.find, Audience.SIGNED_IN),
    Route("GET", _PULL, timeline.show, Audience.SIGNED_IN),
    Route("GET", "/transcripts/{digest:[0-9a-f]+}", timeline.transcript, Audience.SIGNED_IN),
    Route("GET", "/repositories", repository.list_repositories, Audience.SIGNED_IN),
    Route("GET", _REPOSITORY, repository.show, Audience.SIGNED_IN),
    Route("GET", "/spend", spend.show, Audience.SIGNED_IN),
    Route("GET", "/spend.csv", spend.export, Audience.SIGNED_IN),
    Route("GET", "/acceptance", acceptance.show, Audience.SIGNED_IN),
    Route("GET", "/lessons", lessons.list_lessons, Audience.SIGNED_IN),
    Route("GET", "/dead-letters", dead_letters.list_letters),
    Route("POST", "/dead-letters", dead_letters.retry),
    Route("*", "/{anything:.*}", _no_such_page, Audience.SIGNED_IN),
)

_SECTIONS = {
    "/": "Overview",
    "/held": "Held",
    "/pulls": "Pull requests",
    "/repositories": "Repositories",
    "/spend": "Spend",
    "/acceptance": "Acceptance",
    "/lessons": "Lessons",
    "/dead-letters": "Dead letters",
}


def sections_for(viewer: Viewer) -> dict[str, str]:
    """The navigation's paths and labels, without those that would refuse this viewer."""
    reachable = {it.path for it in ROUTES if it.method == "GET" and viewer.belongs_to(it.audience)}
    if viewer.writable == frozenset():
        reachable.discard("/held")
    return {path: label for path, label in _SECTIONS.items() if path in reachable}
