"""Which repositories a report covers: the one asked for, or all that the viewer may read."""

import re
from dataclasses import dataclass

from controller.dashboard.page import PageRequest, not_found


@dataclass(frozen=True)
class RepositoryFilter:
    ids: frozenset[int] | None  # None is the whole fleet.
    name: str = ""  # As it is called now, if one was asked for.
    asked: str = ""

    @property
    def label(self) -> str:
        return self.name or ("all repositories" if self.ids is None else "your repositories")


def repository_filter(request: PageRequest) -> RepositoryFilter:
    """Takes a name, a former name or an id. One that the viewer may not read is unknown."""
    if not (asked := request.text("repository").casefold()):
        return RepositoryFilter(request.viewer.readable)
    spend = request.store.spend
    found = int(asked) if re.fullmatch("[0-9]{1,18}", asked) else spend.repository_id(asked)
    if found is None or not request.viewer.may_read(found) or not (names := spend.names([found])):
        raise not_found(
            f"The repository “{asked}” is unknown. Write its full name, as owner/repo, and check"
            " that the App is installed on it and that you can read it."
        )
    return RepositoryFilter(frozenset([found]), names[found], asked)
