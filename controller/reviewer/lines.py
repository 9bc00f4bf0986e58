"""The lines of a large text, without an object for each: a line costs 60 bytes beyond its own."""

import os
import tempfile
import weakref
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import overload

from controller.domain.diff import split_lines
from controller.reviewer.pools import LARGE_BYTES

LONGEST_LINE = 100_000  # Characters. A large text's lines are cut there.
_BLOCK = 32_000


def lines_of(text: str) -> Sequence[str]:
    return StoredLines(text) if len(text) > LARGE_BYTES else split_lines(text)


def each_line(text: str) -> Iterator[str]:
    return chain.from_iterable(_blocks(text))


class StoredLines(Sequence[str]):
    """Kept in a nameless temporary file, and read a block at a time."""

    def __init__(self, text: str) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._firsts, self._offsets = [0], [0]  # Of each block, and of the end.
        for lines in _blocks(text):
            lines[-1] = lines[-1][:LONGEST_LINE]  # No other can be longer than a block.
            self._offsets.append(self._offsets[-1] + self._file.write("\n".join(lines).encode()))
            self._firsts.append(self._firsts[-1] + len(lines))
        self._file.flush()
        self._latest = -1, list[str]()

    @property
    def bytes_stored(self) -> int:
        return self._offsets[-1]

    def __len__(self) -> int:
        return self._firsts[-1]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(map(self._block, range(len(self._firsts) - 1)))

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self[it] for it in range(len(self))[index]]
        index = range(len(self))[index]
        block = bisect_right(self._firsts, index) - 1
        return self._block(block)[index - self._firsts[block]]

    def _block(self, number: int) -> list[str]:
        known, lines = self._latest
        if known != number:
            start, end = self._offsets[number : number + 2]
            lines = os.pread(self._file.fileno(), end - start, start).decode().split("\n")
            self._latest = number, lines
        return lines


def _blocks(text: str) -> Iterator[list[str]]:
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        yield split_lines(text[start:end])
        start = end
