"""Runs v0.1 beside today's code, on the same stand-ins and libraries, as a baseline."""

import io
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.harness.process import bare_environment

V0_1 = "63cc9d8"
_ROOT = Path(__file__).parents[2]


def v0_1(directory):
    """The variables that make `pullwarden` run v0.1: `serving(folder, **v0_1(directory))`."""
    folder = Path(tempfile.mkdtemp(dir=directory))
    archive = subprocess.run(["git", "archive", V0_1, "controller"], cwd=_ROOT, capture_output=True)
    assert archive.returncode == 0, f"the baseline needs a clone with commit {V0_1} in its history"
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    variables = {"PYTHONPATH": str(folder)}
    # If the installed package won, today's code would be measured against itself.
    imported = subprocess.check_output(
        [sys.executable, "-c", "import controller; print(controller.__file__)"],
        cwd=directory,
        env=bare_environment(directory, variables),
        text=True,
    )
    assert Path(imported.strip()).is_relative_to(folder), imported
    return variables
