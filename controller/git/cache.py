"""A size-bounded cache of bare repositories. It is safe to delete while nothing is running."""

import base64
import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from controller.domain.errors import Permanent
from controller.git.command import GitFailed, git
from controller.git.repository import Repository

_FETCH_SECONDS = 600
_ALL_HISTORY = 2**31 - 1
_DEPTHS = (32, 1_024, _ALL_HISTORY)


@dataclass(frozen=True)
class Remote:
    url: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class Mirror:
    repository: Repository
    remote: Remote

    def fetch_pull(self, base_ref: str, base_sha: str, head: str) -> tuple[str, str]:
        """The base branch's tip and the merge base, with no more history than proves it."""
        tip = "refs/pullwarden/base"
        with self._writing():
            for depth in _DEPTHS:
                self._fetch(depth, f"+refs/heads/{base_ref}:{tip}", base_sha, head)
                merge_base = self.repository.merge_base(base_sha, head)
                if merge_base and (depth == _ALL_HISTORY or self._history_is_whole(base_sha, head)):
                    return self.repository.resolve(tip) or base_sha, merge_base
        raise Permanent("the pull request shares no history with its base branch")

    def known_merge_base(self, base_sha: str, head: str) -> str | None:
        """If what is already here proves it. It takes no lock, so no other fetch delays it."""
        repository = self.repository
        with suppress(GitFailed):  # Another process may be making the repository just now.
            if (repository.path / "HEAD").exists() and all(map(repository.has, (base_sha, head))):
                merge_base = repository.merge_base(base_sha, head)
                return merge_base if self._history_is_whole(base_sha, head) else None
        return None

    def has_or_fetches(self, *commits: str) -> bool:
        """False once GitHub has dropped a commit that was force-pushed away."""
        if missing := [commit for commit in commits if not self.repository.has(commit)]:
            with self._writing(), suppress(GitFailed):
                self._fetch(1, *missing)
        return all(map(self.repository.has, missing))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        path = self.repository.path
        with locked(path, "writing"):
            # Ours is the only writer, so any lock of git's was left by one that was killed.
            for stale in (*path.glob("*.lock"), *path.glob("refs/*/*.lock")):
                stale.unlink()
            path.mkdir(exist_ok=True)
            git(path, "init", "--bare", "--quiet", "--template=")
            yield

    def _fetch(self, depth: int, *wanted: str) -> None:
        credentials = base64.b64encode(f"x-access-token:{self.remote.token}".encode()).decode()
        settings = {
            "http.extraHeader": f"Authorization: Basic {credentials}",
            "http.followRedirects": "false",
        }
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", f"--depth={depth}", "--")
        arguments = ("fetch", *options, self.remote.url, *wanted)
        git(self.repository.path, *arguments, settings=settings, timeout=_FETCH_SECONDS)

    def _history_is_whole(self, base: str, head: str) -> bool:
        """If either side's own history is cut off, a nearer merge base may lie behind the cut."""
        shallow = self.repository.path / "shallow"
        cuts = set(shallow.read_bytes().split()) if shallow.exists() else set()
        return cuts.isdisjoint(git(self.repository.path, "rev-list", f"{base}...{head}").split())


@dataclass(frozen=True)
class FolderCache:
    """Folders that processes share, of which the least recently used are dropped to fit a size."""

    directory: Path
    max_bytes: int

    @contextmanager
    def using(self, folder: Path, *signs_of_damage: type[Exception]) -> Iterator[None]:
        self.directory.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            with locked(folder, "using", fcntl.LOCK_SH):
                os.utime(folder.with_suffix(".using"))
                yield
        except signs_of_damage:
            _discard(folder)  # The next try should not inherit the damage.
            raise
        finally:
            with suppress(OSError):
                self._evict(folder.suffix)

    def discard(self, folder: Path) -> bool:
        """Returns whether it is gone. One that is in use stays."""
        return not folder.exists() or (_discard(folder) and not folder.exists())

    def _evict(self, suffix: str) -> None:
        """One that is in use stays until it is not."""
        newest_first = sorted(self.directory.glob("*.using"), key=lambda it: -it.stat().st_mtime)
        total = 0
        for folder in (marker.with_suffix(suffix) for marker in newest_first):
            size = _size(folder)
            if total + size <= self.max_bytes or not _discard(folder):
                total += size


class SourceCache(FolderCache):
    @contextmanager
    def open(self, repository_id: int, remote: Remote) -> Iterator[Mirror]:
        path = self.path(repository_id)
        with self.using(path, GitFailed):
            yield Mirror(Repository(path), remote)

    def path(self, repository_id: int) -> Path:
        return self.directory / f"{repository_id}.git"


@contextmanager
def locked(folder: Path, purpose: str, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    with folder.with_suffix(f".{purpose}").open("a") as handle:
        fcntl.flock(handle, how)
        yield


def _discard(folder: Path) -> bool:
    with suppress(OSError), locked(folder, "using", fcntl.LOCK_EX | fcntl.LOCK_NB):
        shutil.rmtree(folder, ignore_errors=True)
        return True
    return False


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # A fetch renames its temporary files.
                total += Path(parent, name).stat().st_size
    return total
