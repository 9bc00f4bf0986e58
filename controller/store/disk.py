"""Whether the database can take another event, and how much room it has left."""

import math
import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import func, select, text

from controller.store.database import Database
from controller.store.schema import write_probe

_LOW_SHARE = 0.1
# More than an event writes: a full disk can still have room for a smaller commit.
_PROBE_BYTES = 32 * 1024
_PROBE_SECONDS = 1  # Anyone may ask `/readyz`, so the answer lasts this long.


@dataclass(frozen=True)
class DiskUsage:
    database_bytes: int
    free_share: float | None = None  # PostgreSQL does not tell a client.

    @property
    def warning(self) -> str:
        if self.free_share is None or self.free_share >= _LOW_SHARE:
            return ""
        left = f"{self.free_share:.0%} of the database's disk is free"
        return f"{left}; enlarge it, set RETENTION_DAYS, or lower TRANSCRIPT_DAYS"


class Disk:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._probed_at = -math.inf

    def check_writable(self) -> None:
        """Raises StoreUnavailable. It commits, since a read or a rollback needs no room."""
        if time.monotonic() - self._probed_at >= _PROBE_SECONDS:
            row = {"id": 0, "body": os.urandom(_PROBE_BYTES)}  # So that it cannot be compressed.
            with self._database.write() as connection:
                connection.execute(self._database.replacing(write_probe), row)
            self._probed_at = time.monotonic()

    def usage(self) -> DiskUsage:
        if not self._database.is_sqlite:
            size = select(func.pg_database_size(func.current_database()))
            return DiskUsage(self._database.scalar(size))
        file = Path(self._database.scalar(text("SELECT file FROM pragma_database_list")))
        disk = shutil.disk_usage(file)
        return DiskUsage(file.stat().st_size, disk.free / (disk.used + disk.free))
