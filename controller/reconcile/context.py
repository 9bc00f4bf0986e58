"""What a step is handed: the pull request as it stands now, and the ways to act on it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

from controller.domain.check import Mode
from controller.domain.pause import Pause, Paused
from controller.domain.policy import Policy
from controller.domain.pull_request import PullRequest
from controller.domain.work import FIRST_STEP, Intent, Lease, PullKey, Work
from controller.git.fetch import Remote
from controller.github.client import RepositoryClient, Write
from controller.reconcile.commands import Command
from controller.reconcile.health import WatchedSandbox, note_fetch
from controller.reconcile.observe import Clients, Observation
from controller.reconcile.override import OVERRIDE, Overrides
from controller.reconcile.refusal import REFUSED, Reason, Unavailable, reply_to
from controller.reconcile.status import CheckType, Marker, Status, StatusManager, T
from controller.reconcile.step import Blocker, R, Record, Step
from controller.reconcile.trail import Trail
from controller.sandbox.run import Sandbox
from controller.store import notes

_Other = TypeVar("_Other", bound=Record)


class Observing(Exception):
    """A step that is only observed tried to write."""


@dataclass(frozen=True)
class Context(Generic[R]):
    step: Step[R]
    clients: Clients
    lease: Lease
    github: RepositoryClient
    observed: Observation
    statuses: StatusManager
    overrides: Overrides
    trail: Trail
    steps: Sequence[Step[Any]]
    records: dict[str, Any] = field(default_factory=dict)  # By step, as last read or saved.
    refusals: dict[str, Intent] = field(default_factory=dict)  # By delivery, until they are queued.

    @property
    def pull(self) -> PullRequest:
        return self.observed.pull

    @property
    def policy(self) -> Policy:
        return self.observed.resolved.policy

    @property
    def sandbox(self) -> Sandbox | None:
        sandbox, health = self.clients.sandbox, self.clients.health
        return sandbox and WatchedSandbox(sandbox, health, self.github.installation)

    @property
    def remote(self) -> Remote:
        on_fetch = partial(note_fetch, self.clients.health, self.github.installation)
        return Remote(self.pull.clone_url, self.github.git_token, on_fetch)

    @property
    def is_observing(self) -> bool:
        return self.step.mode(self.policy) is Mode.OBSERVE

    @property
    def was_forgotten(self) -> bool:
        return self.pull.created_at <= self.observed.erased.at

    @property
    def stored(self) -> R | None:
        name = self.step.name
        if name not in self.records:
            self.records[name] = self.clients.store.records.load(self.pull, name, self.step.record)
        record: R | None = self.records[name]
        return record

    @property
    def is_record_known(self) -> bool:
        """Whether `record` can be trusted without reading the checks' markers."""
        return self.stored is not None or not self.markers_may_know_more()

    @property
    def record(self) -> R:
        """As it was last saved, or an empty one."""
        return self.stored or self._empty_record

    def of(self, step: Step[_Other]) -> "Context[_Other]":
        """The same observation, for another step to read. Only the lease's own step may save."""
        return replace(self, step=step)  # type: ignore[arg-type, return-value]

    def pause(self) -> Pause | None:
        """As of this moment."""
        return self.clients.store.pauses.covering(self.pull.repository)

    def require_unpaused(self) -> None:
        if pause := self.pause():
            raise Paused(pause)
        if self._live_policy().suspend:
            raise Paused(None)

    def guard(self, write: Write) -> None:
        """GitHub's client asks before every write, so no step can forget a pause or its mode."""
        if write is Write.CHECK:  # The status manager sees to those.
            return
        if self.is_observing or self.step.mode(self._live_policy()) is Mode.OBSERVE:
            raise Observing
        if write is Write.EDIT:
            self.require_unpaused()
        elif write is Write.REVIEW and (pause := self.pause()):
            raise Paused(pause)

    def blocker(self, record: R, subject: str) -> Blocker | None:
        """The record's blocker, if it still stands."""
        return record.blocker and record.blocker.holding(subject, self.clients.clock())

    def blocked_for(self, record: R, subject: str) -> float | None:
        """The seconds until it may have ended by itself, for `Result.again_in`."""
        blocker = self.blocker(record, subject)
        return blocker.next_look(self.clients.clock()) if blocker else None

    def command(self, intent: Intent) -> Command | None:
        """The one of this step's that was given, if any."""
        return next((it for it in self.step.commands if it.name == intent.kind), None)

    def denial(self, command: Command | None, login: str) -> Reason | None:
        """Why this person may not ask that. What is no command needs write permission."""
        if command == OVERRIDE:
            return self.overrides.denial(login)
        author_may = command is not None and command.author_may
        if (author_may and login == self.pull.author.login) or self.github.may_write(login):
            return None
        return Unavailable.NOT_THE_AUTHOR if author_may else Unavailable.NO_PERMISSION

    def obstacle(self, command: Command) -> Reason | None:
        """Why no one can have this command now, from any of the steps that take it."""
        reasons = [it.step.obstacle(it, command) for it in self.takers(command)]
        return reasons[0] if all(reasons) else None

    def takers(self, command: Command) -> "list[Context[Any]]":
        takers = [self.of(step) for step in self.steps if command in step.commands]
        if command.is_exclusive and len(takers) > 1:
            return [next((it for it in takers if it.step.claims(it, command)), takers[0])]
        return takers

    def is_addressed(self, intent: Intent) -> bool:
        """Whether this step is to be handed the intent. A button belongs to its own check."""
        command = self.command(intent)
        if command is None or not command.is_exclusive:
            return command is not None
        if self.step.check and intent.subject:
            return intent.subject == self.step.check.name
        return any(it.step is self.step for it in self.takers(command))

    def is_allowed(self, intent: Intent) -> bool:
        """Whether the person may ask this. If not, they are told. The trail says that they did."""
        if denial := self.denial(self.command(intent), intent.by):
            self.trail.asked(
                intent, f"Asked for {intent.kind}, without write permission.", public=True
            )
            self.refuse(intent, denial)
            return False
        reason = f": {intent.note}" if intent.note else "."
        self.trail.asked(intent, f"Asked for {intent.kind}{reason}", public=True)
        return True

    def accepts(self, intent: Intent) -> bool:
        """Whether the command is allowed, and the step sees no obstacle. If not, it is refused."""
        command = self.command(intent)
        if not self.is_allowed(intent):
            return False
        if command and (reason := self._obstacle_here(command)):
            self.refuse(intent, reason)
            return False
        return True

    def refuse(self, intent: Intent, reason: Reason) -> None:
        """Have the person told why their command is not carried out, or not yet.

        The reply is queued with the next save, or else as the command is used up. The queue takes
        a delivery once, so only a comment's first refusal is posted, however often a pass runs.
        A button has no comment to reply to, and the step that replies speaks for itself.
        """
        if command := self.command(intent):
            self.reply(intent, reply_to(command, reason))

    def reply(self, intent: Intent, markdown: str) -> None:
        """Tell the person what came of their command. It is queued just as a refusal is."""
        if intent.comment and not self.step.replies:
            reply = intent.changed(kind=REFUSED, subject=intent.kind, note=markdown)
            self.refusals.setdefault(intent.delivery, reply)

    def refuse_all(self, kinds: Sequence[str], reason: Reason) -> None:
        """For commands that were merged into one piece of work, and share its fate."""
        for intent in self.lease.intents(*kinds):
            self.refuse(intent, reason)

    def take_refusals(self) -> tuple[Work, ...]:
        """The work that posts them, for the caller to queue."""
        replies = tuple(self.refusals.values())
        self.refusals.clear()
        work = (self.work_for(it.name, *replies) for it in self.steps if it.replies and replies)
        return tuple(replace(it, background=False) for it in work)

    def save(self, record: R, *wake: Work) -> R:
        """Commit the record together with what follows from it. A lost lease can save nothing."""
        store, old = self.clients.store, self.record
        if record != old or wake:
            queued = (*wake, *self.step.wakes(old, record), *self.take_refusals())
            with store.records.saving(self.lease, self.pull, record, queued) as transaction:
                entries = self.trail.take_with(self.step.on_save(self, transaction, old, record))
                store.audit.append_within(transaction, self.trail.origin, entries)
            self.records[self.step.name] = record
        return record

    def write_once(
        self,
        record: R,
        *,
        find: Callable[[], bool],
        write: Callable[[], object],
        is_first_try: bool = False,
    ) -> bool:
        """Save the record, then write to GitHub unless `find` sees that there is no need.

        A crash or a lost reply can hide a write that arrived, so only a try that the record
        proves to be the first may skip the look. Returns whether this call wrote, which it never
        does while observing.
        """
        self.save(record)
        if self.is_observing or (not is_first_try and find()):
            return False
        write()
        return True

    @contextmanager
    def status(
        self, check: CheckType[T], sha: str = "", *, survey: bool = False
    ) -> Iterator[Status[T]]:
        """The check to report on: by default, that of the head commit."""
        pull, mode = self.pull, self.step.mode(self.policy)
        with self.statuses.editing(check, sha or pull.head_sha, mode, survey=survey) as status:
            shown = status.marker.report_on(pull)
            # An override is for emergencies, so it does not wait for work that may be failing.
            is_urgent = self.lease.intents(OVERRIDE.name) and mode is Mode.ENFORCE and not sha
            if is_urgent and shown and pull.is_open:
                status.report(pull, shown)
            yield status

    def markers_may_know_more(self) -> bool:
        """Whether the pull request is older than our memory, so having no record proves nothing."""
        if self.clients.deployment.stateless or self.was_forgotten:
            return True
        return self.pull.created_at < int(self.clients.store.notes.get(notes.CREATED) or 0)

    def earlier_reports(self, name: str, kind: type[Marker[T]]) -> Iterator[T]:
        """What our checks of that name have said of it, the newest first."""
        return self.statuses.history(name, kind, self.pull, self.clients.deployment.earlier_head)

    def work_for(self, step: str = FIRST_STEP, *intents: Intent) -> Work:
        work = self.lease.follow_up(PullKey(self.pull.repository, self.pull.number, step), *intents)
        return replace(work, installation=self.github.installation)

    def _obstacle_here(self, command: Command) -> Reason | None:
        """An exclusive command has been handed to this step, so no other's state matters."""
        return self.step.obstacle(self, command) if command.is_exclusive else self.obstacle(command)

    @cached_property
    def _empty_record(self) -> R:
        return self.step.record()

    def _live_policy(self) -> Policy:
        """A review runs for minutes, and the operator's policy can change in any of them."""
        layers = self.clients.policies()
        return layers.resolve(self.pull.repository, self.observed.base.policy_file).policy
