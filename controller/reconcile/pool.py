"""Claims keys and keeps their leases alive: for `serve`'s threads, and for one-shot commands."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial

import structlog

from controller.domain.errors import LeaseLost, Transient
from controller.domain.fairness import AtLimit
from controller.domain.work import Lease, Work
from controller.reconcile.worker import Outcome, Worker
from controller.telemetry import metrics

log = structlog.get_logger()

_POLL_SECONDS = 0.25  # Finds delayed keys, and those that another process enqueued.
_FRUITLESS_SECONDS = 0.05


class Runner:
    """Runs keys on a worker, and renews their leases until it is closed."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._queue = worker.clients.store.queue
        self._leases: dict[str, Lease] = {}
        self._started: dict[str, tuple[str, float]] = {}  # By token: the step, and since when.
        self._closed = threading.Event()
        self.heartbeat = threading.Thread(target=self._renew, name="heartbeat", daemon=True)
        self.heartbeat.start()

    def outcomes(
        self,
        claim: Callable[[], Lease | None],
        more_may_come: Callable[[], bool],
        rest_seconds: float = _POLL_SECONDS,
        turn: AbstractContextManager[object] = nullcontext(),  # noqa: B008 (it holds no state)
    ) -> Iterator[Outcome]:
        """The claim loop. Threads that share a `turn` let one idle thread poll for them all."""
        while True:
            with turn:
                # Asked on both sides, since another worker may finish and queue more in between.
                expects_more = more_may_come()
                while (lease := claim()) is None:
                    if not (expects_more or more_may_come()):
                        return
                    time.sleep(rest_seconds)
                    expects_more = more_may_come()
                self._leases[lease.token] = lease  # Within the turn, so the next claim sees it.
            self._started[lease.token] = lease.work.key.step, self._worker.clients.clock()
            try:
                outcome = self._worker.process(lease)
            except Exception:
                del self._leases[lease.token]  # It lapses, and counts as a try.
                raise
            finally:
                del self._started[lease.token]
            del self._leases[lease.token]
            yield outcome

    def running(self, step: str) -> list[Work]:
        return [it.work for it in self._leases.copy().values() if it.work.key.step == step]

    def oldest_seconds(self, step: str) -> float:
        """How long the step's oldest running key has run. It asks nothing of the store."""
        times = [since for name, since in self._started.copy().values() if name == step]
        return self._worker.clients.clock() - min(times) if times else 0

    def close(self) -> None:
        """Hands back the keys that are unfinished, so that they need not time out."""
        self._closed.set()
        for lease in self._leases.copy().values():
            log.warning("unfinished at shutdown", key=str(lease.work.key))
            with suppress(LeaseLost, Transient):
                self._queue.hand_back(lease)

    def _renew(self) -> None:
        while not self._closed.wait(self._queue.lease_seconds / 3):
            try:
                if leases := self._leases.copy():
                    self._queue.renew(leases.values())
            except Transient as error:
                log.warning("leases not renewed", error=str(error))


class Pool:
    """The worker threads of `serve`: a set for each step, drained on shutdown."""

    def __init__(self, worker: Worker, sizes: Mapping[str, int]) -> None:
        self._clients = worker.clients
        self._queue = worker.clients.store.queue
        self._runner = Runner(worker)
        self._stopping = threading.Event()
        self._sizes = sizes
        self._at_limit = dict.fromkeys(sizes, AtLimit())
        self._fruitless = dict.fromkeys(sizes, 0)  # Claims in a row that found nothing.
        self._turns = {step: threading.Lock() for step in sizes}
        self._threads = [
            threading.Thread(target=self._work, args=(step,), name=f"{step}-{index}", daemon=True)
            for step, size in sizes.items()
            for index in range(size)
        ]
        self._threads.append(threading.Thread(target=self._poll, name="poller", daemon=True))

    def start(self) -> None:
        for step in self._turns:
            oldest = partial(self._runner.oldest_seconds, step)
            metrics.OLDEST_RUNNING.labels(step).set_function(oldest)
        for thread in self._threads:
            thread.start()

    def check_alive(self) -> None:
        """A process that takes events and works on none must be restarted."""
        threads = (*self._threads, self._runner.heartbeat)
        dead = [thread.name for thread in threads if thread.ident and not thread.is_alive()]
        if dead and not self._stopping.is_set():
            raise Transient(f"these workers have died: {', '.join(dead)}")

    def drain(self, seconds: float) -> None:
        """Let running keys finish, for at most this long."""
        self._stopping.set()
        self._queue.announce(self._turns)
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._runner.close()

    def _poll(self) -> None:
        """One thread looks for every step, so that idle workers cost nothing."""
        while not self._stopping.is_set():
            try:
                self._queue.poll(self._sizes)
            except Transient as error:
                log.warning("cannot look for work", error=str(error))
                self._stopping.wait(1)
            self._stopping.wait(_POLL_SECONDS)

    def _work(self, step: str) -> None:
        claim, turn = partial(self._claim, step), self._turns[step]
        try:
            for _ in self._runner.outcomes(claim, lambda: not self._stopping.is_set(), 0, turn):
                if self._at_limit[step]:  # Keys that were passed over may now be taken.
                    self._queue.announce([step])
        except Exception:
            log.exception("worker died")

    def _claim(self, step: str) -> Lease | None:
        if self._fruitless[step] > 1:  # A burst for a paused installation must not slow intake.
            self._stopping.wait(_FRUITLESS_SECONDS)
        if not self._stopping.is_set():
            self._queue.await_arrival(step)
        if self._stopping.is_set():
            return None
        try:
            self._clients.policies()  # Until they are listed, any verdict could be wrong.
            self._at_limit[step] = AtLimit.among(self._runner.running(step), self._sizes[step])
            lease = self._queue.claim(step, self._at_limit[step])
        except Transient as error:
            log.warning("cannot claim work", error=str(error))
            self._stopping.wait(1)
            return None
        self._fruitless[step] = 0 if lease else self._fruitless[step] + 1
        return lease
