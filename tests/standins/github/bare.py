"""Bare git repositories, written with plumbing so that the same steps give the same SHAs."""

import itertools
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

FIRST_COMMIT_TIME = 1_750_000_000


@dataclass(frozen=True)
class Symlink:
    target: str


@dataclass(frozen=True)
class Submodule:
    sha: str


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
        self._made = set()  # Most requests name one of these commits, and git is slow to start.
        path.mkdir(parents=True)
        git(path, "init", "--bare", "--template=", "--initial-branch=main")

    def commit(self, parents, files, message, author, *, start_from=None):
        """Commit `files` over the tree of `start_from`, or else of the first parent."""
        signature = f"{author} <{author}@example.com> {next(self._commit_times)} +0000"
        script = [b"commit refs/scratch", b"mark :1", f"committer {signature}".encode()]
        script.append(_data(message))
        script += [f"from {sha}".encode() for sha in parents[:1]]
        script += [f"merge {sha}".encode() for sha in parents[1:]]
        if start_from:
            script.append(f'M 040000 {self.resolve(start_from + "^{tree}")} ""'.encode())
        script += [_file_command(path, content) for path, content in files.items()]
        # Resetting the scratch branch to nothing keeps it out of the repository's refs.
        script += [b"", b"get-mark :1", b"reset refs/scratch", b""]
        self._made.add(sha := self._text("fast-import", "--quiet", stdin=b"\n".join(script)))
        return sha

    def replay(self, commit, onto):
        """Apply one commit's patch to another parent, as a rebase does."""
        index = {"GIT_INDEX_FILE": str(self.path / "replay-index")}
        patch = git(self.path, "diff-tree", "--patch", "--binary", "--no-commit-id", commit.sha)
        git(self.path, "read-tree", onto, **index)
        git(self.path, "apply", "--cached", "--3way", "--allow-empty", stdin=patch, **index)
        tree = self._text("write-tree", **index)
        return self.commit([onto], {}, commit.message, commit.author, start_from=tree)

    def merge(self, base, head, message):
        tree = self._text("merge-tree", "--write-tree", base, head)
        return self.commit([base, head], {}, message, "github-merge-queue[bot]", start_from=tree)

    def set_ref(self, ref, sha):
        (self.path / ref).parent.mkdir(parents=True, exist_ok=True)
        (self.path / "next-ref").write_text(f"{sha}\n")
        (self.path / "next-ref").replace(self.path / ref)

    def resolve(self, revision):
        """The SHA of the object that `revision` names, or None if there is none."""
        return found[0] if (found := self.describe(revision)) else None

    def describe(self, revision):
        """An object's SHA and type, or None."""
        if (sha := revision.removesuffix("^{commit}")) in self._made:
            return sha, "commit"
        answer = self._text("cat-file", "--batch-check", "-z", stdin=revision.encode() + b"\0")
        return tuple(answer.split()[:2]) if answer[-1:].isdigit() else None

    def blob(self, sha):
        return git(self.path, "cat-file", "blob", sha)

    def entries(self, tree, *, recursive=False):
        depth = ["-r", "-t"] if recursive else []
        listing = git(self.path, "ls-tree", "-z", "--long", *depth, tree).decode(errors="replace")
        entries = []
        for record in listing.split("\0")[:-1]:
            details, path = record.split("\t", 1)
            mode, kind, sha, size = details.split()
            entries.append(Entry(path, mode, kind, sha, int(size) if size.isdigit() else None))
        return entries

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
        return git(self.path, *arguments, **options).decode(errors="replace").strip()


def _file_command(path, content):
    quoted = '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
    match content:
        case None:
            return f"D {quoted}".encode()
        case Submodule(sha):
            return f"M 160000 {sha} {quoted}".encode()
        case Symlink(target):
            return f"M 120000 inline {quoted}\n".encode() + _data(target)
        case _:
            return f"M 100644 inline {quoted}\n".encode() + _data(content)


def _data(content):
    raw = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s" % (len(raw), raw)
