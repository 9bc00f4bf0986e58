"""The pull request's code, fetched only when a cause or a mend first needs it."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from controller.domain.lazy import lazy_property
from controller.domain.pull_request import Discussion
from controller.git.cache import SourceCache
from controller.git.repository import LINK_MODE, Repository
from controller.reviewer import evidence
from controller.reviewer.change import Reader, ReviewInput
from controller.reviewer.result import Snapshot
from controller.reviewer.source import Source
from controller.steps.ci.patch import MAX_FILE_BYTES
from controller.steps.ci.record import CiContext

_MAX_DIFF = 24_000  # Characters.


class Checkout(ExitStack):
    def __init__(self, ctx: CiContext, sources: SourceCache) -> None:
        super().__init__()
        self._ctx = ctx
        self._sources = sources
        self.head = ctx.pull.head_sha

    @lazy_property
    def inputs(self) -> ReviewInput:
        pull, policy = self._ctx.pull, self._ctx.policy.review
        mirror = self.enter_context(self._sources.open(pull.repository_id, self._ctx.remote))
        base, merge_base = mirror.fetch_pull(pull.base_ref, pull.base_sha, pull.head_sha)
        reader = Reader(mirror.repository, base, policy.ignore)
        change = reader.change(Snapshot(merge_base=merge_base, head=pull.head_sha))
        return ReviewInput(reader, policy, change, change.files, Discussion(pull.title, pull.body))

    @property
    def repository(self) -> Repository:
        return self.inputs.reader.repository

    @lazy_property
    def source(self) -> Source:
        return Source(self.repository, evidence.secrets_of(self.inputs))

    @lazy_property
    def diff(self) -> str:
        """Its start, masked, as a model reads it."""
        return self.source.pages(self.inputs.change.files, _MAX_DIFF)[0]

    @lazy_property
    def archive(self) -> Path:
        """Raises TreeTooLarge."""
        folder = self.enter_context(TemporaryDirectory(prefix="pullwarden-mend-"))
        self.repository.archive(self.head, path := Path(folder, "tree.tar"))
        return path

    def mode(self, path: str) -> str:
        return self.repository.tree(self.head)[path].mode

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        """Of those that a mend could edit: ordinary files of UTF-8 text, and not large."""
        contents = {it: self.repository.read(self.head, it, MAX_FILE_BYTES) for it in paths}
        texts = {path: as_text(content) for path, content in contents.items()}
        return {it: text for it, text in texts.items() if text and self.mode(it) != LINK_MODE}


def as_text(content: bytes | None) -> str | None:
    if content is None or b"\0" in content or len(content) > MAX_FILE_BYTES:
        return None
    try:
        return content.decode()
    except UnicodeError:
        return None
