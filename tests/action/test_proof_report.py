"""What a job tells of proofs. With no store, their tests are kept in the check's marker."""

import pytest

from tests.harness.scripts import (
    AREA_TEST,
    GOOD_BODY,
    RIGHT_AREA,
    WRONG_AREA,
    reporting,
    wrong_area,
)
from tests.standins.github.bare import git

POLICY = "{review: {trigger: automatic, allowApply: true}, sandbox: {test: 'sh {path}'}}"
ENV = {"SANDBOX": "bubblewrap", "LOG_LEVEL": "debug"}
OPTIONS = {"env": ENV, "skill": "correctness", "policy": POLICY}


@pytest.fixture
def pr(github, runner, sandbox):
    repo = github.repo("acme/api", {"area.sh": RIGHT_AREA})
    return repo.open_pull("fix: x", GOOD_BODY, {"area.sh": WRONG_AREA})


def test_a_proof_is_reported_and_a_later_job_commits_its_test(runner, github, models, pr):
    github.slug, github.permissions["contents"] = "pullwarden", "write"
    runner.token = github.installation_token()
    models.script = reporting(wrong_area(suggestion=RIGHT_AREA))
    job = runner.run(**OPTIONS)
    assert ("Major, reproduced" in job.summary, "1 reproduced" in str(job)) == (True, True)
    models.script = reporting()
    pr.comment("@pullwarden apply with tests")
    assert "Committed 1 suggestion and 1 test" in runner.run(**OPTIONS).summary
    assert git(pr.repo.path, "show", f"{pr.head_sha}:tests/area_test.sh").decode() == AREA_TEST


def test_a_held_proof_is_in_no_log_or_summary(runner, models, pr):
    models.script = reporting(wrong_area(severity="critical", category="security"))
    job = runner.run(**OPTIONS)
    assert job.outputs["verdict"] == "held"
    assert any("Reproduced" in str(turn.results) for turn in models.requests)
    assert [it for it in ("area_test", "got 5", "eproduced") if it in str(job)] == []
