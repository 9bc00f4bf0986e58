"""One `git fetch`: when it is given up, and whose fault it is when it fails."""

import base64
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from controller.domain.errors import Transient
from controller.domain.text import shorten
from controller.git.command import GitFailed, GitTimedOut, git

SILENCE_SECONDS = 30
FETCH_SECONDS = 600
_SLOW_SECONDS = 5
_CHECK_SECONDS = 300
_COMPLAINT = re.compile(r"(?:fatal|error): [^\r\n]*")
_DISK_FULL = re.compile("No space left on device|Disk quota exceeded|Out of diskspace")
_TOO_SLOW = "Operation too slow"  # How curl reports `http.lowSpeedTime`.
_REFUSED = re.compile(r"Authentication failed|could not read Username|' not found|error: 40[13]")
_UNREACHABLE = re.compile("unable to access|RPC failed; (?:HTTP|curl (?!23 ))")  # 23 is our side's.
_NOT_THERE = re.compile("not our ref|couldn't find remote ref|unadvertised object")


@dataclass(frozen=True)
class Remote:
    url: str
    token: str = field(repr=False)
    # Hears of each fetch that tested the server: why it failed, or an empty string.
    on_fetch: Callable[[str], None] = lambda _: None


class NoCode(Exception):
    """The commits are not here. `why` is for a check, so it holds none of git's own words."""

    def __init__(self, why: str, detail: str = "") -> None:
        super().__init__(f"{why} {detail}".strip())
        self.why = why


class FetchFailed(NoCode, Transient):
    """The clone is sound, and is kept."""


class NotOnRemote(FetchFailed):
    pass


class DiskFull(FetchFailed):
    pass


class Fetcher:
    """The fetches for one piece of work, which share a deadline."""

    def __init__(
        self,
        clone: Path,
        remote: Remote,
        meanwhile: Callable[[], object],
        when_slow: Callable[[], object] | None = None,
    ) -> None:
        self._clone, self._remote = clone, remote
        self._meanwhile, self._when_slow = meanwhile, when_slow
        self._began = time.monotonic()

    def fetch(self, depth: int, *wanted: str) -> None:
        """Raises `GitFailed` only if the clone is damaged, and otherwise `FetchFailed`."""
        try:
            self._fetch(depth, *wanted)
        except (NotOnRemote, DiskFull):
            raise
        except FetchFailed as failure:
            self._remote.on_fetch(failure.why)
            raise
        self._remote.on_fetch("")

    def _fetch(self, depth: int, *wanted: str) -> None:
        self._clear_leftovers()
        try:
            self._clone.mkdir(exist_ok=True)
            git(self._clone, "init", "--bare", "--quiet", "--template=")
            self._transfer(depth, *wanted)
        except (GitFailed, OSError) as error:
            self._clear_leftovers()
            raise self._explained(error) from None

    def _transfer(self, depth: int, *wanted: str) -> None:
        credentials = base64.b64encode(f"x-access-token:{self._remote.token}".encode()).decode()
        settings = {
            "http.extraHeader": f"Authorization: Basic {credentials}",
            "http.followRedirects": "false",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": str(SILENCE_SECONDS),
        }
        asked = time.monotonic()

        def watch(printed: bytes) -> None:
            # curl counts silence only once it has connected, and git cannot limit connecting. The
            # trace prints the server's first packet, so until then nothing has been heard.
            if not printed and time.monotonic() - asked > SILENCE_SECONDS:
                raise _silence()
            if self._when_slow and time.monotonic() - self._began > _SLOW_SECONDS:
                tell, self._when_slow = self._when_slow, None
                tell()
            self._meanwhile()

        # With `--progress`, a server that takes long to prepare a large pack is not silent.
        options = ("--progress", "--no-tags", "--no-write-fetch-head", f"--depth={depth}", "--")
        git(
            self._clone,
            *("fetch", *options, self._remote.url, *wanted),
            settings=settings,
            environment={"GIT_TRACE_PACKET": "1"},
            timeout=self._began + FETCH_SECONDS - asked,
            watch=watch,
        )

    def _explained(self, error: GitFailed | OSError) -> Exception:
        if isinstance(error, GitTimedOut):
            return FetchFailed(f"The fetch took more than {FETCH_SECONDS} seconds.")
        printed = error.printed if isinstance(error, GitFailed) else str(error)
        said = " ".join(_COMPLAINT.findall(printed)) or printed[-300:]
        detail = f"git fetch failed: {shorten(said, 300)}"
        if _DISK_FULL.search(printed):
            return DiskFull("The disk that holds pullwarden's cache is full.", detail)
        if _TOO_SLOW in said:
            return _silence()
        if _REFUSED.search(said):
            return FetchFailed("GitHub's git server refused pullwarden's credentials.", detail)
        if _UNREACHABLE.search(said):
            return FetchFailed("GitHub's git server failed, or could not be reached.", detail)
        if _NOT_THERE.search(said):
            return NotOnRemote("GitHub's git server does not have the commits.", detail)
        # A reply that is cut short and a corrupt object can read alike, so examine the clone.
        try:
            git(self._clone, "--git-dir=.", "fsck", "--no-dangling", timeout=_CHECK_SECONDS)
        except GitFailed:
            return GitFailed(detail)
        return FetchFailed("The fetch from GitHub's git server broke off.", detail)

    def _clear_leftovers(self) -> None:
        """Ours is the only writer, so these were left by a git that failed or was killed."""
        for pattern in ("*.lock", "refs/*/*.lock", "objects/*/tmp_*"):
            for leftover in self._clone.glob(pattern):
                leftover.unlink()


def _silence() -> FetchFailed:
    return FetchFailed(f"GitHub's git server sent nothing for {SILENCE_SECONDS} seconds.")
