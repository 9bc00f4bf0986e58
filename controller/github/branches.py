"""Reads branches and their files, and starts new branches."""

import base64
from dataclasses import dataclass
from urllib.parse import quote

from controller.domain.errors import Gone
from controller.github.session import Session

_PLAIN_MODES = ("100644", "100755")


@dataclass(frozen=True)
class File:
    """One path in one commit: all that a new commit needs in order to change it."""

    commit: str
    tree: str  # The commit's root.
    path: str  # As the repository spells it.
    mode: str = _PLAIN_MODES[0]
    content: bytes | None = b""  # Empty if it is not there. None if it is not a plain, small file.


class Branches:
    """One repository's branches."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def tip(self, branch: str) -> str | None:
        try:
            return str(self._session.get(f"/git/ref/heads/{quote(branch)}")["object"]["sha"])
        except Gone:
            return None

    def create(self, branch: str, commit: str) -> None:
        """GitHub answers 422 if it exists."""
        self._session.send("POST", "/git/refs", body={"ref": f"refs/heads/{branch}", "sha": commit})

    def file(self, commit: str, path: str, max_bytes: int) -> File:
        """In any letter case. It walks the trees, since the contents API hides symbolic links."""
        root = sha = self._session.get(f"/git/commits/{commit}")["tree"]["sha"]
        names = path.split("/")
        for depth, name in enumerate(names):
            listed = self._session.get(f"/git/trees/{sha}")["tree"]
            alike = [it for it in listed if it["path"].casefold() == name.casefold()]
            if not alike:
                return File(commit, root, "/".join(names))
            entry = next((it for it in alike if it["path"] == name), alike[0])
            names[depth], sha = entry["path"], entry["sha"]
            if entry["type"] != "tree":
                break
        is_plain = depth == len(names) - 1 and entry["mode"] in _PLAIN_MODES
        if not is_plain or entry["size"] > max_bytes:
            return File(commit, root, "/".join(names), content=None)
        content = base64.b64decode(self._session.get(f"/git/blobs/{sha}")["content"])
        return File(commit, root, "/".join(names), entry["mode"], content)
