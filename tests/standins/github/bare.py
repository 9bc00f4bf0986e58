"""Bare git repositories, written with plumbing so that the same steps give the same SHAs."""

import itertools
import os
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache

from .objects import Objects

FIRST_COMMIT_TIME = 1_750_000_000
_REMEMBERED_BYTES = 50_000_000

_answers = LRUCache(_REMEMBERED_BYTES, getsizeof=lambda answer: len(answer) + 1_000)
_answers_lock = threading.Lock()


class Entry(NamedTuple):
    path: str
    mode: str
    type: str
    sha: str
    size: int | None


class Commit(NamedTuple):
    sha: str
    tree: str
    parents: list[str]
    author: str
    email: str
    time: int
    message: str


def git(path, *arguments, stdin=b"", check=True, **environment):
    """Run git in `path`, deaf to the user's configuration, and return what it prints."""
    environment |= {
        "PATH": os.environ["PATH"],
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_LITERAL_PATHSPECS": "1",
    }
    command = ["git", "-C", str(path), "-c", "core.fsync=none", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, env=environment)
    if check and done.returncode:
        raise RuntimeError(f"git {' '.join(arguments)}: {done.stderr.decode(errors='replace')}")
    return done.stdout


class BareRepository:
    def __init__(self, path: Path):
        self.path = path
        self._commit_times = itertools.count(FIRST_COMMIT_TIME, 60)
        self._made = {}  # Most requests name one of these commits, and git is slow to start.
        self._objects = Objects(path / "objects")
        self._history = 0  # A hash of every write so far, or None during one.
        for folder in ("objects", "refs"):
            (path / folder).mkdir(parents=True)
        (path / "HEAD").write_text("ref: refs/heads/main\n")
        (path / "config").write_text("[core]\nbare = true\n")

    def read(self, *arguments, **options):
        """What git prints. Repositories that were written alike share one run of each command."""
        history = self._history
        key = history, arguments, *options.items()
        with _answers_lock:
            answer = _answers.get(key)
        if answer is None:
            answer = git(self.path, *arguments, **options)
            if history is not None and history == self._history and len(answer) < 1_000_000:
                with _answers_lock:
                    _answers[key] = answer
        return answer

    def write(self, *arguments, stdin=b""):
        """Run a command that adds objects or uses the index, and return what it prints."""
        with self._writing(arguments, stdin):
            index = str(self.path / "scratch-index")
            return git(self.path, *arguments, stdin=stdin, GIT_INDEX_FILE=index).decode().strip()

    def commit(self, parents, files, message, author, *, start_from=None):
        """Commit `files` over the tree of `start_from`, or else of the first parent."""
        email, time = f"{author}@example.com", next(self._commit_times)
        start = start_from or next(iter(parents), None)
        with self._writing(*parents, start, *files.items(), message, author):
            tree = self._objects.edit(start and self._objects.tree_of(start), files)
            lines = [f"tree {tree}", *(f"parent {sha}" for sha in parents)]
            lines += [f"{role} {author} <{email}> {time} +0000" for role in ("author", "committer")]
            sha = self._objects.write("commit", "\n".join([*lines, "", message]).encode())
        self._made[sha] = Commit(sha, tree, [*parents], author, email, time, message.rstrip("\n"))
        return sha

    def replay(self, commit, onto):
        """Apply one commit's patch to another parent, as a rebase does."""
        patch = self.read("diff-tree", "--patch", "--binary", "--no-commit-id", commit.sha)
        self.write("read-tree", onto)
        self.write("apply", "--cached", "--3way", "--allow-empty", stdin=patch)
        tree = self.write("write-tree")
        return self.commit([onto], {}, commit.message, commit.author, start_from=tree)

    def merge(self, base, head, message):
        tree = self.write("merge-tree", "--write-tree", base, head)
        return self.commit([base, head], {}, message, "github-merge-queue[bot]", start_from=tree)

    def set_ref(self, ref, sha):
        (self.path / ref).parent.mkdir(parents=True, exist_ok=True)
        (self.path / "next-ref").write_text(f"{sha}\n")
        with self._writing(ref, sha):
            (self.path / "next-ref").replace(self.path / ref)

    def drop(self, sha):
        """As GitHub in time drops a commit that was force-pushed away."""
        with self._writing("drop", sha):
            self._objects.file(sha).unlink()

    def resolve(self, revision):
        """The SHA of the object that `revision` names, or None if there is none."""
        return found[0] if (found := self.describe(revision)) else None

    def describe(self, revision):
        """An object's SHA and type, or None."""
        if (sha := revision.removesuffix("^{commit}")) in self._made:
            return sha, "commit"
        if (sha := revision.removesuffix("^{tree}")) in self._made:
            return self._made[sha].tree, "tree"
        answer = self._text("cat-file", "--batch-check", "-z", stdin=revision.encode() + b"\0")
        return tuple(answer.split()[:2]) if answer[-1:].isdigit() else None

    def tree_of(self, commit):
        return self._objects.tree_of(commit)

    def blob(self, sha):
        return self.read("cat-file", "blob", sha)

    def entries(self, tree, *, recursive=False):
        depth = ["-r", "-t"] if recursive else []
        listing = self.read("ls-tree", "-z", "--long", *depth, tree).decode(errors="replace")
        entries = []
        for record in listing.split("\0")[:-1]:
            details, path = record.split("\t", 1)
            mode, kind, sha, size = details.split()
            entries.append(Entry(path, mode, kind, sha, int(size) if size.isdigit() else None))
        return entries

    def since(self, base, head):
        """The commits that `head` has and `base` lacks, oldest first."""
        if head in self._made and self._made[head].parents == [base]:
            return [self._made[head]]
        return self.log(f"{base}..{head}")

    def log(self, *revisions):
        """The commits that `git log` selects, oldest first."""
        layout = "--format=%H%n%T%n%P%n%an%n%ae%n%at%n%B"
        commits = []
        for record in self._text("log", "-z", "--reverse", layout, *revisions).split("\0")[:-1]:
            sha, tree, parents, author, email, time, message = record.split("\n", 6)
            message = message.rstrip("\n")
            commits.append(Commit(sha, tree, parents.split(), author, email, int(time), message))
        return commits

    def _text(self, *arguments, **options):
        return self.read(*arguments, **options).decode(errors="replace").strip()

    @contextmanager
    def _writing(self, *what):
        before, self._history = self._history, None
        try:
            yield
        finally:
            self._history = hash((before, *what))
