"""A repository's effective policy, and the problems of policy files."""

from dataclasses import asdict

import typer

from controller.app.policies import Checked, Shown
from controller.cli.terminal import Format, say, say_json
from controller.domain.markdown import printable
from controller.domain.text import counted
from controller.reconcile.effective_policy import Field


def print_shown(shown: Shown, output: Format) -> None:
    fields = shown.policy.fields
    if output is Format.JSON:
        say_json({name: it._asdict() for name, it in fields.items()})
    else:
        say(f"{shown.repository}: {shown.policy.layers}\n")
        _print_table(fields)
        if shown.notes:
            say()
    for note in shown.notes:  # Beside JSON they go to standard error.
        typer.secho(f"! {printable(note)}.", fg="yellow", err=output is Format.JSON)


def _print_table(fields: dict[str, Field]) -> None:
    """The value comes last, as it can be long."""
    left, middle = max(map(len, fields)), max(len(it.origin) for it in fields.values())
    say(f"{'FIELD':<{left}}  {'SOURCE':<{middle}}  VALUE")
    for name, it in fields.items():
        line = f"{name:<{left}}  {it.origin:<{middle}}  {it.written}"
        say(line, None if it.is_untouched else "cyan")


def print_checked(checked: Checked, output: Format) -> None:
    if output is Format.JSON:
        say_json({"ok": checked.passed, **asdict(checked)})
        return
    for problem in checked.problems:
        mark, colour = ("✗", "red") if problem.level == "error" else ("!", "yellow")
        say(f"{mark} {problem.message}", colour)
    if checked.passed:
        documents = len(checked.policies) + len(checked.repository_files)
        say(f"✓ {counted(documents, 'document')} can be used.", "green")
