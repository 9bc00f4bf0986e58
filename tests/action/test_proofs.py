"""A job has no store, so a finding's test travels to the next job in the check's marker."""

from tests.faults.analysers import without_analysers
from tests.harness.scripts import GOOD_BODY, RIGHT_AREA, WRONG_AREA, reporting, wrong_area

from .conftest import CHECK

POLICY = """
review: {trigger: automatic, mode: blocking, proofs: require, contextTokens: 0}
sandbox: {test: "sh {path}"}
"""


def test_one_job_proves_a_finding_and_the_next_closes_it(runner, repo, models, sandbox):
    def review():
        with without_analysers():
            job = runner.run(env={"SANDBOX": "bubblewrap"}, skill="correctness", policy=POLICY)
        return job.outputs["review"]

    repo.commit({"area.sh": RIGHT_AREA})
    models.script = reporting(wrong_area())
    pr = repo.open_pull("fix: x", GOOD_BODY, {"area.sh": WRONG_AREA})
    assert (review(), len(pr.review_comments)) == ("failure", 1)
    models.script = reporting()
    pr.push({"area.sh": f"# Multiplies.\n{RIGHT_AREA}"})
    assert (review(), "Its test passes on" in pr.check(CHECK).summary) == ("success", True)
