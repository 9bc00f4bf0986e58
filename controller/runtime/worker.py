"""Runs one leased key, and turns how it ended into a queue action."""

import random
from dataclasses import dataclass
from enum import StrEnum

import structlog

from controller.domain.errors import Gone, LeaseLost, Permanent, RateLimited, Transient
from controller.domain.work import Lease, Result
from controller.reconcile import loop
from controller.reconcile.world import World

log = structlog.get_logger()

MAX_TRIES = 10
_TRIES_BEFORE_GONE = 3  # A webhook can arrive before the API knows of its pull request.


class Ending(StrEnum):
    DONE = "done"
    RATE_LIMITED = "rate_limited"
    RETRYING = "retrying"
    GONE = "gone"
    DEAD = "dead"
    LEASE_LOST = "lease_lost"


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    error: str = ""


def process(world: World, lease: Lease) -> Outcome:
    work = lease.work
    with structlog.contextvars.bound_contextvars(key=str(work.key), delivery=work.delivery):
        try:
            outcome = _reconcile(world, lease)
        except LeaseLost:
            outcome = Outcome(Ending.LEASE_LOST, "another worker took over")
        except Transient as error:  # The store is down. The lease will expire, and the key return.
            outcome = Outcome(Ending.RETRYING, str(error))
        if outcome.error:
            log.warning("reconcile failed", ending=outcome.ending, error=outcome.error)
        else:
            log.info("reconciled")
        return outcome


def _reconcile(world: World, lease: Lease) -> Outcome:
    if lease.tries > MAX_TRIES:
        return _bury(world, lease, f"its worker stopped {MAX_TRIES} times before finishing it")
    try:
        result = loop.reconcile(world, lease)
    except LeaseLost:
        raise
    except RateLimited as limit:
        world.queue.pause(lease, limit.installation, limit.seconds)
        return Outcome(Ending.RATE_LIMITED, str(limit))
    except Gone as error:
        if lease.tries < _TRIES_BEFORE_GONE:
            return _retry(world, lease, str(error))
        world.queue.finish(lease, Result())
        return Outcome(Ending.GONE, str(error))
    except Permanent as error:
        return _bury(world, lease, str(error))
    except Transient as error:
        return _retry(world, lease, str(error))
    except Exception as error:
        log.exception("unexpected error")
        return _retry(world, lease, f"unexpected {type(error).__name__}; the log has the trace")
    world.queue.finish(lease, result)
    return Outcome(Ending.DONE)


def _retry(world: World, lease: Lease, error: str) -> Outcome:
    if lease.tries >= MAX_TRIES:
        return _bury(world, lease, error)
    world.queue.fail(lease, error, retry_in=2 ** (lease.tries - 1) * random.uniform(1, 1.5))
    return Outcome(Ending.RETRYING, error)


def _bury(world: World, lease: Lease, error: str) -> Outcome:
    try:
        if lease.tries <= MAX_TRIES + 1:  # Past that, giving up is itself what kills the worker.
            loop.give_up(world, lease)
    except Exception:
        log.exception("could not tell the pull request that its work was given up")
    world.queue.fail(lease, error, retry_in=None)
    return Outcome(Ending.DEAD, error)
