"""What operators ask of the store. None of it needs GitHub or a model."""

import getpass
import re
import time
from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from controller.app import wiring
from controller.app.settings import Settings
from controller.domain.budget import BudgetWarning, Month, day_of
from controller.domain.decision import Decision, TooLate
from controller.domain.errors import InvalidConfiguration
from controller.domain.health import Health
from controller.domain.markdown import printable
from controller.domain.pause import Pause, one_line, parse_pattern
from controller.domain.statement import Statement
from controller.domain.work import REPOSITORY_PATTERN, PullKey
from controller.store import notes
from controller.store.audit import Story, story_of
from controller.store.dead_letters import DeadLetter
from controller.store.disk import DiskUsage
from controller.store.forget import Erasure, Scope
from controller.store.health import current_health
from controller.store.held import HeldItem
from controller.store.lessons import Proposal
from controller.store.overview import Backlog, SetAside
from controller.store.previews import Forecast
from controller.store.store import Store

_SET_ASIDE_SHOWN = 50


@dataclass(frozen=True)
class Status:
    health: Health
    backlogs: dict[str, Backlog]
    rate_limited: dict[int, float]  # The seconds that each installation has to wait.
    pauses: list[Pause]
    suspended_policies: list[str]
    forecasts: list[Forecast]
    open_pulls: int
    spent_today: int
    budget_warnings: list[BudgetWarning]
    last_sweep: float | None
    missing_models: list[str]
    disk: DiskUsage


def status() -> Status:
    with _store() as store:
        store.disk.check_writable()
        return Status(
            health=current_health(store),
            backlogs=store.overview.backlogs(),
            rate_limited=store.overview.paused(),
            pauses=store.pauses.all(),
            suspended_policies=sorted(store.notes.under(notes.SUSPENDED)),
            forecasts=Forecast.of_each_check(store.previews.current()),
            open_pulls=store.overview.open_pull_count(),
            spent_today=store.spend.on(day_of(time.time())),
            budget_warnings=store.monthly.warnings_for(Month.of(store.database.time())),
            last_sweep=store.notes.get(notes.SWEPT),
            missing_models=sorted(store.notes.under(notes.MISSING_MODEL)),
            disk=store.disk.usage(),
        )


def spend(by: str, month: str | None) -> tuple[Statement, list[BudgetWarning]]:
    asked = None if month is None else Month.parse(month)
    with _store() as store:
        shown = asked or Month.of(store.database.time())
        return store.spend.statement(by, shown), store.monthly.warnings_for(shown)


def pause(pattern: str, reason: str, by: str) -> tuple[Pause, int]:
    """Also returns how many of the repositories that we know it covers."""
    made = Pause.of(pattern, one_line(by) or getpass.getuser(), reason, time.time())
    with _store() as store:
        store.pauses.pause(made)
        return made, sum(map(made.covers, store.inventory.repository_names()))


def resume(pattern: str, by: str) -> tuple[list[Pause], list[Pause]]:
    """The pauses that were lifted, and those that remain."""
    with _store() as store:
        lifted = store.pauses.resume(parse_pattern(pattern), one_line(by) or getpass.getuser())
        return lifted, store.pauses.all()


def to_forget(repository: str) -> tuple[Scope, list[int]]:
    """The repository with this name or id, and the ids of any that had the name before it."""
    text = repository.strip().casefold()
    typed = re.fullmatch(
        rf"(?:https?://[^/]+/)?({REPOSITORY_PATTERN})/?|([1-9][0-9]{{0,17}})", text
    )
    if typed is None:
        raise InvalidConfiguration(f"{repository!r} is not OWNER/REPO; name exactly one repository")
    with _store() as store:
        ids = [int(typed[2])] if typed[2] else store.erasures.holders(typed[1].removesuffix(".git"))
        if not ids or (scope := store.erasures.scope(ids[0])) is None:
            raise InvalidConfiguration(
                f"this database has no record of {text}; check the name and DATABASE_URL"
            )
    return scope, ids[1:]


def forget(scope: Scope, by: str) -> Erasure:
    settings = Settings.load()
    with closing(wiring.open_store(settings)) as store:
        erasure = store.erasures.forget(scope, one_line(by) or getpass.getuser())
        with suppress(OSError):  # This machine may have a cache too, and no server to tend it.
            wiring.build_evictor(settings, store).evict()
    return erasure


def failed_work() -> tuple[list[DeadLetter], list[SetAside]]:
    with _store() as store:
        return store.dead_letters.listed(), store.overview.set_aside(_SET_ASIDE_SHOWN)


def retry(keys: list[str]) -> int:
    """Enqueues these dead letters, or all if none is named, and returns how many."""
    with _store() as store:
        letters, wanted = store.dead_letters, [key.strip().casefold() for key in keys]
        dead = {letter.key for letter in letters.listed()}
        if alive := [_why_alive(store, key) for key in wanted if key not in dead]:
            raise InvalidConfiguration(
                f"nothing was retried: {'; '.join(alive)}. `pullwarden queue` lists what can be"
            )
        return len(letters.retry(getpass.getuser(), wanted or None))


def _why_alive(store: Store, key: str) -> str:
    if (earlier := store.dead_letters.last_retry(printable(key))) is None:
        return f"{key} is not a dead letter"
    when = f"{datetime.fromtimestamp(earlier.at, UTC):%Y-%m-%d %H:%M} UTC"
    return f"{earlier.by or 'an operator'} already retried {key}, at {when}"


def explain(key: PullKey, with_transcripts: bool) -> tuple[Story, dict[str, str | None] | None]:
    """The story and, if asked for, its transcripts by digest. An expired one is None."""
    with _store() as store:
        story = story_of(store.audit, key.repository, key.number)
        if story is None:
            raise InvalidConfiguration(f"this database has no record of {key}; check DATABASE_URL")
        names = (row.details["transcript"] for row in story.timeline if "transcript" in row.details)
        return story, {it: store.audit.transcript(it) for it in names} if with_transcripts else None


def held_items() -> list[HeldItem]:
    with _store() as store:
        return store.held.listed()


def held_item(name: str) -> tuple[HeldItem, str]:
    """Also returns what delays its decision, if anything does."""
    with _store() as store:
        item = _find_held(store, name)
        return item, store.held.delay(item)


def publish(name: str, findings: list[str], reason: str) -> Decision:
    """Publishes these findings, or all if none is named."""
    with _store() as store:
        item = _find_held(store, name)
        named = [it.strip().casefold() for it in findings]
        chosen = named or [it.id for it in item.hold.open_findings]
        if not chosen and item.awaits_decision:
            raise InvalidConfiguration("this item has no findings to publish; dismiss it instead")
        return _decide(store, item, chosen, reason)


def dismiss(name: str, reason: str) -> Decision:
    with _store() as store:
        return _decide(store, _find_held(store, name), [], reason)


def _decide(store: Store, item: HeldItem, chosen: list[str], reason: str) -> Decision:
    try:
        return store.held.decide(item.hold.id, chosen, reason, getpass.getuser(), may_slip=False)
    except TooLate as error:
        later = store.held.successor(item) if item.hold.resolution else None
        way_on = f"`pullwarden held show {(later or item).hold.id}` shows how things stand"
        raise TooLate(f"your decision was not taken: {error}; {way_on}") from None


def _find_held(store: Store, name: str) -> HeldItem:
    if item := store.held.get(name.strip().casefold()):
        return item
    raise InvalidConfiguration(f"nothing is held as {name}; `pullwarden held` lists what is")


def lessons(repository: str) -> list[Proposal]:
    with _store() as store:
        if not (holders := store.erasures.holders(repository)):
            raise InvalidConfiguration(
                f"this database has no record of {repository}; check the name and DATABASE_URL"
            )
        return store.lessons.of(holders[0])


def _store() -> AbstractContextManager[Store]:
    return closing(wiring.open_store(Settings.load()))
