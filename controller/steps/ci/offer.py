"""Offers a mend as suggestions, and commits it, whole, when someone asks."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from controller.domain.errors import Forbidden, Unprocessable
from controller.domain.markdown import fenced, paragraphs
from controller.domain.pull_request import NewComment, digest
from controller.reconcile import apply
from controller.reconcile.apply import APPLY, NoCommit, Obstacle
from controller.reviewer.change import Change
from controller.steps.ci import remedy_text
from controller.steps.ci.checkout import Checkout
from controller.steps.ci.patch import Edit, applied
from controller.steps.ci.record import CiContext
from controller.steps.ci.remedy_record import Application, Mend, Remedies

_MAX_SUGGESTIONS = 20


class NoOffer(Obstacle):
    NO_MEND = (
        "this commit has no mend for a failed job",
        "Ask again when the `pullwarden/ci` check offers one.",
    )


def obstacle(ctx: CiContext, remedies: Remedies) -> Obstacle | None:
    if reason := apply.obstacle(ctx):
        return reason
    if apply.is_own_commit(ctx, remedies.own_commit):
        return NoCommit.OWN_COMMIT
    return None if ctx.policy.ci.fix and remedies.at(ctx.pull.head_sha).offer else NoOffer.NO_MEND


def suggest(ctx: CiContext, checkout: Checkout) -> None:
    """Posts one review. The check has the whole diff, so nothing is lost if GitHub refuses it."""
    record, pull, github = ctx.record, ctx.pull, ctx.github
    mend = record.remedies.offer
    if mend is None or mend.is_suggested:
        return
    marker = f"<!-- pullwarden:mend:{digest(pull.head_sha, mend.signature)[:16]} -->"
    if comments := list(_suggestions(mend, checkout.inputs.change))[:_MAX_SUGGESTIONS]:
        may_apply = obstacle(ctx, record.remedies) is None
        body = paragraphs(remedy_text.review(mend, len(comments), may_apply=may_apply), marker)

        def is_needless() -> bool:
            is_posted = any(it.endswith(marker) for it in github.reviews.our_bodies(pull.number))
            return is_posted or github.pulls.read(pull.number).head_sha != pull.head_sha

        with suppress(Forbidden, Unprocessable):
            post = partial(github.reviews.post, pull.number, pull.head_sha, body, comments)
            ctx.write_once(record, find=is_needless, write=post)
    ctx.save(record.changed(remedies=record.remedies.with_mend(mend.changed(is_suggested=True))))


def _suggestions(mend: Mend, change: Change) -> Iterator[NewComment]:
    for number, edit in enumerate(map(_anchored, mend.edits), start=1):
        file = change.unabridged.get(edit.path)
        if file and _is_exact(edit) and file.takes_comment(edit.line, edit.last_line):
            body = paragraphs(
                remedy_text.suggestion(mend, number),
                fenced(edit.new.removesuffix("\n"), "suggestion"),
                "<!-- pullwarden:mend -->",
            )
            yield NewComment(edit.path, edit.line, edit.last_line, body)


def _anchored(edit: Edit) -> Edit:
    """A suggestion must replace a line, and one that is only blank lines reads as a deletion."""
    if edit.old and not edit.new.isspace():
        return edit
    return edit.changed(line=edit.line - 1, old=edit.above + edit.old, new=edit.above + edit.new)


def _is_exact(edit: Edit) -> bool:
    """GitHub's button would not keep a carriage return, nor change how a file ends."""
    ends_alike = not edit.new or edit.old.endswith("\n") == edit.new.endswith("\n")
    return (
        edit.line > 0 and ends_alike and not edit.new.isspace() and "\r" not in edit.old + edit.new
    )


def carry_out(ctx: CiContext, checkout: Checkout) -> None:
    """Raises MovedOn."""
    record = ctx.record
    asked = record.remedies.application
    if asked is None or asked.outcome:
        return
    make = partial(_with_commit, ctx, checkout)
    asked, failure = apply.commit_once(
        ctx, asked, make, lambda it: record.with_remedies(application=it)
    )
    if failure:
        ctx.refuse_all([APPLY.name], failure)
        asked = asked.changed(commit="", outcome=failure.outcome)
    else:
        asked = asked.changed(outcome=f"Committed the mend as {asked.commit[:7]}.")
    ctx.trail.decided(asked.outcome, public=True)
    own_commit = asked.commit or record.remedies.own_commit
    ctx.save(record.with_remedies(application=asked, own_commit=own_commit))


def _with_commit(
    ctx: CiContext, checkout: Checkout, asked: Application
) -> tuple[Application, Obstacle | None]:
    remedies = ctx.record.remedies
    if (reason := obstacle(ctx, remedies)) or (mend := remedies.offer) is None:
        return asked, reason
    texts = applied(mend.edits, checkout.texts({it.path for it in mend.edits}))
    message = paragraphs(
        "fix: mend a failed CI job",
        apply.listed(texts),
        f"{'A model' if mend.model else 'The fixer in the policy'} made this change.",
        f"Asked for by {asked.by}.",
    )
    files = {path: (checkout.mode(path), text) for path, text in texts.items()}
    tree = checkout.repository.tree_id(checkout.head)
    commit = ctx.github.pulls.create_commit(checkout.head, tree, files, message)
    return asked.changed(commit=commit), None
