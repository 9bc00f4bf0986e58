"""Makes up commits in a temporary repository. The same files always give the same commit."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from controller.git.command import git
from controller.git.repository import Blob, Repository

_SIGNATURE = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "pullwarden"), ("EMAIL", ""), ("DATE", "@0 +0000"))
}


@contextmanager
def empty_repository() -> Iterator[Repository]:
    with tempfile.TemporaryDirectory() as folder:
        git(Path(folder), "init", "--bare", "--quiet", "--template=")
        yield Repository(Path(folder))


def store(repository: Repository, content: bytes) -> Blob:
    written = git(repository.path, "hash-object", "-w", "--stdin", given=content)
    return Blob("100644", written.decode().strip(), len(content))


def commit(repository: Repository, parent: str | None, files: Mapping[str, Blob | None]) -> str:
    """The parent's files with these laid over them. None deletes a file."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {**_SIGNATURE, "GIT_INDEX_FILE": f"{folder}/index"}

        def run(*arguments: str, given: str = "") -> str:
            said = git(repository.path, *arguments, given=given.encode(), environment=environment)
            return said.decode().strip()

        no_blob = "0" * len(parent or "")
        rows = (
            f"{blob.mode} {blob.id}\t{path}\0" if blob else f"0 {no_blob}\t{path}\0"
            for path, blob in files.items()
            if blob or parent
        )
        run("read-tree", parent or "--empty")
        run("update-index", "-z", "--index-info", given="".join(rows))
        parents = ("-p", parent) if parent else ()
        return run("commit-tree", *parents, "-m", "Change", run("write-tree"))
