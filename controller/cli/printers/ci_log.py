"""A CI log's excerpt."""

from controller.cli.terminal import Format, say, say_json
from controller.steps.ci.log.excerpt import Excerpt

_LISTED = 5


def excerpt_json(found: Excerpt) -> dict[str, object]:
    facts = found.model_dump(mode="json", exclude={"text"})
    return {"excerpt": found.text, "cause": None, **facts}  # Only a model writes a cause.


def print_excerpt(found: Excerpt, output: Format) -> None:
    if output is Format.JSON:
        say_json(excerpt_json(found))
        return
    if not found.shows_failure:
        say(found.text)
        return
    say(f"✗ {found.headline}", "red")
    if found.infrastructure:
        say(f"  Probably not the code's fault: {found.infrastructure.reason.replace('_', ' ')}")
    _list("Failed tests", list(found.failed_tests))
    _list("At", [f"{place.path}:{place.line}" for place in found.places])
    say()
    say(found.text)


def _list(title: str, items: list[str]) -> None:
    if items:
        say(f"  {title}: {', '.join(items[:_LISTED])}{', …' if items[_LISTED:] else ''}")
