"""Which repositories a report covers: the one asked for, or all that the viewer may read."""

import re
from dataclasses import dataclass

from controller.dashboard import repositories
from controller.dashboard.page import PageRequest, not_found
from controller.store.names import Directory


@dataclass(frozen=True)
class RepositoryFilter:
    ids: frozenset[int] | None  # None is the whole fleet.
    name: str = ""  # As it is called now, if one was asked for.
    query: str = ""  # What finds it again: its name, or its id if another has taken that.

    @property
    def label(self) -> str:
        return self.name or ("all repositories" if self.ids is None else "your repositories")


def repository_filter(request: PageRequest) -> RepositoryFilter:
    """Takes a name, a former name or an id. One that the viewer may not read is unknown."""
    if not (asked := request.text("repository").casefold()):
        return RepositoryFilter(request.viewer.readable)
    known = repositories.readable(request)
    found = _id_of(known, asked)
    names = request.store.spend.names([found] if found and request.viewer.may_read(found) else [])
    if found is None or not (name := names.get(found)):
        raise not_found(
            f"The repository “{asked}” is unknown. Write its full name, as owner/repo, and check"
            " that the App is installed on it and that you can read it."
        )
    query = name if _id_of(known, name) == found else str(found)
    return RepositoryFilter(frozenset([found]), name, query)


def _id_of(known: Directory, text: str) -> int | None:
    if re.fullmatch("[0-9]{1,18}", text):
        return int(text)
    holder = known.holder_of(text)
    return holder.id if holder else None
