"""Reads commits, trees and blobs from one bare repository."""

import io
import os
import sys
import tarfile
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from cachetools import LRUCache, cachedmethod

from controller.domain.errors import Permanent
from controller.git.command import git

MAX_BLOB_BYTES = 20_000_000
MAX_TREE_BYTES = 500_000_000
MAX_LISTING_BYTES = 60_000_000  # About 500,000 files.
_BATCH_BYTES = 2_000_000
_KEPT_PATHS = 200_000
_COMPARED_BYTES = 100_000_000  # Of added and deleted files, which git reads to find edited moves.
_KEPT_BYTES = 4_000_000
LINK_MODE, SUBMODULE_MODE = "120000", "160000"


class Blob(NamedTuple):
    mode: str
    id: str
    size: int


@dataclass(frozen=True)
class Entry:
    """One changed path. A side is None where the file does not exist."""

    old_path: str
    path: str
    old: Blob | None
    new: Blob | None


class Match(NamedTuple):
    path: str
    line: int


class TreeTooLarge(Exception):
    pass


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path
        # Six small trees, or three large ones: a review goes between its base, merge base and head.
        self._trees: LRUCache[object, dict[str, Blob]] = LRUCache(
            _KEPT_PATHS, lambda it: min(max(len(it), _KEPT_PATHS // 6), _KEPT_PATHS // 3)
        )
        self._blobs: LRUCache[str, bytes] = LRUCache(_KEPT_BYTES, lambda it: len(it) + 200)
        self._condition = threading.Condition()

    def has(self, commit: str) -> bool:
        return self.resolve(commit) is not None

    def resolve(self, name: str) -> str | None:
        arguments = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
        return git(self.path, *arguments, may_find_nothing=True).decode().strip() or None

    def tree_id(self, commit: str) -> str:
        return git(self.path, "rev-parse", f"{commit}^{{tree}}").decode().strip()

    def merge_base(self, one: str, other: str) -> str | None:
        return (
            git(self.path, "merge-base", one, other, may_find_nothing=True).decode().strip() or None
        )

    @cachedmethod(lambda self: self._trees, condition=lambda self: self._condition)
    def tree(self, commit: str) -> dict[str, Blob]:
        """Every file, by path. Looking paths up here means that none is ever passed to git."""
        with tempfile.TemporaryFile() as listing:

            def check_size(*_: object) -> None:
                if os.fstat(listing.fileno()).st_size > MAX_LISTING_BYTES:
                    raise Permanent(f"Commit {commit[:7]} has too many files to be read.")

            git(self.path, "ls-tree", "-r", "-l", "-z", commit, to=listing, watch=check_size)
            check_size()
            listing.seek(0)
            rows = _fields(listing.read())
        files = {}
        for row in rows:
            details, _, path = row.partition("\t")
            mode, _, blob, size = details.split()
            files[path] = Blob(sys.intern(mode), blob, int(size) if size.isdigit() else 0)
        return files

    def size(self, commit: str, path: str) -> int:
        blob = self.tree(commit).get(path)
        return blob.size if blob else 0

    def read(self, commit: str, path: str, limit: int = MAX_BLOB_BYTES) -> bytes | None:
        """A link gives its target's name, and is never followed."""
        blob = self.tree(commit).get(path)
        if blob is None or blob.mode == SUBMODULE_MODE or blob.size > limit:
            return None
        return self.contents([blob.id])[blob.id]

    def contents(self, blobs: Iterable[str]) -> dict[str, bytes]:
        """The latest are kept: many parts of a review read each file, and git is slow to start."""
        wanted = list(dict.fromkeys(blobs))
        with self._condition:
            known = {blob: self._blobs[blob] for blob in wanted if blob in self._blobs}
        if missing := [blob for blob in wanted if blob not in known]:
            known |= self._from_git(missing)
            small = {it: known[it] for it in missing if len(known[it]) < _KEPT_BYTES // 4}
            with self._condition:
                self._blobs.update(small)
        return {blob: known[blob] for blob in wanted}

    def _from_git(self, wanted: list[str]) -> dict[str, bytes]:
        asked = "".join(f"{blob}\n" for blob in wanted).encode()
        stream = io.BytesIO(git(self.path, "cat-file", "--batch", given=asked))
        return {blob: stream.read(int(stream.readline().split()[2]) + 1)[:-1] for blob in wanted}

    def archive(self, commit: str, to: Path) -> None:
        """Writes every file as a tar archive. `git archive` would obey the commit's attributes."""
        files = {path: it for path, it in self.tree(commit).items() if it.mode != SUBMODULE_MODE}
        if sum(blob.size for blob in files.values()) > MAX_TREE_BYTES:
            raise TreeTooLarge(f"The tree is larger than {MAX_TREE_BYTES // 1_000_000} MB.")
        with tarfile.open(to, "w", format=tarfile.GNU_FORMAT) as archive:
            for path, blob, content in self._streams(files):
                member = tarfile.TarInfo(path)
                if blob.mode == LINK_MODE:
                    target = content.read(_BATCH_BYTES)
                    member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(target)
                else:
                    member.mode, member.size = int(blob.mode, 8) & 0o755, blob.size
                archive.addfile(member, content)

    def _streams(self, files: Mapping[str, Blob]) -> Iterator[tuple[str, Blob, IO[bytes]]]:
        """Small files are read many at a time, and a large one goes by way of the disk."""
        for batch in batches(files):
            contents = self.contents(it.id for it in batch.values() if it.size <= _BATCH_BYTES)
            for path, blob in batch.items():
                if blob.id in contents:
                    yield path, blob, io.BytesIO(contents[blob.id])
                    continue
                with tempfile.TemporaryFile() as content:
                    git(self.path, "cat-file", "blob", blob.id, to=content)
                    content.seek(0)
                    yield path, blob, content

    def entries(self, base: str, head: str) -> list[Entry]:
        old, new = self.tree(base), self.tree(head)
        sizes = [it.size for path, it in old.items() if path not in new]
        sizes += [it.size for path, it in new.items() if path not in old]
        can_compare = sum(sizes) <= _COMPARED_BYTES and max(sizes, default=0) <= MAX_BLOB_BYTES
        moves = "-M" if can_compare else "-M100%"
        options = ("-r", "-z", moves, "-l3000", "--name-status")
        fields = iter(_fields(git(self.path, "diff-tree", *options, base, head)))
        entries = []
        for status in fields:
            old_path = next(fields)
            path = next(fields) if status.startswith("R") else old_path
            entries.append(Entry(old_path, path, old.get(old_path), new.get(path)))
        return entries

    def patch(self, old_blob: str, new_blob: str) -> bytes:
        """With git's defaults, which are GitHub's, so that its hunks and ours agree."""
        options = ("--text", "--unified=3", "--no-ext-diff", "--no-textconv", "--no-color")
        return git(self.path, "diff", *options, old_blob, new_blob)

    def generated(self, commit: str, paths: Iterable[str]) -> set[str]:
        """The paths that the commit's `.gitattributes` files mark `linguist-generated`."""
        if not any(path.endswith(".gitattributes") for path in self.tree(commit)):
            return set()
        with tempfile.TemporaryDirectory() as folder:
            index: Mapping[str, str] = {"GIT_INDEX_FILE": f"{folder}/index"}
            git(self.path, "read-tree", commit, environment=index)
            asked = "".join(f"{path}\0" for path in paths).encode()
            options = ("--cached", "-z", "--stdin", "linguist-generated")
            fields = _fields(git(self.path, "check-attr", *options, given=asked, environment=index))
        marked = zip(fields[::3], fields[2::3], strict=True)
        return {path for path, value in marked if value in ("set", "true")}

    def holding(self, commit: str, text: str) -> list[str]:
        """The text files that hold the literal text. Git loads each file whole, one at a time."""
        options = ("-F", "-I", "-l", "-z", "--threads=1", "--max-count=1", "-f", "-")
        found = git(self.path, "grep", *options, commit, given=text.encode(), may_find_nothing=True)
        return [row.partition(":")[2] for row in _fields(found)]


def batches(files: Mapping[str, Blob]) -> Iterator[dict[str, Blob]]:
    batch, size = dict[str, Blob](), 0
    for path, blob in files.items():
        if batch and size + blob.size > _BATCH_BYTES:
            yield batch
            batch, size = {}, 0
        batch[path] = blob
        size += blob.size
    if batch:
        yield batch


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:8_000]  # Git's own test.


def _fields(output: bytes) -> list[str]:
    return output.decode(errors="backslashreplace").split("\0")[:-1]
