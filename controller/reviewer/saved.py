"""Keeps local reviews on disk, so that reviewing the same change again is not paid for again."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path

import structlog

from controller.domain.policy import Policy
from controller.domain.pull_request import digest
from controller.llm.access import ModelAccess
from controller.reviewer import category
from controller.reviewer.change import ReviewInput
from controller.reviewer.pipeline import Backends, LocalChange, run, start_locally
from controller.reviewer.result import Coverage, Review, Spend, Stage

_ANALYSERS = ("detect-secrets", "pylint", "ruff", "zizmor")

log = structlog.get_logger()


@dataclass(frozen=True)
class Reuse:
    """What a review took from an earlier run."""

    cost: int  # What was paid for that, then.
    resumed: bool  # Whether the earlier run had left work to do.


@dataclass(frozen=True)
class SavedReviews:
    """A file for each review, led by a checksum. The least recently used are dropped to fit."""

    directory: Path
    max_bytes: int

    def load(self, key: str) -> Review | None:
        with suppress(OSError, ValueError):
            self._require_private()
            checksum, _, text = (self.directory / key).read_text("utf-8").partition("\n")
            if checksum == digest(key, text):
                os.utime(self.directory / key)
                return Review.model_validate_json(text)
        return None

    def save(self, key: str, review: Review) -> None:
        text = review.model_dump_json()
        self.directory.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._require_private()
        handle, draft = tempfile.mkstemp(dir=self.directory)
        with os.fdopen(handle, "w", encoding="utf-8") as file:
            file.write(f"{digest(key, text)}\n{text}")
        Path(draft).replace(self.directory / key)

    def trim(self) -> None:
        total = 0
        with suppress(OSError):  # There is no folder yet, or another run is trimming it.
            self._require_private()
            for file in sorted(self.directory.iterdir(), key=lambda it: -it.stat().st_mtime_ns):
                total += file.stat().st_size
                if total > self.max_bytes:
                    file.unlink()

    def _require_private(self) -> None:
        """Whoever else could write here could plant an all-clear."""
        found = self.directory.stat()
        if found.st_uid != os.getuid() or found.st_mode & 0o022:
            raise PermissionError(f"other users can write to {self.directory}")


def review_once(
    local: LocalChange,
    policy: Policy,
    backends: Backends,
    saved: SavedReviews,
    on_progress: Callable[[Review], None],
    *,
    fresh: bool,
    sandbox_settings: str,
) -> tuple[Review, Reuse | None]:
    """The review's spend is this run's alone."""
    inputs, review, meter = start_locally(local, policy)
    key = _key(inputs, backends.models.access, sandbox_settings)
    earlier = None if fresh or not saved.max_bytes else saved.load(key)
    paid = earlier.spend if earlier else Spend()
    if earlier:
        # The same files may since have been committed.
        findings = tuple(it.changed(commit=local.at.head) for it in earlier.findings)
        review = earlier.changed(at=local.at, findings=findings, spend=Spend(models=paid.models))
        if _is_finished(review, refutes=policy.review.refute):
            return review, Reuse(paid.cost, resumed=False)
        review = review.changed(stage=Stage.RUNNING, coverage=Coverage())

    def save(review: Review) -> None:
        if review.spend.models:  # What no model was paid for is not worth keeping.
            saved.save(key, review.changed(spend=paid + review.spend))

    def follow(review: Review) -> None:
        with suppress(OSError):  # The last save reports it, once.
            save(review)
        on_progress(review)

    review = run(inputs, review, backends, meter, follow).review
    try:
        save(review)
    except OSError as error:
        log.warning("the review could not be saved", reason=str(error))
    saved.trim()
    return review, Reuse(paid.cost, resumed=True) if earlier else None


def _is_finished(review: Review, *, refutes: bool) -> bool:
    unchallenged = (it for it in review.findings if it.id not in review.challenged)
    needs_second_pass = refutes and any(
        not (it.diagnostic or it.is_reproduced) for it in unchallenged
    )
    has_more_to_do = needs_second_pass or review.sandbox_problem  # That may have been mended.
    return review.stage is Stage.SAVED and review.coverage.complete and not has_more_to_do


def _key(inputs: ReviewInput, access: ModelAccess, sandbox_settings: str) -> str:
    """Of files, not commits, so that a staged change keeps its review once it is committed.

    The base's files hold the skills, guidelines and lessons. Commit messages count only by the
    skills that they choose.
    """
    reader, change = inputs.reader, inputs.change
    skills = category.select_skills(inputs, category.classify(inputs)).skills
    untitled = replace(inputs, discussion=replace(inputs.discussion, title="", body=""))
    # Whatever else a review is given is part of the key, unless it is named here.
    covered = ("reader", "change", "scope", "policy")
    return digest(
        *map(reader.repository.tree_id, (reader.base, change.merge_base, change.head)),
        inputs.policy.reviewer_digest,
        ",".join(it.name for it in skills),
        *(repr(value) for name, value in vars(untitled).items() if name not in covered),
        repr((access.chain, access.base_urls, access.vertex_url)),
        sandbox_settings,
        _program(),
    )


@cache
def _program() -> str:
    """Our own code, prompts and skills, which can change while the version number stays."""
    package = Path(__file__).parents[1]
    files = (it for it in sorted(package.rglob("*")) if it.is_file() and it.suffix != ".pyc")
    texts = (it.read_text("latin-1") for it in files)
    return digest(*texts, *map(version, _ANALYSERS))
