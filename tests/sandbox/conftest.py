from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from textwrap import dedent

import pytest

from controller.sandbox.bubblewrap import Bubblewrap
from controller.sandbox.run import Limit, Run
from tests.harness import jobs
from tests.harness.sandbox import archive, bubblewrap


@dataclass(frozen=True)
class BackEnd:
    make: Callable  # Takes the fields of `Limits`, and gives a sandbox that has `python3`.
    cannot_enforce: frozenset
    image: str = ""


@pytest.fixture
def bubblewrap_back_end():
    return BackEnd(bubblewrap, Bubblewrap.cannot_enforce)


@pytest.fixture(scope="session")
def kubernetes_back_end(tmp_path_factory):
    from controller.sandbox.kubernetes.sandbox import KubernetesSandbox

    lacking = set() if jobs.NODE_HAS_CGROUPS else {Limit.TOTAL_MEMORY, Limit.CPU}
    with jobs.on_the_node(tmp_path_factory.mktemp("helm")) as release:
        make = cache(release.sandbox)  # Each new one runs its canary first.
        yield BackEnd(make, KubernetesSandbox.cannot_enforce | lacking, jobs.NODE_IMAGE)


@pytest.fixture(params=["bubblewrap", "kubernetes"] if jobs.HAS_CLOSED_NODE else ["bubblewrap"])
def back_end(request):
    """Each name has a fixture, `NAME_back_end`."""
    return request.getfixturevalue(f"{request.param}_back_end")


@pytest.fixture
def run(back_end, tmp_path):
    def run(command, tree=None, *, files=None, timeout=60, returns=(), **limits):
        packed = archive(tmp_path / "tree.tar", tree or {"README": "Hello\n"})
        return back_end.make(**limits).run(
            Run(packed, command, timeout, files or {}, back_end.image, returns=frozenset(returns))
        )

    return run


@pytest.fixture
def probe(run):
    """Runs Python in the sandbox."""

    def probe(source, **options):
        return run("python3 -I -S -u probe.py", {"probe.py": dedent(source)}, **options)

    return probe


@pytest.fixture
def enforced(back_end):
    def enforced(*any_of):
        if back_end.cannot_enforce.issuperset(any_of):
            pytest.skip(f"this back end cannot limit {' or '.join(any_of)}")

    return enforced
