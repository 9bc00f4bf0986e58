"""The tools `find_definition` and `find_references`. Each says when it guessed or cut short."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from controller.domain.markdown import fenced
from controller.domain.text import counted, shorten
from controller.llm.tools import Refusal, Tool
from controller.reviewer.change import ReviewInput
from controller.reviewer.retrieval import usage
from controller.reviewer.retrieval.outline import WORD, is_test, language_of
from controller.reviewer.retrieval.resolver import Outside, Resolver, Symbol, symbols_among
from controller.reviewer.retrieval.retriever import Retriever
from controller.reviewer.source import Source

_MAX_DEFINITIONS, _MAX_REFERENCES = 5, 80
_DEFINITION_LINES, _MAX_LINE = 60, 200
_MAX_CHARACTERS = 16_000
_ELSEWHERE = "`search_code` also finds it in strings, comments and files that are not parsed."


class Lookup(BaseModel):
    name: str = Field(max_length=200, description="Such as `total`, or `Cart.total`.")
    path: str = Field(default="", description="A file that uses or defines it. Best given.")
    line: int | None = Field(default=None, ge=1, description="The line of that file that has it.")
    ref: Literal["head", "base"] = Field(default="head", description="After or before the change.")


class _Answer(NamedTuple):
    rows: Sequence[str]
    remarks: Sequence[str] = ()


@dataclass(frozen=True)
class Navigator:
    source: Source
    inputs: ReviewInput
    retriever: Retriever

    def tools(self) -> tuple[Tool[Any], ...]:
        return (
            Tool(
                "find_definition",
                "Show the definition that a name means, through imports, aliases and types.",
                Lookup,
                partial(self._ask, self._definitions),
            ),
            Tool(
                "find_references",
                "List the lines that use a definition, without those that use a namesake.",
                Lookup,
                partial(self._ask, self._references),
            ),
        )

    def _ask(
        self, answer: Callable[[Resolver, Lookup, list[usage.Target]], _Answer], asked: Lookup
    ) -> str:
        def question(resolver: Resolver) -> str:
            targets, doubts = _meant(resolver, asked)
            rows, remarks = answer(resolver, asked, targets[:_MAX_DEFINITIONS])
            if len(targets) > _MAX_DEFINITIONS:
                doubts.append(f"Partial: {len(targets)} definitions have this name. Give `path`.")
            if resolver.corpus.is_late:
                doubts.append("Partial: time ran out before every file was read.")
            text = "\n".join(rows)
            if len(text) > _MAX_CHARACTERS:
                text = text[:_MAX_CHARACTERS].rpartition("\n")[0]
                doubts.append("Partial: the rest is too long to show.")
            # Names and paths come from the index, and not from masked lines.
            return self.source.masked("\n".join([*[fenced(text)] * bool(text), *remarks, *doubts]))

        asked = asked.model_copy(
            update={"name": asked.name.strip("() "), "path": asked.path.strip().removeprefix("./")}
        )
        self._check(asked)
        reader = self.inputs.reader
        return self.retriever.ask(
            reader.repository, self._commit(asked), reader.exclusions, question
        )

    def _check(self, asked: Lookup) -> None:
        if not all(WORD.fullmatch(it.strip("#$?!")) for it in asked.name.split(".")):
            raise Refusal("Give one name, such as `total` or `Cart.total`.")
        if asked.line and not asked.path:
            raise Refusal("`line` needs the `path` of its file.")
        if not asked.path:
            return
        lines = self.source.lines(self._commit(asked), asked.path)
        if lines is None:
            raise Refusal(f"There is no such text file at the {asked.ref} commit.")
        if not language_of(asked.path):
            raise Refusal("That file's language is not parsed. Use `search_code`.")
        if asked.line and asked.line > len(lines):
            raise Refusal(f"That file has {counted(len(lines), 'line')}.")

    def _definitions(self, _: Resolver, asked: Lookup, targets: list[usage.Target]) -> _Answer:
        rows = []
        for (path, it), is_guess in targets:
            rows.append(f"{path}:{it.start}-{it.end} defines {it.title}" + usage.GUESS * is_guess)
            shown = range(it.start, min(it.end + 1, it.start + _DEFINITION_LINES))
            rows += (f"{number:>5} {self._line(asked, path, number)}" for number in shown)
            if it.end not in shown:
                rows.append(f"Partial: `read_file` has the rest, from line {shown.stop}.")
        return _Answer(rows)

    def _references(
        self, resolver: Resolver, asked: Lookup, targets: list[usage.Target]
    ) -> _Answer:
        rows: list[str] = []
        remarks = []
        for symbol, is_guess in targets:
            found, (home, it) = usage.users(resolver, symbol), symbol
            ranked = sorted(found.references, key=lambda it: (it.is_guess, is_test(it.path)))
            places = {(path, other.line): " (has to match it)" for path, other in found.overrides}
            for user in ranked:
                places.setdefault((user.path, user.reference.line), usage.GUESS * user.is_guess)
            heading = f"{counted(len(places), 'reference')} to {it.title} of {home}:{it.line}"
            rows.append(heading + usage.GUESS * is_guess)
            rows += (
                f"{path}:{number}{mark}: {self._line(asked, path, number).strip()}"
                for (path, number), mark in list(places.items())[:_MAX_REFERENCES]
            )
            if len(places) > _MAX_REFERENCES:
                remarks.append(f"Partial: {_MAX_REFERENCES} of {len(places)} are shown.")
            if found.is_partial:
                remarks.append(f"Partial: only the nearest {usage.MAX_FILES} files were read.")
        return _Answer(rows, [*remarks, _ELSEWHERE] if targets else ())

    def _line(self, asked: Lookup, path: str, number: int) -> str:
        lines = self.source.lines(self._commit(asked), path) or []
        line = "".join(lines[number - 1 : number]).rstrip()
        return line if len(line) <= _MAX_LINE else f"{shorten(line, _MAX_LINE)} (partial line)"

    def _commit(self, asked: Lookup) -> str:
        change = self.inputs.change
        return change.head if asked.ref == "head" else change.merge_base


def _meant(resolver: Resolver, asked: Lookup) -> tuple[list[usage.Target], list[str]]:
    """The definitions that the model is asking about, and what it should know about them."""
    *qualifiers, name = (it.strip("#$?!") for it in asked.name.split("."))
    owner = "".join(qualifiers[-1:])
    if asked.path:
        return _meant_in_file(resolver, asked.path, asked.line, owner, name)
    paths = sorted(
        filter(language_of, resolver.corpus.holding(name)), key=lambda it: (is_test(it), it)
    )
    symbols = [
        Symbol(path, it)
        for path, outline in resolver.corpus.outlines(paths[: usage.MAX_FILES])
        for it in outline.named(name)
        if it.kind != "import" and it.level != "local"
    ]
    owned = [it for it in symbols if it.definition.owner == owner] if owner else symbols
    doubts = [] if symbols else [f"No definition of that name was found. {_ELSEWHERE}"]
    if len(paths) > usage.MAX_FILES:
        doubts.append(f"Partial: only {usage.MAX_FILES} files were read. Give `path`.")
    return [usage.Target(it, is_guess=not owned) for it in owned or symbols], doubts


def _meant_in_file(
    resolver: Resolver, path: str, line: int | None, owner: str, name: str
) -> tuple[list[usage.Target], list[str]]:
    outline = resolver.corpus.outline(path)
    if not outline.definitions and not outline.references:
        raise Refusal("That file was not parsed: it is ignored, generated, too large or not code.")
    defined = [Symbol(path, it) for it in outline.named(name) if line in (None, it.line)]
    defined = [it for it in defined if line or it.definition.level != "local"]
    used = [it for it in outline.references if it.name == name and line in (None, it.line)]
    if not defined and not used:
        raise Refusal(f"That name is not in the code of that {'line' if line else 'file'}.")
    owned = [it for it in defined if it.definition.owner == owner]
    qualified = [it for it in used if it.receiver.rpartition(".")[2] == owner]
    if owner and (owned or qualified):
        defined, used = owned, qualified
    meanings = [meaning for it in defined for meaning in resolver.follow(it)]
    targets = [usage.Target(it, is_guess=False) for it in symbols_among(meanings)]
    for reference in used:
        meanings += resolver.resolve(path, reference)
        targets += usage.targets(resolver, path, reference)
    if targets:
        return _best_of_each(targets), []
    if set(meanings) == {Outside.NAMED}:
        return [], ["It is built in, or imported from outside the files that are indexed."]
    return [], [f"It could not be resolved to a definition. Try without `path`. {_ELSEWHERE}"]


def _best_of_each(targets: Iterable[usage.Target]) -> list[usage.Target]:
    best: dict[Symbol, usage.Target] = {}
    for target in sorted(targets, key=lambda it: it.is_guess):
        best.setdefault(target.symbol, target)
    return list(best.values())
