"""A repository's whole policy with the source of each value, for people to read."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from controller.domain.errors import Busy, Permanent, RateLimited, Transient
from controller.domain.policy import defaults
from controller.domain.policy_layers import PolicyLayers, RepositoryFile, ResolvedPolicy
from controller.domain.policy_stack import DEFAULT


class Field(NamedTuple):
    value: Any  # As JSON has it.
    source: str
    locked_by: str | None

    @property
    def origin(self) -> str:
        return self.source + (f", locked by {self.locked_by}" if self.locked_by else "")

    @property
    def is_untouched(self) -> bool:
        return self.origin == DEFAULT

    @property
    def written(self) -> str:
        return json.dumps(self.value, ensure_ascii=False)


@dataclass(frozen=True)
class EffectivePolicy:
    resolved: ResolvedPolicy
    error: Exception | None = None  # Why the repository's own file could not be read.

    @property
    def layers(self) -> str:
        return ", then ".join(self.resolved.sources) or "no policy matches"

    @property
    def fields(self) -> dict[str, Field]:
        stack = self.resolved.stack
        return {
            name: Field(
                to_jsonable_python(stack[name].value, by_alias=True),
                stack[name].source,
                stack.locks.get(name),
            )
            for name in defaults()
        }

    def notes(self, *, with_errors: bool = True) -> list[str]:
        """What was left out or ignored, and why. An error can name the operator's own systems."""
        notes = []
        if self.error:
            why = f": {self.error}" if with_errors else ""
            notes.append(f"The repository's own file is left out, as GitHub was not read{why}")
        if self.resolved.problem:
            notes.append(f"The repository's own file cannot be used: {self.resolved.problem}")
        return notes + [f"Ignored in {source}: {it}" for source, it in self.resolved.stack.ignored]


def effective_policy(
    layers: PolicyLayers, repository: str, own_file: Callable[[], RepositoryFile | None]
) -> EffectivePolicy:
    try:
        own = own_file()
    except (Busy, Permanent, Transient, RateLimited) as error:
        return EffectivePolicy(layers.resolve(repository), error)
    return EffectivePolicy(layers.resolve(repository, own))
