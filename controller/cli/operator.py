"""Commands for whoever runs pullwarden.

To add one, parse it here, do it in `app/operations.py`, and print it in `printers/operations.py`.
"""

import sys
from enum import StrEnum
from typing import Annotated

import typer
from typer import Argument, Option

from controller.cli.terminal import (
    Format,
    FormatOption,
    PullArgument,
    SpendFormat,
    exit_with,
    pull_key,
    repository_name,
    say,
)
from controller.domain.errors import InvalidConfiguration

commands = typer.Typer()


@commands.command()
def status(output: FormatOption = Format.TEXT) -> None:
    """Say whether pullwarden is healthy, then show the queue, spend and what enforcing would do.

    It exits 1 if the verdict is "failing", and 0 if it is "healthy" or "degraded".
    """
    from controller.app import operations
    from controller.cli.printers.operations import print_status
    from controller.domain.health import State

    status = operations.status()
    print_status(status, output)
    raise exit_with(status.health.state is not State.FAILING)


class Grouping(StrEnum):
    TEAM = "team"
    REPOSITORY = "repository"
    MODEL = "model"
    STEP = "step"


@commands.command()
def spend(
    by: Annotated[
        Grouping, Option(case_sensitive=False, help="What each row stands for.")
    ] = Grouping.TEAM,
    month: Annotated[
        str | None, Option(metavar="YYYY-MM", help="A month in UTC, if not this one.")
    ] = None,
    output: Annotated[
        SpendFormat, Option("--format", case_sensitive=False, help="How to print the result.")
    ] = SpendFormat.TEXT,
) -> None:
    """Add up what models cost in one month. It needs only DATABASE_URL."""
    from controller.app import operations
    from controller.cli.printers.spend import print_spend

    print_spend(*operations.spend(by, month), output)


PatternArgument = Annotated[
    str, Argument(help="OWNER/REPO, with * as a wildcard. Quote it for the shell.")
]
ByOption = Annotated[str, Option(help="Your name, if it is not this shell's user.")]


@commands.command()
def pause(
    pattern: PatternArgument = "*",
    reason: Annotated[str, Option(help="Shown on the checks of the work that waits.")] = "",
    by: ByOption = "",
) -> None:
    """Stop edits, reviews and all paid work, on every replica. Validation goes on."""
    from controller.app import operations
    from controller.cli.printers.operations import print_paused

    print_paused(*operations.pause(pattern, reason, by))


@commands.command()
def resume(pattern: PatternArgument = "*", by: ByOption = "") -> None:
    """Lift the pauses within a pattern, or all of them. The work that waited goes on by itself."""
    from controller.app import operations
    from controller.cli.printers.operations import print_resumed

    lifted, remaining = operations.resume(pattern, by)
    print_resumed(lifted, remaining)
    raise exit_with(bool(lifted) or not remaining)


@commands.command()
def forget(
    repository: Annotated[
        str, Argument(metavar="OWNER/REPO", help="A former name works too, and so does its id.")
    ],
    yes: Annotated[bool, Option("--yes", help="Do it without asking.")] = False,
    by: ByOption = "",
) -> None:
    """Delete a repository's clone, findings, transcripts and history, for good. Spend is kept."""
    from controller.app import operations
    from controller.cli.printers.operations import print_forgotten, print_to_forget

    scope, namesakes = operations.to_forget(repository)
    print_to_forget(scope, namesakes)
    if not yes:
        if not sys.stdin.isatty():
            raise InvalidConfiguration("nothing was deleted; to go ahead, pass --yes")
        typer.confirm(f"Forget {scope}?", abort=True)
    print_forgotten(operations.forget(scope, by))


queue = typer.Typer(help="List and retry dead letters: work that failed for good.")
commands.add_typer(queue, name="queue")


@queue.callback(invoke_without_command=True)
@queue.command("list")
def list_queue(context: typer.Context, output: FormatOption = Format.TEXT) -> None:
    """List dead letters, and what was set aside as unreadable. The default."""
    from controller.app import operations
    from controller.cli.printers.operations import print_failed_work

    if context.invoked_subcommand is None:
        print_failed_work(*operations.failed_work(), output)


@queue.command()
def retry(
    keys: Annotated[list[str] | None, Argument(help="As `queue list` prints them.")] = None,
    everything: Annotated[bool, Option("--all", help="Retry every dead letter.")] = False,
) -> None:
    """Put dead letters back in the queue."""
    from controller.app import operations
    from controller.domain.text import counted

    if bool(keys) == everything:
        raise InvalidConfiguration("name the keys to retry, or pass --all")
    say(f"Enqueued {counted(operations.retry(keys or []), 'key')}.")


@commands.command()
def explain(
    pull: PullArgument,
    transcripts: Annotated[
        bool, Option("--transcripts", help="Also print the prompts and replies.")
    ] = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Tell a pull request's story: each decision, finding and cost. It shows held findings."""
    from controller.app import operations
    from controller.cli.printers.operations import print_story

    print_story(*operations.explain(pull_key(pull), transcripts), output)


@commands.command()
def lessons(
    repository: Annotated[str, Argument(metavar="OWNER/REPO", help="A former name works too.")],
    output: FormatOption = Format.TEXT,
) -> None:
    """List a repository's proposed lessons, and print the file for those in no pull request."""
    from controller.app import operations
    from controller.cli.printers.lessons import print_lessons

    print_lessons(operations.lessons(repository_name(repository)), output)


held = typer.Typer(help="List held reviews, and publish or dismiss their findings.")
commands.add_typer(held, name="held")
HeldArgument = Annotated[str, Argument(metavar="ID", help="As `held list` prints it.")]


@held.callback(invoke_without_command=True)
@held.command("list")
def list_held(context: typer.Context, output: FormatOption = Format.TEXT) -> None:
    """List what awaits a person, the most urgent first. The default."""
    from controller.app import operations
    from controller.cli.printers.operations import print_held_items

    if context.invoked_subcommand is None:
        print_held_items(operations.held_items(), output)


@held.command()
def show(item: HeldArgument, output: FormatOption = Format.TEXT) -> None:
    """Print a held review's findings, and what has come of any decision on it."""
    from controller.app import operations
    from controller.cli.printers.operations import print_held_item

    print_held_item(*operations.held_item(item), output)


@held.command()
def publish(
    item: HeldArgument,
    finding: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Publish this one, and dismiss the rest. Repeatable."),
    ] = None,
    reason: Annotated[str, Option(help="For the audit trail.")] = "",
) -> None:
    """Post a held review's findings on its pull request."""
    from controller.app import operations
    from controller.cli.printers.operations import print_decision

    print_decision(operations.publish(item, finding or [], reason))


@held.command()
def dismiss(
    item: HeldArgument, reason: Annotated[str, Option(help="For the audit trail.")]
) -> None:
    """Close a held review, posting nothing."""
    from controller.app import operations
    from controller.cli.printers.operations import print_decision

    print_decision(operations.dismiss(item, reason))
