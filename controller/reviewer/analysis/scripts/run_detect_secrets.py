"""Prints, as lines of JSON, what detect-secrets' patterns match in the files that are named.

Its own command prints hashes, and masking needs the values. Only the patterns are used, so its
`verify`, which would send a credential to its provider, is never called. The entropy detectors are
left out: in source code they find hashes.
"""

import json
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import re2
from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.plugins.keyword import DENYLIST, KeywordDetector

# Of these, the whole match is the credential.
_TOKENS = (
    "Azure Storage Account access key",
    "Discord Bot Token",
    "GitLab Token",
    "Mailchimp Access Key",
    "OpenAI Token",
    "PyPI Token",
    "SendGrid API Key",
    "Slack Token",
    "Square OAuth Secret",
    "Stripe Access Key",
    "Telegram Bot Token",
)
# These match a context too, and capture the credential.
_IN_CONTEXT = ("AWS Access Key", "Basic Auth Credentials", "NPM tokens")
_KEYWORD = re.compile("|".join(DENYLIST), re.IGNORECASE)
_LONGEST_LINE = 2000  # Some of the patterns take quadratic time.
_DETECTORS: dict[str, Any] = get_mapping_from_secret_type_to_class()
_PATTERNS = [(kind, regex) for kind in _TOKENS + _IN_CONTEXT for regex in _DETECTORS[kind].denylist]


def _sieve() -> Any:
    """Matches every line that a pattern could, and a few more, in one quick pass over a file.

    RE2 has no look-ahead, and its classes know only ASCII, so any other byte lets a line through.
    """
    patterns = [
        ("(?i:{})" if it.flags & re.IGNORECASE else "(?:{})").format(
            re.sub(r"(,\d+)?\}\(\?!\\w\)$", "}", it.pattern)
        )
        for it in (_KEYWORD, *(regex for _, regex in _PATTERNS))
    ]
    options = re2.Options()
    options.encoding, options.never_nl = re2.Options.Encoding.LATIN1, True
    options.never_capture, options.log_errors = True, False
    return re2.compile("|".join([*patterns, r"[^\t -~]"]).encode(), options)


def _lines_to_try(sieve: Any, text: bytes) -> Iterator[tuple[int, str]]:
    start, number = 0, 1
    while start < len(text) and (match := sieve.search(text, start)):
        number += text.count(b"\n", start, match.start())
        first = text.rfind(b"\n", 0, match.start()) + 1
        start = text.find(b"\n", match.start()) + 1 or len(text) + 1
        yield number, text[first : start - 1].decode()[:_LONGEST_LINE]
        number += 1


def _matches(filename: str, line: str) -> Iterator[tuple[str, str]]:
    for kind, pattern in _PATTERNS:
        for match in pattern.finditer(line):
            yield kind, match[0 if kind in _TOKENS else match.lastindex or 0]
    if _KEYWORD.search(line):
        for secret in KeywordDetector().analyze_line(filename, line):
            yield secret.type, secret.secret_value or ""


@lru_cache(maxsize=10_000)  # Most lines are on both sides.
def _found_in(filename: str, line: str) -> list[tuple[str, str]]:
    return list(_matches(filename, line))


def main() -> None:
    sieve = _sieve()
    found = (
        json.dumps((name, number, kind, value))
        for name in sys.argv[1:]
        for number, line in _lines_to_try(sieve, Path(name).read_bytes())
        for kind, value in _found_in(name.rpartition("/")[2], line)
    )
    sys.stdout.writelines(f"{row}\n" for row in found)


if __name__ == "__main__":
    main()
