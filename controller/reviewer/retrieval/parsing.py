"""Outlines a file with tree-sitter. All that differs between languages is in `queries/`.

The queries speak through these captures. Patterns that capture the same `@name` add up.

| Capture | Marks |
|---|---|
| `@function`, `@type`, `@interface`, `@value` | A definition of `@name` |
| `@parameter` | A value that is visible in all of its scope, and not only from there on |
| `@member`, `@field` | One that no bare name reaches; one that a method gives to its class |
| `@owner`, `@extent` | The type that a method is declared for; a definition with its decorators |
| `@is`, `@part` | Its type, result, base or initial value; the member of that which it takes |
| `@result` | What a function with no declared result returns |
| `@import` | `@name` is `@module`, or its `@part`, its `@default` export or, by `@wildcard`, all |
| `@scope` | A block or nameless function that has names of its own |
| `@use`, `@label` | A name that refers to something; one that only looks as if it did |
| `@call`, `@inherit` | A use of `@name` that calls it, or inherits from it |
| `@access` | The member `@name` of `@receiver` |
| `@through`, `@literal` | An expression that stands for its `@inner` ones; a built-in value |
| `@object`, `@takes` | A literal that has the key `@name`; the type of a parameter of `@name` |
| `@given` | A value of which a type is expected, which `_File._expected` works out |
"""

import hashlib
import importlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Final, NamedTuple

import tree_sitter
from tree_sitter import Node

from controller.reviewer.retrieval.outline import (
    ARGUMENT,
    LITERAL,
    UNKNOWN,
    WILDCARD,
    Chain,
    Definition,
    Kind,
    Language,
    Outline,
    Reference,
    language_of,
)

# Matching slows down with depth, and nobody writes code that nests this far.
_MAX_DEPTH = 100
_MAX_CHAIN_DEPTH, _MAX_CHAINS = 16, 6
# `const f = () => ...` matches as both a function and a value, and the first here holds.
_KINDS: dict[str, Kind] = {
    "import": "import",
    "function": "function",
    "interface": "interface",
    "type": "type",
    "value": "value",
    "parameter": "value",
}
_REFERENCE_KINDS: Final = ("inherit", "call", "key", "use")
_GO_VERSION = re.compile(r"[/.]v\d+$")

_Captures = dict[str, list[Node]]


def parse(path: str, content: bytes) -> Outline:
    language = language_of(path)
    if language is None:
        return Outline()
    grammar, query = _load(language)
    root = tree_sitter.Parser(grammar).parse(content).root_node
    cursor = tree_sitter.QueryCursor(query, match_limit=1_000)
    cursor.set_max_start_depth(_MAX_DEPTH)
    file = _File(content, language.family, (captures for _, captures in cursor.matches(root)))
    return Outline(tuple(file.definitions()), (*file.references(), *file.object_keys()))


def is_well_formed(path: str, content: bytes) -> bool:
    language = language_of(path)
    if language is None:
        return True
    grammar, _ = _load(language)
    return not tree_sitter.Parser(grammar).parse(content).root_node.has_error


def shape(path: str, content: bytes) -> bytes | None:
    """A digest of the syntax tree, less its layout. None for a file that does not parse."""
    if (language := language_of(path)) is None:
        return None
    root = tree_sitter.Parser(_load(language)[0]).parse(content).root_node
    digest, waiting = hashlib.sha256(), [(root, 0)]
    while waiting:
        node, depth = waiting.pop()
        # Some grammars leave a string's text out of its children.
        is_whole = not node.children or "string" in node.type
        text = content[node.start_byte : node.end_byte] if is_whole else b""
        if node.type == "string" and language.family == "script":
            text = text[1:-1]  # Either kind of quotation mark means the same.
        digest.update(repr((depth, node.type, text)).encode())
        if not is_whole:
            waiting += ((it, depth + 1) for it in node.children if not _is_optional(it, language))
    return None if root.has_error else digest.digest()


def _is_optional(node: Node, language: Language) -> bool:
    """The punctuation that formatters add and remove."""
    if node.type == ";":
        return language.family in ("script", "go")
    after = node.next_sibling
    return node.type == "," and (after is None or after.type in (")", "]", "}"))


class _Scope(NamedTuple):
    start: int
    end: int
    type_name: str = ""


class _File:
    def __init__(self, content: bytes, family: str, matches: Iterable[_Captures]) -> None:
        self._content, self._family = content, family
        self._names: dict[Node, _Captures] = defaultdict(lambda: defaultdict(list))
        self._marked: dict[str, set[Node]] = defaultdict(set)
        self._inner: dict[Node, list[Node]] = defaultdict(list)
        self._accessed: dict[Node, Node] = {}
        self._given: dict[Node, _Captures] = defaultdict(dict)
        for captures in matches:
            if "given" in captures:
                self._given[captures["given"][0]] |= captures
            for mark in captures.keys() & {"use", "label", "scope", "literal"}:
                self._marked[mark].update(captures[mark])
            if "through" in captures:
                self._inner[captures["through"][0]] += captures["inner"]
            if "access" in captures:
                self._accessed[captures["access"][0]] = captures["name"][0]
            if "name" in captures:
                for capture, nodes in captures.items():
                    self._names[captures["name"][0]][capture] += nodes

    def definitions(self) -> Iterator[Definition]:
        """One sweep from top to bottom, which keeps the scopes that are open."""
        found: list[tuple[Node, Node | None, Kind | None]] = [
            (captures[capture][0], name, _KINDS[capture])
            for name, captures in self._names.items()
            if (capture := next((it for it in _KINDS if it in captures), None))
        ]
        found += ((node, None, None) for node in self._marked["scope"])
        found.sort(key=lambda it: (it[0].start_byte, -it[0].end_byte, not it[1]))
        scopes = [_Scope(0, len(self._content) + 1)]
        for node, name, kind in found:
            while scopes[-1].end < node.end_byte:
                scopes.pop()
            if name and kind:
                yield from self._define(node, name, kind, scopes)
            if kind not in ("value", "import"):
                type_name = self._word(name) if name and kind != "function" else ""
                scopes.append(_Scope(node.start_byte, node.end_byte, type_name))

    def _define(
        self, node: Node, name: Node, kind: Kind, scopes: list[_Scope]
    ) -> Iterator[Definition]:
        captures, scope = self._names[name], scopes[-1]
        extent = captures.get("extent", [node])[0]
        module = self._text(captures["module"][0]).strip("'\"`") if "module" in captures else ""
        it = Definition(
            name=WILDCARD if "wildcard" in captures else self._bound_name(name, module),
            kind=kind,
            level="local" if len(scopes) > 1 else "top",
            owner="",
            start=extent.start_point[0] + 1,
            line=name.start_point[0] + 1,
            head_end=max(_head_end(node), name.start_point[0]) + 1,
            end=extent.end_point[0] + 1,
            offset=captures.get("result", [name])[-1].start_byte,
            visible_from=scope.start,
            visible_to=scope.end,
            chains=self._meaning(captures),
            module=module,
            takes=self._known(captures.get("takes", ())),
        )
        owner = self._word(captures["owner"][0]) if "owner" in captures else scope.type_name
        hidden = it._replace(level="member", owner=owner, visible_to=0)
        if "field" in captures:
            owner = next((it.type_name for it in reversed(scopes) if it.type_name), "")
            yield hidden._replace(owner=owner, level="member" if owner else "local")
            if "parameter" in captures:
                yield it
        elif owner and "parameter" not in captures:
            yield hidden
        elif "member" in captures:
            yield hidden._replace(level="local")
        elif it.level == "local" and kind == "value" and "parameter" not in captures:
            # In `client := client.New()`, the second `client` is still the package.
            yield it._replace(visible_from=node.end_byte)
        else:
            yield it

    def _bound_name(self, name: Node, module: str) -> str:
        if self._family == "go" and self._text(name).startswith(('"', "`")):
            return _GO_VERSION.sub("", module).rpartition("/")[2].removeprefix("go-")
        return "default" if self._text(name) == "module.exports" else self._word(name)

    def _meaning(self, captures: _Captures) -> tuple[Chain, ...]:
        part = self._word(captures["part"][0]) if "part" in captures else ""
        if "module" in captures:
            return ("default" if "default" in captures else part,)
        return tuple(f"{it}.{part}" if part else it for it in self._known(captures.get("is", ())))

    def _known(self, nodes: Iterable[Node]) -> tuple[Chain, ...]:
        chains = (chain for node in nodes for chain in self._chains(node) if chain != UNKNOWN)
        return tuple(dict.fromkeys(chains))[:_MAX_CHAINS]

    def _chains(self, node: Node, depth: int = 0) -> list[Chain]:
        if depth > _MAX_CHAIN_DEPTH:
            return [UNKNOWN]
        if name := self._accessed.get(node):
            receivers = self._chains(self._names[name]["receiver"][0], depth + 1)
            return [f"{receiver}.{self._word(name)}" for receiver in receivers]
        if inner := self._inner.get(node):
            return [chain for it in inner for chain in self._chains(it, depth + 1)][:_MAX_CHAINS]
        if node in self._marked["literal"]:
            return [LITERAL]
        is_name = node in self._marked["use"] and not node.named_child_count
        return [self._word(node) if is_name else UNKNOWN]

    def _expected(self, node: Node, depth: int = 0) -> list[Chain]:
        """The types that a value has to have, because of where it stands."""
        place = self._given.get(node, {}) if depth < _MAX_CHAIN_DEPTH else {}
        if "like" in place or "callee" in place:  # It is assigned, cast or passed.
            taken = (f"{it}.{ARGUMENT}" for it in self._known(place.get("callee", ())))
            return [*self._known(place.get("like", ())), *taken]
        if "under" in place:  # It is the value of a key.
            key = place["under"][0]
            objects = self._names.get(key, {}).get("object", [])[:1]
            outer = (chain for it in objects for chain in self._expected(it, depth + 1))
            return [f"{it}.{self._word(key)}" for it in outer]
        if "returned" in place and (function := _function_around(node)):
            declared = function.child_by_field_name("return_type")
            return self._chains(declared) if declared else self._expected(function, depth + 1)
        return self._expected(place["within"][0], depth + 1) if "within" in place else []

    def object_keys(self) -> Iterator[Reference]:
        """Of the objects that are built, and of those that are taken apart."""
        for name, captures in self._names.items():
            if "object" in captures:
                key, receivers = name, tuple(self._expected(captures["object"][0]))
            elif "part" in captures and "is" in captures:
                key, receivers = captures["part"][0], self._known(captures["is"])
            else:
                continue
            line = key.start_point[0] + 1
            for receiver in receivers:
                yield Reference(self._word(key), receiver, "key", line, line, key.start_byte)

    def references(self) -> Iterator[Reference]:
        marked = {
            name for name, it in self._names.items() if it.keys() & {"access", "call", "inherit"}
        }
        bare = (self._marked["use"] | marked) - self._marked["label"]
        for name in sorted(bare, key=lambda it: it.start_byte):
            captures = self._names.get(name, {})
            is_defined_here = captures.keys() & _KINDS and not captures.keys() & {"use", "field"}
            if name.named_child_count or (is_defined_here and name not in marked):
                continue
            receiver = self._chains(captures["receiver"][0])[-1] if "receiver" in captures else ""
            marks = {*captures, "use", *["key"] * (name in self._accessed)}
            kind = next(it for it in _REFERENCE_KINDS if it in marks)
            line, end = name.start_point[0] + 1, captures.get("call", [name])[0].end_point[0] + 1
            yield Reference(self._word(name), receiver, kind, line, end, name.start_byte)

    def _text(self, node: Node) -> str:
        return self._content[node.start_byte : node.end_byte][:300].decode(errors="replace")

    def _word(self, node: Node) -> str:
        """Without the marks of `#private`, `stream$` and `valid?`, since words are indexed bare."""
        return self._text(node)[:64].strip("#$?!=")


def _function_around(node: Node) -> Node | None:
    above = node.parent
    while above and not any(map(above.child_by_field_name, ("parameters", "parameter"))):
        above = above.parent
    return above


def _head_end(node: Node) -> int:
    value = node.child_by_field_name("value") or node
    body = value.child_by_field_name("body")
    if body and body.prev_sibling:
        return body.prev_sibling.end_point[0]
    return (node.end_point if node.child_by_field_name("parameters") else node.start_point)[0]


@cache
def _load(language: Language) -> tuple[tree_sitter.Language, tree_sitter.Query]:
    module, function = language.grammar.split(".")
    grammar = tree_sitter.Language(getattr(importlib.import_module(module), function)())
    folder = files(__package__) / "queries"
    source = "\n".join((folder / f"{name}.scm").read_text("utf-8") for name in language.queries)
    return grammar, tree_sitter.Query(grammar, source)
