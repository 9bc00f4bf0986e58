import asyncio
import hmac
import io
import json
import sqlite3
from contextlib import closing
from urllib.parse import urlencode

import pytest

from tests.harness.requirements import npm_package
from tests.standins.github import Delivery
from tests.standins.github.webhooks import SECRET


async def post(client, body, event="pull_request", secret=SECRET, **headers):
    signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
    sent = {
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": "d-1",
        "X-Hub-Signature-256": f"sha256={signature}",
        "Content-Type": "application/json",
    }
    response = await client.post("/webhooks/github", data=io.BytesIO(body), headers=sent | headers)
    return response.status


async def send(client, delivery):
    response = await client.post("/webhooks/github", data=delivery.body, headers=delivery.headers)
    return response.status


async def test_json_and_form_bodies_end_in_a_check(client, warden, pr, opened):
    form = urlencode({"payload": opened.body}).encode()
    assert await post(client, form, **{"Content-Type": "application/x-www-form-urlencoded"}) == 202
    assert len(warden.settle()) == 1
    assert await send(client, opened) == 202
    assert len(warden.settle()) == 1
    assert pr.check().conclusion == "success"


@pytest.mark.parametrize("signature", ["", "sha256=00", "sha1=00", "sha256=é"])
async def test_a_bad_signature_is_refused_before_the_body_is_parsed(client, warden, signature):
    assert await post(client, b"{not json", **{"X-Hub-Signature-256": signature}) == 401


async def test_another_secrets_signature_stores_nothing(client, warden, opened):
    assert await post(client, opened.body, secret="another") == 401
    assert warden.settle() == []


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{not json",
        b"[]",
        b"\xff",
        b'{"a":' * 100_000,
        b'{"a":' * 300 + b"1" + b"}" * 300,
        b'{"action": "opened"}',
        b'{"action": "opened", "pull_request": {"number": 1}, "repository": {"full_name": "a/.."}}',
    ],
    ids=lambda body: repr(body[-20:]),
)
async def test_a_malformed_body_gets_400(client, body):
    assert await post(client, body) == 400


async def test_the_size_limit_is_25_megabytes(client):
    limit = 25 * 1024 * 1024
    assert await post(client, b"{}".ljust(limit)) == 202
    assert await post(client, b"{}".ljust(limit + 1)) == 413


async def test_a_store_that_is_down_gets_503(client, warden, opened, tmp_path):
    with closing(sqlite3.connect(tmp_path / "pullwarden.db")) as other:
        other.execute("ALTER TABLE queue RENAME TO away")
        assert await send(client, opened) == 503
        assert [(await client.get(path)).status for path in ("/healthz", "/readyz")] == [200, 503]
        other.execute("ALTER TABLE away RENAME TO queue")
    assert (await send(client, opened), (await client.get("/readyz")).status) == (202, 200)


async def test_events_that_need_no_work_cause_no_request(client, warden, github, repo, pr, opened):
    warden.deliver([opened])
    warden.work()
    repo.commit({"a": "b"})
    pr.comment("Thanks")
    foreign = repo.foreign_check(pr.head_sha, "pullwarden/validate")
    repo.announce_check(foreign, "rerequested", "alice")
    before, deliveries = len(github.requests), github.take_deliveries()
    deliveries += [Delivery("d", "ping", {}), *[deliveries[-2]] * 800]
    assert {await send(client, delivery) for delivery in deliveries} == {202}
    assert (warden.settle(), len(github.requests)) == ([], before)


async def test_every_acknowledged_event_of_a_burst_is_stored(client, warden, opened):
    def numbered(number):
        return Delivery(
            f"d-{number}", opened.event, opened.payload | {"pull_request": {"number": number}}
        )

    statuses = await asyncio.gather(*(send(client, numbered(n)) for n in range(1, 201)))
    assert set(statuses) == {202}
    assert len(list(iter(lambda: warden.store.queue.claim("validate"), None))) == 200


async def test_every_payload_that_github_has_recorded_gets_202(client):
    index = npm_package("@octokit/webhooks-examples") / "api.github.com" / "index.json"
    examples = [
        (kind["name"], it) for kind in json.loads(index.read_text()) for it in kind["examples"]
    ]
    refused = [
        (name, example.get("action"))
        for name, example in examples
        if await send(client, Delivery("d", name, example)) != 202
    ]
    assert (refused, len(examples) > 300) == ([], True)
