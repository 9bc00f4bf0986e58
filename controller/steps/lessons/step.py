"""The lessons step: store what people propose, offer it in a pull request, and say so.

Lessons belong to a repository, so they have a table of their own, and this step's record is empty.
"""

from collections.abc import Iterator
from posixpath import dirname

from controller.domain.finding import Finding
from controller.domain.lessons import EVERYWHERE, Lesson, literal
from controller.domain.policy import Policy
from controller.domain.secrets import mask
from controller.domain.text import shorten, visible
from controller.domain.work import Intent, Result, Work
from controller.reconcile.commands import Command
from controller.reconcile.context import Context
from controller.reconcile.refusal import Reason, Unavailable
from controller.reconcile.step import R, Record, Step
from controller.steps.lessons import text
from controller.steps.lessons.pull import LessonsPull, as_written
from controller.steps.lessons.text import Obstacle
from controller.store.locks import LockBusy

REMEMBER = Command(
    "remember",
    "remember",
    usage="remember: rule",
    description="Propose a lesson for later reviews: in a thread, for that file's folder.",
)
MAX_RULE = 500
_BUSY_SECONDS = 5


class LessonsStep(Step[Record]):
    name = "lessons"
    record = Record
    commands = (REMEMBER,)

    def is_enabled(self, policy: Policy) -> bool:
        return policy.review.enabled and policy.lessons.propose != "off"

    def is_due(self, ctx: Context[Record]) -> bool:
        is_ours = ctx.pull.proposes_lessons and not self.obstacle(ctx, REMEMBER)
        return is_ours or bool(ctx.lease.intents(REMEMBER.name))

    def obstacle(self, ctx: Context[R], command: Command) -> Reason | None:
        """A closed pull request is none: people often see the lesson only afterwards."""
        if not self.is_enabled(ctx.policy):
            return Unavailable.OFF
        return Obstacle.NO_STORE if ctx.clients.deployment.stateless else None

    def still_owes(self, ctx: Context[Record], intent: Intent) -> bool:
        return not _is_dismissal(intent)

    def after_dismissal(self, ctx: Context[R], intent: Intent, finding: Finding) -> Iterator[Work]:
        """For the review step to queue, as it saves a published finding's dismissal."""
        # An earlier release's intent names no comment to link to.
        if intent.comment and visible(intent.note) and not self.obstacle(ctx, REMEMBER):
            rule = f"Do not report findings like “{shorten(finding.title, 150)}”: {intent.note}"
            asked = intent.changed(kind=REMEMBER.name, subject=finding.path, findings=(finding.id,))
            yield ctx.work_for(self.name, asked.changed(note=shorten(rule, MAX_RULE)))

    def reconcile(self, ctx: Context[Record]) -> Result:
        if reason := self.obstacle(ctx, REMEMBER):
            for intent in ctx.lease.intents(REMEMBER.name):
                if not _is_dismissal(intent):
                    ctx.refuse(intent, reason)
            return Result()
        try:
            with ctx.clients.store.locks.holding(ctx.lease, f"lessons:{ctx.pull.repository_id}"):
                _propose(ctx)
        except LockBusy:
            return Result(again_in=_BUSY_SECONDS, keeps_intents=True)
        return Result()


def _propose(ctx: Context[Record]) -> None:
    taken = {it: _taken(ctx, it) for it in ctx.lease.intents(REMEMBER.name)}
    if not (any(taken.values()) or ctx.pull.proposes_lessons):
        return
    pull = LessonsPull(ctx)
    still_open = pull.catch_up()
    if ctx.is_observing:
        return
    hindrance = pull.propose(still_open)
    proposals = {it.id: it for it in ctx.clients.store.lessons.of(ctx.pull.repository_id)}
    for intent, lesson_id in taken.items():
        if lesson_id in proposals and not _is_dismissal(intent):
            ctx.reply(intent, text.reply(proposals[lesson_id], hindrance, ctx.pull.repository))


def _taken(ctx: Context[Record], intent: Intent) -> str | None:
    """Stores the lesson and returns its id, or else refuses it."""
    lessons, url = ctx.clients.store.lessons, ctx.pull.url + intent.anchor
    if known := lessons.said_at(ctx.pull.repository_id, url):
        return known
    if not (_is_dismissal(intent) or ctx.is_allowed(intent)):
        return None
    # U+FFFD stands for a control character, and the file's reader takes it for a wrong encoding.
    rule = visible(intent.note.replace("\ufffd", ""))
    rule = mask(rule)  # Again, since an invisible character can hide a secret.
    lesson = Lesson(rule, _paths(ctx, intent), url)
    if not any(map(str.isalnum, rule)):
        obstacle = Obstacle.NO_RULE
    elif len(rule) > MAX_RULE and not _is_dismissal(intent):
        obstacle = Obstacle.TOO_LONG
    elif not lesson.paths:
        obstacle = Obstacle.NO_THREAD
    elif not as_written(lesson):
        obstacle = Obstacle.UNWRITABLE
    elif lesson_id := lessons.add(ctx.lease, ctx.pull, lesson, intent.by):
        return lesson_id
    else:
        obstacle = Obstacle.TOO_MANY
    if not _is_dismissal(intent):
        ctx.refuse(intent, obstacle)
    return None


def _is_dismissal(intent: Intent) -> bool:
    """The review step has checked its permission, and it expects no reply."""
    return bool(intent.findings)


def _paths(ctx: Context[Record], intent: Intent) -> tuple[str, ...]:
    """The folder of the file in question. Empty if its thread cannot be found."""
    path = intent.subject
    if intent.reply_to and not path:
        comments = ctx.github.comments.inline(ctx.pull.number)
        path = next((it.path for it in comments if it.thread == intent.reply_to), "")
    if not path:
        return () if intent.reply_to else EVERYWHERE
    # The top folder holds everything, which is far more than was being talked about.
    return (literal(f"{dirname(path)}/" if dirname(path) else path),)
