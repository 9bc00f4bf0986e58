"""Runs a brief on the first model that will take it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from controller.domain.budget import Meter, OverBudget, Usage
from controller.domain.model_name import ModelName
from controller.llm.access import ModelAccess
from controller.llm.failures import Declined, Misconfigured, ModelFailure, Unpriced
from controller.llm.tools import Brief


@dataclass(frozen=True)
class Run:
    model: ModelName
    last_words: str = ""
    failure: ModelFailure | OverBudget | None = None
    paid: bool = False
    usage: Usage = Usage()
    cost: int = 0


@dataclass(frozen=True)
class Models:
    access: ModelAccess
    clock: Callable[[], float]

    def run(
        self, chain: Sequence[ModelName], brief: Callable[[ModelName], Brief], meter: Meter
    ) -> Run:
        """A model that refuses before anything is paid passes the brief to the next."""
        refusals = []
        for model in chain:
            run = self._run_on(model, brief(model), meter)
            if run.paid or not isinstance(run.failure, Declined | Unpriced):
                return run
            refusals.append(run.failure)
        reasons = " ".join(map(str, refusals))
        waits = [refusal.retry_after for refusal in refusals if isinstance(refusal, Declined)]
        return Run(
            chain[-1], failure=Declined(reasons, min(waits)) if waits else Misconfigured(reasons)
        )

    def _run_on(self, model: ModelName, brief: Brief, meter: Meter) -> Run:
        # Imported here so that a plain validator never loads a model SDK.
        from controller.llm.conversation import Conversation
        from controller.llm.prices import Tariff

        if setting := self.access.missing_setting(model):
            reason = f"Whoever runs pullwarden has to set `{setting}` to use `{model}`."
            return Run(model, failure=Misconfigured(reason))
        tariff = Tariff(model, self.access, self.clock(), brief.service_tier)
        conversation = Conversation(tariff, brief, meter, self.clock)
        last_words, failure = "", None
        try:
            last_words = conversation.run()
        except (ModelFailure, OverBudget) as error:
            failure = error
        paid = conversation.paid_requests > 0
        return Run(model, last_words, failure, paid, conversation.usage, conversation.cost)


def starting_after(chain: Sequence[ModelName], last: str) -> tuple[ModelName, ...]:
    """The chain, turned so that the model which last disappointed comes last."""
    names = [str(model) for model in chain]
    start = names.index(last) + 1 if last in names else 0
    return (*chain[start:], *chain[:start])
