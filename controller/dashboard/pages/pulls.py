"""Finding a pull request."""

import re
from collections import defaultdict

from controller.dashboard import repositories
from controller.dashboard.page import Page, PageRequest, Redirect, bad_input
from controller.dashboard.repositories import Links
from controller.domain.pull_search import Search, readings, words_of
from controller.store.names import Directory
from controller.store.pulls import Filter, Found, Position, State

_PER_PAGE = 25
_MAX_TYPED = 1_000  # A title, with an address beside it.
_POSITION = re.compile(r"([0-9]{1,12})-([0-9]{1,18})-([0-9]{1,9})")


def find(request: PageRequest) -> Page | Redirect:
    typed, state = _typed(request), request.choice("state", State)
    known, links, before = repositories.readable(request), Links.of(request), _position(request)
    found = Found()
    for search in readings(typed):
        wanted = _filter(search, state, known, request.viewer.readable)
        result = request.store.pulls.find(wanted, before, _PER_PAGE)
        if search.repository and search.number and len(result.pulls) == 1:
            [pull] = result.pulls
            if repository := known.get(pull.repository_id):
                return Redirect(links.timeline(repository, pull.number))
        if result.pulls or not found.older:
            found = result
        if result.pulls:
            break
    values = {
        "typed": typed,
        "state": state,
        "states": [("", "Any"), *((it, it.capitalize()) for it in State)],
        "rows": [(it, known.get(it.repository_id)) for it in found.pulls],
        "older": found.older and "-".join(map(str, found.older)),
        "searched_since": found.searched_since,
        "is_first_page": before is None,
        "links": links,
    }
    return Page("pulls.html", values)


def _typed(request: PageRequest) -> str:
    """Not `request.text`, which refuses the tabs and invisible characters of pasted text."""
    typed = " ".join(request.url.query.get("pull", "").split())
    if len(typed) > _MAX_TYPED:
        raise bad_input(f"A search takes up to {_MAX_TYPED:,} characters.")
    return typed


def _position(request: PageRequest) -> Position | None:
    if not (text := request.text("before")):
        return None
    if not (found := _POSITION.fullmatch(text)):
        raise bad_input("“before” is not a place in the list. Start again from the newest.")
    return Position(*map(int, found.groups()))


def _filter(search: Search, state: str, known: Directory, among: frozenset[int] | None) -> Filter:
    if "/" in search.repository:
        holder = known.holder_of(search.repository)
        among = frozenset([holder.id] if holder else [])
    elif search.repository:
        among = frozenset(it for it, name in known.named if name.endswith(f"/{search.repository}"))
    named = defaultdict(set)
    for repository_id, name in known.named if search.words else ():
        for word in words_of(name.replace("/", " ")):
            named[word].add(repository_id)
    return Filter(among, search.number, state, {word: named[word] for word in search.words})
