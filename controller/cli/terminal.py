"""What all commands share: their common arguments, and how they print and fail."""

import json
import os
import re
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from controller.domain.errors import InvalidConfiguration, Permanent, RateLimited, Transient
from controller.domain.markdown import printable

if TYPE_CHECKING:
    from controller.domain.work import PullKey


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


class ReviewFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"


class SpendFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    CSV = "csv"


FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")
]
RepositoryOption = Annotated[
    str | None, typer.Option(metavar="OWNER/REPO", help="Chooses among several policies.")
]
PullArgument = Annotated[
    str, typer.Argument(metavar="OWNER/REPO#N", help="A pull request. Its URL works too.")
]


def pull_key(text: str) -> "PullKey":
    """Reads a pull request's name as people type or paste it."""
    from controller.domain.work import REPOSITORY_PATTERN, PullKey

    pull = rf"({REPOSITORY_PATTERN})(?:#|/pull/)([1-9]\d{{0,8}})"
    found = re.fullmatch(rf"(?:(?:https?://)?[^/]+/)??{pull}(?:[/?#].*)?", text.strip().casefold())
    if found is None:
        raise InvalidConfiguration(f"{text!r} is not OWNER/REPO#N or a pull request's URL")
    return PullKey(found[1], int(found[2]))


def pull_key_unless_a_file(text: str) -> "PullKey | None":
    """A file may be named like a pull request, and then it is the file that is meant."""
    try:
        return None if os.path.lexists(text) else pull_key(text)
    except InvalidConfiguration:
        return None


def repository_name(text: str) -> str:
    """Reads a repository's name as people type or paste it."""
    from controller.domain.work import REPOSITORY_PATTERN

    name = text.strip().casefold().removesuffix("/").removesuffix(".git")
    found = re.fullmatch(rf"(?:https?://[^/]+/|[^/]+\.[^/]+/)?({REPOSITORY_PATTERN})", name)
    if found is None:
        raise InvalidConfiguration(f"{text!r} is not OWNER/REPO or a repository's URL")
    return found[1]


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


class ErrorsAsMessages(TyperGroup):
    """Exit 2 for whatever stops a command from reaching a verdict: 1 means a failed check."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (Permanent, Transient, RateLimited) as error:
            typer.secho(f"pullwarden: {printable(str(error))}", fg="red", err=True)
            raise typer.Exit(2) from None
