"""Takes one pull request through every step that is due, as `serve`'s workers would."""

from contextlib import closing

from controller.domain.check import CHECK_NAMES, Check
from controller.domain.errors import Permanent
from controller.domain.work import Lease, PullKey, Step, Work
from controller.github import checks, pulls
from controller.reconcile.world import World
from controller.runtime.heartbeat import Heartbeat
from controller.runtime.worker import process


def run_once(world: World, key: PullKey) -> list[Check]:
    """Returns our checks as GitHub shows them afterwards."""
    world.queue.enqueue([Work(key)])
    with closing(Heartbeat(world.queue)) as heartbeat:
        while lease := _next(world, key):
            with heartbeat.keeping(lease):
                if error := process(world, lease).error:
                    raise Permanent(error)
    session = world.github.session(key.repository)
    head = pulls.read(session, key.number).head_sha
    return [run.check for name in CHECK_NAMES if (run := checks.newest(session, head, name))]


def _next(world: World, key: PullKey) -> Lease | None:
    return next(filter(None, (world.queue.claim_key(key.at(step)) for step in Step)), None)
