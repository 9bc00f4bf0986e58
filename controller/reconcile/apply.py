"""`@pullwarden apply`: a step's patch is committed once, and only onto the head that was seen.

Several steps can offer a patch. Each `apply` goes to one of them (see `Context.takers`), and two
that are given at once cannot both succeed, because GitHub moves a branch only forwards.
"""

from collections.abc import Callable, Iterable
from enum import Enum
from functools import partial
from typing import Any, Protocol, TypeVar

from controller.domain.defuse import defuse_title
from controller.domain.errors import Forbidden, Unprocessable
from controller.domain.text import visible
from controller.reconcile.commands import Command
from controller.reconcile.context import Context
from controller.reconcile.refusal import Explanation
from controller.reconcile.step import R

APPLY = Command(
    "apply", "apply", has_button=True, is_exclusive=True, description="Commit the open suggestions."
)
_BY_HAND = "Use **Commit suggestion** in each suggestion's thread instead."


class MovedOn(Exception):
    """The pull request changed during the step, so what was read of it is out of date."""


class Obstacle(Enum):
    """Why nothing is committed. Each value is a cause and a remedy, and a step may add its own."""

    def explain(self) -> Explanation:
        why, remedy = self.value
        return Explanation(f"{why[0].upper()}{why[1:]}.", remedy)

    @property
    def outcome(self) -> str:
        """For the check."""
        why, remedy = self.value
        return f"Nothing was applied: {why}. {remedy}"


class NoCommit(Obstacle):
    NOT_ALLOWED = "`review.allowApply` does not allow it", _BY_HAND
    SUSPENDED = "edits are suspended", "Ask again when that is lifted."
    OBSERVING = "reviews were only being observed", "Ask again when that has ended."
    FORK = "the branch is in a fork", _BY_HAND
    NOT_AN_APP = "only an App's pushes start workflows, so it needs one", _BY_HAND
    OWN_COMMIT = "the last commit is ours already", "Push one of yours first."
    MOVED = "the branch had moved on", "Ask again once the new commit has suggestions."
    REFUSED = (
        "GitHub refused the commit",
        "The App needs Contents: write, and the branch must allow it.",
    )


class Asked(Protocol):
    """One request, as a step's record keeps it."""

    @property
    def head(self) -> str: ...

    @property
    def commit(self) -> str:
        """It is saved before the branch is moved to it."""


_A = TypeVar("_A", bound=Asked)


def obstacle(ctx: Context[Any]) -> NoCommit | None:
    """Why no patch may be committed here, whatever it is."""
    obstacles = {
        NoCommit.NOT_ALLOWED: not ctx.policy.review.allow_apply,
        NoCommit.SUSPENDED: ctx.policy.suspend,
        NoCommit.OBSERVING: ctx.is_observing,
        NoCommit.FORK: ctx.pull.is_fork,
        NoCommit.NOT_AN_APP: not ctx.clients.deployment.can_push,
    }
    return next((it for it, applies in obstacles.items() if applies), None)


def is_own_commit(ctx: Context[Any], own_commit: str) -> bool:
    """Whether any step made the head. `own_commit` is the last that the asking step made.

    Nothing is built on such a commit, so our steps can never feed each other, whoever asks.
    """
    others = (step for step in ctx.steps if step is not ctx.step)
    return own_commit == ctx.pull.head_sha or any(it.made_head(ctx.of(it)) for it in others)


def commit_once(
    ctx: Context[R],
    asked: _A,
    make: Callable[[_A], tuple[_A, Obstacle | None]],
    record_with: Callable[[_A], R],
) -> tuple[_A, Obstacle | None]:
    """Returns the request, and why the branch does not have its commit. Raises MovedOn.

    `make` creates the commit, which affects nothing until the branch moves, or says why not.
    """
    pull, pulls = ctx.pull, ctx.github.pulls
    if pull.head_sha != asked.head:  # It may be our own commit, whose reply was lost.
        commits = pulls.commits(pull.number) if asked.commit else ()
        return asked, None if asked.commit in (it.sha for it in commits) else NoCommit.MOVED

    def has_moved() -> bool:
        return pulls.read(pull.number).head_sha != pull.head_sha

    try:
        if not asked.commit or ctx.is_observing:
            asked, reason = make(asked)
            if reason:
                return asked, reason
        push = partial(pulls.fast_forward, pull.head_ref, asked.commit)
        # Always look: a fast-forward would also succeed on a branch that was reset further back.
        if not ctx.write_once(record_with(asked), find=has_moved, write=push):
            raise MovedOn
    except (Forbidden, Unprocessable) as error:
        if isinstance(error, Unprocessable) and has_moved():
            raise MovedOn from None
        return asked, NoCommit.REFUSED
    return asked, None


def listed(paths: Iterable[str]) -> str:
    """A path is an author's or a model's text, and a commit message is where text has effects."""
    return "\n".join(f"- {defuse_title(visible(it), '')}" for it in paths)
