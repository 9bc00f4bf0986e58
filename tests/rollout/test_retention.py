"""RETENTION_DAYS, from a pull request's close to its reopening."""

from tests.harness.scripts import FAULT, reporting

from .conftest import REVIEW, fault
from .test_forget import DAY, ONE_SKILL, everything


def test_a_closed_pull_request_is_pruned_and_its_money_is_kept(
    under, warden, open_pull, operator, clock, models
):
    under(ONE_SKILL)
    pr = open_pull()
    warden.sweep()
    pr.close()
    warden.settle()
    spent, bought = warden.spent(), len(models.requests)

    clock.advance(20 * DAY)
    warden.sweep()
    warden.restart(RETENTION_DAYS=21)
    warden.sweep()
    assert FAULT in everything(warden)

    clock.advance(2 * DAY)
    warden.sweep()
    story = operator("explain", "acme/api#1", "--format", "json")
    assert FAULT not in everything(warden)
    assert [it["text"].split(", and removed")[0] for it in story["timeline"]] == [
        "Began to forget acme/api#1. It is closed, and RETENTION_DAYS is 21.",
        "Forgot acme/api#1",
    ]
    assert story["cost_usd"] == warden.spent() == spent > 0

    pr.reopen()
    warden.settle()
    assert pr.check(REVIEW).title.startswith("1 open")
    assert (len(pr.reviews), len(models.requests)) == (1, bought)
    warden.assert_at_rest()


def test_a_reopened_pull_request_is_left_whole(under, warden, open_pull, models, clock):
    under(ONE_SKILL)
    models.script = reporting(fault())
    pr = open_pull()
    for change in (pr.close, pr.reopen):
        warden.sweep()
        change()
    warden.settle()
    warden.restart(RETENTION_DAYS=1)
    clock.advance(2 * DAY)
    warden.sweep()
    assert FAULT in everything(warden) and "Forgot" not in everything(warden)
