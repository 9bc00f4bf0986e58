"""kopf's watch, which tells us only that it is time to list the policies again.

kopf runs on a thread and a loop of its own. On the main thread it takes over SIGTERM, and when it
ends it cancels every task that is younger than itself.
"""

import asyncio
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import kopf
import structlog

from controller.kube.login import for_kopf, log_in
from controller.kube.resource import GROUP, PLURAL, VERSION

log = structlog.get_logger()
logging.getLogger("kopf._core.reactor.running").addFilter(
    lambda record: not record.getMessage().startswith("OS signals are ignored")
)


class Listener:
    """One run of kopf. It ends when it is stopped, or at an error that kopf gives up on."""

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
            self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join(timeout=2)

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
    settings.networking.connect_timeout = 10
    settings.watching.reconnect_backoff = 1
    settings.process.ultimate_exiting_timeout = None  # It would SIGKILL the whole process.
    return settings
