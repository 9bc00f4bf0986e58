"""python -m tools.context_benchmark REPOSITORY..."""

import tempfile
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from controller.git.local import open_objects
from controller.git.repository import Repository
from tools.context_benchmark.cases import cases
from tools.context_benchmark.methods import contexts
from tools.context_benchmark.recall import Score, score, table
from tools.context_benchmark.timing import timings


def main(
    repositories: Annotated[list[Path], typer.Argument(help="Local clones, which are only read.")],
    commits: Annotated[int, typer.Option(help="Cases from each repository.")] = 60,
    embeddings: Annotated[bool, typer.Option(help="Also measure the local model.")] = False,
    timing: Annotated[bool, typer.Option(help="Time pushes, and skip recall.")] = False,
) -> None:
    everything: list[dict[str, Score]] = []
    for path in repositories:
        with open_objects(path) as repository, tempfile.TemporaryDirectory() as folder:
            tip, cache = Repository(path).resolve("HEAD"), Path(folder)
            if tip is None:
                raise typer.BadParameter(f"{path} has no commits")
            if timing:
                print(path, *timings(repository.path, tip, cache), sep="\n")
                continue
            results = []
            for case in islice(cases(repository, tip), commits):
                found = contexts(repository, case, cache, embeddings=embeddings)
                results.append({method: score(case.users, pieces) for method, pieces in found})
                reached = " ".join(str(it.reached) for it in results[-1].values())
                progress = f"{case.commit[:10]} {case.name}: {reached} of {len(case.users)}"
                typer.echo(progress, err=True)
        print(*table(f"{path} at {tip[:10]}", results), sep="\n", flush=True)
        everything += results
    if len(repositories) > 1 and not timing:
        print(*table("All", everything), sep="\n")


if __name__ == "__main__":
    typer.run(main)
