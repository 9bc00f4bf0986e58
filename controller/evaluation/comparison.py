"""What changed between two runs of the same cases."""

from pydantic import BaseModel

from controller.domain.errors import InvalidConfiguration
from controller.evaluation.record import SavedRun
from controller.evaluation.scoring import Scorecard, score


class Comparison(BaseModel, frozen=True):
    before: Scorecard
    after: Scorecard
    change: dict[str, float | None]
    better: tuple[str, ...]  # Cases. One can be both better and worse.
    worse: tuple[str, ...]


def compare(earlier: SavedRun, later: SavedRun) -> Comparison:
    if odd := sorted(key.name for key in set(earlier.keys) ^ set(later.keys)):
        raise InvalidConfiguration(f"the runs differ in their cases or labels, as in {odd[0]}")
    if bool(earlier.judge) != bool(later.judge):
        raise InvalidConfiguration("one run was matched by a judge, and the other by lines")
    before, after = score(earlier), score(later)
    means = {name: (it.mean, after.overall[name].mean) for name, it in before.overall.items()}
    return Comparison(
        before=before,
        after=after,
        change={
            name: None if old is None or new is None else new - old
            for name, (old, new) in means.items()
        },
        better=tuple(case for case in before.cases if _gains(after, before, case)),
        worse=tuple(case for case in before.cases if _gains(before, after, case)),
    )


def _gains(one: Scorecard, other: Scorecard, case: str) -> bool:
    ours, theirs = one.cases[case], other.cases[case]
    finds_more = ours.found / one.rounds > theirs.found / other.rounds
    errs_less = ours.false_findings / one.rounds < theirs.false_findings / other.rounds
    # Erring less is no gain in a review that stopped early.
    return finds_more or (not ours.gaps and (errs_less or bool(theirs.gaps)))
