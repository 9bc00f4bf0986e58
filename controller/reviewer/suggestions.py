"""Chooses the suggestions that are safe to offer, and applies them, changing no other byte."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

from controller.domain.documents import load_documents
from controller.domain.errors import InvalidConfiguration
from controller.domain.finding import Finding
from controller.domain.markdown import printable
from controller.domain.proof import Proof
from controller.git.repository import Repository
from controller.reviewer.analysis.analyse import Impact, analyse
from controller.reviewer.analysis.workspace import ChangedSource
from controller.reviewer.pools import LARGE_BYTES
from controller.reviewer.retrieval import parser_process

_FILE_MODES = ("100644", "100755")
_DATA_PARSERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys((".json", ".ipynb"), json.loads),
    ".toml": tomllib.loads,
    **dict.fromkeys((".yaml", ".yml"), partial(load_documents, source="")),
}
# What runs in CI, and what steers pullwarden itself.
_PROTECTED = (".github/workflows/", ".github/actions/", ".github/pullwarden", ".github/chainguard/")
_ACTION_FILES = ("action.yml", "action.yaml")  # A workflow can use an action from any folder.
_PROTECTION = "pullwarden never changes workflows or its own policy"
_NOTHING = ("null", "none", "nil", "undefined", "n/a")
_FENCED = re.compile(r"\s*(```|~~~)[^\n]*\n(.*\n)?\s*\1[`~]*\s*", re.DOTALL)


@dataclass
class Patch:
    repository: Repository
    base: str
    head: str
    keeps_protected: bool = False  # Where suggestions are only shown, to be copied by hand.
    accepted: list[Finding] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    files: dict[str, tuple[str, str]] = field(default_factory=dict)  # Mode and new text, by path.
    tests: list[str] = field(default_factory=list)  # The paths of those among the files.
    tests_left_out: dict[str, str] = field(default_factory=dict)

    def consider(self, finding: Finding) -> None:
        if reason := self._try(finding):
            self.left_out[finding.id] = reason
        else:
            self.accepted.append(finding)

    def add_tests(self) -> None:
        """Those of the accepted suggestions. A test without its fix would break the build."""
        # A path that the base branch has taken since would make a conflict.
        taken = {it.casefold() for at in (self.base, self.head) for it in self.repository.tree(at)}
        for finding in self.accepted:
            if (proof := finding.proof) is None or not proof.holds:
                continue
            if reason := _test_obstacle(proof, taken):
                self.tests_left_out[finding.id] = reason
            else:
                taken.add(proof.test_path.casefold())
                self.tests.append(proof.test_path)
                is_script = proof.test.startswith("#!")  # The sandbox ran it as executable.
                self.files[proof.test_path] = "100755" if is_script else "100644", proof.test

    def _try(self, finding: Finding) -> str | None:
        path, blob = finding.path, self.repository.tree(self.head).get(finding.path)
        if self.repository.size(self.head, path) > LARGE_BYTES:
            return "its file is too large to check"
        content = self.repository.read(self.head, path)
        if blob is None or blob.mode not in _FILE_MODES or content is None:
            return "it is not in an ordinary file"
        try:
            text = content.decode()
        except UnicodeError:
            return "its file is not UTF-8"
        if self.keeps_protected and is_protected(path):
            return _misfit(finding, text)
        if reason := obstacle(finding, text, self.accepted):
            return reason
        together = [*(it for it in self.accepted if it.path == path), finding]
        new_text, new_lines = applied(text, together)
        if _parses(path, text) and not _parses(path, new_text):
            return "the file would no longer parse"
        if reason := self._new_diagnostic(path, content, new_text, new_lines, together):
            return reason
        self.files[path] = blob.mode, new_text
        return None

    def _new_diagnostic(
        self,
        path: str,
        content: bytes,
        new_text: str,
        new_lines: frozenset[int],
        findings: Sequence[Finding],
    ) -> str | None:
        read_base = partial(self.repository.read, self.base)
        after = analyse([ChangedSource(path, content, new_text.encode(), new_lines)], read_base)
        if failed := after.messages(Impact.FAILED, Impact.SKIPPED):
            return f"it could not be checked: {failed[0]}"
        if not after.diagnostics:
            return None
        old_lines = frozenset(n for it in findings for n in range(it.start_line, it.line + 1))
        before = analyse([ChangedSource(path, content, content, old_lines)], read_base)
        added = Counter(it.rule for it in after.diagnostics) - Counter(
            it.rule for it in before.diagnostics
        )
        return f"it would add the diagnostic {next(iter(added))}" if added else None


def has_passing_test(finding: Finding) -> bool:
    """Whether the host saw its test fail, and then pass with its suggestion."""
    return bool(finding.proof and finding.proof.holds and finding.proof.suggestion_passes)


def _test_obstacle(proof: Proof, taken: Iterable[str]) -> str | None:
    """`taken` is in lower case: on macOS and Windows, names that differ only in case collide."""
    path = f"{proof.test_path.casefold()}/"
    if not proof.suggestion_passes:
        return "it was not seen to pass with the suggestion"
    if not proof.test:
        return "it was too large to keep"
    if printable(proof.test) != proof.test.replace("\r\n", "\n"):
        return "it has characters that its comment could not show"
    if is_protected(proof.test_path):
        return _PROTECTION
    if any(path.startswith(f"{it}/") or it.startswith(path) for it in taken):
        return "its path is taken"
    return None


def _parses(path: str, text: str) -> bool:
    """True where we have no parser."""
    if (load := _DATA_PARSERS.get(PurePosixPath(path).suffix.casefold())) is None:
        return parser_process.parses(path, text.encode())
    try:
        load(text)
    except (ValueError, RecursionError, InvalidConfiguration):
        return False
    return True


def is_protected(path: str) -> bool:
    path = path.casefold()
    return path.startswith(_PROTECTED) or path.rpartition("/")[2] in _ACTION_FILES


def obstacle(finding: Finding, text: str, accepted: Iterable[Finding]) -> str | None:
    """Why this suggestion cannot be applied to `text` beside those already accepted."""
    if misfit := _misfit(finding, text):
        return misfit
    if is_protected(finding.path):
        return _PROTECTION
    for other in accepted:
        shares_a_line = other.start_line <= finding.line and finding.start_line <= other.line
        if other.path == finding.path and shares_a_line:
            return f"it overlaps {other.id}"
    return None


def _misfit(finding: Finding, text: str) -> str | None:
    """A stale quote, or one of models' usual slips, which no parser is sure to notice."""
    lines = [line.removesuffix("\r") for line in text.split("\n")]
    if "\n".join(lines[finding.start_line - 1 : finding.line]) != finding.quote:
        return "its code has changed"
    if not finding.suggestion or not finding.suggestion.strip():
        return None
    if finding.suggestion.strip().casefold() in _NOTHING:
        return "it is not code"
    if _FENCED.fullmatch(finding.suggestion) and not _FENCED.fullmatch(finding.quote):
        return "it is wrapped in a code fence"
    old, new = _filled(finding.quote.split("\n")), _filled(finding.suggestion.split("\n"))
    if old and old[0][0].isspace() and not new[0][0].isspace():
        return "it has lost its indentation"
    before, after = _filled(lines[: finding.start_line - 1]), _filled(lines[finding.line :])
    for size in range(1, len(new) + 1):
        repeats_before = before[-size:] == new[:size] != old[:size]
        if repeats_before or after[:size] == new[-size:] != old[-size:]:
            return "it repeats the lines beside it"
    return None


def _filled(lines: Sequence[str]) -> list[str]:
    return [line.rstrip() for line in lines if line.strip()]


def applied(text: str, findings: Sequence[Finding]) -> tuple[str, frozenset[int]]:
    """The new text, and the numbers of its new lines."""
    lines, shift = text.split("\n"), 0
    written: set[int] = set()
    for finding in sorted(findings, key=lambda it: it.line):
        start, end = finding.start_line - 1 + shift, finding.line + shift
        new = finding.suggestion.split("\n") if finding.suggestion else []
        # The file's last line may have no ending, and so cannot tell which kind the file uses.
        sample = lines[start if start < len(lines) - 1 else start - 1]
        inner, last = _carriage_return(sample), _carriage_return(lines[end - 1])
        if not new and start and end == len(lines):  # The line before becomes the unended last one.
            lines[start - 1] = lines[start - 1].removesuffix("\r")
        lines[start:end] = [*(it + inner for it in new[:-1]), *(it + last for it in new[-1:])]
        written.update(range(start + 1, start + 1 + len(new)))
        shift += len(new) - (end - start)
    return "\n".join(lines), frozenset(written)


def _carriage_return(line: str) -> str:
    return "\r" if line.endswith("\r") else ""
