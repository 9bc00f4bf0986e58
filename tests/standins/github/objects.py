"""Writes git's loose objects, as gitformat-loose(5) has them. Real git reads them back.

`git fast-import` gives the same SHAs, but starts two processes for each of thousands of commits.
"""

import hashlib
import os
import zlib
from collections import defaultdict
from dataclasses import dataclass

FOLDER_MODE = b"40000"


@dataclass(frozen=True)
class Symlink:
    target: str


@dataclass(frozen=True)
class Submodule:
    sha: str


class Objects:
    def __init__(self, folder):
        self._folder = folder

    def write(self, kind, content):
        stored = b"%s %d\0%s" % (kind.encode(), len(content), content)
        sha = hashlib.sha1(stored).hexdigest()
        if not (file := self.file(sha)).exists():
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(zlib.compress(stored, 1))
        return sha

    def tree_of(self, sha):
        """A commit's tree, or a tree itself."""
        kind, content = self._read(sha)
        return content.split(maxsplit=2)[1].decode() if kind == b"commit" else sha

    def edit(self, tree, files):
        """`tree`, which may be None, with these files written. None as content deletes one."""
        changes = {os.fsencode(path): content for path, content in files.items()}
        return self._edit(tree, changes) or self.write("tree", b"")

    def _edit(self, tree, changes):
        """None if nothing is left, since git keeps no empty folder."""
        entries, below = dict(self._entries(tree)), defaultdict(dict)
        for path, content in changes.items():
            name, _, rest = path.partition(b"/")
            if rest:
                below[name][rest] = content
            else:
                entries[name] = self._entry(content)
        for name, within in below.items():
            mode, sha = entries.get(name) or (FOLDER_MODE, None)
            if edited := self._edit(sha if mode == FOLDER_MODE else None, within):
                entries[name] = FOLDER_MODE, edited
            elif mode == FOLDER_MODE:
                entries[name] = None
        # A folder sorts as if its name ended with a slash.
        rows = sorted(
            (name + b"/" * (it[0] == FOLDER_MODE), b"%s %s\0" % (it[0], name), bytes.fromhex(it[1]))
            for name, it in entries.items()
            if it
        )
        return self.write("tree", b"".join(head + sha for _, head, sha in rows)) if rows else None

    def _entry(self, content):
        match content:
            case None:
                return None
            case Submodule(sha):
                return b"160000", sha
            case Symlink(target):
                return b"120000", self.write("blob", target.encode())
            case str():
                return b"100644", self.write("blob", content.encode())
            case _:
                return b"100644", self.write("blob", content)

    def _entries(self, tree):
        content, start = self._read(tree)[1] if tree else b"", 0
        while start < len(content):
            end = content.index(b"\0", start)
            mode, name = content[start:end].split(b" ", 1)
            start = end + 21
            yield name, (mode, content[end + 1 : start].hex())

    def _read(self, sha):
        header, _, content = zlib.decompress(self.file(sha).read_bytes()).partition(b"\0")
        return header.split()[0], content

    def file(self, sha):
        return self._folder / sha[:2] / sha[2:]
