"""A stateful GitHub that serves real git repositories and refuses what GitHub refuses."""

from .anchors import anchor_error
from .bare import Submodule, Symlink
from .hub import GitHub
from .webhooks import Delivery

__all__ = ["Delivery", "GitHub", "Submodule", "Symlink", "anchor_error"]
