"""One try at a mend: reproduce the failure, try the policy's fixer, and test each patch afresh.

Every stage is saved as it ends, so a try goes on from where a crash or a pause stopped it.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from controller.domain.lazy import lazy_property
from controller.domain.proof import Doubt
from controller.domain.text import shorten
from controller.git.repository import TreeTooLarge
from controller.reconcile.checkpoint import Checkpoint
from controller.reviewer.proofs.output import plain
from controller.reviewer.proofs.runners import why_unfinished
from controller.reviewer.proofs.runs import recorded
from controller.sandbox.run import MAX_RETURNED_BYTES, Run, RunResult, Sandbox
from controller.steps.ci.checkout import Checkout, as_text
from controller.steps.ci.log.excerpt import Excerpt
from controller.steps.ci.patch import Edit, applied, edits_between
from controller.steps.ci.patch_rules import Breach, PatchRules
from controller.steps.ci.record import CiContext, CiRecord, Failure
from controller.steps.ci.remedy_record import Mend, Stage

MAX_RUNS = 8  # One to reproduce, two for the fixer, three for a model, and two lost to crashes.
_MAX_RETURNED_FILES = 200
_MAX_PATH_CHARACTERS = 20_000  # In all. Kubernetes takes a command in a URL.
_EXECUTABLE_MODE = "100755"
_MISSING_PACKAGE = re.compile(r"No module named|Cannot find (module|package)|GOPROXY=off")
_NO_PROGRAM = "A program that it needs is not in the sandbox."


class OutOfRuns(Exception):
    pass


def reproduction(result: RunResult, in_ci: Excerpt) -> Stage:
    """A patch for some other failure, such as a package that the sandbox lacks, would do harm."""
    if doubt := why_unfinished(result):
        return Stage.NO_SANDBOX if doubt is Doubt.SANDBOX_FAULT else Stage.UNFINISHED
    if result.status == 0:
        return Stage.PASSES_HERE
    output = plain(result.output)
    lacks_package = _MISSING_PACKAGE.search(output) and not _MISSING_PACKAGE.search(in_ci.text)
    # Runners print a test's name in several forms. Its longest word is in all of them.
    words = (re.findall(r"\w+", test.rpartition("::")[2]) for test in in_ci.failed_tests)
    names = [max(it, key=len) for it in words if it]
    is_alike = not lacks_package and (not names or any(name in output for name in names))
    return Stage.REPRODUCED if is_alike else Stage.FAILS_OTHERWISE


@dataclass
class Mending:
    """It works on the saved record, which already has the mend."""

    ctx: CiContext
    sandbox: Sandbox
    checkout: Checkout
    failure: Failure

    @lazy_property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.ctx, lambda live: live.head_sha != self.ctx.pull.head_sha)

    @property
    def mend(self) -> Mend:
        return self.mend_in(self.ctx.record)

    @property
    def runs_left(self) -> int:
        return max(0, min(MAX_RUNS, self.ctx.policy.sandbox.max_runs) - self.mend.runs)

    def mend_in(self, record: CiRecord) -> Mend:
        mend = record.remedies.mend(self.failure.signature)
        assert mend is not None
        return mend

    def changed(self, record: CiRecord, **fields: object) -> CiRecord:
        mend = self.mend_in(record).changed(**fields)
        return record.changed(remedies=record.remedies.with_mend(mend))

    def save(self, **fields: object) -> None:
        self.ctx.save(self.changed(self.ctx.record, **fields))

    def without_a_model(self) -> None:
        """Raises Stopped."""
        try:
            if self.mend.stage is Stage.STARTED:
                self._reproduce()
            if self.mend.stage is Stage.REPRODUCED:
                edits = self._fixers_edits() if self.mend.fixer else ()
                breach = self.breach(edits, by_model=False) if edits else None
                if edits and not breach and self.run_with(edits).status == 0:
                    self.save(stage=Stage.MENDED, edits=edits)
                else:
                    self.save(stage=Stage.UNFIXED, breach=breach)
        except OutOfRuns:
            self.save(stage=Stage.OUT_OF_RUNS)
        except TreeTooLarge as error:
            self.save(stage=Stage.UNFINISHED, problem=str(error))

    def refund(self) -> None:
        """A mend that a push has cut short is not one of the pull request's tries."""
        remedies = self.ctx.record.remedies
        others = tuple(it for it in remedies.mends if it != self.mend)
        self.ctx.save(
            self.ctx.record.with_remedies(mends=others, mends_tried=remedies.mends_tried - 1)
        )

    def breach(self, edits: tuple[Edit, ...], *, by_model: bool) -> Breach | None:
        return self._rules.breach(edits, self._originals(edits), by_model=by_model)

    def run_with(self, edits: tuple[Edit, ...]) -> RunResult:
        """The job's command, on a fresh tree that has exactly this patch."""
        return self._run(self.mend.command, applied(edits, self._originals(edits)))

    @lazy_property
    def _rules(self) -> PatchRules:
        secrets = self.checkout.source.secrets
        return PatchRules(self.mend.command, self.failure.excerpt.failed_tests, secrets)

    def _originals(self, edits: Iterable[Edit]) -> dict[str, str]:
        return self.checkout.texts({it.path for it in edits})

    def _reproduce(self) -> None:
        result = self.run_with(())
        stage, record = reproduction(result, self.failure.excerpt), self.ctx.record
        if stage is Stage.NO_SANDBOX:
            record = record.with_remedies(mends_tried=record.remedies.mends_tried - 1)
        lacks_program = why_unfinished(result) is Doubt.NO_COMMAND
        problem = _NO_PROGRAM if lacks_program else self.checkout.source.masked(result.problem)
        self.ctx.save(self.changed(record, stage=stage, problem=shorten(problem, 400)))

    def _fixers_edits(self) -> tuple[Edit, ...]:
        """Its status is not read: many fixers exit with 1 when they have changed something."""
        originals = self._fixable()
        files = self._run(self.mend.fixer, {}, returns=frozenset(originals)).files
        texts = ((path, as_text(files[path])) for path in sorted(files))
        changed = ((path, text) for path, text in texts if text not in (None, originals[path]))
        return tuple(
            edit
            for path, text in changed
            for edit in edits_between(path, originals[path], text or "")
        )

    def _fixable(self) -> dict[str, str]:
        """Whatever else the fixer tidies is no business of this pull request's."""
        paths = list(dict.fromkeys(self._concerned()))[:_MAX_RETURNED_FILES]
        texts = self.checkout.texts(paths)
        sizes = accumulate(len(it.encode()) for it in texts.values())
        lengths = accumulate(map(len, texts))
        return {
            path: texts[path]
            for path, size, length in zip(texts, sizes, lengths, strict=True)
            if size <= MAX_RETURNED_BYTES // 2 and length <= _MAX_PATH_CHARACTERS
        }

    def _concerned(self) -> Iterator[str]:
        """The files that the log points at, and then those that the pull request changes."""
        yield from (it.path.removeprefix("./") for it in self.failure.excerpt.places)
        change = self.checkout.inputs.change
        yield from (it.path for it in change.files)
        yield from (it.path for it in change.excluded)

    def _run(
        self, command: str, files: Mapping[str, str], returns: frozenset[str] = frozenset()
    ) -> RunResult:
        self.checkpoint()
        if not self.runs_left:
            raise OutOfRuns
        checkout, policy = self.checkout, self.ctx.policy.sandbox
        run = Run(
            checkout.archive,
            command,
            policy.timeout_seconds,
            files={path: text.encode() for path, text in files.items()},
            image=policy.image,
            executable=frozenset(it for it in files if checkout.mode(it) == _EXECUTABLE_MODE),
            returns=returns,
        )
        self.save(runs=self.mend.runs + 1)
        return recorded(self.sandbox, run, checkout.source.masked, self.ctx.trail.add)
