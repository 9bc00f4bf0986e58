"""Runs git so that no setting, hook or filter of anyone's can make it do more than read."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO

from controller import processes
from controller.domain.errors import InvalidConfiguration, Transient
from controller.domain.text import shorten

_OLDEST_VERSION = (2, 38)  # It brought `git grep --max-count`.
_USAGE_ERROR = 129
_PASSED_ON = (
    *("PATH", "SYSTEMROOT", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO"),
    *("https_proxy", "HTTPS_PROXY", "http_proxy", "no_proxy", "NO_PROXY"),
)
_SEALED = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ALLOW_PROTOCOL": "https:http",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "LC_ALL": "C.UTF-8",
}
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    # Git's defaults suit a machine on which it runs alone.
    "core.deltaBaseCacheLimit": "16m",
    "core.packedGitWindowSize": "8m",
    "core.packedGitLimit": "32m",
    "core.bigFileThreshold": "20m",
    "pack.threads": "1",
}


class GitFailed(Transient):
    def __init__(self, message: str, printed: str = "") -> None:
        super().__init__(message)
        self.printed = printed


class GitTimedOut(GitFailed):
    pass


def git(
    directory: Path,
    *arguments: str,
    given: bytes = b"",
    settings: Mapping[str, str] | None = None,
    environment: Mapping[str, str | None] | None = None,
    may_find_nothing: bool = False,
    timeout: float = 60,
    watch: Callable[[bytes], object] | None = None,
    to: IO[bytes] | None = None,
) -> bytes:
    """`settings` travel in the environment, so a token in them is neither in argv nor on disk.

    In `environment`, None unsets a variable.
    """
    wanted = {name: os.environ.get(name) for name in _PASSED_ON} | _SEALED | dict(environment or {})
    variables = {name: value for name, value in wanted.items() if value is not None}
    for index, (key, value) in enumerate({**_SETTINGS, **(settings or {})}.items()):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        variables["GIT_CONFIG_COUNT"] = str(index + 1)
    try:
        command: processes.Command = ["git", "-C", directory, *arguments]
        done = processes.run(
            command, seconds=timeout, env=variables, given=given, watch=watch, to=to
        )
    except FileNotFoundError:
        raise InvalidConfiguration("reviews need the git program on PATH") from None
    except processes.TimedOut:
        raise GitTimedOut(f"git {arguments[0]} took more than {timeout:.0f} seconds") from None
    if done.returncode and not (may_find_nothing and done.returncode == 1):
        if done.returncode == _USAGE_ERROR and arguments != ("--version",):
            supported_version(directory)
        printed = done.stderr.decode(errors="replace")
        reason = shorten(" ".join(printed.split()), 300)
        raise GitFailed(f"git {arguments[0]} failed: {reason}", printed)
    return done.stdout


def supported_version(directory: Path) -> str:
    """What git calls itself. It raises for a git that lacks some of our options."""
    said = git(directory, "--version").decode(errors="replace").strip()
    found = re.search(r"(\d+)\.(\d+)", said)
    if found and (int(found[1]), int(found[2])) < _OLDEST_VERSION:
        oldest = ".".join(map(str, _OLDEST_VERSION))
        raise InvalidConfiguration(f"reviews need git {oldest} or later, and this is {found[0]}")
    return said
