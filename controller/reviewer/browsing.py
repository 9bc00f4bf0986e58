"""The read-only tools. Each says so when its answer is partial."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field

from controller.domain.markdown import fenced
from controller.domain.text import shorten
from controller.git.repository import LINK_MODE, SUBMODULE_MODE
from controller.llm.tools import Refusal, Tool
from controller.reviewer.change import Change
from controller.reviewer.search import MAX_CONTEXT, FileMatches, search
from controller.reviewer.source import Source

_MAX_CHARACTERS = 16_000
_MAX_LINE = 500
_LOOKS_LIKE_REGEX = re.compile(r"\\.|\.[*+]|\w\|\w|^\^|\$$|\(\?")


class _AtCommit(BaseModel):
    ref: Literal["head", "base"] = Field(default="head", description="After or before the change.")


class ReadFile(_AtCommit):
    path: str
    start_line: int = Field(default=1, ge=1)
    line_count: int = Field(default=200, ge=1)


class ListFiles(_AtCommit):
    folder: str = Field(default="", description="Empty for the root.")


class SearchCode(_AtCommit):
    text: str = Field(min_length=2, max_length=200, description="What to find within a line.")
    regex: bool = Field(default=False, description="Whether `text` is an RE2 expression.")
    context_lines: int = Field(
        default=0, ge=0, le=MAX_CONTEXT, description="Before and after each match."
    )
    folder: str = ""


@dataclass(frozen=True)
class Browser:
    source: Source
    change: Change

    def tools(self) -> tuple[Tool[Any], ...]:
        return (
            Tool("read_file", "Read lines of a file.", ReadFile, self._read),
            Tool("list_files", "List a folder.", ListFiles, self._list),
            Tool("search_code", "Find lines by text or by pattern.", SearchCode, self._search),
        )

    def _read(self, asked: ReadFile) -> str:
        lines = self.source.lines(self._commit(asked), asked.path.removeprefix("./"))
        if lines is None:
            paths = self.source.repository.tree(self._commit(asked))
            if any(path.startswith(_prefix(asked.path)) for path in paths):
                raise Refusal("That is a folder, not a file. Use `list_files`.")
            raise Refusal("There is no such text file. It may be binary, or too large to read.")
        wanted = range(asked.start_line, min(asked.start_line + asked.line_count, len(lines) + 1))
        rows = _fitting(f"{n:>5} {_clip(lines[n - 1])}" for n in wanted)
        end = asked.start_line + len(rows) - 1
        if len(rows) == len(lines):
            return fenced("\n".join(rows))
        shown = f"lines {asked.start_line} to {end}" if rows else "none"
        return f"{fenced(chr(10).join(rows))}\nPartial: {shown} of {len(lines)} lines."

    def _list(self, asked: ListFiles) -> str:
        prefix = self._folder(asked, asked.folder)
        paths = self.source.repository.tree(self._commit(asked))
        inside = (path.removeprefix(prefix) for path in paths if path.startswith(prefix))
        names = list(dict.fromkeys("".join(path.partition("/")[:2]) for path in inside))
        rows = _fitting(names)
        partial = f"\nPartial: {len(rows)} of {len(names)} entries." * (len(rows) < len(names))
        return fenced("\n".join(rows)) + partial

    def _search(self, asked: SearchCode) -> str:
        if not asked.text.replace("\t", " ").isprintable():
            raise Refusal("Search for text that fits on one line.")
        commit, prefix = self._commit(asked), self._folder(asked, asked.folder)
        found = search(self.source, commit, prefix, asked.text, is_regex=asked.regex)
        rows = [row for file in found.files for row in _match_rows(file, asked.context_lines)]
        shown = _fitting(rows)
        limits = ["the answer is cut short"] * (len(shown) < len(rows)) + found.limits
        notice = f"\nPartial: {'; '.join(limits)}. Narrow the text or the folder." * bool(limits)
        return (fenced("\n".join(shown)) if shown else _no_match(asked)) + notice

    def _folder(self, asked: _AtCommit, folder: str) -> str:
        """What its paths start with. An empty answer about no folder would pass for evidence."""
        prefix, tree = _prefix(folder), self.source.repository.tree(self._commit(asked))
        if not prefix or any(path.startswith(prefix) for path in tree):
            return prefix
        if (blob := tree.get(prefix[:-1])) is None:
            raise Refusal(f"There is no such folder at the {asked.ref}. `list_files` shows them.")
        if blob.mode == SUBMODULE_MODE:
            raise Refusal("That is a submodule, whose files cannot be read.")
        if blob.mode == LINK_MODE:
            raise Refusal("That is a symbolic link. `read_file` gives its target.")
        raise Refusal("That is a file, not a folder. Name its folder, or use `read_file`.")

    def _commit(self, asked: _AtCommit) -> str:
        return self.change.head if asked.ref == "head" else self.change.merge_base


def _match_rows(file: FileMatches, context: int) -> Iterator[str]:
    if not context:
        yield from (f"{file.path}:{n}: {_clip(file.lines[n].strip())}" for n in file.numbers)
        return
    near = {n for number in file.numbers for n in range(number - context, number + context + 1)}
    yield f"=== {file.path}"
    numbers = sorted(n for n in near if n in file.lines)
    for n in numbers:
        if n > numbers[0] and n - 1 not in near:
            yield "..."
        yield f"{n:>5}{':' if n in file.numbers else ' '} {_clip(file.lines[n])}"


def _no_match(asked: SearchCode) -> str:
    if not asked.regex and _LOOKS_LIKE_REGEX.search(asked.text):
        return "No match for that literal text. For a pattern, set `regex`."
    return "No match." + " A match cannot span lines." * (r"\n" in asked.text)


def _prefix(folder: str) -> str:
    folder = folder.strip().removeprefix("./").strip("/")
    return "" if folder in ("", ".") else f"{folder}/"


def _clip(line: str) -> str:
    line = line.removesuffix("\r")
    return line if len(line) <= _MAX_LINE else f"{shorten(line, _MAX_LINE)} (partial line)"


def _fitting(rows: Iterable[str]) -> list[str]:
    fitting, size = [], 0
    for row in rows:
        if (size := size + len(row) + 1) > _MAX_CHARACTERS:
            break
        fitting.append(row)
    return fitting
