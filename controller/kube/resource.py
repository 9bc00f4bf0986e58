"""The resource's names, its status, and an object as the API server holds it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import ConfigDict, ValidationError

from controller.domain.policy import Section

GROUP = "pullwarden.dev"
VERSION = "v1alpha1"
KIND = "PullRequestPolicy"
PLURAL = "pullrequestpolicies"


class Reason(StrEnum):
    ACCEPTED = "Accepted"
    SUSPENDED = "Suspended"
    INVALID_SPEC = "InvalidSpec"
    CONFLICT = "Conflict"
    UNUSABLE_MODEL = "UnusableModel"


class _Reported(Section):
    # During an upgrade, a newer replica may write fields that this one does not know.
    model_config = ConfigDict(extra="ignore")


class Condition(_Reported):
    type: str
    status: Literal["True", "False", "Unknown"]
    reason: str
    message: str
    observed_generation: int
    last_transition_time: str


class Status(_Reported):
    observed_generation: int = 0
    """The generation that this status describes."""
    conditions: tuple[Condition, ...] = ()
    """`Ready` is true when that generation is in force."""
    matched_repositories: int | None = None
    """How many known repositories this policy steers."""
    repositories: tuple[str, ...] = ()
    """The first of them, by name."""
    spend_today_usd: str | None = None
    """What they have spent in this UTC day."""
    last_good_generation: int | None = None
    """The latest generation that could be used."""
    last_good_spec: dict[str, Any] | None = None
    """Its spec, which stays in force while a later one cannot be used."""

    @property
    def ready(self) -> Condition | None:
        return next((it for it in self.conditions if it.type == "Ready"), None)


@dataclass(frozen=True)
class PolicyObject:
    name: str
    uid: str
    generation: int
    resource_version: str
    created: str
    spec: dict[str, Any]
    status: Status

    @classmethod
    def from_body(cls, body: dict[str, Any]) -> Self:
        try:
            status = Status.model_validate(body.get("status", {}))
        except ValidationError:
            status = Status()
        metadata = body["metadata"]
        return cls(
            name=metadata["name"],
            uid=metadata["uid"],
            generation=metadata["generation"],
            resource_version=metadata["resourceVersion"],
            created=metadata["creationTimestamp"],
            spec=body.get("spec", {}),
            status=status,
        )
