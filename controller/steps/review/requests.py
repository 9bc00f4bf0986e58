"""Takes people's labels, commands and buttons into the review record, each once."""

from collections.abc import Iterable
from typing import Protocol

from controller.domain.finding import Finding, FindingState
from controller.domain.markdown import code
from controller.domain.text import shorten
from controller.domain.work import Intent, IntentKind, Work
from controller.reconcile.apply import APPLY
from controller.reconcile.commands import Command
from controller.reconcile.consent import is_command_on_head, labelled_head
from controller.steps.review.comments import finding_in
from controller.steps.review.reasons import NoDismissal
from controller.steps.review.record import Application, Request, ReviewContext, ReviewRecord

REVIEW = Command(
    "review", "review", has_button=True, description="Review what has not been reviewed."
)
FULL_REVIEW = Command(
    "full-review",
    "review full",
    has_button=True,
    usage="review full",
    description="Review the whole change again.",
)
DISMISS = Command(
    "dismiss",
    "dismiss(?: `?(?P<subject>[0-9a-f]{6})`?)?",
    usage="dismiss ID: reason",
    description="Close a finding that is wrong. In its thread, leave out the id.",
)
APPLY_WITH_TESTS = Command(
    "apply-with-tests",
    "apply with (?:the )?tests?",
    has_button=True,
    usage="apply with tests",
    description="Commit the open suggestions, and the tests that they make pass.",
)
COMMANDS = (REVIEW, FULL_REVIEW, DISMISS, APPLY, APPLY_WITH_TESTS)
REVIEWS = (REVIEW.name, FULL_REVIEW.name)
APPLIES = (APPLY.name, APPLY_WITH_TESTS.name)

_TAKEN = (IntentKind.LABEL, IntentKind.RETRY, IntentKind.RERUN, *(it.name for it in COMMANDS))
_REMEMBERED = 100


class Learner(Protocol):
    def after_dismissal(
        self, ctx: ReviewContext, intent: Intent, finding: Finding
    ) -> Iterable[Work]: ...


def taken_in(ctx: ReviewContext, record: ReviewRecord, check: str) -> ReviewRecord:
    for intent in ctx.lease.intents(*_TAKEN):
        if intent.delivery not in record.answered:
            answered = (*record.answered, intent.delivery)[-_REMEMBERED:]
            record = _granted(ctx, record, intent, check).changed(answered=answered)
    return record


def lessons_from(
    ctx: ReviewContext, old: ReviewRecord, new: ReviewRecord, learner: Learner
) -> list[Work]:
    """The work that follows from the dismissals just taken in. Only published findings teach."""
    dismissed = {
        it.id: it for it in new.findings if it not in old.findings and it.id not in new.observed
    }
    work: list[Work] = []
    for intent in ctx.lease.intents(DISMISS.name) if dismissed else ():
        finding = dismissed.get(_finding_meant(ctx, new, intent))
        if finding and finding.closing_note == _closing_note(intent):  # Not one that was refused.
            work += learner.after_dismissal(ctx, intent, finding)
    return work


def _closing_note(intent: Intent) -> str:
    reason = f": {code(shorten(intent.note, 300))}" if intent.note else "."
    return f"By {code(intent.by)}{reason}"


def _granted(ctx: ReviewContext, record: ReviewRecord, intent: Intent, check: str) -> ReviewRecord:
    if intent.kind == IntentKind.LABEL:
        return record.changed(labelled_head=labelled_head(ctx, record, intent))
    if intent.kind == IntentKind.RETRY:
        return record.changed(blocker=None)
    # Re-running every check is routine, so it buys a review only where one fell short.
    is_routine = intent.kind == IntentKind.RERUN and not (
        intent in ctx.lease.reruns(check) and _fell_short(ctx, record)
    )
    if is_routine or not ctx.is_allowed(intent):
        return record
    if intent.kind == DISMISS.name:
        return _dismissed(ctx, record, intent)
    if intent.kind in APPLIES:
        asked = Application(head=intent.head, by=intent.by, with_tests=intent.kind != APPLY.name)
        return record if record.is_applying else record.changed(application=asked)
    request = Request(
        delivery=intent.delivery, full=intent.kind == FULL_REVIEW.name, head=intent.head
    )
    if ctx.pull.is_fork and is_command_on_head(ctx, intent):
        record = record.changed(asked_head=intent.head)
    # A provider's or a day's wait stands whoever asks. A fault in the set-up may have been mended.
    waits = record.blocker is not None and record.blocker.retry_at is not None
    return record.changed(request=request, blocker=record.blocker if waits else None)


def _dismissed(ctx: ReviewContext, record: ReviewRecord, intent: Intent) -> ReviewRecord:
    meant = _finding_meant(ctx, record, intent)
    finding = next((it for it in record.findings if it.id == meant), None)
    if finding is None:
        ctx.refuse(intent, NoDismissal.UNKNOWN if meant or intent.subject else NoDismissal.UNNAMED)
    elif finding.state is not FindingState.OPEN:
        ctx.refuse(intent, NoDismissal.ALREADY_CLOSED)
    return record.closing({meant: _closing_note(intent)}, FindingState.DISMISSED)


def _fell_short(ctx: ReviewContext, record: ReviewRecord) -> bool:
    review = record.verdict_on(ctx.pull)
    return bool(ctx.blocker(record, ctx.pull.head_sha) or (review and review.coverage.gaps))


def _finding_meant(ctx: ReviewContext, record: ReviewRecord, intent: Intent) -> str:
    if not intent.reply_to or intent.subject in {it.id for it in record.findings}:
        return intent.subject
    for comment in ctx.github.reviews.comments(ctx.pull):
        if comment.id == intent.reply_to and comment.is_ours:
            return finding_in(comment.body) or ""
    return ""
