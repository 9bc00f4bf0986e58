"""One repository's words and outlines, by content, and the folder that caches them.

A row never changes once written. The folder is bounded in size, and safe to delete.
"""

import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from controller.domain.pull_request import digest
from controller.git.folders import FolderCache, locked
from controller.git.repository import Repository
from controller.reviewer.retrieval.outline import Outline

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS blobs (id INTEGER PRIMARY KEY, key TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS outlines (key TEXT PRIMARY KEY, packed BLOB);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    terms, content = '', columnsize = 0, detail = none, tokenize = "ascii tokenchars '_'"
);
"""
# Raise it when the schema, a query file or what counts as a word changes.
_FORMAT = 3
_BUSY_SECONDS = 10

UNUSABLE = (sqlite3.Error, zlib.error, OSError)


class Index:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_SCHEMA)

    def ids(self) -> dict[str, int]:
        """The row of each blob whose words are known."""
        return dict(self._database.execute("SELECT key, id FROM blobs"))

    def add_words(self, by_blob: Mapping[str, Iterable[str]]) -> None:
        with self._database:
            for key, words in by_blob.items():
                row = self._database.execute("INSERT OR IGNORE INTO blobs (key) VALUES (?)", (key,))
                if row.rowcount:  # Otherwise another process was first.
                    self._database.execute(
                        "INSERT INTO words (rowid, terms) VALUES (?, ?)",
                        (row.lastrowid, " ".join(words)),
                    )

    def holding(self, word: str) -> list[int]:
        """The rows of the blobs with this word, in any case."""
        rows = self._database.execute("SELECT rowid FROM words(?)", (f'"{word}"',))
        return [blob for (blob,) in rows]

    def add_outlines(self, by_key: Iterable[tuple[str, Outline]]) -> None:
        rows = [(key, outline.packed()) for key, outline in by_key]
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO outlines VALUES (?, ?)", rows)

    def has_outline(self, key: str) -> bool:
        return bool(
            self._database.execute("SELECT 1 FROM outlines WHERE key = ?", (key,)).fetchone()
        )

    def outline(self, key: str) -> Outline | None:
        row = self._database.execute("SELECT packed FROM outlines WHERE key = ?", (key,)).fetchone()
        return Outline.unpacked(row[0]) if row else None


class IndexCache(FolderCache):
    suffix = ".index"

    @contextmanager
    def open(self, repository: Repository) -> Iterator[Index]:
        folder = self._folder(repository)
        with self.using(folder, *UNUSABLE):
            folder.mkdir(exist_ok=True, mode=0o700)
            with closing(sqlite3.connect(folder / "index.db", _BUSY_SECONDS)) as database:
                # SQLite fails, and does not wait, when two both turn a new file to WAL mode.
                with locked(folder, "opening"):
                    index = Index(database)
                yield index

    def holds(self, repository: Repository) -> bool:
        return os.path.isdir(self._folder(repository))  # noqa: PTH112 (Path.is_dir can raise)

    def discard_for(self, repository: Repository) -> bool:
        """Also what earlier releases built. Returns whether it is all gone."""
        gone = [self.discard(self._folder(repository, it)) for it in range(1, _FORMAT + 1)]
        return all(gone)

    def _folder(self, repository: Repository, version: int = _FORMAT) -> Path:
        # A local review borrows its objects through a new temporary repository each time.
        borrowed = repository.path / "objects/info/alternates"
        home = borrowed.read_bytes() if borrowed.exists() else bytes(repository.path.resolve())
        return self.directory / f"{digest(str(version), home.hex())[:32]}{self.suffix}"


@contextmanager
def in_memory() -> Iterator[Index]:
    with closing(sqlite3.connect(":memory:")) as database:
        yield Index(database)
