"""Commits the open suggestions: only when a person asks, and only onto the head that they saw."""

from functools import partial

from controller.domain.markdown import paragraphs
from controller.domain.text import counted
from controller.git.cache import SourceCache
from controller.reconcile import apply
from controller.reconcile.apply import NoCommit, Obstacle, listed
from controller.reviewer.suggestions import Patch
from controller.steps.review.record import Application, ReviewContext, ReviewRecord
from controller.steps.review.requests import APPLIES


class NoSuggestion(Obstacle):
    UNREVIEWED = (
        "this commit has not been reviewed",
        "Comment `@pullwarden review`, and ask again when that is done.",
    )
    NONE_OPEN = "no open finding has a suggestion", "Ask again when a review has posted one."
    NONE_SAFE = (
        "no suggestion was safe to commit",
        "The review check says why each was left out. Make those changes by hand.",
    )


def obstacle(ctx: ReviewContext, record: ReviewRecord) -> Obstacle | None:
    if reason := apply.obstacle(ctx):
        return reason
    if record.verdict_on(ctx.pull) is None:
        return NoSuggestion.UNREVIEWED
    if apply.is_own_commit(ctx, record.own_commit):
        return NoCommit.OWN_COMMIT
    return None if record.suggestions else NoSuggestion.NONE_OPEN


def carried_out(ctx: ReviewContext, record: ReviewRecord, sources: SourceCache) -> ReviewRecord:
    asked = record.application
    if asked is None or asked.outcome:
        return record
    make = partial(_with_commit, ctx, record, sources)
    asked, failure = apply.commit_once(ctx, asked, make, lambda it: record.changed(application=it))
    if failure:
        ctx.refuse_all(APPLIES, failure)
    if failure and failure not in (NoCommit.MOVED, NoCommit.REFUSED):  # Nothing was tried.
        return record.changed(application=asked.changed(outcome=failure.outcome))
    return _ended(ctx, record, asked, failure)


def _with_commit(
    ctx: ReviewContext, record: ReviewRecord, sources: SourceCache, asked: Application
) -> tuple[Application, Obstacle | None]:
    pull = ctx.pull
    if reason := obstacle(ctx, record):
        return asked, reason
    with sources.open(pull.repository_id, ctx.remote) as mirror:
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
        return asked, NoSuggestion.NONE_SAFE
    message = paragraphs(
        f"fix: apply {counted(len(patch.accepted), 'review suggestion')}",
        listed(it.place for it in patch.accepted),
        f"With {counted(len(patch.tests), 'test')} that a model wrote:" if patch.tests else "",
        listed(patch.tests),
        f"Asked for by {asked.by}.",
    )
    commit = ctx.github.pulls.create_commit(pull.head_sha, tree, patch.files, message)
    return asked.changed(commit=commit), None


def _ended(
    ctx: ReviewContext, record: ReviewRecord, asked: Application, failure: Obstacle | None
) -> ReviewRecord:
    tests = f" and {counted(len(asked.tests), 'test')}" if asked.with_tests else ""
    done = f"Committed {counted(len(asked.applied), 'suggestion')}{tests} as {asked.commit[:7]}."
    ended = asked.changed(outcome=failure.outcome if failure else done)
    ended = ended.changed(shown_on=(ctx.pull.head_sha, asked.commit))
    ctx.trail.decided(ended.outcome, left_out=asked.tests_left_out | asked.left_out, public=True)
    if failure:
        return record.changed(application=ended.changed(commit="", applied=(), tests=()))
    return record.changed(application=ended, own_commit=asked.commit)
