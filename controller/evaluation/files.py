"""Reads and writes the files that the user names, and says plainly when it cannot."""

import json
from pathlib import Path

from controller.domain.errors import InvalidConfiguration


def files_at(path: Path, pattern: str) -> list[Path]:
    """The file itself, or a folder's files that match."""
    found = sorted(path.glob(pattern)) if path.is_dir() else [path]
    if not found:
        raise InvalidConfiguration(f"{path} holds no {pattern}")
    return found


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InvalidConfiguration(f"cannot read {path}: {error.strerror}") from None


def read_json(path: Path) -> object:
    try:
        return json.loads(read(path))
    except (ValueError, RecursionError) as error:
        raise InvalidConfiguration(f"{path} is not JSON: {error}") from None


def write(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InvalidConfiguration(f"cannot write {path}: {error.strerror}") from None


def require_writable(path: Path) -> None:
    """Asked before money is spent. It leaves what the file holds alone."""
    try:
        existed = path.exists()
        path.open("a").close()
        if not existed:
            path.unlink()
    except OSError as error:
        raise InvalidConfiguration(f"cannot write {path}: {error.strerror}") from None
