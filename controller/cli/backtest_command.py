"""The command line of `pullwarden backtest`. The work is imported late."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from controller.cli.output import Format, FormatOption, errors_as_messages


@errors_as_messages()
def backtest(
    target: Annotated[
        str,
        Argument(metavar="OWNER[/REPO]", help="OWNER alone covers all that the policy matches."),
    ],
    policy: Annotated[Path, Option(help="The candidate PullRequestPolicy documents.")],
    limit: Annotated[
        int, Option(min=1, help="How many of each repository's newest pull requests to judge.")
    ] = 100,
    max_wait: Annotated[
        int, Option(min=0, metavar="SECONDS", help="The longest rate limit to sit out.")
    ] = 90,
    output: FormatOption = Format.TEXT,
) -> None:
    """Try a policy on recent pull requests. Writes nothing, and calls no model.

    Today's policy is POLICY_FILE, or the defaults. A personal GITHUB_TOKEN will do.
    """
    from controller.cli import backtest

    backtest.run(target, policy, limit, max_wait, output)
