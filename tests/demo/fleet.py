"""What only the dashboard shows well: more repositories, and some trouble in them."""

from tests.harness.policies import document
from tests.harness.scripts import BASE, FAULTY, INJECTABLE, finding, reporting, vulnerability

from .review import CHECK, FIX

BUDGET = "budget: {perTeamMonthUsd: 1.55}"
POLICIES = (
    document("shop", "repositories: [acme/shop], team: shop")
    + document("platform", "repositories: [acme/api, acme/accounts], team: platform")
    + document("billing", "repositories: [acme/billing], team: pay, " + BUDGET)
    + document("trial", "repositories: [acme/docs], validation: {mode: warn}")
)
BODY = "The invoice page needs this for the next release."
LESSON = "Prices are whole cents, so integer division is intended."
USAGE = 100_000, 8_000  # Tokens in and out, as for a change of some size.


def play(stage):
    stage.narrate("More happens, off stage, to fill the dashboard.")
    stage.github.permissions["contents"] = "write"  # To propose lessons in a pull request.
    for scene in (billing, lessons, trial, blocked):
        scene(stage)
    decide(stage)
    stage.run("pause", "acme/docs", "--reason", "The site is being moved")
    stage.models.script = reporting()  # For any work that a visitor sets off.


def billing(stage):
    """Four reviews take a team near its cap. Three are held, and one finding is dismissed."""
    repo, stage.models.usage = stage.github.repo("acme/billing", {"cart.py": BASE}), USAGE

    def reviewed(title, *reports):
        stage.models.script = reporting(*reports)
        files = {"cart.py": FAULTY, "users.py": INJECTABLE}
        pr = repo.open_pull(title, BODY, files, labels=[CHECK])
        stage.finished(pr, CHECK)
        return pr

    reviewed("feat: find a customer's invoices", vulnerability(), finding(suggestion=FIX))
    reviewed("feat: show the mean of an invoice", finding(confidence=0.65))
    reviewed("feat: round the mean price", finding(confidence=0.62))
    pr = reviewed("feat: add the mean to receipts", finding(confidence=0.8))
    pr.reply(pr.threads[0], "@pullwarden dismiss: A receipt always has a line.")
    stage.until(lambda: pr.check(CHECK).conclusion == "success")
    stage.models.usage = None


def lessons(stage):
    pr = stage.github.names["acme/billing"].issues[4]
    pr.comment(f"@pullwarden remember: {LESSON}")
    stage.until(lambda: len(pr.comments) > 1)


def trial(stage):
    """A repository whose checks only warn, so its page says what enforcing them would do."""
    repo = stage.github.repo("acme/docs")
    for title, body in (("docs: explain refunds", BODY), ("typo", None), ("WIP new guide", BODY)):
        stage.finished(repo.open_pull(title, body), "pullwarden/validate")


def blocked(stage):
    """GitHub refuses one repository's checks for good, which leaves dead letters."""
    message = "Repository access blocked"
    refusal = stage.github.fail("POST", "/acme/legacy/check-runs", 451, times=2, message=message)
    repo = stage.github.repo("acme/legacy")
    for title in ("build: drop Python 3.8", "fix: close the export file"):
        repo.open_pull(title, BODY)
    stage.until(lambda: not refusal.times)


def decide(stage):
    listed = stage.run("held").stdout.splitlines()
    [held_id] = (line.split()[0] for line in listed if "acme/billing#3" in line)
    stage.run("held", "dismiss", held_id, "--reason", "No invoice is empty")
