"""Structured logs on standard error, with secrets masked in whatever a library says too."""

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from controller.domain.errors import InvalidConfiguration
from controller.domain.markdown import printable
from controller.domain.secrets import mask


def readable(secrets: Sequence[Callable[[], str]]) -> list[str]:
    """A secret's file can be missing for a moment, while it is being replaced."""
    known = []
    for secret in secrets:
        with suppress(InvalidConfiguration):
            known.append(secret())
    return known


def configure(level: str, secrets: Sequence[Callable[[], str]]) -> None:
    def masked(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
        known = readable(secrets)
        return {
            name: printable(mask(value, known)) if isinstance(value, str) else value
            for name, value in event.items()
        }

    processors: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
        masked,
        structlog.dev.ConsoleRenderer()
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer(),
    ]
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    libraries = logging.StreamHandler(sys.stderr)
    strip = structlog.stdlib.ProcessorFormatter.remove_processors_meta
    libraries.setFormatter(structlog.stdlib.ProcessorFormatter(processors=[strip, *processors]))
    logging.basicConfig(level=logging.WARNING, handlers=[libraries], force=True)
    # Its warning about a malformed reply quotes the address, and that of a CI log is a secret.
    logging.getLogger("urllib3.connection").setLevel(logging.ERROR)
    logging.captureWarnings(True)
