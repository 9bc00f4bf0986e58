"""One commit's files. Every file's words are indexed, and a file is parsed when it is first needed.

Both are kept by blob, so a push pays only for the files that it changed.
"""

import posixpath
import time
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from cachetools import LRUCache

from controller.domain.diff import split_lines
from controller.git.repository import Blob, Repository, is_binary
from controller.reviewer.retrieval.index import Index
from controller.reviewer.retrieval.outline import WORD, Outline, language_of
from controller.reviewer.retrieval.parser_process import outline_of

Exclusions = Callable[[set[str]], Callable[[str], str | None]]

MAX_FILE_BYTES = 500_000
_MINIFIED_LINE_BYTES = 500  # On average.
_BATCH_BYTES = 1_000_000
_KEPT_NAMES = 60_000  # Definitions and references, of about 300 bytes each.


class Corpus:
    def __init__(
        self,
        repository: Repository,
        commit: str,
        index: Index,
        exclusions: Exclusions,
        deadline: float,
    ) -> None:
        self._repository, self._index, self._deadline = repository, index, deadline
        files = {path: it for path, it in repository.tree(commit).items() if _is_readable(it)}
        why_excluded = exclusions(set(files))
        self.files = {path: blob for path, blob in files.items() if not why_excluded(path)}
        self.skipped: set[str] = set()  # For want of time.
        self._paths: dict[int, list[str]] = defaultdict(list)
        self._parsed: set[str] = set()
        self._outlines: LRUCache[str, Outline] = LRUCache(_KEPT_NAMES, _weight)
        self._holding: dict[str, frozenset[str]] = {}

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def index_words(self, near: Iterable[str]) -> None:
        """Of the files that are new, the nearest first."""
        known, folders = self._index.ids(), {posixpath.dirname(path) for path in near}
        missing = sorted(
            {blob.id: path for path, blob in self.files.items() if blob.id not in known}.values(),
            key=lambda path: (posixpath.dirname(path) not in folders, not language_of(path)),
        )
        for batch in self._batches(missing):
            if self.is_late:
                break
            texts = self.texts(batch).items()
            self._index.add_words(
                {self.files[it].id: set(WORD.findall(text)) for it, text in texts}
            )
        known = self._index.ids() if missing else known
        for path, blob in self.files.items():
            if blob.id in known:
                self._paths[known[blob.id]].append(path)
            else:
                self.skipped.add(path)

    def holding(self, word: str) -> frozenset[str]:
        """The paths that hold a word, in any case. Blobs of other commits have no path here."""
        if word not in self._holding:
            blobs = self._index.holding(word) if WORD.fullmatch(word) else ()
            self._holding[word] = frozenset(it for id_ in blobs for it in self._paths.get(id_, ()))
        return self._holding[word]

    def outline(self, path: str) -> Outline:
        """Empty for a file that is absent, left out or in a language with no parser."""
        if path not in self._outlines:
            self.parse([path])
            kept = self._index.outline(self._key(path)) if path in self._parsed else None
            self._outlines[path] = kept or Outline()
        return self._outlines[path]

    def outlines(self, paths: Sequence[str]) -> Iterator[tuple[str, Outline]]:
        self.parse(paths)
        return ((path, self.outline(path)) for path in dict.fromkeys(paths))

    def parse(self, paths: Sequence[str]) -> None:
        """Puts their outlines in the index, with few calls of git."""
        new = [
            it for it in paths if it not in self._parsed and it in self.files and language_of(it)
        ]
        self._parsed.update(new)
        for batch in self._batches(
            [it for it in new if not self._index.has_outline(self._key(it))]
        ):
            self._index.add_outlines(self._parse_batch(batch))

    def _parse_batch(self, paths: list[str]) -> Iterator[tuple[str, Outline]]:
        texts = self.texts(() if self.is_late else paths)
        for path in paths:
            if self.is_late:
                self.skipped.add(path)
            else:
                yield self._key(path), outline_of(path, texts[path].encode())

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        """Empty for a binary or minified file."""
        texts: dict[str, str] = {}
        for batch in self._batches([it for it in paths if it in self.files]):
            blobs = {path: self.files[path] for path in batch}
            # A blob that a partial clone lacks has no size, and cannot be read.
            contents = self._repository.contents(it.id for it in blobs.values() if it.size)
            texts |= {path: _text(contents.get(it.id, b"")) for path, it in blobs.items()}
        return texts

    def lines(self, paths: Iterable[str]) -> dict[str, list[str]]:
        return {path: split_lines(text) for path, text in self.texts(paths).items()}

    def line_lengths(self, paths: Iterable[str]) -> dict[str, Sequence[int]]:
        return {
            path: array("I", map(len, split_lines(text)))
            for batch in self._batches([it for it in paths if it in self.files])
            for path, text in self.texts(batch).items()
        }

    def _key(self, path: str) -> str:
        """The same bytes have another outline under another suffix."""
        return self.files[path].id + posixpath.splitext(path)[1]

    def _batches(self, paths: Sequence[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for path in paths:
            batch.append(path)
            size += self.files[path].size
            if size > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch


def _weight(outline: Outline) -> int:
    return min(1 + len(outline.definitions) + len(outline.references), _KEPT_NAMES)


def _is_readable(blob: Blob) -> bool:
    """Links and submodules have other modes."""
    return blob.mode.startswith("100") and blob.size <= MAX_FILE_BYTES


def _text(content: bytes) -> str:
    is_minified = len(content) > _MINIFIED_LINE_BYTES * (content.count(b"\n") + 1)
    return "" if is_minified or is_binary(content) else content.decode("utf-8-sig", "replace")
