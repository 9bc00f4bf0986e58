"""One read of a pull request, which the first step hands on to the steps that it queues."""

import json
from dataclasses import dataclass, field, replace
from typing import Self

from pydantic import TypeAdapter

from controller.domain.check import CheckRun
from controller.domain.pull_request import PullRequest, Version

FRESH_SECONDS = 10  # A step that has waited longer for a worker reads for itself.


@dataclass(frozen=True)
class PullRead:
    pull: PullRequest
    at: float
    # By name, our newest run on the head, or None if there is none. One that is absent is unread.
    runs: dict[str, CheckRun | None] = field(default_factory=dict)

    def with_only(self, check: str | None) -> Self:
        return replace(self, runs={name: it for name, it in self.runs.items() if name == check})

    def stands_for(self, expected: Version | None, now: float) -> bool:
        """Whether it is recent, and of the newest version that any event or step has seen."""
        return self.pull.version == expected and abs(now - self.at) <= FRESH_SECONDS


_ADAPTER = TypeAdapter(PullRead)


def packed(read: PullRead) -> str:
    # Not pydantic's own JSON, which refuses the half of an emoji that a description can hold.
    return json.dumps(_ADAPTER.dump_python(read), default=sorted)


def unpacked(text: str) -> PullRead | None:
    """None for what another release packed differently. That costs one more request."""
    try:
        return _ADAPTER.validate_python(json.loads(text))
    except ValueError:
        return None
