"""A job has no store, so the check's marker must carry a mend to the job that applies it."""

import json

from tests.harness.scripts import GOOD_BODY
from tests.standins.github import failed
from tests.steps.ci.mending import CI, WORDS, WORDS_LOG

POLICY = {
    "ci": {"enabled": True, "fix": True, "commands": {"words": WORDS}},
    "review": {"allowApply": True},
}


def test_one_job_mends_the_next_applies_and_a_third_builds_nothing_on_that(
    runner, github, repo, sandbox
):
    github.grant_ci()
    github.slug, github.permissions["contents"] = "pullwarden", "write"
    runner.token = github.installation_token()
    options = {"policy": json.dumps(POLICY), "sandbox": "bubblewrap", "review": "false"}
    pr = repo.open_pull("fix: x", GOOD_BODY, {"a.txt": "bad\n"})
    repo.workflow_run(pr, {"words": failed(WORDS_LOG)})
    assert runner.run(**options).status == 0
    assert "A patch mends" in pr.check(CI).summary

    pr.comment("@pullwarden apply")
    assert (runner.run(**options).status, len(pr.commits), len(pr.reviews)) == (0, 2, 1)
    repo.workflow_run(pr, {"words": failed(WORDS_LOG)})
    runner.run(**options)
    assert "the last commit is pullwarden's own" in pr.check(CI).summary
