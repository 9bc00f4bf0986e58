import pytest

from controller.domain.policy import SandboxPolicy
from controller.domain.secrets import mask
from controller.git import local
from controller.git.repository import LINK_MODE
from controller.reviewer.proofs.prover import Prover
from controller.reviewer.result import Snapshot
from tests.reviewer.changes import Link


@pytest.fixture(scope="session")
def repository():
    with local.empty_repository() as empty:
        yield empty


def commit(repository, files, parent=None):
    """A file that starts with `#!` is executable, and None deletes one."""

    def blob(text):
        mode = LINK_MODE if isinstance(text, Link) else "100755" if text[:2] == "#!" else "100644"
        return local.store(repository, text.encode())._replace(mode=mode)

    blobs = {path: blob(it) if isinstance(it, str) else it for path, it in files.items()}
    return local.commit(repository, parent, blobs)


def change(repository, before, after):
    base = commit(repository, before)
    return Snapshot(merge_base=base, head=commit(repository, after, base))


def prover_for(sandbox, repository, at, command="sh {path}", count_run=lambda: True, **policy):
    return Prover(sandbox, SandboxPolicy(test=command, **policy), repository, at, mask, count_run)
