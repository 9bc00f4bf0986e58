"""The real bubblewrap sandbox, with this project's virtual environment mounted."""

import sys
import tarfile
from io import BytesIO
from pathlib import Path

from controller.sandbox.bubblewrap import Bubblewrap
from controller.sandbox.run import Limits
from controller.sandbox.toolchain import Toolchain
from tests.harness.requirements import program

VENV = Path(sys.prefix)


def bubblewrap(*, venv=VENV, node_modules=None, folders=(), **limits):
    program("bwrap")
    return Bubblewrap(Toolchain.find(venv, node_modules, folders), Limits(**limits))


def installation_of(name):
    """For `folders`: the folder whose `bin` holds that program, such as `go` or `node`."""
    return Path(program(name)).resolve().parents[1]


def archive(path, files):
    """A tree for a `Run`. A file given as a `Path` is a symbolic link to it."""
    with tarfile.open(path, "w") as tree:
        for name, content in files.items():
            member, data = tarfile.TarInfo(name), b""
            if isinstance(content, Path):
                member.type, member.linkname = tarfile.SYMTYPE, str(content)
            else:
                data = content.encode()
                member.size, member.mode = len(data), 0o755 if data.startswith(b"#!") else 0o644
            tree.addfile(member, BytesIO(data))
    return path
