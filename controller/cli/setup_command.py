"""The command line of `pullwarden setup`. The work is imported late."""

from pathlib import Path
from typing import Annotated

from typer import Option

from controller.cli.output import Format, FormatOption, errors_as_messages, exit_with


@errors_as_messages()
def setup(
    org: Annotated[
        str | None, Option(help="The organisation that will own the App, if not you.")
    ] = None,
    name: Annotated[str | None, Option(help="The App's name. GitHub lets you edit it.")] = None,
    webhook_url: Annotated[
        str | None,
        Option(metavar="URL", help="Where GitHub can reach `serve`. Left out, it only sweeps."),
    ] = None,
    autofix: Annotated[bool, Option("--autofix", help="Repair titles and descriptions.")] = False,
    review: Annotated[bool, Option("--review", help="Review code.")] = False,
    apply: Annotated[
        bool, Option("--apply", help="Commit suggestions when asked. Implies --review.")
    ] = False,
    merge_queue: Annotated[bool, Option("--merge-queue", help="Report on merge groups.")] = False,
    kubernetes: Annotated[
        bool, Option("--kubernetes", help="Write a Secret's manifest in place of a .env file.")
    ] = False,
    file: Annotated[
        Path | None, Option("--output", help="Where to write, if not .env or github-secret.yaml.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace that file if it exists.")] = False,
    no_browser: Annotated[
        bool, Option("--no-browser", help="Print the address to open, and open nothing.")
    ] = False,
    port: Annotated[
        int, Option(min=0, max=65_535, help="The loopback port to listen on. 0 takes a free one.")
    ] = 0,
    install_wait: Annotated[
        int, Option(min=0, metavar="SECONDS", help="How long to wait for the App's installation.")
    ] = 600,
    output: FormatOption = Format.TEXT,
) -> None:
    """Create the GitHub App with the least permissions, save its key, and run doctor.

    For Enterprise Server, set GITHUB_API_URL first.
    """
    from controller.cli import setup
    from controller.cli.setup_file import KeyFile
    from controller.github.manifest import Blueprint

    blueprint = Blueprint(
        organisation=org,
        name=name,
        webhook_url=webhook_url,
        autofix=autofix,
        review=review or apply,
        apply=apply,
        merge_queue=merge_queue,
    )
    path = file or Path("github-secret.yaml" if kubernetes else ".env")
    plan = setup.Plan(blueprint, KeyFile(path.expanduser(), replace=force), kubernetes, output)
    raise exit_with(setup.run(plan, port, not no_browser, install_wait))
