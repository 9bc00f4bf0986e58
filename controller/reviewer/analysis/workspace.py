"""A temporary folder of blobs, and the programs that may read it.

Every file is stored under a name of our own. No path from a PR reaches the disk or a command
line, so none can leave the folder, shadow a module, or be taken for settings or for an option.
"""

import os
import re
import subprocess
import sys
import tempfile
from array import array
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path

from controller import processes
from controller.reviewer.lines import lines_of

MAX_OUTPUT_BYTES = 16_000_000
_LONE_CR = re.compile(r"\r(?!\n)")
# With one of these, a PR would switch off its own analysis.
_SILENCER = re.compile(
    r"""\#\s*(?: (?:ruff|flake8)\s*:\s*noqa(?!\s*:)
               | pylint\s*:\s*(?:skip-file|disable-all|disable\s*=\s*all\b)
               | zizmor:\s*ignore )""".replace(r"\s", r"[^\S\n]"),
    re.VERBOSE | re.IGNORECASE,
)


class AnalyserFailed(Exception):
    """The message completes a sentence that starts with the analyser's name."""


@dataclass(frozen=True)
class ChangedSource:
    path: str
    before: bytes | None  # None for a new file.
    after: bytes
    changed_lines: frozenset[int]  # The lines of `after` that the change adds. Only LF ends a line.

    @property
    def size(self) -> int:
        return max(len(self.before or b""), len(self.after))

    def read(self) -> "ChangedSource":
        return self


@dataclass(frozen=True)
class UnreadSource:
    """A file that stays in git until an analyser is ready for it."""

    path: str
    size: int  # Of its larger side.
    read: Callable[[], ChangedSource]


@dataclass(frozen=True, eq=False)
class Blob:
    source: ChangedSource
    is_before: bool
    name: str  # Relative to the workspace.
    text: str

    @cached_property
    def lines(self) -> Sequence[str]:
        return lines_of(f"{self.text}\n")

    def git_line(self, reported: int) -> int:
        """Python and YAML end a line at a lone CR too, and may blame the line after the last."""
        last = len(self.lines) - self.text.endswith("\n")
        return min(max(1, reported - bisect_left(self._ended_by_cr, reported)), last)

    @cached_property
    def _ended_by_cr(self) -> Sequence[int]:
        """The numbers of those lines, as the analysers count them."""
        numbers, number, counted = array("I"), 0, 0
        for found in _LONE_CR.finditer(self.text):
            number += self.text.count("\n", counted, found.start()) + 1
            counted = found.start()
            numbers.append(number)
        return numbers


class Workspace:
    def __init__(self, folder: Path, seconds: float) -> None:
        self._folder = folder.resolve()
        self._seconds = seconds
        self._blobs: dict[str, Blob] = {}

    def add(self, source: ChangedSource, filename: str, *, before: bool = False) -> Blob:
        """Store one side of a file, in a folder of its own. `filename` must be ours."""
        text = decoded(source.before or b"") if before else _without_new_silencers(source)
        blob = Blob(source, before, f"blob-{len(self._blobs)}/{filename}", text)
        self.write(blob.name, text.replace("\r\n", "\n").replace("\r", "\n"))
        self._blobs[blob.name] = blob
        return blob

    def add_both_sides(self, source: ChangedSource, filename: str) -> list[Blob]:
        sides = (False,) if source.before is None else (False, True)
        return [self.add(source, filename, before=before) for before in sides]

    def blob(self, reported_path: str) -> Blob:
        return self._blobs[(self._folder / reported_path).relative_to(self._folder).as_posix()]

    def write(self, name: str, text: str) -> None:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())

    def run_program(self, name: str, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
        """Run the program that the distribution `name` installed, whatever PATH holds."""
        for file in _installed(name).files or ():
            if file.name in (name, f"{name}.exe"):
                return self._run([str(file.locate()), *arguments], {})
        raise AnalyserFailed("is installed without its program")

    def run_script(
        self, script: str, library: str, arguments: Sequence[str]
    ) -> subprocess.CompletedProcess[str]:
        """Run one of our `scripts`. -P and -s keep it from importing from anywhere unexpected."""
        path = Path(__file__).parent / "scripts" / script
        return self._run(
            [sys.executable, "-P", "-s", "-X", "utf8", str(path), *arguments],
            {"PYTHONPATH": str(_installed(library).locate_file(""))},
        )

    def _run(
        self, command: Sequence[str], environment: dict[str, str]
    ) -> subprocess.CompletedProcess[str]:
        env = {"HOME": str(self._folder), "TMPDIR": str(self._folder), **environment}
        with tempfile.TemporaryFile() as output:

            def check_size(*_: object) -> None:
                if os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES:
                    raise AnalyserFailed("reported more than can be read")

            try:
                done = processes.run(
                    command,
                    seconds=self._seconds,
                    env=env,
                    cwd=self._folder,
                    to=output,
                    watch=check_size,
                )
            except processes.TimedOut:
                raise AnalyserFailed(f"did not finish in {self._seconds:g} s") from None
            except OSError as error:
                raise AnalyserFailed(f"could not be started ({error.strerror})") from None
            check_size()
            output.seek(0)
            said = (it.decode(errors="replace") for it in (output.read(), done.stderr))
            return subprocess.CompletedProcess(command, done.returncode, *said)


def output_of(process: subprocess.CompletedProcess[str]) -> str:
    """What a failed program wrote is left out: it can quote the files, secrets and all."""
    if process.returncode:
        raise AnalyserFailed(f"stopped with exit status {process.returncode}")
    return process.stdout


def decoded(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("latin-1")  # Unlike U+FFFD, its letters are legal in a name.


def _without_new_silencers(source: ChangedSource) -> str:
    text, number, counted = decoded(source.after), 1, 0

    def if_old(found: re.Match[str]) -> str:
        nonlocal number, counted
        number, counted = number + text.count("\n", counted, found.start()), found.start()
        return "#" if number in source.changed_lines else found[0]

    return _SILENCER.sub(if_old, text)


def _installed(name: str) -> metadata.Distribution:
    try:
        return metadata.distribution(name)
    except metadata.PackageNotFoundError:
        raise AnalyserFailed("is not installed") from None
