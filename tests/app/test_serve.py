"""The real process: its threads, signals and logs."""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest
import requests

from tests.harness.process import Server, eventually
from tests.harness.scripts import GOOD_BODY, GOOD_TITLE, proposing
from tests.standins.models import Refuse

LABELS = ["pullwarden/autofix"]


def held(gate, script):
    def wait_then_answer(turn):
        gate.wait(60)
        return script(turn)

    return wait_then_answer


def test_sigterm_lets_running_work_finish(tmp_path, variables, github, repo, models):
    gate = threading.Event()
    models.script = held(gate, proposing())
    with Server(tmp_path, variables(ENABLE_AUTOFIX=True)) as server:
        pr = repo.open_pull("stuff", GOOD_BODY, labels=LABELS)
        server.relay(github, until=lambda: models.requests)
        server.terminate()
        eventually(lambda: server.logged("draining"))
        gate.set()
        assert server.process.wait(30) == 0
    assert pr.title == GOOD_TITLE


def test_validation_does_not_wait_for_a_model(tmp_path, variables, github, repo, models):
    gate = threading.Event()
    models.script = held(gate, proposing())
    with Server(tmp_path, variables(ENABLE_AUTOFIX=True, WORKERS=1)) as server:
        pr = repo.open_pull("stuff", GOOD_BODY, labels=LABELS)
        server.relay(github, until=lambda: models.requests)
        pr.edit(title="fix: by hand")
        server.relay(github, until=lambda: pr.check().conclusion == "success")
        assert len(models.requests) == 1
        gate.set()


def test_a_stuck_repository_leaves_a_worker_for_another(tmp_path, variables, github, repo, models):
    gate, other = threading.Event(), github.repo("acme/web")
    stuck, answer = held(gate, proposing()), proposing()
    models.script = stuck
    with Server(tmp_path, variables(ENABLE_AUTOFIX=True, WORKERS=2)) as server:
        server.await_first_sweep()
        pulls = [repo.open_pull("stuff", GOOD_BODY, labels=LABELS) for _ in range(2)]
        server.relay(github, until=lambda: models.requests and all(it.check() for it in pulls))
        models.script = answer
        late = other.open_pull("stuff", GOOD_BODY, labels=LABELS)
        server.relay(github, until=lambda: late.title == GOOD_TITLE)
        assert [it.title for it in pulls] == ["stuff", "stuff"]
        gate.set()
        eventually(lambda: all(it.title == GOOD_TITLE for it in pulls))


def test_an_acknowledged_event_survives_sigkill(tmp_path, variables, github, repo):
    arrived, gate = threading.Event(), threading.Event()
    github.before("GET", "/pulls/1", lambda: (arrived.set(), gate.wait(60)))
    pr = repo.open_pull("fix: x", GOOD_BODY)
    with Server(tmp_path, variables(LEASE_SECONDS=1)) as server:
        server.relay(github, until=arrived.is_set)
    gate.set()
    with Server(tmp_path, variables()):
        assert eventually(pr.check).conclusion == "success"


def test_logs_name_the_key_and_delivery_and_hold_no_secret(
    tmp_path, variables, github, repo, models
):
    models.script = lambda turn: Refuse(401, message=f"Wrong key: {models.token}")
    with Server(tmp_path, variables(ENABLE_AUTOFIX=True, LOG_LEVEL="debug")) as server:
        repo.open_pull("stuff", GOOD_BODY, labels=LABELS)
        opened = github.take_deliveries()[0]
        server.send(opened)
        [failure] = eventually(lambda: server.logged("model request failed"))
        assert requests.post(f"{server.url}/cloudevents").status_code == 404
    assert (failure["key"], failure["delivery"]) == ("acme/api#1/autofix", opened.id)
    assert "Wrong key: [masked]" in failure["error"]
    for secret in (models.token, github.webhook_secret, "ghs_"):
        assert secret not in "".join(server.lines)


def test_a_dead_worker_makes_the_process_unhealthy(tmp_path, variables):
    with Server(tmp_path, variables()) as server:
        assert requests.get(f"{server.url}/healthz").status_code == 200
        # SQLite takes any type in any column, and no worker expects bytes here.
        with closing(sqlite3.connect(tmp_path / "pullwarden.db", timeout=30)) as database, database:
            database.execute(
                "INSERT INTO queue (key, step, installation, delivery, due, dirty, causes,"
                " background, enqueued_at, tries)"
                " VALUES ('a/b#1', 'validate', 1, '', 0, 1, x'ff', 0, 0, 0)"
            )
        eventually(lambda: requests.get(f"{server.url}/healthz").status_code == 503, 20)
        assert requests.get(f"{server.url}/readyz").status_code == 503
        assert eventually(lambda: server.logged("worker died"))


@pytest.mark.parametrize("host", ["::1", "[::1]"])
def test_it_listens_on_an_ipv6_address(tmp_path, variables, host):
    if not Path("/proc/net/if_inet6").exists():
        pytest.skip("this machine has no IPv6")
    with Server(tmp_path, variables(HOST=host)) as server:
        assert requests.get(server.url.replace("127.0.0.1", "[::1]") + "/readyz").ok
