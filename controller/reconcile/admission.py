"""The refusals that the loop makes for every step, so that no step can leave them out."""

from collections.abc import Iterator
from typing import Any

from controller.domain.check import PASSING
from controller.domain.pause import Paused
from controller.domain.work import Intent
from controller.reconcile.context import Context
from controller.reconcile.override import OVERRIDE, Refusal
from controller.reconcile.refusal import Blocked, Halted, Reason, Unavailable
from controller.reconcile.step import Blocker, Cause

_UNREMARKED_WAIT_SECONDS = 60  # A provider's hiccup is over before anyone has read about it.


def screen_overrides(ctx: Context[Any]) -> None:
    """Several checks take one override, so it is judged here for all of them, before any has it."""
    overrides = ctx.overrides
    for intent in ctx.lease.intents(OVERRIDE.name):
        blocking = (it.step.check for it in ctx.takers(OVERRIDE) if _blocks(it))
        reason = ctx.denial(OVERRIDE, intent.by)
        if not reason and (checks := list(filter(None, blocking))):
            reason = overrides.refusal(intent, judges_text=any(it.judges_text for it in checks))
        elif not reason:
            reason = Refusal.NOTHING_TO_PASS if ctx.pull.is_open else Unavailable.CLOSED
            overrides.drop(intent)
        if reason:
            ctx.refuse(intent, reason)


def refuse_as_not_due(ctx: Context[Any]) -> None:
    """This step is not being queued, so it will never see its commands."""
    for intent in filter(ctx.is_addressed, _comments(ctx)):
        if ctx.accepts(intent):
            ctx.refuse(intent, Unavailable.OFF)


def tell_of_pause(ctx: Context[Any], stop: Paused) -> None:
    _tell(ctx, Halted(stop.pause is not None, ctx.clients.deployment.stateless))


def tell_of_blocker(ctx: Context[Any]) -> None:
    if not any(_comments(ctx)):
        return
    record, pull = ctx.record, ctx.pull
    blocker = ctx.blocker(record, pull.head_sha) or ctx.blocker(record, pull.generation)
    if blocker and not _is_brief(ctx, blocker):
        _tell(ctx, Blocked(blocker, ctx.clients.deployment.stateless))


def _tell(ctx: Context[Any], reason: Reason) -> None:
    for intent in _comments(ctx):
        if intent.delivery not in ctx.refusals and ctx.step.still_owes(ctx, intent):
            ctx.refuse(intent, ctx.denial(ctx.command(intent), intent.by) or reason)


def _comments(ctx: Context[Any]) -> Iterator[Intent]:
    """The step's own commands that came from comments."""
    own = (it.name for it in ctx.step.commands if it != OVERRIDE and not ctx.step.replies)
    return (intent for intent in ctx.lease.intents(*own) if intent.comment)


def _blocks(ctx: Context[Any]) -> bool:
    """Without a store, only the check knows what the step last found."""
    check = ctx.step.check
    if check is None or ctx.step.obstacle(ctx, OVERRIDE):
        return False
    if check.judges_text:  # Its last report may be of another text.
        return True
    shown = ctx.statuses.marker(check.name, check.marker, ctx.pull.head_sha).report_on(ctx.pull)
    return shown is None or shown.conclusion not in PASSING


def _is_brief(ctx: Context[Any], blocker: Blocker) -> bool:
    wait = blocker.wait(ctx.clients.clock())
    is_retried = blocker.cause is Cause.PROVIDER and not ctx.clients.deployment.stateless
    return is_retried and wait is not None and wait <= _UNREMARKED_WAIT_SECONDS
