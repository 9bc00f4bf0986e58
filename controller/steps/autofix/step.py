"""The autofix step: mends a labelled pull request's title and description, with one edit."""

from dataclasses import replace
from enum import Enum, auto
from typing import Any

import structlog

from controller.domain import description
from controller.domain.audit import Entry, Kind
from controller.domain.check import VALIDATE_CHECK, Mode
from controller.domain.defuse import defuse
from controller.domain.errors import Forbidden, Unprocessable
from controller.domain.policy import Policy
from controller.domain.pull_request import PullRequest, any_label
from controller.domain.text import shorten
from controller.domain.validation import Field, Issue, Verdict
from controller.domain.work import IntentKind, Result
from controller.llm.agent import starting_after
from controller.reconcile.commands import Command
from controller.reconcile.context import Context
from controller.reconcile.paid import Attempt, Outcome, PaidWork, has_gained_room, paid_attempt
from controller.reconcile.refusal import Explanation, Reason, Unavailable
from controller.reconcile.step import Blocker, Step
from controller.steps.autofix import report
from controller.steps.autofix.agent import MAX_FILES, FixAgent, Guards
from controller.steps.autofix.record import AutofixRecord, Fix, Phase, Proposal, phase
from controller.steps.autofix.report import AutofixMarker, AutofixReport

log = structlog.get_logger()

UNDO = Command(
    "undo",
    "undo",
    author_may=True,
    description="Take back pullwarden's edits to the title and description.",
)

AutofixContext = Context[AutofixRecord]

_MAX_REASONING = 1_000


class NoUndo(Enum):
    NO_EDIT = auto()

    def explain(self) -> Explanation:
        return Explanation(
            "The title and description hold no edit of pullwarden's.",
            "You can change either of them yourself.",
        )


class AutofixStep(Step[AutofixRecord]):
    """It has no check of its own: it is a section of the validate check."""

    name = "autofix"
    record = AutofixRecord
    commands = (UNDO,)

    def mode(self, policy: Policy) -> Mode:
        return Mode.OBSERVE if policy.validation.mode == "observe" else Mode.ENFORCE

    def is_due(self, ctx: AutofixContext) -> bool:
        if ctx.policy.validation.mode == "off":
            return bool(ctx.lease.intents(UNDO.name))
        stored, shown = ctx.stored, _shown(ctx)
        # Only this step writes its record, so it must also be told of a revert.
        has_news = stored is not None and stored.seeing(ctx.pull, ctx.observed.verdict) != stored
        if ctx.lease.intents(UNDO.name) or has_news:
            return True
        # A closed pull request's check is left as it was, so it may say DUE for ever.
        now = shown.phase if shown and ctx.pull.is_open else Phase.IDLE
        if now is Phase.BLOCKED:
            return bool(ctx.lease.reruns(VALIDATE_CHECK)) or has_gained_room(ctx)
        return now is Phase.DUE

    def reconcile(self, ctx: AutofixContext) -> Result:
        was_reverted = ctx.record.reverted
        record = _known(ctx).seeing(ctx.pull, ctx.observed.verdict)
        is_asked_again = ctx.lease.reruns(VALIDATE_CHECK) or ctx.lease.intents(IntentKind.RETRY)
        record = _undone_if_asked(ctx, record).resumed(is_asked_again=bool(is_asked_again))
        if record.reverted and not was_reverted:
            ctx.trail.add(
                Entry(
                    Kind.HUMAN, "Our edit was undone, so autofix will make no other.", public=True
                )
            )

        if _phase(ctx, record) is Phase.DUE:
            record = repair(ctx, record)
        ctx.save(record)

        is_blocked = _phase(ctx, record) is Phase.BLOCKED
        wait = ctx.blocked_for(record, ctx.pull.generation) if is_blocked else None
        # Even with nothing done: an interrupted try may have saved what the check does not show.
        return Result(then=(ctx.work_for(),), again_in=wait)

    def obstacle(self, ctx: AutofixContext, command: Command) -> Reason | None:
        return _undo_obstacle(ctx, ctx.record if ctx.is_record_known else None)

    def give_up(self, ctx: AutofixContext) -> None:
        blocker = Blocker.gave_up(ctx.pull.generation)
        ctx.save(ctx.record.changed(running=False, blocker=blocker), ctx.work_for())

    def summary(self, validating: Context[Any]) -> dict[str, Any] | None:
        """What the validate check shows of autofix, and keeps in its marker."""
        ctx = validating.of(self)
        shown = _shown(ctx)
        marked = shown.record if shown else None
        known = ctx.stored.or_marked(marked) if ctx.stored else marked
        if known is None and not ctx.policy.autofix.enabled:
            return None
        record = (known or AutofixRecord()).seeing(ctx.pull, ctx.observed.verdict)
        now = _phase(ctx, record)
        summary = AutofixReport.of(record, now, ctx.pull, ctx.policy.autofix)
        if now is Phase.DUE and ctx.lease.token:  # A dry run has no store to ask.
            summary = summary.changed(pause=ctx.pause())
        return summary.model_dump(mode="json", exclude_defaults=True)

    def text(self, summary: dict[str, Any], verdict: Verdict) -> list[str]:
        return list(report.section(AutofixReport.model_validate(summary), verdict))

    def decision(self, summary: dict[str, Any] | None) -> str:
        if summary is None:
            return "Autofix is off."
        return report.status(AutofixReport.model_validate(summary)) or "Autofix has nothing to do."


def _phase(ctx: AutofixContext, record: AutofixRecord) -> Phase:
    observed, policy = ctx.observed, ctx.policy
    if observed.resolved.problem or policy.suspend or policy.validation.mode == "off":
        return Phase.IDLE
    old_labels = observed.last_seen.before_install or ()
    labels = frozenset(name for name in ctx.pull.labels if name.casefold() not in old_labels)
    now = phase(
        replace(ctx.pull, labels=labels),
        observed.verdict,
        record,
        policy.autofix,
        observed.validator,
        has_model=bool(ctx.clients.models.using(policy.autofix.model).access.chain),
        now=ctx.clients.clock(),
    )
    if now is Phase.DUE and observed.last_seen.forgotten.get(ctx.step.name) == ctx.pull.generation:
        return Phase.IDLE  # The answer may have been bought, and then forgotten.
    is_ready = now is Phase.DUE and record.proposal is not None and not record.running
    return Phase.OBSERVED if is_ready and ctx.is_observing else now


def _shown(ctx: AutofixContext) -> AutofixReport | None:
    marker = ctx.statuses.marker(VALIDATE_CHECK, AutofixMarker, ctx.pull.head_sha)
    shown = marker.report_on(ctx.pull)
    return shown.autofix if shown else None


def _known(ctx: AutofixContext) -> AutofixRecord:
    """The record, or what the markers know where it is missing or in doubt."""
    stored = ctx.stored
    if not (stored.is_in_doubt if stored else ctx.markers_may_know_more()):
        return ctx.record
    reports = ctx.earlier_reports(VALIDATE_CHECK, AutofixMarker)
    records = (it.autofix.record for it in reports if it.autofix)
    marked = next((record for record in records if record != AutofixRecord()), None)
    return stored.or_marked(marked) if stored else marked or AutofixRecord()


def _undone_if_asked(ctx: AutofixContext, record: AutofixRecord) -> AutofixRecord:
    """An undo counts as a revert, so autofix makes no further edit."""
    asked = [it.delivery for it in ctx.lease.intents(UNDO.name) if ctx.is_allowed(it)]
    if not asked:
        return record
    obstacle = _undo_obstacle(ctx, record.changed(undo="") if record.undo in asked else record)
    if obstacle:
        ctx.refuse_all([UNDO.name], obstacle)
        return record
    record = ctx.save(record.changed(reverted=True, undo=asked[0], proposal=None, blocker=None))
    if fields := _restored(ctx.github.pulls.read(ctx.pull.number), record):
        ctx.github.pulls.edit(ctx.pull.number, fields)
    return record


def _undo_obstacle(ctx: AutofixContext, record: AutofixRecord | None) -> Reason | None:
    """With no record, only the markers know whether there is an edit."""
    if record and (not record.edits or (record.undo and not _restored(ctx.pull, record))):
        return NoUndo.NO_EDIT
    if ctx.policy.suspend:
        return Unavailable.SUSPENDED
    return Unavailable.OBSERVING if ctx.is_observing else None


def _restored(pull: PullRequest, record: AutofixRecord) -> dict[str, str]:
    """The fields without our edits, and with whatever people have written since."""
    title = pull.title
    for edit in reversed(record.edits):
        if edit.field is Field.TITLE and edit.text == title:
            title = edit.previous_title
    ours = [edit.text for edit in record.edits if edit.field is Field.DESCRIPTION]
    body = description.without_additions(pull.body, ours) if ours else pull.body
    restored = {"title": (title, pull.title), "body": (body, pull.body)}
    return {name: new for name, (new, old) in restored.items() if new != old}


def repair(ctx: Context[AutofixRecord], record: AutofixRecord) -> AutofixRecord:
    if record.proposal is None:
        if title := ctx.observed.verdict.suggested_title:
            record = record.proposing(ctx.pull, Field.TITLE, title, model=None)
        record = paid_attempt(_AskModel(ctx, ctx.pull.generation), record)
    if record.proposal is None or ctx.is_observing:
        return record
    return _edit(ctx, record, record.proposal)


class _AskModel(PaidWork[AutofixRecord]):
    def is_needed(self, record: AutofixRecord) -> bool:
        models = self.ctx.clients.models.using(self.ctx.policy.autofix.model)
        return bool(self._unmended(record) and models.access.chain)

    def is_superseded_by(self, live: PullRequest) -> bool:
        is_labelled = any_label(live.labels, self.ctx.policy.autofix.labels)
        return live.generation != self.subject or not is_labelled  # Either way, no edit is made.

    def prepare(self, record: AutofixRecord) -> AutofixRecord:
        pull, pulls = self.ctx.pull, self.ctx.github.pulls
        self._guards = Guards(pull, tuple(pulls.commits(pull.number)), self.ctx.observed.validator)
        self._files = pulls.changed_files(pull.number, MAX_FILES)
        return record

    def charged(self, record: AutofixRecord) -> AutofixRecord:
        return record.charged(self.subject).changed(running=True)

    def call(
        self, record: AutofixRecord, attempt: Attempt[AutofixRecord]
    ) -> Outcome[AutofixRecord]:
        def accept(field: Field, text: str, model: str) -> None:
            nonlocal record
            record = attempt.save(record.proposing(self.ctx.pull, field, text, model))

        chain = attempt.models.using(self.ctx.policy.autofix.model).access.chain
        agent = FixAgent(self._guards, self._unmended(record), self._files, accept)
        chain = starting_after(chain, record.model) if record.failure else chain
        run = attempt.models.run(chain, agent.task, attempt.meter)
        log.info("autofix attempt ended", model=str(run.model), failure=str(run.failure))
        missing = sorted({issue.field for issue in self._unmended(record)})
        failure = run.failure or f"The model proposed no valid {' or '.join(missing)}."
        answered = record.changed(
            running=False,
            model=str(run.model),
            reasoning=defuse(shorten(agent.reasoning(run.final_text), _MAX_REASONING)),
            failure=str(failure) if missing else "",
        )
        return Outcome(answered, [run.failure], run.paid)

    def settled(
        self, before: AutofixRecord, outcome: Outcome[AutofixRecord], blocker: Blocker | None
    ) -> AutofixRecord:
        if blocker and not outcome.paid:
            return before.changed(blocker=blocker)
        return outcome.record.changed(blocker=None)  # It is the attempts that bound a paid failure.

    def stopped(self, before: AutofixRecord, outcome: Outcome[AutofixRecord]) -> AutofixRecord:
        return before.changed(proposal=outcome.record.proposal, model=outcome.record.model)

    def _unmended(self, record: AutofixRecord) -> list[Issue]:
        proposed = {fix.field for fix in record.proposal.fixes} if record.proposal else set()
        return [issue for issue in self.ctx.observed.verdict.issues if issue.field not in proposed]


def _edit(ctx: Context[AutofixRecord], record: AutofixRecord, proposal: Proposal) -> AutofixRecord:
    """A lost reply needs no marker: `AutofixRecord.seeing` finds the edit in the pull request."""
    record = ctx.save(record.changed(proposal=proposal.changed(sent=True)))

    # GitHub has no conditional PATCH, so nothing slow may come between this read and it.
    live = ctx.github.pulls.read(ctx.pull.number)
    if not live.is_open or not any_label(live.labels, ctx.policy.autofix.labels):
        return record
    fixes = tuple(fix for fix in proposal.fixes if _still_mends(ctx, fix, live))
    if live.generation != proposal.generation or not fixes:
        ctx.trail.decided(
            "Dropped a proposal: the pull request changed in the meantime.", public=True
        )
        return record.changed(proposal=None)
    try:
        edited = ctx.github.pulls.edit(live.number, _patch(fixes, live))
    except (Forbidden, Unprocessable) as error:
        log.warning("edit refused", error=str(error))
        return record.changed(blocker=Blocker.refused("edit", live.generation))
    log.info("pull request edited", fields=[fix.field for fix in fixes])
    applied = Proposal(generation=proposal.generation, fixes=fixes)
    return record.changed(proposal=applied).applied_to(edited)


def _still_mends(ctx: Context[AutofixRecord], fix: Fix, live: PullRequest) -> bool:
    """A saved proposal may have waited through a change of policy."""
    fields = {"title": live.title, "body": live.body} | _patch((fix,), live)
    after = ctx.observed.validator.judge(fields["title"], fields["body"], live.author, live.labels)
    return fix.field in ctx.observed.verdict.failing and fix.field not in after.failing


def _patch(fixes: tuple[Fix, ...], pull: PullRequest) -> dict[str, str]:
    fields = {}
    for fix in fixes:
        if fix.field is Field.TITLE:
            fields["title"] = fix.text
        else:
            fields["body"] = description.with_addition(pull.body, fix.text)
    return fields
