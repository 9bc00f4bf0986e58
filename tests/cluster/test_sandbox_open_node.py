"""On a node whose network plugin ignores NetworkPolicy. See docs/sandbox-kubernetes.md."""

from controller.sandbox.kubernetes.canary import OPEN
from controller.sandbox.run import Ending, Run, RunResult
from tests.harness.jobs import NODE_IMAGE, on_the_node
from tests.harness.sandbox import archive


def test_the_canary_finds_the_network_open_and_nothing_runs(tmp_path):
    run = Run(archive(tmp_path / "tree.tar", {}), "echo started", 60, image=NODE_IMAGE)
    with on_the_node(tmp_path) as release:
        assert release.sandbox().run(run) == RunResult(Ending.FAULT, problem=OPEN)
        assert release.get("jobs") == []
