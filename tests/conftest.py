import gc
from contextlib import closing

import hypothesis
import pytest
import structlog

from controller.app.settings import Settings
from controller.reviewer.analysis.workspace import Workspace
from tests.harness.clock import Clock
from tests.harness.requirements import OCTOKIT
from tests.harness.reuse import AnalyserScripts
from tests.harness.sandbox import bubblewrap
from tests.harness.servers import Postgres
from tests.harness.warden import Warden
from tests.standins.github import GitHub
from tests.standins.models import Models
from tests.standins.openapi import disagreements

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
gc.set_threshold(50_000)  # The default spends a seventh of the run on looking for cycles.


def pytest_collection_finish():
    gc.freeze()  # What has been imported stays, so no collection need look at it again.


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the developer's settings, or can start Google's search for credentials."""
    for name in Settings.model_fields:
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.delenv("PULLWARDEN_ENV_FILE", raising=False)
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "no-credentials.json"))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))
    monkeypatch.chdir(tmp_path)
    yield
    structlog.reset_defaults()


@pytest.fixture(scope="session")
def analyser_scripts():
    with closing(AnalyserScripts()) as scripts:
        yield scripts


@pytest.fixture(autouse=True)
def warm_analysers(monkeypatch, analyser_scripts):
    """The analysers' own tests override this, and start them as the product does."""

    def run_script(workspace, script, _library, arguments):
        return analyser_scripts.run(workspace._folder, script, arguments)

    monkeypatch.setattr(Workspace, "run_script", run_script)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def sandbox():
    return bubblewrap()


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def github(tmp_path, clock):
    """Every test's traffic is held to GitHub's own API description."""
    with GitHub(tmp_path, clock=clock) as hub:
        yield hub
    if OCTOKIT.exists():
        assert disagreements(hub.requests) == []


@pytest.fixture
def models():
    with Models() as server:
        yield server
    assert server.violations == []


@pytest.fixture
def repo(github):
    return github.repo("acme/api")


@pytest.fixture
def warden(github, models, clock, tmp_path):
    controller = Warden(github, models, clock, tmp_path)
    yield controller
    controller.close()
