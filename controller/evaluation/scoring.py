"""Turns a saved run into figures. A figure with nothing to count is None, never a flattering 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from pydantic import BaseModel

from controller.evaluation.calibration import Bin, binned, expected_error
from controller.evaluation.case import AnswerKey
from controller.evaluation.matching import Marking, Verdict, mark
from controller.evaluation.record import SavedRun, Trial


class Figure(BaseModel, frozen=True):
    mean: float | None
    spread: float | None  # The sample standard deviation over rounds.


class CaseResult(BaseModel, frozen=True):
    """Summed over rounds."""

    defects: int
    found: int
    false_findings: int
    gaps: tuple[str, ...]


class Scorecard(BaseModel, frozen=True):
    credit: str
    models: tuple[str, ...]
    judge: str
    rounds: int
    complete: bool
    spent_usd: float  # By every round, and the judge.
    overall: dict[str, Figure]
    skills: dict[str, dict[str, Figure]]
    calibration: tuple[Bin, ...]  # Of all rounds together.
    cases: dict[str, CaseResult]
    left_out: tuple[str, ...]


@dataclass(frozen=True)
class _Marked:
    key: AnswerKey
    trial: Trial
    marking: Marking
    cost: int

    @property
    def false_findings(self) -> int:
        return sum(verdict.is_false for _, verdict in self.marking.verdicts)


def score(run: SavedRun, min_confidence: float = 0) -> Scorecard:
    def marked(skill: str | None) -> list[list[_Marked]]:
        pairs = (zip(run.keys, trials, strict=True) for trials in run.rounds)
        return [[_marked(key, trial, skill, min_confidence) for key, trial in it] for it in pairs]

    trials = [trial for trials in run.rounds for trial in trials]
    skills = {skill for trial in trials for claim in trial.claims for skill in claim.skills}
    skills |= {skill for trial in trials for skill in trial.skill_costs}
    overall = marked(None)
    return Scorecard(
        credit=run.credit,
        models=tuple(sorted({model for trial in trials for model in trial.models})),
        judge=run.judge,
        rounds=len(run.rounds),
        complete=not any(trial.gaps for trial in trials),
        spent_usd=sum(trial.cost + trial.judge_cost for trial in trials) / 1_000_000,
        overall=_summarised(overall),
        skills={skill: _summarised(marked(skill)) for skill in sorted(skills)},
        calibration=tuple(_bins([it for reviews in overall for it in reviews])),
        cases={it[0].key.name: _case_result(it) for it in zip(*overall, strict=True)},
        left_out=run.left_out,
    )


def _marked(key: AnswerKey, trial: Trial, skill: str | None, min_confidence: float) -> _Marked:
    claims = [
        claim
        for claim in trial.claims
        if claim.confidence >= min_confidence and (skill is None or skill in claim.skills)
    ]
    cost = trial.cost if skill is None else trial.skill_costs.get(skill, 0)
    return _Marked(key, trial, mark(key, claims), cost)


def _figures(reviews: Sequence[_Marked]) -> dict[str, float | None]:
    verdicts = [verdict for it in reviews for _, verdict in it.marking.verdicts]
    defects = [label for it in reviews for label in it.key.defects]
    found = [label for it in reviews for label in it.marking.found]
    # A review that stopped early has not shown that it would have kept quiet.
    clean = [it for it in reviews if it.key.clean and not it.trial.gaps]
    return {
        "findings": len(verdicts),
        "defects": len(defects),
        "strict_precision": _ratio(len(found), len(verdicts)),
        "lenient_precision": _ratio(sum(not it.is_false for it in verdicts), len(verdicts)),
        "recall": _ratio(len(found), len(defects)),
        "context_recall": _ratio(
            sum(it.needs_context for it in found), sum(it.needs_context for it in defects)
        ),
        "f1": _ratio(2 * len(found), len(verdicts) + len(defects)),
        "calibration_error": expected_error(_bins(reviews)),
        "false_alarms_per_clean_change": _ratio(sum(it.false_findings for it in clean), len(clean)),
        "look_alikes_reported": verdicts.count(Verdict.FOOLED),
        "incomplete_reviews": sum(bool(it.trial.gaps) for it in reviews),
        "cost_usd": sum(it.cost for it in reviews) / 1_000_000,
    }


def _summarised(rounds: Sequence[Sequence[_Marked]]) -> dict[str, Figure]:
    by_round = list(map(_figures, rounds))
    return {name: _figure([it[name] for it in by_round]) for name in by_round[0]}


def _figure(values: Sequence[float | None]) -> Figure:
    known = [value for value in values if value is not None]
    return Figure(mean=fmean(known) if known else None, spread=stdev(known) if known[1:] else None)


def _bins(reviews: Sequence[_Marked]) -> list[Bin]:
    verdicts = (pair for it in reviews for pair in it.marking.verdicts)
    return binned((claim.confidence, not verdict.is_false) for claim, verdict in verdicts)


def _case_result(reviews: Sequence[_Marked]) -> CaseResult:
    return CaseResult(
        defects=sum(len(it.key.defects) for it in reviews),
        found=sum(len(it.marking.found) for it in reviews),
        false_findings=sum(it.false_findings for it in reviews),
        gaps=tuple(dict.fromkeys(gap for it in reviews for gap in it.trial.gaps)),
    )


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
