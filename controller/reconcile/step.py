"""What a step declares and remembers. Its keys, workers and commands all follow from this."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any, Generic, Self, TypeVar

from controller.domain.audit import Entry
from controller.domain.budget import SECONDS_PER_DAY, Month, OverBudget, next_day
from controller.domain.check import Mode
from controller.domain.ci import CiSeen
from controller.domain.frozen import Frozen, stored_as
from controller.domain.policy import Policy
from controller.domain.work import Intent, Result, Work
from controller.llm.failures import Declined, Misconfigured
from controller.reconcile.commands import Command
from controller.reconcile.refusal import Reason, Unavailable
from controller.reconcile.status import CheckType, Report
from controller.store.database import Transaction

_LONGEST_WAIT_SECONDS = 3_600
_FIRST_LOOK_SECONDS = 600
if TYPE_CHECKING:
    from controller.reconcile.context import Context


class Cause(StrEnum):
    PROVIDER = "provider"  # It is refusing for now.
    BUDGET = "budget"
    SET_UP = "set-up"  # A key, a model's name or a price.
    REFUSED = "refused"  # GitHub refused our write.
    GAVE_UP = "gave-up"


class Shortfall(Frozen, frozen=True):
    """What a monthly cap had left when it refused a request."""

    left: int
    at: float


class Blocker(Frozen, frozen=True):
    """With no `retry_at`, it stands until the work changes or someone re-runs the check."""

    cause: Cause | None = None  # The first release stored only the message.
    # Our own Markdown, with the remedy. It is for people to read, and never a provider's words.
    message: Annotated[str, stored_as("reason")]
    subject: str  # The generation or commit that it concerns.
    retry_at: float | None = None
    repeats: int = 0
    shortfall: Shortfall | None = None

    @classmethod
    def of(cls, failure: Exception, subject: str, now: float, previous: Self | None) -> Self | None:
        """None if the model did its work badly, as opposed to being stopped from outside."""
        blocker = cls(message=str(failure), subject=subject)
        if isinstance(failure, Declined):
            repeats = previous.repeats + 1 if previous else 0
            wait = min(max(2 ** min(repeats + 1, 12), failure.retry_after), _LONGEST_WAIT_SECONDS)
            return blocker.changed(cause=Cause.PROVIDER, retry_at=now + wait, repeats=repeats)
        if isinstance(failure, OverBudget):
            balance, blocker = failure.balance, blocker.changed(cause=Cause.BUDGET)
            # A cap that is too small even when nothing is spent would defer the work for ever.
            if balance.cap.resets_daily and balance.spent:
                return blocker.changed(retry_at=next_day(now))
            if balance.cap.resets_monthly and balance.spent:
                shortfall = Shortfall(left=balance.left, at=now)
                return blocker.changed(retry_at=Month.of(now).end, shortfall=shortfall)
            remedy = "Whoever runs pullwarden can raise it under `budget` in the policy."
            return blocker.changed(message=f"{failure} {remedy}")
        return blocker.changed(cause=Cause.SET_UP) if isinstance(failure, Misconfigured) else None

    @classmethod
    def refused(cls, what: str, subject: str) -> Self:
        message = f"GitHub refused the {what}. Check that the App has Pull requests: write."
        return cls(cause=Cause.REFUSED, message=message, subject=subject)

    @classmethod
    def gave_up(cls, subject: str, fetch_problem: str = "") -> Self:
        message = "It kept failing. Whoever runs pullwarden can find the reason in its log."
        if fetch_problem:
            message = f"{fetch_problem} Ask whoever runs pullwarden, whose log says more."
        return cls(cause=Cause.GAVE_UP, message=message, subject=subject)

    @property
    def is_for_money(self) -> bool:
        return self.cause is Cause.BUDGET

    def holding(self, subject: str, now: float) -> Self | None:
        holds = subject == self.subject if self.retry_at is None else now < self.retry_at
        return self if holds else None

    def wait(self, now: float) -> float | None:
        return None if self.retry_at is None else max(0.0, self.retry_at - now)

    def next_look(self, now: float) -> float | None:
        """A monthly cap can gain room long before the month ends. Look soon, then ever less."""
        wait = self.wait(now)
        if wait is None or self.shortfall is None:
            return wait
        return min(wait, max(_FIRST_LOOK_SECONDS, now - self.shortfall.at), SECONDS_PER_DAY)


class Tries(Frozen, frozen=True):
    """The paid attempts at one subject, such as a commit."""

    subject: str = ""
    count: int = 0
    answered: bool = False


class Record(Frozen, frozen=True):
    """What a step remembers of one pull request. It is stored: only add fields with defaults."""

    tries: Tries = Tries()
    blocker: Annotated[Blocker | None, stored_as("setback")] = None
    fetch_problem: str = ""  # Why the last try could not fetch the code.


R = TypeVar("R", bound=Record)


class Step(Generic[R]):
    """Each step has its own queue key, workers and record, so none waits for another.

    Events go to the first step in the list. After it has run, the others that are due are queued.
    """

    name: str
    record: type[R]
    commands: Sequence[Command] = ()
    check: CheckType[Any] | None = None
    # Whether it takes mentions that are no command, and the other steps' refusals. At most one
    # step does. What is meant for it alone skips the first step.
    replies: bool = False
    # Whether news of the head commit's CI wakes it. That skips the first step too.
    follows_ci: bool = False

    def is_enabled(self, policy: Policy) -> bool:
        return True

    def mode(self, policy: Policy) -> Mode:
        """The framework holds the step to it. Observing reviews observes later steps too."""
        return Mode.OBSERVE if policy.review.mode == "observe" else Mode.ENFORCE

    def is_due(self, ctx: "Context[R]") -> bool:
        """Whether to queue this step. It is asked on every event, so it must be cheap."""
        return ctx.pull.is_open and self.is_enabled(ctx.policy)

    def reconcile(self, ctx: "Context[R]") -> Result:
        """Observe, decide, act, report. With nothing changed, it writes and buys nothing."""
        return Result()

    def obstacle(self, ctx: "Context[R]", command: Command) -> Reason | None:
        """Why no one can have this command now. It makes no request, as help asks it of each."""
        if not ctx.pull.is_open:
            return Unavailable.CLOSED
        return None if self.is_enabled(ctx.policy) else Unavailable.OFF

    def claims(self, ctx: "Context[R]", command: Command) -> bool:
        """Whether an exclusive command is this step's now. If it is no one's, the first has it."""
        return False

    def made_head(self, ctx: "Context[R]") -> bool:
        """Whether the head is a commit that this step pushed. Other steps build nothing on it."""
        return False

    def still_owes(self, ctx: "Context[R]", intent: Intent) -> bool:
        """Whether this command is among the work that a pause or a blocker has just stopped."""
        return True

    def give_up(self, ctx: "Context[R]") -> None:
        """The key is about to become a dead letter: leave no check promising work."""

    def rejudge(self, ctx: "Context[R]") -> Report | None:
        """The report for a merge queue's commit. None passes it, as the pull request did."""
        return None

    def ci_seen(self, record: R) -> CiSeen:
        """If it follows CI, its last look. The sweep wakes it when that may be out of date."""
        return CiSeen()

    def on_save(self, ctx: "Context[R]", transaction: Transaction, old: R, new: R) -> list[Entry]:
        """Write what must change together with the record, and return entries for the trail."""
        return []

    def wakes(self, old: R, new: R) -> Sequence[Work]:
        """Work to queue in the transaction that saves this change."""
        return ()
