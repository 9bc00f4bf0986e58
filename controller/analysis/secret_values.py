"""Tells a credential from the placeholders, names and hashes that look like one."""

import re
from itertools import pairwise

_PLACEHOLDER = re.compile(
    r"""example|sample|dummy|fake|mock|placeholder|change.?(me|this)|redacted|your|invalid|xxxx
      | (?<![a-z])test|123456|abcdef|\.\.\.|\*\*\*|(?P<repeated>.)(?P=repeated){7}
      | Eby8vdM02xNOcqFl  # The published key of Azure's storage emulator.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CODE_OR_ADDRESS = re.compile(r"[\s<>{}()\[\]\\]|://|^[$%/~]|^\.+/|^sha\d+[:-]|^\w+@\w+\.\w+$")
_NOT_A_SECRET = re.compile(
    r"hash|digest|checksum|sha\d|fingerprint|integrity|allowlist[ -]secret", re.IGNORECASE
)
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}")


def is_real_token(value: str) -> bool:
    """For a value in a provider's format. An issued one is random, so it is not made of words."""
    if _PLACEHOLDER.search(value) or _CODE_OR_ADDRESS.search(value):
        return False
    longest_part = max(re.split(r"[-_.]", value), key=len)
    return len(set(value)) >= 10 and len(longest_part) >= 12 and not _is_wordy(value, 0.9)


def is_real_password(value: str, line: str) -> bool:
    """For a value that only its name or its place in a URL marks as secret."""
    if _PLACEHOLDER.search(value) or _CODE_OR_ADDRESS.search(value) or _NOT_A_SECRET.search(line):
        return False
    # A name such as `oauth2_client` changes between letters and digits once or twice at most.
    changes = sum(
        _kind(one) != _kind(other)
        for part in re.split(r"[-_./:]", value)
        for one, other in pairwise(part)
    )
    mixed = bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))
    return len(value) >= 8 and (changes >= 3 if mixed else _is_jumble(value))


def _is_jumble(value: str) -> bool:
    both_cases = value not in (value.lower(), value.upper())
    return len(value) >= 16 and value.isalpha() and both_cases and not _is_wordy(value, 0.7)


def _is_wordy(value: str, share: float) -> bool:
    """An all-capitals key such as AWS's is one long "word", so only mixed text is judged."""
    in_words = sum(map(len, _WORD.findall(value)))
    return not value.isupper() and in_words >= share * len(re.sub(r"[\W_]", "", value))


def _kind(character: str) -> tuple[bool, bool]:
    return character.isalpha(), character.isdigit()
