"""Finds a Jupyter notebook's cell sources, and the lines of the file that hold them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from controller.domain.markdown import printable

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}:\n]')
_MOST_VALUES = 1_000_000  # Parsing takes up to 100 bytes for each.
_CELLS = (("cells",), ("worksheets", "cells"))  # In nbformat 4, and in 3.
_SOURCES = {(*cells, key) for cells in _CELLS for key in ("source", "input")}
_CELL_TYPES = {(*cells, "cell_type") for cells in _CELLS}


def cell_sources(text: str) -> dict[int, str] | None:
    """The text of each line that holds source or a cell's type. None if it is no notebook."""
    if sum(map(text.count, ",[{")) > _MOST_VALUES:
        return None
    try:
        document = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(document, dict) or not any(cells[0] in document for cells in _CELLS):
        return None
    pieces = defaultdict(list)
    for line, keys, value in _strings(text):
        if keys in _SOURCES:
            pieces[line].append(json.loads(value))
        elif keys in _CELL_TYPES:
            pieces[line].append(f"\n[{json.loads(value)} cell]\n")
    # Some editors save a cell, or the whole notebook, on one line of the file.
    return {
        line: printable("".join(parts)).strip("\n").replace("\n", " ⏎ ")
        for line, parts in pieces.items()
    }


def _strings(valid_json: str) -> Iterator[tuple[int, tuple[str, ...], str]]:
    """Each string value, with its line and the keys above it. `json` does not tell lines."""
    line, keys = 1, list[str]()
    pending: tuple[int, str] | None = None  # A key if a colon follows, and otherwise a value.
    for found in _TOKEN.finditer(valid_json):
        token = found[0]
        if token == "\n":
            line += 1
            continue
        if pending and token == ":":
            keys[-1] = json.loads(pending[1])
        elif pending:
            yield pending[0], tuple(keys), pending[1]
        pending = (line, token) if token[0] == '"' else None
        if token == "{":
            keys.append("")
        elif token == "}":
            keys.pop()
