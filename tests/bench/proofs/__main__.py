"""Measures how tests are judged, on real fixes. docs/proof-benchmark.md has the method."""

import tempfile
from pathlib import Path
from typing import Annotated

import structlog
import typer
import yaml

from . import fixes, scoring

LIST = Path(__file__).with_name("fixes.yaml")
FIXES_PER_PROJECT = 6

app = typer.Typer(help=__doc__, add_completion=False)
Folder = Annotated[
    Path,
    typer.Argument(
        exists=True, resolve_path=True, help="Holds OWNER/NAME clones, venv and node_modules."
    ),
]


def _dependencies(folder):
    return scoring.Dependencies(folder / "venv", folder / "node_modules")


@app.command()
def choose(folder: Folder, names: list[str], listing: Path = LIST):
    """Chooses the named projects' fixes by the rule, and rewrites their entries in the list."""
    projects = yaml.safe_load(listing.read_bytes())
    if unknown := set(names) - set(projects):
        raise typer.BadParameter(f"{listing} gives no part and tip for {min(unknown)}")
    for name in names:
        project = projects[name]
        chosen, dropped = fixes.choose(
            folder / name, project["tip"], FIXES_PER_PROJECT, _dependencies(folder)
        )
        project |= {"dropped": dropped, "fixes": {it.commit: it.test_file for it in chosen}}
        print(f"{name}: chose {len(chosen)}, dropped {dropped}", flush=True)
    listing.write_text(yaml.safe_dump(projects, sort_keys=False))


@app.command()
def score(
    folder: Folder,
    part: str,
    wrong: Annotated[
        int, typer.Option(min=0, help="How many of each project's fixes get the wrong tests.")
    ] = FIXES_PER_PROJECT,
    listing: Path = LIST,
):
    """Scores the `development` or the `held-out` projects. Exits 1 if a target is missed."""
    chosen = [
        (rank, name, fixes.Fix(folder / name, commit, test_file))
        for name, project in yaml.safe_load(listing.read_bytes()).items()
        if project["part"] == part
        for rank, (commit, test_file) in enumerate(project["fixes"].items())
    ]
    if not chosen:
        raise typer.BadParameter(f"{listing} has no fix in a part named {part}")
    chosen.sort(key=lambda it: it[0])  # So that a run that is stopped has seen every project.
    offers = [(name, fix, {scoring.REAL: fix.test()}) for _, name, fix in chosen]
    offers += [(name, fix, fix.language.wrong_tests) for rank, name, fix in chosen if rank < wrong]
    verdicts = []
    with (
        tempfile.TemporaryDirectory() as cache,
        scoring.reviewer(_dependencies(folder), Path(cache)) as reviewer,
    ):
        for name, fix, tests in offers:
            for kind, verdict in reviewer.verdicts(fix, tests):
                print(f"{name} {fix.commit[:10]} {kind}: {verdict}", flush=True)
                verdicts.append((kind, verdict))
    table, all_met = scoring.table(verdicts)
    print(f"\n{table}")
    raise typer.Exit(not all_met)


if __name__ == "__main__":
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger("critical"))
    app()
