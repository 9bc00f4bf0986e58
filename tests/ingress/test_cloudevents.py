import base64
import json

import pytest

from .conftest import RELAY_TOKEN

CHAINGUARD = "dev.chainguard.github.pull_request"
KNATIVE = "dev.knative.source.github.pull_request"


def attributes(kind):
    return {"specversion": "1.0", "id": "d-1", "source": "relay", "type": kind}


def binary(kind, data, **extra):
    headers = {f"ce-{name}": value for name, value in (attributes(kind) | extra).items()}
    return headers | {"content-type": "application/json"}, json.dumps(data)


def structured(kind, **data):
    return {"content-type": "application/cloudevents+json"}, json.dumps(attributes(kind) | data)


def also_in_headers(headers, body):
    return binary(json.loads(body)["type"], None)[0] | headers, body


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def pubsub(headers, body):
    message = {"data": encoded(body), "attributes": headers, "messageId": "1"}
    return {"message": message, "subscription": "projects/p/subscriptions/s"}


def wrapped(payload):
    return {"when": "2026-12-01T09:00:00Z", "headers": {"event": "pull_request"}, "body": payload}


ENVELOPES = {
    "chainguard binary": lambda it: binary(CHAINGUARD, wrapped(it), subject=""),
    "chainguard structured": lambda it: structured(CHAINGUARD, data=wrapped(it)),
    "structured with nulls": lambda it: structured(
        KNATIVE, data=it, **dict.fromkeys(["subject", "time", "data_base64", "extension"])
    ),
    "structured with headers too": lambda it: also_in_headers(*structured(KNATIVE, data=it)),
    "knative binary": lambda it: binary(KNATIVE, it, subject="1"),
    "knative base64": lambda it: structured(KNATIVE, data_base64=encoded(json.dumps(it))),
    "pubsub binary": lambda it: ({}, json.dumps(pubsub(*binary(CHAINGUARD, wrapped(it))))),
    "pubsub structured": lambda it: ({}, json.dumps(pubsub(*structured(KNATIVE, data=it)))),
    "eventarc": lambda it: binary(
        "google.cloud.pubsub.topic.v1.messagePublished", pubsub(*binary(KNATIVE, it))
    ),
}


async def post(client, headers, body, token=RELAY_TOKEN):
    headers = {"Authorization": f"Bearer {token}", **headers}
    return (await client.post("/cloudevents", data=body, headers=headers)).status


@pytest.mark.parametrize("envelope", ENVELOPES)
async def test_each_envelope_ends_in_a_check(client, warden, pr, opened, envelope):
    assert await post(client, *ENVELOPES[envelope](opened.payload)) == 202
    warden.settle()
    assert pr.check().conclusion == "success"


@pytest.mark.parametrize("token", ["", "wrong", RELAY_TOKEN + "x"])
async def test_a_bad_token_stores_nothing(client, warden, opened, token):
    assert await post(client, *binary(KNATIVE, opened.payload), token=token) == 401
    assert warden.settle() == []


async def test_an_event_about_something_else_is_acknowledged(client, warden):
    assert await post(client, binary("com.example.ping", None)[0], "not json") == 202
    assert warden.settle() == []


@pytest.mark.parametrize(
    "message",
    [
        (binary(KNATIVE, {})[0], "{not json"),
        (binary(KNATIVE, {})[0], "[" * 100_000),
        binary(KNATIVE, {}, id=""),
        binary(KNATIVE, {}, time="noon"),
        binary(KNATIVE, {}, time="9999-12-31T24:00:00Z"),
        binary(KNATIVE, {"a": json.loads("[" * 300 + "]" * 300)}),
        binary(KNATIVE, {"a": "\ud800"}),
        binary(CHAINGUARD, {"body": 7}),
        structured(7),
        structured(KNATIVE, specversion=[]),
        ({}, "[{}]"),
        ({}, '{"message": 7}'),
        ({}, '{"message": {"data": "a"}}'),
    ],
    ids=range(13),
)
async def test_a_malformed_event_gets_400(client, message):
    assert await post(client, *message) == 400
