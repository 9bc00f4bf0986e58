"""Keeps this replica's policies equal to the cluster's, and reports on each of them.

Every pass starts from a full list, so a missed event delays a change but cannot lose it.
"""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import kopf
import structlog

from controller.domain.errors import Permanent, RateLimited, Transient
from controller.domain.policy_layers import PolicyLayers
from controller.kube.api import TIMEOUT_SECONDS, PolicyApi, for_kopf
from controller.kube.login import log_in
from controller.kube.resource import GROUP, PLURAL, VERSION
from controller.kube.revisions import Decision, ModelCheck, decide, decide_as_reported, layers_of
from controller.kube.status import StatusWriter

log = structlog.get_logger()

REFRESH_SECONDS = 15.0
FIRST_RETRY_SECONDS = 1.0
STOP_SECONDS = 3
_CANCEL_AGAIN_SECONDS = 0.2
logging.getLogger("kopf._core.reactor.running").addFilter(
    lambda record: not record.getMessage().startswith("OS signals are ignored")
)


@dataclass(frozen=True)
class WatchHooks:
    """What the watch needs from the rest of the controller. Each may block, or raise Transient."""

    repositories: Callable[[], Mapping[str, int]]
    """Each known owner/name, with today's spend in millionths of a dollar."""
    model_problem: ModelCheck | None
    """Why a model that this resolved policy would use cannot be used.

    A process that cannot tell has None. It believes others' statuses, and writes none.
    """
    on_change: Callable[[PolicyLayers, PolicyLayers], None]
    """Gets the old layers and the new. It is not called for the first list."""


class PolicyWatch:
    def __init__(self, namespace: str, base: PolicyLayers, hooks: WatchHooks) -> None:
        self._namespace = namespace
        self._base = base
        self._hooks = hooks
        self._api = PolicyApi(namespace)
        self._statuses = StatusWriter(self._api)
        self._listener: Listener | None = None
        self._layers: PolicyLayers | None = None
        self._decisions: list[Decision] = []
        self._unannounced: deque[tuple[PolicyLayers, PolicyLayers]] = deque()
        self._tried = threading.Event()
        self._wake = threading.Event()
        self._stopping = False

    def layers(self) -> PolicyLayers:
        """Safe on any thread: the layers are immutable, and replaced whole.

        It waits for the first try at a list, since one that is under way has not failed.
        """
        self._tried.wait(TIMEOUT_SECONDS)
        if self._layers is None:
            raise Transient(f"the policies in namespace {self._namespace} have not been listed yet")
        return self._layers

    async def run(self) -> None:
        """Runs until it is cancelled."""
        thread = threading.Thread(target=self._keep_current, name="policy-watch", daemon=True)
        thread.start()
        try:
            await asyncio.Event().wait()
        finally:
            self._stopping = True
            self._wake.set()
            await asyncio.to_thread(thread.join, STOP_SECONDS)

    def _keep_current(self) -> None:
        retry = FIRST_RETRY_SECONDS
        while not self._stopping:
            if self._pass():
                pause, retry = REFRESH_SECONDS, FIRST_RETRY_SECONDS
            else:
                pause, retry = retry, min(2 * retry, REFRESH_SECONDS)
            self._wake.wait(pause)
            self._wake.clear()
        self._stop_listening()
        self._api.close()

    def _pass(self) -> bool:
        """False if something is left to do."""
        adopted = _attempt(self._adopt)
        self._tried.set()
        if not adopted:
            # kopf looks for the CRD only as it starts, so it starts afresh once a list works.
            self._stop_listening()
            _attempt(self._announce)
            return False
        decided = all(decision.reason for decision in self._decisions)
        done = [_attempt(step) for step in (self._listen, self._announce, self._report)]
        return decided and all(done)

    def _adopt(self) -> bool:
        remembered = {it.resource.uid: it.last_good for it in self._decisions if it.last_good}
        listed = self._api.policies()
        if self._hooks.model_problem:
            self._decisions = decide(listed, remembered, self._base, self._hooks.model_problem)
        else:
            self._decisions = decide_as_reported(listed, remembered, self._base)
        old, new = self._layers, layers_of(self._base, (it.in_force for it in self._decisions))
        if old is None or _as_written(old) != _as_written(new):
            self._layers = new  # Otherwise the old ones stay, with all that they have cached.
            names = [it.resource.name for it in self._decisions if it.in_force]
            log.info("policies in force", names=names)
            if old is not None:
                self._unannounced.append((old, new))
        return True

    def _listen(self) -> bool:
        if self._listener and self._listener.running:
            return True
        self._listener = Listener(self._namespace, self._wake.set)
        return False  # It will not hear of a deletion that happens while it starts.

    def _stop_listening(self) -> None:
        if self._listener:
            self._listener.stop()
            self._listener = None

    def _announce(self) -> bool:
        # Not merged: PRs may have been validated under a change that the next one takes back.
        while self._unannounced:
            self._hooks.on_change(*self._unannounced[0])
            self._unannounced.popleft()
        return True

    def _report(self) -> bool:
        if self._hooks.model_problem is None:
            return True
        spend = None
        try:
            spend = self._hooks.repositories() if self._decisions else {}
        except (Transient, RateLimited) as error:
            log.warning("policy figures are stale", error=str(error))
        return self._statuses.report(self._decisions, self.layers(), spend) and spend is not None


def _attempt(step: Callable[[], bool]) -> bool:
    try:
        return step()
    except (Transient, RateLimited, Permanent) as error:
        log.warning("policy watch will retry", error=str(error))
    except Exception:  # If this thread ended, the replica would keep old policies for good.
        log.exception("policy watch will retry")
    return False


def _as_written(layers: PolicyLayers) -> list[dict[str, object]]:
    """A field set to its default differs from one left unset, which inherits."""
    return [policy.model_dump(exclude_unset=True) for policy in layers.policies]


class Listener:
    """One run of kopf's watch, which tells us only that it is time to list the policies again.

    It ends when it is stopped, or at an error that kopf gives up on. kopf has a thread and a loop
    of its own: on the main thread it takes over SIGTERM, and when it ends it cancels every task
    that is younger than itself.
    """

    def __init__(self, namespace: str, on_edit: Callable[[], None]) -> None:
        self._namespace = namespace
        self._on_edit = on_edit
        self._generations: dict[str, int] = {}
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="policy-listener", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        with suppress(RuntimeError):  # The loop is closed if kopf has ended already.
            self._loop.call_soon_threadsafe(self._end)
        self._thread.join(timeout=2)

    def _end(self) -> None:
        """kopf cancels a watcher only once, and one whose stream is just closing swallows that."""
        if self._stop.is_set():
            for task in asyncio.all_tasks():
                if task.get_name().startswith("watcher for"):
                    task.cancel()
        self._stop.set()
        self._loop.call_later(_CANCEL_AGAIN_SECONDS, self._end)

    def _run(self) -> None:
        registry = kopf.OperatorRegistry()
        kopf.on.login(registry=registry, retries=1)(self._log_in)
        kopf.on.event(GROUP, VERSION, PLURAL, registry=registry)(self._notice)
        operator = kopf.operator(
            registry=registry,
            settings=_settings(),
            standalone=True,
            namespaces=[self._namespace],
            stop_flag=self._stop,
        )
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(operator)
        except Exception as error:  # noqa: BLE001 (whatever ended it, a new one is started)
            log.warning("policy watch ended", error=repr(error))

    async def _log_in(self, **_: Any) -> kopf.ConnectionInfo:
        return for_kopf(log_in())

    async def _notice(self, event: kopf.RawEvent, **_: Any) -> None:
        metadata: Any = event["object"]["metadata"]
        uid, generation = metadata["uid"], metadata["generation"]
        if event["type"] == "DELETED":
            self._generations.pop(uid, None)
            self._on_edit()
        # A status write keeps the generation. Waking on one would make replicas answer each other.
        elif self._generations.get(uid) != generation:
            self._generations[uid] = generation
            self._on_edit()


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.scanning.disabled = True  # It needs rights across the cluster.
    settings.posting.enabled = False  # Every replica would post each Event.
    # The caller backs off, but kopf reopens a refused watch with no other pause than this one.
    settings.networking.error_backoffs = (1,)
    settings.networking.connect_timeout = settings.networking.request_timeout = TIMEOUT_SECONDS
    settings.watching.inactivity_timeout = 70  # The server sends a bookmark every minute.
    settings.watching.reconnect_backoff = 1
    settings.process.ultimate_exiting_timeout = None  # It would SIGKILL the whole process.
    return settings
