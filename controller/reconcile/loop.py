"""The reconcile loop. It is handed a key, never an event, and acts on what GitHub shows now."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from controller.domain.check import Conclusion, Mode
from controller.domain.errors import Gone, Permanent, RateLimited
from controller.domain.pause import PAUSED_SECONDS, Paused
from controller.domain.policy import Policy
from controller.domain.pull_read import packed
from controller.domain.stop import Cancelled
from controller.domain.work import (
    FIRST_STEP,
    CommitKey,
    IntentKind,
    Lease,
    MergeGroupKey,
    PullKey,
    RepositoryKey,
    Result,
    Work,
)
from controller.github.client import RepositoryClient
from controller.reconcile import admission
from controller.reconcile.commands import Talk
from controller.reconcile.context import Context, Observing
from controller.reconcile.observe import Clients, observe, read_pull
from controller.reconcile.override import Overrides
from controller.reconcile.paid import end_wait_if_affordable
from controller.reconcile.refusal import REFUSED
from controller.reconcile.status import StatusManager
from controller.reconcile.step import Step
from controller.reconcile.trail import Trail
from controller.store.audit import Origin

_FIRST_LOOK_SECONDS = 3
_LONGEST_LAG_SECONDS = 20  # After that, the sweep finds what was missed.
_FOR_EVERY_STEP = frozenset(IntentKind)
_SETTLED = "Where this check is required, each pull request passed it to enter the merge queue."


@dataclass(frozen=True)
class Reconciler:
    clients: Clients
    steps: Sequence[Step[Any]]

    def reconcile(self, lease: Lease, key: RepositoryKey) -> Result:
        self._set_aside_unknown_intents(lease)
        github, intents = self._connect(lease, key.repository), lease.work.intents
        if isinstance(key, MergeGroupKey):
            return self._report_merge_group(lease, github, key)
        if isinstance(key, CommitKey):
            keys = (PullKey(key.repository, it) for it in github.pulls.open_with_head(key.sha))
            return Result(then=tuple(lease.follow_up(key, *intents) for key in keys))

        ctx = self._context(lease, github, key)
        if ctx.pull.repository != key.repository:  # Renamed: only the new name's key may work.
            return Result(then=(ctx.work_for(key.step, *intents),))

        read, expected = ctx.pull.version, lease.work.expected
        if not (expected and read.may_be_behind(expected)) or lease.waited >= _LONGEST_LAG_SECONDS:
            return self._run(ctx)
        # GitHub's API can lag behind its webhooks. The event is still not the truth: look again.
        wait = max(_FIRST_LOOK_SECONDS, lease.waited)
        if read.updated_at == expected.updated_at:  # Within one second, either may be the newer.
            return self._run(ctx).again_within(wait)
        if key.step == FIRST_STEP:  # Report on what was read, but neither edit nor pay for it.
            self._run(ctx)
            self.clients.store.queue.expect([key.at(it.name) for it in self.steps], expected)
        return Result(again_in=wait, keeps_intents=True)

    def give_up(self, lease: Lease, key: PullKey) -> None:
        if key.step != FIRST_STEP:
            ctx = self._context(lease, self._connect(lease, key.repository), key)
            with ctx.trail:
                ctx.step.give_up(ctx)
            admission.tell_of_blocker(ctx)
            self.clients.store.queue.enqueue(ctx.take_refusals())

    def dry_run(self, key: PullKey) -> Context[Any]:
        """A context to read from, with no lease and no store."""
        lease, github = Lease(Work(key), "", 0), self.clients.github.repository(key.repository)
        ctx = self._context(lease, github, key, use_store=False)
        return replace(ctx, records=dict.fromkeys(step.name for step in self.steps))

    def _run(self, ctx: Context[Any]) -> Result:
        result = self._run_step(ctx)
        return replace(result, then=(*result.then, *ctx.take_refusals()))

    def _run_step(self, ctx: Context[Any]) -> Result:
        with ctx.trail:
            for retry in ctx.lease.intents(IntentKind.RETRY):
                ctx.trail.asked(retry, "Retried a dead letter.")
            if ctx.step.name == FIRST_STEP:
                admission.screen_overrides(ctx)
            else:
                end_wait_if_affordable(ctx)
            try:
                result = ctx.step.reconcile(ctx)
            except Paused as stop:
                admission.tell_of_pause(ctx, stop)
                return Result(again_in=PAUSED_SECONDS, keeps_intents=True)
            except Cancelled:
                return Result(again_in=0, keeps_intents=True)
            except Observing:  # If the mode changed during this pass, start again under it.
                return Result() if ctx.is_observing else Result(again_in=0, keeps_intents=True)
            if ctx.step.name != FIRST_STEP:
                admission.tell_of_blocker(ctx)
                return result
            self._note_reported(ctx, result)
            return replace(result, then=(*result.then, *self._due_after(ctx)))

    def _note_reported(self, ctx: Context[Any], result: Result) -> None:
        """The trail's entries and the list of pull requests share the commit."""
        store, installation = self.clients.store, ctx.github.installation
        seen = ctx.observed.last_seen.changed(previewed=self._previewed(ctx.policy))
        following = (it.name for it in self.steps if it.follows_ci and it.is_enabled(ctx.policy))
        seen = seen.changed(following_ci=tuple(following))
        if result.is_provisional:
            seen = seen.changed(fingerprint="")
        with store.inventory.noting_reported(
            ctx.lease, installation, ctx.pull, seen
        ) as transaction:
            store.audit.append_within(transaction, ctx.trail.origin, ctx.trail.take_with(()))
            store.pulls.note(transaction, ctx.pull)

    def _previewed(self, policy: Policy) -> tuple[str, ...]:
        return tuple(
            step.check.name
            for step in self.steps
            if step.check and step.is_enabled(policy) and step.mode(policy) is not Mode.ENFORCE
        )

    def _due_after(self, ctx: Context[Any]) -> Iterator[Work]:
        dropped = ctx.overrides.dropped
        for step in self.steps:
            if step is ctx.step:
                continue
            if not step.is_due(ctx.of(step)):
                admission.refuse_as_not_due(ctx.of(step))
                continue
            is_its = ctx.of(step).is_addressed
            asked = (
                it for it in ctx.lease.work.intents if it.kind in _FOR_EVERY_STEP or is_its(it)
            )
            # A comment names no commit. Note it now: a push may come before a worker is free.
            asked_of_head = (
                it.changed(head=it.head or ctx.pull.head_sha) for it in asked if it not in dropped
            )
            work = ctx.work_for(step.name, *asked_of_head)
            read = packed(ctx.observed.read.with_only(step.check.name if step.check else None))
            # If it reads for itself, it may reach a replica of GitHub's that is behind this one.
            yield replace(work, expected=ctx.pull.version, pull_read=read)

    def _report_merge_group(
        self, lease: Lease, github: RepositoryClient, key: MergeGroupKey
    ) -> Result:
        """A merge queue waits for every required check on a commit of its own."""
        ctx = None
        if key.number:  # It can be edited after it has entered the queue, so look again.
            with suppress(Gone):
                ctx = self._context(lease, github, PullKey(key.repository, key.number))
        policy = ctx.policy if ctx else self.clients.policies().resolve(key.repository).policy
        statuses = ctx.statuses if ctx else StatusManager(github, self.clients.store, lease)
        for step in self.steps:
            if step.check and not step.check.is_informational and step.is_enabled(policy):
                with statuses.editing(step.check, key.sha, step.mode(policy)) as status:
                    if ctx and (report := step.rejudge(ctx.of(step))):
                        status.report(ctx.pull, report)
                    else:
                        status.conclude(
                            Conclusion.SUCCESS, "Settled on the pull requests", _SETTLED
                        )
        if ctx:
            ctx.trail.flush()
        return Result()

    def _connect(self, lease: Lease, repository: str) -> RepositoryClient:
        github = self.clients.github.repository(repository, lease.work.installation)
        # The queue could not hold this key back, because it did not know whose it was.
        is_news = github.installation != lease.work.installation
        if is_news and (pause := self.clients.store.queue.paused_for(github.installation)):
            raise RateLimited(pause, github.installation)
        return github

    def _context(
        self, lease: Lease, github: RepositoryClient, key: PullKey, *, use_store: bool = True
    ) -> Context[Any]:
        step = next((step for step in self.steps if step.name == key.step), None)
        if step is None:
            raise Permanent(f"no step is named {key.step}")
        checks = [it.check.name for it in self.steps if it.check]
        read = read_pull(self.clients, lease, github, key.number, checks)
        observed = observe(self.clients, lease, github, read, use_store=use_store)
        pull, work, store = observed.pull, lease.work, self.clients.store
        policy = observed.resolved.digest
        origin = Origin(pull.repository_id, pull.repository, pull.number, work.delivery, policy)
        # A pull request whose first step fails is the very one that people will look for.
        note = partial(store.pulls.note, pull=pull) if key.step == FIRST_STEP else None
        append = partial(store.erasures.append_unless_forgotten, lease, observed.erased, also=note)
        trail = Trail(append, origin, work.causes)
        overrides = Overrides(lease, github, observed, trail)
        dashboard_url = self.clients.deployment.dashboard_url
        statuses = StatusManager(github, store, lease, trail, overrides, dashboard_url)
        statuses.remember(read)
        ctx = Context(
            step, self.clients, lease, github, observed, statuses, overrides, trail, self.steps
        )
        github.watch_writes(ctx.guard, trail.add)
        return ctx

    def _set_aside_unknown_intents(self, lease: Lease) -> None:
        for intent in lease.work.intents:
            commands = (it.name for step in self.steps for it in step.commands)
            if intent.kind not in (*_FOR_EVERY_STEP, REFUSED, *Talk, *commands):
                source = f"intent {intent.delivery} for {lease.work.key}"
                problem = f"no step takes {intent.kind}"
                self.clients.store.poison.put_unknown(source, problem, intent.model_dump_json())
