"""Entries of the audit trail."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Kind(StrEnum):
    DELIVERY = "delivery"
    DECISION = "decision"
    MODEL_CALL = "model-call"
    TOOL_CALL = "tool-call"
    SANDBOX_RUN = "sandbox-run"
    FINDING = "finding"
    WRITE = "write"
    HUMAN = "human"
    ERASURE = "erasure"  # It tells of entries that were removed, and is itself never removed.


@dataclass(frozen=True)
class Entry:
    kind: Kind
    text: str  # A plain sentence.
    details: Mapping[str, object] = field(default_factory=dict)
    actor: str = ""
    transcript: str = ""  # Stored apart, where it expires. The entry keeps its digest.
    # Of a decision or a person's act: anyone who can read the repository may see this text.
    public: bool = False


def timeline_path(repository: str, number: int) -> str:
    """Where the dashboard shows a pull request's entries. Checks on GitHub link to it for good."""
    return f"/pulls/{repository}/{number}"
