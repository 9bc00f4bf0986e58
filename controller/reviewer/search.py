"""Searches a commit's text as the model may see it, in time that is linear in that text."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import re2

from controller.domain.text import counted
from controller.git.repository import MAX_BLOB_BYTES, SUBMODULE_MODE, Blob, batches, is_binary
from controller.llm.tools import Refusal
from controller.reviewer.lines import each_line
from controller.reviewer.pools import by_size
from controller.reviewer.source import Source

MAX_CONTEXT = 10  # Lines on each side of a match.
_KEPT_OF_A_LINE = 2_000
_MAX_MATCHES = 60
_MAX_MATCHES_PER_FILE = 10
_MAX_SECONDS = 20
_MAX_BYTES_FOR_GIT = 2_000_000  # Git loads every file of the commit whole, and many may search.
# At worst RE2 takes the product of these two, and the time limit is only checked between files.
_MAX_PROGRAM_SIZE = 3_000
_MAX_BYTES_FOR_REGEX = 2_000_000


@dataclass(frozen=True)
class FileMatches:
    path: str
    lines: Mapping[int, str]  # By number, the start of those near a match.
    numbers: Sequence[int]


@dataclass
class Found:
    files: list[FileMatches] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)  # Why there may be more.


def search(
    source: Source,
    commit: str,
    prefix: str,
    text: str,
    *,
    is_regex: bool,
    clock: Callable[[], float] = time.monotonic,
) -> Found:
    """Only masked text is matched. Were it not, guess after guess could spell out a secret."""
    pattern, tree = _compiled(text, is_regex=is_regex), source.repository.tree(commit)
    found, room, deadline = Found(), _MAX_MATCHES, clock() + _MAX_SECONDS
    largest = _MAX_BYTES_FOR_REGEX if is_regex else MAX_BLOB_BYTES
    inside = {path: blob for path, blob in tree.items() if path.startswith(prefix)}
    files = {path: blob for path, blob in inside.items() if blob.size <= largest}
    if len(files) < len(inside):
        too_large = counted(len(inside) - len(files), "file")
        found.limits.append(f"it left out {too_large} of over {largest // 1_000_000} MB")
    if not is_regex and all(blob.size <= _MAX_BYTES_FOR_GIT for blob in tree.values()):
        # Git is quicker but sees secrets, so it only picks files, and no answer shows which.
        holding = source.repository.holding(commit, text)
        files = {path: files[path] for path in holding if path in files}

    def search_batch(batch: dict[str, Blob]) -> bool:
        """Returns whether to go on."""
        nonlocal room
        for path, masked in _texts(source, batch, None if is_regex else text.encode()):
            most = min(room, _MAX_MATCHES_PER_FILE)
            if clock() > deadline:
                found.limits.append("it ran out of time")
                return False
            numbers = list(islice(_matching_lines(pattern, masked.encode()), most + 1))
            if numbers and not room:
                found.limits.append(f"it stopped at {_MAX_MATCHES} matches")
                return False
            if numbers:
                found.files.append(FileMatches(path, _near(masked, numbers), numbers[:most]))
                room -= len(numbers[:most])
            if len(numbers) > most:
                found.limits.append(f"{path} has more matches")
        return True

    readable = {path: blob for path, blob in files.items() if blob.mode != SUBMODULE_MODE}
    for batch in batches(readable):
        if not by_size(max(it.size for it in batch.values()), partial(search_batch, batch)):
            break
    return found


def _compiled(text: str, *, is_regex: bool) -> Any:
    options = re2.Options()
    options.log_errors, options.never_nl, options.never_capture = False, True, True
    try:
        pattern = re2.compile(f"(?m){text if is_regex else re2.escape(text)}".encode(), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise Refusal(
            f"That is no RE2 expression: {reason}. RE2 has no look-around or back-references."
        ) from None
    if pattern.programsize > _MAX_PROGRAM_SIZE:
        raise Refusal("That expression is too large. Use smaller counts and classes.")
    return pattern


def _texts(
    source: Source, files: dict[str, Blob], literal: bytes | None
) -> Iterator[tuple[str, str]]:
    """Each file's text, masked. It is empty if the file is binary, or lacks the literal."""
    contents = source.repository.contents(blob.id for blob in files.values())
    for path, blob in files.items():
        content = contents[blob.id]
        if is_binary(content) or (literal and literal not in content):
            yield path, ""
        else:
            text = content.decode("utf-8-sig", errors="replace")
            yield path, source.masked(text).replace("\r\n", "\n")


def _near(text: str, numbers: Sequence[int]) -> dict[int, str]:
    wanted = {n for it in numbers for n in range(it - MAX_CONTEXT, it + MAX_CONTEXT + 1)}
    lines = enumerate(islice(each_line(text), max(wanted)), start=1)
    return {number: line[:_KEPT_OF_A_LINE] for number, line in lines if number in wanted}


def _matching_lines(pattern: Any, text: bytes) -> Iterator[int]:
    start, number, last = 0, 1, len(text.removesuffix(b"\n"))
    while text and start <= last and (match := pattern.search(text, start, last)):
        number += text.count(b"\n", start, match.start())
        yield number
        start, number = text.find(b"\n", match.start()) + 1 or last + 1, number + 1
