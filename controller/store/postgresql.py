"""A PostgreSQL connection that waits only so long for each statement, commit or ping.

The wait is bounded here and not by `statement_timeout`, which a silent server never enforces, and
which does not outlive a transaction behind PgBouncer.
"""

import time
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus

from controller.network.deadline import ends_at

STATEMENT_SECONDS = 30  # Unless a `Deadline` is in force. It includes any wait for a lock.
CANCEL_SECONDS = 2


class BoundedConnection(psycopg.Connection[Any]):
    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        moment = ends_at()
        seconds = STATEMENT_SECONDS if moment is None else max(0, moment - time.monotonic())
        try:
            return super().wait(gen, interval, seconds if timeout is None else timeout)
        except psycopg.OperationalError:
            if self.pgconn.transaction_status != TransactionStatus.ACTIVE:
                raise
        # A server that waits for a lock does not notice a closed socket, and keeps its own locks.
        with suppress(psycopg.Error):
            self.cancel_safe(timeout=CANCEL_SECONDS)
        self.close()
        raise psycopg.OperationalError(f"PostgreSQL did not answer within {seconds:.0f} seconds")
