"""Each peer drips or stays silent, under a deadline that the test has shortened."""

import asyncio
import base64
import hashlib
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from kubernetes.client import Configuration
from prometheus_client import REGISTRY

from controller.domain.ci import NoLog
from controller.domain.errors import Transient
from controller.domain.lazy import lazy_property
from controller.github import app, connection, log_storage, octo_sts
from controller.github.credentials import AppCredentials
from controller.github.transport import Transport
from controller.ingress import jetstream, oidc
from controller.kube import api as kube
from controller.network import turns
from controller.reconcile import notify
from controller.reconcile.pool import Pool
from controller.reconcile.worker import Ending
from controller.sandbox.kubernetes.api import Api, Stopped
from controller.sandbox.run import Output
from tests.harness.process import eventually
from tests.harness.scripts import GOOD_BODY, GOOD_TITLE
from tests.harness.slow import SHORT, every_pace, serving
from tests.standins.issuers import Issuer, OctoSts
from tests.standins.loopback import DRIPPING_BODY, DRIPPING_HEAD, SILENT, Response

TOKEN = {"token": "x" * 100, "items": []}


@contextmanager
def held_up(server, call):
    """Runs `call` on another thread, and holds up its first request until the block ends."""
    arrived, released, respond = threading.Event(), threading.Event(), server.respond

    def hold(request):
        server.respond = respond
        arrived.set()
        released.wait()
        return respond(request)

    server.respond = hold
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(call)
        try:
            assert arrived.wait(30)
            yield
            assert not running.done(), "the block waited for the slow request to end"
        finally:
            released.set()


@every_pace
def test_a_write_that_timed_out_is_not_made_twice(warden, github, repo, monkeypatch, pace):
    pr = repo.open_pull(GOOD_TITLE, GOOD_BODY)
    github.slow("POST", "/check-runs", pace)
    with monkeypatch.context() as patch:
        send = connection.Connection.request

        def shortened(self, method, path, *rest):
            is_chosen = method == "POST" and path.endswith("/check-runs")
            patch.setattr(connection, "DEADLINE_SECONDS", SHORT if is_chosen else 30)
            send(self, method, path, *rest)

        patch.setattr(connection.Connection, "request", shortened)
        [outcome, *_] = warden.settle()
    assert outcome.ending is Ending.RETRYING and "Timeout" in outcome.error
    eventually(lambda: repo.runs)
    warden.wait(60)
    warden.assert_at_rest()
    assert (len(repo.runs), pr.check().conclusion) == (1, "success")


def test_githubs_reply_is_bounded_and_must_be_whole(monkeypatch):
    monkeypatch.setattr(connection, "MAX_REPLY_BYTES", 50)
    with serving(Response(200, TOKEN)) as url, pytest.raises(Transient, match="TooLarge"):
        Transport(url, time.time).send("GET", "/zen", "token")
    cut_short = Response(200, b"ff\r\n[]", {"Transfer-Encoding": "chunked", "Connection": "close"})
    with serving(cut_short) as url, pytest.raises(Transient, match="ProtocolError"):
        Transport(url, time.time).send("GET", "/zen", "token")


def test_one_slow_token_does_not_stop_the_installation(github, clock, monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0.01)
    transport = Transport(github.url, clock)
    credentials = AppCredentials(transport, github.app_id, lambda: github.private_key, clock)
    with held_up(github.server, lambda: credentials.installation_token(1)):
        assert credentials.installation_token(1).value


def test_nor_does_one_from_octo_sts(github, repo, clock, monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0.01)
    with OctoSts(github) as sts:
        given = sts.url, sts.identity, lambda: sts.oidc_token, clock, github.url
        credentials = octo_sts.OctoStsCredentials(*given)
        with held_up(sts._server, lambda: credentials.token("acme/api", 0)):
            assert credentials.token("acme/api", 0).value


def test_workers_that_need_a_token_together_mint_one(github, clock, monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 30)
    transport, github.latency = Transport(github.url, clock), 0.05
    credentials = AppCredentials(transport, github.app_id, lambda: github.private_key, clock)
    with ThreadPoolExecutor(4) as workers:
        assert len(set(workers.map(credentials.installation_token, [1] * 4))) == 1


def test_a_known_key_is_used_while_the_issuer_is_slow(clock):
    with Issuer() as issuer:
        keys = oidc.IssuerKeys(issuer.url, None, None, clock)
        known = keys.get("1")
        clock.advance(11)
        with held_up(issuer._server, lambda: keys.get("unknown")):
            assert keys.get("1") is known


def test_a_slow_property_holds_up_no_other_instance():
    class Checkout(SimpleNamespace):
        @lazy_property
        def source(self):
            return self.fetch()

    with ThreadPoolExecutor(1) as other:
        quick = Checkout(fetch=object)
        slow = Checkout(fetch=lambda: other.submit(lambda: quick.source).result(30))
        assert slow.source is quick.source


def test_a_wait_for_anothers_read_ends(monkeypatch):
    monkeypatch.setattr(turns, "SHARED_READ_SECONDS", 0.01)
    with (condition := turns.BoundedCondition()), pytest.raises(Transient):
        condition.wait_for(lambda: False)


def login(url):
    return Configuration(host=url, retries=0)


def list_policies(url):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kube, "log_in", lambda: login(url))
        kube.PolicyApi("policies").policies()


CALLS = {
    "octo-sts": lambda url: octo_sts.OctoStsCredentials(url, "us", str, time.time, url).token(
        "a", 0
    ),
    "setup": lambda url: app.redeem(url, "code"),
    "log": lambda url: list(log_storage.download(url, lambda: 0)),
    "oidc": lambda url: oidc.IssuerKeys(url, url, None).get("1"),
    "notice": lambda url: notify._send(url, notify._event("kind", "id", "subject", {})),
    "policies": list_policies,
    "jobs": lambda url: Api(lambda: login(url), "runs", SHORT).list("jobs"),
    "exec": lambda url: Api(lambda: login(url), "runs", SHORT).exec("p", "c", [], 60, Output()),
}


@pytest.mark.timeout(20)  # The whole reply would take a minute.
@pytest.mark.parametrize("peer", CALLS)
def test_no_other_peer_can_drip_past_its_deadline(peer, monkeypatch):
    for module in (octo_sts, app, log_storage, oidc, notify):
        monkeypatch.setattr(module, "DEADLINE_SECONDS", SHORT)
    monkeypatch.setattr(kube, "TIMEOUT_SECONDS", SHORT)
    with (
        serving(Response(200, TOKEN, {"Padding": "x" * 3_000}, DRIPPING_HEAD)) as url,
        pytest.raises((Transient, NoLog, Stopped)),
    ):
        CALLS[peer](url)


@pytest.mark.timeout(20)
def test_a_logs_body_counts_against_the_same_deadline(monkeypatch):
    monkeypatch.setattr(log_storage, "DEADLINE_SECONDS", SHORT)
    with (
        serving(Response(200, b"x" * 3_000, pace=DRIPPING_BODY)) as url,
        pytest.raises(NoLog, match="unreachable"),
    ):
        list(log_storage.download(url, lambda: 0))


@pytest.mark.timeout(20)
def test_a_commands_output_cannot_drip_past_its_time_limit():
    def run(pace, seconds):
        def upgrade(request):
            key = f"{request.headers['Sec-WebSocket-Key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
            headers = {
                "Upgrade": "websocket",
                "Connection": "Upgrade",
                "Sec-WebSocket-Protocol": "v5.channel.k8s.io",
                "Sec-WebSocket-Accept": base64.b64encode(
                    hashlib.sha1(key.encode()).digest()
                ).decode(),
            }
            frame = b"\x82\x7d\x03" + b'{"status": "Success"}'.ljust(124)
            return Response(101, frame, headers, pace)

        with serving(upgrade) as url:
            return Api(lambda: login(url), "runs").exec("p", "c", [], seconds, Output())

    assert run(None, 10) == 0
    with pytest.raises(TimeoutError):
        run(DRIPPING_BODY, SHORT)


async def test_a_silent_broker_is_hung_up_on_and_tried_again(monkeypatch):
    monkeypatch.setattr(jetstream, "CONNECT_SECONDS", 0.05)
    monkeypatch.setattr(jetstream, "_RETRY_SECONDS", 0)
    hung_up = asyncio.Queue()

    async def greet_and_say_no_more(reader, writer):
        writer.write(b'INFO {"max_payload": 1024, "headers": true}\r\n')
        await reader.readuntil(b"PING\r\n")
        writer.write(b"PONG\r\n")
        hung_up.put_nowait(await reader.read())
        writer.close()

    async with await asyncio.start_server(greet_and_say_no_more, "127.0.0.1", 0) as broker:
        url = f"nats://127.0.0.1:{broker.sockets[0].getsockname()[1]}"
        consumer = jetstream.JetStreamConsumer(lambda: url, "GITHUB", "c", None, None)
        running = asyncio.create_task(consumer.run())
        async with asyncio.timeout(4):  # The client's own timeout is five seconds a request.
            for _ in range(2):
                await hung_up.get()
        running.cancel()
        await asyncio.wait([running])


def test_the_gauge_shows_a_key_that_is_stuck(warden, github, repo, clock):
    def oldest(step):
        return REGISTRY.get_sample_value("pullwarden_running_oldest_seconds", {"step": step})

    repo.open_pull(GOOD_TITLE, GOOD_BODY)
    warden.deliver()
    silence = github.slow("POST", "/access_tokens", SILENT)
    pool = Pool(warden.worker, {"validate": 1, "review": 1})
    pool.start()
    try:
        eventually(lambda: silence.times == 0)
        clock.advance(25)
        assert (oldest("validate"), oldest("review")) == (25, 0)
    finally:
        for peer in github.server.connections.copy():
            peer.shutdown(socket.SHUT_RDWR)
        pool.drain(30)
    assert oldest("validate") == 0
