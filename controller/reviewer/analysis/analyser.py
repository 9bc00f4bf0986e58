"""What an analyser is given and what it answers, and what all need to know of paths and settings.

To add one, list it in `analyse.ANALYSERS`.
"""

import configparser
import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from controller.domain.documents import MAX_BYTES
from controller.domain.finding import Severity
from controller.reviewer.analysis.workspace import Blob, ChangedSource, Workspace, decoded

ReadBase = Callable[[str], bytes | None]
SYNTAX_ERROR = "invalid-syntax"
PUBLIC_KEY = "public-key"  # The rule that marks a key that is meant to be published.
_FIXTURE = re.compile(r"(^|/)_*(fixtures?|test[_-]?data|snapshots|templates?)_*/|\{\{")
_TEST = re.compile(r"(^|[/_.-])(tests?|specs?|mocks?|e2e)[/_.-]")


@dataclass(frozen=True)
class Grade:
    likely_defect: bool
    severity: Severity
    category: str


BREAKS = Grade(True, Severity.MAJOR, "correctness")
MISBEHAVES = Grade(True, Severity.MINOR, "correctness")
LEFT_OVER = Grade(True, Severity.MINOR, "maintainability")
EXPLOITABLE = Grade(True, Severity.MAJOR, "security")
LEAKED = Grade(True, Severity.CRITICAL, "security")
# Whether these matter depends on what the analyser cannot see.
SUSPECT = Grade(False, Severity.MINOR, "correctness")
RISKY = Grade(False, Severity.MINOR, "security")
STYLE = Grade(False, Severity.NIT, "maintainability")


@dataclass(frozen=True)
class Observation:
    """One thing that an analyser said, of either side of a file."""

    blob: Blob
    line: int  # As git counts it: see `Blob.git_line`.
    rule: str
    message: str
    grade: Grade
    fault: str = ""  # Another analyser's rule for the same fault.
    # An edit elsewhere in the file can cause it. The analyser must have read both sides.
    remote_cause: bool = False


@dataclass(frozen=True)
class Report:
    observations: Sequence[Observation] = ()
    warnings: Sequence[str] = ()  # A plain sentence for each thing that it had to go without.
    secrets: frozenset[str] = frozenset()
    finished: bool = True
    skips: Sequence[str] = ()  # A plain sentence on the files that it could not make sense of.


@dataclass(frozen=True)
class Analyser:
    name: str
    reads: Callable[[str], bool]
    run: Callable[[Sequence[ChangedSource], Workspace, ReadBase], Report]
    # A linter takes a hundred times a file's size in memory.
    largest_file: int = 500_000
    batch_bytes: int = 250_000  # About six seconds of pylint, a tenth of its limit.


def is_fixture(path: str) -> bool:
    """Test input or a template: it need not be working code."""
    return bool(_FIXTURE.search(path))


def is_test(path: str) -> bool:
    return is_fixture(path) or bool(_TEST.search(path))


def with_folders(path: str) -> list[str]:
    """The path, and each folder above it."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(len(parts), 0, -1)]


def stored_name(path: str) -> str:
    """A Python file's name in the workspace. It keeps only what the linters treat specially."""
    stem = "__init__" if PurePosixPath(path).stem == "__init__" else "under_review"
    return stem + (".pyi" if path.endswith(".pyi") else ".py")


class UnusableSettings(Exception):
    def __init__(self, filename: str, reason: str) -> None:
        super().__init__(f"the base branch's {filename} {reason}")

    def warning(self, analyser: str) -> str:
        return f"{analyser} ran with pullwarden's defaults, because {self}."


def toml_table(filename: str, content: bytes, *keys: str) -> dict[str, Any] | None:
    try:
        table: Any = tomllib.loads(_text(filename, content))
    except (ValueError, RecursionError):
        raise UnusableSettings(filename, "is not valid TOML") from None
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else None


def ini_sections(filename: str, content: bytes) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(
        inline_comment_prefixes=("#", ";"), interpolation=None, strict=False
    )
    try:
        parser.read_string(_text(filename, content))
    except configparser.Error:
        raise UnusableSettings(filename, "is not a valid INI file") from None
    return {name: dict(parser[name]) for name in parser.sections()}


def _text(filename: str, content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise UnusableSettings(filename, f"is larger than {MAX_BYTES:,} bytes")
    return decoded(content).replace("\r\n", "\n")
