"""The Action on `workflow_run`, as examples/workflows/ci.yml sets it up."""

import pytest

from tests.harness.scripts import FAULTY, GOOD_BODY
from tests.standins.github import failed

from .test_files import CI, our_step, token_of

CHECK = "pullwarden/ci"
POLICY = our_step(CI)["with"]["policy"]
LOG = "##[group]Run make\n##[endgroup]\ncart.py:2: error: no such name\n##[error]Exit code 2.\n"


@pytest.fixture(autouse=True)
def token(runner, github):
    github.grant_ci()
    runner.token = token_of(github, CI)


def test_a_forks_failure_is_explained_once_and_a_re_run_is_followed(runner, github, repo, models):
    pr = repo.open_pull("bad title", None, {"cart.py": FAULTY}, fork=True, author="stranger")
    repo.workflow_run(pr, {"pullwarden": failed("ours")}, workflow="Checks")
    run = repo.workflow_run(pr, {"test": failed(LOG)})
    event = runner.event()
    job = runner.run(event, policy=POLICY)
    assert (job.status, job.outputs["verdict"], "review" in job.outputs) == (0, "pass", False)
    assert "no such name" in pr.check(CHECK).summary and pr.check(CHECK).summary in job.summary
    assert (pr.check(), models.requests, len(github.log_storage.requests)) == (None, [], 1)
    assert "sig=" not in job.log + job.summary

    writes = len(github.writes)
    assert (runner.run(event, policy=POLICY).status, len(github.writes)) == (0, writes)
    run.rerun({"test": "success"})
    runner.run(policy=POLICY)
    assert "passed on attempt 2" in pr.check(CHECK).summary


def test_a_run_of_no_pull_request_costs_one_rest_request(runner, github, repo, pr):
    repo.workflow_run("main", {"test": failed(LOG)})
    job = runner.run(policy=POLICY)
    assert (job.status, job.outputs["verdict"]) == (0, "skipped")
    assert [it.query["head"] for it in github.requests if it.path != "/graphql"] == ["acme:main"]


def test_with_ci_off_the_job_says_so_and_asks_nothing(runner, github, repo, pr):
    repo.workflow_run(pr, {"test": failed(LOG)})
    job = runner.run()
    assert (job.status, job.outputs["verdict"], github.requests) == (0, "skipped", [])
    assert "`ci.enabled` is off" in job.log


def test_with_a_number_it_is_still_an_ordinary_pass(runner, repo):
    pr = repo.open_pull("fix: x", GOOD_BODY)
    repo.workflow_run(pr, {"test": failed(LOG)})
    job = runner.run(pr_number=pr.number)
    assert (job.status, pr.check().conclusion, pr.check(CHECK)) == (0, "success", None)


def test_a_token_that_cannot_write_checks_is_an_error(runner, github, repo, pr):
    github.permissions["checks"] = "read"
    repo.workflow_run(pr, {"test": failed(LOG)})
    job = runner.run(policy=POLICY)
    assert (job.status, "checks: write" in job.summary) == (2, True)
