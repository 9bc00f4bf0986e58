"""Runs a model's test in the sandbox, as often and on whichever commits `rules` asks for."""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self, TypeVar

from controller.domain.policy import SandboxPolicy
from controller.domain.proof import Doubt, Proof, ProofStatus
from controller.git.command import GitFailed
from controller.git.repository import LINK_MODE, SUBMODULE_MODE, Repository, TreeTooLarge
from controller.reviewer.proofs.control import control_for
from controller.reviewer.proofs.output import excerpt
from controller.reviewer.proofs.rules import NOT_RUN, Outcome, Seen, Trial, Verdict, decide, on_head
from controller.reviewer.proofs.runners import outcome_of, unwrapped
from controller.reviewer.proofs.smoke import shows_runner_works, smoke_test_for
from controller.reviewer.proofs.testfile import TestFile
from controller.reviewer.result import Snapshot
from controller.sandbox.run import Run, Sandbox

_Answer = TypeVar("_Answer")
_EXECUTABLE_MODE = "100755"


@dataclass(frozen=True)
class Attempt:
    """One run."""

    outcome: Outcome
    output: str = ""  # Masked, plain and bounded.
    problem: str = ""  # Our own words for a fault's, a limit's or a refusal's cause and remedy.


class Recheck(Attempt):
    """What a saved test says of a new head, by the same rules as at first."""

    @property
    def fixed(self) -> bool:
        return self.outcome is Verdict.PASSED

    @property
    def still_fails(self) -> bool:
        return self.outcome is Verdict.FAILED

    @property
    def doubt(self) -> Doubt | None:
        return self.outcome if isinstance(self.outcome, Doubt) else None


_Made = Mapping[Trial, list[Attempt]]


class _Setup(NamedTuple):
    """All that makes two runs the same."""

    trial: Trial
    test: TestFile
    fixed: frozenset[tuple[str, bytes]] = frozenset()


class Prover:
    """Judges tests for one change. It is safe to share between threads.

    It remembers each run. So none is repeated needlessly, and offering a flaky test again and
    again cannot undo a run that went the other way. A test is masked before it is run: what is
    shown and saved is then just what was judged.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        policy: SandboxPolicy,
        repository: Repository,
        at: Snapshot,
        masked: Callable[[str], str],
        count_run: Callable[[], bool],
    ) -> None:
        """`count_run` is called before each run, and answers False when none is left."""
        self._sandbox = sandbox
        self._policy = policy
        self._repository = repository
        self._at = at
        self._masked = masked
        self._count_run = count_run
        self._folder: TemporaryDirectory[str] | None = None
        self._archives: dict[str, Path] = {}
        self._archiving = threading.Lock()
        self._attempts = defaultdict[_Setup, list[Attempt]](list)
        self._remembering = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._archiving:
            if self._folder:
                self._folder.cleanup()
            self._folder, self._archives = None, {}

    def problem_with(self, test_path: str, test: str) -> str | None:
        """Why the test file is refused, in words for the model."""
        refusal = self._refusal(TestFile(test_path, self._masked(test)))
        return refusal.problem if refusal and refusal.outcome is Doubt.NOT_LOADED else None

    def try_on_head(self, test_path: str, test: str) -> Attempt:
        """One run, which also counts towards a later proof with the same test."""
        file = TestFile(test_path, self._masked(test))
        return self._refusal(file) or self._run(_Setup(Trial.HEAD, file))

    def prove(self, test_path: str, test: str, fixed: Mapping[str, bytes] | None) -> Proof:
        """`fixed` holds the files that the finding's suggestion changes, with it applied."""
        file = TestFile(test_path, self._masked(test))
        proof = Proof(
            status=ProofStatus.INCONCLUSIVE,
            test_path=file.path,
            test=file.text,
            commit=self._at.head,
        )
        if refusal := self._refusal(file):
            return proof.changed(doubt=refusal.outcome, problem=refusal.problem)
        rule = partial(decide, has_suggestion=bool(fixed))
        (result, suggestion_passes), made = self._follow(rule, file, fixed or {})
        proof = proof.changed(
            command=self._masked(file.command(self._policy.test)),
            output=_output(made),
            problem=_problem(made, result),
            suggestion_passes=suggestion_passes,
        )
        if isinstance(result, Doubt):
            return proof.changed(doubt=result)
        return proof.changed(status=result)

    def recheck(self, proof: Proof) -> Recheck:
        """The head may hold the test by now, perhaps edited. The saved text is laid over it."""
        file = TestFile(proof.test_path, proof.test)
        if refusal := self._refusal(file, is_saved=True):
            return Recheck(refusal.outcome, problem=refusal.problem)
        outcome, made = self._follow(on_head, file, {})
        return Recheck(outcome, _output(made), _problem(made, outcome))

    def tried_in_vain(self) -> list[TestFile]:
        """The tests that were run on the head, unless any of them came to a verdict."""
        with self._remembering:
            runs = {it.test: made for it, made in self._attempts.items() if it.trial is Trial.HEAD}
        if any(isinstance(it.outcome, Verdict) for made in runs.values() for it in made):
            return []
        return [test for test, made in runs.items() if made]

    def smoke_failure(self, test: TestFile) -> Attempt | None:
        """How the smoke test at this test's path went wrong, if it did."""
        try:
            smoke = smoke_test_for(test, self._repository.tree(self._at.head).keys())
        except GitFailed as error:
            return self._fault(error)
        setup = _Setup(Trial.HEAD, smoke)
        with self._remembering:
            made = list(self._attempts[setup])
        attempt = made[0] if made else self._run(setup)
        return None if shows_runner_works(smoke, attempt.outcome) else attempt

    def _refusal(self, test: TestFile, *, is_saved: bool = False) -> Attempt | None:
        if not self._policy.test:
            return Attempt(Doubt.NO_COMMAND, problem="The policy sets no `sandbox.test`.")
        try:
            problem = test.problem(self._policy.test) or self._clash(test, is_saved)
        except GitFailed as error:
            return self._fault(error)
        return Attempt(Doubt.NOT_LOADED, problem=self._masked(problem)) if problem else None

    def _clash(self, test: TestFile, is_saved: bool) -> str | None:
        head = self._repository.tree(self._at.head)
        if not is_saved:
            paths = head.keys() | self._repository.tree(self._at.merge_base).keys()
            return test.problem_among(paths) or test.shadows(paths)
        is_committed = test.path in head and head[test.path].mode not in (LINK_MODE, SUBMODULE_MODE)
        return None if is_committed else test.problem_among(head)

    def _follow(
        self, rule: Callable[[Seen], _Answer | Trial], test: TestFile, fixed: Mapping[str, bytes]
    ) -> tuple[_Answer, _Made]:
        """Makes the runs that the rule asks for, until it has an answer."""
        setups = {trial: _Setup(trial, test) for trial in Trial}
        setups[Trial.SUGGESTION] = _Setup(Trial.SUGGESTION, test, frozenset(fixed.items()))
        with self._remembering:
            made = {trial: list(self._attempts[setup]) for trial, setup in setups.items()}
        while True:
            answer = rule({trial: [it.outcome for it in made[trial]] for trial in Trial})
            if not isinstance(answer, Trial):
                return answer, made
            made[answer].append(self._run(setups[answer]))

    def _run(self, setup: _Setup) -> Attempt:
        try:
            run = self._prepared(setup)
        except (TreeTooLarge, GitFailed, OSError) as error:
            return self._fault(error)
        if not self._count_run():
            return Attempt(Doubt.OUT_OF_RUNS)
        result = self._sandbox.run(run)
        is_control = setup.trial is Trial.CONTROL
        attempt = Attempt(
            outcome_of(result, setup.test, self._policy.test, is_control=is_control),
            excerpt(unwrapped(result.output), self._masked),
            self._masked(result.problem),
        )
        if attempt.outcome not in NOT_RUN:
            with self._remembering:
                self._attempts[setup].append(attempt)
        return attempt

    def _prepared(self, setup: _Setup) -> Run:
        trial, test, fixed = setup
        commit = self._at.merge_base if trial is Trial.BASE else self._at.head
        text = control_for(test.path, test.text) if trial is Trial.CONTROL else test.text
        tree = self._repository.tree(commit)
        scripts = {it for it, _ in fixed if it in tree and tree[it].mode == _EXECUTABLE_MODE}
        return Run(
            tree=self._archive(commit),
            command=test.command(self._policy.test),
            timeout=self._policy.timeout_seconds,
            files={**dict(fixed), test.path: text.encode()},
            image=self._policy.image,
            executable=frozenset(scripts | ({test.path} if text.startswith("#!") else set())),
        )

    def _archive(self, commit: str) -> Path:
        with self._archiving:
            if commit not in self._archives:
                self._folder = self._folder or TemporaryDirectory(prefix="pullwarden-proofs-")
                path = Path(self._folder.name, f"{commit}.tar")
                self._repository.archive(commit, path)
                self._archives[commit] = path
            return self._archives[commit]

    def _fault(self, error: Exception) -> Attempt:
        if isinstance(error, TreeTooLarge):
            problem = f"{error} Set `review.proofs` to `off` for this repository."
        else:
            cause = error.strerror if isinstance(error, OSError) else error
            problem = f"The tree could not be packed: {cause}. Check the disk, and review again."
        return Attempt(Doubt.SANDBOX_FAULT, problem=self._masked(problem))


def _output(made: _Made) -> str:
    return next((it.output for it in reversed(made[Trial.HEAD]) if it.output), "")


def _problem(made: _Made, result: Outcome | ProofStatus) -> str:
    """A fault is always worth telling. A limit is only if it decided the result."""
    attempts = (it for trial in Trial for it in made[trial])
    return next((it.problem for it in attempts if it.outcome in (result, Doubt.SANDBOX_FAULT)), "")
