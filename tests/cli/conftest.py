import time

import pytest
from typer.testing import CliRunner

from controller.cli.app import app
from tests.harness.environment import environment


@pytest.fixture
def clock():
    """Commands run on the wall clock."""
    return time.time


@pytest.fixture
def variables(github, models, tmp_path):
    return lambda **overrides: environment(github, models, tmp_path, **overrides)


@pytest.fixture
def cli():
    def invoke(*arguments, env=None):
        return CliRunner().invoke(app, arguments, env=env, catch_exceptions=False)

    return invoke
