"""Measures of the real `serve`. Each yields rows: what, the figure, the target, if it is met."""

import gc
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from tests.harness.environment import environment, policy_file
from tests.harness.process import COMMAND, Server, bare_environment, eventually
from tests.harness.scripts import GOOD_BODY
from tests.harness.servers import free_port
from tests.standins.github import GitHub
from tests.standins.models import Call, Models

from . import load
from .release import v0_1

LATENCY, PULLS = 0.05, 600
BURST, ROUNDS = 2_000, 11
MODEL_STEPS = "autofix,review,lessons,answer,ci"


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
    port = free_port()
    with ExitStack() as stack:
        senders = []
        for release in ({}, v0_1(directory)):
            github, _, server = stack.enter_context(serving(subfolder(directory), **release))
            github.repo("acme/api").open_pull("fix: x", GOOD_BODY)
            requests = list(load.webhooks(github.take_deliveries()[0], range(1, BURST + 1)))
            # This keeps the workers idle, so that intake alone is measured.
            for method, path in (("GET", "/pulls"), ("POST", "/graphql")):
                github.fail(method, path, 429, headers={"Retry-After": "3600"}, times=None)
            senders.append(partial(load.send, server.url, requests, BURST))
        command = [sys.executable, "-m", "tests.bench.bare", str(port), github.webhook_secret]
        bare = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        stack.callback(bare.kill)
        bare.stdout.readline()
        senders.append(partial(load.send, f"http://127.0.0.1:{port}", requests, BURST))
        rounds = [[send() for send in senders] for _ in range(ROUNDS)]
    ours, released, most = map(statistics.median, zip(*rounds, strict=True))
    yield (
        "Durable acknowledgements, against a bare handler",
        f"{ours / most:.0%} ({ours:,.0f} against {most:,.0f} a second)",
        f"v0.1's {released / most:.0%} or more",
        ours >= released,
    )


def latency(directory):
    """Where reviews are on, each event also gets a review check."""
    for where, reviews_here in (("in another repository", False), ("everywhere", True)):
        waits, _ = _waits_for_checks(subfolder(directory), reviews_here, is_split=False)
        # Three, as in v0.1, so that these rows can be compared from release to release.
        what = f"Event to check, p99, against 3 round trips; reviews enabled {where}"
        yield what, *_against_round_trips(waits, 3, target=1.5)
    waits, trips = _waits_for_checks(subfolder(directory), reviews_here=True, is_split=True)
    what = f"Event to check, p99, against its {trips} round trips"
    yield (
        f"{what}; reviews running everywhere, steps split",
        *_against_round_trips(waits, trips, target=1.2),
    )


def _against_round_trips(waits, trips, target):
    median, slow = statistics.median(waits), statistics.quantiles(waits, n=100)[-1]
    times = slow / (trips * LATENCY)
    figure = f"{times:.2f}× ({slow * 1000:.0f} ms; median {median * 1000:.0f} ms)"
    return figure, f"{target}× or less", times <= target


def _waits_for_checks(directory, reviews_here, is_split):
    """With the number of requests that each of those validations has to make."""
    policy = policy_file(
        directory, f"repositories: [acme/api], review: {{enabled: {reviews_here}}}"
    )
    variables = {"ENABLE_REVIEW": True, "POLICY_FILE": policy}
    with ExitStack() as stack:
        github, models, server = stack.enter_context(
            serving(directory, **variables, STEPS="validate" if is_split else None)
        )
        repo, reviewed = github.repo("acme/api"), github.repo("other/web", installation=2)
        trips = _round_trips(github, server, repo) if is_split else None
        if is_split:
            others = environment(github, models, directory, **variables, STEPS=MODEL_STEPS)
            stack.enter_context(Server(directory, others))
        chance = random.Random(0)
        models.script = lambda turn: time.sleep(chance.uniform(1, 3)) or Call("list_files")
        warm = repo.open_pull("fix: x", GOOD_BODY)
        for _ in range(3):
            reviewed.open_pull("fix: x", GOOD_BODY, labels=["pullwarden/review"])
        server.relay(github, until=lambda: warm.check() and len(models.requests) >= 12)
        pulls = [repo.open_pull("fix: x", GOOD_BODY) for _ in range(PULLS)]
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
        assert len(models.requests) - asked > PULLS / 10, "the reviews did not keep running"
        waits = [pr.check().completed_at - sent for pr, sent in zip(pulls, sent_at, strict=True)]
        return waits, trips


def _round_trips(github, validator, repo):
    """The requests from an event to its check, counted while no other step has a process."""
    for _ in range(2):  # The first fills the caches.
        github.requests.clear()
        key = f"acme/api#{repo.open_pull('fix: x', GOOD_BODY).number}"
        validator.relay(github, until=partial(_has_reconciled, validator, key))
    return 1 + next(index for index, it in enumerate(github.requests) if it.is_write)


def _has_reconciled(server, key):
    return any(it["key"] == key for it in server.logged("reconciled"))


def memory(directory):
    with serving(subfolder(directory), **v0_1(directory)) as (_, _, server):
        released = megabytes(server)
    with serving(directory) as (github, _, server):
        idle = megabytes(server)
        yield (
            "Idle memory as a plain validator",
            f"{idle:.1f} MB",
            f"v0.1's {released:.1f} MB or less",
            idle <= released,
        )
        repo = github.repo("acme/api")
        numbers = [repo.open_pull("fix: x", GOOD_BODY).number for _ in range(50)]
        requests = list(load.webhooks(github.take_deliveries()[0], numbers))
        sizes = []
        for count in (10_000, 90_000):
            load.send(server.url, requests, count)
            sizes.append(megabytes(server))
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
