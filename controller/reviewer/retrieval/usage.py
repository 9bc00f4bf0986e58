"""The two questions that are asked of the resolver: what a reference means, and who uses a symbol.

Where the resolver cannot tell, a name is matched instead, and the answer says so.
"""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from controller.reviewer.retrieval.modules import closeness
from controller.reviewer.retrieval.outline import Definition, Reference, family_of, is_test
from controller.reviewer.retrieval.resolver import (
    CONSTRUCTORS,
    Meanings,
    Outside,
    Resolver,
    Symbol,
    symbols_among,
)

GUESS = " (matched by name only)"
MAX_FILES = 400  # That are read for the users of one symbol.
_FILES_PER_GUESS = 30
_MAX_GUESSES = 2
_MAX_NAMES = 20
_RARE_FILES = 8
_UNRESOLVED = ("ruby", "rust")
# `retry_limit` and `retryLimit` are seldom shared by accident, as `get` and `Close` are.
_COMPOUND = re.compile(r"[a-z0-9](_[a-z]|[A-Z])|[A-Z]_[A-Z]|^_[a-z]")


class Target(NamedTuple):
    symbol: Symbol
    is_guess: bool


class User(NamedTuple):
    path: str
    reference: Reference
    is_guess: bool
    callee: Symbol  # The symbol itself, or a method that has to match it.


class Users(NamedTuple):
    references: list[User]
    overrides: list[Symbol]  # The methods that have to keep the same signature.
    is_partial: bool


def targets(resolver: Resolver, path: str, reference: Reference) -> list[Target]:
    meanings = resolver.resolve(path, reference)
    if not _is_open(meanings, reference):
        return [Target(it, is_guess=False) for it in symbols_among(meanings)]
    corpus, name = resolver.corpus, reference.name
    paths = nearest(corpus.holding(name), path)
    if not _is_telling(name, path) and reference.receiver:
        imported = {path, *_imported_by(resolver, path)}
        paths = [it for it in paths if it in imported]
    namesakes = [
        Symbol(where, it)
        for where, outline in corpus.outlines(paths[:_FILES_PER_GUESS])
        if where == path or not is_test(where)
        for it in outline.named(name)
        if it.kind != "import" and it.level != "local"
    ]
    likeliest = [it for it in namesakes if it.path == path] or namesakes
    return [Target(it, is_guess=True) for it in likeliest if len(likeliest) <= _MAX_GUESSES]


def users(resolver: Resolver, symbol: Symbol, files: int = MAX_FILES) -> Users:
    """Reads the files that hold its name, and then those that hold any other name that it gets."""
    corpus, definition = resolver.corpus, symbol.definition
    names = [_public_name(definition)]
    found: dict[tuple[str, Reference], User] = {}
    overrides: list[Symbol] = []
    is_partial = False
    for name in names:
        paths = _may_use(resolver, symbol, name)
        is_partial |= len(paths) > files
        for path, outline in corpus.outlines(paths[:files]):
            aliases = [
                it.name
                for it in outline.imports
                if it.name != name and (name in it.chains or "default" in (*it.chains, *names))
                if any(symbol in resolver.called(m) for m in resolver.follow(Symbol(path, it)))
            ]
            wanted = {name, definition.name, *aliases}
            wanted |= {"cls", "super"} if _is_constructor(definition) else set()
            for reference in outline.references:
                is_due = reference.name in wanted and not corpus.is_late
                if is_due and (user := _user(resolver, symbol, path, reference)):
                    found[path, reference] = user
            if _is_constructor(
                definition
            ):  # A subclass is built by the constructor that it inherits.
                aliases += [it.name for it in outline.types if name in it.chains]
            else:
                namesakes = (Symbol(path, it) for it in outline.named(definition.name))
                overrides += (it for it in namesakes if are_related(resolver, symbol, it))
            names += [it for it in dict.fromkeys(aliases) if it not in names]
            del names[_MAX_NAMES:]
    return Users(list(found.values()), list(dict.fromkeys(overrides)), is_partial)


def are_related(resolver: Resolver, one: Symbol, other: Symbol) -> bool:
    """Whether a call of either method may run the other, or both override the same one."""
    name = one.definition.name
    if one == other or name != other.definition.name or name in CONSTRUCTORS:
        return False
    first, second = resolver.owner(one), resolver.owner(other)
    if first is None or second is None or first == second:
        return False
    if family_of(one.path) == "go":
        return _satisfies(resolver, first, second) or _satisfies(resolver, second, first)
    shared = {first, *resolver.ancestors(first)} & {second, *resolver.ancestors(second)}
    return any(symbols_among(resolver.member(it, name)) for it in shared)


def nearest(paths: Iterable[str], to: str) -> list[str]:
    """Those of its language."""
    family = family_of(to)
    kin = (it for it in paths if family_of(it) == family)
    return sorted(kin, key=lambda it: (-closeness(it, to), it))


def _satisfies(resolver: Resolver, concrete: Symbol, interface: Symbol) -> bool:
    """Go's types implement an interface without naming it."""
    path, it = interface
    methods = (m.name for m in resolver.corpus.outline(path).definitions if m.owner == it.name)
    return it.kind == "interface" and all(
        symbols_among(resolver.member(concrete, name)) for name in methods
    )


def _may_use(resolver: Resolver, symbol: Symbol, name: str) -> list[str]:
    """Those that also name its module or its type come first."""
    corpus, (home, definition) = resolver.corpus, symbol
    if definition.level == "local":
        return [home]
    importers = corpus.holding(_module_word(home))
    paths = nearest(importers | {home} if name == "default" else corpus.holding(name), home)
    tied = importers | corpus.holding(definition.owner) | set(resolver.modules.beside(home))
    return sorted(paths, key=lambda it: it not in tied)


def _user(resolver: Resolver, symbol: Symbol, path: str, reference: Reference) -> User | None:
    meanings, (home, definition) = resolver.resolve(path, reference), symbol
    if symbol in meanings:
        return User(path, reference, False, symbol)
    for callee in symbols_among(meanings):
        if are_related(resolver, symbol, callee):
            return User(path, reference, False, callee)
    if not _is_open(meanings, reference) or definition.level == "local":
        return None
    corpus = resolver.corpus
    is_tied = path == home or path in corpus.holding(definition.owner or _module_word(home))
    is_rare = reference.kind != "use" and len(corpus.holding(reference.name)) <= _RARE_FILES
    is_likely = is_tied or is_rare or _is_telling(reference.name, path)
    is_named = reference.name == _public_name(definition) != "default"
    return User(path, reference, True, symbol) if is_likely and is_named else None


def _is_constructor(it: Definition) -> bool:
    return bool(it.owner) and it.name in (*CONSTRUCTORS, it.owner)


def _public_name(it: Definition) -> str:
    return it.owner if _is_constructor(it) else it.name


def _is_open(meanings: Meanings, reference: Reference) -> bool:
    """Whether the resolver has left room for a guess."""
    if not meanings or reference.kind == "key":
        return reference.kind != "key"
    return set(meanings) == {Outside.DERIVED} and bool(_COMPOUND.search(reference.name))


def _is_telling(name: str, path: str) -> bool:
    return family_of(path) in _UNRESOLVED or bool(_COMPOUND.search(name))


def _imported_by(resolver: Resolver, path: str) -> set[str]:
    modules = {it.module for it in resolver.corpus.outline(path).imports if it.module}
    return {file for module in modules for file in resolver.modules.find(path, module) or ()}


def _module_word(path: str) -> str:
    """The word that other files import it by."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0]
    by_folder = name.endswith(".go") or stem in ("__init__", "index", "mod", "lib")
    return (posixpath.basename(folder) if by_folder else stem).rpartition("-")[2]
