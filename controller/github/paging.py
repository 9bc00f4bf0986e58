"""Follows a list from page to page."""

from collections.abc import Callable, Iterator
from typing import Any

from controller.github.transport import Response


def items(send: Callable[[str, str], Response], path: str, within: str = "") -> Iterator[Any]:
    """`send` takes a method and a URL. `within` names the field that holds a wrapped list."""
    url: str | None = f"{path}?per_page=100"
    while url:
        response = send("GET", url)
        yield from response.data[within] if within else response.data
        url = response.next_page
