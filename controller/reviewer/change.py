"""Reads a change out of git: what is reviewed, what is left out, and what is new since a review."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Literal

from controller.domain.diff import FileDiff, Hunk, whole_file
from controller.domain.finding import Finding
from controller.domain.paths import is_code, is_prose, is_workflow, machine_made, matcher
from controller.domain.policy import ReviewPolicy, SandboxPolicy
from controller.domain.pull_request import Discussion, digest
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
from controller.reviewer.result import Skipped, Snapshot

MAX_FILES = 1_000
MAX_PATCH_BYTES = 2_000_000
MAX_TOTAL_BYTES = 8_000_000
MAX_ABRIDGED_BYTES = 100_000_000
_BATCH_BYTES = 8_000_000
_BATCH_FILES = 200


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


@dataclass(frozen=True)
class Change:
    merge_base: str
    head: str
    files: tuple[FileDiff, ...]
    excluded: tuple[Skipped, ...] = ()  # Needs no review.
    uncovered: tuple[Skipped, ...] = ()  # Needs one, but is past a limit.
    uncovered_blobs: str = ""  # So that a change among those is still a new patch.
    abridged: tuple[Abridgement, ...] = ()

    @property
    def left_out(self) -> tuple[Skipped, ...]:
        """The excluded files, and those of which only a part is."""
        return (*self.excluded, *(it.skipped for it in self.abridged if it.is_partial))

    @property
    def unread_scripts(self) -> tuple[str, ...]:
        return tuple(it.diff.path for it in self.abridged if it.adds_script)

    @cached_property
    def unabridged(self) -> dict[str, FileDiff]:
        """By path, with the line numbers that analysers and GitHub go by."""
        return self.by_path | {it.diff.path: it.diff for it in self.abridged}

    @cached_property
    def by_path(self) -> dict[str, FileDiff]:
        return {file.path: file for file in self.files}

    def file_named(self, path: str) -> FileDiff | None:
        """By its new path, or else by its old one."""
        moved = (file for file in self.files if file.old_path == path)
        return self.by_path.get(path) or next(moved, None)

    @cached_property
    def patch(self) -> str:
        """The same for the same edits in the same context, wherever a rebase puts them."""
        unread = (it.fingerprint for it in self.abridged)
        return digest(self.uncovered_blobs, *map(_fingerprint, self.files), *unread)


@dataclass(frozen=True)
class Reader:
    repository: Repository
    base: str  # The base branch's tip, which settings, skills and attributes come from.
    ignore: Sequence[str]

    def change(self, at: Snapshot) -> Change:
        entries = self.repository.entries(at.merge_base, at.head)
        why_excluded = self.exclusions(
            {it for entry in entries for it in (entry.path, entry.old_path)}
        )
        excluded, wanted = [], []
        for entry in entries:
            # Moving a file into an ignored folder must not hide an edit to it.
            if why_excluded(entry.old_path) and (reason := why_excluded(entry.path)):
                excluded.append(Skipped(path=entry.path, reason=reason))
            elif why_excluded(entry.old_path) or _starts_to_run(entry):
                wanted.append(replace(entry, old=None))  # No review has seen it as what it now is.
            else:
                wanted.append(entry)
        wanted.sort(key=lambda entry: (is_prose(entry.path), entry.new is None, entry.path))

        builder = _DiffBuilder(self.repository)
        for batch in _batches(wanted):
            builder.consider(batch)
        return Change(
            at.merge_base,
            at.head,
            files=tuple(builder.files),
            excluded=(*excluded, *builder.excluded),
            uncovered=tuple(builder.uncovered),
            uncovered_blobs=digest(*builder.uncovered_blobs),
            abridged=tuple(builder.abridged),
        )

    def exclusions(self, paths: set[str]) -> Callable[[str], str | None]:
        """Why each of these paths needs no review, or None."""
        ignored, generated = matcher(self.ignore), self.repository.generated(self.base, paths)

        def reason(path: str) -> str | None:
            if ignored(path):
                return "ignored by the policy"
            return "generated" if path in generated else machine_made(path)

        return reason

    def new_since(self, now: Change, earlier: Snapshot) -> tuple[FileDiff, ...]:
        before = self.change(earlier)
        old_files, new_files = self.repository.tree(before.head), self.repository.tree(now.head)

        def between(path: str) -> Sequence[Hunk]:
            blobs = old_files[path].id, new_files[path].id
            contents = self.repository.contents(blobs)
            old, new = (abridged(path, contents[blob]) for blob in blobs)
            return abridged_hunks(self.repository.hunks(*blobs), old, new)[0]

        fresh = (
            _since(it, before.by_path.get(it.path), partial(between, it.path)) for it in now.files
        )
        # Taking back one file can break the rest of the change.
        gone = before.by_path.keys() - {
            it for file in now.files for it in (file.path, file.old_path)
        }
        gone -= {skipped.path for skipped in (*now.excluded, *now.uncovered)}
        entries = (Entry(it, it, old_files.get(it), new_files.get(it)) for it in sorted(gone))
        withdrawn = _DiffBuilder(self.repository)
        withdrawn.consider([entry for entry in entries if entry.old != entry.new and now.files])
        return (*filter(None, fresh), *withdrawn.files)


@dataclass(frozen=True)
class ReviewInput:
    reader: Reader
    policy: ReviewPolicy
    change: Change
    scope: tuple[FileDiff, ...]  # What must be read: the change, or in a follow-up its new part.
    discussion: Discussion
    earlier: tuple[Finding, ...] = ()  # Already raised, at today's line numbers.
    confidential: frozenset[str] = frozenset()  # The ids of those that were never posted.
    since: str | None = None  # In a follow-up, the head that was last reviewed.
    sandbox: SandboxPolicy = field(default_factory=SandboxPolicy)

    @property
    def follow_up(self) -> bool:
        return self.since is not None


class _DiffBuilder:
    """Takes files in order until a limit is met, and lists each that it does not take."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._bytes = 0
        self._abridged_bytes = 0
        self.files: list[FileDiff] = []
        self.abridged: list[Abridgement] = []
        self.excluded: list[Skipped] = []
        self.uncovered: list[Skipped] = []
        self.uncovered_blobs: list[str] = []

    def consider(self, entries: list[Entry]) -> None:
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
        if entry.old != entry.new and _size(entry) and not _readable(entry):
            return f"larger than {MAX_BLOB_BYTES // 1_000_000} MB"
        if _readable(entry) and is_binary(contents[_readable(entry)[-1].id]):
            was_text = not is_binary(contents[_readable(entry)[0].id])
            if was_text or (entry.new and is_code(entry.path)):
                return "it should be text, but has a NUL byte"
            self.excluded.append(Skipped(path=entry.path, reason="binary"))
            return None
        file, abridgement = _abridge(self._diff(entry, contents), entry, contents)
        if abridgement:
            # They are still scanned for secrets, which takes time and memory.
            self._abridged_bytes += _size(entry)
            if self._abridged_bytes > MAX_ABRIDGED_BYTES or len(self.abridged) >= MAX_FILES:
                return "past the limit on files with machine-made text"
            self.abridged.append(abridgement)
            if not abridgement.is_partial:
                self.excluded.append(abridgement.skipped)
                return None
        size = sum(len(line.text.encode()) + 2 for hunk in file.hunks for line in hunk.lines)
        if size > MAX_PATCH_BYTES:
            return f"its patch is over {MAX_PATCH_BYTES // 1_000_000} MB"
        if self._bytes + size > MAX_TOTAL_BYTES:
            return f"past the limit of {MAX_TOTAL_BYTES // 1_000_000} MB in all"
        self._bytes += size
        self.files.append(file)
        return None

    def _diff(self, entry: Entry, contents: dict[str, bytes]) -> FileDiff:
        blobs = _readable(entry)
        hunks: tuple[Hunk, ...] = ()
        if len(blobs) == 2:
            hunks = self._repository.hunks(blobs[0].id, blobs[1].id)
        elif blobs:
            text = contents[blobs[0].id].decode(errors="replace")
            hunks = whole_file(text, "+" if blobs[0] == entry.new else "-")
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
        fingerprint=_fingerprint(file),
    )
    note = "; ".join(filter(None, (file.note, f"without {', '.join(abridgement.omissions)}")))
    return replace(file, hunks=hunks, note=note), abridgement


def _starts_to_run(entry: Entry) -> bool:
    return any(test(entry.path) and not test(entry.old_path) for test in (is_code, is_workflow))


def _readable(entry: Entry) -> list[Blob]:
    """The blobs whose text the entry's diff needs, old before new."""
    blobs = [blob for blob in (entry.old, entry.new) if blob and blob.mode != SUBMODULE_MODE]
    too_large = any(blob.size > MAX_BLOB_BYTES for blob in blobs)
    return [] if too_large or entry.old == entry.new else blobs


def _size(entry: Entry) -> int:
    return sum(blob.size for blob in (entry.old, entry.new) if blob)


def _batches(entries: list[Entry]) -> Iterator[list[Entry]]:
    """Groups small enough to hold in memory."""
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        batch.append(entry)
        size += _size(entry)
        if size > _BATCH_BYTES or len(batch) == _BATCH_FILES:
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


def _fingerprint(file: FileDiff) -> str:
    hunks = ("\n".join(line.sign + line.text for line in hunk.lines) for hunk in file.hunks)
    return digest(file.heading, *hunks)


def _since(
    now: FileDiff, before: FileDiff | None, between: Callable[[], Sequence[Hunk]]
) -> FileDiff | None:
    """What the author did to one file between two reviews, less what a rebase brought in.

    `between` gives the hunks from the old head's file to the new head's.
    """
    if before is None:
        return now
    if _fingerprint(before) == _fingerprint(now):
        return None
    if not (now.hunks and before.hunks) or "deleted" in (now.status, before.status):
        return now

    def is_authors(hunk: Hunk) -> bool:
        undone = any(line.sign == "-" and line.old in before.added for line in hunk.lines)
        return undone or not hunk.touched.isdisjoint(now.touched)

    hunks = tuple(filter(is_authors, between()))
    # A new base branch, or a rebase onto an older commit, brings in lines that no push wrote.
    if _edits(now.hunks) - _edits(before.hunks) - _edits(hunks):
        return now
    return replace(now, hunks=hunks) if hunks else None


def _edits(hunks: Sequence[Hunk]) -> set[tuple[str, str]]:
    return {(line.sign, line.text) for hunk in hunks for line in hunk.lines if line.sign != " "}
