"""Reads through caches: a base branch's files, merge settings, and a pull request's commits."""

import base64
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

from cachetools import LRUCache, TLRUCache, TTLCache, cachedmethod

from controller.domain.errors import Gone, Permanent, RateLimited, Transient
from controller.domain.pull_request import Commit, MergeSettings, PullRequest
from controller.domain.repository_files import BaseBranch, Entry, Tree
from controller.github.pulls import Pulls
from controller.github.session import Session
from controller.network.turns import BoundedCondition

FRESH_SECONDS = 300
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # GitHub answers 404 for it.
_FRESH_SECONDS = 3_600
_OUTAGE_SECONDS = 60
_COMMITS_READ = 100  # One request.
# REST shows these only to a token that may push.
SETTINGS_FIELDS = """squashMergeAllowed squashMergeCommitTitle squashMergeCommitMessage
  mergeCommitAllowed mergeCommitTitle rebaseMergeAllowed"""
_SETTINGS = """
query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) {
  SETTINGS
} }""".replace("SETTINGS", SETTINGS_FIELDS)


class BaseBranches:
    """Trees and files are cached by hash, so a branch that moved usually costs one request."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._condition = BoundedCondition()
        self._epochs = Counter[int]()
        self._branches: TTLCache[object, BaseBranch] = TTLCache(20_000, FRESH_SECONDS, clock)
        self._folders: LRUCache[object, list[Entry]] = LRUCache(100_000, lambda it: len(it) + 1)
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
        if pull.base_tree:
            return self._parse_tree(session, pull.base_tree)
        # By name: `base_sha` is where the branch stood at the PR's last push, not where it is.
        try:
            return self.read_afresh(session, pull.base_ref)
        except Gone:
            commit = session.get(f"/git/commits/{pull.base_sha}")
            return self._parse_tree(session, commit["tree"]["sha"])

    @cachedmethod(
        lambda self: self._branches,
        key=lambda self, _session, of: ("default", of, self._epochs[of]),
        condition=lambda self: self._condition,
    )
    def read_default(self, session: Session, repository_id: int) -> BaseBranch:
        repository = session.get("")
        if repository["id"] != repository_id:
            raise Gone(f"another repository is now named {session.repository}")
        return self.read_afresh(session, repository["default_branch"])

    def read_afresh(self, session: Session, branch: str) -> BaseBranch:
        # A bare name could also mean a tag, which branch protection does not cover.
        return self.parse(session, _list_tree(session, f"refs/heads/{quote(branch)}"))

    def _parse_tree(self, session: Session, sha: str) -> BaseBranch:
        return self.parse(session, [] if sha == _EMPTY_TREE else self._folder(session, sha))

    def parse(self, session: Session, root: list[Entry]) -> BaseBranch:
        tree = Tree(root, partial(self._folder, session), partial(self._file, session))
        return BaseBranch(tree.policy_file(), tree.templates())

    def _branch_key(self, pull: PullRequest) -> object:
        if pull.base_tree:
            return pull.base_tree
        return pull.repository_id, self._epochs[pull.repository_id], pull.base_ref, pull.base_sha

    @cachedmethod(
        lambda self: self._folders,
        key=lambda _self, _session, sha: sha,
        condition=lambda self: self._condition,
    )
    def _folder(self, session: Session, sha: str) -> list[Entry]:
        return _list_tree(session, sha)

    @cachedmethod(
        lambda self: self._files,
        key=lambda _self, _session, sha: sha,
        condition=lambda self: self._condition,
    )
    def _file(self, session: Session, sha: str) -> bytes:
        return base64.b64decode(session.get(f"/git/blobs/{sha}")["content"])


def _list_tree(session: Session, name: str) -> list[Entry]:
    return [
        Entry(entry["path"], entry["sha"], entry["type"] == "tree", entry.get("size", 0))
        for entry in session.get(f"/git/trees/{name}")["tree"]
        if entry["type"] != "commit"
    ]


class Reading(NamedTuple):
    settings: MergeSettings | None  # None where GitHub will not say.
    is_current: bool


class Merging:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._condition = BoundedCondition()
        self._settings: TLRUCache[object, Reading] = TLRUCache(20_000, _expiry, clock)
        self._last_read: LRUCache[str, MergeSettings | None] = LRUCache(20_000)
        self._commits: LRUCache[object, list[Commit]] = LRUCache(
            8_000_000, lambda commits: 500 + sum(200 + len(it.message) for it in commits)
        )

    def forget(self, repository: str) -> None:
        with self._condition:
            self._settings.pop(repository, None)

    def note(self, repository: str, settings: MergeSettings) -> None:
        """They came with a pull request."""
        with self._condition:
            self._settings[repository] = Reading(settings, is_current=True)
            self._last_read[repository] = settings

    @cachedmethod(
        lambda self: self._settings,
        key=lambda _self, session, _is_down: session.repository,
        condition=lambda self: self._condition,
    )
    def settings(self, session: Session, is_down: bool) -> Reading:
        """No verdict depends on them, so an outage of GraphQL leaves the last that were read."""
        if not is_down:
            with suppress(Transient, RateLimited):
                settings = _read_settings(session)
                with self._condition:
                    self._last_read[session.repository] = settings
                return Reading(settings, is_current=True)
        with self._condition:
            return Reading(self._last_read.get(session.repository), is_current=False)

    @cachedmethod(
        lambda self: self._commits,
        key=lambda _self, _session, pull: (pull.repository_id, pull.base_sha, pull.head_sha),
        condition=lambda self: self._condition,
    )
    def commits(self, session: Session, pull: PullRequest) -> list[Commit]:
        return Pulls(session).commits(pull.number, _COMMITS_READ)


def _expiry(_key: object, reading: Reading, now: float) -> float:
    return now + (_FRESH_SECONDS if reading.is_current else _OUTAGE_SECONDS)


def _read_settings(session: Session) -> MergeSettings | None:
    owner, name = session.repository.split("/")
    try:
        return parse_settings(session.graphql(_SETTINGS, owner=owner, name=name)["repository"])
    except Permanent:
        return None


def parse_settings(it: dict[str, Any]) -> MergeSettings:
    return MergeSettings(
        squash_title=it["squashMergeCommitTitle"] if it["squashMergeAllowed"] else None,
        squash_message=it["squashMergeCommitMessage"],
        merge_title=it["mergeCommitTitle"] if it["mergeCommitAllowed"] else None,
        rebase=it["rebaseMergeAllowed"],
    )
