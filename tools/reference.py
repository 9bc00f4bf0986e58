"""The configuration reference, from the settings and policy models."""

import json
from collections.abc import Iterator
from pathlib import Path
from string import Template
from typing import get_args

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from controller.app.settings import Settings, is_secret
from controller.domain.policy import PolicySpec
from tools import docstrings


def page() -> str:
    docstrings.attach()
    template = Template(Path(__file__).with_name("configuration.md.in").read_text(encoding="utf-8"))
    return template.substitute(
        variables="\n".join(_variables()), fields="\n".join(_fields(PolicySpec, ""))
    )


def _variables() -> Iterator[str]:
    for name, field in Settings.model_fields.items():
        if field.description:
            default = field.default
            shown = ",".join(default) if isinstance(default, tuple) else default
            mark = " †" if is_secret(field.annotation) else ""
            yield f"| `{name.upper()}`{mark} | {_value(shown)} | {_description(field)} |"


def _fields(model: type[BaseModel], path: str) -> Iterator[str]:
    for field in model.model_fields.values():
        name = f"{path}{field.alias}"
        if isinstance(field.default, BaseModel):
            yield from _fields(type(field.default), f"{name}.")
            continue
        choices = [f"`{it}`" for it in get_args(field.annotation) if isinstance(it, str)]
        one_of = f" One of {', '.join(choices)}." if choices else ""
        default = "" if field.is_required() else _value(field.default)
        yield f"| `{name}` | {default} | {_description(field)}{one_of} |"
        for item in get_args(field.annotation):
            if isinstance(item, type) and issubclass(item, BaseModel):
                yield from _fields(item, f"{name}[].")


def _description(field: FieldInfo) -> str:
    """A line break would end the table's row."""
    return " ".join(str(field.description).split())


def _value(value: object) -> str:
    if value in (None, "", (), {}):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(to_jsonable_python(value))}`"
