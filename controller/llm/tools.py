"""What an agent is told, what it may call, and how both read in the audit trail.

No provider's SDK appears here.
"""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from controller.domain.audit import Entry, Kind
from controller.domain.budget import Usage, in_dollars
from controller.domain.documents import describe
from controller.domain.markdown import fenced
from controller.domain.model_name import ModelName
from controller.domain.pull_request import digest
from controller.domain.text import shorten
from controller.llm.caching import SharedPrefix

if TYPE_CHECKING:
    from jinja2 import Environment

FINAL_TOOL = "final_result"

_Arguments = TypeVar("_Arguments", bound=BaseModel)


class Refusal(Exception):
    """A tool turns a call down. The message goes back to the model."""


@dataclass(frozen=True)
class Tool(Generic[_Arguments]):
    name: str
    description: str
    arguments: type[_Arguments]
    run: Callable[[_Arguments], str]

    @property
    def schema(self) -> str:
        """The JSON Schema of its arguments."""
        return _schema(self.arguments)

    def call(self, arguments: dict[str, Any] | str) -> str:
        try:
            parsed = self.arguments.model_validate(arguments)
        except ValidationError as error:
            raise Refusal(f"Bad arguments: {describe(error)}") from None
        return self.run(parsed)


@lru_cache(maxsize=256)  # Making it takes longer than a request's own work.
def _schema(arguments: type[BaseModel]) -> str:
    return json.dumps(arguments.model_json_schema())


@dataclass(frozen=True)
class AgentTask:
    instructions: str
    prompt: str
    tools: tuple[Tool[Any], ...]
    max_turns: int
    max_tool_calls: int
    max_output_tokens: int
    prefix: SharedPrefix | None = None  # It comes before `prompt`.
    agent: str = "an agent"  # Who is asking, for the audit trail.
    must_conclude: bool = False  # Whether only the final tool ends it, and words alone do not.
    deadline: float = math.inf
    max_retries: int = 0  # Of a request that is declined in mid-conversation.
    effort: Literal["default", "low", "medium", "high"] = "default"
    service_tier: Literal["default", "flex", "priority"] = "default"
    on_reply: Callable[[], None] = lambda: None  # The model has now read all that it was sent.
    on_result: Callable[[str], None] = lambda _: None
    template: str = ""  # Our own words in the prompt, which with the instructions give its version.
    recap: Callable[[], str] = lambda: ""  # What a fresh conversation must know of this one.


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any] | str  # As the model wrote them, if they are no JSON object.


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    text: str
    refused: bool = False


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[ToolCall, ...]
    usage: Usage
    whole: bool  # False when the provider cut it short or filtered it.
    out_of_tokens: bool = False
    malformed: bool = False  # The provider could not read the model's tool call, and dropped it.


def render(package: str, name: str, **values: object) -> str:
    return _environment(package).get_template(name).render(values)


@cache
def _environment(package: str) -> "Environment":
    # Imported here, as a plain validator renders no prompt.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(package, "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # A fence longer than any inside it keeps a PR's text from posing as part of the prompt.
    environment.filters["fenced"] = fenced
    return environment


def model_call_entry(
    model: ModelName, task: AgentTask, sent: str, reply: Reply, cost: int, problem: str
) -> Entry:
    """Its transcript holds what this request added to the conversation, and the reply."""
    calls = (f"{call.name}({json.dumps(call.arguments)})" for call in reply.calls)
    tools = (f"{tool.name} {tool.description}" for tool in task.tools)
    transcript = "\n".join((sent, "--- reply ---", reply.text, *calls))
    version = digest(task.instructions, task.template, *tools)[:12]
    agent, usage = task.agent, reply.usage
    ending = problem or f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out."
    text = f"Asked {model} for {agent}, at {in_dollars(cost)}: {ending}"
    details = {"agent": agent, "model": str(model), "prompt_version": version}
    figures = {"cost_usd": cost / 1_000_000} | usage.model_dump()
    return Entry(Kind.MODEL_CALL, text, details | figures, transcript=transcript)


def tool_call_entry(task: AgentTask, result: ToolResult) -> Entry:
    tool = shorten(result.call.name, 64)
    refusal = f" {shorten(result.text, 300)}" if result.refused else ""
    details = {"agent": task.agent, "tool": tool, "refused": result.refused}
    return Entry(Kind.TOOL_CALL, f"{task.agent} called {tool}.{refusal}", details)
