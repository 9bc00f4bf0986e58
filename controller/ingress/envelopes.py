"""Unwraps what GitHub and the relays send into one form: a CloudEvent that holds the webhook."""

import base64
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs

from cloudevents.core.base import BaseCloudEvent
from cloudevents.core.bindings.http import HTTPMessage, from_http_event
from cloudevents.core.exceptions import BaseCloudEventException
from cloudevents.core.v1.event import CloudEvent
from pydantic_core import from_json

TYPE_PREFIX = "dev.pullwarden.github."
_EVENTARC = "google.cloud.pubsub.topic.v1.messagePublished"
_MAX_ID_LENGTH = 200


class Malformed(Exception):
    """The sender is authentic, but this message can never be understood."""


def from_webhook(headers: Mapping[str, str], body: bytes) -> CloudEvent:
    name, delivery = headers.get("X-GitHub-Event"), headers.get("X-GitHub-Delivery")
    if not name or not delivery:
        raise Malformed("X-GitHub-Event and X-GitHub-Delivery are required")
    if headers.get("Content-Type", "").lower().startswith("application/x-www-form-urlencoded"):
        try:
            body = parse_qs(body.decode(), max_num_fields=10)["payload"][0].encode()
        except (KeyError, ValueError):
            raise Malformed("a form body needs one `payload` field") from None
    return _github_event(name, delivery, _json_object(body))


def from_relay(headers: Mapping[str, str], body: bytes) -> CloudEvent | None:
    """None for a well-formed event that is not about GitHub."""
    event = _cloud_event(headers, body)
    kind = event.get_type()
    if kind == _EVENTARC:
        event = _pubsub_message(_data(event))
        kind = event.get_type()
    if kind.startswith("dev.chainguard.github."):
        return _github_event(kind.rpartition(".")[2], event.get_id(), _data(event).get("body"))
    if kind.startswith(("dev.knative.source.github.", TYPE_PREFIX)):
        return _github_event(kind.rpartition(".")[2], event.get_id(), _data(event))
    return None


def _github_event(name: str, delivery: str, payload: object) -> CloudEvent:
    if not isinstance(payload, dict):
        raise Malformed("the event holds no webhook payload")
    if len(delivery) > _MAX_ID_LENGTH or not delivery.isprintable():
        raise Malformed(f"an id has at most {_MAX_ID_LENGTH} printable characters")
    return CloudEvent({"type": TYPE_PREFIX + name, "source": "github", "id": delivery}, payload)


def _cloud_event(headers: Mapping[str, str], body: bytes, *, unwrap: bool = True) -> BaseCloudEvent:
    # Chainguard's broker sends an empty `ce-subject`, which the SDK refuses.
    attributes = {name.lower(): value for name, value in headers.items() if value}
    if any(name.startswith("ce-") for name in attributes):
        event_id = attributes.get("ce-id")
    else:
        structured = _json_object(body)
        if unwrap and "message" in structured and "specversion" not in structured:
            return _pubsub_message(structured)
        event_id = structured.get("id")
    # The SDK would invent one, and a redelivery could then not be told from a new request.
    if not event_id:
        raise Malformed("a CloudEvent needs an id")
    try:
        return from_http_event(HTTPMessage(attributes, body))
    except (
        BaseCloudEventException,
        ValueError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        raise Malformed(f"not a CloudEvent ({type(error).__name__})") from None


def _pubsub_message(push: dict[str, Any]) -> BaseCloudEvent:
    try:
        message = push["message"]
        attributes = {name: str(value) for name, value in (message.get("attributes") or {}).items()}
        body = base64.b64decode(message.get("data", ""))
    except (KeyError, TypeError, AttributeError, ValueError):
        raise Malformed("not a Pub/Sub push message") from None
    return _cloud_event(attributes, body, unwrap=False)


def _data(event: BaseCloudEvent) -> dict[str, Any]:
    data = event.get_data()
    if isinstance(data, str | bytes):  # From `data_base64`, or JSON that the SDK could not read.
        return _json_object(data)
    if not isinstance(data, dict):
        raise Malformed("the event's data is not a JSON object")
    return data


def _json_object(text: str | bytes) -> dict[str, Any]:
    try:
        parsed = from_json(text, allow_inf_nan=False)  # Refuses nesting past 200 levels.
    except (ValueError, TypeError) as error:
        raise Malformed(f"not JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise Malformed("not a JSON object")
    return parsed
