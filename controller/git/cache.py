"""A size-bounded cache of bare repositories. It is safe to delete while nothing is running."""

import fcntl
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from controller.domain.errors import Busy, Permanent
from controller.domain.pull_request import digest
from controller.git.command import GitFailed, git
from controller.git.fetch import DiskFull, Fetcher, NoCode, NotOnRemote, Remote
from controller.git.folders import FolderCache, locked, size_of
from controller.git.repository import Repository

_ALL_HISTORY = 2**31 - 1
_DEPTHS = (32, 1_024, _ALL_HISTORY)


class CloneBusy(NoCode, Busy):
    def __init__(self, held_seconds: float) -> None:
        super().__init__("Another fetch from this repository is running.")
        self.held_seconds = held_seconds


class DoesNotFit(NoCode, Permanent):
    pass


@dataclass(frozen=True)
class Mirror:
    """One fetch writes to a clone at a time. Whatever needs another raises `CloneBusy`."""

    repository: Repository
    remote: Remote
    cache: "SourceCache"

    def fetch_pull(
        self, base_ref: str, base_sha: str, head: str, when_slow: Callable[[], object] | None = None
    ) -> tuple[str, str]:
        """The base branch's tip and the merge base, with no more history than proves it.

        If the clone is busy but holds the commits, the tip is the one that was last fetched.
        """
        tip = f"refs/pullwarden/{digest(base_ref)[:32]}"
        try:
            with self._fetching(when_slow) as fetch:
                for depth in _DEPTHS:
                    fetch(depth, f"+refs/heads/{base_ref}:{tip}", base_sha, head)
                    found = self.repository.merge_base(base_sha, head)
                    if found and (depth == _ALL_HISTORY or self._history_is_whole(base_sha, head)):
                        return self.repository.resolve(tip) or base_sha, found
        except CloneBusy:
            found = self.known_merge_base(base_sha, head)
            if found and (last_tip := self.repository.resolve(tip)):
                return last_tip, found
            raise
        raise Permanent("the pull request shares no history with its base branch")

    def known_merge_base(self, base_sha: str, head: str) -> str | None:
        """If what is already here proves it. It takes no lock, so no other fetch delays it."""
        with suppress(GitFailed):  # Another process may be making the repository just now.
            if (self.repository.path / "HEAD").exists() and self._holds(base_sha, head):
                found = self.repository.merge_base(base_sha, head)
                if found and self._history_is_whole(base_sha, head) and self._holds(found):
                    return found
        return None

    def has_or_fetches(self, *commits: str) -> bool:
        """False once GitHub has dropped a commit that was force-pushed away."""
        if missing := [commit for commit in commits if not self._holds(commit)]:
            with self._fetching() as fetch, suppress(NotOnRemote):
                fetch(1, *missing)
        return not missing or self._holds(*missing)

    def _holds(self, *commits: str) -> bool:
        """With every file: a fetch that is running, or was cut short, stores the commit first."""
        with suppress(GitFailed):
            git(self.repository.path, "rev-list", "--objects", "--no-walk", "--quiet", *commits)
            return True
        return False

    @contextmanager
    def _fetching(
        self, when_slow: Callable[[], object] | None = None
    ) -> Iterator[Callable[..., None]]:
        path, cache = self.repository.path, self.cache
        with self._writing():
            fetcher = Fetcher(path, self.remote, cache.make_room, when_slow)
            is_new = not any(path.glob("refs/pullwarden/*"))

            def fetch(depth: int, *wanted: str) -> None:
                cache.make_room()
                with suppress(DiskFull):
                    return fetcher.fetch(depth, *wanted)
                has_all_room = cache.make_all_room_for(path)
                try:
                    return fetcher.fetch(depth, *wanted)
                except DiskFull:
                    if is_new and has_all_room:
                        why = "This repository does not fit on the disk of pullwarden's cache."
                        raise DoesNotFit(why, "Give CACHE_DIR a larger disk.") from None
                    raise

            yield fetch

    @contextmanager
    def _writing(self) -> Iterator[None]:
        path = self.repository.path
        lock = path.with_suffix(".writing")
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(path, "writing", fcntl.LOCK_EX | fcntl.LOCK_NB))
            except BlockingIOError:
                raise CloneBusy(time.time() - lock.stat().st_mtime) from None
            os.utime(lock)
            yield

    def _history_is_whole(self, base: str, head: str) -> bool:
        """If either side's own history is cut off, a nearer merge base may lie behind the cut."""
        shallow = self.repository.path / "shallow"
        cuts = set(shallow.read_bytes().split()) if shallow.exists() else set()
        return cuts.isdisjoint(git(self.repository.path, "rev-list", f"{base}...{head}").split())


@dataclass(frozen=True)
class SourceCache(FolderCache):
    suffix = ".git"
    neighbours: tuple[FolderCache, ...] = ()  # Caches on the same disk, which give way to a fetch.

    @contextmanager
    def open(self, repository_id: int, remote: Remote) -> Iterator[Mirror]:
        """A clone that is damaged is dropped. So is one that has outgrown the disk."""
        path = self.path(repository_id)
        with self.using(path, GitFailed, DiskFull, DoesNotFit):
            yield Mirror(Repository(path), remote, self)

    def path(self, repository_id: int) -> Path:
        return self.directory / f"{repository_id}{self.suffix}"

    def make_room(self) -> None:
        for cache in (self, *self.neighbours):
            cache.keep_disk_spare()

    def make_all_room_for(self, clone: Path) -> bool:
        """False if so much is in use that a later try could have much more room."""
        in_use = (folder for cache in (self, *self.neighbours) for folder in cache.discard_idle())
        held = sum(size_of(folder) for folder in in_use if folder != clone)
        return held <= shutil.disk_usage(self.directory).free // 10
