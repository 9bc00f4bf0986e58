"""The first page: the verdict on health, how the work is going, and pausing it."""

import math
from dataclasses import replace
from http import HTTPStatus

from yarl import URL

from controller.dashboard.page import Page, PageRequest, Redirect, bad_input
from controller.dashboard.pages.held import just_decided
from controller.domain.errors import InvalidConfiguration
from controller.domain.pause import MAX_REASON, Pause, parse_pattern
from controller.domain.text import duration
from controller.store import notes
from controller.store.health import current_health
from controller.store.tallies import REVIEWS
from controller.telemetry import metrics

_DAYS = 30
_URGENT_SHOWN = 5
_OUTCOMES = ("paused", "already-paused", "resumed", "already-resumed")


def show(request: PageRequest) -> Page:
    clients, today = request.clients, request.today()
    store, buckets = clients.store, _event_to_check_buckets()
    outcome, pattern = request.choice("outcome", _OUTCOMES), request.text("pattern")
    pauses = store.pauses.all()
    concerned = next((it for it in pauses if it.pattern == pattern), None)
    values = {
        "health": current_health(store),
        "pauses": pauses,
        "outcome": outcome,
        "concerned": concerned,
        "covered": concerned and sum(map(concerned.covers, store.inventory.repository_names())),
        "typed": request.form,
        "refusal": "",
        "max_reason": MAX_REASON,
        "held_count": store.held.count(),
        "urgent": store.held.listed(limit=_URGENT_SHOWN),
        "reviews": store.tallies.by_key(REVIEWS, today - _DAYS + 1),
        "days": _DAYS,
        "backlogs": store.overview.backlogs(),
        "swept": store.notes.get(notes.SWEPT),
        "open_pulls": store.overview.open_pull_count(),
        "spent": store.spend.on(today),
        "events": int(buckets[math.inf]),
        "median": _quantile(buckets, 0.5),
        "slow": _quantile(buckets, 0.95),
        "quota": clients.github.quotas.lowest_share(),
    }
    return Page("overview.html", values | just_decided(request))


def pause(request: PageRequest) -> Page | Redirect:
    pattern, reason = (request.form.get(name, "") for name in ("pattern", "reason"))
    try:
        made = Pause.of(pattern, request.viewer.name, reason, request.clients.clock())
    except InvalidConfiguration as error:
        page = show(request)
        values = {**page.values, "refusal": str(error)}
        return replace(page, values=values, status=HTTPStatus.BAD_REQUEST)
    is_new = request.store.pauses.pause_unless_paused(made)
    return _back("paused" if is_new else "already-paused", made.pattern)


def resume(request: PageRequest) -> Redirect:
    """The form names the pause by its time too, so that a stale page cannot lift a later one."""
    try:
        pattern = parse_pattern(request.form.get("pattern", ""))
        at = float(request.form.get("at", ""))
    except (InvalidConfiguration, ValueError):
        raise bad_input("That form names no pause. Use a Resume button on the overview.") from None
    is_lifted = request.store.pauses.resume_exactly(pattern, at, request.viewer.name)
    return _back("resumed" if is_lifted else "already-resumed", pattern)


def _back(outcome: str, pattern: str) -> Redirect:
    return Redirect(str(URL("/").with_query(outcome=outcome, pattern=pattern)))


def _event_to_check_buckets() -> dict[float, float]:
    """How many events took no longer than each bound."""
    [histogram] = metrics.EVENT_TO_CHECK.collect()
    return {float(it.labels["le"]): it.value for it in histogram.samples if "le" in it.labels}


def _quantile(buckets: dict[float, float], share: float) -> str:
    """A histogram knows only the bucket, so this gives its bound and claims no more."""
    bound = min(bound for bound, seen in buckets.items() if seen >= share * buckets[math.inf])
    if math.isinf(bound):
        return f"> {duration(sorted(buckets)[-2])}"
    return f"≤ {duration(bound)}"
