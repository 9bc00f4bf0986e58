"""Reads lists with conditional requests, so that a page that has not changed costs no quota."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from cachetools import LRUCache

from controller.github.session import Session

PER_PAGE = 100

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class _Page:
    etag: str
    items: list[Any]


class PageCache:
    def __init__(self, max_items: int) -> None:
        self._pages: LRUCache[object, _Page] = LRUCache(max_items, lambda it: len(it.items) + 1)
        self._lock = threading.Lock()

    def read(
        self,
        session: Session,
        path: str,
        summarise: Callable[[dict[str, Any]], _Item],
        within: str | None = None,
        **query: str,
    ) -> Iterator[_Item]:
        """Only the summaries are kept. `within` names the field that holds a wrapped list."""
        for number in count(1):
            key = (session.token.installation, session.repository, path, number, *query.items())
            with self._lock:
                page = self._pages.get(key)
            asked = {**query, "per_page": PER_PAGE, "page": number}
            response = session.send_to("GET", path, query=asked, etag=page.etag if page else "")
            if page is None or response.status != 304:
                items = response.data[within] if within else response.data
                page = _Page(response.headers.get("etag", ""), list(map(summarise, items)))
                with self._lock:
                    self._pages[key] = page
            yield from page.items
            # An unchanged full page says nothing of whether another has appeared behind it.
            if len(page.items) < PER_PAGE:
                return
