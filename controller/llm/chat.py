"""One conversation with one model, in which each `send` is exactly one HTTP request."""

import asyncio
import json
import re
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

import structlog
from pydantic_ai import messages
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from controller.domain.budget import Usage
from controller.domain.model_name import ModelName
from controller.llm.access import ModelAccess
from controller.llm.failures import PromptCut
from controller.llm.providers import build_model, renew_login
from controller.llm.request_guard import RequestGuard
from controller.llm.tools import AgentTask, Reply, ToolCall, ToolResult

log = structlog.get_logger()

# What providers add around a prompt and around each message: roles, tags and tool-use preambles.
_PROMPT_OVERHEAD_TOKENS = 1_000
_MESSAGE_OVERHEAD_TOKENS = 50
# No server's context is this short, so a lower count is a placeholder and shows no cut.
_LEAST_CONTEXT_TOKENS = 500
_MALFORMED = "MALFORMED_FUNCTION_CALL"
_WORD = re.compile(r"[^\W_]+")


class Chat:
    def __init__(
        self, model: ModelName, access: ModelAccess, task: AgentTask, seconds: float
    ) -> None:
        self._name = model
        self._access = access
        self._settings = _settings(task)
        self._model: Model | None = None
        self._runner = asyncio.Runner()
        self._guard = RequestGuard(model)
        self._http = self._guard.client(seconds)
        schemas = [json.loads(tool.schema) for tool in task.tools]
        self._tools = [
            ToolDefinition(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=schema,
                strict=False,
            )
            for tool, schema in zip(task.tools, schemas, strict=True)
        ]
        shared = task.prefix.text if task.prefix else ""
        prompt = shared + task.prompt
        marked: list[messages.UserContent] = [shared, messages.CachePoint(), task.prompt]
        opening = (
            messages.SystemPromptPart(task.instructions),
            messages.UserPromptPart(marked if shared and model.caches_at_breakpoints else prompt),
        )
        self._history: list[messages.ModelMessage] = [messages.ModelRequest(opening)]
        self.last_sent = f"{task.instructions}\n\n{prompt}"  # What the next request adds.
        # No tokeniser makes more than a token of a byte, so this is never too low.
        self.input_bound = _PROMPT_OVERHEAD_TOKENS + _size(
            task.instructions,
            prompt,
            json.dumps(schemas),
            *(tool.description for tool in task.tools),
        )
        # And this is never too high. It leaves out replies, whose thinking a server may drop.
        self._input_floor = _fewest_tokens(task.instructions, prompt)

    def send(self, max_output_tokens: int, seconds: float) -> Reply:
        self._guard.allow_another()
        try:
            renew_login(self._name, self._access)
            response = self._runner.run(self._request(max_output_tokens, seconds))
        except Exception as error:  # noqa: BLE001 (the guard classifies each)
            log.warning("model request failed", model=str(self._name), error=str(error)[:1_000])
            raise self._guard.failure(error) from None
        reply = _reply(response)
        if reply.malformed:  # It is left out, so that the next request is the same as this one.
            return reply
        self._history.append(response)
        measured = reply.usage.input_tokens or self.input_bound
        self.input_bound = measured + (reply.usage.output_tokens or max_output_tokens)
        return reply

    def require_whole_prompt(self, usage: Usage) -> None:
        """Providers refuse a prompt that is too long, but a compatible server may just cut it."""
        if self._name.provider not in self._access.base_urls:
            return
        # Some gateways count cached tokens beside the input, and not within it.
        counted = usage.input_tokens + usage.cache_read_tokens
        if _LEAST_CONTEXT_TOKENS <= counted < self._input_floor:
            raise PromptCut(self._name, usage.input_tokens, self._input_floor)

    def say(self, text: str) -> None:
        self._history.append(messages.ModelRequest([messages.UserPromptPart(text)]))
        self.last_sent = text
        self.input_bound += _size(text)

    def answer(self, results: Sequence[ToolResult]) -> None:
        parts = [
            messages.ToolReturnPart(
                result.call.name,
                result.text,
                result.call.id,
                outcome="failed" if result.refused else "success",
            )
            for result in results
        ]
        self._history.append(messages.ModelRequest(parts))
        self.last_sent = "\n".join(f"{it.call.name}: {it.text}" for it in results)
        self.input_bound += _size(*(result.text for result in results))
        self._input_floor += _fewest_tokens(*(result.text for result in results))

    def close(self) -> None:
        self._runner.run(self._http.aclose())
        self._runner.close()

    async def _request(self, max_output_tokens: int, seconds: float) -> messages.ModelResponse:
        self._model = self._model or build_model(self._name, self._access, self._http)
        settings = self._settings | ModelSettings(
            max_tokens=max_output_tokens, request_timeout=seconds
        )
        return await model_request(
            self._model,
            self._history,
            model_settings=settings,
            model_request_parameters=ModelRequestParameters(function_tools=self._tools),
        )


def _reply(response: messages.ModelResponse) -> Reply:
    usage = Usage(**{name: getattr(response.usage, name) for name in Usage.model_fields})
    if usage.cache_read_tokens + usage.cache_write_tokens > usage.input_tokens:
        usage = Usage()  # A count that cannot be true is no count, and has no price.
    text = (response.text or "").strip()
    calls = [ToolCall(it.tool_call_id, it.tool_name, _arguments(it)) for it in response.tool_calls]
    try:
        json.dumps([text, *map(astuple, calls)], ensure_ascii=False).encode()
    except UnicodeError:  # JSON can spell half a character, which can be neither stored nor sent.
        return Reply("", (), usage, whole=False)
    return Reply(
        text,
        tuple(calls),
        usage,
        whole=response.finish_reason in ("stop", "tool_call"),
        out_of_tokens=response.finish_reason == "length",
        malformed=(response.provider_details or {}).get("finish_reason") == _MALFORMED,
    )


def _arguments(call: messages.ToolCallPart) -> dict[str, Any] | str:
    """By default pydantic-ai wraps broken JSON in a dict, which optional arguments would accept."""
    try:
        return call.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):
        return str(call.args)


def _settings(task: AgentTask) -> ModelSettings:
    settings = ModelSettings(cache=True)
    if task.effort != "default":
        settings["thinking"] = task.effort
    if task.service_tier != "default":
        settings["service_tier"] = task.service_tier
    return settings


def _size(*texts: str) -> int:
    return sum(len(text.encode()) + _MESSAGE_OVERHEAD_TOKENS for text in texts)


def _fewest_tokens(*texts: str) -> int:
    """A token can hold a long run of spaces or signs, but hardly ever more than one word."""
    return sum(min(len(_WORD.findall(text)), len(text) // 5) for text in texts)
