"""Turns a log's bytes into plain lines of bounded length, however the bytes are chunked."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from controller.steps.ci.log.masking import CUT, Secrets
from controller.steps.ci.log.signals import may_alarm

LONGEST_LINE = 4_000  # Characters. The rest of a longer line is never held.
_BLOCK = 65_536
# `gh run view --log` puts the job and the step before the runner's time.
_TIME = re.compile(r"(?:[^\t]{1,200}+\t[^\t]{1,200}+\t)?\ufeff?\d{4}-\d\d-\d\dT[\d:.]{8,20}+Z ?")
_ESCAPE = re.compile(
    r"""
      (?: \x1b\[ | \x9b | \^\[\[ ) [0-?]*+ [ -/]*+ [@-~]   # Colour. `gh` spells the escape ^[.
    | \x1b [\]PX^_] [^\x07\x1b]*+                          # A title or a link's target.
    | \x1b [ -/]*+ [0-~]
    """,
    re.VERBOSE,
)
_UNSEEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufeff]+"
)
_CODE_IN_A_WORD = re.compile(r"\w(?:\x1b\[[\d;]{0,20}+[mK]){1,8}+\w")
_PROGRESS = re.compile(r"\d|^\W|\.\.\.")


def read_lines(chunks: Iterable[bytes], secrets: Secrets) -> Iterator[str]:
    """Lines without times, escapes or overwritten progress. One that was cut ends in `CUT`."""
    overwritten = ""
    for raw in _split(_decoded(chunks)):
        line = _plain(raw, secrets)
        if overwritten and (
            not line or may_alarm(overwritten) or not _PROGRESS.search(overwritten)
        ):
            yield overwritten
            if not raw:  # That was a CRLF which two chunks shared.
                overwritten = ""
                continue
        if raw.endswith("\r"):
            overwritten = line
        else:
            overwritten = ""
            yield line
    if overwritten:
        yield overwritten


def _decoded(chunks: Iterable[bytes]) -> Iterator[str]:
    blocks = (it[at : at + _BLOCK] for it in chunks for at in range(0, len(it), _BLOCK))
    start = next(blocks, b"")
    if len(start) < 2:
        start += next(blocks, b"")
    is_wide = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # PowerShell's `>`.
    return codecs.iterdecode(chain([start], blocks), "utf-16" if is_wide else "utf-8", "replace")


def _split(blocks: Iterable[str]) -> Iterator[str]:
    """Ends a line at a carriage return too, which stays on it."""
    rest = ""
    for block in blocks:
        *whole, rest = (rest + block.replace("\r\n", "\n").replace("\r", "\r\n")).split("\n")
        yield from whole
        rest = rest[: LONGEST_LINE + 2]
    if rest:
        yield rest


def _plain(raw: str, secrets: Secrets) -> str:
    raw = raw.removesuffix("\r")
    time = _TIME.match(raw)
    line = raw[time.end() if time else 0 : LONGEST_LINE]
    if not line.isprintable() or "^[" in line:
        if _CODE_IN_A_WORD.search(line):  # Without the code, a token would not start a word.
            secrets.learn_well_known(_ESCAPE.sub(" ", line))
        line = _UNSEEN.sub("", _ESCAPE.sub("", line))
    return line + CUT if len(raw) > LONGEST_LINE else line.rstrip()
