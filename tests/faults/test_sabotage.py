"""Breaks one invariant at a time, to show that the crash points and the simulation can fail."""

import pytest

from controller.domain.budget import Balance, Cap
from controller.domain.description import with_addition

from . import crashes
from .simulation import simulate

GENEROUS = [Balance(Cap.ATTEMPT, 10**12, 0)]


@pytest.mark.parametrize(
    ("target", "broken", "complaint"),
    [
        ("reconcile.stale.StaleFinder._work", lambda *_: [], "misjudged|no check|never ended"),
        ("domain.check.Check.__eq__", lambda *_: False, "not at rest"),
        (
            "domain.description.with_addition",
            lambda _, text: with_addition("", text),
            "text was lost",
        ),
        ("store.ledger.AttemptMeter._balances", lambda *_: GENEROUS, "passed its cap"),
    ],
    ids=["healing", "idempotence", "people's text", "budgets"],
)
def test_the_simulation_catches(target, broken, complaint, monkeypatch, models, tmp_path):
    monkeypatch.setattr(f"controller.{target}", broken)
    with pytest.raises(AssertionError, match=complaint):
        for seed in (6, 0, *range(7, 15)):  # Any would do. In this order, each is caught sooner.
            simulate(seed, 120, models, tmp_path / str(seed))


def test_the_crash_points_catch_a_post_that_is_resent_unchecked(
    tripwire, monkeypatch, models, tmp_path
):
    monkeypatch.setattr("controller.steps.review.publish._is_posted", lambda *_: False)
    with pytest.raises(AssertionError, match="POST /repos/acme/api/pulls/1/reviews"):
        crashes.check_every_point(crashes.releasing, tripwire, models, tmp_path)
