"""How a model's name chooses its provider."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

NO_MODEL = "none"


class Provider(StrEnum):
    VERTEX_GEMINI = "vertex-gemini"
    VERTEX_CLAUDE = "vertex-claude"
    GEMINI = "gemini"
    ANTHROPIC = "anthropic"
    OPENAI = "openai"


@dataclass(frozen=True)
class ModelName:
    provider: Provider
    name: str

    @classmethod
    def parse(cls, text: str) -> Self:
        text = text.strip()
        if found := re.fullmatch(r"(gemini|anthropic|openai):\s*([\w.@:/-]+)", text, re.I):
            return cls(Provider(found[1].lower()), found[2])
        if found := re.fullmatch(r"(gemini|claude)-[\w.@-]+", text.lower()):
            return cls(Provider(f"vertex-{found[1]}"), found[0])
        raise ValueError(
            f"{text!r} names no provider: use gemini-* or claude-* for Vertex AI,"
            " or gemini:NAME, anthropic:NAME or openai:NAME"
        )

    @property
    def on_vertex(self) -> bool:
        return self.provider in (Provider.VERTEX_GEMINI, Provider.VERTEX_CLAUDE)

    def __str__(self) -> str:
        return self.name if self.on_vertex else f"{self.provider}:{self.name}"


def canonical(text: str) -> str:
    """A model's name as we spell it, or `none`."""
    return NO_MODEL if text.strip().lower() == NO_MODEL else str(ModelName.parse(text))
