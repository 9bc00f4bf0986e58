"""Reverses a fix, has a scripted model offer each test in a review, and counts the verdicts."""

from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from controller.app import wiring
from controller.app.settings import Settings
from controller.domain.diff import split_lines
from controller.domain.policy import Policy
from controller.domain.proof import Doubt
from controller.evaluation.suites import reversed_fixes
from controller.reviewer.pipeline import review_locally
from tests.harness.scripts import finding, reporting
from tests.standins.models import Models

REAL, FLAKY, ENDLESS = "real", "flaky", "endless"
REPRODUCED, NOT_RUN = "reproduced", "not run"
# A wrong test that never ran would meet its target without showing anything.
_UNJUDGED = {NOT_RUN, Doubt.SANDBOX_FAULT, Doubt.NO_COMMAND, Doubt.OUT_OF_RUNS}
_ENDLESS_SECONDS = 2
_COIN = 1 / 8  # It has to fail twice, and then pass.


@dataclass(frozen=True)
class Dependencies:
    venv: Path
    node_modules: Path


@dataclass(frozen=True)
class Reviewer:
    models: Models
    backends: object

    def verdicts(self, fix, tests):
        """One review for each test, since findings on the same line would be merged."""
        (case,) = reversed_fixes(fix.clone, [fix.commit]).cases
        with case.open() as change:
            place = _faulty_line(case, change)
            for kind, test in tests.items():
                self.models.script = reporting(finding(**place, test_path=fix.test_path, test=test))
                review = review_locally(change, _policy(fix, kind), self.backends)
                yield kind, _verdict(review)


@contextmanager
def reviewer(dependencies, cache):
    with Models() as models:
        settings = Settings.load(
            _env_file=None,
            agent_model="openai:gpt-4.1",
            openai_base_url=f"{models.url}/v1",
            openai_api_key=models.token,
            cache_dir=cache,
            sandbox="bubblewrap",
            sandbox_venv=dependencies.venv,
            sandbox_node_modules=dependencies.node_modules,
        )
        yield Reviewer(models, wiring.local_backends(settings))


def _policy(fix, kind):
    review = {"skills": ["correctness"], "categoriesChooseSkills": False, "contextTokens": 0}
    limit = {"timeoutSeconds": _ENDLESS_SECONDS} if kind == ENDLESS else {}
    return Policy.model_validate(
        {"review": review, "sandbox": {"test": fix.language.command, **limit}}
    )


def _faulty_line(case, change):
    """The longest line that the fix touched, since a blank one cannot be quoted."""
    places = []
    for place in case.key.labels[0].places:
        lines = split_lines(change.repository.read(change.at.head, place.path).decode())
        numbered = list(enumerate(lines, start=1))[place.first - 1 : place.last]
        places += [{"path": place.path, "line": at, "quote": text} for at, text in numbered]
    return max(places, key=lambda it: len(it["quote"].strip()))


def _verdict(review):
    findings = (*review.findings, *review.disproved)
    proof = next((it.proof for it in findings if it.proof), None)
    return str(proof.doubt or proof.status) if proof else NOT_RUN


def table(verdicts):
    """From pairs of a kind of test and its verdict. Also says whether each target was met."""
    by_kind = {}
    for kind, verdict in verdicts:
        by_kind.setdefault(kind, Counter())[verdict] += 1
    rows, all_met = ["| Test | Reproduced | Target | Other verdicts |", "|---|---|---|---|"], True
    for kind, counts in by_kind.items():
        total, reproduced = counts.total(), counts.pop(REPRODUCED, 0)
        if kind == REAL:
            target, is_met = "95% or more", reproduced >= 0.95 * total
        elif kind == FLAKY:
            target, is_met = f"none; chance predicts {_COIN * total:.1f}", True
        else:
            target, is_met = "0", reproduced == 0
        is_met &= kind == REAL or _UNJUDGED.isdisjoint(counts)
        others = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
        missed = "" if is_met else " **missed**"
        rows.append(f"| {kind} | {reproduced} of {total} | {target}{missed} | {others} |")
        all_met &= is_met
    return "\n".join(rows), all_met
