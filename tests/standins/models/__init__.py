"""One strict server that plays every model provider, and answers from a script."""

from .conversation import Call, Drop, Garbage, Hang, Refuse, Say, Turn
from .server import Models

__all__ = ["Call", "Drop", "Garbage", "Hang", "Models", "Refuse", "Say", "Turn"]
