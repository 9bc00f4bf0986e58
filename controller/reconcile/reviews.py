"""What a step that spends money, or publishes a model's words, must know of the reviews."""

from collections.abc import Sequence
from typing import Any, Protocol

from controller.domain.finding import Finding
from controller.reconcile.context import Context


class Reviews(Protocol):
    """What the review step offers. None of it waits for a review that is running."""

    def published(self, ctx: Context[Any]) -> Sequence[Finding]:
        """The findings that the pull request has been told of, and no others."""

    def finding_in(self, comment: str) -> str | None:
        """The id of the finding that one of our comments reports."""

    def is_held(self, ctx: Context[Any]) -> bool:
        """Whether the check says that the review awaits a maintainer, for whatever reason."""

    def will_be_held(self, ctx: Context[Any]) -> bool:
        """Whether a review that has not ended has found a vulnerability."""

    def recall_spend(self, ctx: Context[Any]) -> None:
        """Tell a store that has no memory of the pull request what it has spent."""

    def note_spend(self, ctx: Context[Any]) -> None:
        """Have the total kept on GitHub, where it outlives the store."""
