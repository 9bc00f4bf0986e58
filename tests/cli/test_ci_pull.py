"""`pullwarden ci OWNER/REPO#N`."""

import json

import pytest

from tests.harness.scripts import GOOD_BODY
from tests.standins.github import failed

LOG = "##[group]Run make\n##[endgroup]\ncart.py:1: error: no such name\n##[error]Exit code 2.\n"


@pytest.fixture
def pr(github, repo):
    github.grant_ci()
    return repo.open_pull("fix: x", GOOD_BODY, {"cart.py": "x\n"})


def test_it_prints_the_check_and_writes_and_buys_nothing(
    cli, variables, github, models, repo, pr, tmp_path
):
    repo.workflow_run(pr, {"test": failed(LOG)})
    env = variables(
        GITHUB_APP_ID=None,
        GITHUB_APP_PRIVATE_KEY=None,
        GITHUB_TOKEN=github.personal_token(),
        ENABLE_REVIEW=True,
    )
    result = cli("ci", "Acme/API#1", env=env)
    assert (result.exit_code, "no such name" in result.stdout) == (0, True), result.output
    shown = json.loads(cli("ci", pr.html_url, "--format", "json", env=env).stdout)
    assert (shown["pull_request"], shown["checks"][0]["name"]) == ("acme/api#1", "pullwarden/ci")
    assert (github.writes, models.requests, list(tmp_path.glob("*.db"))) == ([], [], [])


def test_green_ci_and_a_wrong_number_are_each_said(cli, variables, repo, pr):
    repo.workflow_run(pr, {"test": "success"})
    assert "No job has failed" in cli("ci", "acme/api#1", env=variables()).stdout
    wrong = cli("ci", "acme/api#9", env=variables())
    assert (wrong.exit_code, "acme/api#9 does not exist" in wrong.output) == (2, True)


def test_a_file_that_is_named_like_a_pull_request_is_read(cli, github, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "build#7").write_text(LOG)
    assert ("no such name" in cli("ci", "logs/build#7").stdout, github.requests) == (True, [])
