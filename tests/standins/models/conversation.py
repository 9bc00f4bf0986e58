"""What a script reads and what it may answer, in no provider's dialect."""

import base64
import hashlib
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..loopback import Pace

CHARACTERS_PER_TOKEN = 4


@dataclass
class Turn:
    """One request to a model."""

    model: str
    api: str
    system: str = field(repr=False)
    prompt: str = field(repr=False)  # The first thing that the user said.
    tools: list[str]
    results: list[tuple[str, str]]  # The name and answer of each tool called so far.
    number: int  # One more than the count of the model's replies in the history.
    max_tokens: int
    body: dict = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    usage: "Usage | None" = field(default=None, repr=False)  # Once it has been answered.

    @property
    def text(self):
        """Every string in the request, free of JSON's escapes."""
        return "\n".join(strings(self.body))


class Call:
    """Call a tool. A list of these calls several at once."""

    def __init__(self, tool, /, **arguments):
        self.tool = tool
        self.arguments = arguments

    def __repr__(self):
        return f"Call({self.tool!r}, **{self.arguments!r})"


class BrokenCall(Call):
    """Call a tool with JSON that breaks off. Only OpenAI's arguments travel as text."""


@dataclass
class Say:
    """Answer in words. Only Gemini has continuations; elsewhere one is a cut-off reply.

    Only Gemini reports a malformed call, and only a managed agent answers while still running.
    """

    text: str
    finish: Literal["stop", "length", "safety", "continuation", "malformed", "running"] = "stop"


@dataclass
class Refuse:
    status: int
    retry_after: float | None = None
    message: str = "The provider refused the request."


@dataclass
class Drop:
    """Close the connection without an answer."""


@dataclass
class Hang:
    """Stay silent for a while, or until the server stops, and then close the connection."""

    seconds: float


@dataclass
class Slow:
    """Send another reply late, a byte at a time, or never. The provider has done the work."""

    reply: object
    pace: Pace


@dataclass
class Garbage:
    """Answer 200 with JSON that breaks off."""


class Usage(NamedTuple):
    input_tokens: int  # Includes the cached ones.
    output_tokens: int
    cached_tokens: int = 0
    thinking_tokens: int = 0  # Among the output tokens.
    cache_write_tokens: int = 0  # Among the input tokens.


class Violation(Exception):
    """The request breaks a rule that the real provider enforces."""


def demand(condition, rule):
    if not condition:
        raise Violation(rule)


def call_id(turn, index):
    return f"call_{turn.number}_{index}"


def signature(model, subject):
    """Opaque proof of reasoning. Derived, so that it can be checked without remembering it."""
    return base64.b64encode(hashlib.sha256(f"{model}/{subject}".encode()).digest()).decode()


def as_blocks(content):
    """Anthropic and OpenAI both allow a bare string in place of a list of content blocks."""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content):
    return "\n".join(block["text"] for block in as_blocks(content) if "text" in block)


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
