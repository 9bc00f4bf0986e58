"""The answer step: decides who is owed a reply, and posts each one once, where it was asked."""

from contextlib import suppress

from controller.domain.audit import Entry, Kind
from controller.domain.check import Mode
from controller.domain.errors import Forbidden, Gone, Unprocessable
from controller.domain.markdown import paragraphs
from controller.domain.pause import PAUSED_SECONDS, Paused
from controller.domain.policy import Policy
from controller.domain.pull_request import Comment
from controller.domain.work import Intent, Result
from controller.reconcile.commands import HELP, Talk
from controller.reconcile.refusal import REFUSED
from controller.reconcile.step import Step
from controller.steps.answer import answer_text, text
from controller.steps.answer.agent import Question
from controller.steps.answer.help import reply as help_reply
from controller.steps.answer.question import Questions, Wait
from controller.steps.answer.record import (
    Allowance,
    AnswerContext,
    AnswerRecord,
    Reply,
    comment_key,
    person_key,
)

_FRESH_SECONDS = 10  # A comment this new is taken to be still there, which saves a request.


class _NotListedYet(Exception):
    """GitHub's API can lag behind its webhooks, so a fresh comment that is missing may yet come."""


class AnswerStep(Step[AnswerRecord]):
    name = "answer"
    record = AnswerRecord
    commands = (HELP,)
    replies = True

    def __init__(self, questions: Questions) -> None:
        self._questions = questions

    def is_enabled(self, policy: Policy) -> bool:
        return policy.answers.enabled

    def mode(self, policy: Policy) -> Mode:
        """Where no check is shown yet, a reply must not give the trial away."""
        is_unseen = policy.validation.mode == "observe" and not policy.review.enabled
        return Mode.OBSERVE if is_unseen else super().mode(policy)

    def is_due(self, ctx: AnswerContext) -> bool:
        return False  # Its intents are queued straight on its key.

    def reconcile(self, ctx: AnswerContext) -> Result:
        if self._is_silent(ctx):
            ctx.save(ctx.record.owing_nothing())
            return Result()
        try:
            ctx.save(_taken_in(ctx, _recalled(ctx)))
            return self._reply_to_those_owed(ctx)
        except _NotListedYet:
            return Result(again_in=_FRESH_SECONDS / 5)
        except Forbidden as error:  # Replies are a courtesy, which an App need not be allowed.
            ctx.trail.add(Entry(Kind.DECISION, f"Could not reply. {error}"))
            ctx.save(ctx.record.owing_nothing())
            return Result()

    def _reply_to_those_owed(self, ctx: AnswerContext) -> Result:
        for reply, asked in ctx.record.owed:
            if not _needs_model(reply, asked):
                self._reply_free(ctx, reply, asked)
        questions = [it for it in ctx.record.owed if _needs_model(*it)]
        if not questions:
            return Result()
        try:
            # One at a time, so that a free reply that has come meanwhile goes before the next.
            wait = self._answer(ctx, *questions[0])
        except Paused:
            wait = PAUSED_SECONDS
        return Result(again_in=wait if ctx.record.owed else None)

    def give_up(self, ctx: AnswerContext) -> None:
        if not self._is_silent(ctx):
            for reply, asked in ctx.save(_taken_in(ctx, _recalled(ctx))).owed:
                if _needs_model(reply, asked) and _place_if_unanswered(ctx, reply, asked):
                    with suppress(Forbidden):
                        _post(ctx, reply, asked, answer_text.GAVE_UP)
        ctx.save(ctx.record.owing_nothing())

    def _is_silent(self, ctx: AnswerContext) -> bool:
        return ctx.is_observing or not self.is_enabled(ctx.policy) or ctx.pull.is_locked

    def _reply_free(self, ctx: AnswerContext, reply: Reply, asked: Intent) -> None:
        if _is_fresh(ctx, asked) or _place_if_unanswered(ctx, reply, asked, asked.written_at):
            last = text.ONLY_REPLY if reply.allowance is Allowance.GUESTS else ""
            _post(ctx, reply, asked, paragraphs(self._free_text(ctx, reply, asked), last))

    def _free_text(self, ctx: AnswerContext, reply: Reply, asked: Intent) -> str:
        if reply.allowance is Allowance.NOTICE:
            return text.limit_reached(ctx.policy.answers)
        if asked.kind == Talk.QUESTION:
            return text.GUEST_QUESTION
        if asked.kind == Talk.MISTYPED:
            return text.mistyped(asked)
        if asked.kind == REFUSED:
            return asked.note
        may_ask = reply.allowance is Allowance.MEMBERS and not self._questions.obstacle(ctx)
        return help_reply(ctx, asked.by, may_ask_questions=may_ask)

    def _answer(self, ctx: AnswerContext, reply: Reply, asked: Intent) -> float:
        """Returns how long to wait before the next pass."""
        if not ctx.github.comments.may_post:  # Then an answer would be bought for nothing.
            raise Forbidden("The App lacks the permission Pull requests: write.")
        if place := _place_if_unanswered(ctx, reply, asked):
            question = Question(reply.to, place[-1], place[:-1], asked.written_at)
            answer = self._questions.reply(ctx, question)
            if isinstance(answer, Wait):
                return answer.seconds
            _post(ctx, reply, asked, answer)
        return 0


def _needs_model(reply: Reply, asked: Intent) -> bool:
    return asked.kind == Talk.QUESTION and reply.allowance is Allowance.MEMBERS


def _is_fresh(ctx: AnswerContext, asked: Intent) -> bool:
    return abs(ctx.clients.clock() - asked.written_at) < _FRESH_SECONDS


def _recalled(ctx: AnswerContext) -> AnswerRecord:
    """After a lost store, and in every Actions job, our replies' markers are the memory."""
    record, pull = ctx.record, ctx.pull
    if record.has_read_markers or not ctx.markers_may_know_more():
        return record
    comments = (*ctx.github.comments.conversation(pull.number), *ctx.github.reviews.comments(pull))
    return record.having_seen(comments).changed(has_read_markers=True)


def _taken_in(ctx: AnswerContext, record: AnswerRecord) -> AnswerRecord:
    for asked in ctx.lease.work.intents:
        is_bot = asked.by.casefold() in ctx.policy.validation.bot_authors
        if not (asked.comment and asked.by) or is_bot or record.knows(asked):
            continue
        if allowance := _allowance(ctx, record, asked.by):
            to, person = comment_key(asked), person_key(asked.by)
            record = record.with_reply(Reply(to=to, allowance=allowance, person=person, owed=asked))
        else:
            ctx.trail.asked(
                asked, "Gets no reply, because the limit on replies is reached.", public=True
            )
    return record


def _allowance(ctx: AnswerContext, record: AnswerRecord, login: str) -> Allowance | None:
    pull, policy = ctx.pull, ctx.policy.answers
    as_member = record.allowance_for(login, policy, is_member=True)
    as_guest = record.allowance_for(login, policy, is_member=False)
    if not (as_member or as_guest):  # Then a flood costs no look-ups of permission.
        return None
    is_author = not pull.is_fork and login.casefold() == pull.author.login.casefold()
    return as_member if is_author or ctx.github.may_write(login) else as_guest


def _place_if_unanswered(
    ctx: AnswerContext, reply: Reply, asked: Intent, since: float = 0
) -> list[Comment]:
    """The comments where it was asked, up to the one that asked.

    If that one has been answered or deleted, there are none, and the reply is no longer owed.
    """
    comments = _comments_beside(ctx, asked, since)
    if _is_among(comments, reply):
        ctx.save(ctx.record.closing(reply))
        return []
    if asked.in_review:
        review = ctx.github.comments.review_body(ctx.pull.number, asked.comment)
        place = [*comments, review] if review else []
    else:
        ids = [it.id for it in comments]
        place = comments[: ids.index(asked.comment) + 1] if asked.comment in ids else []
    if not place:
        if _is_fresh(ctx, asked):
            raise _NotListedYet
        ctx.save(ctx.record.closing(reply))
    return place


def _post(ctx: AnswerContext, reply: Reply, asked: Intent, markdown: str) -> None:
    body = paragraphs(markdown, text.in_reply_to(asked), reply.marker)
    with suppress(Gone, Unprocessable):  # A deleted thread, say. The audit trail has the cause.
        ctx.write_once(
            ctx.record.with_reply(reply.changed(was_tried=True)),
            find=lambda: _is_among(_comments_beside(ctx, asked, asked.written_at), reply),
            write=lambda: ctx.github.comments.post(ctx.pull.number, body, asked.reply_to),
            is_first_try=not reply.was_tried,
        )
    ctx.save(ctx.record.closing(reply))


def _comments_beside(ctx: AnswerContext, asked: Intent, since: float = 0) -> list[Comment]:
    comments, number = ctx.github.comments, ctx.pull.number
    if asked.reply_to:
        return [it for it in comments.inline(number, since) if it.thread == asked.reply_to]
    return comments.conversation(number, since)


def _is_among(comments: list[Comment], reply: Reply) -> bool:
    return any(it.to == reply.to for it in filter(None, map(Reply.posted_as, comments)))
