"""What bubblewrap adds to a command, on a tree of 5,000 files."""

import statistics
import subprocess

from controller.app import wiring
from controller.app.settings import Settings
from controller.git.command import git
from controller.git.local import SIGNATURE
from controller.git.repository import Repository
from controller.sandbox.run import Ending, Run

from .policies import seconds

FILES, ROUNDS = 5_000, 11
COMMAND = "test -s package49/module4999.py"


def _checkout(folder):
    """Files of about 6 KB that all differ, packed as in a clone."""
    for number in range(FILES):
        file = folder / f"package{number // 100}" / f"module{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"value_{row} = compute({number}, {row})\n" for row in range(200)))
    for arguments in (("init",), ("add", "."), ("commit", "-m", "Add"), ("repack", "-ad")):
        git(folder, *arguments, environment=SIGNATURE)
    return folder


def sandbox(directory):
    def bare():
        subprocess.run(["sh", "-c", COMMAND], cwd=checkout, check=True)

    def archive():
        Repository(checkout).archive("HEAD", tree)

    def confined():
        result = bubblewrap.run(Run(tree, COMMAND, timeout=60))
        assert (result.ending, result.status) == (Ending.EXITED, 0), result

    checkout, tree = _checkout(directory / "checkout"), directory / "tree.tar"
    bubblewrap = wiring.build_sandbox(Settings.load(_env_file=None, sandbox="bubblewrap"))
    # In turns, so that a busy moment slows every side.
    rounds = [(seconds(archive), seconds(confined) - seconds(bare)) for _ in range(ROUNDS)]
    for what, times in (
        ("from a ready archive", [added for _, added in rounds]),
        ("with making the archive", map(sum, rounds)),
    ):
        overhead = statistics.median(times)
        what = f"A bubblewrap run on {FILES:,} files, over the bare command: {what}"
        yield what, f"{overhead:.2f} s", "1 s or less", overhead <= 1
