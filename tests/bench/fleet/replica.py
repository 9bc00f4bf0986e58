"""One replica: a process with worker threads, which works when the simulated clock has moved."""

import gc
import os
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import structlog

from controller.github.transport import Transport
from tests.faults.analysers import without_analysers
from tests.harness.warden import Warden

THREADS = 2
DEADLINE_SECONDS = 3  # Real ones, in place of 30: a dripping reply holds up the simulated clock.


class SharedClock:
    def __init__(self, context, now):
        self.now = context.RawValue("d", now)

    def __call__(self):
        return self.now.value


def quieten():
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("error"))
    gc.set_threshold(50_000)


def run(pipe, doom, arguments, variables):
    """Each message names the steps that have work. The answer counts how its keys ended."""
    quieten()
    used = 0
    warden = Warden(*arguments, **variables)
    with (
        without_analysers(),
        patch("controller.github.connection.DEADLINE_SECONDS", DEADLINE_SECONDS),
        patch.object(Transport, "send", _dying(Transport.send, doom)),
        ThreadPoolExecutor(THREADS) as threads,
    ):
        while steps := pipe.recv():
            orders = (steps[::-1] if index % 2 else steps for index in range(THREADS))
            endings = sum(threads.map(lambda it: _drain(warden, it), orders), Counter())
            warden.worker.pacer.share()
            earlier, used = used, sum(os.times()[:4])
            pipe.send(endings + Counter({"CPU seconds of replicas": used - earlier}))


def _drain(warden, steps):
    endings = Counter()
    while outcome := warden.work(*steps):
        endings[f"keys {outcome.ending}"] += 1
    return endings


def _dying(send, doom):
    """It dies at the worst moment: GitHub has taken a write, and nothing has recorded that."""

    def dying(transport, method, path, *arguments, **options):
        response = send(transport, method, path, *arguments, **options)
        if method != "GET" and (wanted := doom.value) and path.endswith(wanted.decode()):
            doom.value = b""
            os.kill(os.getpid(), signal.SIGKILL)
        return response

    return dying
