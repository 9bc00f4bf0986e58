"""Which comments have a reply or are owed one, and the rules on who gets how many."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import Self

from controller.domain.frozen import Frozen
from controller.domain.policy import AnswersPolicy
from controller.domain.pull_request import Comment, digest
from controller.domain.work import Intent
from controller.reconcile.context import Context
from controller.steps.answer.question import QuestionRecord

_MOST_GUESTS = 5


class Allowance(StrEnum):
    """What a reply counts against. They are apart so that guests cannot use up the members'."""

    MEMBERS = "members"  # Those with write permission, and a same-repository author.
    GUESTS = "guests"
    NOTICE = "notice"  # The one reply that says that the members' limit is reached.


_MARKER = re.compile(rf"<!-- pullwarden:reply:(\w+):({'|'.join(Allowance)}):(\w+) -->\s*\Z")


class Reply(Frozen, frozen=True):
    to: str  # See `comment_key`.
    allowance: Allowance
    person: str  # See `person_key`.
    owed: Intent | None = None  # What was asked, until the reply is posted or given up.
    was_tried: bool = False  # If so, GitHub may have it already.

    @property
    def marker(self) -> str:
        return f"<!-- pullwarden:reply:{self.to}:{self.allowance}:{self.person} -->"

    @classmethod
    def posted_as(cls, comment: Comment) -> Self | None:
        found = _MARKER.search(comment.body) if comment.is_ours else None
        return cls(to=found[1], allowance=Allowance(found[2]), person=found[3]) if found else None


class AnswerRecord(QuestionRecord, frozen=True):
    replies: tuple[Reply, ...] = ()  # The allowances bound their number.
    has_read_markers: bool = False

    @property
    def owed(self) -> list[tuple[Reply, Intent]]:
        return [(it, it.owed) for it in self.replies if it.owed]

    def knows(self, intent: Intent) -> bool:
        return any(it.to == comment_key(intent) for it in self.replies)

    def with_reply(self, reply: Reply) -> Self:
        replies = {it.to: it for it in (*self.replies, reply)}
        return self.changed(replies=tuple(replies.values()))

    def closing(self, reply: Reply) -> Self:
        return self.with_reply(reply.changed(owed=None, was_tried=False))

    def owing_nothing(self) -> Self:
        return self.changed(replies=tuple(it.changed(owed=None) for it in self.replies))

    def having_seen(self, comments: Iterable[Comment]) -> Self:
        posted = filter(None, map(Reply.posted_as, comments))
        return self.changed(replies=tuple({it.to: it for it in (*self.replies, *posted)}.values()))

    def allowance_for(
        self, login: str, policy: AnswersPolicy, *, is_member: bool
    ) -> Allowance | None:
        """What one more reply to this person would count against. None if they get none."""
        limit = policy.max_per_pull_request
        if not is_member:
            guests = self._people(Allowance.GUESTS)
            has_room = len(guests) < min(limit, _MOST_GUESTS) and person_key(login) not in guests
            return Allowance.GUESTS if has_room else None
        if len(self._people(Allowance.MEMBERS)) < limit:
            return Allowance.MEMBERS
        return None if self._people(Allowance.NOTICE) else Allowance.NOTICE

    def _people(self, allowance: Allowance) -> list[str]:
        return [it.person for it in self.replies if it.allowance is allowance]


AnswerContext = Context[AnswerRecord]


def comment_key(intent: Intent) -> str:
    """Unlike a delivery's id, it survives any relay. GitHub numbers the three kinds apart."""
    kind = "review" if intent.in_review else "inline" if intent.reply_to else "comment"
    return f"{kind}{intent.comment}"


def person_key(login: str) -> str:
    """A login may hold `--`, which an HTML comment must not."""
    return digest(login.casefold())[:12]
