"""Unwraps what GitHub and the relays send into one form: a CloudEvent that holds the webhook."""

import base64
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs

from cloudevents.core.base import BaseCloudEvent
from cloudevents.core.bindings.http import HTTPMessage, from_binary, from_structured
from cloudevents.core.exceptions import BaseCloudEventException
from cloudevents.core.formats.json import JSONFormat
from cloudevents.core.v1.event import CloudEvent
from pydantic_core import from_json, to_json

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


class _DataUnread(JSONFormat):
    """Leaves a binary event's data to `_json_object`, which is stricter than the SDK's parser."""

    def read_data(self, body: bytes, datacontenttype: str | None) -> bytes:
        return body


def _cloud_event(headers: Mapping[str, str], body: bytes, *, unwrap: bool = True) -> BaseCloudEvent:
    headers = _without_unset({name.lower(): value for name, value in headers.items()})
    if _is_binary(headers):
        event_id, read = headers.get("ce-id"), from_binary
    else:
        structured = _without_unset(_json_object(body))
        if unwrap and "message" in structured and "specversion" not in structured:
            return _pubsub_message(structured)
        event_id, read, body = structured.get("id"), from_structured, to_json(structured)
    # The SDK would invent one, and a redelivery could then not be told from a new request.
    if not event_id:
        raise Malformed("a CloudEvent needs an id")
    try:
        return read(HTTPMessage(headers, body), _DataUnread())
    except (BaseCloudEventException, ValueError, TypeError, AttributeError, OverflowError) as error:
        raise Malformed(f"not a CloudEvent ({type(error).__name__})") from None


def _is_binary(headers: Mapping[str, str]) -> bool:
    """A structured event may repeat its attributes as headers, which would mislead the SDK."""
    declared = headers.get("content-type", "").lower().startswith("application/cloudevents")
    return not declared and any(name.startswith("ce-") for name in headers)


def _without_unset(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The SDK refuses the null that the JSON format allows, and Chainguard's empty subject."""
    return {name: value for name, value in attributes.items() if value not in (None, "")}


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
    if isinstance(data, str | bytes):  # A binary event's body, or `data_base64`.
        return _json_object(data)
    if not isinstance(data, dict):
        raise Malformed("the event's data is not a JSON object")
    return data


def _json_object(text: str | bytes) -> dict[str, Any]:
    try:
        # It refuses nesting past 200 levels.
        parsed = from_json(text, allow_inf_nan=False, cache_strings="keys")
    except (ValueError, TypeError) as error:
        raise Malformed(f"not JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise Malformed("not a JSON object")
    return parsed
