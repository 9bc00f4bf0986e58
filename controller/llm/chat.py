"""One conversation with one model, in which each `send` is exactly one HTTP request."""

import asyncio
import json
import ssl
from collections.abc import Sequence
from functools import cache

import httpx2
import structlog
from google.auth.exceptions import GoogleAuthError
from google.auth.exceptions import TransportError as GoogleTransportError
from pydantic_ai import messages
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from controller.domain.budget import Usage
from controller.domain.markdown import code
from controller.domain.model_name import ModelName
from controller.llm import failures
from controller.llm.access import ModelAccess
from controller.llm.providers import build_model
from controller.llm.tools import Brief, Reply, ToolCall, ToolResult

log = structlog.get_logger()

# What providers add around a prompt and around each message: roles, tags and tool-use preambles.
_PROMPT_OVERHEAD_TOKENS = 1_000
_MESSAGE_OVERHEAD_TOKENS = 50


class Chat:
    def __init__(self, model: ModelName, access: ModelAccess, brief: Brief) -> None:
        self._name = model
        self._access = access
        self._settings = _settings(brief)
        self._model: Model | None = None
        self._runner = asyncio.Runner()
        self._requests_sent = 0
        self._http = httpx2.AsyncClient(
            verify=_trusted_certificates(),
            timeout=httpx2.Timeout(access.timeout, connect=10),
            event_hooks={"request": [self._allow_one_request]},
        )
        schemas = [tool.arguments.model_json_schema() for tool in brief.tools]
        self._tools = [
            ToolDefinition(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=schema,
                strict=False,
            )
            for tool, schema in zip(brief.tools, schemas, strict=True)
        ]
        opening = (
            messages.SystemPromptPart(brief.instructions),
            messages.UserPromptPart(brief.prompt),
        )
        self._history: list[messages.ModelMessage] = [messages.ModelRequest(opening)]
        self.last_sent = f"{brief.instructions}\n\n{brief.prompt}"  # What the next request adds.
        # No tokeniser makes more than a token of a byte, so this is never too low.
        self.input_bound = _PROMPT_OVERHEAD_TOKENS + _size(
            brief.instructions,
            brief.prompt,
            json.dumps(schemas),
            *(tool.description for tool in brief.tools),
        )

    def send(self, max_output_tokens: int, seconds: float) -> Reply:
        self._requests_sent = 0
        try:
            response = self._runner.run(self._request(max_output_tokens, seconds))
        # Three SDKs raise whatever their parsers meet, and the ledger needs a verdict on each.
        except Exception as error:  # noqa: BLE001
            log.warning("model request failed", model=str(self._name), error=str(error)[:1_000])
            raise self._sorted(error) from None
        self._history.append(response)
        usage = Usage(**{name: getattr(response.usage, name) for name in Usage.model_fields})
        measured = usage.input_tokens or self.input_bound
        self.input_bound = measured + (usage.output_tokens or max_output_tokens)
        return Reply(
            text=(response.text or "").strip(),
            calls=tuple(
                ToolCall(call.tool_call_id, call.tool_name, call.args_as_dict())
                for call in response.tool_calls
            ),
            usage=usage,
            whole=response.finish_reason in ("stop", "tool_call"),
        )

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

    async def _allow_one_request(self, _request: httpx2.Request) -> None:
        """Only one was reserved. This stops Gemini's continuations, which no setting reaches."""
        self._requests_sent += 1
        if self._requests_sent > 1:
            raise RuntimeError("the SDK tried to send a second, unreserved request")

    def _sorted(self, error: Exception) -> failures.ModelFailure:
        name = code(str(self._name))
        if isinstance(error, ModelHTTPError):
            return failures.for_status(self._name, error.status_code, error.retry_after)
        if failures.caused_by(
            error, httpx2.ConnectError, httpx2.ConnectTimeout, GoogleTransportError
        ):
            return failures.Unreachable(self._name)
        if failures.caused_by(error, GoogleAuthError):
            return failures.NoGoogleCredentials(self._name)
        if not self._requests_sent:
            return failures.Misconfigured(f"No request to {name} could be made; the log says why.")
        return failures.ReplyLost(f"{name} timed out, or its reply was broken.")


def _settings(brief: Brief) -> ModelSettings:
    settings = ModelSettings(cache=True)
    if brief.effort != "default":
        settings["thinking"] = brief.effort
    if brief.service_tier != "default":
        settings["service_tier"] = brief.service_tier
    return settings


@cache
def _trusted_certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _size(*texts: str) -> int:
    return sum(len(text.encode()) + _MESSAGE_OVERHEAD_TOKENS for text in texts)
