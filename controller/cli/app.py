"""The command line. A command parses, calls `app/`, and hands the result to a printer.

Each imports what it needs when it runs, so that `--help` and `validate` start fast.
"""

import atexit
import gc
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from controller.cli import evaluate, operator
from controller.cli import policy as policy_commands
from controller.cli.terminal import (
    ErrorsAsMessages,
    Format,
    FormatOption,
    PullArgument,
    RepositoryOption,
    ReviewFormat,
    exit_with,
    pull_key,
    pull_key_unless_a_file,
    say,
)

app = typer.Typer(
    cls=ErrorsAsMessages, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"pullwarden {version('pullwarden')}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A controller for GitHub pull requests.

    Start with `pullwarden setup`. Settings come from the environment and a .env file.
    Exit status: 0 for a pass, 1 for a failed check, 2 for anything else.
    """
    # Most objects come from imports and stay, so searching them for garbage only delays a command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@app.command()
def setup(
    org: Annotated[
        str | None, Option(help="The organisation that will own the App, if not you.")
    ] = None,
    name: Annotated[str | None, Option(help="The App's name. GitHub lets you edit it.")] = None,
    webhook_url: Annotated[
        str | None,
        Option(metavar="URL", help="Where GitHub can reach `serve`. Left out, it only sweeps."),
    ] = None,
    dashboard_url: Annotated[
        str | None,
        Option(metavar="URL", help="Where people will open the dashboard, to sign in with GitHub."),
    ] = None,
    operators: Annotated[
        str, Option(metavar="LOGIN,LOGIN", help="Who may see the dashboard's fleet pages.")
    ] = "",
    autofix: Annotated[bool, Option("--autofix", help="Repair titles and descriptions.")] = False,
    review: Annotated[bool, Option("--review", help="Review code.")] = False,
    apply: Annotated[
        bool, Option("--apply", help="Commit suggestions when asked. Implies --review.")
    ] = False,
    merge_queue: Annotated[bool, Option("--merge-queue", help="Report on merge groups.")] = False,
    ci: Annotated[bool, Option("--ci", help="Explain failed CI, from its logs.")] = False,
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
    from controller.app import setup
    from controller.cli.printers.checks import print_diagnoses, print_progress
    from controller.github.app import Manifest

    features = autofix, review or apply, apply, merge_queue, ci
    dashboard_url = dashboard_url and dashboard_url.strip().rstrip("/")
    manifest = Manifest(org, name, webhook_url, *features, dashboard_url)
    path = file or Path("github-secret.yaml" if kubernetes else ".env")
    key_file = setup.KeyFile(path.expanduser(), replace=force)
    plan = setup.Plan(manifest, key_file, kubernetes, partial(print_progress, output), operators)
    created, saved, found = setup.run(plan, port, not no_browser, install_wait)
    facts = {"app_id": created.id, "slug": created.slug, "install_url": created.install_url}
    raise exit_with(print_diagnoses(found, output, **facts, file=str(saved)))


@app.command()
def serve(
    steps: Annotated[
        str | None,
        Option(
            metavar="NAME,NAME",
            help="Work on these steps only, such as validate,review, and leave the rest to"
            " other processes on the same database. In place of STEPS.",
        ),
    ] = None,
) -> None:
    """Run the controller: take events, sweep open pull requests, and keep their checks true.

    It needs a GitHub App. `pullwarden setup` makes one, and `pullwarden doctor` checks it.
    """
    from controller.app import serve

    serve.run(steps)


@app.command()
def validate(
    title: Annotated[str, Option(help="The pull request's title.")],
    body: Annotated[
        str | None, Option(help="Its description. Left out, only the title is judged.")
    ] = None,
    policy: Annotated[
        Path | None, Option(help="PullRequestPolicy documents, in place of POLICY_FILE.")
    ] = None,
    repository: RepositoryOption = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Validate a title and description. Needs no account.

    In a checkout, its .github/pullwarden.yaml and its pull request templates apply.
    """
    from controller.app.validate import validate_text
    from controller.cli.printers.checks import print_verdict

    verdict = validate_text(title, body, policy, repository)
    print_verdict(verdict, output, has_body=body is not None)
    raise exit_with(verdict.valid)


@app.command()
def reconcile(
    pull: PullArgument,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the check; write nothing, call no model.")
    ] = False,
    output: FormatOption = Format.TEXT,
) -> None:
    """Make one pass over one pull request, and print its checks.

    It needs the App's credentials. With --dry-run, a personal GITHUB_TOKEN will do.
    """
    from controller.app.once import reconcile_once
    from controller.cli.printers.checks import print_checks

    done = reconcile_once(pull_key(pull), dry_run=dry_run)
    print_checks(done, output, dry_run=dry_run)
    raise exit_with(all(check.allows_merge for check in done.checks))


@app.command()
def review(
    path: Annotated[Path, Argument(help="A git checkout.")] = Path(),
    staged: Annotated[
        bool, Option("--staged", help="Review what `git commit` would commit.")
    ] = False,
    working_tree: Annotated[
        bool, Option("--working-tree", help="Review the files on disk, untracked ones too.")
    ] = False,
    base: Annotated[
        str | None,
        Option(
            metavar="REF",
            help="What to compare with, if not the main branch, or HEAD for uncommitted work.",
        ),
    ] = None,
    fresh: Annotated[
        bool, Option("--fresh", help="Review again, though a review of this change is saved.")
    ] = False,
    allow_incomplete: Annotated[
        bool, Option("--allow-incomplete", help="Fail only on a critical or major finding.")
    ] = False,
    skill: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Run this skill in place of the policy's. Repeatable."),
    ] = None,
    sarif: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Show the model a linter's results, in SARIF. Repeatable."),
    ] = None,
    repository: RepositoryOption = None,
    output: Annotated[
        ReviewFormat, Option("--format", case_sensitive=False, help="How to print the result.")
    ] = ReviewFormat.TEXT,
) -> None:
    """Review a local branch's commits, or uncommitted work. Needs no GitHub account.

    It fails on a critical or major finding, an incomplete review, or a branch with no commits.

    With no model set up, only the static analysers run. It posts nothing and changes no file.
    """
    from controller.app.local import Request, Work, review_checkout
    from controller.cli.printers.review import print_review, show_progress

    if staged and working_tree:
        raise typer.BadParameter("choose --staged or --working-tree, not both")
    work = Work.STAGED if staged else Work.WORKING_TREE if working_tree else Work.COMMITS
    request = Request(path, work, base, skill or [], repository, fresh, sarif or [])
    with show_progress() as (on_progress, warn):
        done = review_checkout(request, on_progress, warn)
    print_review(done.review, done.reuse, output, is_empty=done.is_empty)
    raise exit_with(done.passed(allow_incomplete=allow_incomplete))


@app.command()
def ci(
    source: Annotated[
        str | None,
        Argument(
            metavar="LOG|OWNER/REPO#N",
            help="A job's log, or a pull request. With - or a pipe, standard input.",
        ),
    ] = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Show why CI failed, from one job's log or for a pull request. It calls no model.

    A log needs no account. For a pull request, it prints what the check would
    say and writes nothing, so a personal GITHUB_TOKEN will do.

    Secrets are masked. The exit status is 0 whenever the input could be read.
    """
    if source and (key := pull_key_unless_a_file(source)):
        from controller.app.once import explain_ci
        from controller.cli.printers.checks import print_checks

        print_checks(explain_ci(key), output, dry_run=True)
        return

    from controller.app.ci_log import read_log
    from controller.cli.printers.ci_log import print_excerpt

    print_excerpt(read_log(source), output)


@app.command()
def doctor(output: FormatOption = Format.TEXT) -> None:
    """Check settings, App permissions, store and models, and name each remedy."""
    from controller.app.doctor import diagnose
    from controller.app.settings import Settings
    from controller.cli.printers.checks import print_diagnoses

    raise exit_with(print_diagnoses(diagnose(Settings.load()), output))


@app.command()
def action() -> None:
    """Make one pass as a GitHub Actions job, with no server and no database.

    action.yml runs this. Anywhere else, use `pullwarden reconcile`.
    """
    from controller.action import run as action

    raise exit_with(action.run())


app.command()(evaluate.backtest)
app.add_typer(operator.commands)
app.add_typer(policy_commands.commands, name="policy")
app.add_typer(evaluate.commands, name="eval")
