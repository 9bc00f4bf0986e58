"""Sends a CloudEvent for each new held item and budget warning."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import requests
from cloudevents.core.bindings.http import to_binary_event
from cloudevents.core.v1.event import CloudEvent

from controller.domain.errors import Transient
from controller.domain.work import Lease, NotifyKey, Result
from controller.network.fetch import stream
from controller.store.held import HeldItem
from controller.store.store import Store

DEADLINE_SECONDS = 10
HELD_EVENT = "dev.pullwarden.review.held"
BUDGET_EVENT = "dev.pullwarden.budget.warning"


@dataclass(frozen=True)
class Notifier:
    store: Store
    url: Callable[[], str] | None

    def run(self, lease: Lease) -> Result:
        key = lease.work.key
        assert isinstance(key, NotifyKey)
        if self.url and (event := self._event_about(key.id)):
            _send(self.url(), event)
        return Result()

    def _event_about(self, name: str) -> CloudEvent | None:
        if (item := self.store.held.get(name)) and not item.hold.resolution:
            return _held_event(item)
        if warning := self.store.monthly.warning(name):
            return _event(BUDGET_EVENT, name, f"{warning.scope}:{warning.name}", warning.as_json())
        return None


def _held_event(item: HeldItem) -> CloudEvent:
    """It says where to look, and not what is there."""
    subject, hold = f"{item.repository}#{item.number}", item.hold
    data = {
        "id": hold.id,
        "repository": item.repository,
        "number": item.number,
        "url": item.url,
        "reason": hold.reason,
        "text": f"The review of {subject} awaits a maintainer.",
    }
    return _event(HELD_EVENT, hold.id, subject, data)


def _event(kind: str, name: str, subject: str, data: Mapping[str, object]) -> CloudEvent:
    # The item's id is the event's, so a receiver can drop one that a retry has doubled.
    attributes = {"type": kind, "source": "pullwarden", "id": name, "subject": subject}
    return CloudEvent(attributes | {"datacontenttype": "application/json"}, dict(data))


def _send(url: str, event: CloudEvent) -> None:
    message = to_binary_event(event)
    try:
        with stream(
            "POST",
            url,
            DEADLINE_SECONDS,
            data=message.body,
            headers=message.headers,
            allow_redirects=False,
        ) as response:
            status = response.status_code  # The body says nothing that we need.
    except requests.RequestException as error:  # Its message would hold the URL, a secret.
        raise Transient(f"no reply from NOTIFY_URL ({type(error).__name__})") from None
    if status >= 300:
        raise Transient(f"NOTIFY_URL answered {status}")
