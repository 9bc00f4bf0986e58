"""Makes a commit, and moves a branch to it."""

from collections.abc import Mapping
from urllib.parse import quote

from controller.github.session import Session


def create(
    session: Session,
    parent: str,
    parent_tree: str,
    files: Mapping[str, tuple[str, str]],
    message: str,
) -> str:
    """`files` gives each path's mode and text. Until a branch moves, the commit affects nothing."""
    entries = [
        {"path": path, "mode": mode, "type": "blob", "content": text}
        for path, (mode, text) in files.items()
    ]
    tree = session.send("POST", "/git/trees", body={"base_tree": parent_tree, "tree": entries})
    commit = {"message": message, "tree": tree.data["sha"], "parents": [parent]}
    return str(session.send("POST", "/git/commits", body=commit).data["sha"])


def fast_forward(session: Session, branch: str, commit: str) -> None:
    """GitHub answers 422 if someone has pushed since the commit's parent."""
    session.send("PATCH", f"/git/refs/heads/{quote(branch)}", body={"sha": commit, "force": False})
