"""Reads commits, trees and blobs from one bare repository."""

import io
import os
import tarfile
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache, cachedmethod

from controller.domain.diff import Hunk, parse_hunks
from controller.git.command import git

MAX_BLOB_BYTES = 20_000_000
MAX_TREE_BYTES = 500_000_000
_BATCH_BYTES = 8_000_000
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
        self._trees: LRUCache[object, dict[str, Blob]] = LRUCache(6)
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
        files = {}
        for row in _fields(git(self.path, "ls-tree", "-r", "-l", "-z", commit)):
            details, _, path = row.partition("\t")
            mode, _, blob, size = details.split()
            files[path] = Blob(mode, blob, int(size) if size.isdigit() else 0)
        return files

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
            for batch in _batches(files):
                contents = self.contents(blob.id for blob in batch.values())
                for path, blob in batch.items():
                    member, content = tarfile.TarInfo(path), contents[blob.id]
                    if blob.mode == LINK_MODE:
                        member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(content)
                    else:
                        member.mode, member.size = int(blob.mode, 8) & 0o755, len(content)
                    archive.addfile(member, io.BytesIO(content))

    def entries(self, base: str, head: str) -> list[Entry]:
        listed = git(
            self.path, "diff-tree", "-r", "-z", "-M", "-l3000", "--name-status", base, head
        )
        fields, old, new = iter(_fields(listed)), self.tree(base), self.tree(head)
        entries = []
        for status in fields:
            old_path = next(fields)
            path = next(fields) if status.startswith("R") else old_path
            entries.append(Entry(old_path, path, old.get(old_path), new.get(path)))
        return entries

    def hunks(self, old_blob: str, new_blob: str) -> tuple[Hunk, ...]:
        """With git's defaults, which are GitHub's, so that its hunks and ours agree."""
        options = ("--text", "--unified=3", "--no-ext-diff", "--no-textconv", "--no-color")
        patch = git(self.path, "diff", *options, old_blob, new_blob)
        return parse_hunks(patch.decode(errors="replace"))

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

    def search(self, commit: str, text: str, per_file: int) -> list[Match]:
        """Lines that hold the literal text."""
        options = ("-F", "-I", "-n", "-z", "-o", f"--max-count={per_file}", "-f", "-")
        found = git(self.path, "grep", *options, commit, given=text.encode(), may_find_nothing=True)
        rows = (row.split("\0") for row in found.decode(errors="replace").split("\n"))
        matches = (Match(row[0].partition(":")[2], int(row[1])) for row in rows if len(row) == 3)
        return list(dict.fromkeys(matches))


def _batches(files: Mapping[str, Blob]) -> Iterator[dict[str, Blob]]:
    batch, size = dict[str, Blob](), 0
    for path, blob in files.items():
        if batch and size + blob.size > _BATCH_BYTES:
            yield batch
            batch, size = {}, 0
        batch[path] = blob
        size += blob.size
    yield batch


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:8_000]  # Git's own test.


def _fields(output: bytes) -> list[str]:
    return output.decode(errors="backslashreplace").split("\0")[:-1]
