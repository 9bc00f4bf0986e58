"""Turns changed files into diffs, within limits that are checked before the memory is spent."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from controller.domain.diff import FileDiff, Hunk, parse_hunks, whole_file
from controller.domain.paths import is_code
from controller.domain.pull_request import digest
from controller.git.repository import (
    LINK_MODE,
    MAX_BLOB_BYTES,
    SUBMODULE_MODE,
    Blob,
    Entry,
    Repository,
    is_binary,
)
from controller.reviewer.abridge import Abridged, Omission, abridged, abridged_hunks
from controller.reviewer.pools import LARGE_BYTES, by_size
from controller.reviewer.result import Skipped

MAX_FILES = 1_000
MAX_PATCH_BYTES = 2_000_000
MAX_TOTAL_BYTES = 8_000_000
MAX_ABRIDGED_BYTES = 100_000_000
MAX_TOTAL_LINES = 150_000  # Each takes about 250 bytes for as long as the review runs.
MAX_COMPARED_LINES = 1_000_000  # On either side of an edit. Git takes about 100 bytes for each.
_PATCH_HEADER_LINES = 4
_BATCH_FILES = 200
_PATCH_TOO_LARGE = f"its patch is over {MAX_PATCH_BYTES // 1_000_000} MB"


@dataclass(frozen=True)
class Abridgement:
    """A file whose changed lines hold machine-made text, which no model is shown."""

    diff: FileDiff  # Every line that GitHub shows, without its text.
    omissions: tuple[Omission, ...]
    is_partial: bool  # Whether the rest of the file is reviewed.
    adds_script: bool
    fingerprint: str  # So that a secret added there is still a new patch.

    @property
    def skipped(self) -> Skipped:
        rest = "; the rest is reviewed" if self.is_partial else ""
        return Skipped(path=self.diff.path, reason=", ".join(self.omissions) + rest)


class _PastLimit(Exception):
    """The message says why a file is not covered."""


class DiffBuilder:
    """Takes files in order until a limit is met, and lists each that it does not take."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._bytes = 0
        self._lines = 0
        self._abridged_bytes = 0
        self.files: list[FileDiff] = []
        self.abridged: list[Abridgement] = []
        self.excluded: list[Skipped] = []
        self.uncovered: list[Skipped] = []
        self.uncovered_blobs: list[str] = []

    def consider(self, entries: list[Entry]) -> None:
        for batch in _batches(entries):
            by_size(sum(map(total_size, batch)), partial(self._consider_batch, batch))

    def _consider_batch(self, entries: list[Entry]) -> None:
        has_room = len(self.files) < MAX_FILES
        blobs = (blob.id for entry in entries for blob in _readable(entry) if has_room)
        contents = self._repository.contents(blobs)
        for entry in entries:
            if reason := self._add(entry, contents):
                self.uncovered.append(Skipped(path=entry.path, reason=reason))
                self.uncovered_blobs += [entry.path, entry.new.id if entry.new else ""]

    def _add(self, entry: Entry, contents: dict[str, bytes]) -> str | None:
        if len(self.files) >= MAX_FILES:
            return f"past the limit of {MAX_FILES:,} files"
        if entry.old != entry.new and total_size(entry) and not _readable(entry):
            return f"larger than {MAX_BLOB_BYTES // 1_000_000} MB"
        if _readable(entry) and is_binary(contents[_readable(entry)[-1].id]):
            was_text = not is_binary(contents[_readable(entry)[0].id])
            if was_text or (entry.new and is_code(entry.path)):
                return "it should be text, but has a NUL byte"
            self.excluded.append(Skipped(path=entry.path, reason="binary"))
            return None
        try:
            hunks = _hunks(self._repository, entry, contents, MAX_TOTAL_LINES - self._lines)
        except _PastLimit as limit:
            return str(limit)
        file, abridgement = _abridge(_diff(entry, hunks), entry, contents)
        if abridgement:
            # They are still scanned for secrets, which takes time and memory.
            self._abridged_bytes += total_size(entry)
            if self._abridged_bytes > MAX_ABRIDGED_BYTES or len(self.abridged) >= MAX_FILES:
                return "past the limit on files with machine-made text"
            self.abridged.append(abridgement)
            self._lines += abridgement.diff.line_count
            if not abridgement.is_partial:
                self.excluded.append(abridgement.skipped)
                return None
        size = sum(len(line.text.encode()) + 2 for hunk in file.hunks for line in hunk.lines)
        if size > MAX_PATCH_BYTES:
            return _PATCH_TOO_LARGE
        if self._bytes + size > MAX_TOTAL_BYTES:
            return f"past the limit of {MAX_TOTAL_BYTES // 1_000_000} MB in all"
        self._bytes += size
        self._lines += 0 if abridgement else file.line_count
        self.files.append(file)
        return None


def shown_hunks(repository: Repository, entry: Entry) -> tuple[Hunk, ...] | None:
    """Of an edited file, as a model is shown them. None if they are past a limit."""
    if not (blobs := _readable(entry)):
        return () if entry.old == entry.new else None
    contents = repository.contents(it.id for it in blobs)
    try:
        hunks = _hunks(repository, entry, contents, MAX_TOTAL_LINES)
    except _PastLimit:
        return None
    return abridged_hunks(hunks, *(abridged(entry.path, contents[it.id]) for it in blobs))[0]


def _hunks(
    repository: Repository, entry: Entry, contents: dict[str, bytes], room: int
) -> tuple[Hunk, ...]:
    """Lines are counted while they are still bytes. `room` is for how many."""

    def admitted(text: bytes, lines: int) -> str:
        if lines <= room:
            return text.decode(errors="replace")
        if len(text) > MAX_PATCH_BYTES:
            raise _PastLimit(_PATCH_TOO_LARGE)
        raise _PastLimit(f"past the limit of {MAX_TOTAL_LINES:,} lines in all")

    if not (blobs := _readable(entry)):
        return ()
    lines = max(contents[it.id].count(b"\n") for it in blobs)
    if len(blobs) == 1:
        text = admitted(contents[blobs[0].id], lines)
        return whole_file(text, "+" if blobs[0] == entry.new else "-")
    if lines > MAX_COMPARED_LINES:
        raise _PastLimit(f"it has more than {MAX_COMPARED_LINES:,} lines")
    patch = repository.patch(blobs[0].id, blobs[1].id)
    return parse_hunks(admitted(patch, patch.count(b"\n") - _PATCH_HEADER_LINES))


def _diff(entry: Entry, hunks: tuple[Hunk, ...]) -> FileDiff:
    if entry.old is None and entry.old_path != entry.path:
        # We read it as new, but GitHub draws it as a move, without these lines.
        note = "; ".join(filter(None, (f"moved from {entry.old_path}", _note(entry))))
        return FileDiff(entry.path, entry.path, "added", hunks, note, commentable=False)
    kinds = {blob.mode[:2] for blob in (entry.old, entry.new) if blob}
    # GitHub draws a change of kind its own way, and cannot be told a name that isn't UTF-8.
    commentable = len(kinds) == 1 and "\\x" not in entry.path
    return FileDiff(
        entry.path,
        entry.old_path,
        _status(entry),
        hunks,
        _note(entry),
        commentable,
        _is_submodule(entry),
    )


def _abridge(
    file: FileDiff, entry: Entry, contents: dict[str, bytes]
) -> tuple[FileDiff, Abridgement | None]:
    """The diff as a model is shown it, and what that leaves out."""
    old, new = (
        abridged(path, contents[blob.id]) if blob and blob in _readable(entry) else Abridged()
        for path, blob in ((entry.old_path, entry.old), (entry.path, entry.new))
    )
    if not (old or new):
        return file, None
    hunks, omitted = abridged_hunks(file.hunks, old, new)
    if new.other_lines and not new.lines:  # What it replaces is of no use without it.
        hunks, omitted = (), {new.other_lines} if file.hunks else set()
    if not omitted:
        return replace(file, hunks=hunks), None
    # Taking a check out of a script changes what runs, as adding a line does.
    unread = (new.shown(number, "").omissions for number in file.touched if entry.new)
    abridgement = Abridgement(
        diff=file.without_text(),
        omissions=tuple(sorted(omitted)),
        is_partial=bool(hunks),
        adds_script=any(it.may_run and it in omitted for line in unread for it in line),
        fingerprint=fingerprint(file),
    )
    note = "; ".join(filter(None, (file.note, f"without {', '.join(abridgement.omissions)}")))
    return replace(file, hunks=hunks, note=note), abridgement


def _readable(entry: Entry) -> list[Blob]:
    """The blobs whose text the entry's diff needs, old before new."""
    blobs = [blob for blob in (entry.old, entry.new) if blob and blob.mode != SUBMODULE_MODE]
    too_large = any(blob.size > MAX_BLOB_BYTES for blob in blobs)
    return [] if too_large or entry.old == entry.new else blobs


def total_size(entry: Entry) -> int:
    return sum(blob.size for blob in (entry.old, entry.new) if blob)


def _batches(entries: list[Entry]) -> Iterator[list[Entry]]:
    """Groups small enough to hold in memory."""
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        batch.append(entry)
        size += total_size(entry)
        if size > LARGE_BYTES or len(batch) == _BATCH_FILES:
            yield batch
            batch, size = [], 0
    yield batch


def _status(entry: Entry) -> Literal["added", "modified", "deleted", "renamed"]:
    if entry.old is None or entry.new is None:
        return "deleted" if entry.old else "added"
    return "modified" if entry.path == entry.old_path else "renamed"


def _is_submodule(entry: Entry) -> bool:
    return any(blob.mode == SUBMODULE_MODE for blob in (entry.old, entry.new) if blob)


def _note(entry: Entry) -> str:
    old, new = entry.old, entry.new
    if _is_submodule(entry):
        return f"submodule {old.id[:12] if old else 'none'} to {new.id[:12] if new else 'none'}"
    if new and new.mode == LINK_MODE:
        return "a symbolic link, whose text is its target"
    return f"mode {old.mode} to {new.mode}" if old and new and old.mode != new.mode else ""


def fingerprint(file: FileDiff) -> str:
    hunks = ("\n".join(line.sign + line.text for line in hunk.lines) for hunk in file.hunks)
    return digest(file.heading, *hunks)
