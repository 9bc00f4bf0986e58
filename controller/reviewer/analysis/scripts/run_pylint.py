"""Runs pylint where it can resolve no import but the standard library's.

Otherwise it would judge a project's calls by whichever versions of its libraries happen to be
installed beside pullwarden.
"""

import importlib
import resource
import sys
import sysconfig
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pylint.lint import PyLinter, Run

_MEMORY_BYTES = 384 * 2**20


class _Linter(PyLinter):
    def check(self, files_or_modules: Sequence[str]) -> None:
        importlib.import_module("isort")  # pylint imports it late, when it would be out of reach.
        # No sooner, because pylint finds its own checkers through the path.
        standard = Path(sysconfig.get_path("stdlib"))
        sys.path[:] = [
            entry
            for entry in sys.path
            if Path(entry) == standard or Path(entry).name == "lib-dynload"
        ]
        super().check(files_or_modules)


class _Run(Run):
    LinterClass = _Linter


if __name__ == "__main__":
    with suppress(ValueError, OSError):  # A lower limit is in force, or this is macOS.
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    _Run(sys.argv[1:])
