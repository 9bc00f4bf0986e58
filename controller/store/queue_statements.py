"""The queue's SQL. It is built once, since building a statement costs more than running it."""

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Double,
    Executable,
    Select,
    bindparam,
    case,
    cast,
    delete,
    false,
    func,
    literal_column,
    select,
    true,
    union_all,
    update,
)

from controller.domain.work import MAX_TRIES, SWEEP, Lease
from controller.store.database import Database
from controller.store.schema import installations, intents, paces, queue, repositories

_MAX_CAUSES_LENGTH = 8_000

OWNED = (queue.c.key == bindparam("owned")) & (queue.c.token == bindparam("proof"))
FENCE = update(queue).where(OWNED).values(token=queue.c.token)
HAS_OTHERS = select(
    select(repositories.c.id).where(repositories.c.name != bindparam("repository")).exists(),
    select(repositories.c.id).where(repositories.c.installation != bindparam("own")).exists(),
)


def _steps_queued() -> Select[str]:
    """DISTINCT would read every row. This skips along the index."""
    first = select(func.min(queue.c.step).label("step"))
    found = first.cte("steps", recursive=True)
    following = first.where(queue.c.step > found.c.step).scalar_subquery()
    return select(found.union_all(select(following).where(found.c.step.is_not(None))))


STEPS_QUEUED = _steps_queued()


def owner(lease: Lease) -> dict[str, object]:
    """The values for OWNED."""
    return {"owned": str(lease.work.key), "proof": lease.token}


class Statements:
    def __init__(self, database: Database, lease_seconds: float) -> None:
        now, row = database.now(), queue.c
        self.merge = _merge(database)
        new_intent = database.upsert(intents).values(created_at=now, used=False)
        self.add_intent = new_intent.on_conflict_do_nothing()
        self.pending_intents = (
            select(intents.c.delivery, intents.c.payload)
            .where(intents.c.key == bindparam("wanted"), ~intents.c.used)
            .order_by(intents.c.created_at, intents.c.delivery)
        )

        self.due_subqueues = _due_subqueues(database)
        # No other key begins as a repository's do, with its name and then one of these signs.
        passed = bindparam("passed_over", type_=row.key.type)
        beginning = func.substr(row.key, 1, func.length(passed) + 1)
        self.longest_due = (
            _due(database, bindparam("background"), bindparam("installation"))
            .where(beginning != passed + "#", beginning != passed + "@")
            .with_for_update(skip_locked=True)
        )
        # The try is counted now, so a key that kills its worker runs out of tries too.
        self.lease = (
            update(queue)
            .where(row.key == bindparam("wanted"))
            .values(token=bindparam("fresh"), due=now + lease_seconds, tries=row.tries + 1)
            .values(dirty=False, holding=None)
            .values(_counting_failure(row.token.is_not(None), now))  # Its last worker died.
            .returning(queue, (now - row.enqueued_at).label("waited"))
        )
        self.renew = update(queue).where(OWNED).values(due=now + lease_seconds)
        self.remove = delete(queue).where(OWNED, ~row.dirty)

        tries_back = bindparam("tries_back", type_=row.tries.type)
        self.release = (
            update(queue)
            .where(OWNED)
            .values(token=None, holding=None, error=bindparam("reason"), pull_read=None)
            # A delay of NULL leaves no due time, which makes a dead letter.
            .values(due=case((row.dirty, now), else_=now + bindparam("delay", type_=Double)))
            .values(tries=case((row.tries > tries_back, row.tries - tries_back), else_=0))
        )
        self.fail = self.release.values(_counting_failure(true(), now))
        self.succeed = self.release.values(failures=0, failing_since=None, failed_at=None)
        until = now + bindparam("seconds", type_=Double)
        self.pause = (
            database.upsert(installations)
            .values(paused_until=until)
            .on_conflict_do_update(
                index_elements=["id"],
                set_={"paused_until": until},
                where=installations.c.paused_until < until,
            )
        )


def _counting_failure(failed: ColumnElement[bool], now: ColumnElement[float]) -> dict[str, object]:
    row = queue.c
    return {
        "failures": case((failed, row.failures + 1), else_=row.failures),
        "failing_since": case((failed & (row.failures == 0), now), else_=row.failing_since),
        "failed_at": case((failed, now), else_=row.failed_at),
    }


def _due(
    database: Database, background: ColumnElement[bool], installation: ColumnElement[int]
) -> Select[str]:
    row = queue.c
    subqueue = row.background == background, row.installation == installation
    due = select(row.key).where(row.step == bindparam("step"), *subqueue, row.due <= database.now())
    return due.order_by(row.due).limit(1)


def _due_subqueues(database: Database) -> Executable:
    """It skips along the index from one installation to the next, and reads two rows of each.

    So neither a rate-limited installation's keys nor deferred ones slow a claim.
    """
    before_any = cast(literal_column("-1"), BigInteger).label("installation")
    starts = union_all(*(select(it.label("background"), before_any) for it in (false(), true())))
    found = select(starts.subquery()).cte("subqueues", recursive=True)
    row = queue.c
    following = select(func.min(row.installation)).where(
        row.step == bindparam("step"),
        row.background == found.c.background,
        row.installation > found.c.installation,
    )
    found = found.union_all(
        select(found.c.background, following.scalar_subquery()).where(
            found.c.installation.is_not(None)
        )
    )
    due = _due(database, found.c.background, found.c.installation)
    paused = select(installations.c.id).where(installations.c.paused_until > database.now())
    resting = select(paces.c.installation).where(paces.c.next_start > database.now())
    is_paced = found.c.background & (bindparam("step", type_=row.step.type) != SWEEP)
    return select(found, due.offset(1).scalar_subquery().is_not(None)).where(
        found.c.installation.not_in(paused),
        ~is_paced | found.c.installation.not_in(resting),
        due.scalar_subquery().is_not(None),
    )


def _merge(database: Database) -> Executable:
    now = database.now()
    due = func.coalesce(bindparam("place", type_=Double), now)
    insert = database.upsert(queue).values(due=due, enqueued_at=now, dirty=True, tries=0)
    new, old = insert.excluded, queue.c
    # Background work does not cut a back-off short, and gives a dead letter one try only.
    backing_off = new.background & (old.tries > 0) & old.due.is_not(None)
    background_tries = case((old.due.is_(None), MAX_TRIES - 1), else_=old.tries)
    is_background = new.background & (old.background | old.due.is_(None))
    # A place among background keys is not one among events.
    asked = case((is_background, new.due), else_=new.enqueued_at)
    is_earlier = (old.due < asked) & (is_background | ~old.background)
    keeps_its_time = old.token.is_not(None) | is_earlier | backing_off
    is_newer = old.expected_at.is_(None) | (new.expected_at > old.expected_at)
    # Two versions of one second cannot be put in order, so no read counts as the later.
    is_tied = (new.expected_at == old.expected_at) & (new.expected_state != old.expected_state)
    # A key that has run may have changed the pull request since the first step read it.
    has_not_run = old.token.is_(None) & old.pull_read.is_not(None)
    return insert.on_conflict_do_update(
        index_elements=[old.key],
        set_={
            "due": case((keeps_its_time, old.due), else_=asked),
            "enqueued_at": case(
                (old.dirty & ~old.background, old.enqueued_at), else_=new.enqueued_at
            ),
            "causes": case(
                (~old.dirty & old.error.is_(None), new.causes),
                (func.length(old.causes) < _MAX_CAUSES_LENGTH, old.causes + new.causes),
                else_=old.causes,
            ),
            "expected_at": case((is_newer, new.expected_at), else_=old.expected_at),
            "expected_state": case(
                (is_newer, new.expected_state), (is_tied, ""), else_=old.expected_state
            ),
            "pull_read": case((has_not_run, new.pull_read), else_=None),
            "dirty": True,
            "background": is_background,
            "tries": case((new.background, background_tries), else_=0),
            "delivery": new.delivery,
            "installation": case((new.installation > 0, new.installation), else_=old.installation),
        },
    )
