"""Which commit of a fork a maintainer has asked for. A fork's code runs on no other."""

from typing import Any, Protocol

from controller.domain.policy import ReviewPolicy
from controller.domain.pull_request import PullRequest, any_label
from controller.domain.work import Intent, IntentKind
from controller.reconcile.context import Context


class Consent(Protocol):
    """Two fields of a step's record."""

    @property
    def labelled_head(self) -> str:
        """The commit at which the review's label was last put on."""

    @property
    def asked_head(self) -> str:
        """The last commit on which a maintainer gave a command."""


def labelled_head(ctx: Context[Any], consent: Consent, label: Intent) -> str:
    """As it stands after this label's event. GitHub itself decides who may label."""
    is_ours = any_label([label.subject], ctx.policy.review.labels)
    # A late event for an older commit must not take the go-ahead from this one.
    is_late = consent.labelled_head == ctx.pull.head_sha
    return label.head if is_ours and not is_late else consent.labelled_head


def is_command_on_head(ctx: Context[Any], intent: Intent) -> bool:
    """A comment names no commit, so one from before the last push that we saw is for another."""
    seen = ctx.observed.last_seen
    is_outdated = 0 < intent.written_at < max(seen.first_seen_at, seen.moved_at)
    return intent.kind != IntentKind.RERUN and intent.head == ctx.pull.head_sha and not is_outdated


def may_run_code(pull: PullRequest, policy: ReviewPolicy, consent: Consent) -> bool:
    """`forks: trusted` lets a model read any commit of a fork, but never lets one run unasked."""
    is_labelled = consent.labelled_head == pull.head_sha and any_label(pull.labels, policy.labels)
    return not pull.is_fork or is_labelled or consent.asked_head == pull.head_sha
