"""Turns the reason that an agent could not start into a setback, with its time to try again."""

from controller.domain.budget import OverBudget, next_day
from controller.domain.setback import Setback
from controller.llm.failures import Declined

GAVE_UP = "It kept failing. Whoever runs pullwarden can find the reason in its log."


def setback_for(failure: Exception, subject: str, now: float, previous: Setback | None) -> Setback:
    if isinstance(failure, Declined):
        return Setback.backing_off(str(failure), subject, now, failure.retry_after, previous)
    if isinstance(failure, OverBudget):
        balance = failure.balance
        # A cap that is too small even for a fresh day would defer the work for ever.
        if balance.cap.resets_daily and balance.spent:
            return Setback(reason=str(failure), subject=subject, retry_at=next_day(now))
        remedy = "Whoever runs pullwarden can raise it under `budget` in the policy."
        return Setback(reason=f"{failure} {remedy}", subject=subject)
    return Setback(reason=str(failure), subject=subject)
