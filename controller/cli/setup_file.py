"""Keeps the private key, which GitHub gives only once, in a file that only its owner can read."""

import json
import os
import secrets
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from controller.domain.errors import InvalidConfiguration, Permanent
from controller.github.manifest import CreatedApp

SECRET_NAME = "github"


def as_dotenv(variables: Mapping[str, str]) -> str:
    return "".join(f"{name}={json.dumps(value)}\n" for name, value in variables.items())


def as_secret(app: CreatedApp) -> str:
    keys = {
        "app-id": str(app.id),
        "private-key": app.private_key,
        # A pod does not start without this key, even if no webhook ever comes.
        "webhook-secret": app.webhook_secret or secrets.token_hex(20),
    }
    head = f"apiVersion: v1\nkind: Secret\nmetadata:\n  name: {SECRET_NAME}\nstringData:\n"
    # A JSON string is a YAML string too.
    return head + "".join(f"  {key}: {json.dumps(value)}\n" for key, value in keys.items())


@dataclass(frozen=True)
class KeyFile:
    path: Path
    replace: bool

    def check(self) -> None:
        """Fail now, while there is no App whose key could be lost."""
        try:
            if self.path.exists() and not self.path.is_file():
                raise InvalidConfiguration(f"{self.path} is not a file; name one with --output")
            if os.path.lexists(self.path) and not self.replace:
                raise InvalidConfiguration(
                    f"{self.path} exists; name another file with --output,"
                    " or replace all of it with --force"
                )
            self._write_new(self.path.parent, "\n").unlink()
        except OSError as error:
            raise InvalidConfiguration(f"cannot write {self.path}: {error.strerror}") from None

    def save(self, text: str) -> Path:
        """Where the text went: elsewhere, if the path was taken or broke since `check`."""
        for folder in (self.path.parent, Path.home(), None):
            try:
                written = self._write_new(folder, text)
            except OSError:
                continue
            with suppress(OSError):
                if not self.replace:
                    self.path.touch(mode=0o600, exist_ok=False)  # Claims the name, or fails.
                return written.replace(self.path)
            return written
        raise Permanent("no folder would take the file")

    def _write_new(self, folder: Path | None, text: str) -> Path:
        descriptor, name = tempfile.mkstemp(prefix=f"{self.path.name}.", dir=folder)  # Mode 0600.
        try:
            with os.fdopen(descriptor, "w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(descriptor)
        except OSError:
            Path(name).unlink()
            raise
        return Path(name)
