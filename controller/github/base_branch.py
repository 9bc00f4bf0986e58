"""Reads a base branch's policy file and templates, through caches."""

import base64
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

from cachetools import LRUCache, TTLCache, cachedmethod

from controller.domain import documents
from controller.domain.errors import Gone
from controller.domain.policy import Policy
from controller.domain.policy_layers import REPOSITORY_FILES, RepositoryFile, parse_repository_file
from controller.domain.pull_request import MAX_BODY_LENGTH, PullRequest, digest
from controller.github.session import Session

FRESH_SECONDS = 300
_TEMPLATE = "pull_request_template"
_MAX_TEMPLATES = 20
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # GitHub answers 404 for it.


@dataclass(frozen=True)
class BaseBranch:
    policy_file: RepositoryFile | None = None
    templates: tuple[str, ...] = ()

    @cached_property
    def digest(self) -> str:
        own = self.policy_file
        layer = own.problem or own.layer.model_dump_json(exclude_unset=True) if own else ""
        return digest(layer, *self.templates)


@dataclass(frozen=True)
class _Entry:
    name: str
    sha: str
    is_folder: bool
    size: int


class BaseBranches:
    """Trees and files are cached by hash, so a branch that moved usually costs one request."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._condition = threading.Condition()
        self._epochs = Counter[int]()
        self._branches: TTLCache[object, BaseBranch] = TTLCache(20_000, FRESH_SECONDS, clock)
        self._folders: LRUCache[object, list[_Entry]] = LRUCache(100_000, lambda it: len(it) + 1)
        self._files: LRUCache[object, bytes] = LRUCache(16_000_000, lambda it: len(it) + 200)

    def forget(self, repository_id: int) -> None:
        with self._condition:
            self._epochs[repository_id] += 1

    @cachedmethod(
        lambda self: self._branches,
        key=lambda self, _session, pull: self._branch_key(pull),
        condition=lambda self: self._condition,
    )
    def read(self, session: Session, pull: PullRequest) -> BaseBranch:
        # By name: `base_sha` is where the branch stood at the PR's last push, not where it is.
        try:
            return self.read_afresh(session, pull.base_ref)
        except Gone:
            tree = session.get(f"/git/commits/{pull.base_sha}")["tree"]["sha"]
            return self._parse(session, [] if tree == _EMPTY_TREE else self._folder(session, tree))

    def read_afresh(self, session: Session, branch: str) -> BaseBranch:
        # A bare name could also mean a tag, which branch protection does not cover.
        return self._parse(session, _list_tree(session, f"refs/heads/{quote(branch)}"))

    def _parse(self, session: Session, root: list[_Entry]) -> BaseBranch:
        dot_github, docs = (self._within(session, root, name) for name in (".github", "docs"))
        found = [entry for at in (dot_github, root, docs) for entry in self._templates(session, at)]
        small = [entry for entry in found if entry.size <= MAX_BODY_LENGTH][:_MAX_TEMPLATES]
        templates = (self._file(session, entry.sha).decode(errors="replace") for entry in small)
        return BaseBranch(self._policy_file(session, dot_github), tuple(templates))

    def _branch_key(self, pull: PullRequest) -> object:
        return pull.repository_id, self._epochs[pull.repository_id], pull.base_ref, pull.base_sha

    def _policy_file(self, session: Session, dot_github: list[_Entry]) -> RepositoryFile | None:
        files = {f".github/{entry.name}": entry for entry in dot_github if not entry.is_folder}
        paths = [path for path in files if path.casefold() in REPOSITORY_FILES]
        if not paths:
            return None
        path = paths[0]
        if len(paths) > 1:
            return RepositoryFile(path, Policy(), f"{' and '.join(paths)} both exist; keep one")
        if files[path].size > documents.MAX_BYTES:
            return RepositoryFile(path, Policy(), documents.too_large(path))
        return parse_repository_file(self._file(session, files[path].sha), path)

    def _templates(self, session: Session, folder: list[_Entry]) -> Iterator[_Entry]:
        named = [entry for entry in folder if entry.name.casefold().partition(".")[0] == _TEMPLATE]
        choices = self._within(session, folder, _TEMPLATE)
        return (entry for entry in (*named, *choices) if not entry.is_folder)

    def _within(self, session: Session, parent: list[_Entry], name: str) -> list[_Entry]:
        for entry in parent:
            if entry.is_folder and entry.name.casefold() == name:
                return self._folder(session, entry.sha)
        return []

    @cachedmethod(
        lambda self: self._folders,
        key=lambda _self, _session, sha: sha,
        condition=lambda self: self._condition,
    )
    def _folder(self, session: Session, sha: str) -> list[_Entry]:
        return _list_tree(session, sha)

    @cachedmethod(
        lambda self: self._files,
        key=lambda _self, _session, sha: sha,
        condition=lambda self: self._condition,
    )
    def _file(self, session: Session, sha: str) -> bytes:
        return base64.b64decode(session.get(f"/git/blobs/{sha}")["content"])


def _list_tree(session: Session, name: str) -> list[_Entry]:
    return [
        _Entry(entry["path"], entry["sha"], entry["type"] == "tree", entry.get("size", 0))
        for entry in session.get(f"/git/trees/{name}")["tree"]
        if entry["type"] != "commit"
    ]
