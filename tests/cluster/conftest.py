import time

import pytest

from tests.harness import jobs
from tests.harness.cluster import Cluster
from tests.harness.process import eventually
from tools import crd

_IS_RUNNABLE = {
    "test_sandbox_node.py": jobs.HAS_CLOSED_NODE,
    "test_sandbox_open_node.py": jobs.HAS_OPEN_NODE,
}
collect_ignore = [name for name, is_runnable in _IS_RUNNABLE.items() if not is_runnable]


@pytest.fixture
def clock():
    """The API server runs on the wall clock."""
    return time.time


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    """One for each pytest-xdist worker. Tests keep apart by taking a namespace each.

    It ends with this folder's tests, because even an idle API server is busy.
    """
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture(scope="package")
def policy_resource(cluster):
    """Installs the CRD, for tests that do not install the chart."""
    cluster.kubectl("apply", "--server-side", "--force-conflicts", "-f-", input=crd.manifest())
    eventually(lambda: cluster.kubectl("get", "prp", check=False).returncode == 0)
