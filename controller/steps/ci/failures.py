"""Turns a commit's jobs into its distinct failures. Nothing here makes a request."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from controller.domain.ci import CommitCi, Job, Source, State
from controller.domain.pull_request import digest
from controller.steps.ci.record import Reading, Standing

_MATRIX_VALUES = re.compile(r" \(.*")
_MOST_STEPS_IN_A_GATE = 6  # The runner adds two, and a checkout two more.
_RESULT = re.compile(
    r"""[=!]=? ["']?(?:failure|cancelled|success)\b|\bneeds\.|"result"|\.result\b"""
)
_ONLY_FAILS = re.compile(r"(?:\s*+(?:echo [^\n;&|`]*+|exit \d++|false)\s*+(?:;|&&)?)++")
_GATE_ACTION = re.compile(r"alls-green|workflow-conclusion|required-checks", re.IGNORECASE)


@dataclass(frozen=True)
class Failed:
    """A job that has been red at this commit."""

    latest: Job
    red: Job  # Its newest attempt that failed.

    @property
    def attempts(self) -> tuple[Job, ...]:
        return (self.latest, *self.latest.earlier)

    @property
    def standing(self) -> Standing:
        """A re-run that was cancelled or skipped settles nothing."""
        states = {State.RUNNING: Standing.RERUNNING, State.PASSED: Standing.PASSED}
        return states.get(self.latest.state, Standing.RED)

    def accounts_for(self, gate: Job) -> bool:
        """Whether it was red when the gate failed."""
        had_passed = self.standing is Standing.PASSED and self.latest.attempt <= gate.attempt
        return (
            self.red.run == gate.run and self.red.changed_at <= gate.changed_at and not had_passed
        )


Read = tuple[Failed, Reading]


def failed_jobs(ci: CommitCi) -> list[Failed]:
    """In the order to read them: matrices take turns, so that a large one crowds out no job."""
    turns: Counter[tuple[str, str]] = Counter()
    ranked = []
    for job in ci.jobs:
        if red := next((it for it in (job, *job.earlier) if it.state.is_red), None):
            turns[_matrix(job)] += 1
            ranked.append((red is not job, turns[_matrix(job)], Failed(job, red)))
    return [failed for *_, failed in sorted(ranked, key=lambda it: it[:2])]


def without_gates(read: Sequence[Read]) -> tuple[list[Read], list[Job]]:
    """A gate is a job that fails only because another did. Those that are red are returned too."""
    causes = [failed for failed, reading in read if not _looks_like_a_gate(failed.red, reading)]
    suspects = (failed for failed, _ in read if failed not in causes)
    gates = [gate for gate in suspects if any(it.accounts_for(gate.red) for it in causes)]
    others = [it for it in read if it[0] not in gates]
    return others, [gate.red for gate in gates if gate.standing is Standing.RED]


def alike(read: Iterable[Read]) -> dict[str, list[Read]]:
    """By each failure's key, with the jobs that are still red first.

    Jobs that say too little to compare are listed together only if they are of one matrix.
    """
    groups = defaultdict(list)
    for failed, reading in sorted(read, key=lambda it: list(Standing).index(it[0].standing)):
        job, found = failed.red, reading.excerpt
        unclear = (job.state, found.headline, str(reading.problem), str(reading.is_over_limit))
        groups[found.signature or digest(*_matrix(job), *unclear)[:16]].append((failed, reading))
    return groups


def compares_results(script: str) -> bool:
    """Whether it seems to look at how other jobs ended. The log has their results filled in."""
    is_shell_test = re.match(r"(?:if|test|for|jq|echo)\b|\[", script)
    return bool((is_shell_test and _RESULT.search(script)) or _GATE_ACTION.search(script))


def _matrix(job: Job) -> tuple[str, str]:
    return job.workflow or job.system, _MATRIX_VALUES.sub("", job.name)


def _looks_like_a_gate(job: Job, reading: Reading) -> bool:
    """GitHub does not list what a job needs, so its script has to show it."""
    found = reading.excerpt
    has_own_cause = found.failed_tests or found.places or found.infrastructure
    if job.source is not Source.JOB or has_own_cause or len(job.steps) > _MOST_STEPS_IN_A_GATE:
        return False
    return compares_results(found.command) or bool(_ONLY_FAILS.fullmatch(found.command))
