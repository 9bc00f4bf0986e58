"""What a Job adds to a command, on a tree of 5,000 files. docs/sandbox-kubernetes.md runs it."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from timeit import timeit

from controller.sandbox.run import Ending, Run
from tests.harness.jobs import HAS_CLOSED_NODE, NODE_IMAGE, on_the_node
from tests.harness.sandbox import archive

FILES, ROUNDS = 5_000, 7
COMMAND = "test -s package49/module4999.py"


def main(directory):
    def bare():
        subprocess.run(["sh", "-c", COMMAND], cwd=directory, check=True)

    def confined():
        result = sandbox.run(Run(tree, COMMAND, 60, {"test_it.py": b"pass\n"}, NODE_IMAGE))
        assert (result.ending, result.status) == (Ending.EXITED, 0), result

    files = {
        f"package{number // 100}/module{number}.py": "".join(
            f"value_{row} = compute({number}, {row})\n" for row in range(200)
        )
        for number in range(FILES)
    }
    tree = archive(directory / "tree.tar", files)
    subprocess.run(["tar", "-xmf", tree], cwd=directory, check=True)
    with on_the_node(directory) as release:
        sandbox = release.sandbox()
        print(f"The first run, with the canary: {timeit(confined, number=1):.1f} s")
        added = [timeit(confined, number=1) - timeit(bare, number=1) for _ in range(ROUNDS)]
    spread = f"{min(added):.1f} to {max(added):.1f}"
    print(f"Over the bare command: {statistics.median(added):.1f} s ({spread}); the target is 5 s")
    print(f"Load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    if not HAS_CLOSED_NODE:
        sys.exit("Set TEST_NODE_KUBECONFIG and TEST_NODE_IMAGE.")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
