"""Follows a list from page to page. A page is fetched only when the one before is used up."""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlencode

from controller.github.transport import Response


def items(
    send: Callable[[str, str], Response], path: str, within: str = "", **query: Any
) -> Iterator[Any]:
    """`send` takes a method and a URL. `within` names the field that holds a wrapped list."""
    url: str | None = f"{path}?{urlencode({'per_page': 100, **query})}"
    while url:
        response = send("GET", url)
        yield from response.data[within] if within else response.data
        url = response.next_page
