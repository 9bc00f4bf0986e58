"""The reply to `@pullwarden help`: what this person can ask on this pull request, now.

It follows from the steps' declared commands, and costs one look-up of the person's role.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from controller.domain.markdown import code, paragraphs
from controller.reconcile.commands import Command
from controller.reconcile.context import Context


def reply(ctx: Context[Any], login: str) -> str:
    """Commands are shown as code, so the reply gives none of them."""
    available: list[Command] = []
    obstructed = defaultdict[str, list[Command]](list)
    denied: list[Command] = []
    for command, of_step in _commands(ctx).items():
        if of_step.denial(command, login):
            denied.append(command)
        elif reason := of_step.obstacle(command):
            obstructed[reason.explain().cause].append(command)
        else:
            available.append(command)
    return paragraphs(
        f"On this pull request, {code(login)} can comment:"
        if available
        else f"There is no command that {code(login)} can give on this pull request now.",
        "\n".join(f"- {code(it.example)}: {it.description}" for it in available),
        "These are not available now:" if obstructed else "",
        "\n".join(f"- {_listed(them)}: {cause}" for cause, them in obstructed.items()),
        *_halt(ctx),
        f"These need more permission: {_listed(denied)}." if denied else "",
    )


def _commands(ctx: Context[Any]) -> dict[Command, Context[Any]]:
    """A command that several steps take is listed once."""
    return {command: ctx.of(step) for step in ctx.steps for command in step.commands}


def _listed(commands: list[Command]) -> str:
    return ", ".join(code(it.mention) for it in commands)


def _halt(ctx: Context[Any]) -> Iterator[str]:
    if ctx.pause():
        yield "pullwarden is paused, so reviews and edits wait until that is lifted."
    elif ctx.policy.suspend:
        yield "The policy is suspended, so reviews wait until that is lifted."
