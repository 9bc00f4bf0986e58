"""Folders that processes share, of which the least recently used are dropped to make room."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

_SPARE_BYTES = 500_000_000  # Kept free on the disk, or a tenth of it if that is less.


@dataclass(frozen=True)
class FolderCache:
    """A folder that is in use is never dropped."""

    suffix: ClassVar[str]
    directory: Path
    max_bytes: int

    @contextmanager
    def using(self, folder: Path, *reasons_to_drop: type[Exception]) -> Iterator[None]:
        self.directory.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            with locked(folder, "using", fcntl.LOCK_SH):
                os.utime(folder.with_suffix(".using"))
                yield
        except reasons_to_drop:
            _discard(folder)  # The next try should not inherit the trouble.
            raise
        finally:
            with suppress(OSError):
                self._fit_size()
                self.keep_disk_spare()

    def discard(self, folder: Path) -> bool:
        """Returns whether it is gone."""
        return not folder.exists() or (_discard(folder) and not folder.exists())

    def keep_disk_spare(self) -> None:
        """The disk may be smaller than `max_bytes`, or be shared."""
        if self._is_disk_short():
            for folder in reversed(self._newest_first()):
                if self.discard(folder) and not self._is_disk_short():
                    return

    def discard_idle(self) -> list[Path]:
        """Returns those that stay."""
        return [folder for folder in self._newest_first() if not self.discard(folder)]

    def _is_disk_short(self) -> bool:
        if not self.directory.exists():
            return False
        disk = shutil.disk_usage(self.directory)
        return disk.free < min(_SPARE_BYTES, disk.total // 10)

    def _fit_size(self) -> None:
        total = 0
        for folder in self._newest_first():
            size = size_of(folder)
            if total + size <= self.max_bytes or not _discard(folder):
                total += size

    def _newest_first(self) -> list[Path]:
        markers = sorted(self.directory.glob("*.using"), key=lambda it: -it.stat().st_mtime)
        return [marker.with_suffix(self.suffix) for marker in markers]


@contextmanager
def locked(folder: Path, purpose: str, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    with folder.with_suffix(f".{purpose}").open("a") as handle:
        fcntl.flock(handle, how)
        yield


def _discard(folder: Path) -> bool:
    with suppress(OSError), locked(folder, "using", fcntl.LOCK_EX | fcntl.LOCK_NB):
        shutil.rmtree(folder, ignore_errors=True)
        return True
    return False


def size_of(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # A fetch renames its temporary files.
                total += Path(parent, name).stat().st_size
    return total
