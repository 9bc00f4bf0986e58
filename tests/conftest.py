import atexit
import gc
import logging
import os
from contextlib import closing
from functools import partial

import hypothesis
import pytest
import structlog
from sqlalchemy import create_engine

from controller.app.settings import Settings
from controller.reviewer.analysis.analyse import SECONDS_EACH
from controller.reviewer.analysis.workspace import Workspace
from tests.harness.clock import Clock
from tests.harness.forks import Fork
from tests.harness.requirements import OCTOKIT
from tests.harness.reuse import AnalyserScripts, CompiledSql, upgrade_from_dump
from tests.harness.sandbox import bubblewrap
from tests.harness.servers import Postgres
from tests.harness.warden import Warden
from tests.standins.github import GitHub
from tests.standins.models import Models
from tests.standins.openapi import disagreements

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
gc.set_threshold(50_000)  # The default spends a seventh of the run on looking for cycles.
atexit.register(gc.freeze)


def pytest_xdist_auto_num_workers():
    return os.cpu_count() + 1  # A worker often waits for a server.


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
    monkeypatch.setenv("no_proxy", "127.0.0.1")  # It also saves each request a search for one.
    monkeypatch.chdir(tmp_path)
    yield
    # A command that ran in this process has pointed the logs at a stream that is now closed.
    structlog.reset_defaults()
    for handler in logging.root.handlers.copy():
        if isinstance(handler.formatter, structlog.stdlib.ProcessorFormatter):
            logging.root.removeHandler(handler)


@pytest.fixture(scope="session", autouse=True)
def shared_sql():
    """No test compiles a statement, or builds SQLite's tables, in a way that another has."""
    with pytest.MonkeyPatch.context() as patch:
        sharing = partial(create_engine, execution_options={"compiled_cache": CompiledSql()})
        patch.setattr("controller.store.database.create_engine", sharing)
        patch.setattr("controller.store.database._upgrade", upgrade_from_dump)
        yield


@pytest.fixture(scope="session", autouse=True)
def forked_servers():
    """The demo's test still starts `pullwarden serve` as a user does."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tests.harness.process.start", Fork)
        yield


@pytest.fixture(scope="session")
def analyser_scripts():
    with closing(AnalyserScripts()) as scripts:
        yield scripts


@pytest.fixture(autouse=True)
def warm_analysers(monkeypatch, analyser_scripts):
    """The tests of the analysers' isolation override this, and start them as the product does."""
    cold = Workspace.run_script

    def run_script(workspace, script, library, arguments):
        if workspace._seconds != SECONDS_EACH:  # A fork has no time limit.
            return cold(workspace, script, library, arguments)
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
def first_settings():
    """What `warden` starts with. A folder that overrides this saves each test a restart."""
    return {}


@pytest.fixture
def warden(github, models, clock, tmp_path, first_settings):
    controller = Warden(github, models, clock, tmp_path, **first_settings)
    yield controller
    controller.close()
