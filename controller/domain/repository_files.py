"""Finds a repository's policy file and PR templates, the same way on GitHub and on a disk."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from controller.domain import documents
from controller.domain.policy import Policy
from controller.domain.policy_layers import REPOSITORY_FILES, RepositoryFile, parse_repository_file
from controller.domain.pull_request import MAX_BODY_LENGTH, digest

_TEMPLATE = "pull_request_template"
_MAX_TEMPLATES = 20


@dataclass(frozen=True)
class Entry:
    name: str
    address: str  # A hash or a path: whatever the tree's two functions take.
    is_folder: bool
    size: int


@dataclass(frozen=True)
class Tree:
    root: list[Entry]
    list_folder: Callable[[str], list[Entry]]
    read_file: Callable[[str], bytes]

    def templates(self) -> tuple[str, ...]:
        dot_github, docs = (self._within(self.root, name) for name in (".github", "docs"))
        found = [entry for at in (dot_github, self.root, docs) for entry in self._templates(at)]
        small = [entry for entry in found if entry.size <= MAX_BODY_LENGTH][:_MAX_TEMPLATES]
        return tuple(self.read_file(entry.address).decode(errors="replace") for entry in small)

    def policy_file(self) -> RepositoryFile | None:
        dot_github = self._within(self.root, ".github")
        files = {f".github/{entry.name}": entry for entry in dot_github if not entry.is_folder}
        paths = [path for path in files if path.casefold() in REPOSITORY_FILES]
        if not paths:
            return None
        path = paths[0]
        if len(paths) > 1:
            return RepositoryFile(path, Policy(), f"{' and '.join(paths)} both exist; keep one")
        if files[path].size > documents.MAX_BYTES:
            return RepositoryFile(path, Policy(), documents.too_large(path))
        return parse_repository_file(self.read_file(files[path].address), path)

    def _templates(self, folder: list[Entry]) -> Iterator[Entry]:
        named = [entry for entry in folder if entry.name.casefold().partition(".")[0] == _TEMPLATE]
        choices = self._within(folder, _TEMPLATE)
        return (entry for entry in (*named, *choices) if not entry.is_folder)

    def _within(self, parent: list[Entry], name: str) -> list[Entry]:
        for entry in parent:
            if entry.is_folder and entry.name.casefold() == name:
                return self.list_folder(entry.address)
        return []


def stamp_of(root: list[Entry]) -> str:
    """Given entries with hashes, it changes whenever the policy file or a template may have."""
    read = (it for it in root if it.name.casefold().startswith((".github", "docs", _TEMPLATE)))
    return digest(*(f"{it.name} {it.address}" for it in read))


@dataclass(frozen=True)
class BaseBranch:
    policy_file: RepositoryFile | None = None
    templates: tuple[str, ...] = ()

    @cached_property
    def digest(self) -> str:
        own = self.policy_file
        layer = own.problem or own.layer.model_dump_json(exclude_unset=True) if own else ""
        return digest(layer, *self.templates)
