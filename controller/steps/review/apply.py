"""Commits the open suggestions: only when a person asks, and only onto the head that they saw."""

from collections.abc import Iterable
from enum import Enum, auto
from functools import partial

from controller.domain.defuse import defuse_title
from controller.domain.errors import Forbidden, Unprocessable
from controller.domain.markdown import paragraphs
from controller.domain.text import counted, visible
from controller.git.cache import Remote, SourceCache
from controller.reconcile.refusal import Explanation
from controller.reviewer.suggestions import Patch
from controller.steps.review.record import Application, MovedOn, ReviewContext, ReviewRecord
from controller.steps.review.requests import APPLIES


class Obstacle(Enum):
    NOT_ALLOWED = auto()
    SUSPENDED = auto()
    OBSERVING = auto()
    FORK = auto()
    NOT_AN_APP = auto()
    UNREVIEWED = auto()
    OWN_COMMIT = auto()
    NO_SUGGESTION = auto()
    NONE_SAFE = auto()
    MOVED = auto()
    REFUSED = auto()

    def explain(self) -> Explanation:
        why, remedy = _WHY_NOT[self]
        return Explanation(f"{why[0].upper()}{why[1:]}.", remedy)

    @property
    def outcome(self) -> str:
        """For the check."""
        why, remedy = _WHY_NOT[self]
        return f"Nothing was applied: {why}. {remedy}"


_BY_HAND = "Use **Commit suggestion** in each finding's thread instead."
_WHY_NOT = {
    Obstacle.NOT_ALLOWED: ("`review.allowApply` does not allow it", _BY_HAND),
    Obstacle.SUSPENDED: ("edits are suspended", "Ask again when that is lifted."),
    Obstacle.OBSERVING: ("reviews were only being observed", "Ask again when that has ended."),
    Obstacle.FORK: ("the branch is in a fork", _BY_HAND),
    Obstacle.NOT_AN_APP: ("only an App's pushes start workflows, so it needs one", _BY_HAND),
    Obstacle.UNREVIEWED: (
        "this commit has not been reviewed",
        "Comment `@pullwarden review`, and ask again when that is done.",
    ),
    Obstacle.OWN_COMMIT: ("the last commit is ours already", "Push one of yours first."),
    Obstacle.NO_SUGGESTION: (
        "no open finding has a suggestion",
        "Ask again when a review has posted one.",
    ),
    Obstacle.NONE_SAFE: (
        "no suggestion was safe to commit",
        "The review check says why each was left out. Make those changes by hand.",
    ),
    Obstacle.MOVED: ("the branch had moved on", "Ask again once the new commit is reviewed."),
    Obstacle.REFUSED: (
        "GitHub refused the commit",
        "The App needs Contents: write, and the branch must allow it.",
    ),
}


def obstacle(ctx: ReviewContext, record: ReviewRecord) -> Obstacle | None:
    obstacles = {
        Obstacle.NOT_ALLOWED: not ctx.policy.review.allow_apply,
        Obstacle.SUSPENDED: ctx.policy.suspend,
        Obstacle.OBSERVING: ctx.is_observing,
        Obstacle.FORK: ctx.pull.is_fork,
        Obstacle.NOT_AN_APP: not ctx.clients.deployment.can_push,
        Obstacle.UNREVIEWED: record.verdict_on(ctx.pull) is None,
        # So that review and apply can never feed each other, whoever or whatever asks.
        Obstacle.OWN_COMMIT: record.own_commit == ctx.pull.head_sha,
        Obstacle.NO_SUGGESTION: not record.suggestions,
    }
    return next((it for it, applies in obstacles.items() if applies), None)


def carried_out(ctx: ReviewContext, record: ReviewRecord, sources: SourceCache) -> ReviewRecord:
    asked, pulls = record.application, ctx.github.pulls
    if asked is None or asked.outcome:
        return record
    if ctx.pull.head_sha != asked.head:  # It may be our own commit, whose reply was lost.
        commits = pulls.commits(ctx.pull.number) if asked.commit else ()
        is_ours = asked.commit in (it.sha for it in commits)
        return _ended(ctx, record, asked, None if is_ours else Obstacle.MOVED)

    def has_moved() -> bool:
        return pulls.read(ctx.pull.number).head_sha != ctx.pull.head_sha

    try:
        is_made = asked.commit and not ctx.is_observing
        asked = asked if is_made else _with_commit(ctx, record, asked, sources)
        if asked.outcome:
            return record.changed(application=asked)
        push = partial(pulls.fast_forward, ctx.pull.head_ref, asked.commit)
        # Always look: a fast-forward would also succeed on a branch that was reset further back.
        if not ctx.write_once(record.changed(application=asked), find=has_moved, write=push):
            raise MovedOn
    except (Forbidden, Unprocessable) as error:
        if isinstance(error, Unprocessable) and has_moved():
            raise MovedOn from None
        return _ended(ctx, record, asked, Obstacle.REFUSED)
    return _ended(ctx, record, asked, None)


def _with_commit(
    ctx: ReviewContext, record: ReviewRecord, asked: Application, sources: SourceCache
) -> Application:
    """Makes the commit, which affects nothing until the branch moves; or says why not."""
    pull = ctx.pull
    if reason := obstacle(ctx, record):
        return _refused(ctx, asked, reason)
    with sources.open(pull.repository_id, Remote(pull.clone_url, ctx.github.git_token)) as mirror:
        base, _ = mirror.fetch_pull(pull.base_ref, pull.base_sha, pull.head_sha)
        patch = Patch(mirror.repository, base, pull.head_sha)
        for finding in record.suggestions:
            patch.consider(finding)
        if asked.with_tests:
            patch.add_tests()
        tree = mirror.repository.tree_id(pull.head_sha)
    asked = asked.changed(applied=tuple(it.id for it in patch.accepted), left_out=patch.left_out)
    asked = asked.changed(tests=tuple(patch.tests), tests_left_out=patch.tests_left_out)
    if not patch.accepted:
        return _refused(ctx, asked, Obstacle.NONE_SAFE)
    message = paragraphs(
        f"fix: apply {counted(len(patch.accepted), 'review suggestion')}",
        _listed(it.place for it in patch.accepted),
        f"With {counted(len(patch.tests), 'test')} that a model wrote:" if patch.tests else "",
        _listed(patch.tests),
        f"Asked for by {asked.by}.",
    )
    commit = ctx.github.pulls.create_commit(pull.head_sha, tree, patch.files, message)
    return asked.changed(commit=commit)


def _refused(ctx: ReviewContext, asked: Application, reason: Obstacle) -> Application:
    ctx.refuse_all(APPLIES, reason)
    return asked.changed(outcome=reason.outcome)


def _listed(paths: Iterable[str]) -> str:
    """A path is an author's or a model's text, and a commit message is where text has effects."""
    return "\n".join(f"- {defuse_title(visible(it), '')}" for it in paths)


def _ended(
    ctx: ReviewContext, record: ReviewRecord, asked: Application, failure: Obstacle | None
) -> ReviewRecord:
    tests = f" and {counted(len(asked.tests), 'test')}" if asked.with_tests else ""
    done = f"Committed {counted(len(asked.applied), 'suggestion')}{tests} as {asked.commit[:7]}."
    ended = _refused(ctx, asked, failure) if failure else asked.changed(outcome=done)
    ended = ended.changed(shown_on=(ctx.pull.head_sha, asked.commit))
    ctx.trail.decided(ended.outcome, left_out=asked.tests_left_out | asked.left_out)
    if failure:
        return record.changed(application=ended.changed(commit="", applied=(), tests=()))
    return record.changed(application=ended, own_commit=asked.commit)
