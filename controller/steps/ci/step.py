"""The CI step: says why a pull request's CI is red, and whose fault that is."""

from collections.abc import Sequence

from controller.domain.audit import Entry
from controller.domain.check import CI_CHECK, Check, Conclusion
from controller.domain.ci import CiSeen, CommitCi
from controller.domain.policy import Policy
from controller.domain.work import Intent, Result
from controller.git.cache import CloneBusy
from controller.git.fetch import NoCode
from controller.reconcile.apply import APPLY, MovedOn
from controller.reconcile.commands import Command
from controller.reconcile.refusal import Reason
from controller.reconcile.status import CheckType
from controller.reconcile.step import Step
from controller.steps.ci import history, remedy, text
from controller.steps.ci.evidence import Gatherer
from controller.steps.ci.failures import Read, alike, failed_jobs, without_gates
from controller.steps.ci.fault import whose_fault
from controller.steps.ci.reading import Reader
from controller.steps.ci.record import CiContext, CiRecord, Failure, Fault, JobLink, Standing
from controller.steps.ci.remedy import Remedy
from controller.steps.ci.remedy_record import Remedies
from controller.steps.ci.report import CiMarker, CiReport
from controller.store.database import Transaction

_LOG_DELAY_SECONDS = 60  # How long after its job a log is awaited. Then the sweep takes over.
_LOOK_AGAIN_SECONDS = 10


class CiStep(Step[CiRecord]):
    name = "ci"
    record = CiRecord
    check: CheckType[CiReport] = CheckType(CI_CHECK, CiMarker, text.render, is_informational=True)
    commands = remedy.COMMANDS
    follows_ci = True

    def __init__(self, remedies: Remedy) -> None:
        self._remedy = remedies

    def is_enabled(self, policy: Policy) -> bool:
        return policy.ci.enabled

    def reconcile(self, ctx: CiContext) -> Result:
        if not self.is_due(ctx):
            for intent in ctx.lease.intents(*(it.name for it in self.commands)):
                ctx.accepts(intent)  # It never does here, and says why.
            return Result()
        pull, remedies = ctx.pull, self._known_remedies(ctx)
        ctx.save(ctx.record.changed(remedies=remedies))

        # Observe, and decide.
        ci = ctx.github.actions.results(pull.head_sha)
        record, gates = _explained(ctx, ci, Reader(ctx, saves=True))
        # GitHub lists the files of whatever the head is now, so a push spoils the evidence.
        if record.failures and ctx.github.pulls.read(pull.number).head_sha != pull.head_sha:
            return Result(again_in=0, keeps_intents=True)

        # Report the evidence first, since a cause or a mend can take minutes.
        failures = record.remediable
        ctx.save(record.changed(remedies=remedy.caught_up(ctx, remedies, failures)))
        self._show(ctx, first := _report(ctx, ci, gates))

        # Act, and report what that has added.
        try:
            is_held_back = self._remedy.pursue(ctx, failures)
        except MovedOn:
            return Result(again_in=0, keeps_intents=True)
        except NoCode as lack:
            if not isinstance(lack, CloneBusy):
                ctx.save(ctx.record.changed(fetch_problem=lack.why))
                self._show(ctx, _report(ctx, ci, gates))
            raise
        ctx.save(ctx.record.changed(fetch_problem=""))
        if (report := _report(ctx, ci, gates)) != first:
            self._show(ctx, report)

        # Only now may the sweep take this look as done.
        awaits_log = any(it.problem and it.problem.may_pass for it in record.readings.values())
        seen = ci.seen.changed(is_settled=False) if awaits_log or is_held_back else ci.seen
        record = ctx.save(ctx.record.changed(seen=seen))
        is_recent = ctx.clients.clock() < ci.seen.changed_at + _LOG_DELAY_SECONDS
        result = Result(again_in=_LOOK_AGAIN_SECONDS if awaits_log and is_recent else None)
        return result.again_within(ctx.blocked_for(record, pull.head_sha) if failures else None)

    def obstacle(self, ctx: CiContext, command: Command) -> Reason | None:
        if reason := super().obstacle(ctx, command):
            return reason
        return remedy.obstacle(ctx, self._known_remedies(ctx), command)

    def claims(self, ctx: CiContext, command: Command) -> bool:
        return _mends(ctx.policy) and remedy.claims_apply(ctx, self._known_remedies(ctx))

    def made_head(self, ctx: CiContext) -> bool:
        return _mends(ctx.policy) and remedy.made_head(ctx, self._known_remedies(ctx))

    def still_owes(self, ctx: CiContext, intent: Intent) -> bool:
        return intent.kind != APPLY.name or ctx.record.remedies.is_applying

    def preview(self, ctx: CiContext) -> Check:
        """What the check would say, with nothing saved or written."""
        ci = ctx.github.actions.results(ctx.pull.head_sha)
        record, gates = _explained(ctx, ci, Reader(ctx, saves=False))
        report = CiReport.of(ctx.pull, ci, record.failures, gates)
        if not record.failures:
            return Check(CI_CHECK, Conclusion.NEUTRAL, "No job has failed", text.notes(report))
        return self.check.showing(CiMarker.of([report], ""))

    def ci_seen(self, record: CiRecord) -> CiSeen:
        return record.seen

    def on_save(
        self, ctx: CiContext, transaction: Transaction, old: CiRecord, new: CiRecord
    ) -> list[Entry]:
        return history.entries(old, new)

    def _known_remedies(self, ctx: CiContext) -> Remedies:
        """Logs can be read again for nothing. Only the markers know what was bought or tried."""
        if not remedy.has_means(ctx) or ctx.is_record_known:
            return ctx.record.remedies
        last = next(ctx.earlier_reports(CI_CHECK, CiMarker), None)
        return last.remedies if last else Remedies()

    def _show(self, ctx: CiContext, report: CiReport) -> None:
        """Unless CI has never failed on this commit."""
        with ctx.status(self.check) as status:
            if ctx.record.readings or status.marker.report_on(ctx.pull):
                status.report(ctx.pull, report)


def _mends(policy: Policy) -> bool:
    return policy.ci.enabled and policy.ci.fix


def _report(ctx: CiContext, ci: CommitCi, gates: Sequence[JobLink]) -> CiReport:
    record = ctx.record
    blocker = ctx.blocker(record, ctx.pull.head_sha)
    return CiReport.of(ctx.pull, ci, record.failures, gates).changed(
        remedies=record.remedies.published(),
        may_apply=bool(record.remedies.offer) and not remedy.obstacle(ctx, record.remedies, APPLY),
        stopped=blocker.message if blocker else "",
        fetch_problem=record.fetch_problem,
    )


def _explained(ctx: CiContext, ci: CommitCi, reader: Reader) -> tuple[CiRecord, list[JobLink]]:
    """The record with the head's failures, and the gates that are red because of them."""
    read, gates = without_gates([(it, reader.read(it.red)) for it in failed_jobs(ci)])
    gatherer = Gatherer(ctx, reader)
    failures = [_failure(key, group, reader, gatherer) for key, group in alike(read).items()]
    failures.sort(key=lambda it: (list(Standing).index(it.standing), list(Fault).index(it.fault)))
    return reader.record.changed(failures=tuple(failures)), list(map(reader.link, gates))


def _failure(key: str, group: Sequence[Read], reader: Reader, gatherer: Gatherer) -> Failure:
    first, reading = group[0]
    jobs = [it.red for it, _ in group if it.standing is first.standing]
    evidence = gatherer.evidence(key, group)
    return Failure(
        key=key,
        jobs=tuple(map(reader.link, jobs)),
        job_count=len(jobs),
        source=first.red.source,
        state=first.red.state,
        standing=first.standing,
        reading=reading,
        evidence=evidence,
        fault=whose_fault(reading.excerpt, evidence),
    )
