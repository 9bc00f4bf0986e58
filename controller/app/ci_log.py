"""`pullwarden ci LOG`: a log from a file or standard input. It reads no settings."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from controller.domain.errors import InvalidConfiguration
from controller.steps.ci.log.excerpt import Excerpt, excerpt

_ARCHIVES = (b"PK\x03\x04", b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")  # zip, gzip, xz, zstd
_CHUNK = 65_536


def read_log(source: str | None) -> Excerpt:
    if source is None and sys.stdin.isatty():
        raise InvalidConfiguration("name a log file, or pipe a log in")
    return excerpt(_chunks(None if source in (None, "-") else source))


def _chunks(path: str | None) -> Iterator[bytes]:
    name = "standard input" if path is None else path
    try:
        with nullcontext(sys.stdin.buffer) if path is None else Path(path).open("rb") as file:
            chunk = file.read(_CHUNK)
            if chunk.startswith(_ARCHIVES):
                raise InvalidConfiguration(
                    f"{name} is compressed: unpack it, and give one job's log"
                )
            while chunk:
                yield chunk
                chunk = file.read(_CHUNK)
    except OSError as error:
        raise InvalidConfiguration(f"cannot read {name}: {error.strerror}") from error
