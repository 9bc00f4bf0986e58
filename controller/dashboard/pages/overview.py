"""The first page: what needs a person, and how the work is going."""

import math

from controller.dashboard.page import Page, PageRequest, duration
from controller.store import notes
from controller.store.tallies import REVIEWS
from controller.telemetry import metrics

_DAYS = 30
_URGENT_SHOWN = 5


def show(request: PageRequest) -> Page:
    clients, today = request.clients, request.today()
    store, buckets = clients.store, _event_to_check_buckets()
    backlogs = store.overview.backlogs()
    values = {
        "held_count": store.held.count(),
        "urgent": store.held.listed(limit=_URGENT_SHOWN),
        "reviews": store.tallies.by_key(REVIEWS, today - _DAYS + 1),
        "days": _DAYS,
        "backlogs": backlogs,
        "dead": sum(backlog.dead for backlog in backlogs.values()),
        "paused": store.overview.paused(),
        "missing_models": sorted(store.notes.under(notes.MISSING_MODEL)),
        "swept": store.notes.get(notes.SWEPT),
        "open_pulls": store.overview.open_pull_count(),
        "spent": store.spend.on(today),
        "events": int(buckets[math.inf]),
        "median": _quantile(buckets, 0.5),
        "slow": _quantile(buckets, 0.95),
        "quota": clients.github.quotas.lowest_share(),
    }
    return Page("overview.html", values)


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
