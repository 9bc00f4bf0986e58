"""The real `serve`, while what it depends on fails under it."""

import json
import resource
import signal
import sys
import time
from contextlib import suppress

import pytest
import requests

from tests.harness.environment import environment
from tests.harness.process import Server, eventually, run
from tests.harness.requirements import ROOT, program
from tests.harness.scripts import GOOD_BODY, GOOD_TITLE, finding, proposing, reporting
from tests.harness.servers import Postgres
from tests.harness.traffic import Traffic


@pytest.fixture
def clock():
    return time.time


def through_an_outage(server, github, repo, begin, end):
    server.await_first_sweep()

    def readiness():
        return requests.get(f"{server.url}/readyz", timeout=30).status_code

    def send(delivery):
        status = server.send(delivery).status_code
        assert status in (202, 503)
        return status == 202

    with Traffic(github, repo, send) as traffic:
        traffic.wait_for(15)
        begin()
        eventually(lambda: len(traffic.refused) >= 15)
        eventually(lambda: readiness() == 503)
        end()
        traffic.wait_for(15)
        assert readiness() == 200
    traffic.assert_each_is_checked_once()


def test_postgresql_crashes_and_comes_back(tmp_path, github, models, repo):
    with Postgres() as postgres:
        settings = {"DATABASE_URL": postgres.new_database(), "LEASE_SECONDS": 2}
        with Server(tmp_path, environment(github, models, tmp_path, **settings)) as server:
            through_an_outage(server, github, repo, postgres.stop, postgres.start)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux's prlimit")
def test_the_disk_takes_no_more_and_then_does(tmp_path, github, models, repo):
    def limit_file_size(size):
        limits = size, resource.RLIM_INFINITY
        return lambda: resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)

    with Server(tmp_path, environment(github, models, tmp_path, LEASE_SECONDS=2)) as server:
        through_an_outage(
            server, github, repo, limit_file_size(1), limit_file_size(resource.RLIM_INFINITY)
        )


def test_status_and_doctor_tell_of_a_disk_that_fills(tmp_path):
    disk = tmp_path / "disk"
    small = "--dev-bind", "/", "/", "--size", "8000000", "--tmpfs", disk
    script = sys.executable, ROOT / "tests/faults/full_disk.py", disk
    variables = {"DATABASE_URL": f"sqlite:///{disk}/store.db"}
    ran = run(tmp_path, *small, *script, variables=variables, command=program("bwrap"))
    low, full, roomy = json.loads(ran.stdout).values()

    assert low["exit"] == 0 and "set RETENTION_DAYS" in low["status"]
    assert "of the database's disk is free" in low["warning"]
    assert full["exit"] != 0 and "disk is full" in full["status"]
    assert "disk is full" in full["error"] and "ok" not in full
    assert roomy["exit"] == 0 and roomy.keys() == {"exit", "status", "ok"}


def test_sigkill_at_an_edit_and_at_a_review(tmp_path, github, models, repo):
    review = reporting(finding(path="a.txt", line=1, quote="bad"))
    models.script = lambda turn: (review if "report_finding" in turn.tools else proposing())(turn)
    settings = {"ENABLE_AUTOFIX": True, "ENABLE_REVIEW": True, "LEASE_SECONDS": 1}
    variables = environment(github, models, tmp_path, **settings)
    pr = repo.open_pull("stuff", GOOD_BODY, {"a.txt": "bad\n"})
    for label, method, path in (("autofix", "PATCH", "/pulls/"), ("review", "POST", "/reviews")):
        with Server(tmp_path, variables) as server:
            github.before(method, path, server.process.kill)  # The write still lands.
            pr.label(f"pullwarden/{label}")
            with suppress(requests.ConnectionError):  # It may die with a webhook in hand.
                server.relay(github, until=server.process.poll)
            assert server.process.wait(30) == -signal.SIGKILL
    bought = len(models.requests)
    with Server(tmp_path, variables):
        eventually(lambda: (pr.check("pullwarden/review").title or "").startswith("1 open"))
    assert (pr.title, len(pr.edits), len(pr.reviews), len(models.requests)) == (
        GOOD_TITLE,
        1,
        1,
        bought,
    )
