"""From a name to the definition that it means, by the same few rules in every language.

`self.store.open()` is read from left to right. The first name is looked up in the scopes around
it, and imports are followed to their end. Each further name is a member of what came before: of a
module, of a type or its bases, or of the type that a value or a function's result is declared with.
"""

import builtins
import posixpath
from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeVar

from controller.reviewer.retrieval.corpus import Corpus
from controller.reviewer.retrieval.modules import Modules
from controller.reviewer.retrieval.outline import (
    ARGUMENT,
    LITERAL,
    UNKNOWN,
    WILDCARD,
    Chain,
    Definition,
    Reference,
    family_of,
    is_test,
)

CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "constructor", "initialize")
_SELF = {"python": ("self", "cls", "Self"), "script": ("this",), "java": ("this",), "go": ()}
_FOLDER_IS_PACKAGE = ("go", "java")
# A collection stands for its elements, and so does what these methods of one return.
_ELEMENTS = {"get", "values", "items", "pop", "copy", "find", "filter", "slice", "at", "shift"}
_MAX_DEPTH = 40

_Item = TypeVar("_Item")


class Symbol(NamedTuple):
    path: str
    definition: Definition


class Module(NamedTuple):
    importer: str
    name: str
    files: tuple[str, ...]


class Outside(Enum):
    """Not of this repository."""

    NAMED = auto()  # A library or a built-in, such as `json.loads`.
    DERIVED = auto()  # Reached through a value that came from one. It may yet be ours.


Meaning = Symbol | Module | Outside
Meanings = Sequence[Meaning]  # Empty when nothing is known, and several for overloads and unions.


class Resolver:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.modules = Modules(corpus.files, corpus.texts)
        self._known: dict[Hashable, Meanings] = {}
        self._depth = 0

    def resolve(self, path: str, reference: Reference) -> Meanings:
        """Calling a type also means its constructor."""
        if family_of(path) not in _SELF:
            return ()
        chain = ".".join(filter(None, (reference.receiver, reference.name)))
        meanings = self._evaluate(path, chain, reference)
        if reference.kind != "call":
            return meanings
        meanings = _each(meanings, self.called)
        return _unique([*meanings, *_each(types_among(meanings), self._constructors)])

    def follow(self, symbol: Symbol) -> Meanings:
        """Through imports, aliases and re-exports. Any other definition means itself."""
        if symbol.definition.kind != "import":
            return [symbol]
        return self._once(("import", symbol), lambda: self._imported(symbol))

    def ancestors(self, symbol: Symbol) -> list[Symbol]:
        """The types that it extends, implements or embeds, the nearest first."""
        found = [symbol]
        for it in found:
            found += [base for base in types_among(self._declared(it)) if base not in found]
        return found[1:]

    def owner(self, member: Symbol) -> Symbol | None:
        path, it = member
        if not it.owner:
            return None
        named = [other for other in self.corpus.outline(path).named(it.owner) if other.is_type]
        if around := [other for other in named if other.start <= it.line <= other.end]:
            return Symbol(path, around[-1])
        return next(iter(types_among(self._in_files(self.modules.beside(path), it.owner))), None)

    def member(self, meaning: Meaning, name: str) -> Meanings:
        if isinstance(meaning, Outside):
            return [meaning]
        if isinstance(meaning, Module):
            return self._once((meaning, name), lambda: self._in_module(meaning, name))
        return self._once((meaning, name), lambda: self._in_symbol(meaning, name))

    def _evaluate(self, path: str, chain: Chain, at: Reference | Definition) -> Meanings:
        first, *rest = chain.split(".")
        meanings = self._look_up(path, first, at)
        for name in rest:
            meanings = self._members(meanings, [name]) or self._inline_member(path, name, at)
        return meanings

    def _inline_member(self, path: str, name: str, at: Reference | Definition) -> Meanings:
        """Of a nameless type in the same function, such as the rows of a table-driven test."""
        outline = self.corpus.outline(path)
        fields = [it for it in outline.named(name) if it.level == "local" and not it.visible_to]
        around = outline.around(at.line) if fields else []
        start = next((it.start for it in around if it.kind == "function"), at.line)
        return [Symbol(path, it) for it in fields if start <= it.line < at.line][-1:]

    def _members(self, meanings: Meanings, names: Iterable[str]) -> Meanings:
        for name in filter(None, names):
            found = _unique(it for meaning in meanings for it in self.member(meaning, name))
            meanings = [it for it in found if not isinstance(it, Outside)] or found
        return meanings

    def _look_up(self, path: str, name: str, at: Reference | Definition) -> Meanings:
        if name in (UNKNOWN, LITERAL):
            return [Outside.NAMED] if name == LITERAL else []
        family, outline = family_of(path), self.corpus.outline(path)
        if name in _SELF[family]:
            return self._types_around(path, at)[:1]
        if name == "super" and family != "go":
            return _each(self._types_around(path, at)[:1], self._declared)
        visible = [it for it in outline.named(name) if it.visible_from <= at.offset < it.visible_to]
        if local := [it for it in visible if it.level == "local"]:
            return self.follow(Symbol(path, max(local, key=lambda it: it.visible_from)))
        # Java alone reaches a type's members without `this`.
        for around in self._types_around(path, at) if family == "java" else ():
            if found := symbols_among(self.member(around, name)):
                return found
        if found_in_file := self._in_file(path, name):
            return found_in_file
        if family in _FOLDER_IS_PACKAGE and (
            beside := self._in_files(self.modules.beside(path), name)
        ):
            return beside
        # A script with no imports may share its globals with others.
        is_builtin = outline.imports or (family == "python" and hasattr(builtins, name))
        return [Outside.NAMED] if is_builtin else []

    def _types_around(self, path: str, at: Reference | Definition) -> list[Symbol]:
        types = reversed(self.corpus.outline(path).types)
        return [Symbol(path, it) for it in types if it.offset < at.offset and at.line <= it.end]

    def _in_file(self, path: str, name: str) -> Meanings:
        """What a name means at a file's top level."""

        def look() -> Meanings:
            outline = self.corpus.outline(path)
            if named := [Symbol(path, it) for it in outline.named(name) if it.level == "top"]:
                return _each(named, self.follow)
            wildcards = _each((Symbol(path, it) for it in outline.named(WILDCARD)), self.follow)
            # A barrel may pass on hundreds of files, and most of them need no parsing.
            holding = self.corpus.holding(name)
            for it in sorted(
                wildcards, key=lambda it: isinstance(it, Module) and holding.isdisjoint(it.files)
            ):
                if not isinstance(it, Outside) and (found := self.member(it, name)):
                    return found
            return []

        return self._once((path, name), look)

    def _in_files(self, package: Sequence[str], name: str) -> Meanings:
        """Among the files of a Go or Java package, which do not pass on what they import."""
        holding = self.corpus.holding(name)
        paths = [it for it in package if it in holding]
        paths = [it for it in paths if posixpath.basename(it) == f"{name}.java"][:1] or paths
        return [
            Symbol(path, it)
            for path, outline in self.corpus.outlines(paths)
            for it in outline.named(name)
            if it.level == "top" and it.kind != "import"
        ]

    def _imported(self, symbol: Symbol) -> Meanings:
        path, it = symbol
        if not it.module:  # `export { a as b }`
            return self._declared(symbol)
        module, names = it.module, list(it.chains)
        if family_of(path) == "java":  # `a.b.Outer.Inner` is a package, and then members.
            parts = module.split(".")
            count = next((n for n, part in enumerate(parts) if part[:1].isupper()), len(parts))
            module, names = ".".join(parts[:count]), parts[count:]
        files = self.modules.find(path, module)
        if files is None:
            return [] if module.startswith(".") else [Outside.NAMED]
        whole = [Module(path, module, files)]
        # The default export of a CommonJS module is the module.
        return self._members(whole, names) or (whole if names == ["default"] else [])

    def _in_module(self, module: Module, name: str) -> Meanings:
        family = family_of(module.importer)
        if family in _FOLDER_IS_PACKAGE:
            return self._in_files(module.files, name)
        found = _each(module.files, lambda path: self._in_file(path, name))
        if not found and family == "python":
            inner = module.name + ("" if module.name.endswith(".") else ".") + name
            files = self.modules.find(module.importer, inner)
            return [] if files is None else [Module(module.importer, inner, files)]
        return found

    def _in_symbol(self, symbol: Symbol, name: str) -> Meanings:
        if name == ARGUMENT:
            return _each(symbols_among([symbol, *self._constructors(symbol)]), self._taken)
        own = self._own_members(symbol, name) if symbol.definition.is_type else []
        # `self.store = None` in a subclass says less than the base's declaration.
        if any(it.definition.kind != "value" or it.definition.chains for it in own):
            return own
        inherited = self._members(self._declared(symbol), [name])
        if own:
            return [*own, *symbols_among(inherited)]
        if name in _ELEMENTS and inherited and not symbols_among(inherited):
            return [*types_among(self._declared(symbol)), Outside.DERIVED]
        return [Outside.DERIVED if it is Outside.NAMED else it for it in inherited]

    def _own_members(self, symbol: Symbol, name: str) -> list[Symbol]:
        path, owner = symbol
        paths = [path]
        if family_of(path) == "go":  # A method may be in any file of the package.
            holding = self.corpus.holding(name) & self.corpus.holding(owner.name)
            paths = [it for it in self.modules.beside(path) if it in holding]
        return [
            Symbol(where, it)
            for where, outline in self.corpus.outlines(paths)
            for it in outline.named(name)
            if it.owner == owner.name
            if family_of(path) == "go" or (owner.start <= it.line <= owner.end and name != it.owner)
        ]

    def _constructors(self, symbol: Symbol) -> Meanings:
        path, it = symbol
        if family_of(path) == "java":
            named = self.corpus.outline(path).named(it.name)
            return [Symbol(path, other) for other in named if other.owner == it.name]
        name = {"python": "__init__", "script": "constructor"}.get(family_of(path))
        return symbols_among(self.member(symbol, name)) if name else []

    def called(self, meaning: Meaning) -> Meanings:
        """With the function that a variable holds, or that `module.exports` was set to."""
        if isinstance(meaning, Module):
            return self.member(meaning, "default")
        if isinstance(meaning, Symbol) and meaning.definition.kind == "value":
            held = symbols_among(self._declared(meaning))
            return [meaning, *(it for it in held if it.definition.kind == "function")]
        return [meaning]

    def _declared(self, symbol: Symbol) -> Meanings:
        """A value's type or initial value, a function's result, or a type's bases."""
        path, it = symbol
        if it.level == "local" and not it.chains and path.endswith(".py") and is_test(path):
            return self._fixture(path, it.name)
        return self._once(
            ("declared", symbol),
            lambda: _each(it.chains, lambda chain: self._evaluate(path, chain, it)),
        )

    def _taken(self, function: Symbol) -> Meanings:
        path, it = function
        return _each(it.takes, lambda chain: self._evaluate(path, chain, it))

    def _fixture(self, path: str, name: str) -> Meanings:
        """pytest fills a parameter from the nearest function of that name."""
        for where in (path, *self.modules.above(posixpath.dirname(path), "conftest.py")):
            found = symbols_among(self._in_file(where, name))
            if functions := [it for it in found if it.definition.kind == "function"]:
                return functions
        return []

    def _once(self, question: Hashable, answer: Callable[[], Meanings]) -> Meanings:
        """A question that leads back to itself, as in an import cycle, gets no answer there."""
        if question not in self._known and self._depth < _MAX_DEPTH:
            self._known[question] = ()
            self._depth += 1
            self._known[question] = answer()
            self._depth -= 1
        return self._known.get(question, ())


def symbols_among(meanings: Meanings) -> list[Symbol]:
    return [it for it in meanings if isinstance(it, Symbol)]


def types_among(meanings: Meanings) -> list[Symbol]:
    return [it for it in symbols_among(meanings) if it.definition.is_type]


def _each(items: Iterable[_Item], meanings_of: Callable[[_Item], Meanings]) -> Meanings:
    return _unique(meaning for item in items for meaning in meanings_of(item))


def _unique(meanings: Iterable[Meaning]) -> Meanings:
    return list(dict.fromkeys(meanings))
