"""Measures of the real `serve`. Each yields rows: what, the figure, the target, if it is met."""

import gc
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.harness.environment import environment, policy_file
from tests.harness.process import COMMAND, Server, bare_environment, eventually
from tests.harness.scripts import GOOD_BODY
from tests.harness.servers import free_port
from tests.standins.github import GitHub
from tests.standins.models import Call, Models

from . import load

LATENCY = 0.05


@contextmanager
def serving(directory, **variables):
    with (
        GitHub(directory) as github,
        Models() as models,
        Server(directory, environment(github, models, directory, **variables)) as server,
    ):
        server.await_first_sweep()
        yield github, models, server


def subfolder(directory):
    return Path(tempfile.mkdtemp(dir=directory))


def megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) * 1024 / 1e6


def acknowledgements(directory):
    with serving(directory) as (github, _, server):
        github.repo("acme/api").open_pull("fix: x", GOOD_BODY)
        requests = list(load.webhooks(github.take_deliveries()[0], range(1, 2_001)))
        # This keeps the workers idle, so that intake alone is measured.
        github.fail("GET", "/pulls", 429, headers={"Retry-After": "3600"}, times=None)
        port = free_port()
        command = [sys.executable, "-m", "tests.bench.bare", str(port), github.webhook_secret]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as bare:
            bare.stdout.readline()
            urls = server.url, f"http://127.0.0.1:{port}"
            rounds = [[load.send(url, requests, 2_000) for url in urls] for _ in range(21)]
            bare.kill()
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    figure = f"{ours / theirs:.0%} ({ours:,.0f} against {theirs:,.0f} a second)"
    yield (
        "Durable acknowledgements, against a bare handler",
        figure,
        "60% or more",
        ours >= 0.6 * theirs,
    )


def latency(directory):
    """Where reviews are on, each event also gets a review check, which is three more requests."""
    for where, reviews_here in (("in another repository", False), ("everywhere", True)):
        waits = _waits_for_checks(Path(tempfile.mkdtemp(dir=directory)), reviews_here)
        median, slow = statistics.median(waits), statistics.quantiles(waits, n=100)[-1]
        times = slow / (3 * LATENCY)
        figure = f"{times:.2f}× ({slow * 1000:.0f} ms; median {median * 1000:.0f} ms)"
        what = f"Event to check, p99, against its 3 round trips; reviews enabled {where}"
        yield what, figure, "1.5× or less", times <= 1.5


def _waits_for_checks(directory, reviews_here):
    policy = policy_file(
        directory, f"repositories: [acme/api], review: {{enabled: {reviews_here}}}"
    )
    with serving(directory, ENABLE_REVIEW=True, POLICY_FILE=policy) as (github, models, server):
        chance = random.Random(0)
        models.script = lambda turn: time.sleep(chance.uniform(1, 3)) or Call("list_files")
        repo, reviewed = github.repo("acme/api"), github.repo("other/web", installation=2)
        warm = repo.open_pull("fix: x", GOOD_BODY)
        for _ in range(3):
            reviewed.open_pull("fix: x", GOOD_BODY, labels=["pullwarden/review"])
        server.relay(github, until=lambda: warm.check() and len(models.requests) >= 12)
        pulls = [repo.open_pull("fix: x", GOOD_BODY) for _ in range(600)]
        opened = [it for it in github.take_deliveries() if it.action == "opened"]
        # A pause in this process, where the stand-ins run, would count against the controller.
        gc.disable()
        sys.setswitchinterval(0.0005)
        github.latency, sent_at, start, asked = LATENCY, [], time.time(), len(models.requests)
        for index, delivery in enumerate(opened):
            time.sleep(max(0, start + index / 20 - time.time()))
            sent_at.append(time.time())
            server.send(delivery)
        eventually(lambda: all(pr.check() for pr in pulls))
        gc.enable()
        assert len(models.requests) - asked > 60, "the reviews did not keep running"
        return [pr.check().completed_at - sent for pr, sent in zip(pulls, sent_at, strict=True)]


def memory(directory):
    with serving(directory, LOG_LEVEL="info") as (github, _, server):
        idle = megabytes(server)
        repo = github.repo("acme/api")
        numbers = [repo.open_pull("fix: x", GOOD_BODY).number for _ in range(50)]
        requests = list(load.webhooks(github.take_deliveries()[0], numbers))
        sizes = []
        for count in (10_000, 90_000):
            load.send(server.url, requests, count)
            sizes.append(megabytes(server))
    yield "Idle memory as a plain validator", f"{idle:.0f} MB", "130 MB or less", idle <= 130
    growth = sizes[1] / sizes[0] - 1
    yield (
        "Memory after 100,000 events, against 10,000",
        f"{growth:+.1%}",
        "within 10%",
        growth <= 0.1,
    )


def start_up(directory):
    variables = bare_environment(directory, {})  # The caller's might forbid caching bytecode.

    def seconds(command):
        started = time.perf_counter()
        subprocess.run(command, cwd=directory, env=variables, check=True, capture_output=True)
        return time.perf_counter() - started

    floor = [sys.executable, "-c", "import typer, pydantic_settings, markdown_it"]
    commands = [COMMAND, "validate", "--title", "fix: x", "--body", GOOD_BODY], floor
    rounds = [list(map(seconds, commands)) for _ in range(41)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    figure = f"{ours / theirs:.2f}× ({ours * 1000:.0f} ms)"
    yield (
        "`validate`, against importing its libraries",
        figure,
        "1.5× or less",
        ours <= 1.5 * theirs,
    )
