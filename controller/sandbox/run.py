"""The one way to run a repository's code: a tree and a command in, and how it ended out."""

import shlex
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from io import BytesIO
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol, Self

MAX_OUTPUT_BYTES = 64_000  # What is kept.
MAX_PRINTED_BYTES = 16_000_000  # A command that prints more is killed.
MAX_RETURNED_BYTES = 4_000_000  # Of all the files that come back from one run.
_MAX_MEMBERS = 10_000

# The files follow the output on its own stream, so no back end opens another way out.
_FILES_FOLLOW = "--- pullwarden: the returned files follow ---"
_THEN_RETURN = """
sh -c {command} 2>&1
status=$?
printf %s '{separator}'
tar -cf - {paths} 2>/dev/null
exit $status
"""


class Ending(StrEnum):
    EXITED = "exited"  # Only then does the exit status say anything about the code.
    TIMED_OUT = "timed-out"
    KILLED = "killed"  # By a signal, or for passing a limit.
    NO_COMMAND = "no-command"
    FAULT = "fault"  # The sandbox's own, so the command may never have started.


class Limit(StrEnum):
    """Each back end lists, as `cannot_enforce`, those that it does not set."""

    PROCESS_MEMORY = "memory of one process"
    TOTAL_MEMORY = "memory of all processes"
    DISK = "disk"
    FILE_COUNT = "number of files"
    PROCESSES = "processes"
    CPU = "CPU"


@dataclass(frozen=True)
class Limits:
    memory_megabytes: int = 2_000
    disk_megabytes: int = 1_000
    processes: int = 512  # Threads count too.
    concurrent_runs: int = 4

    @property
    def memory_bytes(self) -> int:
        return self.memory_megabytes * 1_000_000

    @property
    def disk_bytes(self) -> int:
        return self.disk_megabytes * 1_000_000


@dataclass(frozen=True)
class Run:
    tree: Path  # A tar archive, from `Repository.archive`.
    command: str  # For `sh -c`, in the tree's root.
    timeout: float  # For the command alone.
    files: Mapping[str, bytes] = field(default_factory=dict)  # Laid over the tree, by path.
    image: str = ""  # Only Kubernetes uses one.
    executable: frozenset[str] = frozenset()  # Those of `files` that are programs.
    returns: frozenset[str] = frozenset()  # The paths to send back, as the command leaves them.

    @property
    def script(self) -> str:
        """What a back end gives to `sh -c`."""
        if not self.returns:
            return self.command
        paths = shlex.join(f"./{path}" for path in sorted(self.returns))
        command = shlex.quote(self.command)
        return _THEN_RETURN.format(command=command, separator=_FILES_FOLLOW, paths=paths)

    def files_as_tar(self) -> bytes:
        packed = BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            for path, content in self.files.items():
                member = tarfile.TarInfo(path)
                member.size = len(content)
                member.mode = 0o755 if path in self.executable else 0o644
                archive.addfile(member, BytesIO(content))
        return packed.getvalue()


@contextmanager
def empty_tree() -> Iterator[Path]:
    """For a run that tries the sandbox itself."""
    with TemporaryDirectory() as folder:
        tree = Path(folder, "empty.tar")
        tarfile.open(tree, "w").close()
        yield tree


@dataclass(frozen=True)
class RunResult:
    ending: Ending
    status: int | None = None  # Set when it exited.
    output: str = ""  # Both streams, bounded. It is untrusted, and not yet masked.
    problem: str = ""  # For a fault or a limit: our own words for the cause, and the remedy.
    # Those of `Run.returns` that were ordinary files when it exited. They are untrusted too.
    files: Mapping[str, bytes] = field(default_factory=dict)

    @classmethod
    def of_shell(cls, status: int, output: str, files: Mapping[str, bytes] = {}) -> Self:
        """Reads the status as `sh` means it: 128 plus a signal's number is a death by that."""
        if status in (126, 127):
            problem = "The command was not found in the sandbox, or cannot be run there."
            return cls(Ending.NO_COMMAND, output=output, problem=problem)
        if status < 0 or 128 < status <= 128 + 64:
            problem = f"It was killed by signal {-status if status < 0 else status - 128}."
            return cls(Ending.KILLED, output=output, problem=problem)
        return cls(Ending.EXITED, status, output, files=files)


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

    def files(self) -> dict[str, bytes]:
        return {}


class _OutputAndFiles(Output):
    """Keeps the whole stream, which back ends end at `MAX_PRINTED_BYTES`."""

    def __init__(self, wanted: frozenset[str]) -> None:
        super().__init__()
        self._wanted = wanted
        self._stream = bytearray()

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._stream += chunk

    def text(self) -> str:
        printed = Output()
        printed.add(bytes(self._stream.partition(_FILES_FOLLOW.encode())[0]))
        return printed.text()

    def files(self) -> dict[str, bytes]:
        """The code may have written this archive itself, so it is read only in memory."""
        packed = BytesIO(self._stream.partition(_FILES_FOLLOW.encode())[2])
        files, room = {}, MAX_RETURNED_BYTES
        with (
            suppress(tarfile.TarError, ValueError, OverflowError, RecursionError),
            tarfile.open(fileobj=packed, mode="r:") as archive,
        ):
            for member in islice(archive, _MAX_MEMBERS):
                path = member.name.removeprefix("./")
                is_wanted = path in self._wanted and member.isreg() and not member.issparse()
                if is_wanted and 0 <= member.size <= room and (file := archive.extractfile(member)):
                    files[path], room = file.read(), room - member.size
        return files


def output_for(run: Run) -> Output:
    return _OutputAndFiles(run.returns) if run.returns else Output()
