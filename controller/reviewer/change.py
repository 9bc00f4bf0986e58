"""Reads a change out of git: what is reviewed, what is left out, and what is new since a review."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from controller.domain.diff import FileDiff, Hunk
from controller.domain.finding import Finding
from controller.domain.paths import is_code, is_prose, is_workflow, machine_made, matcher
from controller.domain.policy import ReviewPolicy, SandboxPolicy
from controller.domain.pull_request import Discussion, digest
from controller.git.repository import (
    Entry,
    Repository,
)
from controller.reviewer.diff_builder import (
    Abridgement,
    DiffBuilder,
    fingerprint,
    shown_hunks,
    total_size,
)
from controller.reviewer.pools import by_size
from controller.reviewer.result import Skipped, Snapshot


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
        return digest(self.uncovered_blobs, *map(fingerprint, self.files), *unread)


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

        builder = DiffBuilder(self.repository)
        builder.consider(wanted)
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

        def between(path: str) -> Sequence[Hunk] | None:
            entry = Entry(path, path, old_files[path], new_files[path])
            return by_size(total_size(entry), partial(shown_hunks, self.repository, entry))

        fresh = (
            _since(it, before.by_path.get(it.path), partial(between, it.path)) for it in now.files
        )
        # Taking back one file can break the rest of the change.
        gone = before.by_path.keys() - {
            it for file in now.files for it in (file.path, file.old_path)
        }
        gone -= {skipped.path for skipped in (*now.excluded, *now.uncovered)}
        entries = (Entry(it, it, old_files.get(it), new_files.get(it)) for it in sorted(gone))
        withdrawn = DiffBuilder(self.repository)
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


def _starts_to_run(entry: Entry) -> bool:
    return any(test(entry.path) and not test(entry.old_path) for test in (is_code, is_workflow))


def _since(
    now: FileDiff, before: FileDiff | None, between: Callable[[], Sequence[Hunk] | None]
) -> FileDiff | None:
    """What the author did to one file between two reviews, less what a rebase brought in.

    `between` gives the hunks from the old head's file to the new head's, or None if too many.
    """
    if before is None:
        return now
    if fingerprint(before) == fingerprint(now):
        return None
    if not (now.hunks and before.hunks) or "deleted" in (now.status, before.status):
        return now

    def is_authors(hunk: Hunk) -> bool:
        undone = any(line.sign == "-" and line.old in before.added for line in hunk.lines)
        return undone or not hunk.touched.isdisjoint(now.touched)

    if (pushed := between()) is None:
        return now
    hunks = tuple(filter(is_authors, pushed))
    # A new base branch, or a rebase onto an older commit, brings in lines that no push wrote.
    if _edits(now.hunks) - _edits(before.hunks) - _edits(hunks):
        return now
    return replace(now, hunks=hunks) if hunks else None


def _edits(hunks: Sequence[Hunk]) -> set[tuple[str, str]]:
    return {(line.sign, line.text) for hunk in hunks for line in hunk.lines if line.sign != " "}
