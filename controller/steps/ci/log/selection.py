"""Spends a budget of characters on the lines that are worth most.

A line is worth something for its kind, less each time that its shape comes again. It lends part
of that to the lines around it, and the end of a step is worth something whatever it says.
"""

import heapq
import re
from collections import Counter
from collections.abc import Sequence

from controller.domain.text import counted, shorten
from controller.steps.ci.log.masking import disarmed
from controller.steps.ci.log.signals import Kind
from controller.steps.ci.log.transcript import Line

_WORTH = {
    Kind.VERDICT: 200,
    Kind.SUMMARY: 90,
    Kind.FAILED_TEST: 90,
    Kind.ERROR: 85,
    Kind.DETAIL: 65,
    Kind.ADVICE: 65,
    Kind.RELAY: 55,
    Kind.ALARM: 45,
    Kind.FRAME: 28,
    Kind.PLAIN: 24,
    Kind.WARNING: 14,
    Kind.LIBRARY: 8,
    Kind.ROUTINE: 3,
}
# The share of a neighbour's worth that each kind takes, if not all of it.
_TAKES = {Kind.FRAME: 1.15, Kind.LIBRARY: 0.5, Kind.WARNING: 0.7, Kind.ROUTINE: 0.15}
_LENDS = {
    Kind.FAILED_TEST,
    Kind.ERROR,
    Kind.DETAIL,
    Kind.ADVICE,
    Kind.SUMMARY,
    Kind.RELAY,
    Kind.ALARM,
}
_KEY_LINE = 120
_DISTINCT = 30  # Below this, lines that differ only in their numbers are copies.
_LEAST = 2.5
_GAP = len("[… 9,999 lines]\n")
_MARKER = re.compile(r"^##\[(?:(error|warning|notice)|group|command|section)\]|^\[command\]")


def select(lines: Sequence[Line], key_lines: Sequence[int], budget: int) -> str:
    """The best of `lines` in their order, with each gap marked. `key_lines` come first."""
    worth = _worth(lines, key_lines)
    told: Counter[str] = Counter()
    shown = [_shown(line, value, told) for line, value in zip(lines, worth, strict=True)]
    # Among equals, a short line is the better buy.
    queue = [
        (-value * min(1, 150 / (len(text) or 1)) ** 0.15, at, 0)
        for at, (value, text) in enumerate(zip(worth, shown, strict=True))
    ]
    heapq.heapify(queue)
    chosen: dict[int, None] = {}
    copies: Counter[str] = Counter()
    left = budget - _GAP
    while queue and left > 0:
        value, at, copies_then = heapq.heappop(queue)
        if -value < _LEAST:
            break
        words = re.sub(r"\d+", "0", lines[at].body) if worth[at] < _DISTINCT else lines[at].body
        if (new := copies[words] - copies_then) and len(words) > 12:
            heapq.heappush(queue, (value * 0.4**new, at, copies[words]))
            continue
        gaps = 1 - (at - 1 in chosen) - (at + 1 in chosen)
        cost = len(shown[at]) + 1 + lines[at].follows_blank + gaps * _GAP
        if cost <= left:
            left -= cost
            chosen[at] = None
            copies[words] += 1
    for at in [it + 1 for it in chosen if it + 2 in chosen and len(shown[it + 1]) < 10]:
        chosen[at] = None  # Shorter than the mark for its gap.
    while len(text := _joined(lines, shown, sorted(chosen))) > budget and chosen:
        chosen.popitem()  # Some gap took more room than was allowed for.
    return text


def _worth(lines: Sequence[Line], key_lines: Sequence[int]) -> list[float]:
    own = _own_worth(lines)
    for at in key_lines:
        own[at] = max(own[at], _KEY_LINE)
    lent = [0.0] * len(lines)
    for at, line in enumerate(lines):
        if (line.kind in _LENDS or own[at] == _KEY_LINE) and own[at] > 20:
            share = min(own[at], 100) * (1 if line.kind in (Kind.FAILED_TEST, Kind.ERROR) else 0.8)
            _lend(lines, lent, range(at + 1, min(at + 40, len(lines))), share * 0.8, 0.94)
            _lend(lines, lent, range(at - 1, max(at - 15, -1), -1), share * 0.75, 0.86)
    verdicts = [at for at, line in enumerate(lines) if line.kind is Kind.VERDICT]
    end = verdicts[-1] if verdicts else len(lines)
    for distance, at in enumerate(range(end - 1, max(end - 120, -1), -1)):
        lent[at] = max(lent[at], 75 * 0.965**distance)
    worth = [
        max(value, borrowed * _TAKES.get(line.kind, 1) * (0.6 if line.alike > 20 else 1))
        for line, value, borrowed in zip(lines, own, lent, strict=True)
    ]
    for key in key_lines:  # A key line makes sense only with its neighbours.
        for at in range(max(key - 3, 0), min(key + 4, len(lines))):
            if lines[at].kind not in (Kind.ROUTINE, Kind.LIBRARY):
                worth[at] = max(worth[at], 80)
    if end:  # What ran last, when a step hangs or is killed.
        worth[end - 1] = max(worth[end - 1], 80)
    return worth


def _own_worth(lines: Sequence[Line]) -> list[float]:
    seen: Counter[str] = Counter()
    shapes: Counter[Kind] = Counter()
    listed: Counter[str] = Counter()
    worth = []
    for at, line in enumerate(lines):
        value: float = _WORTH[line.kind]
        before = seen[line.shape]
        seen[line.shape] += 1
        shapes[line.kind] += not before
        if line.kind is Kind.FAILED_TEST:
            # A long list of names must leave room for the reports of the first few.
            style = line.shape[:3]
            value /= 1 + listed[style] / 2_000
            listed[style] += min(len(line.text), 300)
        elif line.kind in _LENDS:
            is_last = before == line.alike - 1
            value /= 1 + (min(before, 1.5) if is_last else before) / 4
            # The first few of a kind, and those near the end, are likeliest to be the cause.
            value *= max(0.55 + 0.45 / (1 + shapes[line.kind] / 12), 1 - (len(lines) - at) / 300)
            if line.alike > 10 and not line.location:
                value *= 0.5 if line.kind is Kind.ALARM else 0.8
            if line.location and line.kind is Kind.ERROR:  # Each is one more thing to fix.
                value = max(value, _DISTINCT)
        else:
            value *= (0.6 + 0.4 * at / len(lines)) / line.alike**0.5
        worth.append(value)
    return worth


def _lend(lines: Sequence[Line], lent: list[float], to: range, value: float, decay: float) -> None:
    for at in to:
        lent[at] = max(lent[at], value)
        if lines[at].kind is Kind.ROUTINE:  # The block has ended.
            value *= 0.5
        elif lines[at].kind is not Kind.LIBRARY:  # The project's own frame may lie beyond these.
            value *= decay


def _shown(line: Line, worth: float, told: Counter[str]) -> str:
    text = _MARKER.sub(lambda it: f"{it[1].title()}: " if it[1] else "", line.text)
    if line.test and (message := text.partition(f"{line.test} - ")[2]):
        told[message] += 1
        if told[message] > 3:
            text = text.removesuffix(message) + "…"
    text, width = disarmed(text), 700 if worth >= 70 else 260
    if len(text) <= width:
        return text
    end = width // 5  # A long message often ends with its cause.
    return shorten(text, width - end) + text[-end:]


def _joined(lines: Sequence[Line], shown: Sequence[str], chosen: Sequence[int]) -> str:
    parts, number = [], 0
    for at in chosen:
        if gap := lines[at].number - number - 1:
            parts.append(f"[… {counted(gap, 'line')}]")
        elif lines[at].follows_blank and parts:
            parts.append("")
        parts.append(shown[at])
        number = lines[at].number
    if chosen and (gap := lines[-1].number - number):
        parts.append(f"[… {counted(gap, 'line')}]")
    return "\n".join(parts)
