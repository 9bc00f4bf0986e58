"""Which lines a review comment may be attached to.

This shares no code with the product's diff parser, so that each can catch the other's mistakes.
"""

from .diffs import HUNK_HEADER, pull_diff

THREAD = "Pull request review thread"


def anchor_error(repo_path, base_sha, head_sha, comment) -> str | None:
    """Why GitHub would refuse this element of a review's `comments`, or None if it would not."""
    change = pull_diff(repo_path, base_sha, head_sha).get(comment.get("path"))
    if change is None:
        return "Path could not be resolved"
    places = _commentable_places(change.patch)
    side = comment.get("side", "RIGHT")
    end = places.get((side, comment.get("line")))
    if end is None:
        return f"{THREAD} line must be part of the diff"
    if "start_line" not in comment:
        return None
    start = places.get((comment.get("start_side", side), comment["start_line"]))
    if start is None:
        return f"{THREAD} start line must be part of the diff"
    if start["hunk"] != end["hunk"]:
        return f"{THREAD} start line must be part of the same hunk as the line."
    if start["row"] >= end["row"]:
        return f"{THREAD} start line must precede the end line."
    return None


def hunk_ending_at(patch, side, line):
    """The excerpt shown above a comment: its hunk, down to the anchored line."""
    place = _commentable_places(patch)[side, line]
    return "\n".join(patch.split("\n")[place["hunk"] : place["row"] + 1])


def _commentable_places(patch):
    """Map (side, line) to the patch's row for that line, and the row of its hunk's header."""
    places = {}
    hunk = left = right = 0
    for row, text in enumerate(patch.split("\n")):
        if header := HUNK_HEADER.match(text):
            hunk, left, right = row, int(header[1]), int(header[3])
        elif text.startswith("-"):
            places["LEFT", left] = {"hunk": hunk, "row": row}
            left += 1
        elif text.startswith(("+", " ")):
            places["RIGHT", right] = {"hunk": hunk, "row": row}
            right += 1
            left += text.startswith(" ")
    return places
