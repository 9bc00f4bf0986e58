"""What a page is given, what it answers, and how templates spell times, money and others' text.

Pages are plain functions, run off the event loop.
"""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http import HTTPStatus

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from yarl import URL

from controller.dashboard.access import Viewer
from controller.dashboard.browser import Browser
from controller.dashboard.sessions import Sessions
from controller.domain.budget import day_of, in_dollars
from controller.domain.markdown import printable
from controller.domain.text import counted, duration
from controller.reconcile.observe import Clients
from controller.reviewer.proof_wording import seen
from controller.store.store import Store

_MAX_FILTER = 300


class HttpError(Exception):
    """Shown to the user, so the message says what to do instead."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Page:
    template: str
    values: Mapping[str, object]
    status: HTTPStatus = HTTPStatus.OK


@dataclass(frozen=True)
class Redirect:
    to: str
    cookies: Mapping[str, str] = field(default_factory=dict)  # An empty value removes one.


@dataclass(frozen=True)
class Download:
    filename: str  # It goes in a header as it is, so it holds nothing that a user typed.
    content_type: str
    content: bytes


@dataclass(frozen=True)
class Paging:
    number: int
    size: int
    total: int

    @property
    def last(self) -> int:
        return max(1, math.ceil(self.total / self.size))

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    @property
    def window(self) -> slice:
        return slice(self.offset, self.offset + self.size)


@dataclass(frozen=True)
class PageRequest:
    clients: Clients
    sessions: Sessions
    browser: Browser
    url: URL
    parts: Mapping[str, str]  # Of the path, as its route names them.
    form: Mapping[str, str]
    viewer: Viewer

    @property
    def store(self) -> Store:
        return self.clients.store

    def today(self) -> int:
        return day_of(self.clients.clock())

    def text(self, parameter: str) -> str:
        value = self.url.query.get(parameter, "").strip()
        if len(value) > _MAX_FILTER or not value.isprintable():
            raise bad_input(f"“{parameter}” takes up to {_MAX_FILTER} printable characters.")
        return value

    def choice(self, parameter: str, options: Iterable[str]) -> str:
        """One of the options, or empty when none is given."""
        value, allowed = self.text(parameter), list(options)
        if value and value not in allowed:
            raise bad_input(f"“{parameter}” must be one of: {', '.join(allowed)}.")
        return value

    def count(self, parameter: str, default: int) -> int:
        value = self.text(parameter) or str(default)
        if not (value.isascii() and value.isdigit()):
            raise bad_input(f"“{parameter}” must be a whole number.")
        return int(value)

    def paging(self, total: int, size: int = 25) -> Paging:
        """A page past the end shows the last, since a queue shrinks while someone reads it."""
        if (wanted := self.count("page", 1)) < 1:
            raise bad_input("“page” starts at 1.")
        return Paging(min(wanted, Paging(1, size, total).last), size, total)


Answer = Page | Redirect | Download
View = Callable[[PageRequest], Answer]


def bad_input(message: str) -> HttpError:
    return HttpError(HTTPStatus.BAD_REQUEST, message)


def not_found(message: str) -> HttpError:
    return HttpError(HTTPStatus.NOT_FOUND, message)


def moment(seconds: float, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime(pattern)


def _ago(then: float, now: float) -> str:
    return "just now" if now - then < 60 else f"{duration(now - then)} ago"


def _harmless(value: object) -> object:
    """Escaping does not stop a direction override from making code read as other code."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_templates = Environment(
    loader=PackageLoader("controller.dashboard"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_harmless,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {
    "ago": _ago,
    "counted": counted,
    "dollars": in_dollars,
    "duration": duration,
    "moment": moment,
    "percent": lambda share: "–" if share is None else f"{share:.0%}",
    "pretty": lambda details: json.dumps(details, indent=2, ensure_ascii=False),
    "seen": seen,
}


def render(template: str, values: Mapping[str, object]) -> str:
    return _templates.get_template(template).render(values)
