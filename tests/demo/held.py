"""A vulnerability on a public repository is held, and explained to the operator."""

from tests.harness.scripts import INJECTABLE, reporting, vulnerability

from .review import CHECK


def play(stage):
    repo = stage.github.repo("acme/accounts")
    stage.models.script = reporting(vulnerability(), skill="security-review")

    stage.narrate("A review of a public repository finds a vulnerability. GitHub is told nothing.")
    body = "Support can now look a user up by name."
    pr = repo.open_pull("feat: find users by name", body, {"users.py": INJECTABLE}, labels=[CHECK])
    stage.show_check(stage.finished(pr, CHECK))

    stage.narrate("The operator runs: pullwarden explain acme/accounts#1")
    stage.console.print(stage.run("explain", "acme/accounts#1").stdout, markup=False)
