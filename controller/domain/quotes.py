"""Checks a quotation against a file, and finds it again after the file has changed."""

from collections.abc import Sequence

from controller.domain.finding import squeezed


def is_quoted(lines: Sequence[str], start_line: int, line: int, quote: str) -> bool:
    """Models are loose with white space, so that alone is forgiven."""
    wanted = squeezed(quote)
    in_range = 1 <= start_line <= line <= len(lines)
    return in_range and bool(wanted) and wanted in squeezed("\n".join(lines[start_line - 1 : line]))


def locate(lines: Sequence[str], quote: str, near: int) -> range | None:
    """The lines that hold the whole quotation, nearest to where it was."""
    wanted = [squeezed(line) for line in quote.split("\n")]
    have = [squeezed(line) for line in lines]
    starts = [
        index + 1
        for index, line in enumerate(have)
        if line == wanted[0] and have[index : index + len(wanted)] == wanted
    ]
    if not starts:
        return None
    start = min(starts, key=lambda start: abs(start - near))
    return range(start, start + len(wanted))
