"""Runs a Gemini managed agent, in exactly one HTTP request.

Its loop is the provider's, so the cost of the whole run is reserved first.
"""

import asyncio
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import structlog

from controller.domain.budget import Meter, OverBudget, SpendRefused, Usage
from controller.domain.markdown import code
from controller.domain.model_name import ModelName, Provider
from controller.domain.secrets import mask
from controller.llm.access import ModelAccess
from controller.llm.agent import Models, Run
from controller.llm.failures import Misconfigured, ModelFailure, NotResumed, ReplyLost, Unfinished
from controller.llm.prices import Pricing
from controller.llm.tools import AgentTask, Reply, model_call_entry
from controller.telemetry import traces

log = structlog.get_logger()

_MILLION = 1_000_000
_MOST_TOKENS = 5 * _MILLION
_LEAST_WORKING_TOKENS = 30_000  # With less, beyond its prompt, a run would be paid for in vain.
_CHARACTERS_PER_TOKEN = 3
_MAX_SECONDS = 900
_NOT_RESUMABLE = (400, 403, 404, 409, 410)
_MAY_HAVE_RUN = (408, 500, 502, 504)  # These can come after minutes of billed work.
_STILL_RUNNING = ("queued", "in_progress")


@dataclass(frozen=True)
class Workspace:
    """The sandbox's contents, and the only hosts that it may reach."""

    clone_url: str
    clone_to: str
    files: Mapping[str, str]
    variables: Mapping[str, str]
    # By host: the Authorization header that the provider's proxy adds on the way out, if any.
    egress: Mapping[str, str] = field(repr=False)
    token: str = field(repr=False)  # What those headers hold. It is never sent by itself.

    def masked(self, text: str) -> str:
        """A provider may quote the request back, in an error above all."""
        return mask(text, (self.token, *(it.partition(" ")[2] for it in self.egress.values())))


@dataclass(frozen=True)
class ManagedRequest:
    agent: str
    instructions: str
    prompt: str
    workspace: Workspace
    store: bool  # Whether the provider stores the conversation, for a later request to resume.
    after_interaction: str = ""
    in_environment: str = ""

    @property
    def size(self) -> int:
        return sum(map(len, (self.instructions, self.prompt, *self.workspace.files.values())))


@dataclass(frozen=True)
class Interaction:
    id: str = ""
    environment: str = ""
    status: str = ""
    text: str = ""
    usage: Usage = Usage()


def model_problem(model: ModelName) -> str | None:
    """Why a managed agent cannot use this model, and the remedy."""
    if model.provider is Provider.GEMINI:
        return None
    # Vertex AI runs an agent only in the background, and we send one request and wait.
    name = model.name if model.provider is Provider.VERTEX_GEMINI else "NAME"
    return (
        f"A managed agent runs only through the Gemini API, so not on {code(str(model))}."
        " Whoever runs pullwarden should set `GEMINI_API_KEY`, and `review.model` to a Gemini"
        f" model such as {code(f'gemini:{name}')}, or else set `review.engine: panel`."
    )


def run(
    models: Models, model: ModelName, request: ManagedRequest, meter: Meter
) -> tuple[Run, Interaction]:
    ended = Interaction()
    pricing = Pricing(model, models.access, models.clock())
    try:
        charge, reserved, tokens = _reserve(pricing, request, meter)
    except SpendRefused as over:
        return Run(model, failure=over), ended
    try:
        with traces.span("managed agent", {"gen_ai.request.model": str(model)}):
            ended = _create(model, models.access, request, tokens)
    except ModelFailure as failure:
        # A reply that is lost, or reports no usage, keeps its whole reservation.
        paid = isinstance(failure, ReplyLost)
        result = Run(model, failure=failure, paid=paid, cost=reserved if paid else 0)
    else:
        cost = pricing.cost(ended.usage) if ended.usage.input_tokens else reserved
        result = Run(model, ended.text, None, True, ended.usage, cost)
        if ended.status != "completed":
            result = replace(result, failure=_unfinished(ended.status, tokens))
    meter.settle(charge, result.cost, result.usage)
    reply = Reply(result.final_text, (), result.usage, whole=result.failure is None)
    sent, problem = f"{request.instructions}\n\n{request.prompt}", str(result.failure or "")
    models.audit(model_call_entry(model, as_task(request), sent, reply, result.cost, problem))
    return models.count(result), ended


def as_task(request: ManagedRequest) -> AgentTask:
    """As the audit trail knows an agent: one turn, and no tools of ours."""
    return AgentTask(request.instructions, request.prompt, (), 1, 0, 0, agent=request.agent)


def _reserve(pricing: Pricing, request: ManagedRequest, meter: Meter) -> tuple[int, int, int]:
    """The provider bounds only the sum of tokens, so each is priced as the dearest kind."""
    reading = pricing.worst_case(_MILLION, 0)
    per_million = max(1, reading, pricing.worst_case(_MILLION, _MILLION) - reading)
    least = request.size // _CHARACTERS_PER_TOKEN + _LEAST_WORKING_TOKENS
    left = meter.left()
    while True:
        tokens = max(least, min(_MOST_TOKENS, left * _MILLION // per_million))
        amount = -(-tokens * per_million // _MILLION)
        try:
            return meter.reserve(str(pricing.model), amount), amount, tokens
        except OverBudget as over:  # Another review may have drawn on the same cap meanwhile.
            if tokens == least:
                raise
            left = over.balance.left


def _unfinished(status: str, tokens: int) -> Unfinished:
    if status in ("budget_exceeded", "incomplete"):
        return Unfinished(
            f"It stopped short, with {tokens:,} tokens allowed. Whoever runs pullwarden can raise"
            " `budget.reviewBaseUsd` and `budget.perAttemptUsd`."
        )
    return Unfinished(f"Its run ended as {code(status[:40])}.")


def _create(
    model: ModelName, access: ModelAccess, request: ManagedRequest, max_tokens: int
) -> Interaction:
    # Imported here so that a plain validator never loads a model SDK.
    from controller.llm.providers import gemini_client
    from controller.llm.request_guard import RequestGuard

    guard, masked = RequestGuard(model), request.workspace.masked

    async def ask() -> Any:
        async with guard.client(_MAX_SECONDS) as http:
            client = gemini_client(model, access, http)
            api: Any = client.aio.interactions
            # The client's own retry options leave this API one retry at the least.
            api.sdk_configuration.retry_config = None
            # GOOGLE_GENAI_DEBUG would log the request's body, and the token in it.
            api.sdk_configuration.debug_logger = logging.Logger("unheard", logging.CRITICAL)
            reply = api.create(
                **_body(model, request, max_tokens),
                automatic_continuation=False,
                timeout=_MAX_SECONDS,
            )
            return await asyncio.wait_for(reply, _MAX_SECONDS)

    try:
        reply = asyncio.run(ask())
        return Interaction(
            id=reply.id or "",
            environment=reply.environment_id or "",
            status=str(reply.status),
            text=masked(reply.output_text or ""),
            # A run that is still going on has not reported all that it will be billed for.
            usage=Usage() if reply.status in _STILL_RUNNING else _usage(reply.usage),
        )
    except Exception as error:  # noqa: BLE001 (its errors for this API are private classes)
        log.warning("managed agent failed", agent=request.agent, error=masked(str(error))[:1_000])
        raise _failure_for(guard.status, model, request) or guard.failure(error) from None


def _failure_for(
    status: int | None, model: ModelName, request: ManagedRequest
) -> ModelFailure | None:
    """For the statuses that mean something else here than in a plain model request."""
    name = code(request.agent)
    if status in _MAY_HAVE_RUN:
        return ReplyLost(name)
    if request.after_interaction and status in _NOT_RESUMABLE:
        return NotResumed(f"{name} answered {status}, and did not resume.")
    if status == 404:
        return Misconfigured(
            f"{name} on {code(str(model))} answered 404. Whoever runs pullwarden should check"
            " `review.managedAgent` and the review's model."
        )
    return None


def _body(model: ModelName, request: ManagedRequest, max_tokens: int) -> dict[str, Any]:
    resumed = request.after_interaction
    return {
        "agent": request.agent,
        # Naming the model is what makes the run's price known.
        "agent_config": {
            "type": "antigravity",
            "model": model.name,
            "max_total_tokens": max_tokens,
        },
        "system_instruction": request.instructions,
        "input": request.prompt,
        "environment": _environment(request),
        # Its other default tools, search and URL fetching, are outside the allowlist and the price.
        "tools": [{"type": "code_execution"}],
        "store": request.store,
        **({"previous_interaction_id": resumed} if resumed else {}),
    }


def _environment(request: ManagedRequest) -> dict[str, Any]:
    """A resumed one is updated, not just named: the token that it had has been revoked."""
    workspace, resumed = request.workspace, request.in_environment
    clone = {"type": "repository", "source": workspace.clone_url, "target": workspace.clone_to}
    inline = [
        {"type": "inline", "target": path, "content": text}
        for path, text in workspace.files.items()
    ]
    allowlist = [
        {"domain": host, **({"transform": [{"Authorization": header}]} if header else {})}
        for host, header in workspace.egress.items()
    ]
    return {
        "type": "remote",
        "sources": inline if resumed else [clone, *inline],
        "network": {"allowlist": allowlist},
        **({"env": dict(workspace.variables)} if workspace.variables else {}),
        **({"environment_id": resumed} if resumed else {}),
    }


def _usage(reported: object) -> Usage:
    def total(kind: str) -> int:
        return max(0, getattr(reported, f"total_{kind}_tokens", None) or 0)

    return Usage(
        input_tokens=total("input") + total("tool_use"),
        output_tokens=total("output") + total("thought"),
        cache_read_tokens=min(total("cached"), total("input")),
    )
