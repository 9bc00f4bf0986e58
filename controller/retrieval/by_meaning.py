"""Ranks, by embeddings, the passages that the other rankings found.

Embedding a whole repository would make its first review slow or dear.
"""

import math
import time
from collections.abc import Mapping, Sequence

from controller.domain.diff import FileDiff, numbered, split_lines
from controller.domain.pull_request import digest
from controller.domain.secrets import mask
from controller.llm.embeddings import BATCH, Embedder
from controller.llm.failures import OutOfTime
from controller.retrieval.index import Index
from controller.retrieval.leads import Lead, best_first
from controller.retrieval.outline import Document

_PASSAGES, _QUERIES = 60, 4
_CHARACTERS = 1_000


def rank_by_meaning(
    scope: Sequence[FileDiff],
    candidates: Sequence[Lead],
    documents: Mapping[str, Document],
    embedder: Embedder,
    index: Index,
    deadline: float,
) -> list[Lead]:
    firsts: dict[tuple[str, range], Lead] = {}
    for lead in candidates:
        firsts.setdefault((lead.path, lead.passage), lead)
    leads = list(firsts.values())[:_PASSAGES]
    if not leads:
        return []
    # Whole files are masked, since a private key is known by a header that a passage may lack.
    masked = {path: split_lines(mask(documents[path].text)) for path in {it.path for it in leads}}
    passages = ["\n".join(masked[it.path][it.passage[0] - 1 : it.passage[-1]]) for it in leads]
    largest = sorted(scope, key=lambda it: -it.size)[:_QUERIES]
    queries = [mask(numbered([file])) for file in largest]
    vectors = _vectors([*queries, *passages], embedder, index, deadline)
    asked, found = vectors[: len(queries)], vectors[len(queries) :]
    return best_first(
        lead._replace(score=max(_cosine(query, vector) for query in asked))
        for lead, vector in zip(leads, found, strict=True)
    )


def _vectors(
    texts: Sequence[str], embedder: Embedder, index: Index, deadline: float
) -> list[Sequence[float]]:
    texts = [" ".join(text.split())[:_CHARACTERS] or "empty" for text in texts]
    keys = {text: digest(embedder.name, text) for text in texts}
    missing = [text for text, key in keys.items() if index.vector(key) is None]
    for start in range(0, len(missing), BATCH):
        if (seconds := deadline - time.monotonic()) <= 0:
            raise OutOfTime
        batch = missing[start : start + BATCH]
        vectors = embedder.embed(batch, seconds)
        # Saved at once, so that a failure later on does not buy these again.
        index.add_vectors({keys[text]: it for text, it in zip(batch, vectors, strict=True)})
    return [index.vector(keys[text]) or () for text in texts]


def _cosine(one: Sequence[float], other: Sequence[float]) -> float:
    product = sum(a * b for a, b in zip(one, other, strict=False))
    return product / (math.hypot(*one) * math.hypot(*other) or 1)
