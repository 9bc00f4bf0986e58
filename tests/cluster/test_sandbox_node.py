"""Real pods, with the chart's ServiceAccount. See docs/sandbox-kubernetes.md."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from controller.domain.proof import ProofStatus
from controller.git import local
from controller.sandbox.run import Ending, Run
from tests.harness.jobs import NODE_IMAGE, on_the_node
from tests.harness.process import eventually
from tests.harness.sandbox import archive
from tests.reviewer.proofs.conftest import change, prover_for

RIGHT = "def last(items):\n    return items[-1]\n"
WRONG = "def last(items):\n    return items[1]\n"
TEST = "from lists import last\n\n\ndef test_last():\n    assert last([1, 2, 3]) == 3\n"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    with on_the_node(tmp_path_factory.mktemp("helm")) as release:
        yield release


@pytest.fixture(scope="module")
def sandbox(release):
    return release.sandbox()


@pytest.fixture
def run(sandbox, release, tmp_path):
    tree = archive(tmp_path / "tree.tar", {"README": "Hello\n"})
    yield lambda command, image=NODE_IMAGE, by=sandbox: by.run(Run(tree, command, 60, image=image))
    eventually(lambda: not release.get("jobs,pods"))


def test_a_finding_is_proved_in_real_pods(sandbox):
    with local.empty_repository() as repository:
        at = change(repository, {"lists.py": RIGHT}, {"lists.py": WRONG})
        command = "python3 -m pytest {path}"
        with prover_for(sandbox, repository, at, command, image=NODE_IMAGE) as prover:
            proof = prover.prove("test_last.py", TEST, {"lists.py": RIGHT.encode()})
    assert proof.status is ProofStatus.REPRODUCED, proof
    assert "assert 2 == 3" in proof.output


def test_a_run_has_no_token(run):
    result = run("test ! -e /var/run/secrets/kubernetes.io")
    assert (result.ending, result.status) == (Ending.EXITED, 0)


def test_an_image_that_cannot_be_pulled_is_named(run):
    result = run("true", image="127.0.0.1:1/absent:1")
    assert result.ending is Ending.FAULT
    assert "127.0.0.1:1/absent:1 cannot be pulled" in result.problem


def test_a_tree_that_does_not_fit_is_a_fault(release, tmp_path):
    tree = archive(tmp_path / "tree.tar", {str(it): "x" * 10_000 for it in range(2_000)})
    result = release.sandbox(disk_megabytes=1).run(Run(tree, "true", 60, image=NODE_IMAGE))
    assert result.ending is Ending.FAULT
    assert "SANDBOX_DISK_MEGABYTES" in result.problem


def test_an_eviction_is_a_fault_and_not_a_failing_test(run, release):
    def busy_pod():
        for pod in release.get("pods", "-l", "!pullwarden.dev/canary"):
            name = pod["metadata"]["name"]
            if pod["status"]["phase"] == "Running" and "deletionTimestamp" not in pod["metadata"]:
                return "started" in release.kubectl("exec", name, "--", "ls", "/tmp") and name
        return None

    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, "touch /tmp/started; sleep 50")
        name = eventually(busy_pod)
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        path = f"/api/v1/namespaces/{release.namespace}/pods/{name}/eviction"
        release.kubectl("create", "--raw", path, "-f-", given=eviction)
    assert running.result().ending is Ending.FAULT
    assert "evicted" in running.result().problem
