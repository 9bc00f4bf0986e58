"""Charges this process's requests to the pace of background work, which the replicas share."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import structlog

from controller.domain.errors import Transient
from controller.domain.pace import Usage
from controller.github.quotas import Quotas
from controller.store.paces import Paces

log = structlog.get_logger()

SHARE_SECONDS = 10


@dataclass(frozen=True)
class Pacer:
    quotas: Quotas
    paces: Paces

    async def run(self) -> None:
        """Events are only counted in memory, so that none waits for a commit."""
        while True:
            await asyncio.sleep(SHARE_SECONDS)
            await asyncio.to_thread(self.share)

    def share(self) -> None:
        self._charge({})

    @contextmanager
    def charging(self, installation: int) -> Iterator[None]:
        """For a background key, whose cost decides when the next may start."""
        before = self.quotas.sent_by_this_thread()
        yield
        self._charge({installation: self.quotas.sent_by_this_thread().plus(before, -1)})

    def _charge(self, ended: Mapping[int, Usage]) -> None:
        sent = self.quotas.take_uncharged()
        try:
            if self.paces.is_on and (sent or ended):
                self.paces.charge(sent, ended)
        except Transient as error:
            log.warning("requests not counted", error=str(error))
