"""docs/rolling-out.md, on the real API server and PostgreSQL: two replicas, 50 repositories."""

import csv
import io
import json
import threading
import time
from contextlib import ExitStack
from itertools import cycle

import pytest
from typer.testing import CliRunner

from controller.cli.app import app
from tests.harness.environment import environment
from tests.harness.process import Server, eventually
from tests.harness.scripts import BASE, FAULTY, GOOD_BODY, finding, reporting

VALIDATE, REVIEW = "pullwarden/validate", "pullwarden/review"
REPORTING = reporting(finding(path="cart.txt"))


class Platform:
    """What a platform engineer has at hand: kubectl, the command, and GitHub's pages."""

    def __init__(self, cluster, github, variables, replicas):
        self.cluster, self.github = cluster, github
        self.variables, self.replicas, self._turn = variables, replicas, cycle(replicas)

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl("-n", self.variables["POLICY_NAMESPACE"], *arguments, **options)

    def apply(self, name, **spec):
        before = [len(replica.logged("policies in force")) for replica in self.replicas]
        head = {"apiVersion": "pullwarden.dev/v1alpha1", "kind": "PullRequestPolicy"}
        document = json.dumps(head | {"metadata": {"name": name}, "spec": spec})
        self.kubectl("apply", "-f-", input=document)
        for replica, count in zip(self.replicas, before, strict=True):
            eventually(lambda: len(replica.logged("policies in force")) > count)  # noqa: B023

    def pullwarden(self, *arguments):
        finished = CliRunner().invoke(app, arguments, env=self.variables, catch_exceptions=False)
        assert finished.exit_code == 0, finished.stderr
        return json.loads(finished.stdout) if "json" in arguments else finished.stdout

    def until(self, condition):
        def pass_on():
            for delivery in self.github.take_deliveries():
                assert next(self._turn).send(delivery).status_code == 202

        return eventually(condition, seconds=120, meanwhile=pass_on)


@pytest.fixture
def platform(cluster, policy_resource, github, models, postgres, tmp_path):
    settings = {
        "DATABASE_URL": postgres.new_database(),
        "POLICY_NAMESPACE": cluster.namespace(),
        "KUBECONFIG": cluster.kubeconfig,
        "ENABLE_REVIEW": True,
    }
    variables = environment(github, models, tmp_path, **settings)
    with ExitStack() as stack:
        replicas = [Server(tmp_path, variables | {"CACHE_DIR": str(tmp_path / n)}) for n in "ab"]
        for replica in replicas:
            stack.callback(replica.kill)
        for replica in replicas:
            replica.__enter__()
            eventually(lambda: replica.logged("policies in force"))  # noqa: B023
        yield Platform(cluster, github, variables, replicas)


def conclusion(pr, name=VALIDATE):
    return (check := pr.check(name)) and check.conclusion


def organisation(validation, review, **more):
    return {
        "repositories": ["acme/*"],
        "team": "platform",
        "validation": {"mode": validation, "types": ["feat", "fix"]},
        "review": {"mode": review, "skills": ["correctness"]},
        **more,
    }


def test_a_rollout_from_observing_to_the_months_bill(platform, github, models):
    models.script = REPORTING
    platform.apply("acme", **organisation("observe", "observe"))
    names = [*(f"acme/svc-{n}" for n in range(45)), *(f"acme/pay-{n}" for n in range(5))]
    repos = [github.repo(name, {"cart.txt": BASE}) for name in names]
    titles = ["Add a mean" if n % 5 == 1 else "feat: add a mean" for n in range(50)]
    pulls = [it.open_pull(titles[n], GOOD_BODY, {"cart.txt": FAULTY}) for n, it in enumerate(repos)]
    bad, reviewed, payments = pulls[1::5], pulls[0], pulls[-1]
    reviewed.label(REVIEW)

    # Observe, and read the summary.
    def forecast():
        found = platform.pullwarden("status", "--format", "json")["if_enforced"]
        counts = [found.get(name, {}).get("pull_requests") for name in (VALIDATE, REVIEW)]
        return counts == [50, 50] and "open-findings" in found[REVIEW]["by_rule"] and found

    platform.until(lambda: len(models.requests) == 2)
    summary = platform.until(forecast)
    assert summary[VALIDATE]["by_rule"] == {"title-format": 10}
    assert set(summary[VALIDATE]["by_repository"]) == {pr.repo.full_name for pr in bad}
    assert summary[REVIEW]["by_rule"] == {"not-reviewed": 49, "open-findings": 1}
    assert github.writes == []

    # Warn.
    platform.apply("acme", **organisation("warn", "advisory"))
    platform.until(lambda: all(conclusion(pr) and conclusion(pr, REVIEW) for pr in pulls))
    assert [pr for pr in pulls if conclusion(pr) != "success"] == bad
    assert {conclusion(pr) for pr in bad} == {"neutral"}
    assert "An empty cart" in reviewed.check(REVIEW).summary
    assert (len(models.requests), reviewed.reviews) == (2, [])

    # Enforce, with a lock.
    platform.apply("acme", **organisation("enforce", "blocking", locked=["review.mode"]))
    platform.until(lambda: all(conclusion(pr) == "failure" for pr in bad))
    platform.until(lambda: conclusion(reviewed, REVIEW) == "failure")

    # A team adds a rule of its own, and tries to get round the lock.
    layer = {"validation": {"requireScope": True}, "review": {"enabled": False}}
    platform.apply("payments", repositories=["acme/pay-*"], inherit=True, team="=pay", **layer)
    platform.until(lambda: conclusion(payments) == "failure")
    shown = platform.pullwarden("policy", "show", "acme/pay-4", "--format", "json")
    assert shown["validation.types"]["source"] == "policy acme"
    assert shown["validation.requireScope"]["source"] == "policy payments"
    assert shown["review.enabled"]["value"] is True
    status = ("get", "prp/payments", "-o", "jsonpath={.status}")
    eventually(lambda: "review.enabled" in platform.kubectl(*status).stdout)

    # An incident, in the middle of a review.
    is_paused = threading.Event()
    models.script = lambda turn: is_paused.wait(60) and REPORTING(turn)
    payments.label(REVIEW)
    platform.until(lambda: len(models.requests) == 3)
    platform.pullwarden("pause", "acme/pay-*", "--reason", "Incident 42", "--by", "dana")
    is_paused.set()
    platform.until(lambda: "Incident 42" in payments.check(REVIEW).summary)
    payments.edit(title="feat(cart): add a mean")
    platform.until(lambda: conclusion(payments) == "success")
    assert (len(models.requests), payments.reviews) == (3, [])

    models.script = reporting()  # So a finding can only be the one that was bought before.
    platform.pullwarden("resume")
    platform.until(lambda: conclusion(payments, REVIEW) == "failure")
    assert [comment.line for comment in payments.review_comments] == [6]

    # A hotfix goes past the finding, on the record.
    payments.repo.collaborators["maria"] = "maintain"
    eventually(lambda: int(time.time()) > payments.updated_at)
    payments.comment("@pullwarden override: checkout is down", by="maria")
    platform.until(lambda: conclusion(payments, REVIEW) == "success")
    eventually(lambda: "maria: Overrode" in platform.pullwarden("explain", "acme/pay-4#1"))

    # The month's bill.
    bill = platform.pullwarden("spend", "--by", "team", "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(bill)))
    costs = {
        team: platform.pullwarden("explain", name, "--format", "json")["cost_usd"]
        for team, name in {"platform": "acme/svc-0#1", "'=pay": "acme/pay-4#1"}.items()
    }
    assert {row["team"]: float(row["exact_usd"]) for row in rows} == costs
    assert len(models.requests) == 4
    assert all(replica.logged("check written") for replica in platform.replicas)
