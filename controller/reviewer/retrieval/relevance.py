"""Which unchanged lines bear on a change, and how much."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from controller.domain.diff import FileDiff
from controller.domain.paths import is_prose
from controller.reviewer.retrieval import usage
from controller.reviewer.retrieval.corpus import Corpus
from controller.reviewer.retrieval.outline import (
    WORD,
    Definition,
    Outline,
    Reference,
    is_test,
    language_of,
)
from controller.reviewer.retrieval.ranking import Hit
from controller.reviewer.retrieval.resolver import Resolver, Symbol, symbols_among

_WHOLE_LINES = 30  # A longer definition is shown by its head.
_HEAD_LINES, _CALL_LINES, _UNSEEN_LINES = 8, 6, 12
_MAX_CHANGED = 60
_FILES_PER_SYMBOL = 40  # At the least, however many symbols share `usage.MAX_FILES`.
_MAX_WORDS, _MAX_KEYS, _FILES_PER_KEY, _LINES_PER_FILE = 400, 10, 6, 3
_KEY = re.compile(r"[a-z0-9](_[a-z]|[A-Z])|[A-Z]_[A-Z]")

# How a definition was changed, and so how many of its users are shown.
_SIGNATURE, _BODY, _MEMBER = 1.0, 0.6, 0.3
_MAX_USERS = {_SIGNATURE: 200, _BODY: 60, _MEMBER: 3}
_USERS_IN_DETAIL = 10
_MAX_GUESSES = 20  # More mean a common name. But if its signature changed, any might break.


def definitions_used(resolver: Resolver, scope: Sequence[FileDiff]) -> Iterator[Hit]:
    """What the added lines refer to."""
    resolver.corpus.parse([file.path for file in scope])  # In one read.
    scores: dict[usage.Target, float] = {}
    for file in scope:
        for targets, score in _used(resolver, file):
            for target in _first_of_each(targets):
                scores[target] = max(scores.get(target, 0), score * _share(file.path))
    for ((path, it), is_guess), score in scores.items():
        reason = f"defines {it.title}" + usage.GUESS * is_guess
        yield _definition(path, it, reason, score * (0.7 if is_guess else 1))


def _used(resolver: Resolver, file: FileDiff) -> Iterator[tuple[list[usage.Target], float]]:
    outline = resolver.corpus.outline(file.path)
    for it in outline.references:
        # New arguments change a call whose name may stand on an earlier line.
        if not file.added.isdisjoint(range(it.line, it.end + 1)) and not resolver.corpus.is_late:
            score = (1 if it.kind == "call" else 0.9) if it.line in file.added else 0.5
            yield usage.targets(resolver, file.path, it), score
    for imported in outline.imports:
        if imported.line in file.added:
            symbols = symbols_among(resolver.follow(Symbol(file.path, imported)))
            yield [usage.Target(it, is_guess=False) for it in symbols], 0.5


def _share(path: str) -> float:
    return 0.8 if is_test(path) else 1


def _first_of_each(targets: Sequence[usage.Target]) -> Iterator[usage.Target]:
    """A field is defined where it is first assigned. Local variables are near at hand."""
    seen: set[tuple[str, str]] = set()
    for target in targets:
        path, it = target.symbol
        if it.kind != "value" or (it.level != "local" and (path, it.title) not in seen):
            yield target
        seen.add((path, it.title))


def _definition(path: str, it: Definition, reason: str, score: float) -> Hit:
    """The members of a long type that are used come as hits of their own."""
    head = range(it.line, min(it.head_end + 1, it.line + _HEAD_LINES))
    is_short = it.end - it.start < _WHOLE_LINES
    end = it.end if is_short else min(it.end, head[-1] + (2 if it.is_type else _HEAD_LINES))
    return Hit(path, head, range(max(it.start, it.line - _HEAD_LINES), end + 1), reason, score)


def dependants(before: Resolver, after: Corpus, scope: Sequence[FileDiff]) -> Iterator[Hit]:
    """Who used what the change alters. They are sought before it, when a deleted name resolved."""
    before.corpus.parse([file.old_path for file in scope])  # In one read.
    changed = [
        (Symbol(file.old_path, it), weight)
        for file in scope
        for it, weight in _altered(file, before.corpus.outline(file.old_path), after)
    ]
    changed.sort(key=lambda it: (is_test(it[0].path), -it[1]))
    files = max(_FILES_PER_SYMBOL, usage.MAX_FILES // max(len(changed), 1))
    for symbol, weight in changed[:_MAX_CHANGED]:
        if not before.corpus.is_late:
            yield from _users(before, symbol, weight, files)


def _altered(file: FileDiff, old: Outline, after: Corpus) -> Iterator[tuple[Definition, float]]:
    lines = [line for hunk in file.hunks for line in hunk.lines if line.text.strip()]
    weights = _edited(old, {line.old for line in lines if line.sign == "-"})
    added = _edited(after.outline(file.path), {line.new for line in lines if line.sign == "+"})
    for it in old.definitions:
        weight = max(weights.get(it.title, 0), added.get(it.title, 0))
        if file.status == "renamed" and it.level == "top":  # Whatever imports it has to follow.
            weight = max(weight, _MEMBER)
        if weight and it.level != "local" and it.kind != "import":
            yield it, weight


def _edited(outline: Outline, lines: set[int]) -> dict[str, float]:
    """By title, so that the two sides of the diff can be compared."""
    weights: dict[str, float] = {}
    # Nothing outside its function can use a local type's members, and many share one name.
    local_types = {it.name for it in outline.definitions if it.level == "local" and it.is_type}
    for it in outline.definitions:
        is_local = it.level == "local" or it.owner in local_types
        if not is_local and not lines.isdisjoint(range(it.start, it.end + 1)):
            in_head = not lines.isdisjoint(range(it.start, it.head_end + 1))
            weight = _MEMBER if it.is_type else _BODY
            weight = _SIGNATURE if in_head and it.kind != "value" else weight
            weights[it.title] = max(weights.get(it.title, 0), weight)
    return weights


def _users(resolver: Resolver, symbol: Symbol, weight: float, files: int) -> Iterator[Hit]:
    found, title = usage.users(resolver, symbol, files), symbol.definition.title
    if weight == _SIGNATURE:
        for path, it in found.overrides[:_USERS_IN_DETAIL]:
            yield _definition(path, it, f"{it.title} must match {title}", 0.8)
    hits, counts = [], Counter[str]()
    is_common = sum(is_guess for _, _, is_guess, _ in found.references) > _MAX_GUESSES
    for path, reference, is_guess, callee in found.references:
        if weight == _MEMBER and reference.kind in ("use", "key"):
            continue
        if is_guess and is_common and weight != _SIGNATURE:
            continue
        # The tenth call in one file tells less than the first in another.
        score = weight * (0.7 if is_guess or callee != symbol else 1) * _share(path)
        score *= (0.8 if reference.kind == "use" else 1) / (1 + counts[path] / 20)
        counts[path] += 1
        reason = f"{_verb(path, reference)} {callee.definition.title}" + usage.GUESS * is_guess
        call = range(reference.line, min(reference.end + 1, reference.line + _CALL_LINES))
        hits.append(Hit(path, call[:1], range(call.start - 1, call.stop + 1), reason, score))
    hits.sort(key=lambda it: -it.score)
    for place, hit in enumerate(hits[: _MAX_USERS[weight]]):
        # A name with hundreds of callers must not crowd out the only caller of another.
        detail = hit.detail if place < _USERS_IN_DETAIL else ()
        yield hit._replace(score=hit.score / (1 + place / 20), detail=detail)


def _verb(path: str, reference: Reference) -> str:
    if reference.kind == "inherit":
        return "implements"
    return "tests" if is_test(path) else "calls" if reference.kind == "call" else "uses"


def at_head(hits: Iterator[Hit], changed: Sequence[FileDiff]) -> Iterator[Hit]:
    """Moves hits from before the change to where their lines now are, if they still are."""
    files = {file.old_path: file for file in changed}
    for hit in hits:
        file = files.get(hit.path)
        if file is None:
            yield hit
        elif essence := _moved(file, hit.essence):
            yield hit._replace(path=file.path, essence=essence, detail=_moved(file, hit.detail))


def _moved(file: FileDiff, numbers: Sequence[int]) -> list[int]:
    kept = [line for hunk in file.hunks for line in hunk.lines if line.sign == " "]

    def shift(number: int) -> int:
        return next((it.new - it.old for it in reversed(kept) if it.old <= number), 0)

    return [number + shift(number) for number in numbers if number not in file.deleted]


def surroundings(corpus: Corpus, scope: Sequence[FileDiff]) -> Iterator[Hit]:
    """The signature of each changed function, and its lines just outside the diff."""
    for file in scope:
        for hunk in takewhile(lambda _: not corpus.is_late, file.hunks):
            around = corpus.outline(file.path).around(min(hunk.touched, default=0))
            for it in [it for it in around if it.kind == "function"][-1:]:
                head = range(it.line, min(it.head_end + 1, it.line + _HEAD_LINES))
                first = max(it.start, hunk.span.start - _UNSEEN_LINES)
                near = range(first, min(it.end + 1, hunk.span.stop + _UNSEEN_LINES))
                yield Hit(file.path, head, near, f"more of {it.title}", 0.55)


def mentions(corpus: Corpus, scope: Sequence[FileDiff]) -> Iterator[Hit]:
    """For files with no parser, such as settings: the few other places that hold a changed key."""
    unparsed = [it for it in scope if not language_of(it.path) and not is_prose(it.path)]
    keys: dict[str, None] = {}
    for word in (found[0] for file in unparsed for found in WORD.finditer(file.edits)):
        if _KEY.search(word):
            keys[word] = None
            if len(keys) == _MAX_WORDS:
                break
    rare = (key for key in keys if 0 < len(corpus.holding(key)) <= _FILES_PER_KEY)
    for key in islice(rare, _MAX_KEYS):
        paths = sorted(it for it in corpus.holding(key) if not is_prose(it))
        for path, lines in corpus.lines(paths).items():
            numbers = (n for n, it in enumerate(lines, 1) if key in it and key in WORD.findall(it))
            for number in islice(numbers, _LINES_PER_FILE):
                yield Hit(path, [number], range(number - 1, number + 2), f"mentions {key}", 0.3)
