"""The command line. Each command imports what it needs when it runs, so `--help` starts fast."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli import evaluate
from controller.cli.output import (
    Format,
    FormatOption,
    ReviewFormat,
    errors_as_messages,
    exit_with,
    say,
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

PullArgument = Annotated[
    str, typer.Argument(metavar="OWNER/REPO#N", help="A pull request. Its URL works too.")
]
RepositoryOption = Annotated[
    str | None, typer.Option(metavar="OWNER/REPO", help="Chooses among several policies.")
]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"pullwarden {version('pullwarden')}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A controller for GitHub pull requests.

    Settings come from the environment and a .env file.
    Exit status: 0 for a pass, 1 for a failed check, 2 for anything else.
    """


@app.command()
@errors_as_messages()
def serve() -> None:
    """Run the controller."""
    from controller.cli import serve

    serve.run()


@app.command()
@errors_as_messages()
def validate(
    title: Annotated[str, typer.Option(help="The pull request's title.")],
    body: Annotated[
        str | None, typer.Option(help="Its description. Left out, only the title is judged.")
    ] = None,
    policy: Annotated[
        Path | None, typer.Option(help="PullRequestPolicy documents, in place of POLICY_FILE.")
    ] = None,
    repository: RepositoryOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Validate a title and description. Needs no account.

    In a checkout, its .github/pullwarden.yaml applies.
    """
    from controller.cli import validate

    raise exit_with(validate.run(title, body, policy, repository, output))


@app.command()
@errors_as_messages()
def reconcile(
    pull: PullArgument,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the check; write nothing, call no model.")
    ] = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Make one pass over one pull request."""
    from controller.cli import reconcile

    raise exit_with(reconcile.run(pull, dry_run, output))


@app.command()
@errors_as_messages()
def review(
    path: Annotated[Path, typer.Argument(help="A git checkout.")] = Path(),
    base: Annotated[
        str | None,
        typer.Option(metavar="REF", help="What to compare with, if not the main branch."),
    ] = None,
    skill: Annotated[
        list[str] | None, typer.Option(help="Run this skill in place of the policy's. Repeatable.")
    ] = None,
    repository: RepositoryOption = None,
    output: Annotated[
        ReviewFormat,
        typer.Option("--format", case_sensitive=False, help="How to print the result."),
    ] = ReviewFormat.TEXT,
) -> None:
    """Review a local branch's commits. Needs no GitHub account, and posts nothing.

    It fails on a critical or major finding, or an incomplete review.
    With no model set up, only the static analysers run.
    """
    from controller.cli import review

    raise exit_with(review.run(path, base, skill or [], repository, output))


@app.command()
@errors_as_messages()
def doctor(output: FormatOption = Format.TEXT) -> None:
    """Check settings, App permissions, store and models, and name each remedy."""
    from controller.cli import doctor

    raise exit_with(doctor.run(output))


@app.command()
@errors_as_messages()
def status(output: FormatOption = Format.TEXT) -> None:
    """Show the queue, today's spend and anything that needs attention."""
    from controller.cli import operations

    raise exit_with(operations.status(output))


app.add_typer(evaluate.commands, name="eval")

queue = typer.Typer(help="List and retry dead letters.")
app.add_typer(queue, name="queue")


@queue.callback(invoke_without_command=True)
def list_by_default(context: typer.Context, output: FormatOption = Format.TEXT) -> None:
    if context.invoked_subcommand is None:
        list_queue(output)


@queue.command("list")
@errors_as_messages()
def list_queue(output: FormatOption = Format.TEXT) -> None:
    """List dead letters, and broker messages that were set aside. The default."""
    from controller.cli import operations

    operations.list_queue(output)


@queue.command()
@errors_as_messages()
def retry(
    keys: Annotated[list[str] | None, typer.Argument(help="As `queue list` prints them.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Retry every dead letter.")] = False,
) -> None:
    """Put dead letters back in the queue."""
    from controller.cli import operations

    operations.retry(keys or [], everything)


@app.command()
@errors_as_messages()
def explain(
    pull: PullArgument,
    transcripts: Annotated[
        bool, typer.Option("--transcripts", help="Also print the prompts and replies.")
    ] = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Tell a pull request's story: each decision, finding and cost. It shows held findings."""
    from controller.cli import explain

    explain.run(pull, transcripts, output)


held = typer.Typer(help="List held reviews, and publish or dismiss their findings.")
app.add_typer(held, name="held")
HeldArgument = Annotated[str, typer.Argument(metavar="ID", help="As `held list` prints it.")]


@held.callback(invoke_without_command=True)
def list_held_by_default(context: typer.Context, output: FormatOption = Format.TEXT) -> None:
    if context.invoked_subcommand is None:
        list_held(output)


@held.command("list")
@errors_as_messages()
def list_held(output: FormatOption = Format.TEXT) -> None:
    """List what awaits a person, the most urgent first. The default."""
    from controller.cli import held

    held.list_items(output)


@held.command()
@errors_as_messages()
def show(item: HeldArgument, output: FormatOption = Format.TEXT) -> None:
    """Print a held review's findings."""
    from controller.cli import held

    held.show(item, output)


@held.command()
@errors_as_messages()
def publish(
    item: HeldArgument,
    finding: Annotated[
        list[str] | None, typer.Option(help="Publish this one, and dismiss the rest. Repeatable.")
    ] = None,
    reason: Annotated[str, typer.Option(help="For the audit trail.")] = "",
) -> None:
    """Post a held review's findings on its pull request."""
    from controller.cli import held

    held.publish(item, finding or [], reason)


@held.command()
@errors_as_messages()
def dismiss(
    item: HeldArgument, reason: Annotated[str, typer.Option(help="For the audit trail.")]
) -> None:
    """Close a held review, posting nothing."""
    from controller.cli import held

    held.dismiss(item, reason)


@app.command()
@errors_as_messages()
def action() -> None:
    """Make one pass as a GitHub Actions job, with no server and no database."""
    from controller.cli import action

    raise exit_with(action.run())
