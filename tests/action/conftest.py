import time

import pytest

from tests.harness.scripts import BASE, FAULTY, GOOD_BODY, finding, reporting

from .runner import Runner

CHECK = "pullwarden/review"
REVIEWING = {"skill": "correctness", "policy": "review: {trigger: automatic, mode: blocking}"}


@pytest.fixture
def clock():
    return time.time


@pytest.fixture
def runner(github, models, tmp_path):
    github.slug = "github-actions"
    models.script = reporting(finding())
    return Runner(github, models, tmp_path)


@pytest.fixture
def repo(github, runner):
    return github.repo("acme/api", {"cart.py": BASE})


@pytest.fixture
def pr(repo):
    return repo.open_pull("feat: add a mean", GOOD_BODY, {"cart.py": FAULTY})
