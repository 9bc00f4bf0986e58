"""A stateful GitHub that serves real git repositories and refuses what GitHub refuses."""

from .anchors import anchor_error
from .hub import GitHub
from .objects import Submodule, Symlink
from .webhooks import Delivery
from .workflows import Job, failed

__all__ = ["Delivery", "GitHub", "Job", "Submodule", "Symlink", "anchor_error", "failed"]
