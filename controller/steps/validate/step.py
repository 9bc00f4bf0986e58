"""The validate step: reports the verdict on a pull request's title and description."""

from functools import partial
from typing import Any

from controller.domain.check import PASSING, VALIDATE_CHECK, Check, Conclusion, Mode
from controller.domain.policy import Policy
from controller.domain.work import FIRST_STEP, Result
from controller.reconcile.commands import Command
from controller.reconcile.context import Context
from controller.reconcile.override import OVERRIDE, Refusal
from controller.reconcile.refusal import Reason, Unavailable
from controller.reconcile.status import CheckType
from controller.reconcile.step import Record, Step
from controller.steps.validate import report as reports
from controller.steps.validate.merge_preview import MergePreview, preview
from controller.steps.validate.report import Section, ValidateMarker, ValidateReport

_SWITCHED_OFF = "The policy has `validation.mode: off`, so the earlier result no longer counts."


class ValidateStep(Step[Record]):
    name = FIRST_STEP
    record = Record  # It remembers nothing: the verdict follows from the live pull request.
    commands = (OVERRIDE,)
    check: CheckType[ValidateReport]

    def __init__(self, autofix: Section) -> None:
        self._autofix = autofix
        render = partial(reports.render, autofix)
        self.check = CheckType(VALIDATE_CHECK, ValidateMarker, render, judges_text=True)

    def is_enabled(self, policy: Policy) -> bool:
        return self.mode(policy) is not Mode.OFF

    def mode(self, policy: Policy) -> Mode:
        return Mode(policy.validation.mode)

    def reconcile(self, ctx: Context[Record]) -> Result:
        pull = ctx.pull
        if not self.is_enabled(ctx.policy):
            return self._withdraw(ctx)
        merge, is_current = _merge_preview(ctx)
        with ctx.status(self.check) as status:
            report = _report(ctx, self._autofix.summary(ctx), merge)
            self._note_decision(ctx, report)
            status.report(pull, report if pull.is_open else None)
        return Result(is_provisional=not is_current)

    def obstacle(self, ctx: Context[Record], command: Command) -> Reason | None:
        if not ctx.pull.is_open:
            return Unavailable.CLOSED
        blocks = self.mode(ctx.policy) is Mode.ENFORCE and _report(ctx).conclusion not in PASSING
        return None if blocks else Refusal.NOTHING_TO_PASS

    def rejudge(self, ctx: Context[Record]) -> ValidateReport:
        return _report(ctx)

    def preview(self, ctx: Context[Record]) -> Check:
        """The check that `reconcile` would write for this pull request alone."""
        report = _report(ctx, self._autofix.summary(ctx), _merge_preview(ctx)[0])
        return self.check.showing(ValidateMarker(pulls=(report,)))

    def _withdraw(self, ctx: Context[Record]) -> Result:
        """No check is made, but a red one must not outlive the rule that it failed."""
        with ctx.status(self.check) as status:
            run = ctx.statuses.run(VALIDATE_CHECK, ctx.pull.head_sha)
            if ctx.pull.is_open and run and not run.check.allows_merge:
                status.conclude(Conclusion.NEUTRAL, "Validation is switched off", _SWITCHED_OFF)
        return Result()

    def _note_decision(self, ctx: Context[Record], report: ValidateReport) -> None:
        review = "" if ctx.policy.review.enabled else " Reviews are off."
        ctx.trail.decided(
            f"{reports.decision(report)} {self._autofix.decision(report.autofix)}{review}",
            public=True,
            head=ctx.pull.head_sha,
            title=ctx.pull.title,
            generation=ctx.pull.generation,
            policy_sources=report.policy_sources,
            autofix=report.autofix and report.autofix["standing"],
        )


def _report(
    ctx: Context[Record], autofix: dict[str, Any] | None = None, merge: MergePreview | None = None
) -> ValidateReport:
    observed = ctx.observed
    return ValidateReport(
        number=ctx.pull.number,
        generation=ctx.pull.generation,
        policy_digest=observed.resolved.digest,
        title=ctx.pull.title,
        verdict=observed.verdict,
        policy_sources=observed.resolved.sources,
        policy_problem=observed.resolved.problem,
        lock_attempts=observed.resolved.attempts,
        mends_policy=observed.mends_policy,
        only_warns=ctx.policy.validation.mode == "warn",
        autofix=autofix,
        merge=merge,
    )


def _merge_preview(ctx: Context[Record]) -> tuple[MergePreview | None, bool]:
    """Also whether the merge settings behind it are current."""
    settings, is_current = ctx.github.merge_settings() if ctx.pull.is_open else (None, True)
    if settings is None:
        return None, is_current
    commits = ctx.github.commits_to_merge(ctx.pull) if settings.needs_commits else ()
    return preview(ctx.pull, commits, settings, ctx.policy.validation), is_current
