"""One review's use of the sandbox: whether it may, how often, until when, and what went wrong."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from controller.domain.audit import Entry, Kind
from controller.domain.markdown import code
from controller.domain.policy import SandboxPolicy
from controller.domain.proof import Doubt
from controller.domain.text import shorten
from controller.reviewer.collector import Collector
from controller.reviewer.proofs.rules import Outcome
from controller.sandbox.run import Ending, Run, RunResult, Sandbox, empty_tree
from controller.telemetry import metrics

NO_SANDBOX = "The sandbox is off. Whoever runs pullwarden can turn it on with `SANDBOX`."
NO_TEST_COMMAND = "The policy has no command for running a test. Set `sandbox.test`."
UNASKED_FORK = (
    "A fork's code runs only on a commit that a maintainer has asked for. Someone with write"
    " permission can comment `@pullwarden review full`."
)
OUT_OF_RUNS = "The review has used up its runs. A policy can raise `sandbox.maxRuns`."
OUT_OF_TIME = "The review ran out of time for tests. A policy can raise `review.timeoutSeconds`."
NO_COMMAND = (
    "The sandbox lacks a program that the test needs. Check `sandbox.test`, and that the sandbox"
    " has the project's dependencies."
)
NOTHING_RUNS = (
    "Not even a test that asserts nothing passes. Check `sandbox.test`, that the project and its"
    " dependencies can be imported in the sandbox, and what this change does to the test runner."
)
RIGGED = (
    "A test that must fail passed. Check `sandbox.test`, and what this change does to the test"
    " runner."
)


@dataclass
class Runs:
    """A `Sandbox` that keeps accounts. All of a review's skills share it, and run side by side."""

    sandbox: Sandbox
    policy: SandboxPolicy
    collector: Collector
    masked: Callable[[str], str]
    clock: Callable[[], float]
    deadline: float
    checkpoint: Callable[[], None]
    audit: Callable[[Entry], None]
    _counting: threading.Lock = field(default_factory=threading.Lock, init=False)

    @property
    def left(self) -> int:
        return max(0, self.policy.max_runs - self.collector.review.sandbox_runs)

    @property
    def is_late(self) -> bool:
        return self.clock() >= self.deadline

    def count(self) -> bool:
        """Saves that one more run starts, or returns False if none may. Raises Stopped."""
        self.checkpoint()
        with self._counting:
            if self.is_late or not self.left:
                self.note(self.problem_behind(Doubt.OUT_OF_RUNS))
                return False
            self.collector.update(lambda it: it.changed(sandbox_runs=it.sandbox_runs + 1))
        return True

    def run(self, run: Run) -> RunResult:
        timeout = min(run.timeout, max(1, self.deadline - self.clock()))
        result = self._recorded(replace(run, timeout=timeout))
        if result.ending is Ending.TIMED_OUT and timeout < run.timeout:
            self.note(OUT_OF_TIME)
        return result

    def probe(self) -> str:
        """Why the sandbox does not work, or "". It runs no one's code, so it is not counted."""
        self.checkpoint()
        with empty_tree() as tree:
            run = Run(tree, "true", self.policy.timeout_seconds, image=self.policy.image)
            result = self._recorded(run)
        return "" if result.status == 0 else self._broken(result.problem or result.ending)

    def note(self, problem: str) -> None:
        """The first problem is kept, since later ones tend to follow from it."""
        if problem and not self.collector.review.sandbox_problem:
            self.collector.update(lambda it: it.changed(sandbox_problem=problem))

    def note_doubt(self, doubt: Outcome | None, problem: str) -> None:
        self.note(self.problem_behind(doubt, problem))

    def problem_behind(self, doubt: Outcome | None, cause: str = "") -> str:
        """The set-up's problem and its remedy, or "" if a poor test could end in that way."""
        if doubt is Doubt.SANDBOX_FAULT:
            return self._broken(cause)
        if doubt is Doubt.OUT_OF_RUNS:
            return OUT_OF_TIME if self.is_late else OUT_OF_RUNS
        return RIGGED if doubt is Doubt.RIGGED else ""

    def smoke_problem(self, outcome: Outcome, cause: str) -> str:
        """What the run printed stays out: it would name the test of a finding that is held."""
        otherwise = NO_COMMAND if outcome is Doubt.NO_COMMAND else NOTHING_RUNS
        return self.problem_behind(outcome, cause) or otherwise

    def _broken(self, cause: str) -> str:
        return (
            f"The sandbox failed: {code(shorten(self.masked(cause), 400))} Whoever runs pullwarden"
            " can check it with `pullwarden doctor`."
        )

    def _recorded(self, run: Run) -> RunResult:
        return recorded(self.sandbox, run, self.masked, self.audit)


def recorded(
    sandbox: Sandbox, run: Run, masked: Callable[[str], str], audit: Callable[[Entry], None]
) -> RunResult:
    """Makes the run, and notes it in the metrics and the audit trail."""
    result = sandbox.run(run)
    metrics.SANDBOX_RUNS.labels(result.ending).inc()
    command = shorten(masked(run.command), 300)
    ending = result.ending if result.status is None else f"exit status {result.status}"
    details = {"command": command, "ending": result.ending, "status": result.status}
    audit(Entry(Kind.SANDBOX_RUN, f"Ran `{command}` in the sandbox: {ending}.", details))
    return result
