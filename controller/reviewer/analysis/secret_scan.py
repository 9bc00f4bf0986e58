"""Finds credentials on both sides of a change: all are masked, and new ones are reported.

Much of the work is telling them from the placeholders, names and hashes that look like them.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import PurePosixPath

from controller.domain.secrets import well_known_credentials
from controller.git.repository import MAX_BLOB_BYTES
from controller.reviewer.analysis.analyser import (
    LEAKED,
    PUBLIC_KEY,
    RISKY,
    STYLE,
    Analyser,
    Observation,
    ReadBase,
    Report,
    is_test,
)
from controller.reviewer.analysis.workspace import (
    AnalyserFailed,
    Blob,
    ChangedSource,
    Workspace,
    decoded,
    output_of,
)

_NAME = "detect-secrets"
MAX_SECRETS = 10_000
_GUESSES = ("Secret Keyword", "Basic Auth Credentials")
_PRIVATE_KEY = "private key"
_PUBLIC = "public key"
# In code, a value without quotes is an expression. In other files it may be the secret itself.
_CODE = re.compile(r"\.(py|pyi|go|[cm]?[jt]sx?|java|kt|cs|c|cc|cpp|h|rs|rb|php|swift|tf|json)")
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

# Stripe's and Clerk's, Supabase's, PostHog's and Mapbox's.
_PUBLISHABLE = re.compile(r"\b(?:pk_live_|sb_publishable_|phc_|pk\.eyJ)[\w.-]{16,}", re.ASCII)
_FIREBASE_FILE = re.compile(
    r"(^|/)(GoogleService-Info[^/]*\.plist|google-services\.json|firebase_options\w*\.dart)$"
)
_FIREBASE_NAME = r"(?i:firebase\w{0,20}api_?key)"
_FIREBASE_FIELD = re.compile(r"\b(authDomain|messagingSenderId)\b")


@dataclass(frozen=True)
class _Match:
    blob: Blob
    line: int
    kind: str
    value: str


def _run(files: Sequence[ChangedSource], workspace: Workspace, _: ReadBase) -> Report:
    blobs = [blob for file in files for blob in workspace.add_both_sides(file, _name(file.path))]
    # These need no subprocess, so they are found even if it fails.
    matches = list(islice((it for blob in blobs for it in _well_known(blob)), MAX_SECRETS + 1))
    warnings = []
    if len(matches) > MAX_SECRETS:
        warnings.append(f"{_NAME} stopped at {MAX_SECRETS:,} credentials.")
    try:
        matches += _detected(blobs, workspace)
    except AnalyserFailed as failure:
        warnings.append(f"{_NAME} {failure}, so only well-known kinds of credential were sought.")
    real = _with_public_keys([match for match in matches if _is_real(match)])
    return Report(
        [_observation(match) for match in _first_on_each_line(real)],
        warnings,
        secrets=frozenset(match.value for match in real if match.kind != _PUBLIC),
        finished=not warnings,
    )


def _name(path: str) -> str:
    """detect-secrets picks its patterns by a file's suffix."""
    return "blob.py" if _CODE.fullmatch(PurePosixPath(path).suffix) else "blob.yaml"


def _well_known(blob: Blob) -> Iterator[_Match]:
    for offset, value, is_private_key in well_known_credentials(blob.text):
        kind = "JSON Web Token" if value.startswith("eyJ") else "provider's access token"
        line = blob.text.count("\n", 0, offset) + 1
        yield _Match(blob, line, _PRIVATE_KEY if is_private_key else kind, value)
    for key in _PUBLISHABLE.finditer(blob.text):
        yield _Match(blob, blob.text.count("\n", 0, key.start()) + 1, _PUBLIC, key[0])


def _detected(blobs: Sequence[Blob], workspace: Workspace) -> Iterator[_Match]:
    process = workspace.run_script("run_detect_secrets.py", _NAME, [blob.name for blob in blobs])
    for name, line, kind, value in map(json.loads, output_of(process).splitlines()):
        blob = workspace.blob(name)
        yield _Match(blob, blob.git_line(line), kind, value)


def _is_real(match: _Match) -> bool:
    if match.kind in _GUESSES:
        return _is_real_password(match.value, match.blob.lines[match.line - 1])
    if match.kind == _PRIVATE_KEY:
        return len(set(match.value)) >= 10  # OpenSSH's start with long runs of one letter.
    return _is_real_token(match.value)


def _with_public_keys(matches: Sequence[_Match]) -> list[_Match]:
    def is_public(it: _Match) -> bool:
        return bool(_PUBLISHABLE.fullmatch(it.value)) or _is_firebase_key(
            it.value, it.blob.source.path, it.blob.lines, it.line
        )

    return [replace(it, kind=_PUBLIC) if is_public(it) else it for it in matches]


def _first_on_each_line(matches: Sequence[_Match]) -> list[_Match]:
    """Of the present side. Where several patterns match, the surest speaks."""
    first: dict[tuple[Blob, int], _Match] = {}
    for match in sorted(matches, key=lambda it: (it.kind == _PUBLIC, it.kind in _GUESSES)):
        if not match.blob.is_before:
            first.setdefault((match.blob, match.line), match)
    return list(first.values())


def _observation(match: _Match) -> Observation:
    blob, kind = match.blob, match.kind
    if kind == _PUBLIC:
        message = "This key is public by design: it ships in the client, and is not a leak."
        return Observation(blob, match.line, PUBLIC_KEY, message, STYLE)
    # Samples of the first two abound, and tests need keys of their own.
    doubtful = (
        kind in _GUESSES
        or kind == "JSON Web Token"
        or (kind == _PRIVATE_KEY and is_test(blob.source.path))
    )
    if doubtful or match.value in decoded(blob.source.before or b""):
        message = "This line seems to hold a password or token."
        return Observation(blob, match.line, "possible-secret", message, RISKY)
    message = (
        f"A credential is committed here ({kind}). Revoke it and load its replacement from a "
        "secret store: deleting the line leaves it in the history."
    )
    return Observation(blob, match.line, "committed-credential", message, LEAKED)


def _is_firebase_key(value: str, path: str, lines: Sequence[str], line: int) -> bool:
    """Google's keys all look alike, and most are secret, so only its place can tell."""
    if not value.startswith("AIza"):
        return False

    def is_named(name: str) -> bool:
        return bool(re.search(rf"{name}\W{{1,8}}{re.escape(value)}", lines[line - 1]))

    in_config = any(map(_FIREBASE_FIELD.search, lines[max(0, line - 7) : line + 6]))
    is_in_its_file = bool(_FIREBASE_FILE.search(path))
    return is_in_its_file or is_named(_FIREBASE_NAME) or (in_config and is_named(r"\bapiKey"))


def _is_real_token(value: str) -> bool:
    """For a value in a provider's format. An issued one is random, so it is not made of words."""
    if _PLACEHOLDER.search(value) or _CODE_OR_ADDRESS.search(value):
        return False
    longest_part = max(re.split(r"[-_.]", value), key=len)
    return len(set(value)) >= 10 and len(longest_part) >= 12 and not _is_wordy(value, 0.9)


def _is_real_password(value: str, line: str) -> bool:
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


ANALYSER = Analyser(_NAME, lambda _: True, _run, MAX_BLOB_BYTES, batch_bytes=4_000_000)
