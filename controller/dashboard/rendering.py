"""The templates, and how they spell times, money and other people's text."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from controller.domain.budget import SECONDS_PER_DAY, in_dollars
from controller.domain.markdown import printable
from controller.domain.text import counted


def duration(seconds: float) -> str:
    for size, unit in ((SECONDS_PER_DAY, "d"), (3_600, "h"), (60, "min")):
        if seconds >= size:
            return f"{seconds // size:.0f} {unit}"
    return f"{round(max(0, seconds), 2 if seconds < 3 else 0):g} s"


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
}


def render(template: str, values: Mapping[str, object]) -> str:
    return _templates.get_template(template).render(values)
