"""The reply to `@pullwarden help`: what this person can ask on this pull request, now.

It follows from the steps' declared commands, and costs one look-up of the person's role.
"""

from collections import defaultdict
from typing import Any

from controller.domain.markdown import code, paragraphs
from controller.reconcile.commands import HELP, Command
from controller.reconcile.context import Context

_QUESTIONS = "To ask a question, mention `@pullwarden` with it, here or in a finding's thread."
_PAUSED = "pullwarden is paused, so reviews, answers and edits wait until that is lifted."
_SUSPENDED = "The policy is suspended, so reviews wait until that is lifted."


def reply(ctx: Context[Any], login: str, *, may_ask_questions: bool) -> str:
    """Commands are shown as code, so the reply gives none of them."""
    available: list[Command] = []
    obstructed = defaultdict[str, list[Command]](list)
    denied: list[Command] = []
    declared = dict.fromkeys(it for step in ctx.steps for it in step.commands if it != HELP)
    for command in declared:
        if ctx.denial(command, login):
            denied.append(command)
        elif reason := ctx.obstacle(command):
            obstructed[reason.explain().cause].append(command)
        else:
            available.append(command)
    return paragraphs(
        f"On this pull request, {code(login)} can comment:"
        if available
        else f"There is no command that {code(login)} can give on this pull request now.",
        "\n".join(f"- {code(it.example)}: {it.description}" for it in available),
        _QUESTIONS if may_ask_questions else "",
        "These are not available now:" if obstructed else "",
        "\n".join(f"- {_listed(them)}: {cause}" for cause, them in obstructed.items()),
        _PAUSED if ctx.pause() else "",
        _SUSPENDED if ctx.policy.suspend else "",
        f"Only other people can give these: {_listed(denied)}." if denied else "",
    )


def _listed(commands: list[Command]) -> str:
    return ", ".join(code(it.mention) for it in commands)
