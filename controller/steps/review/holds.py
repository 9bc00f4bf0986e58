"""What becomes of held reviews: people's decisions, a closed pull request, and the cost cap."""

from controller.domain.decision import Decision, Outcome
from controller.domain.hold import Hold, HoldReason, Resolution
from controller.domain.work import IntentKind
from controller.reviewer.result import Stage
from controller.steps.review import publish
from controller.steps.review.record import ReviewContext, ReviewRecord


def with_decisions_carried_out(ctx: ReviewContext, record: ReviewRecord) -> ReviewRecord:
    for decision in map(Decision.of, ctx.lease.intents(IntentKind.DECIDE)):
        hold = next((it for it in record.holds if it.id == decision.hold), None)
        is_settled = any(it.id == decision.id for it in record.decisions)
        if not (is_settled or (hold and hold.decided_by)):
            record = _carried_out(ctx, record, decision, hold)
    return record


def _carried_out(
    ctx: ReviewContext, record: ReviewRecord, decision: Decision, hold: Hold | None
) -> ReviewRecord:
    """A decision that fails changes nothing, so its item can be decided again if it is listed."""
    # A pass that was already running when the person decided may have changed the item.
    named = *decision.publish, *decision.dismiss
    why = hold.why_outdated(named) if hold else "the item had already ended"
    if why or hold is None:
        return record.with_decision(decision.changed(outcome=Outcome.OVERTAKEN, why=why))
    decision, outcome = decision.dismissing_the_rest(hold), Outcome.DISMISSED
    if chosen := tuple(it for it in hold.findings if it.id in decision.publish):
        if refusal := publish.post_held(ctx, record, hold, chosen):
            refused = decision.changed(outcome=Outcome.REFUSED, why=refusal)
            return ctx.record.with_decision(refused)
        outcome = Outcome.OBSERVED if ctx.is_observing else Outcome.PUBLISHED
    record = record.with_hold(hold.decided(decision.publish, decision.by, decision.note))
    record = record.with_observed(chosen, is_observing=ctx.is_observing)
    record = record.with_posted(chosen).with_baseline()
    return record.with_decision(decision.changed(outcome=outcome))


def closed(ctx: ReviewContext, record: ReviewRecord) -> ReviewRecord:
    """A closed pull request keeps only its vulnerabilities listed: it may have been merged."""
    if record.review and record.review.stage is Stage.SAVED:
        record = publish.passed_through(ctx, record)
    ending = [hold for hold in record.holds if not (hold.guards_secret or hold.resolution)]
    for hold in ending:
        record = record.with_hold(hold.superseded())
    # Should it reopen, a verdict that was never given must not show as a clean one.
    return record.changed(review=None) if any(it.withholds_verdict for it in ending) else record


def with_cost_cap_listed(ctx: ReviewContext, record: ReviewRecord) -> ReviewRecord:
    """Lists a pull request whose reviewer has gone quiet, once until it speaks again."""
    if any(map(_tells_of_cap, record.holds)):
        return record
    return record.changed(holds=(*record.holds, publish.new_hold(ctx, record, HoldReason.COST_CAP)))


def with_cost_cap_unlisted(record: ReviewRecord) -> ReviewRecord:
    holds = (hold.superseded() if _tells_of_cap(hold) else hold for hold in record.holds)
    return record.changed(holds=tuple(holds))


def _tells_of_cap(hold: Hold) -> bool:
    """One that a person has dismissed still does, or each push would list it again."""
    return hold.reason is HoldReason.COST_CAP and hold.resolution is not Resolution.SUPERSEDED
