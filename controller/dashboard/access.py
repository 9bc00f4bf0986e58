"""Who is looking, and what they may see and do."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Self


class Audience(Enum):
    """Who may reach a route. Its page then shows only the repositories that they may see."""

    ANYONE = auto()
    SIGNED_IN = auto()
    OPERATORS = auto()


@dataclass(frozen=True)
class Viewer:
    """Repositories go by id, which a rename keeps. None stands for all of them."""

    name: str = ""  # Empty before sign-in.
    readable: frozenset[int] | None = frozenset()
    writable: frozenset[int] | None = frozenset()

    @classmethod
    def operator(cls, name: str) -> Self:
        return cls(name, None, None)

    @property
    def is_operator(self) -> bool:
        return self.writable is None

    def belongs_to(self, audience: Audience) -> bool:
        if audience is Audience.OPERATORS:
            return self.is_operator
        return audience is Audience.ANYONE or bool(self.name)

    def may_read(self, repository_id: int) -> bool:
        return self.readable is None or repository_id in self.readable

    def may_write(self, repository_id: int) -> bool:
        return self.writable is None or repository_id in self.writable
