"""Completes our checks on a merge queue's commit, which waits for every required name."""

from contextlib import suppress

from controller.domain.check import REVIEW_CHECK, VALIDATE_CHECK, Check, Conclusion
from controller.domain.errors import Gone
from controller.domain.work import Lease, MergeGroupKey, Result
from controller.github.session import Session
from controller.reconcile import status
from controller.reconcile.observe import observe
from controller.reconcile.review.state import ReviewState
from controller.reconcile.validate import step as validate
from controller.reconcile.validate.state import ValidateState
from controller.reconcile.world import World


def report(world: World, lease: Lease, session: Session, key: MergeGroupKey) -> Result:
    # A title can be edited after its pull request has entered the queue, so look again.
    seen = None
    with suppress(Gone):
        seen = observe(world, lease, session, key.number) if key.number else None
    # A job with a check name of its own leaves validation to the one without.
    if world.deployment.review_check == REVIEW_CHECK:
        with status.editing(
            world.locks, lease, session, key.sha, VALIDATE_CHECK, ValidateState
        ) as check:
            if seen:
                validate.write(check, [validate.report(seen)], lease)
            else:
                check.write(_settled_earlier(VALIDATE_CHECK), ValidateState())
    policy = seen.policy if seen else world.policies().resolve(key.repository).policy
    if policy.review.enabled:
        name = world.deployment.review_check
        with status.editing(world.locks, lease, session, key.sha, name, ReviewState) as reviewed:
            reviewed.write(_settled_earlier(name), ReviewState())
    if seen:
        seen.trail.flush()
    return Result()


def _settled_earlier(name: str) -> Check:
    summary = "Where this check is required, each pull request passed it to enter the merge queue."
    return Check(name, Conclusion.SUCCESS, "Settled on the pull requests", summary)
