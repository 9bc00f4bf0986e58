"""Chooses the unchanged code to show beside a change."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from controller.domain.diff import FileDiff
from controller.git.repository import Repository
from controller.reviewer.change import Change
from controller.reviewer.retrieval import relevance
from controller.reviewer.retrieval.corpus import Corpus, Exclusions
from controller.reviewer.retrieval.index import UNUSABLE, Index, IndexCache, in_memory
from controller.reviewer.retrieval.ranking import Page, Piece, pack
from controller.reviewer.retrieval.resolver import Resolver

_Answer = TypeVar("_Answer")
_FILES_IN_FOCUS = 100


@dataclass(frozen=True)
class Context:
    pieces: tuple[Piece, ...] = ()
    notes: tuple[str, ...] = ()  # What was not done, and why.


@dataclass(frozen=True)
class Retriever:
    directory: Path
    max_bytes: int
    seconds: float = 90  # For one review's context, or one call of a tool.

    def retrieve(
        self,
        repository: Repository,
        change: Change,
        scope: Sequence[FileDiff],
        *,
        exclusions: Exclusions,
        tokens: int = 8_000,
    ) -> Context:
        if not scope or tokens <= 0:
            return Context()

        def search(index: Index) -> Context:
            deadline = time.monotonic() + self.seconds
            before, after = (
                Corpus(repository, commit, index, exclusions, deadline)
                for commit in (change.merge_base, change.head)
            )
            return _context(before, after, change, scope, tokens)

        context, notes = self._with_index(repository, search)
        return replace(context, notes=(*context.notes, *notes))

    def ask(
        self,
        repository: Repository,
        commit: str,
        exclusions: Exclusions,
        question: Callable[[Resolver], _Answer],
    ) -> _Answer:
        """Each question has a resolver and a connection of its own, so threads share nothing."""

        def answer(index: Index) -> _Answer:
            corpus = Corpus(repository, commit, index, exclusions, time.monotonic() + self.seconds)
            corpus.index_words(near=())
            return question(Resolver(corpus))

        return self._with_index(repository, answer)[0]

    def _with_index(
        self, repository: Repository, work: Callable[[Index], _Answer]
    ) -> tuple[_Answer, list[str]]:
        cache = IndexCache(self.directory, self.max_bytes)
        try:
            with cache.open(repository) as index:
                answer = work(index)
            if cache.holds(repository):
                return answer, []
            note = "The cache could not keep the index, so the next review builds it again."
        except UNUSABLE:
            with in_memory() as index:
                answer = work(index)
            note = "The index's cache is damaged or cannot be written, so it was not used."
        return answer, [note]


def _context(
    before: Corpus, after: Corpus, change: Change, scope: Sequence[FileDiff], tokens: int
) -> Context:
    focus = scope[:_FILES_IN_FOCUS]
    after.index_words(near=(file.path for file in focus))
    before.index_words(near=(file.old_path for file in focus))
    # A follow-up's diff starts at the last review, but dependants are sought at the merge base.
    whole = [change.by_path.get(file.path, file) for file in focus]
    hits = [
        *relevance.definitions_used(Resolver(after), focus),
        *relevance.at_head(relevance.dependants(Resolver(before), after, whole), change.files),
        *relevance.surroundings(after, focus),
        *relevance.mentions(after, focus),
    ]
    lengths = after.line_lengths({hit.path for hit in hits})
    shown = {it.path: {line for hunk in it.hunks for line in hunk.span} for it in scope}
    pieces = pack((it for it in hits if it.path in lengths), Page(lengths, shown, tokens))

    notes = []
    if skipped := before.skipped | after.skipped:
        notes.append(f"Indexing ran out of time, so {len(skipped):,} files were not searched.")
    elif after.is_late:
        notes.append("The search for related code ran out of time.")
    if len(scope) > _FILES_IN_FOCUS:
        notes.append(f"Context was sought for the first {_FILES_IN_FOCUS} changed files only.")
    return Context(pieces, tuple(notes))
