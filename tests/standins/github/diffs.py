"""A pull request's diff as GitHub shows it: from the merge base, with renames detected."""

import re
import threading
from dataclasses import dataclass

from cachetools import LRUCache, cached

from .bare import git

STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}
HUNK_HEADER = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class FileChange:
    path: str
    previous_path: str
    status: str
    sha: str
    patch: str  # Hunks only. Empty for a binary file or a pure rename.

    def count(self, sign):
        return self.patch.count(f"\n{sign}")  # The first line is a hunk's header.


def _by_commits(function):
    """Commits with the same SHAs are the same, whichever repository holds them."""
    return cached(LRUCache(1024), lambda _repo_path, *rest: rest, threading.Lock())(function)


@_by_commits
def pull_diff(repo_path, base_sha, head_sha) -> dict[str, FileChange]:
    return _diff(repo_path, "--unified=3", "--merge-base", base_sha, head_sha)


@_by_commits
def follow_line(repo_path, old_sha, new_sha, path, line):
    """Where a line of one commit stands in another, or None if it was changed."""
    changes = _diff(repo_path, "--unified=0", old_sha, new_sha).values()
    change = next((change for change in changes if change.previous_path == path), None)
    if change is None:
        return line
    if change.status in ("removed", "renamed"):
        return None
    shift = 0
    for old_start, old_length, _, new_length in HUNK_HEADER.findall(change.patch):
        start, removed, added = int(old_start), int(old_length or 1), int(new_length or 1)
        if start <= line < start + removed:
            return None
        if start < line:
            shift += added - removed
    return line + shift


def _diff(repo_path, *arguments):
    output = git(repo_path, "diff-tree", "-r", "-M", "-z", "--raw", "--patch", *arguments)
    listing, _, text = output.decode(errors="replace").partition("\0\0")
    fields = iter(listing.split("\0") if listing else [])
    # Lines of content always carry a prefix, so none can be taken for a file's header.
    sections = iter(re.split(r"^diff --git ", text, flags=re.MULTILINE)[1:])
    changes = {}
    for record in fields:
        _, _, old_sha, new_sha, status = record.split()
        previous_path = next(fields)
        path = next(fields) if status[0] == "R" else previous_path
        # Git prints a change of type as a removal and then an addition.
        parts = [_hunks(next(sections)) for _ in range(2 if status == "T" else 1)]
        sha = old_sha if status == "D" else new_sha
        patch = "".join(parts).removesuffix("\n")
        changes[path] = FileChange(path, previous_path, STATUSES[status[0]], sha, patch)
    return changes


def _hunks(section):
    first = HUNK_HEADER.search(section)
    return section[first.start() :] if first else ""
