"""Three jobs are red, and only one of them through the author's fault."""

from tests.harness.policies import document
from tests.harness.red_jobs import CART, CHANGED_CART, failing_test, lint_error

CHECK = "pullwarden/ci"
POLICY = document("ci", "repositories: [acme/till], ci: {enabled: true}")


def play(stage):
    stage.github.grant_ci()
    repo = stage.github.repo("acme/till", {"shop/cart.py": CART})
    tests = {f"test ({python})": failing_test() for python in ("3.11", "3.12")}
    repo.workflow_run("main", {"lint": "success", **tests})

    stage.narrate("Three CI jobs fail on a pull request. No model is asked why.")
    body = "The cart now counts in words."
    pr = repo.open_pull("fix: count in words", body, {"shop/cart.py": CHANGED_CART})
    repo.workflow_run(pr, {"lint": lint_error(), **tests})
    stage.show_check(stage.finished(pr, CHECK))
