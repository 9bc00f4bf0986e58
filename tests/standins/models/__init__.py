"""One strict server that plays every model provider, and answers from a script."""

from .conversation import BrokenCall, Call, Drop, Garbage, Hang, Refuse, Say, Slow, Turn
from .server import Models

__all__ = [
    "BrokenCall",
    "Call",
    "Drop",
    "Garbage",
    "Hang",
    "Models",
    "Refuse",
    "Say",
    "Slow",
    "Turn",
]
