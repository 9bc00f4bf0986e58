"""Reads the names of things on GitHub as people type or paste them."""

import re

from controller.domain.errors import InvalidConfiguration
from controller.domain.work import REPOSITORY_PATTERN, PullKey

_PULL = re.compile(
    rf"(?:(?:https?://)?[^/]+/)??({REPOSITORY_PATTERN})(?:#|/pull/)([1-9]\d{{0,8}})(?:[/?#].*)?"
)


def pull_key(text: str) -> PullKey:
    found = _PULL.fullmatch(text.strip().casefold())
    if found is None:
        raise InvalidConfiguration(f"{text!r} is not OWNER/REPO#N or a pull request's URL")
    return PullKey(found[1], int(found[2]))
