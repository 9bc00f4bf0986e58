"""Masks credentials in text that is about to leave the process."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

MASK = "[masked]"
_SHORTEST_SECRET = 6  # Masking anything shorter would shred ordinary words.
_WELL_KNOWN = re.compile(
    r"""
    \b(?: gh[pousr]_[\w.-]{20,}            # GitHub's, whose new form holds a JWT.
        | github_pat_\w{20,}
        | glpat-[\w-]{20,}
        | (?:AKIA|ASIA)[A-Z0-9]{16}\b
        | AIza[\w-]{35}
        | ya29\.[\w.-]{20,}
        | sk-(?:ant|proj)-[\w-]{20,}
        | sk-[A-Za-z0-9]{32,}
        | [sr]k_live_\w{16,}
        | xox[abeprs]-[\w-]{10,}
        | npm_[A-Za-z0-9]{36}
        | (?<!-)eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}
    )
    """,
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----)(.*?)(?=-----END |\Z)", re.DOTALL
)
_KEY_MATERIAL = re.compile(r"[A-Za-z0-9][A-Za-z0-9+/=]{39,}")


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Hide well-known kinds of credential, and the `known` ones. No line is added or removed."""
    for line in _lines_to_hide(tuple(known)):
        text = text.replace(line, MASK)
    text = _PRIVATE_KEY.sub(lambda key: key[1] + _KEY_MATERIAL.sub(MASK, key[2]), text)
    return _WELL_KNOWN.sub(MASK, text)


@lru_cache(maxsize=1)  # The log asks for each field of each line.
def _lines_to_hide(secrets: tuple[str, ...]) -> frozenset[str]:
    lines = (line.strip() for secret in secrets for line in secret.split("\n"))
    return frozenset(line for line in lines if len(line) >= _SHORTEST_SECRET)


def well_known_credentials(text: str) -> Iterator[tuple[int, str, bool]]:
    """What `mask` hides unaided: each one's offset, its value, and whether it is a private key."""
    for token in _WELL_KNOWN.finditer(text):
        yield token.start(), token[0], False
    for key in _PRIVATE_KEY.finditer(text):
        # Code that only names the header has no key right after it.
        material = list(_KEY_MATERIAL.finditer(key[2]))
        if material and material[0].start() < 120:
            yield key.start(2) + material[0].start(), "\n".join(m[0] for m in material), True
