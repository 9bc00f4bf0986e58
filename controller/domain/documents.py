"""Reads the YAML that people write, within limits, with errors that name the place."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from controller.domain.errors import InvalidConfiguration
from controller.domain.text import shorten

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 200_000

_Model = TypeVar("_Model", bound=BaseModel)


def load_documents(content: bytes | str, source: str) -> list[Any]:
    """Every document that is not empty."""
    from ruamel.yaml import YAML  # Most runs of `validate` read no file.
    from ruamel.yaml.error import MarkedYAMLError

    if len(content) > MAX_BYTES:
        raise InvalidConfiguration(too_large(source))
    parser = partial(YAML, typ="safe", pure=True)
    try:
        _refuse_bombs(parser().parse(content), source)
        return [document for document in parser().load_all(content) if document is not None]
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        problem = shorten(error.problem, 200).replace(r"character '\t'", "a tab (use spaces)")
        if "\u00a0" in (error.problem_mark.buffer or ""):
            problem += " (the file has no-break spaces; use plain ones)"
        raise InvalidConfiguration(f"{source}, line {line}: {problem}") from None
    except InvalidConfiguration:
        raise
    except Exception as error:  # noqa: BLE001 (the parser lets many built-in errors through)
        reason = str(error).partition("\n")[0]
        raise InvalidConfiguration(f"{source} is not readable YAML: {reason}") from None


def too_large(source: str) -> str:
    return f"{source} is larger than {MAX_BYTES:,} bytes"


def validated(model: type[_Model], document: object, source: str) -> _Model:
    try:
        return model.model_validate(document, by_alias=True, by_name=False)
    except ValidationError as error:
        raise InvalidConfiguration(f"{source}: {describe(error)}") from None


def describe(error: ValidationError, spelling: Callable[[str], str] = str) -> str:
    """Each bad field and what is wrong with it. Values are left out: they may be secret."""
    wording = {
        "extra_forbidden": "unknown field",
        "tuple_type": "should be a list, as in [a, b]",
        "string_type": "should be text; put it in quotes",
        "model_type": "should be a mapping of fields",
    }
    problems: dict[str, str] = {}
    for problem in error.errors(include_input=False)[:10]:
        place = spelling(shorten(".".join(map(str, problem["loc"])), 100))
        # A list whose items were refused is also reported as too short.
        if not any(known.startswith(f"{place}.") for known in problems):
            message = wording.get(problem["type"], problem["msg"].removeprefix("Value error, "))
            problems[place] = f"{place}: {message}" if place else message
    return "; ".join(problems.values())


def _refuse_bombs(parsed: Iterable[Any], source: str) -> None:
    """Count values as they would be with every alias written out, before any is built."""
    from ruamel.yaml import events

    total = 0
    sizes: dict[str, int] = {}
    open_collections: list[tuple[str, int]] = []
    for event in parsed:
        total += sizes.get(event.anchor, 1) if isinstance(event, events.AliasEvent) else 1
        if isinstance(event, events.CollectionStartEvent):
            open_collections.append((event.anchor, total))
        elif isinstance(event, events.CollectionEndEvent):
            anchor, start = open_collections.pop()
            sizes[anchor] = total - start
        if len(open_collections) > MAX_DEPTH:
            raise InvalidConfiguration(f"{source} nests more than {MAX_DEPTH} levels deep")
        if total > MAX_VALUES:
            raise InvalidConfiguration(f"{source} expands to more than {MAX_VALUES:,} values")
