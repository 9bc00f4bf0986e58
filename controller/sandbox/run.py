"""The one way to run a repository's code: a tree and a command in, and how it ended out."""

import tarfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from io import BytesIO
from pathlib import Path
from typing import Protocol

MAX_OUTPUT_BYTES = 64_000


class Ending(StrEnum):
    EXITED = "exited"  # Only then does the exit status say anything about the code.
    TIMED_OUT = "timed-out"
    KILLED = "killed"  # By a signal, or for passing a limit.
    NO_COMMAND = "no-command"
    FAULT = "fault"  # The sandbox's own, so the command may never have started.


@dataclass(frozen=True)
class Run:
    tree: Path  # A tar archive, from `Repository.archive`.
    command: str  # For `sh -c`, in the tree's root.
    timeout: float  # For the command alone.
    files: Mapping[str, bytes] = field(default_factory=dict)  # Laid over the tree, by path.
    image: str = ""  # Only Kubernetes uses one.

    def files_as_tar(self) -> bytes:
        packed = BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            for path, content in self.files.items():
                member = tarfile.TarInfo(path)
                member.size = len(content)
                archive.addfile(member, BytesIO(content))
        return packed.getvalue()


@dataclass(frozen=True)
class RunResult:
    ending: Ending
    status: int | None = None  # Set when it exited.
    output: str = ""  # Both streams, bounded. It is untrusted, and not yet masked.
    problem: str = ""  # For a fault or a limit: our own words for the cause, and the remedy.


class Sandbox(Protocol):
    """Safe to share between threads. It never runs anything unconfined, whatever fails."""

    def run(self, run: Run) -> RunResult:
        """Whatever goes wrong is an ending, not an exception."""


class Output:
    """Keeps the start and the end of a stream: runners put causes first, and verdicts last."""

    def __init__(self) -> None:
        self.size = 0
        self._start = bytearray()
        self._end = bytearray()

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        room = MAX_OUTPUT_BYTES // 2 - len(self._start)
        self._start += chunk[:room]
        self._end += chunk[room:]
        del self._end[: -MAX_OUTPUT_BYTES // 2]

    def text(self) -> str:
        start, end = self._start, self._end
        if self.size > MAX_OUTPUT_BYTES:
            # Whole lines only, so that no secret is cut in two and missed by masking.
            start, end = start[: start.rfind(b"\n") + 1], end.partition(b"\n")[2]
            start += f"[{self.size - len(start) - len(end):,} bytes left out]\n".encode()
        return (start + end).decode(errors="replace")
