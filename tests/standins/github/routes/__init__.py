"""The REST API. Importing a module of handlers adds its routes to the table."""

from . import (  # noqa: F401
    actions,
    apps,
    checks,
    contents,
    git_data,
    issues,
    pulls,
    reviews,
    statuses,
    users,
)
from .routing import serve

__all__ = ["serve"]
