"""The CPU time that `serve` spends on an event, against v0.1's in the same run."""

import os
import time
from contextlib import ExitStack
from pathlib import Path

from tests.harness.process import eventually
from tests.harness.scripts import GOOD_BODY

from .release import v0_1
from .serving import serving, subfolder

EVENTS, WARM_UP, EVENTS_A_SECOND = 200, 30, 10


def cpu(directory):
    """Each event opens a pull request, so none can be dropped or merged, and each needs checks."""
    baseline = v0_1(directory)
    for reviews in (False, True):
        with ExitStack() as stack:
            both = [
                stack.enter_context(serving(subfolder(directory), ENABLE_REVIEW=reviews, **release))
                for release in ({}, baseline)
            ]
            seconds_for(both, WARM_UP, reviews)
            ours, theirs = (1000 * it / EVENTS for it in seconds_for(both, EVENTS, reviews))
        what = f"CPU for one event, against v0.1; reviews {'on' if reviews else 'off'}"
        figure = f"{ours / theirs:.2f}× ({ours:.1f} against {theirs:.1f} ms)"
        yield what, figure, "0.5× or less", ours <= 0.5 * theirs


def seconds_for(servings, count, reviews):
    """The servers take events in turns, so whatever else the machine does weighs on both alike."""
    pulls, events = [], []
    for github, _, server in servings:
        repo = github.repo("acme/api")
        pulls += [repo.open_pull("fix: x", GOOD_BODY) for _ in range(count)]
        events.append([(server, it) for it in github.take_deliveries() if it.action == "opened"])
    before = [cpu_seconds(server) for *_, server in servings]
    for turn in zip(*events, strict=True):
        for server, delivery in turn:
            assert server.send(delivery).status_code == 202
            time.sleep(1 / EVENTS_A_SECOND / len(turn))
    checks = ["pullwarden/validate", *["pullwarden/review"] * reviews]
    eventually(lambda: all(pr.check(name) for pr in pulls for name in checks), seconds=300)
    return [cpu_seconds(server) - it for (*_, server), it in zip(servings, before, strict=True)]


def cpu_seconds(server):
    """Of all its threads, in user and kernel mode."""
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
