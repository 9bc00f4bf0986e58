"""Runs an agent's task on the first model that will take it, and rests one that keeps failing."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from controller.domain.audit import Entry
from controller.domain.budget import Meter, SpendRefused, Usage
from controller.domain.model_name import NO_MODEL, ModelName
from controller.domain.stop import Cancelled
from controller.llm.access import ModelAccess
from controller.llm.failures import (
    Declined,
    Misconfigured,
    ModelFailure,
    NotSet,
    ReplyLost,
    Unfinished,
    Unpriced,
    Unsuited,
)
from controller.llm.prices import Pricing
from controller.llm.tools import AgentTask
from controller.telemetry import metrics

_FAILURES_TO_OPEN = 5
_REST_SECONDS = 30
_ANOTHER_MAY_DO = (Unfinished, ReplyLost, Declined, Unsuited)


@dataclass
class _Circuit:
    failures: int = 0
    rests_until: float = 0


class Breaker:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._circuits: dict[ModelName, _Circuit] = {}
        self._lock = threading.Lock()

    def rest_left(self, model: ModelName) -> float:
        """0 lets the caller try. After a rest, that is one caller, until its try has ended."""
        with self._lock:
            circuit, now = self._circuits.get(model), self._clock()
            if circuit is None or circuit.failures < _FAILURES_TO_OPEN:
                return 0
            if now < circuit.rests_until:
                return circuit.rests_until - now
            circuit.rests_until = now + _REST_SECONDS
            return 0

    def record(self, model: ModelName, *, failed: bool) -> None:
        with self._lock:
            if not failed:
                self._circuits.pop(model, None)
                return
            circuit = self._circuits.setdefault(model, _Circuit())
            circuit.failures += 1
            circuit.rests_until = self._clock() + _REST_SECONDS


@dataclass(frozen=True)
class Run:
    model: ModelName
    final_text: str = ""
    failure: ModelFailure | SpendRefused | None = None
    paid: bool = False
    usage: Usage = Usage()
    cost: int = 0


@dataclass(frozen=True)
class Models:
    access: ModelAccess
    clock: Callable[[], float]
    breaker: Breaker
    on_run: Callable[[Run], None] = lambda _: None
    audit: Callable[[Entry], None] = lambda _: None
    sleep: Callable[[float], None] = time.sleep
    # Told of each reply and each failure at once, since a run can take minutes.
    on_result: Callable[[ModelName, Exception | None], None] = lambda _model, _failure: None

    def using(self, choice: str) -> Self:
        """With a policy's choice of model first. An empty choice changes nothing.

        Nor does any choice under `AGENT_MODEL=none`, which promises that no model is called.
        """
        if not choice or not self.access.chain:
            return self
        chain = () if choice == NO_MODEL else (ModelName.parse(choice), *self.access.chain[1:])
        return replace(self, access=replace(self.access, chain=tuple(dict.fromkeys(chain))))

    def named_by(self, choices: Iterable[str]) -> list[ModelName]:
        """Every model that the settings, or one of these choices, could lead to."""
        chosen = (model for it in sorted(choices) for model in self.using(it).access.chain)
        return list(dict.fromkeys((*self.access.chain, *chosen)))

    def problem(self, model: ModelName) -> str | None:
        """Why no request to this model could be made, as far as is known without making one."""
        try:
            self._require_settings(model)
            Pricing(model, self.access, self.clock()).cost(Usage())
        except Misconfigured as error:
            return str(error)
        return None

    def run(
        self, chain: Sequence[ModelName], task: Callable[[ModelName], AgentTask], meter: Meter
    ) -> Run:
        """The run of the first model that takes the task. At most one is paid for."""
        return next(self.fall_back(chain, lambda model: self.run_on(model, task(model), meter)))

    def fall_back(
        self, chain: Sequence[ModelName], call: Callable[[ModelName], Run]
    ) -> Iterator[Run]:
        """Calls each model in turn, for as long as another might do better. There is always a run.

        A model that refuses before anything is paid is passed over. After one that was paid and
        failed, the next is called only if the caller asks for another run.
        """
        refusals: list[ModelFailure] = []
        for model in chain:
            if rest := self.breaker.rest_left(model):
                refusals.append(Declined(f"`{model}` keeps failing, and is being rested.", rest))
                continue
            run = call(model)
            self.breaker.record(model, failed=isinstance(run.failure, Declined | ReplyLost))
            if not run.paid and isinstance(run.failure, Declined | Unsuited):
                refusals.append(run.failure)
                continue
            yield run
            if not (run.paid and isinstance(run.failure, _ANOTHER_MAY_DO)):
                return
            refusals.clear()
        if refusals:
            reasons = " ".join(map(str, refusals))
            waits = [it.retry_after for it in refusals if isinstance(it, Declined)]
            failure = Declined(reasons, min(waits)) if waits else Misconfigured(reasons)
            yield Run(chain[-1], failure=failure)

    def count(self, run: Run) -> Run:
        measure(run)
        self.on_run(run)
        self.on_result(run.model, run.failure)
        return run

    def run_on(self, model: ModelName, task: AgentTask, meter: Meter) -> Run:
        # Imported here so that a plain validator never loads a model SDK.
        from controller.llm.conversation import Conversation

        pricing = Pricing(model, self.access, self.clock(), task.service_tier)
        on_result = partial(self.on_result, model)
        conversation = Conversation(
            pricing, task, meter, self.clock, self.sleep, self.audit, on_result
        )
        final_text, failure = "", None
        try:
            self._require_settings(model)
            final_text = conversation.run()
        except (ModelFailure, SpendRefused) as error:
            failure = error
        paid = conversation.paid_requests > 0
        return self.count(
            Run(model, final_text, failure, paid, conversation.usage, conversation.cost)
        )

    def _require_settings(self, model: ModelName) -> None:
        if setting := self.access.missing_setting(model):
            raise NotSet(setting, model)


def measure(run: Run) -> None:
    # A model with no price is never called, which also bounds this label.
    model = "unpriced" if isinstance(run.failure, Unpriced) else str(run.model)
    metrics.MODEL_DOLLARS.labels(model).inc(run.cost / 1_000_000)
    for kind, count in run.usage:
        metrics.MODEL_TOKENS.labels(model, kind.removesuffix("_tokens")).inc(count)
    if run.failure and not isinstance(run.failure, Cancelled):
        metrics.MODEL_FAILURES.labels(model, type(run.failure).__name__).inc()


def starting_after(chain: Sequence[ModelName], last: str) -> tuple[ModelName, ...]:
    """The chain, turned so that the model which last disappointed comes last."""
    names = [str(model) for model in chain]
    start = names.index(last) + 1 if last in names else 0
    return (*chain[start:], *chain[:start])
