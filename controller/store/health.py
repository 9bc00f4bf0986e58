"""Gathers the evidence for the verdict on health. It needs nothing but the database."""

from collections.abc import Collection, Sequence

from sqlalchemy import ColumnElement, Connection, case, func, select

from controller.domain import health
from controller.domain.health import Evidence, Health, Keys
from controller.store import notes
from controller.store.database import StoreUnavailable
from controller.store.names import current_names
from controller.store.schema import installations, open_pulls, queue
from controller.store.store import Store


def current_health(store: Store) -> Health:
    now, failures, steps = store.database.time(), store.failures.all(), store.overview.steps
    limited = select(installations.c.id, installations.c.paused_until)
    # A key does not wait for a worker while its installation is rate-limited.
    free_at = installations.c.paused_until
    ready_at = case((free_at > queue.c.due, free_at), else_=queue.c.due)
    is_stalled = ~queue.c.background & (ready_at < now - health.STALLED_SECONDS)
    is_retrying = queue.c.due.is_not(None) & (queue.c.failures >= health.RETRYING_TRIES)
    failing_since = func.coalesce(queue.c.failing_since, queue.c.enqueued_at)
    with store.database.read() as connection:
        rate_limits = dict(connection.execute(limited.where(free_at > now)).all())
        dead = _keys(connection, steps, queue.c.due.is_(None), failing_since)
        stalled = _keys(connection, steps, is_stalled, ready_at)
        retrying = _keys(connection, steps, is_retrying, failing_since)
        subjects = [it.subject for it in failures]
        concerned = {*rate_limits, *(it.installation for it in subjects)}
        concerned |= {it.installation for it in (*dead, *stalled, *retrying)}
        organisations = _organisations(connection, concerned - {0})
        names = current_names(connection, {it.repository_id for it in subjects} - {0})
    return health.assess(
        Evidence(
            now,
            failures=failures,
            rate_limits=rate_limits,
            missing_models=store.notes.under(notes.MISSING_MODEL),
            dead=dead,
            stalled=stalled,
            retrying=retrying,
            budget_warnings=store.monthly.warnings_since(now - health.BUDGET_WARNING_SECONDS),
            pauses=store.pauses.all(),
            suspended_policies=store.notes.under(notes.SUSPENDED),
            disk_warning=store.disk.usage().warning,
            write_error=_write_error(store),
            organisations=organisations,
            repositories=names,
        )
    )


def _keys(
    connection: Connection,
    steps: Sequence[str],
    which: ColumnElement[bool],
    since: ColumnElement[float],
) -> list[Keys]:
    query = (
        select(queue.c.step, queue.c.installation, func.count(), func.min(since))
        .outerjoin(installations, installations.c.id == queue.c.installation)
        .where(which, queue.c.step.in_(steps))
        .group_by(queue.c.step, queue.c.installation)
    )
    return [Keys(*row) for row in connection.execute(query)]


def _organisations(connection: Connection, wanted: Collection[int]) -> dict[int, str]:
    """The sweep learns each one's name. Until it has, any of its repositories' names will do."""
    sources = (
        (installations.c.id, installations.c.account, installations.c.account.is_not(None)),
        (open_pulls.c.installation, open_pulls.c.repository, open_pulls.c.repository != ""),
        (queue.c.installation, queue.c.key, queue.c.key.contains("#")),
    )
    found: dict[int, str] = {}
    for installation, name, is_named in sources:
        if unnamed := [it for it in wanted if it not in found]:
            query = select(installation, func.min(name)).where(installation.in_(unnamed), is_named)
            rows = connection.execute(query.group_by(installation))
            found |= {it: text.partition("/")[0] for it, text in rows}
    return found


def _write_error(store: Store) -> str:
    """A database that takes no writes has no new failures in it, and must not look healthy."""
    try:
        store.disk.check_writable()
    except StoreUnavailable as error:
        return str(error)
    return ""
