"""The repositories that a viewer may read, and the addresses that lead to them."""

from dataclasses import dataclass

from yarl import URL

from controller.dashboard.page import PageRequest
from controller.domain.audit import timeline_path
from controller.store.names import Directory, Repository, directory


def readable(request: PageRequest) -> Directory:
    return directory(request.store.database, request.viewer.readable)


def asked_for(request: PageRequest) -> Repository | None:
    """The one that the path names, now or formerly. None too if the viewer may not read it."""
    known, name = readable(request), request.parts["repository"].casefold()
    if repository_id := request.count("id", 0):
        return known.get(repository_id)
    if repository := known.holder_of(name):
        return repository
    forgotten = request.store.audit.repository_id(name)  # Its trail still says who forgot it.
    if forgotten is None or not request.viewer.may_read(forgotten):
        return None
    return known.get(forgotten) or Repository(forgotten, name)


@dataclass(frozen=True)
class Links:
    github: str

    @classmethod
    def of(cls, request: PageRequest) -> "Links":
        return cls(request.clients.github.web_url)

    def repository(self, repository: Repository) -> str:
        return _leading_to(repository, f"/repositories/{repository.name}")

    def timeline(self, repository: Repository, number: int) -> str:
        return _leading_to(repository, timeline_path(repository.name, number))

    def on_github(self, repository: Repository, number: int = 0) -> str:
        return f"{self.github}/{repository.name}" + (f"/pull/{number}" if number else "")


def _leading_to(repository: Repository, path: str) -> str:
    return str(URL(path).with_query({"id": repository.id} if repository.is_replaced else None))
