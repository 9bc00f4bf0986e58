"""The replies that cost nothing. Our name stands only in code spans, where it calls no one."""

from controller.domain.policy import AnswersPolicy
from controller.domain.work import Intent

_SEE_HELP = "`@pullwarden help` lists what you can ask for here."
GUEST_QUESTION = (
    "pullwarden answers questions only from people with write permission, and from the author of"
    " a pull request from this repository's own branches. Ask one of them instead."
)
ONLY_REPLY = "This is the only reply that you will get on this pull request."


def in_reply_to(asked: Intent) -> str:
    """The conversation has no threads. A link shows what is answered, and notifies no one."""
    return "" if asked.reply_to else f"<sub>In reply to [this comment]({asked.anchor}).</sub>"


def mistyped(intent: Intent) -> str:
    if not intent.subject:
        return f"That is not a command, so nothing was done. {_SEE_HELP}"
    return (
        f"Did you mean `@pullwarden {intent.subject}`? Nothing was done. To give that command,"
        " write it on a line of its own in a new comment, because edits are not read."
    )


def limit_reached(policy: AnswersPolicy) -> str:
    return (
        f"This pull request has reached its limit on replies ({policy.max_per_pull_request}), so"
        " pullwarden will post no more. Commands still work. Whoever runs pullwarden can raise"
        " `answers.maxPerPullRequest` in the policy."
    )
