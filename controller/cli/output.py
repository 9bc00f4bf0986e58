"""How commands print results and fail."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Annotated

import typer

from controller.domain.errors import Permanent, RateLimited, Transient
from controller.domain.markdown import printable


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


class ReviewFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"


FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")
]


def say(text: str = "", colour: str | None = None) -> None:
    typer.secho(printable(text), fg=colour)


def say_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))


def say_markdown(text: str) -> None:
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(printable(text), hyperlinks=False, code_theme="ansi_dark"))


def exit_with(passed: bool) -> typer.Exit:
    return typer.Exit(0 if passed else 1)


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Exit 2 for whatever stops a command from reaching a verdict: 1 means a failed check."""
    try:
        yield
    except (Permanent, Transient, RateLimited) as error:
        typer.secho(f"pullwarden: {printable(str(error))}", fg="red", err=True)
        raise typer.Exit(2) from None
