"""Makes cases of commits that changed a function and also its callers in other files."""

import re
import tempfile
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from controller.domain.diff import parse_hunks, split_lines
from controller.git.command import GitFailed, git
from controller.git.repository import Match, Repository
from tools.context_benchmark.cases import Case, Need
from tools.context_benchmark.functions import calls, defined_on, functions, syntax_of

_MAX_FILES = 30  # Larger commits are mostly sweeps by a formatter.
_MAX_NAMESAKES = 3  # Past that, a call by this name is too likely to mean another function.
_MODIFIED = re.compile(r"(?m)^:100\d+ 100\d+ (\w+) (\w+) M\t([^\"\n]+)$")
_AUTHOR = {"user.name": "benchmark", "user.email": "benchmark@example.invalid"}


class _Edit(NamedTuple):
    path: str
    old: list[str]
    new: list[str]
    blobs: tuple[str, str]


def caller_cases(repository: Repository, tip: str) -> Iterator[Case]:
    """Newest first, and at most one from each commit.

    The head is the base with only one function's change. The needs are the calls that the real
    commit went on to rewrite or remove.
    """
    options = ("--no-merges", "--raw", "--no-abbrev", "--no-renames", "--format=%x00%H %P")
    for skipped in range(0, 20_000, 500):
        log = git(repository.path, "log", *options, "-500", f"--skip={skipped}", tip)
        for entry in log.decode(errors="replace").split("\0")[1:]:
            commits = entry.partition("\n")[0].split()
            files = [it for it in _MODIFIED.findall(entry) if syntax_of(it[2])]
            if len(commits) == 2 and 2 <= len(files) <= _MAX_FILES:
                try:
                    case = _case(repository, commits[0], commits[1], _edits(repository, files))
                except (GitFailed, IndexError):  # A partial clone lacks some blobs.
                    continue
                if case:
                    yield case


def _edits(repository: Repository, files: list[tuple[str, str, str]]) -> list[_Edit]:
    contents = repository.contents(blob for old, new, _ in files for blob in (old, new))
    lines = {blob: split_lines(it.decode(errors="replace")) for blob, it in contents.items()}
    return [_Edit(path, lines[old], lines[new], (old, new)) for old, new, path in files]


def _case(repository: Repository, commit: str, base: str, edits: list[_Edit]) -> Case | None:
    changed = [(name, edit, text) for edit in edits for name, text in _changed_functions(edit)]
    # An arbitrary but repeatable choice among the commit's functions.
    changed.sort(key=lambda it: sha256(f"{commit} {it[0]}".encode()).digest())
    for name, edit, text in changed:
        others = (it for it in edits if it != edit and syntax_of(it.path) == syntax_of(edit.path))
        users = frozenset(user for it in others for user in _rewritten_calls(repository, it, name))
        if not users:
            continue
        head = commit_with(repository, base, edit.path, text)
        found = git(repository.path, "grep", "-wFInz", "-e", name, head).decode(errors="replace")
        rows = [row.partition(":")[2].split("\0", 2) for row in split_lines(found)]
        namesakes = {path for path, _, line in rows if defined_on(path, line) == name}
        if len(namesakes) <= _MAX_NAMESAKES:
            needs = tuple(Need(name=name, kind="call", places=(it,)) for it in sorted(users))
            return Case(measure="callers", commit=commit, base=base, head=head, needs=needs)
    return None


def _changed_functions(edit: _Edit) -> Iterator[tuple[str, str]]:
    """Each one's name, and the old file with that function alone brought up to date."""
    before, after = functions(edit.path, edit.old), functions(edit.path, edit.new)
    for name in before.keys() & after.keys():
        if edit.old[before[name]] != edit.new[after[name]] and not name.startswith("__"):
            lines = edit.old.copy()
            lines[before[name]] = edit.new[after[name]]
            yield name, "\n".join(lines) + "\n"


def _rewritten_calls(repository: Repository, edit: _Edit, name: str) -> Iterator[Match]:
    if any(calls(edit.path, line, name) for line in edit.old):
        for hunk in parse_hunks(repository.patch(*edit.blobs).decode(errors="replace")):
            for line in hunk.lines:
                if line.sign == "-" and calls(edit.path, line.text, name):
                    yield Match(edit.path, line.old)


def commit_with(repository: Repository, parent: str, path: str, text: str) -> str:
    """A new commit that replaces one file."""
    home = repository.path
    blob = git(home, "hash-object", "-w", "--stdin", given=text.encode()).decode().strip()
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        git(home, "read-tree", parent, environment=index)
        git(home, "update-index", "--cacheinfo", f"100644,{blob},{path}", environment=index)
        tree = git(home, "write-tree", "--missing-ok", environment=index).decode().strip()
    made = git(home, "commit-tree", "-p", parent, "-m", "Case", tree, settings=_AUTHOR)
    return made.decode().strip()
